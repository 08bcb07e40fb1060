//! Most of the jobs' work may overlap. Some needs every other job to wait.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

#[derive(Default)]
pub struct JobLock(RwLock<()>);

pub struct JobGuard<'a> {
    _shared: Option<RwLockReadGuard<'a, ()>>,
    _exclusive: Option<RwLockWriteGuard<'a, ()>>,
}

impl JobLock {
    pub fn take(&self, alone: bool) -> JobGuard<'_> {
        JobGuard {
            _shared: (!alone).then(|| self.0.read().unwrap_or_else(PoisonError::into_inner)),
            _exclusive: alone.then(|| self.0.write().unwrap_or_else(PoisonError::into_inner)),
        }
    }
}
