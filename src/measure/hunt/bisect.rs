//! Brings the other tests of a pass down to those that decide how a test ends.

use std::collections::BTreeSet;
use std::slice::from_ref;
use std::time::Instant;

use anyhow::Result;

use super::inquiry::Inquiry;
use crate::archive::event::hunt::Setting;
use crate::model::{Condition, ConditionSet, Order, TestId};

/// The most bytes of names in one pass, so that they fit in a filter.
const LONGEST_PART: usize = 24 << 10;
/// Where the order cannot be chosen, a part gets this many passes, each with another seed. Half
/// of all seeds put a polluter first, so one is missed once in a thousand times.
const TRIES: usize = 11;
/// How many times a bisection may find that it needs tests from both halves.
const MOST_SPLITS: usize = 2;

struct Bisection {
    /// Whether the test is to fail, or to pass.
    failing: bool,
    /// The setting of the latest pass in which the test ended as `failing` asks.
    shown: Setting,
    is_narrowed: bool,
    splits: usize,
    until: Option<Instant>,
}

impl Inquiry<'_> {
    /// Looks for a polluter in one pass, by running the test after each of the others. Gives the
    /// setting in which the pair has then failed by itself.
    pub(super) fn sweep(&mut self, setting: &Setting) -> Result<Option<Setting>> {
        if !self.lab.abilities().sweep {
            return Ok(None);
        }
        // With no order among the conditions, tests run as they are given.
        let as_given = setting.without(Condition::Order);
        let mut parts = self.first_parts(setting);
        let whole = parts.concat();
        if fits(&whole) {
            parts = vec![whole];
        }
        for part in parts.iter().filter(|part| !part.is_empty()) {
            let trial = self.lab.sweep(&as_given.of([part, from_ref(self.test)].concat()))?;
            if trial.failed.contains_key(self.test) {
                let last = part.iter().rfind(|test| trial.named.contains(test));
                let Some(suspect) = last else { break };
                let pair = as_given.of(vec![suspect.clone(), self.test.clone()]);
                return self.first(true, &pair, 1);
            }
        }
        Ok(None)
    }

    /// The fewest tests of `setting` among which the test still fails (or passes, if `failing` is
    /// false). `None` if they cannot be brought down to a few, or not in time.
    pub(super) fn bisect(&mut self, failing: bool, setting: &Setting) -> Result<Option<Setting>> {
        let (able, mut parts) = (self.lab.abilities(), self.first_parts(setting));
        // Some runners name the tests that pass only when they are given an order.
        if parts.is_empty() && able.declared {
            let declared = ConditionSet::NONE.with(Condition::Order, Order::Declared);
            self.lab.run_one(&setting.under(declared))?;
            parts = self.first_parts(setting);
        }
        let mut setting = setting.clone();
        if able.order && able.declared && !setting.conditions.has(Condition::Order) {
            setting.conditions = setting.conditions.with(Condition::Order, Order::Declared);
        }
        let until = self.end_of_step();
        let mut bisection =
            Bisection { failing, shown: setting, is_narrowed: false, splits: 0, until };
        self.descend(&mut bisection, &[], parts)?;
        let is_done = bisection.is_narrowed && bisection.shown.tests.len() <= 2 + MOST_SPLITS;
        Ok(is_done.then_some(bisection.shown))
    }

    /// The fewest tests of `parts` that are needed, beside the `kept` ones, for the outcome.
    fn descend(
        &mut self,
        bisection: &mut Bisection,
        kept: &[TestId],
        parts: Vec<Vec<TestId>>,
    ) -> Result<Vec<TestId>> {
        let is_ordered = self.lab.abilities().order;
        for attempt in 0..if is_ordered { 1 } else { TRIES } {
            for part in &parts {
                if bisection.until.is_some_and(|until| until <= Instant::now()) {
                    return Ok(parts.concat());
                }
                let same = bisection.shown.of([kept, part, from_ref(self.test)].concat());
                let next = if attempt == 0 { same } else { same.without(Condition::Seed) };
                if let Some(shown) = self.first(bisection.failing, &next, 1)? {
                    (bisection.shown, bisection.is_narrowed) = (shown, true);
                    return self.within(bisection, kept, part);
                }
            }
        }
        // Neither half is enough alone, so the outcome needs a test from each.
        match &parts[..] {
            [first, second]
                if is_ordered && bisection.is_narrowed && bisection.splits < MOST_SPLITS =>
            {
                bisection.splits += 1;
                let first = self.within(bisection, &[kept, second].concat(), first)?;
                let second = self.within(bisection, &[kept, &first].concat(), second)?;
                Ok([first, second].concat())
            }
            _ => Ok(parts.concat()),
        }
    }

    fn within(
        &mut self,
        bisection: &mut Bisection,
        kept: &[TestId],
        tests: &[TestId],
    ) -> Result<Vec<TestId>> {
        if tests.len() > 1 {
            self.descend(bisection, kept, halves(tests))
        } else {
            Ok(tests.to_vec())
        }
    }

    /// Tests in the same file come first, since most tests that share state are neighbours.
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
            others.cloned().partition(|test| test.file() == self.test.file());
        let mut parts = vec![near, far];
        parts.retain(|part| !part.is_empty());
        while let Some(at) = parts.iter().position(|it| it.len() > 1 && !fits(it)) {
            let smaller = halves(&parts[at]);
            parts.splice(at..=at, smaller);
        }
        parts
    }
}

fn fits(tests: &[TestId]) -> bool {
    TestId::filter_length(tests) <= LONGEST_PART
}

fn halves(tests: &[TestId]) -> Vec<Vec<TestId>> {
    let (first, second) = tests.split_at(tests.len() / 2);
    vec![first.to_vec(), second.to_vec()]
}
