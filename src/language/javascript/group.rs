//! A file of tests, or all of Mocha's, and what its runs with no mutant have shown.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::job::{Attempt, Attempted};
use super::protocol::{Choice, Freshness, Request, TestFile, TestResult};
use super::server::Deadlines;
use crate::execute::switched::{Cost, Ending, Tests};
use crate::execute::time_limit::UNMEASURED;

/// Stands for the tests of a file that does not load.
const UNKNOWN_TESTS: &str = "(the file's tests)";

/// What a test needs, to pass as it does in the plain run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Anew(Freshness),
    /// A new process, in which the tests before it run too.
    AfterEarlier,
}

/// One test's index, or `None` for many tests together with how many are left out.
pub type Key = (Option<usize>, usize);

pub struct Group {
    pub invocation: usize,
    pub file: TestFile,
    /// The tests, with their failures if any. There is at least one test.
    pub tests: Vec<TestResult>,
    /// The number of tests, including skipped ones.
    count: usize,
    /// The cost of running all the tests, from the file's load on.
    pub cost: Cost,
    /// The longest time taken to start the runner and run all the tests.
    pub longest_start: Duration,
    /// Its tests pass when the modules are loaded again in a process that has run tests.
    pub may_reload: AtomicBool,
    settings: Mutex<HashMap<Key, Setting>>,
}

/// A run of a whole file with no mutant or, if `file` is `None`, a listing of the test files.
pub fn first_attempt<'a>(
    invocation: usize,
    file: Option<&TestFile>,
    freshness: Freshness,
) -> Attempt<'a> {
    let request = Request {
        file: file.cloned(),
        freshness,
        may_reload: true,
        locates: true,
        counts_load: true,
        mutant: -1,
        condition: -1,
        loops: u64::MAX,
        seed: "0".into(),
        ..Request::default()
    };
    let deadlines = Deadlines { to_load: UNMEASURED, to_run: &|_| UNMEASURED };
    Attempt { invocation, profile: 0, request, names: None, deadlines }
}

impl Group {
    /// `None` if the file has no test that runs.
    pub fn new(
        invocation: usize,
        file: &TestFile,
        first: Attempted,
        start: Duration,
    ) -> Option<Self> {
        let Attempted { ran, report, took } = first;
        let mut tests = report.tests;
        tests.sort_by_key(|test| (test.index, test.failure.is_none()));
        tests.dedup_by_key(|test| test.index);
        if tests.is_empty() && ran.ending != Ending::Passed {
            let failure = Some(String::new());
            tests.push(TestResult { name: UNKNOWN_TESTS.into(), failure, ..TestResult::default() });
        }
        (!tests.is_empty()).then(|| Self {
            invocation,
            file: file.clone(),
            tests,
            count: report.count,
            cost: ran.cost,
            longest_start: start + took,
            may_reload: true.into(),
            settings: Mutex::default(),
        })
    }

    /// A file's only test stands for the whole file.
    pub fn key(&self, tests: Tests) -> Key {
        match tests {
            Tests::One(test) if self.tests.len() > 1 => (Some(test), 0),
            Tests::AllBut(left_out) => (None, left_out.len()),
            _ => (None, 0),
        }
    }

    pub fn settings(&self) -> MutexGuard<'_, HashMap<Key, Setting>> {
        self.settings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether one of these tests has failed in the first run, which no setting would mend.
    pub fn was_red(&self, tests: Tests) -> bool {
        (0..self.tests.len()).any(|at| Self::has(tests, at) && self.tests[at].failure.is_some())
    }

    fn has(tests: Tests, at: usize) -> bool {
        match tests {
            Tests::AllBut(left_out) => !left_out.contains(&at),
            Tests::One(test) => at == test,
            Tests::Series(series) => series.iter().any(|(test, _)| *test == at),
        }
    }

    /// The names of `tests`, or `None` if they are the whole group.
    pub fn names(&self, tests: Tests) -> Option<Vec<&str>> {
        let chosen = (0..self.tests.len()).filter(|at| Self::has(tests, *at));
        (self.key(tests) != (None, 0)).then(|| chosen.map(|at| &*self.tests[at].name).collect())
    }

    pub fn request(&self, tests: Tests, setting: Setting) -> Request<'_> {
        let choice = |at: usize| Choice { index: self.tests[at].index, name: &self.tests[at].name };
        let left_out = if let Tests::AllBut(left_out) = tests { left_out } else { &[] };
        let freshness = match setting {
            Setting::Anew(freshness) => freshness,
            Setting::AfterEarlier => Freshness::Process,
        };
        Request {
            file: Some(self.file.clone()),
            freshness,
            may_reload: self.may_reload.load(Relaxed),
            only: self.key(tests).0.map(choice),
            with_earlier: setting == Setting::AfterEarlier,
            except: left_out.iter().copied().map(choice).collect(),
            count: self.count,
            ..Request::default()
        }
    }
}
