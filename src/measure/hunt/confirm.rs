//! Checks a guessed cause with fresh passes, since those that led to the guess would favour it.

use anyhow::Result;

use super::inquiry::{Answer, Inquiry};
use super::trial::{Trial, tally};
use crate::archive::event::hunt::{Finding, Setting};
use crate::model::{FlakeCause, Tally, TestId, derive_seed};
use crate::stats::{self, LOOKS};

#[derive(Clone)]
pub struct Guess {
    pub cause: FlakeCause,
    pub with: Setting,
    pub without: Setting,
    /// The test should fail nearly always with the cause, and never without.
    pub is_sure: bool,
}

impl Guess {
    fn holds(&self, with: Tally, without: Tally) -> bool {
        self.is_worth_going_on(with, without) && stats::is_raised(with, without)
    }

    fn is_worth_going_on(&self, with: Tally, without: Tally) -> bool {
        if self.is_sure {
            return without.failed == 0 && 3 * with.failed >= 2 * with.ran && with.ran > 0;
        }
        match with.failed + without.failed {
            0 => with.ran < 20 && with.ran > 0,
            1..4 => with.ran < 45,
            _ => 2 * with.failed > 3 * without.failed,
        }
    }

    fn with_these_too(&self, tests: &[TestId]) -> Self {
        let widened = |setting: &Setting| match &setting.tests[..] {
            [] => setting.clone(),
            own => setting.of([own, tests].concat()),
        };
        Self { with: widened(&self.with), without: widened(&self.without), ..*self }
    }
}

impl Inquiry<'_> {
    pub(super) fn confirm(&mut self, guess: Guess) -> Result<Answer> {
        let siblings = self.siblings_that_fit(&guess)?;
        if !siblings.is_empty()
            && let found @ Answer::Found(_) = self.compare(&guess, &siblings)?
        {
            return Ok(found);
        }
        self.compare(&guess, &[])
    }

    /// The siblings that seem to have the same cause. The same passes confirm them.
    fn siblings_that_fit(&mut self, guess: &Guess) -> Result<Vec<TestId>> {
        let is_in = |test: &TestId| [&guess.with, &guess.without].map(|it| it.tests.contains(test));
        let mut siblings = self.siblings.clone();
        siblings.retain(|test| guess.is_sure && is_in(test) == [false; 2]);
        if siblings.is_empty() {
            return Ok(siblings);
        }
        let Guess { with, without, .. } = guess.with_these_too(&siblings);
        let trials = self.lab.run(&[with, without])?;
        let fits = |test: &TestId| {
            (trials[0].fails(test), trials[1].fails(test)) == (Some(true), Some(false))
        };
        siblings.retain(|test| fits(self.test) && fits(test));
        Ok(siblings)
    }

    fn compare(&mut self, guess: &Guess, siblings: &[TestId]) -> Result<Answer> {
        let guess = guess.with_these_too(siblings);
        let mut sides: [Vec<Trial>; 2] = Default::default();
        // A fixed order would give one side all of a fault that comes every second run.
        let mut coin = fastrand::Rng::with_seed(derive_seed(self.lab.history().len() as u64, &[]));
        for pairs in LOOKS {
            let pair = |_| if coin.bool() { [0, 1] } else { [1, 0] };
            let order = Vec::from_iter((sides[0].len()..pairs).flat_map(pair));
            let settings = order.iter().map(|side| [&guess.with, &guess.without][*side].clone());
            for (side, trial) in order.iter().zip(self.lab.run(&Vec::from_iter(settings))?) {
                sides[*side].push(trial);
            }
            let finding = |test: &TestId| Finding {
                test: test.clone(),
                cause: guess.cause,
                unfinished: false,
                setting: guess.with.clone(),
                with: tally(&sides[0], test),
                control: guess.without.clone(),
                without: tally(&sides[1], test),
                message: sides[0].iter().find_map(|trial| trial.failed.get(test)?.clone()),
            };
            let Finding { with, without, .. } = finding(self.test);
            if guess.holds(with, without) {
                let all = [self.test].into_iter().chain(siblings).map(finding);
                return Ok(Answer::Found(
                    all.filter(|it| guess.holds(it.with, it.without)).collect(),
                ));
            }
            if !guess.is_worth_going_on(with, without) {
                break;
            }
        }
        Ok(Answer::Unexplained)
    }
}
