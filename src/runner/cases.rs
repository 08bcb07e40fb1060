//! The tests that a run names, and why they failed, kept in bounded memory.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::scan::{clipped, whole};
use crate::model::{Failure, TestId};

/// The approximate limits, in bytes, on each list. Failures have their own, so that passing tests
/// can never push one out.
const ROOM_FOR_PASSES: usize = 12 << 20;
const ROOM_FOR_FAILURES: usize = 4 << 20;
/// Past this, only the start of each further message is kept.
const ROOM_FOR_MESSAGES: usize = 128 << 10;
/// Separates a group from the number that distinguishes tests with the same name.
const TWIN: &str = " #";

fn weight(test: &TestId) -> usize {
    test.name.len() + test.group.len() + 96
}

#[derive(Clone, Default)]
pub struct Cases {
    pub passed: Vec<TestId>,
    pub failed: Vec<Failure>,
    pub retries: BTreeMap<TestId, u64>,
    /// Whether a test was dropped because its list was full.
    pub overflowed: bool,
    passed_bytes: usize,
    failed_bytes: usize,
    message_bytes: usize,
}

impl Cases {
    pub fn pass(&mut self, test: TestId) {
        self.passed_bytes += weight(&test);
        if self.passed_bytes <= ROOM_FOR_PASSES {
            self.passed.push(test);
        } else {
            self.overflowed = true;
        }
    }

    pub fn fail(&mut self, test: TestId, message: Option<&str>) {
        self.failed_bytes += weight(&test) + 300;
        if self.failed_bytes <= ROOM_FOR_FAILURES {
            self.failed.push(Failure { test, message: None });
            self.explain(message.unwrap_or_default());
        } else {
            self.overflowed = true;
        }
    }

    /// Gives the latest failure its message, unless it has one.
    pub fn explain(&mut self, message: &str) {
        if let Some(failure) = self.failed.last_mut().filter(|_| !message.trim().is_empty()) {
            let cut = if self.message_bytes < ROOM_FOR_MESSAGES { whole } else { clipped };
            failure.message.get_or_insert_with(|| {
                let message = cut(message);
                self.message_bytes += message.len();
                message
            });
        }
    }

    pub fn retried(&mut self, test: TestId, times: u64) {
        if times == 0 {
            return;
        }
        self.failed_bytes += weight(&test);
        if self.failed_bytes <= ROOM_FOR_FAILURES {
            *self.retries.entry(test).or_default() += times;
        }
    }

    pub fn len(&self) -> u64 {
        (self.passed.len() + self.failed.len()) as u64
    }

    /// Every test, the failures first.
    pub fn tests(&self) -> impl Iterator<Item = &TestId> {
        self.failed.iter().map(|failure| &failure.test).chain(&self.passed)
    }

    pub fn rename(&mut self, rename: impl Fn(&TestId) -> TestId) {
        let old = std::mem::take(self);
        self.append_as(old, |test| rename(&test));
    }

    pub fn append(&mut self, other: Self) {
        self.append_as(other, |test| test);
    }

    /// Takes in tests whose file, binary or package has only now become known.
    pub fn append_in(&mut self, group: &str, other: Self) {
        let group: std::sync::Arc<str> = group.into();
        self.append_as(other, |test| TestId { group: group.clone(), ..test });
    }

    fn append_as(&mut self, other: Self, rename: impl Fn(TestId) -> TestId) {
        self.overflowed |= other.overflowed;
        other.passed.into_iter().for_each(|test| self.pass(rename(test)));
        for failure in other.failed {
            self.fail(rename(failure.test), failure.message.as_deref());
        }
        other.retries.into_iter().for_each(|(test, times)| self.retried(rename(test), times));
    }

    /// For runners that mention one test several times: keeps each once, failed if it ever failed.
    pub fn merge_mentions(&mut self) {
        let mut known = self.merge_failures();
        self.passed.retain(|test| known.insert(test.clone()));
    }

    /// Keeps the first failure of each test, and returns those tests.
    pub fn merge_failures(&mut self) -> HashSet<TestId> {
        let mut known = HashSet::new();
        self.failed.retain(|failure| known.insert(failure.test.clone()));
        known
    }

    /// Numbers the tests that share a name. Failures get the lowest numbers, so that the order of
    /// the run does not matter: `#2` fails when at least two of them do.
    pub fn number_twins(&mut self) {
        let mut met: HashMap<TestId, u64> = HashMap::new();
        let failed = self.failed.iter_mut().map(|failure| &mut failure.test);
        for test in failed.chain(&mut self.passed) {
            let nth = met.entry(test.clone()).and_modify(|nth| *nth += 1).or_insert(1);
            if *nth > 1 {
                test.group = format!("{}{TWIN}{nth}", test.group).into();
            }
        }
    }
}

/// A test's file, binary or package, without the number that `number_twins` may have added.
pub fn group_of(group: &str) -> &str {
    let twin = group.rsplit_once(TWIN).filter(|(_, nth)| nth.parse::<u64>().is_ok());
    twin.map_or(group, |(group, _)| group)
}
