//! Looks for the cause of a failure that does not come back at will, by how often each setting
//! brings it about.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::confirm::Guess;
use super::inquiry::{Answer, Inquiry, cause_of};
use super::search::timings;
use super::trial::OutOfTime;
use crate::archive::event::hunt::Setting;
use crate::model::{Condition, ConditionSet, FlakeCause, Tally};

const FEWEST_ROUNDS: usize = 4;
const MOST_ROUNDS: usize = 40;
/// This many failures under one setting are enough for a guess.
const TELLING: u64 = 3;

struct Variant {
    setting: Setting,
    tally: Tally,
    /// The setting of this variant's latest failure, with the seed.
    failure: Option<Setting>,
}

impl Inquiry<'_> {
    pub(super) fn by_chance(&mut self, sighting: &Setting) -> Result<Answer> {
        let seen = sighting.without(Condition::Seed).without(Condition::Date);
        let (alone, plain) = (self.alone(&seen), self.alone(&seen).under(ConditionSet::NONE));
        let mut guessed = Vec::new();
        if cause_of(&seen.conditions) == Some(FlakeCause::Timing) {
            guessed.push(alone.clone());
            if let found @ Answer::Found(_) = self.timing(&alone, &plain)? {
                return Ok(found);
            }
        }
        let timings = timings(self.lab.abilities()).into_iter().map(|set| plain.under(set));
        let variants =
            self.sample([plain.clone()].into_iter().chain(timings).chain([alone, seen]))?;
        for failure in variants.iter().filter_map(|variant| variant.failure.as_ref()).take(2) {
            let seeded = failure.with_only_its_seed();
            if seeded.tests == plain.tests
                && self.keeps_failing(&seeded, 2)?
                && let found @ Answer::Found(_) = self.by_seed(seeded)?
            {
                return Ok(found);
            }
        }
        let rate =
            |variant: &Variant| variant.tally.failed as f64 / variant.tally.ran.max(1) as f64;
        let by_rate = |a: &&Variant, b: &&Variant| rate(a).total_cmp(&rate(b));
        let open = || variants[1..].iter().filter(|it| !guessed.contains(&it.setting));
        // Among variants with equal rates, take the first: it has the fewest conditions.
        if let Some(best) = open().rev().max_by(by_rate).filter(|it| rate(it) > rate(&variants[0]))
            && let found @ Answer::Found(_) = self.raised_by(best, &plain)?
        {
            return Ok(found);
        }
        // A race that needs two cores is cured by one.
        let is_timing =
            |it: &&Variant| cause_of(&it.setting.conditions) == Some(FlakeCause::Timing);
        match open().filter(is_timing).filter(|it| it.setting.tests == plain.tests).min_by(by_rate)
        {
            Some(cure) if rate(cure) < rate(&variants[0]) / 2.0 => {
                self.timing(&plain, &cure.setting)
            }
            _ => Ok(Answer::Unexplained),
        }
    }

    fn timing(&mut self, with: &Setting, without: &Setting) -> Result<Answer> {
        let (with, without) = (with.clone(), without.clone());
        self.confirm(Guess { cause: FlakeCause::Timing, with, without, is_sure: false })
    }

    /// Runs the settings in rounds. Once some have failed, the others get fewer turns.
    fn sample(&mut self, settings: impl Iterator<Item = Setting>) -> Result<Vec<Variant>> {
        let mut variants: Vec<Variant> = Vec::new();
        for setting in settings {
            if variants.iter().all(|known| known.setting != setting) {
                variants.push(Variant { setting, tally: Tally::default(), failure: None });
            }
        }
        let until = self.end_of_step();
        for round in 0..MOST_ROUNDS {
            let most = variants.iter().map(|it| it.tally.failed).max().unwrap_or(0);
            let is_late = until.is_some_and(|until| until <= Instant::now());
            ensure!(!is_late || most > 0, OutOfTime);
            if is_late || round >= FEWEST_ROUNDS && most >= TELLING {
                break;
            }
            let is_everyones = most == 0 || round < FEWEST_ROUNDS || round % 3 == 0;
            let mut due = Vec::from_iter(variants.iter_mut());
            due.retain(|variant| is_everyones || variant.tally.failed > 0);
            let trials = self.lab.run(&Vec::from_iter(due.iter().map(|it| it.setting.clone())))?;
            for (variant, trial) in due.into_iter().zip(trials) {
                let Some(failed) = trial.fails(self.test) else { continue };
                variant.tally.count(failed);
                variant.failure = failed.then_some(trial.setting).or(variant.failure.take());
            }
        }
        Ok(variants)
    }

    /// `best` has made the test fail more often than `plain` has.
    fn raised_by(&mut self, best: &Variant, plain: &Setting) -> Result<Answer> {
        let with = best.setting.clone();
        let cause = cause_of(&with.conditions).unwrap_or(FlakeCause::Order);
        let has_company = with.tests != plain.tests;
        let (with, without) = match &best.failure {
            Some(failure) if has_company && cause == FlakeCause::Order => {
                let with =
                    self.bisect(true, failure)?.map_or(with, |it| it.without(Condition::Seed));
                (with.clone(), self.alone(&with))
            }
            _ => (with.clone(), with.under(with.conditions.only(|it| it.cause() != cause))),
        };
        // Two runs of a test fail twice as often as one, whatever the cause.
        self.confirm(Guess { cause, with, without, is_sure: cause == FlakeCause::Repeat })
    }
}
