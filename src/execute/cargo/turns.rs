//! Jobs share the machine, and in a copy one tree. Most work may overlap; some needs everything else to wait.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

#[derive(Default)]
pub struct Turns(RwLock<()>);

/// Lasts until it is dropped.
pub struct Turn<'a> {
    _shared: Option<RwLockReadGuard<'a, ()>>,
    _sole: Option<RwLockWriteGuard<'a, ()>>,
}

impl Turns {
    pub fn take(&self, alone: bool) -> Turn<'_> {
        Turn {
            _shared: (!alone).then(|| self.0.read().unwrap_or_else(PoisonError::into_inner)),
            _sole: alone.then(|| self.0.write().unwrap_or_else(PoisonError::into_inner)),
        }
    }
}
