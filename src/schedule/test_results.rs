//! Which tests failed and passed in one pass, whatever way the pass ended.

use std::collections::BTreeSet;

use super::history::History;
use crate::model::{PassOutcome, TestId, Verdict};

pub struct TestResults<'a> {
    /// Holds `(suite)` for a crash, a limit, or a red pass that blames no test.
    pub failed: BTreeSet<TestId>,
    /// `None` where the runner names only failures.
    pub passed: Option<BTreeSet<&'a TestId>>,
    /// Tests run, where that is known.
    pub test_count: Option<u64>,
    /// The suite ran to its end, and whatever failed has a name.
    pub finished: bool,
    /// The verdict that these failures would bring, if the mutant is behind them.
    pub symptom: Verdict,
}

impl<'a> TestResults<'a> {
    /// The error is a phrase that says why the pass measured nothing. With `process_per_test`, a
    /// crash or hang in a named test counts against that test only, and not against `(suite)`.
    pub fn of(outcome: &'a PassOutcome, process_per_test: bool) -> Result<Self, &'static str> {
        let mut results = match outcome {
            PassOutcome::BuildFailed => return Err("did not build"),
            PassOutcome::NoTestsRan => return Err("ran no tests"),
            PassOutcome::Void { .. } => return Err("were void"),
            PassOutcome::Incomplete(result) if !result.red => {
                return Err("exited 0 before the end of the suite");
            }
            PassOutcome::TimedOut { running, .. } => {
                Self::cut_short(Verdict::Timeout, running.clone())
            }
            PassOutcome::OutOfMemory { running, .. } => {
                Self::cut_short(Verdict::OutOfMemory, running.clone())
            }
            PassOutcome::Completed(result) | PassOutcome::Incomplete(result) => {
                let failed: BTreeSet<_> = result.failed.iter().map(|f| f.test.clone()).collect();
                let unexplained =
                    failed.iter().any(TestId::is_suite) || (result.red && failed.is_empty());
                let passed = result.passed.iter().filter(|test| !failed.contains(test));
                Self {
                    passed: result.passes_named.then(|| passed.collect()),
                    test_count: result.tests,
                    finished: matches!(outcome, PassOutcome::Completed(_)) && !unexplained,
                    symptom: Verdict::Killed,
                    failed,
                }
            }
        };
        if !results.finished && (!process_per_test || results.failed.is_empty()) {
            results.failed.insert(TestId::suite());
        }
        Ok(results)
    }

    /// A pass that broke before it could name a test.
    pub fn crash() -> Self {
        Self::cut_short(Verdict::Killed, Some(TestId::suite()))
    }

    fn cut_short(symptom: Verdict, running: Option<TestId>) -> Self {
        let failed = running.into_iter().collect();
        Self { failed, passed: None, test_count: None, finished: false, symptom }
    }

    /// Whether `test` failed; `None` if it did not run, or the pass cannot tell. `full` is the
    /// answer of [`Self::is_full`].
    pub fn shows_failing(&self, test: &TestId, history: &History, full: bool) -> Option<bool> {
        if self.failed.contains(test) {
            return Some(true);
        }
        let passed = if test.is_suite() {
            self.finished
        } else {
            self.passed.as_ref().is_some_and(|passed| passed.contains(test))
                || (full && self.hides_passes_of(history))
        };
        passed.then_some(false)
    }

    /// Whether the test with this history is named only when it fails. Some runners treat every
    /// test so, and most do for a failed set-up step.
    pub fn hides_passes_of(&self, history: &History) -> bool {
        self.passed.is_none() || !history.named_when_passing
    }

    /// Whether the pass finished and ran no fewer tests than `test_count`. Only then does a test's
    /// absence from the failures show that it passed.
    pub fn is_full(&self, test_count: Option<u64>) -> bool {
        self.finished && self.test_count >= test_count
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::tests::notation::{letters, outcome, test};

    #[test]
    fn the_suite_is_blamed_for_what_no_test_explains() {
        // What failed where tests share a process and where they do not, what passed, and whether
        // the pass finished.
        for (pass, failed, passed, finished) in [
            ("ab", ["", ""], Some("ab"), true),
            ("Aab", ["a", "a"], Some("b"), true),
            ("Ab?", ["a", "a"], None, true),
            ("ab#", ["*", "*"], Some("ab"), false),
            ("A*b", ["*a", "*a"], Some("b"), false),
            ("Ab!", ["*a", "a"], Some("b"), false),
            ("A~", ["*a", "a"], None, false),
            ("~", ["*", "*"], None, false),
        ] {
            let outcome = outcome(pass);
            let [shared, process_per_test] =
                [false, true].map(|it| TestResults::of(&outcome, it).unwrap());
            assert_eq!(
                [letters(&shared.failed), letters(&process_per_test.failed)],
                failed,
                "{pass}"
            );
            let found = shared.passed.map(letters);
            assert_eq!((found.as_deref(), shared.finished), (passed, finished), "{pass}");
        }
    }

    #[test]
    fn an_unmentioned_test_passed_only_if_the_pass_was_full_and_would_not_have_named_it() {
        for (pass, letter, named_when_passing, shown) in [
            ("Ab", 'a', true, Some(true)),
            ("a!", 'a', true, Some(false)),
            ("bc", 'a', true, None),
            ("bc", 'a', false, Some(false)),
            ("ab?", 'a', true, Some(false)),
            ("abc?", 'a', true, Some(false)),
            ("b?", 'a', true, None),
            ("aB?!", 'a', true, None),
            ("A", '*', false, Some(false)),
            ("A~", '*', false, None),
        ] {
            let (outcome, mut history) = (outcome(pass), History::default());
            history.named_when_passing = named_when_passing;
            let results = TestResults::of(&outcome, true).unwrap();
            let found = results.shows_failing(&test(letter), &history, results.is_full(Some(2)));
            assert_eq!(found, shown, "{letter} in {pass}");
        }
    }
}
