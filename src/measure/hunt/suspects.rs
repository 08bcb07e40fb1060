//! The tests that have failed, and how far the inquiry into each has got.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;

use super::inquiry::{Answer, Inquiry, cause_of};
use super::trial::{Lab, OutOfTime, Trial, tally};
use crate::archive::event::hunt::{Finding, HuntEvent, Setting};
use crate::model::{Condition, FlakeCause, TestId};

/// The most other tests that can share one confirmation.
const MOST_SIBLINGS: usize = 50;

#[derive(Default)]
pub struct Suspects {
    all: BTreeMap<TestId, Suspect>,
    /// How much of the lab's history has been read.
    noted: usize,
    /// A test has failed under a date that is nothing special, so dates prove nothing here.
    pub minds_clock: bool,
}

struct Suspect {
    /// The setting of the pass in which the test failed, with its seed.
    sighting: Setting,
    /// How many other seeds to try if the test has never passed in this lab.
    other_seeds: usize,
    state: State,
}

#[derive(PartialEq)]
enum State {
    Waiting,
    /// The test does not fail at will, and waits for the costlier inquiry by failure rates.
    Rare,
    /// The time ran out during the inquiry by failure rates.
    Unfinished,
    /// The test failed in every pass. It goes back to `Waiting` if it ever passes.
    NeverPassed,
    Unexplained,
    Explained(Box<Finding>),
}

impl Suspects {
    pub fn knows(&self, test: &TestId) -> bool {
        self.all.contains_key(test)
    }

    pub fn add(&mut self, test: &TestId, sighting: &Setting, other_seeds: usize) {
        let suspect = || Suspect { sighting: sighting.clone(), other_seeds, state: State::Waiting };
        self.all.entry(test.clone()).or_insert_with(suspect);
    }

    /// Takes in the passes since the last call.
    pub fn note_failures(&mut self, lab: &dyn Lab) {
        for trial in &lab.history()[self.noted..] {
            let failed = trial.failed.keys().filter(|_| !self.minds_clock || !has_date(trial));
            // An inquiry runs other tests too, which the user may have left out.
            let is_wanted =
                |test: &&TestId| test.is_suite() || lab.history()[0].setting.chooses(test);
            // A crash fails the suite, and the test in which it happened if that is known.
            let is_telling = |test: &&TestId| !test.is_suite() || trial.failed.len() == 1;
            let failed = Vec::from_iter(failed.filter(is_wanted).filter(is_telling));
            failed.into_iter().for_each(|test| self.add(test, &trial.setting, 0));
            for (test, suspect) in &mut self.all {
                if suspect.state == State::NeverPassed && trial.fails(test) == Some(false) {
                    suspect.state = State::Waiting;
                }
                // If a test fails both reordered and repeated, prefer the repeat: that needs no
                // other test.
                let is_nearer = trial.setting.conditions.has(Condition::Repeat)
                    && suspect.sighting.conditions.has(Condition::Order);
                if is_nearer && suspect.state == State::Waiting && trial.fails(test) == Some(true) {
                    suspect.sighting = trial.setting.clone();
                }
            }
        }
        self.noted = lab.history().len();
    }

    /// Investigates each test that has both failed and passed. Rare failures come last, since they
    /// could take any number of passes.
    pub fn examine(&mut self, lab: &mut dyn Lab, deadline: Option<Instant>) -> Result<()> {
        let has_passed = |lab: &dyn Lab, test: &TestId| {
            lab.history().iter().any(|trial| trial.fails(test) == Some(false))
        };
        self.each(lab, &State::Waiting, has_passed, deadline)?;
        self.each(lab, &State::Rare, |_, _| true, deadline)
    }

    /// Spends the remaining time on all suspects that are still open.
    pub fn finish(&mut self, lab: &mut dyn Lab, deadline: Option<Instant>) -> Result<()> {
        self.each(lab, &State::Waiting, |_, _| true, deadline)?;
        self.examine(lab, deadline)?;
        self.each(lab, &State::Unfinished, |_, _| true, deadline)
    }

