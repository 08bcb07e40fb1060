//! Checks a narrowed pass against the chosen tests: all of them must have run, and others are
//! ignored.

use std::collections::{HashMap, HashSet};

use crate::model::{SuiteResult, TestId};
use crate::runner::cases::group_of;

pub struct Chosen<'a> {
    count: usize,
    /// For each name: its index among the chosen tests, and its group, which may be empty.
    by_name: HashMap<&'a str, Vec<(usize, &'a str)>>,
}

impl<'a> Chosen<'a> {
    pub fn new(tests: &'a [TestId]) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (place, test) in tests.iter().enumerate() {
            for (name, group) in test.readings() {
                by_name.entry(name).or_default().push((place, group_of(group)));
            }
        }
        Self { count: tests.len(), by_name }
    }

    /// The names to give a filter when it is not known which tests there are.
    pub fn as_typed(tests: &[TestId]) -> Vec<TestId> {
        let readings = tests.iter().flat_map(TestId::readings);
        readings.map(|(name, _)| TestId::named(name)).collect()
    }

    /// The chosen tests among `known`, in the order of choosing. `None` if one is not there.
    pub fn among<'k>(&self, known: impl Iterator<Item = &'k TestId>) -> Option<Vec<TestId>> {
        let mut found: Vec<(usize, &TestId)> = Vec::new();
        for test in known {
            found.extend(self.places(&test.name, test).map(|place| (place, test)));
        }
        found.sort();
        let places: HashSet<usize> = found.iter().map(|(place, _)| *place).collect();
        (places.len() == self.count)
            .then(|| found.into_iter().map(|(_, test)| test.clone()).collect())
    }

    /// Whether `test` was chosen, or is a subtest or a case of a test that was.
    pub fn has(&self, test: &TestId) -> bool {
        let parents =
            test.name.match_indices(['/', '[', ':']).take(64).map(|(at, _)| &test.name[..at]);
        parents.chain([&*test.name]).any(|name| self.places(name, test).next().is_some())
    }

    /// Takes every other test out of a result.
    pub fn keep_in(&self, result: &mut SuiteResult) {
        let blames_no_test = result.red && result.failed.is_empty();
        let listed = result.failed.len() + result.passed.len();
        result.failed.retain(|failure| self.has(&failure.test));
        result.passed.retain(|test| self.has(test));
        result.retries.retain(|test, _| test.is_suite() || self.has(test));
        result.red = blames_no_test || !result.failed.is_empty();
        let kept = result.failed.len() + result.passed.len();
        if !result.passes_named {
            result.tests = result.tests.min(Some(self.count.max(kept) as u64));
        } else if kept < listed {
            result.tests = result.tests.min(Some(kept as u64));
        }
    }

    fn places(&self, name: &str, test: &TestId) -> impl Iterator<Item = usize> {
        let choices = self.by_name.get(name).into_iter().flatten();
        let fitting =
            choices.filter(|(_, group)| group.is_empty() || *group == group_of(&test.group));
        fitting.map(|(place, _)| *place)
    }
}
