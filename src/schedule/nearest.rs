//! The tests nearest a mutant's target. In a slow suite they are tried before all the others.

use std::collections::HashMap;
use std::time::Duration;

use super::Candidate;
use super::controls::Controls;
use crate::model::{Selection, TestId};

/// In a suite quicker or smaller than these, a pass of a few tests saves too little to risk a miss.
const SLOW_SUITE: Duration = Duration::from_secs(2);
const FEWEST_TESTS: u64 = 8;
const MOST_KILLERS: usize = 4;
/// The most tests in one selection, since their names must fit on a command line.
const MOST_TESTS: usize = 200;

/// What is known under one profile.
#[derive(Default)]
pub struct Nearest {
    /// The quickest whole control.
    suite_took: Option<Duration>,
    /// By the hash of a mutant's files: the latest tests that killed one there, latest first.
    killers: HashMap<u64, Vec<TestId>>,
}

impl Nearest {
    pub fn time_suite(&mut self, took: Duration) {
        self.suite_took = Some(self.suite_took.map_or(took, |earlier| earlier.min(took)));
    }

    pub fn note_killer(&mut self, candidate: &Candidate, test: &TestId) {
        if let Some(files) = candidate.canary.filter(|_| !test.is_suite()) {
            let killers = self.killers.entry(files).or_default();
            killers.retain(|known| known != test);
            killers.insert(0, test.clone());
            killers.truncate(MOST_KILLERS);
        }
    }

    /// Whether the suite is so slow that it pays to run only a part of it.
    pub fn is_slow(&self, controls: &Controls) -> bool {
        controls.test_count(&Selection::Whole) >= Some(FEWEST_TESTS)
            && self.suite_took >= Some(SLOW_SUITE)
    }

    /// What to search first, in order: the killers of mutants in the same files, and the tests that
    /// name the mutant's module. Neither selection is more than half of the suite.
    pub fn selections(&self, candidate: &Candidate, controls: &Controls) -> Vec<Selection> {
        if !self.is_slow(controls) {
            return Vec::new();
        }
        let all = controls.test_count(&Selection::Whole).unwrap_or(0);
        let killers = candidate.canary.and_then(|files| self.killers.get(&files));
        let mut killers = killers.cloned().unwrap_or_default();
        killers.retain(|test| !candidate.hints_at(test));
        let mut named = named_after(candidate, controls.expected_tests());
        named.retain(|test| !killers.contains(test));
        let fits = |tests: &Vec<_>| (1..=all as usize / 2).contains(&tests.len());
        let selection =
            |tests: Vec<_>| Selection::Only(tests.into_iter().take(MOST_TESTS).collect());
        [killers, named].into_iter().filter(fits).map(selection).collect()
    }
}

/// The tests of the files that name the mutant's module, or else the tests that do. Those that name
/// its function come first.
fn named_after<'a>(candidate: &Candidate, tests: impl Iterator<Item = &'a TestId>) -> Vec<TestId> {
    let [module, function] = [&candidate.module, &candidate.function].map(|it| words(it));
    let names = |text: &str, it: &[String]| words(text).windows(it.len().max(1)).any(|at| at == it);
    let near = tests.filter(|test| names(&test.group, &module) || names(&test.name, &module));
    let mut near = Vec::from_iter(near.cloned());
    if near.iter().any(|test| names(test.file(), &module)) {
        near.retain(|test| names(test.file(), &module));
    }
    near.sort_by_cached_key(|test| !names(&test.name, &function));
    near
}

/// The words of a name. `order_book`, `OrderBook` and `order-book` give the same words.
fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::new(), ' ');
    for next in text.chars() {
        spaced.extend((next.is_uppercase() && !last.is_uppercase()).then_some(' '));
        spaced.extend(next.to_lowercase());
        last = next;
    }
    spaced
        .split(|it: char| !it.is_alphanumeric())
        .filter(|it| !it.is_empty())
        .map(Into::into)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{PassOutcome, SuiteResult};
    use crate::schedule::test_results::TestResults;

    #[test]
    fn a_slow_suite_tries_the_neighbours_killers_and_then_the_modules_tests() {
        let near = [("t/test_order_book.py", "adds"), ("", "OrderBookTest::sorts")];
        let far = ["book_order", "order_books", "a", "b", "c", "x::order_book"].map(|it| ("", it));
        let passed =
            near.iter().chain(&far).map(|(group, name)| TestId::new(group, name)).collect();
        let suite =
            SuiteResult { passed, passes_named: true, tests: Some(8), ..Default::default() };
        let mut controls = Controls::default();
        let outcome = PassOutcome::Completed(suite);
        controls.record(&Selection::Whole, &TestResults::of(&outcome, false).unwrap());
        let (module, function) = ("order_book".into(), "adds".into());
        let mutant = Candidate { module, function, canary: Some(1), ..Default::default() };
        let names = |nearest: &Nearest| {
            let selections = nearest.selections(&mutant, &controls).into_iter();
            Vec::from_iter(selections.map(|selection| match selection {
                Selection::Only(tests) => {
                    Vec::from_iter(tests.iter().map(|it| &*it.name)).join(" ")
                }
                Selection::Whole => unreachable!(),
            }))
        };
        let mut nearest = Nearest::default();
        nearest.time_suite(Duration::from_secs(30));
        assert_eq!(names(&nearest), ["adds OrderBookTest::sorts"]);
        nearest.note_killer(&mutant, &TestId::named("a"));
        nearest.note_killer(&Candidate { canary: Some(2), ..mutant.clone() }, &TestId::named("b"));
        assert_eq!(names(&nearest), ["a", "adds OrderBookTest::sorts"]);
        nearest.time_suite(Duration::from_secs(1));
        assert!(names(&nearest).is_empty());
    }
}
