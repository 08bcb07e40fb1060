//! Which runs use the warm fork, which is kept between runs. They only confirm what a new fork has
//! shown: that a test passes with no mutant, or that it fails with one.
//!
//! Any surprise there sends that test back to new forks for good. A control that fails is made again,
//! since a mutant may have left something behind, but that can happen to each test only once.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::PythonWorker;
use super::series::Process;
use crate::execute::switched::{Ending, Ran, Switched, TestRun, Tests, Worker};
use crate::language::python::server::Point;
use crate::workspace::Reset;

/// More than the mutants that a job has under way.
const FAILURES_KEPT: usize = 64;

/// A profile and a test.
type Key = (usize, usize);

/// Whether each test may run warm. One that has not yet passed alone has no entry.
#[derive(Default)]
pub struct WarmTests(Mutex<HashMap<Key, bool>>);

impl WarmTests {
    fn all(&self) -> MutexGuard<'_, HashMap<Key, bool>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What one job's new forks have shown with a mutant on.
#[derive(Default)]
pub struct Failures {
    /// By mutant and test, the latest first.
    plain: VecDeque<((usize, Key), Ending)>,
    /// These tests have failed in a way that only new forks can confirm, so their next control gets one.
    other: HashSet<Key>,
}

impl PythonWorker {
    pub(super) fn run_warm_or_new(&mut self, run: &TestRun) -> Result<Ran> {
        let (Tests::One(first) | Tests::Series(&[(first, _), ..]), false) = (run.tests, run.fresh)
        else {
            return self.run_series(run, Process::New);
        };
        let key = (run.profile, first);
        if let Some(expected) = self.expected_ending(run, key) {
            let ran = self.run_series(run, Process::Warm)?;
            if ran.ending == expected {
                return Ok(ran);
            }
            // A message may hold what differs from run to run.
            let is_alike =
                matches!([&ran.ending, &expected], [Ending::Failed(_), Ending::Failed(_)]);
            if !is_alike {
                self.suite.warm_tests.all().insert(key, false);
            }
            if ran.ending == Ending::Passed {
                return Ok(ran);
            }
            self.reset(Reset::Unshared)?;
        }
        let ran = self.run_series(run, Process::New)?;
        match (run.switched, ran.each.first()) {
            (Switched::Off, Some(Ran { ending: Ending::Passed, .. })) => {
                self.suite.warm_tests.all().entry(key).or_insert(true);
            }
            (Switched::On(_), None | Some(Ran { ending: Ending::Passed, .. })) => {}
            (Switched::On(mutant), Some(Ran { ending: ending @ Ending::Failed(_), .. }))
                if ran.exit.success() && !self.suite.lasting[mutant] =>
            {
                self.failures.plain.truncate(FAILURES_KEPT);
                self.failures.plain.push_front(((mutant, key), ending.clone()));
            }
            (Switched::On(_), _) => drop(self.failures.other.insert(key)),
            _ => {}
        }
        Ok(ran)
    }

    /// How a new fork has ended this run, if it can be repeated warm.
    fn expected_ending(&mut self, run: &TestRun, key: Key) -> Option<Ending> {
        // A load lasts as long as its command, so no server is kept under one.
        let may_be_warm = self.suite.warm_tests.all().get(&key) == Some(&true)
            && self.suite.collected.get()?.point == Point::Collected
            && self.suite.conditions.profiles[run.profile].load == 0;
        match (run.tests, run.switched) {
            (Tests::One(_), Switched::Off) if may_be_warm => {
                (!self.failures.other.remove(&key)).then_some(Ending::Passed)
            }
            (Tests::One(_), Switched::On(mutant)) if may_be_warm => {
                let mut failures = self.failures.plain.iter();
                failures.find(|(of, _)| *of == (mutant, key)).map(|(_, ending)| ending.clone())
            }
            _ => None,
        }
    }
}
