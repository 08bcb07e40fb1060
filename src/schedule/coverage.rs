//! Which tests have run with a mutant. A survivor needs a run of every test that can reach it.

use std::collections::BTreeMap;

use super::controls::Controls;
use super::test_results::TestResults;
use crate::model::{Selection, TestId};

#[derive(Default)]
pub struct Coverage {
    /// Passes that asked for every test that can reach the mutant.
    pub passes: u32,
    /// How many of those passes ran to their end.
    pub finished: u32,
    /// How many tests ran in each finished pass that named only its failures.
    unnamed: Vec<Option<u64>>,
    /// How often each test was named as passing or failing.
    named: BTreeMap<TestId, u32>,
    names_passes: bool,
}

impl Coverage {
    /// `whole` is false for a pass over the suspects only.
    pub fn record(&mut self, results: &TestResults, whole: bool) {
        self.passes += u32::from(whole);
        self.finished += u32::from(whole && results.finished);
        match &results.passed {
            Some(passed) => {
                self.names_passes = true;
                for test in passed.iter().copied().chain(&results.failed) {
                    *self.named.entry(test.clone()).or_default() += 1;
                }
            }
            None if whole && results.finished => self.unnamed.push(results.test_count),
            None => {}
        }
    }

    /// How often `test` is known to have run, where a pass should have `test_count` tests.
    pub fn runs_of(&self, test: &TestId, test_count: Option<u64>) -> u32 {
        if test.is_suite() {
            return self.finished;
        }
        self.named.get(test).copied().unwrap_or(0) + self.full_passes(test_count)
    }

    /// The runs of the test that has run least.
    pub fn fewest_runs(&self, scope: &Selection, controls: &Controls) -> u32 {
        let test_count = controls.test_count(scope);
        // The pseudo-test that runs a binary's tests together counts double: one run of it is
        // enough, since each of those tests has also run alone.
        let runs = |test| self.runs_of(test, test_count) << u32::from(TestId::is_together(test));
        let by_name = expected(scope, controls).map(runs).min();
        match by_name {
            Some(runs) => runs.min(self.passes),
            None if self.names_passes => self.finished,
            None => self.full_passes(test_count),
        }
    }

    /// The tests that should have run and never did, where they have names.
    pub fn missing<'a>(&self, scope: &'a Selection, controls: &'a Controls) -> Vec<&'a TestId> {
        let test_count = controls.test_count(scope);
        let unseen = |test: &&TestId| self.names_passes && self.runs_of(test, test_count) == 0;
        expected(scope, controls).filter(unseen).collect()
    }

    fn full_passes(&self, test_count: Option<u64>) -> u32 {
        self.unnamed.iter().filter(|&&ran| ran >= test_count).count() as u32
    }
}

fn expected<'a>(
    scope: &'a Selection,
    controls: &'a Controls,
) -> Box<dyn Iterator<Item = &'a TestId> + 'a> {
    match scope {
        Selection::Whole => Box::new(controls.expected_tests()),
        Selection::Only(reach) => Box::new(reach.iter()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::tests::notation::{controls, each_pass, letters, selection};

    #[test]
    fn a_test_has_run_if_a_pass_names_it_or_is_full_and_names_only_failures() {
        // Whole passes, finished ones and the fewest runs; then the tests that are missed.
        for (control, scope, passes, counts, missing) in [
            ("ab", "", "ab Ab", [2, 2, 2], ""),
            ("ab", "", "ab a", [2, 2, 1], ""),
            ("ab", "", "a a", [2, 2, 0], "b"),
            ("ab", "", "a ab:ab ab:ab", [1, 1, 1], ""),
            ("ab", "", "ab!", [1, 0, 1], ""),
            ("ab", "", "a?", [1, 1, 0], ""),
            ("ab", "", "ab ab? abc?", [3, 3, 3], ""),
            ("ab?", "", "ab? a? ab?! ab:ab?", [3, 2, 1], ""),
            ("", "", "a a!", [2, 1, 1], ""),
            ("ab", "ac", "ac:a", [1, 1, 0], "c"),
        ] {
            let (controls, scope) = (controls(control, false), selection(scope));
            let mut coverage = Coverage::default();
            each_pass(passes, false, |only, results| coverage.record(results, *only == scope));
            let found =
                [coverage.passes, coverage.finished, coverage.fewest_runs(&scope, &controls)];
            assert_eq!(found, counts, "{passes}");
            assert_eq!(letters(coverage.missing(&scope, &controls)), missing, "{passes}");
            assert_eq!(coverage.runs_of(&TestId::suite(), None), counts[1]);
        }
    }
}
