//! One pass, reduced to what it shows about each test.

use std::collections::BTreeSet;

use crate::model::{PassOutcome, TestId, Verdict};

pub struct Sighting<'a> {
    /// Holds `(suite)` for a crash, a limit, or a red pass that blames no test.
    pub failed: BTreeSet<TestId>,
    /// `None` where the runner names only failures.
    pub passed: Option<BTreeSet<&'a TestId>>,
    /// Tests run, where that is known.
    pub population: Option<u64>,
    /// The suite ran to its end, and whatever failed has a name.
    pub finished: bool,
    /// The verdict that these failures would bring, if the mutant is behind them.
    pub symptom: Verdict,
}

impl<'a> Sighting<'a> {
    /// Fails with a phrase that says why the pass measured nothing. When tests are `isolated`, each
    /// in its own process, the end of one that has a name is not the suite's.
    pub fn of(outcome: &'a PassOutcome, isolated: bool) -> Result<Self, &'static str> {
        let mut seen = match outcome {
            PassOutcome::BuildFailed => return Err("did not build"),
            PassOutcome::NoTestsRan => return Err("ran no tests"),
            PassOutcome::Void { .. } => return Err("were void"),
            PassOutcome::Incomplete(result) if !result.red => {
                return Err("exited 0 before the end of the suite");
            }
            PassOutcome::TimedOut { running, .. } => Self::cut(Verdict::Timeout, running.clone()),
            PassOutcome::OutOfMemory { running, .. } => {
                Self::cut(Verdict::OutOfMemory, running.clone())
            }
            PassOutcome::Completed(result) | PassOutcome::Incomplete(result) => {
                let failed: BTreeSet<_> = result.failed.iter().map(|f| f.test.clone()).collect();
                let unexplained =
                    failed.iter().any(TestId::is_suite) || (result.red && failed.is_empty());
                let passed = result.passed.iter().filter(|test| !failed.contains(test));
                Self {
                    passed: result.passes_named.then(|| passed.collect()),
                    population: result.tests,
                    finished: matches!(outcome, PassOutcome::Completed(_)) && !unexplained,
                    symptom: Verdict::Killed,
                    failed,
                }
            }
        };
        if !seen.finished && (!isolated || seen.failed.is_empty()) {
            seen.failed.insert(TestId::suite());
        }
        Ok(seen)
    }

    /// A pass that broke before it could name a test.
    pub fn crash() -> Self {
        Self::cut(Verdict::Killed, Some(TestId::suite()))
    }

    fn cut(symptom: Verdict, running: Option<TestId>) -> Self {
        let failed = running.into_iter().collect();
        Self { failed, passed: None, population: None, finished: false, symptom }
    }

    pub fn lists_as_passed(&self, test: &TestId) -> bool {
        self.passed.as_ref().is_some_and(|passed| passed.contains(test))
    }

    /// Whether the pass finished and ran no fewer tests than `population`. Only then does a test's
    /// absence from the failures show that it passed.
    pub fn is_full(&self, population: Option<u64>) -> bool {
        self.finished && self.population >= population
    }
}
