//! One mutant under one profile, and what its passes have shown.

mod plan;

use super::controls::Controls;
use super::coverage::Coverage;
use super::judgement::StopReason;
use super::narrowing::{AlphaShare, Narrowing};
use super::suspect::Suspect;
use super::test_results::TestResults;
use super::trial::{Comparison, Trial};
use super::{Candidate, MAX_UNMEASURED, Rules, request};
use crate::model::{
    PassId, PassOutcome, Purpose, Request, Selection, Subject, TestId, derive_seed,
};

/// The passes that a survivor needs when `--passes` is not given.
const SURVIVOR_PASSES: u32 = 2;
/// A canary may take this many passes even if `--max-passes` is lower, since no survivor can be
/// reported without it.
const CANARY_PASSES: u32 = 40;

/// If `--max-passes` is below this, no pass is spent on the nearest tests.
const PASSES_TO_SPARE: u32 = 8;

/// What a case needs next.
pub enum Want {
    Mutant(Selection, Purpose),
    Control(Selection),
    Verdict(StopReason),
}

/// What a job knows when it takes up a case.
pub struct CaseContext {
    pub profile: usize,
    pub can_narrow: bool,
    /// The run has enough mutants for extra whole controls to pay.
    pub many_mutants: bool,
    /// What to search before the whole suite, in order.
    pub nearest: Vec<Selection>,
    /// A search may end at its first failure.
    pub stops_early: bool,
}

pub struct Case {
    /// The mutant or its canary.
    pub subject: Subject,
    pub profile: usize,
    pub candidate: Candidate,
    pub want: Want,
    /// The trial over all tests that can reach the mutant.
    pub wide: Trial,
    pub narrowing: Narrowing,
    pub coverage: Coverage,
    pub passes: Vec<PassId>,
    pub controls: Vec<PassId>,
    /// What is left to search before the whole suite, last first.
    nearest: Vec<Selection>,
    stops_early: bool,
    /// The case's part of alpha for suspects in the wide trial.
    share: AlphaShare,
    /// The passes of the wide trial that `--passes` asks for, even of a kill.
    required_passes: u32,
    /// How often each test must run before the mutant is a survivor.
    runs_to_survive: u32,
    /// The most passes with the mutant.
    limit: u32,
    /// Passes in a row that measured nothing, with the mutant and without.
    unmeasured: u32,
    unmeasured_controls: u32,
    /// Whether any pass with the mutant got past the build.
    built: bool,
    /// Counts towards `MAX_WAIT_FOR_MISSING_TESTS`.
    waited: u32,
    /// How many passes the case has requested. The ids of its controls derive from this.
    requests: u64,
}

impl Case {
    pub fn new(
        subject: Subject,
        candidate: Candidate,
        context: CaseContext,
        rules: &Rules,
    ) -> Self {
        let canary = matches!(subject, Subject::Canary(_));
        let scope = candidate.reach.clone().map_or(Selection::Whole, Selection::Only);
        let seed = derive_seed(rules.seed, &[candidate.key, context.profile as u64]);
        // With a process per test, the wide trial can itself run its suspects alone.
        let narrows = context.can_narrow && !rules.process_per_test;
        let pooled = context.many_mutants && !narrows && !rules.process_per_test;
        let asked = if canary { None } else { rules.passes };
        let required_passes = asked.unwrap_or(0);
        let (narrowing, share) = Narrowing::new(narrows, seed);
        let mut wide = Trial::new(scope.clone(), if pooled { 4 } else { 1 }, seed);
        wide.free_switching = rules.free_switching;
        let wants_nearest =
            narrows && asked.is_none() && !canary && rules.max_passes >= PASSES_TO_SPARE;
        let nearest = context.nearest.into_iter().rev().filter(|_| wants_nearest).collect();
        let mut case = Self {
            subject,
            profile: context.profile,
            want: Want::Mutant(scope, Purpose::Search),
            wide,
            narrowing,
            coverage: Coverage::default(),
            passes: Vec::new(),
            controls: Vec::new(),
            nearest,
            stops_early: context.stops_early,
            share,
            required_passes,
            runs_to_survive: asked.unwrap_or(if canary { 1 } else { SURVIVOR_PASSES }),
            limit: rules.max_passes.max(if canary { CANARY_PASSES } else { required_passes }),
            unmeasured: 0,
            unmeasured_controls: 0,
            built: false,
            waited: 0,
            requests: 0,
            candidate,
        };
        if context.can_narrow && asked.is_none() && !case.candidate.try_first.is_empty() {
            case.try_first(rules);
        } else if let Some(nearest) = case.nearest.pop() {
            case.want = Want::Mutant(nearest, Purpose::Search);
        }
        case
    }

