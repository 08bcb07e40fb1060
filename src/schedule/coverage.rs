//! Which tests have run with a mutant. A survivor needs all that can reach it.

use std::collections::BTreeMap;

use super::controls::Controls;
use super::sighting::Sighting;
use crate::model::{Selection, TestId};

#[derive(Default)]
pub struct Coverage {
    /// Passes over every test that can reach the mutant, or meant to be.
    pub passes: u32,
    /// Those of them that ran to their end.
    pub finished: u32,
    /// The populations of those of them that named only their failures.
    unnamed: Vec<Option<u64>>,
    /// How often each test was named as passing or failing.
    named: BTreeMap<TestId, u32>,
    names_passes: bool,
}

impl Coverage {
    /// `whole` is false for a pass over the suspects only.
    pub fn record(&mut self, seen: &Sighting, whole: bool) {
        self.passes += u32::from(whole);
        self.finished += u32::from(whole && seen.finished);
        match &seen.passed {
            Some(passed) => {
                self.names_passes = true;
                for test in passed.iter().copied().chain(&seen.failed) {
                    *self.named.entry(test.clone()).or_default() += 1;
                }
            }
            None if whole && seen.finished => self.unnamed.push(seen.population),
            None => {}
        }
    }

    /// How often `test` is known to have run, where a pass should have `population` tests.
    pub fn runs_of(&self, test: &TestId, population: Option<u64>) -> u32 {
        if test.is_suite() {
            return self.finished;
        }
        self.named.get(test).copied().unwrap_or(0) + self.full_passes(population)
    }

    /// The runs of the test that has run least.
    pub fn fewest_runs(&self, scope: &Selection, controls: &Controls) -> u32 {
        let population = controls.population(scope);
        // Tests that run together have each run alone before.
        let runs = |test| self.runs_of(test, population) << u32::from(TestId::is_together(test));
        let by_name = expected(scope, controls).map(runs).min();
        match by_name {
            Some(runs) => runs.min(self.passes),
            None if self.names_passes => self.finished,
            None => self.full_passes(population),
        }
    }

    /// The tests that should have run and never did, where they have names.
    pub fn missing<'a>(&self, scope: &'a Selection, controls: &'a Controls) -> Vec<&'a TestId> {
        let population = controls.population(scope);
        let unseen = |test: &&TestId| self.names_passes && self.runs_of(test, population) == 0;
        expected(scope, controls).filter(unseen).collect()
    }

    fn full_passes(&self, population: Option<u64>) -> u32 {
        self.unnamed.iter().filter(|&&ran| ran >= population).count() as u32
    }
}

fn expected<'a>(
    scope: &'a Selection,
    controls: &'a Controls,
) -> Box<dyn Iterator<Item = &'a TestId> + 'a> {
    match scope {
        Selection::Whole => Box::new(controls.roster()),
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
            each_pass(passes, false, |only, seen| coverage.record(seen, *only == scope));
            let found =
                [coverage.passes, coverage.finished, coverage.fewest_runs(&scope, &controls)];
            assert_eq!(found, counts, "{passes}");
            assert_eq!(letters(coverage.missing(&scope, &controls)), missing, "{passes}");
            assert_eq!(coverage.runs_of(&TestId::suite(), None), counts[1]);
        }
    }
}
