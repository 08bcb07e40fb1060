//! Running a test in a tree that no other test has written to.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;

use super::{Ending, JobLock, Ran, TestRun, Worker};
use crate::model::FileEdit;
use crate::workspace::Reset;

pub struct CleanRun<'a> {
    /// The runs to make in turn, with no reset between them, until one fails.
    pub runs: &'a [TestRun<'a>],
    /// The edits that must be in the sources, for a test that builds them.
    pub patch: &'a [FileEdit],
    /// No other job may run beside this test.
    pub alone: bool,
    /// Set once the test is seen to write to a tree which the jobs share.
    pub writes: &'a AtomicBool,
}

impl CleanRun<'_> {
    pub fn make(&self, worker: &mut dyn Worker, job_lock: &JobLock) -> Result<Ran> {
        let shares_the_tree = worker.workspace().is_copy();
        if shares_the_tree && !self.alone && !self.writes.load(Relaxed) && self.patch.is_empty() {
            let _guard = job_lock.take(false);
            let ran = self.run_noting_leftovers(worker)?;
            worker.reset(Reset::Unshared)?;
            // In a dirty tree, this test or another job's has written, and may have misled the
            // other.
            if !worker.workspace().is_shared_tree_dirty() {
                return Ok(ran);
            }
        }
        let _guard = job_lock.take(self.alone || shares_the_tree);
        self.with_the_tree_to_itself(worker)
    }

    fn run_noting_leftovers(&self, worker: &mut dyn Worker) -> Result<Ran> {
        let mut ran = Ran::unrun(Ending::Passed);
        for run in self.runs {
            if ran.ending == Ending::Passed {
                let earlier = ran.cost.elapsed;
                ran = worker.run(run)?;
                ran.cost.elapsed += earlier;
            }
        }
        if ran.ending == Ending::Passed {
            ran.left_files = worker.workspace().has_leftovers()?;
        } else {
            worker.workspace().blame_the_view(&ran.output)?;
        }
        Ok(ran)
    }

    fn with_the_tree_to_itself(&self, worker: &mut dyn Worker) -> Result<Ran> {
        if worker.workspace().is_shared_tree_dirty() {
            worker.reset(Reset::Leftovers)?;
        }
        worker.workspace().put(self.patch)?;
        let ran = self.run_noting_leftovers(worker)?;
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