    fn try_first(&mut self, rules: &Rules) {
        let hints = &self.candidate.try_first;
        if !rules.process_per_test {
            let selection = self.narrowing.start_with(hints);
            self.want = Want::Mutant(selection, Purpose::Confirm);
        } else if let Some(reach) = &self.candidate.reach {
            let hinted = |test: &&TestId| self.candidate.hints_at(test);
            let first: Vec<_> = reach.iter().filter(hinted).cloned().collect();
            if !first.is_empty() {
                self.want = Want::Mutant(Selection::Only(first.into()), Purpose::Search);
            }
        }
    }

    /// The pass that the case wants; `None` once it has a verdict.
    pub fn request(&mut self, rules: &Rules) -> Option<Request> {
        let canary = self.is_canary();
        let (subject, selection, purpose) = match &self.want {
            Want::Mutant(selection, _) if canary => (self.subject, selection, Purpose::Canary),
            Want::Mutant(selection, purpose) => (self.subject, selection, *purpose),
            Want::Control(selection) => (Subject::Control, selection, Purpose::Control),
            Want::Verdict(_) => return None,
        };
        self.requests += 1;
        // Passes with the mutant are numbered apart from controls, so that their seeds do not
        // depend on how many controls other jobs have supplied.
        let number = match subject {
            Subject::Control => [0, self.requests],
            _ => [1, self.passes.len() as u64],
        };
        let labels = [self.candidate.key, u64::from(canary), number[0], number[1]];
        // Stop early only until the first suspect. Otherwise each flaky test would cost a pass.
        let first_failure_may_kill = self.wide.suspects.is_empty() && self.required_passes == 0;
        Some(Request {
            stop_at_failure: self.stops_early
                && purpose == Purpose::Search
                && first_failure_may_kill,
            ..request(rules, self.profile, labels, subject, selection.clone(), purpose)
        })
    }

    /// Records a pass made with the case's mutant or canary in place.
    pub fn record(
        &mut self,
        request: &Request,
        outcome: &PassOutcome,
        rules: &Rules,
        controls: &mut Controls,
    ) {
        self.passes.push(request.id);
        let canary = self.is_canary();
        let narrowed = self.narrowing.trial.is_some();
        let results = match (TestResults::of(outcome, rules.process_per_test), outcome) {
            (Ok(results), _) => results,
            (_, PassOutcome::Void { reason }) => {
                return self.stop(StopReason::Void(reason.clone()));
            }
            (Err(_), _) if narrowed => {
                self.narrowing.abandon(*outcome == PassOutcome::NoTestsRan);
                return self.plan(rules, controls);
            }
            (_, PassOutcome::BuildFailed) if canary => return self.stop(StopReason::Unviable),
            // If breaking the file stops the suite from running, the suite loads that file.
            (Err(_), _) if canary => TestResults::crash(),
            (Err(why), _) => {
                // A runner may compile only the tests that it is asked for, so that a part of the
                // suite has built says nothing of the whole.
                let is_first_whole = request.selection == self.wide.selection
                    && self.coverage.passes == 0
                    && self.unmeasured == 0;
                self.built &= !is_first_whole;
                return self.record_unmeasured(outcome, why, rules, controls);
            }
        };
        (self.unmeasured, self.built) = (0, true);
        if narrowed {
            self.narrowing.record(&results, &self.candidate, controls);
        } else {
            self.record_wide(&request.selection, &results, controls);
        }
        self.plan(rules, controls);
    }

