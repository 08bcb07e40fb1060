//! Halves the other tests of a pass, down to the one that decides how a test ends.

use std::collections::BTreeSet;

use anyhow::Result;

use super::inquiry::Inquiry;
use crate::archive::event::hunt::Setting;
use crate::model::{Condition, Order, TestId};

/// The most bytes of names in one pass, so that they fit in a filter.
const LONGEST_PART: usize = 24 << 10;
/// Where the order cannot be chosen, a part gets this many passes, each with another seed.
const TRIES: usize = 5;

impl Inquiry<'_> {
    /// The fewest tests of `setting` among which the test still fails, or else passes. `None` if
    /// no part of them does that.
    pub(super) fn bisect(&mut self, failing: bool, setting: &Setting) -> Result<Option<Setting>> {
        let (able, parts) = (self.lab.abilities(), self.first_parts(setting));
        let mut setting = setting.clone();
        if able.order && able.declared && !setting.conditions.has(Condition::Order) {
            setting.conditions = setting.conditions.with(Condition::Order, Order::Declared);
        }
        // In a known order, what is not in one half is in the other. Unless it takes two tests.
        if able.order
            && let Some(found) = self.descend(failing, &setting, parts.clone(), true)?
            && (self.lab.history().last().is_some_and(|last| last.setting == found)
                || self.first(failing, &found, 1)?.is_some())
        {
            return Ok(Some(found));
        }
        self.descend(failing, &setting, parts, false)
    }

    fn descend(
        &mut self,
        failing: bool,
        setting: &Setting,
        mut parts: Vec<Vec<TestId>>,
        trusts_last: bool,
    ) -> Result<Option<Setting>> {
        let tries = if self.lab.abilities().order { 1 } else { TRIES };
        let mut found: Option<Setting> = None;
        'halving: loop {
            for (attempt, part) in (0..tries).flat_map(|it| parts.iter().map(move |p| (it, p))) {
                let tests = part.iter().chain([self.test]).cloned().collect();
                let same = found.as_ref().unwrap_or(setting).of(tests);
                let next = if attempt == 0 { same } else { same.without(Condition::Seed) };
                let is_trusted = trusts_last && parts.last() == Some(part);
                let shown = if is_trusted { Some(next) } else { self.first(failing, &next, 1)? };
                if shown.is_some() {
                    (found, parts) = (shown, halves(part));
                    continue 'halving;
                }
            }
            return Ok(found);
        }
    }

    /// The tests of its own file come first, since most tests that share state are neighbours.
    fn first_parts(&self, setting: &Setting) -> Vec<Vec<TestId>> {
        let of_these = self.lab.history().iter().filter(|it| it.setting.tests == setting.tests);
        let Some(widest) = of_these.max_by_key(|trial| trial.named.len()) else {
            return Vec::new();
        };
        let parents_of = |test: &TestId| -> BTreeSet<TestId> {
            let parents = test.name.match_indices('/').map(|(at, _)| &test.name[..at]);
            parents.map(|name| TestId::new(&test.group, name)).collect()
        };
        // A subtest runs with its parent, and the test's own parents would run it among its siblings.
        let own = parents_of(self.test);
        let is_candidate = |test: &TestId| widest.named.contains(test) && !own.contains(test);
        let others = widest.named.iter().filter(|test| {
            *test != self.test && is_candidate(test) && !parents_of(test).iter().any(is_candidate)
        });
        let (near, far): (Vec<TestId>, Vec<TestId>) =
            others.cloned().partition(|test| file_of(test) == file_of(self.test));
        let mut parts = vec![near, far];
        parts.retain(|part| !part.is_empty());
        let size = |part: &[TestId]| -> usize {
            part.iter().map(|test| test.name.len() + test.group.len() + 16).sum()
        };
        while let Some(at) = parts.iter().position(|it| it.len() > 1 && size(it) > LONGEST_PART) {
            let smaller = halves(&parts[at]);
            parts.splice(at..=at, smaller);
        }
        parts
    }
}

/// None for a single test.
fn halves(tests: &[TestId]) -> Vec<Vec<TestId>> {
    let (first, second) = tests.split_at(tests.len() / 2);
    if first.is_empty() { Vec::new() } else { vec![first.to_vec(), second.to_vec()] }
}

fn file_of(test: &TestId) -> &str {
    if test.group.is_empty() { test.name.split("::").next().unwrap_or("") } else { &test.group }
}
