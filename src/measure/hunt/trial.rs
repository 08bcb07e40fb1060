//! What a hunt asks of whatever makes its passes, and what it learns from each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use crate::archive::event::hunt::Setting;
use crate::model::{Condition, ConditionSet, Tally, TestId};
use crate::runner::Abilities;

#[derive(Debug, thiserror::Error)]
#[error("the time ran out")]
pub struct OutOfTime;

impl OutOfTime {
    /// Turns an `OutOfTime` error into `None`.
    pub fn caught<T>(result: Result<T>) -> Result<Option<T>> {
        result.map(Some).or_else(|error| if error.is::<Self>() { Ok(None) } else { Err(error) })
    }
}

/// Makes the passes of a hunt. The tests have a simulated suite in its place.
pub trait Lab {
    /// Makes one pass for each setting. Past the deadline, fails with `OutOfTime`.
    fn run(&mut self, settings: &[Setting]) -> Result<Vec<Trial>>;

    /// Makes one pass in which the setting's last test runs after each of the others, until it
    /// fails. It needs `Abilities::sweep`. What it shows is only a hint, so it is left out of the
    /// history.
    fn sweep(&mut self, setting: &Setting) -> Result<Trial>;

    /// Every pass so far.
    fn history(&self) -> &[Trial];

    fn abilities(&self) -> Abilities;

    /// How many passes the lab makes at once.
    fn jobs(&self) -> usize;

    fn set_deadline(&mut self, deadline: Option<Instant>);

    /// Tells the user what is going on.
    fn announce(&self, text: &str);

    fn run_one(&mut self, setting: &Setting) -> Result<Trial> {
        Ok(self.run(std::slice::from_ref(setting))?.remove(0))
    }
}

/// One pass.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The setting of the pass, including its seed.
    pub setting: Setting,
    /// The failed tests and their messages. A red pass that names no test fails `TestId::suite`.
    pub failed: BTreeMap<TestId, Option<String>>,
    /// The tests that the pass names, whether they passed or failed.
    pub named: Arc<BTreeSet<TestId>>,
    /// The pass ran to its end and its runner names only failures, so unnamed tests passed.
    pub others_passed: bool,
    /// Without a result, the pass only lists tests.
    pub has_result: bool,
}

impl Trial {
    /// Whether the test failed. `None` if the pass does not tell.
    pub fn fails(&self, test: &TestId) -> Option<bool> {
        let failed = self.failed.contains_key(test);
        let is_told = self.named.contains(test)
            || self.others_passed && self.setting.chooses(test)
            || test.is_suite();
        (failed || is_told && self.has_result).then_some(failed)
    }

    /// Whether the pass shows that no test has the name that a user typed.
    pub fn lacks(&self, typed: &str) -> bool {
        let likeliest = self.named.range(TestId::named(typed)..).take(1);
        !self.others_passed
            && self.failed.is_empty()
            && !likeliest.chain(self.named.iter()).any(|test| test.answers_to(typed))
    }
}

pub fn tally<'a>(trials: impl IntoIterator<Item = &'a Trial>, test: &TestId) -> Tally {
    let mut tally = Tally::default();
    trials.into_iter().filter_map(|trial| trial.fails(test)).for_each(|it| tally.count(it));
    tally
}

impl Setting {
    /// Whether the setting selects this test. Its tests may be named as a user typed them.
    pub(super) fn chooses(&self, test: &TestId) -> bool {
        let is_typed = |typed: &TestId| typed.group.is_empty() && test.answers_to(&typed.name);
        self.tests.is_empty() || self.tests.contains(test) || self.tests.iter().any(is_typed)
    }

    #[must_use]
    pub(super) fn under(&self, conditions: ConditionSet) -> Self {
        Self { conditions, tests: self.tests.clone() }
    }

    #[must_use]
    pub(super) fn of(&self, tests: Vec<TestId>) -> Self {
        Self { conditions: self.conditions.clone(), tests }
    }

    #[must_use]
    pub(super) fn without(&self, condition: Condition) -> Self {
        self.under(self.conditions.without(condition))
    }

    /// The setting's conditions, without the seed.
    pub(super) fn provoking(&self) -> ConditionSet {
        self.conditions.without(Condition::Seed)
    }

    #[must_use]
    pub(super) fn with_only_its_seed(&self) -> Self {
        self.under(self.conditions.only(|condition| condition == Condition::Seed))
    }
}
