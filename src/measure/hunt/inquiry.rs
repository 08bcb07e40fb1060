//! Finds why one test failed: makes it fail again, and removes every condition and test that the
//! failure does not need. The result is only a guess, which `confirm` then checks.

use std::time::Instant;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::confirm::Guess;
use super::trial::{Lab, Trial};
use crate::archive::event::hunt::{Finding, Setting};
use crate::model::{Condition, ConditionSet, FlakeCause, Order, TestId};

/// How many seeds are tried for one with which the test passes.
const PASSING_SEEDS: usize = 8;
const STEP_SHARE: f64 = 0.5;

pub enum Answer {
    /// Findings for the test, and for those of its siblings that have the same cause.
    Found(Vec<Finding>),
    Unexplained,
    NeverPassed,
    /// The test fails whenever the clock is set, as if it compared the time with a file's.
    MindsClock,
}

pub struct Inquiry<'a> {
    pub lab: &'a mut dyn Lab,
    pub test: &'a TestId,
    /// Other tests that failed under the same conditions.
    pub siblings: Vec<TestId>,
    /// How many other seeds to try if the test has never passed.
    pub other_seeds: usize,
    pub deadline: Option<Instant>,
}

impl Inquiry<'_> {
    /// Explains a failure that comes back whenever its pass is made again.
    pub fn at_will(&mut self, sighting: &Setting) -> Result<Answer> {
        let alone = self.alone(sighting);
        if alone.conditions.has(Condition::Date) {
            let only_a_date = alone.with_only_its_seed();
            if self.keeps_failing(&on_an_ordinary_day(&only_a_date)?, 1)?
                && self.first(false, &only_a_date, 1)?.is_some()
            {
                return Ok(Answer::MindsClock);
            }
        }
        if self.keeps_failing(&alone, 2)? {
            self.by_itself(alone)
        } else if alone != *sighting && cause_of(&sighting.provoking()) != Some(FlakeCause::Timing)
        {
            self.in_company(sighting)
        } else {
            Ok(Answer::Unexplained)
        }
    }

    /// The setting with only this test, if the command can be narrowed to it.
    pub(super) fn alone(&self, setting: &Setting) -> Setting {
        let can_narrow = self.lab.abilities().narrow && !self.test.is_suite();
        if can_narrow { setting.of(vec![self.test.clone()]) } else { setting.clone() }
    }

    /// When a step that could take any number of passes must give way to the confirmation.
    pub(super) fn end_of_step(&self) -> Option<Instant> {
        let now = Instant::now();
        Some(now + self.deadline?.saturating_duration_since(now).mul_f64(STEP_SHARE))
    }

    /// Makes up to `tries` passes. Gives the setting, with its seed, of the first in which the test
    /// fails (or passes, if `failing` is false).
    pub(super) fn first(
        &mut self,
        failing: bool,
        setting: &Setting,
        tries: usize,
    ) -> Result<Option<Setting>> {
        for _ in 0..tries {
            let trial = self.lab.run_one(setting)?;
            if trial.fails(self.test) == Some(failing) {
                return Ok(Some(trial.setting));
            }
        }
        Ok(None)
    }

    pub(super) fn keeps_failing(&mut self, setting: &Setting, times: usize) -> Result<bool> {
        for _ in 0..times {
            if self.first(true, setting, 1)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Removes each of the `optional` conditions without which the test still fails.
    fn shrink(&mut self, mut setting: Setting, optional: fn(Condition) -> bool) -> Result<Setting> {
        for condition in Condition::ALL.into_iter().filter(|it| optional(*it)) {
            let fewer = setting.without(condition);
            let times = if condition == Condition::Seed { 2 } else { 1 };
            if fewer != setting && self.keeps_failing(&fewer, times)? {
                setting = fewer;
            }
        }
        Ok(setting)
    }

    /// Explains a test that keeps failing with one seed, and needs no other test to fail.
    fn by_itself(&mut self, setting: Setting) -> Result<Answer> {
        let setting = self.shrink(setting, |condition| condition != Condition::Seed)?;
        let Some(cause) = cause_of(&setting.provoking()) else { return self.unprovoked(setting) };
        if cause == FlakeCause::Timing {
            return Ok(Answer::Unexplained);
        }
        let with = self.shrink(setting, |condition| condition == Condition::Seed)?;
        let mut without = with.under(with.conditions.only(|condition| condition.cause() != cause));
        if with.conditions.has(Condition::Date) {
            without = on_an_ordinary_day(&without)?;
        }
        self.confirm(Guess { cause, with, without, is_sure: true })
    }

    /// The test fails with no condition but its seed, so look for what differed when it passed.
    fn unprovoked(&mut self, with: Setting) -> Result<Answer> {
        let passes = self.lab.history().iter().filter(|it| it.fails(self.test) == Some(false));
        let plainest = passes.min_by_key(|trial: &&Trial| trial.setting.provoking().iter().count());
        let passed = match plainest.map(|trial| trial.setting.clone()) {
            Some(passed) => Some(passed),
            None => self.first(false, &with.without(Condition::Seed), self.other_seeds)?,
        };
        let Some(passed) = passed else { return Ok(Answer::NeverPassed) };
        let alone = passed.of(with.tests.clone());
        let (cause, with, without) = if self.first(false, &alone.with_only_its_seed(), 1)?.is_some()
        {
            (FlakeCause::Random, with, alone.with_only_its_seed())
        } else if let Some(cause) = cause_of(&alone.provoking())
            && self.first(false, &alone, 1)?.is_some()
        {
            (cause, with.without(Condition::Seed), alone.without(Condition::Seed))
        } else if alone != passed {
            let without = self.bisect(false, &passed)?.unwrap_or(passed);
            (FlakeCause::Order, with.without(Condition::Seed), without)
        } else {
            return Ok(Answer::Unexplained);
        };
        self.confirm(Guess { cause, with, without, is_sure: cause != FlakeCause::Timing })
    }

    /// The test does not fail alone, so other tests may be what makes it fail.
    fn in_company(&mut self, sighting: &Setting) -> Result<Answer> {
        let mut fewest = self.sweep(sighting)?;
        let is_reordered = sighting.conditions.has(Condition::Order);
        if fewest.is_none() {
            if !is_reordered && !self.keeps_failing(sighting, 1)? {
                return Ok(Answer::Unexplained);
            }
            fewest = self.bisect(true, sighting)?;
        }
        if fewest.is_none() && !self.keeps_failing(sighting, 1)? {
            return Ok(Answer::Unexplained);
        }
        if let Some([suspect, _]) = fewest.as_ref().map(|fewest| &fewest.tests[..]) {
            self.lab.announce(&format!("it fails together with {suspect}: confirming that"));
        }
        let with = fewest.unwrap_or_else(|| sighting.clone());
        let with = self.shrink(with, |it| !matches!(it, Condition::Order | Condition::Seed))?;
        // Among other tests, setting the clock to any date may be enough to cause the failure.
        if with.conditions.has(Condition::Date)
            && self.keeps_failing(&on_an_ordinary_day(&with)?, 1)?
        {
            return Ok(Answer::MindsClock);
        }
        let has_no_other_order =
            with.tests.len() == 2 || with.conditions.order() != Some(Order::Shuffled);
        let with = match self.in_a_fixed_order(&with)? {
            Some(fixed) => fixed,
            None if !self.lab.abilities().reverse => with,
            // No order fails without the seed: the other tests only draw from the same generator.
            None if has_no_other_order => return self.by_seed(with),
            None => {
                let any_seed = self.alone(&with).without(Condition::Seed);
                match self.first(true, &any_seed, 2 * PASSING_SEEDS)? {
                    Some(alone) => return self.by_seed(alone.with_only_its_seed()),
                    None => with,
                }
            }
        };
        let without = self.alone(&with);
        self.confirm(Guess { cause: FlakeCause::Order, with, without, is_sure: true })
    }

    /// The same tests in an order that makes the test fail with any seed, if there is one.
    fn in_a_fixed_order(&mut self, setting: &Setting) -> Result<Option<Setting>> {
        let (able, any_seed) = (self.lab.abilities(), setting.without(Condition::Seed));
        let own = setting.conditions.order().filter(|order| *order != Order::Shuffled);
        let others = [(Order::Reversed, able.reverse), (Order::Declared, able.declared)];
        let others = others.into_iter().filter(|(order, can)| *can && own != Some(*order));
        let ordered = |order| any_seed.under(any_seed.conditions.with(Condition::Order, order));
        let is_fixed = own.is_some() || !able.declared && !setting.conditions.has(Condition::Order);
        let as_it_is = is_fixed.then(|| any_seed.clone());
        for fixed in as_it_is.into_iter().chain(others.map(|(order, _)| ordered(order))) {
            if self.keeps_failing(&fixed, 1)? {
                return Ok(Some(fixed));
            }
        }
        Ok(None)
    }

    /// Compares the seed with which the test fails against one with which it passes.
    pub(super) fn by_seed(&mut self, with: Setting) -> Result<Answer> {
        match self.first(false, &with.without(Condition::Seed), PASSING_SEEDS)? {
            Some(without) => {
                self.confirm(Guess { cause: FlakeCause::Random, with, without, is_sure: true })
            }
            None => Ok(Answer::Unexplained),
        }
    }
}

/// The setting with the clock set, but to no special date.
fn on_an_ordinary_day(setting: &Setting) -> Result<Setting> {
    let soon = Timestamp::now().round(jiff::Unit::Second)? + SignedDuration::from_hours(48);
    Ok(setting.under(setting.conditions.with(Condition::Date, soon)))
}

/// Of the causes of conditions that are all needed, the least likely to come about by chance.
pub(super) fn cause_of(conditions: &ConditionSet) -> Option<FlakeCause> {
    conditions.iter().map(|(condition, _)| condition.cause()).max()
}
