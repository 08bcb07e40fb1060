//! Trials that run a few suspects alone, so that a kill is confirmed without the whole suite.

use super::Candidate;
use super::controls::Controls;
use super::suspect::Suspect;
use super::test_results::TestResults;
use super::trial::{Comparison, Trial};
use crate::model::{Selection, TestId, derive_seed};

/// The part of alpha for narrowed trials, where there can be any.
const NARROWED_ALPHA: f64 = 0.85;
/// The narrowed trials that one mutant may have.
const MOST_TRIALS: u32 = 3;
/// One killer is enough, and each further test is run a dozen times. Only in a suite of fewer tests
/// than this, where a pass is mostly start-up, are several tried at once.
const SMALL_SUITE: u64 = 20;
const TESTS_IN_A_SMALL_SUITE: usize = 3;

/// A part of alpha, divided among successive groups of suspects so that the sum never exceeds it.
pub struct AlphaShare {
    part: f64,
    groups: u32,
}

impl AlphaShare {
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
    /// The trials that ended without a kill.
    pub abandoned: Vec<Trial>,
    /// The tests to try first were asked for by name, and the runner found none.
    pub hints_missing: bool,
    /// The tests to try first were run to their end.
    pub hints_ran: bool,
    /// The tests of a trial that has had no pass yet.
    requested: Option<Requested>,
    /// The requested tests that have passed in every pass of the trial so far.
    still_passing: Vec<StillPassing>,
    share: AlphaShare,
    seed: u64,
}

/// The tests that a narrowed trial asks the runner for.
enum Requested {
    /// The candidate's `try_first`.
    Hinted,
    /// Suspects of the wide trial.
    Chosen(Vec<TestId>),
}

struct StillPassing {
    test: TestId,
    weight: f64,
    passes: u64,
}

impl Narrowing {
    /// Also returns the part of alpha that is left for the wide trial.
    pub fn new(possible: bool, seed: u64) -> (Self, AlphaShare) {
        let part = if possible { NARROWED_ALPHA } else { 0.0 };
        let share = AlphaShare { part, groups: 0 };
        let narrowing = Self {
            trial: None,
            abandoned: Vec::new(),
            hints_missing: false,
            hints_ran: false,
            requested: None,
            still_passing: Vec::new(),
            share,
            seed,
        };
        (narrowing, AlphaShare { part: 1.0 - part, groups: 0 })
    }

    pub fn is_possible(&self) -> bool {
        self.share.part > 0.0 && self.share.groups < MOST_TRIALS
    }

    /// Starts a trial of the tests that are expected to kill.
    pub fn start_with(&mut self, hints: &[TestId]) -> Selection {
        self.open(hints, Requested::Hinted)
    }

    /// Starts a trial of the likeliest killers among the suspects of `wide`, if any deserves one.
    ///
    /// The choice uses whole passes and controls, and the trial only narrowed ones, so choosing the
    /// worst-looking suspects does not bias the evidence.
    pub fn start(
        &mut self,
        wide: &mut Trial,
        candidate: &Candidate,
        controls: &Controls,
    ) -> Option<Selection> {
        if !self.is_possible() {
            return None;
        }
        let deserves = |Comparison { test, suspect, history }: &Comparison| {
            let due = match suspect.tried_alone_at {
                0 => !suspect.has_passed() || suspect.all.failed >= 2,
                failures => suspect.has_passed() && suspect.all.failed >= failures + 2,
            };
            due && !test.is_suite() && (history.can_pass() || history.all.ran == 0)
        };
        let mut entries: Vec<_> = wide.open(controls).filter(deserves).collect();
        let unhinted = |entry: &Comparison| !candidate.hints_at(entry.test);
        entries.sort_by(|a, b| a.likelier_first(b).then(unhinted(a).cmp(&unhinted(b))));
        let small = wide.test_count.is_some_and(|tests| tests < SMALL_SUITE);
        entries.truncate(if small { TESTS_IN_A_SMALL_SUITE } else { 1 });
        let mut tests: Vec<_> = entries.iter().map(|entry| entry.test.clone()).collect();
        tests.sort();
        for test in &tests {
            let suspect = wide.suspects.get_mut(test)?;
            suspect.tried_alone_at = suspect.all.failed;
        }
        (!tests.is_empty()).then(|| self.open(&tests, Requested::Chosen(tests.clone())))
    }

    fn open(&mut self, tests: &[TestId], requested: Requested) -> Selection {
        let selection = Selection::Only(tests.into());
        self.seed = derive_seed(self.seed, &[1]);
        self.trial = Some(Trial::new(selection.clone(), 1, self.seed));
        self.requested = Some(requested);
        selection
    }

    pub fn record(
        &mut self,
        results: &TestResults,
        candidate: &Candidate,
        controls: &mut Controls,
    ) {
        let Some(trial) = &mut self.trial else { return };
        let selection = trial.selection.clone();
        let Some(requested) = self.requested.take() else {
            trial.record(&selection, results, controls);
            for late in
                self.still_passing.extract_if(.., |late| results.failed.contains(&late.test))
            {
                trial.add(
                    &late.test,
                    Suspect::new(late.weight, results.symptom, late.passes),
                    controls,
                );
            }
            return self.still_passing.iter_mut().for_each(|test| test.passes += 1);
        };
        // A filter may let other tests through. They were not requested, so they are no evidence.
        let was_requested = |test: &&TestId| match &requested {
            Requested::Hinted => candidate.hints_at(test),
            Requested::Chosen(tests) => tests.contains(test),
        };
        let mut failed: Vec<_> = results.failed.iter().filter(was_requested).collect();
        let passed: Vec<_> =
            results.passed.iter().flatten().copied().filter(was_requested).collect();
        if failed.is_empty() {
            failed.extend(results.failed.iter().filter(|test| test.is_suite()));
        }
        let asked = match &requested {
            Requested::Hinted => candidate.try_first.len(),
            Requested::Chosen(tests) => tests.len(),
        };
        self.hints_ran |= matches!(requested, Requested::Hinted) && results.finished;
        // The tests were chosen before this pass, so it already counts as fresh evidence.
        let weight = self.share.take() / asked.max(failed.len() + passed.len()) as f64;
        let still_passing = |test: &TestId| StillPassing { test: test.clone(), weight, passes: 1 };
        self.still_passing = passed.into_iter().map(still_passing).collect();
        for test in failed {
            let mut suspect = Suspect::new(weight, results.symptom, 0);
            if !test.is_suite() {
                suspect.fresh.count(true);
            }
            trial.add(test, suspect, controls);
        }
        trial.test_count = results.test_count;
    }

    /// Ends the trial without a kill. `no_tests` says that its pass found nothing to run.
    pub fn abandon(&mut self, no_tests: bool) {
        match self.requested.take() {
            Some(Requested::Hinted) => self.hints_missing = no_tests,
            // The runner cannot run these alone, and the next try would fare no better.
            Some(Requested::Chosen(_)) => self.share.groups = MOST_TRIALS,
            None => {}
        }
        self.abandoned.extend(self.trial.take());
    }
}
