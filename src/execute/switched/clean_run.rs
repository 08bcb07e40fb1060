//! Running a test in a tree that no other test has written to.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;

use super::{JobLock, Ran, TestRun, Worker};
use crate::model::FileEdit;
use crate::workspace::Reset;

pub struct CleanRun<'a> {
    pub run: TestRun<'a>,
    /// What a build that the test makes must find in the sources.
    pub patch: &'a [FileEdit],
    /// No other job may run beside it.
    pub alone: bool,
    /// Remembers that it writes to a tree which the jobs share.
    pub writes: &'a AtomicBool,
}

impl CleanRun<'_> {
    pub fn make(&self, worker: &mut dyn Worker, job_lock: &JobLock) -> Result<Ran> {
        let shares_the_tree = worker.workspace().is_copy();
        if shares_the_tree && !self.alone && !self.writes.load(Relaxed) && self.patch.is_empty() {
            let _guard = job_lock.take(false);
            let ran = worker.run(&self.run)?;
            worker.reset(Reset::Unshared)?;
            // Otherwise this test or another job's has written, and each may have misled the other.
            if !worker.workspace().is_shared_tree_dirty() {
                return Ok(ran);
            }
        }
        let _guard = job_lock.take(self.alone || shares_the_tree);
        self.with_the_tree_to_itself(worker)
    }

    fn with_the_tree_to_itself(&self, worker: &mut dyn Worker) -> Result<Ran> {
        if worker.workspace().is_shared_tree_dirty() {
            worker.reset(Reset::Leftovers)?;
        }
        worker.workspace().put(self.patch)?;
        let ran = worker.run(&self.run)?;
        if self.patch.is_empty() && worker.workspace().is_shared_tree_dirty() {
            self.writes.store(true, Relaxed);
        }
        worker.reset(Reset::Leftovers)?;
        if !self.patch.is_empty() {
            worker.workspace().put(&[])?;
            worker.reset(Reset::Leftovers)?;
        }
        Ok(ran)
    }
}
