//! The controls of one profile, pooled by selection and shared by every mutant.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Rules;
use super::history::History;
use super::test_results::TestResults;
use crate::model::{Selection, TestId};

/// With this many whole controls, a test that only one of them ran is taken to have a name that
/// changes from pass to pass.
pub const CONTROLS_TO_KNOW_TESTS: u64 = 3;

/// The controls that ran one selection of tests.
#[derive(Default)]
struct Pool {
    tests: BTreeMap<TestId, History>,
    /// The history of any test that no control has named. It is taken to have passed in every
    /// control that ran all tests to the end.
    unnamed: History,
    /// The most tests that one control ran.
    test_count: Option<u64>,
    passes: u64,
}

impl Pool {
    fn entry(&mut self, test: &TestId) -> &mut History {
        self.tests.entry(test.clone()).or_insert_with(|| self.unnamed.clone())
    }

    /// Records the tests that the pass names.
    fn record_named(&mut self, results: &TestResults) {
        for test in results.failed.iter().filter(|test| !test.is_suite()) {
            self.entry(test).push(true);
        }
        for test in results.passed.iter().flatten() {
            let history = self.entry(test);
            if !history.named_when_passing && history.all.failed == 0 {
                // The runner names this test when it passes, so it did not run before.
                history.start_over();
            }
            history.named_when_passing = true;
            history.push(false);
        }
    }

    /// Records `(suite)`, and a pass for each test that is named only when it fails.
    fn record_unnamed(&mut self, results: &TestResults) {
        self.passes += 1;
        self.test_count = self.test_count.max(results.test_count);
        let suite = TestId::suite();
        let broke = results.failed.contains(&suite);
        if broke || results.finished {
            self.tests.entry(suite).or_default().push(broke);
        }
        if results.is_full(self.test_count) {
            self.unnamed.push(false);
            for (test, history) in &mut self.tests {
                if results.hides_passes_of(history)
                    && !test.is_suite()
                    && !results.failed.contains(test)
                {
                    history.push(false);
                }
            }
        }
    }
}

#[derive(Default)]
pub struct Controls {
    /// Each test runs in its own process, so its result does not depend on the selection.
    process_per_test: bool,
    whole: Pool,
    narrowed: HashMap<Selection, Pool>,
    /// Stands in for a pool that has no control yet.
    empty: Pool,
    /// The tests that have failed in any control.
    failed: HashSet<TestId>,
}

impl Controls {
    pub fn new(process_per_test: bool) -> Self {
        Self { process_per_test, ..Self::default() }
    }

    pub fn record(&mut self, selection: &Selection, results: &TestResults) {
        self.failed.extend(results.failed.iter().cloned());
        self.pool_mut(selection, self.process_per_test).record_named(results);
        self.pool_mut(selection, false).record_unnamed(results);
    }

    pub fn history(&self, selection: &Selection, test: &TestId) -> &History {
        let pool = self.pool(selection, self.is_shared(test));
        pool.tests.get(test).unwrap_or(&pool.unnamed)
    }

    pub fn history_mut(&mut self, selection: &Selection, test: &TestId) -> &mut History {
        self.pool_mut(selection, self.is_shared(test)).entry(test)
    }

    /// Whether the test is known to fail with no mutant: it has, or `[flaky]` lists it.
    pub fn is_known_to_fail(&self, test: &TestId, rules: &Rules) -> bool {
        self.failed.contains(test) || rules.tolerated.iter().any(|name| **name == *test.name)
    }

    pub fn are_all_green(&self) -> bool {
        self.failed.is_empty()
    }

    /// Whether a pass on one selection says anything about `test` on another.
    pub fn is_shared(&self, test: &TestId) -> bool {
        self.process_per_test && !test.is_suite()
    }

    pub fn test_count(&self, selection: &Selection) -> Option<u64> {
        self.pool(selection, false).test_count
    }

    pub fn whole_passes(&self) -> u64 {
        self.whole.passes
    }

    /// The tests that a whole pass should run. Empty where the runner names only failures.
    pub fn expected_tests(&self) -> impl Iterator<Item = &TestId> {
        let settled = self.whole.passes >= CONTROLS_TO_KNOW_TESTS;
        let regular = move |history: &History| {
            history.named_when_passing && (!settled || history.all.ran > 1)
        };
        self.whole.tests.iter().filter(move |(_, history)| regular(history)).map(|(test, _)| test)
    }

    fn pool(&self, selection: &Selection, shared: bool) -> &Pool {
        if shared || *selection == Selection::Whole {
            return &self.whole;
        }
        self.narrowed.get(selection).unwrap_or(&self.empty)
    }

    fn pool_mut(&mut self, selection: &Selection, shared: bool) -> &mut Pool {
        if shared || *selection == Selection::Whole {
            return &mut self.whole;
        }
        self.narrowed.entry(selection.clone()).or_default()
    }
}

#[cfg(test)]
mod tests {
    use crate::schedule::tests::notation::{controls, letters, selection, test};

    #[test]
    fn a_tests_history_holds_the_controls_that_are_known_to_have_run_it() {
        for (passes, letter, tally) in [
            ("Ab ab", 'a', "1/2"),
            ("ab ab", 'a', "0/2"),
            ("b b ab", 'a', "0/1"),
            ("ab bc", 'a', "0/1"),
            ("Ab bc", 'a', "1/2"),
            ("ab ab?", 'a', "0/2"),
            ("ab? ab? Ab?", 'a', "1/3"),
            ("Ab? b? ab?!", 'a', "1/1"),
            ("ab? b?", 'c', "0/1"),
            ("ab? Ab?", '*', "0/2"),
            ("ab ab! ab# ~", '*', "3/4"),
        ] {
            let found = controls(passes, false).history(&selection(""), &test(letter)).all;
            assert_eq!(found.to_string(), tally, "{letter} in {passes}");
        }
    }

    #[test]
    fn selections_share_controls_only_for_a_test_in_a_process_of_its_own() {
        // The tallies on the whole suite, on `a`, and on `ab`.
        for (process_per_test, letter, tallies) in [
            (false, 'a', ["0/1", "2/2", "0/0"]),
            (true, 'a', ["2/3", "2/3", "2/3"]),
            (false, '*', ["0/1", "1/2", "0/0"]),
            (true, '*', ["0/1", "0/1", "0/0"]),
        ] {
            let mut controls = controls("ab a:A a:A~", process_per_test);
            for (only, tally) in ["", "a", "ab"].map(selection).iter().zip(tallies) {
                assert_eq!(
                    controls.history(only, &test(letter)).all.to_string(),
                    tally,
                    "{only:?}"
                );
                assert_eq!(controls.history_mut(only, &test(letter)).all.to_string(), tally);
            }
            let test_counts = ["", "a", "ab"].map(|only| controls.test_count(&selection(only)));
            assert_eq!((test_counts, controls.whole_passes()), ([Some(2), Some(1), None], 1));
        }
    }

    #[test]
    fn a_name_that_only_one_of_three_controls_had_is_not_expected() {
        for (passes, expected_tests) in
            [("Ab", "b"), ("Ab?", ""), ("ab ac", "abc"), ("ab ac ad", "a"), ("ab ab ac", "ab")]
        {
            assert_eq!(
                letters(controls(passes, false).expected_tests()),
                expected_tests,
                "{passes}"
            );
        }
    }
}