    /// Investigates the wanted suspects in `state`. Those that may need a bisection come late.
    /// A failure of the whole suite comes last, since a failed test may explain it.
    fn each(
        &mut self,
        lab: &mut dyn Lab,
        state: &State,
        is_wanted: impl Fn(&dyn Lab, &TestId) -> bool,
        deadline: Option<Instant>,
    ) -> Result<()> {
        let mut tests = Vec::from_iter(self.all.keys().cloned());
        let may_need_others = |Suspect { sighting, .. }: &Suspect| {
            cause_of(&sighting.provoking()).is_none_or(|cause| cause == FlakeCause::Order)
        };
        tests.sort_by_cached_key(|test| (test.is_suite(), may_need_others(&self.all[test])));
        for test in tests {
            let is_due = self.all.get(&test).is_some_and(|suspect| suspect.state == *state);
            if is_due && deadline.is_none_or(|it| Instant::now() < it) && is_wanted(lab, &test) {
                lab.set_deadline(deadline);
                self.inquire(lab, &test, deadline)?;
            }
        }
        Ok(())
    }

    fn inquire(
        &mut self,
        lab: &mut dyn Lab,
        test: &TestId,
        deadline: Option<Instant>,
    ) -> Result<()> {
        let Suspect { sighting, other_seeds, state } = &self.all[test];
        let is_new = *state == State::Waiting;
        let is_sibling = |(other, suspect): &(&TestId, &Suspect)| {
            let is_open = suspect.state == State::Waiting && !other.is_suite() && *other != test;
            is_open && suspect.sighting.provoking() == sighting.provoking()
        };
        let siblings = self.all.iter().filter(is_sibling).take(MOST_SIBLINGS);
        let siblings = siblings.map(|(other, _)| other.clone()).collect();
        let mut inquiry = Inquiry { lab, test, siblings, other_seeds: *other_seeds, deadline };
        let answer = if is_new {
            inquiry.lab.announce(&format!("{test} failed: looking for the cause"));
            inquiry.at_will(sighting)
        } else {
            inquiry.by_chance(sighting)
        };
        let mut settle = |test: &TestId, state| {
            self.all.entry(test.clone()).and_modify(|suspect| suspect.state = state);
        };
        let Some(answer) = OutOfTime::caught(answer)? else {
            settle(test, if is_new { State::Waiting } else { State::Unfinished });
            return Ok(());
        };
        match answer {
            Answer::Found(findings) => {
                for finding in findings {
                    settle(&finding.test.clone(), State::Explained(finding.into()));
                }
            }
            Answer::Unexplained if is_new => settle(test, State::Rare),
            Answer::Unexplained => settle(test, State::Unexplained),
            Answer::NeverPassed => settle(test, State::NeverPassed),
            Answer::MindsClock => {
                self.minds_clock = true;
                self.all.retain(|_, suspect| {
                    let is_explained = matches!(suspect.state, State::Explained(_));
                    is_explained || !suspect.sighting.conditions.has(Condition::Date)
                });
            }
        }
        Ok(())
    }

    /// The events that record what is known of each suspect.
    pub fn conclude(&self, lab: &dyn Lab) -> Vec<HuntEvent> {
        let event = |(test, suspect): (&TestId, &Suspect)| {
            if let State::Explained(finding) = &suspect.state {
                return Some(HuntEvent::Finding(finding.clone()));
            }
            let all = tally(lab.history(), test);
            if all.failed == all.ran {
                return Some(HuntEvent::AlwaysFails { test: test.clone() });
            }
            unexplained(lab.history(), test, suspect).map(Box::new).map(HuntEvent::Finding)
        };
        self.all.iter().filter_map(event).collect()
    }
}

fn has_date(trial: &Trial) -> bool {
    trial.setting.conditions.has(Condition::Date)
}

/// The finding for a failure with no known cause. One under a date is left out, since merely
/// setting the clock may have caused it.
fn unexplained(history: &[Trial], test: &TestId, suspect: &Suspect) -> Option<Finding> {
    let first = history.iter().find(|trial| !has_date(trial) && trial.failed.contains_key(test));
    let setting = first.map_or(&suspect.sighting, |trial| &trial.setting).without(Condition::Seed);
    let control = Setting { tests: setting.tests.clone(), ..Setting::default() };
    let record = |of: &Setting| {
        tally(history.iter().filter(|trial| trial.setting.provoking() == of.conditions), test)
    };
    (!setting.conditions.has(Condition::Date)).then(|| Finding {
        test: test.clone(),
        cause: FlakeCause::Unknown,
        with: record(&setting),
        without: record(&control),
        message: first.and_then(|trial| trial.failed[test].clone()),
        unfinished: suspect.state != State::Unexplained,
        setting,
        control,
    })
}