    fn record_wide(
        &mut self,
        selection: &Selection,
        results: &TestResults,
        controls: &mut Controls,
    ) {
        let whole = *selection == self.wide.selection;
        if self.coverage.passes >= self.runs_to_survive && self.wide.lead(controls).is_none() {
            self.waited += if results.failed.is_empty() { 3 } else { 1 };
        }
        self.wide.record(selection, results, controls);
        let is_new = |test: &&TestId| !self.wide.suspects.contains_key(test);
        let new: Vec<_> = results.failed.iter().filter(is_new).collect();
        if !new.is_empty() {
            let weight = self.share.take() / new.len() as f64;
            let test_count = controls.test_count(&self.wide.selection);
            for test in new {
                let passed = self.coverage.runs_of(test, test_count);
                self.wide.add(test, Suspect::new(weight, results.symptom, passed.into()), controls);
            }
        }
        self.coverage.record(results, whole);
    }

    fn record_unmeasured(
        &mut self,
        outcome: &PassOutcome,
        why: &'static str,
        rules: &Rules,
        controls: &Controls,
    ) {
        self.unmeasured += 1;
        self.built |= *outcome != PassOutcome::BuildFailed;
        // A build can fail by chance too, so it must fail on both sides of a control that builds.
        if !self.built && self.unmeasured == 1 {
            self.want = Want::Control(self.wide.selection.clone());
        } else if !self.built {
            self.stop(StopReason::Unviable);
        } else if self.unmeasured >= MAX_UNMEASURED || !self.may_run() {
            self.stop(StopReason::UnmeasuredPasses(why));
        } else {
            self.plan(rules, controls);
        }
    }

    /// Records a control from this case's job and profile, whichever case asked for it.
    pub fn record_control(
        &mut self,
        request: &Request,
        results: &Result<TestResults, &'static str>,
        rules: &Rules,
        controls: &Controls,
    ) {
        let wanted = matches!(&self.want, Want::Control(wanted) if *wanted == request.selection);
        if !wanted {
            return;
        }
        self.controls.push(request.id);
        match results {
            Ok(_) if !self.built && (rules.quick || !self.may_run()) => {
                return self.stop(StopReason::Unviable);
            }
            Ok(results) => {
                self.unmeasured_controls = 0;
                let trial = self.narrowing.trial.as_mut().unwrap_or(&mut self.wide);
                trial.record_control(&request.selection, results, controls);
            }
            Err(_) if self.narrowing.trial.is_some() => self.narrowing.abandon(false),
            Err(why) => {
                self.unmeasured_controls += 1;
                if self.unmeasured_controls >= MAX_UNMEASURED {
                    self.stop(StopReason::UnmeasuredControls(why));
                }
                return;
            }
        }
        self.plan(rules, controls);
    }

    /// The trial that the case's passes are now made for.
    pub fn trial(&self) -> &Trial {
        self.narrowing.trial.as_ref().unwrap_or(&self.wide)
    }

    /// The suspects of the wide trial, and then those of the narrowed one.
    pub fn suspects<'a>(&'a self, controls: &'a Controls) -> impl Iterator<Item = Comparison<'a>> {
        std::iter::once(&self.wide)
            .chain(&self.narrowing.trial)
            .flat_map(|trial| trial.all(controls))
    }

    fn is_canary(&self) -> bool {
        matches!(self.subject, Subject::Canary(_))
    }

    fn may_run(&self) -> bool {
        (self.passes.len() as u32) < self.limit
    }

    fn stop(&mut self, reason: StopReason) {
        self.want = Want::Verdict(reason);
    }
}
