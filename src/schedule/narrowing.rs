//! Trials of a few suspects alone, which spare a kill its passes of the whole suite.

use super::Candidate;
use super::controls::Controls;
use super::sighting::Sighting;
use super::suspect::Suspect;
use super::trial::{Entry, Trial};
use crate::model::{Selection, TestId, derive_seed};

/// The part of alpha for narrowed trials, where there can be any.
const NARROWED_ALPHA: f64 = 0.85;
/// The narrowed trials that one mutant may have.
const MOST_TRIALS: u32 = 3;
/// One killer is enough, and each further test is run a dozen times. Only in a suite of fewer tests
/// than this, where a pass is mostly start-up, are several tried at once.
const SMALL_SUITE: u64 = 20;
const TESTS_IN_A_SMALL_SUITE: usize = 3;

/// A part of alpha, handed out to one group of suspects after another and never used up.
pub struct Share {
    part: f64,
    groups: u32,
}

impl Share {
    /// 4/5 of the part for the first group; then 1/2, 1/6, 1/12 and so on of the rest.
    pub fn take(&mut self) -> f64 {
        self.groups += 1;
        let k = f64::from(self.groups);
        self.part * if self.groups == 1 { 0.8 } else { 0.2 / (k * (k - 1.0)) }
    }
}

pub struct Narrowing {
    /// The trial under way.
    pub trial: Option<Trial>,
    /// Those that ended without a kill.
    pub abandoned: Vec<Trial>,
    /// The tests to try first were asked for by name, and the runner found none.
    pub hints_missing: bool,
    /// The tests to try first were run to their end.
    pub hints_ran: bool,
    /// The tests of a trial that has had no pass yet.
    accused: Option<Accused>,
    /// The accused that have passed in every pass of the trial so far.
    unshaken: Vec<Unshaken>,
    share: Share,
    seed: u64,
}

enum Accused {
    Hinted,
    Chosen(Vec<TestId>),
}

struct Unshaken {
    test: TestId,
    weight: f64,
    passes: u64,
}

impl Narrowing {
    /// Also returns the part of alpha that is left for the wide trial.
    pub fn new(possible: bool, seed: u64) -> (Self, Share) {
        let part = if possible { NARROWED_ALPHA } else { 0.0 };
        let share = Share { part, groups: 0 };
        let narrowing = Self {
            trial: None,
            abandoned: Vec::new(),
            hints_missing: false,
            hints_ran: false,
            accused: None,
            unshaken: Vec::new(),
            share,
            seed,
        };
        (narrowing, Share { part: 1.0 - part, groups: 0 })
    }

    pub fn is_possible(&self) -> bool {
        self.share.part > 0.0 && self.share.groups < MOST_TRIALS
    }

    /// Starts a trial of the tests that are expected to kill.
    pub fn start_with(&mut self, hints: &[TestId]) -> Selection {
        self.open(hints, Accused::Hinted)
    }

    /// Starts a trial of the likeliest killers among the suspects of `wide`, if any deserves one.
    ///
    /// The choice rests on whole passes and whole controls, and the trial on narrowed ones, so
    /// choosing needs no correction.
    pub fn start(
        &mut self,
        wide: &mut Trial,
        candidate: &Candidate,
        controls: &Controls,
    ) -> Option<Selection> {
        if !self.is_possible() {
            return None;
        }
        let deserves = |Entry { test, suspect, history }: &Entry| {
            let due = match suspect.tried_alone_at {
                0 => !suspect.has_passed() || suspect.seen.failed >= 2,
                failures => suspect.has_passed() && suspect.seen.failed >= failures + 2,
            };
            due && !test.is_suite() && (history.can_pass() || history.all.ran == 0)
        };
        let mut entries: Vec<_> = wide.open(controls).filter(deserves).collect();
        let unhinted = |entry: &Entry| !candidate.hints_at(entry.test);
        entries.sort_by(|a, b| a.likelier_first(b).then(unhinted(a).cmp(&unhinted(b))));
        let small = wide.population.is_some_and(|tests| tests < SMALL_SUITE);
        entries.truncate(if small { TESTS_IN_A_SMALL_SUITE } else { 1 });
        let mut tests: Vec<_> = entries.iter().map(|entry| entry.test.clone()).collect();
        tests.sort();
        for test in &tests {
            let suspect = wide.suspects.get_mut(test)?;
            suspect.tried_alone_at = suspect.seen.failed;
        }
        (!tests.is_empty()).then(|| self.open(&tests, Accused::Chosen(tests.clone())))
    }

    fn open(&mut self, tests: &[TestId], accused: Accused) -> Selection {
        let selection = Selection::Only(tests.into());
        self.seed = derive_seed(self.seed, &[1]);
        self.trial = Some(Trial::new(selection.clone(), 1, self.seed));
        self.accused = Some(accused);
        selection
    }

    pub fn record(&mut self, seen: &Sighting, candidate: &Candidate, controls: &mut Controls) {
        let Some(trial) = &mut self.trial else { return };
        let selection = trial.selection.clone();
        let Some(accused) = self.accused.take() else {
            trial.record(&selection, seen, controls);
            for late in self.unshaken.extract_if(.., |late| seen.failed.contains(&late.test)) {
                trial.add(
                    &late.test,
                    Suspect::new(late.weight, seen.symptom, late.passes),
                    controls,
                );
            }
            return self.unshaken.iter_mut().for_each(|test| test.passes += 1);
        };
        // A filter may let other tests through. They were not accused, so they are no evidence.
        let is_accused = |test: &&TestId| match &accused {
            Accused::Hinted => candidate.hints_at(test),
            Accused::Chosen(tests) => tests.contains(test),
        };
        let mut failed: Vec<_> = seen.failed.iter().filter(is_accused).collect();
        let passed: Vec<_> = seen.passed.iter().flatten().copied().filter(is_accused).collect();
        if failed.is_empty() {
            failed.extend(seen.failed.iter().filter(|test| test.is_suite()));
        }
        let asked = match &accused {
            Accused::Hinted => candidate.try_first.len(),
            Accused::Chosen(tests) => tests.len(),
        };
        self.hints_ran |= matches!(accused, Accused::Hinted) && seen.finished;
        // The accused were named before this pass, so it is evidence already.
        let weight = self.share.take() / asked.max(failed.len() + passed.len()) as f64;
        let unshaken = |test: &TestId| Unshaken { test: test.clone(), weight, passes: 1 };
        self.unshaken = passed.into_iter().map(unshaken).collect();
        for test in failed {
            let mut suspect = Suspect::new(weight, seen.symptom, 0);
            if !test.is_suite() {
                suspect.fresh.count(true);
            }
            trial.add(test, suspect, controls);
        }
        trial.population = seen.population;
    }

    /// Ends the trial without a kill. `no_tests` says that its pass found nothing to run.
    pub fn abandon(&mut self, no_tests: bool) {
        match self.accused.take() {
            Some(Accused::Hinted) => self.hints_missing = no_tests,
            // The runner cannot run these alone, and the next try would fare no better.
            Some(Accused::Chosen(_)) => self.share.groups = MOST_TRIALS,
            None => {}
        }
        self.abandoned.extend(self.trial.take());
    }
}
