//! Deals cases out to jobs, and orders each job's passes so that its cases share controls.

use std::time::Duration;

use super::canary::Canaries;
use super::case::{Case, CaseContext, Want};
use super::controls::Controls;
use super::judgement::{StopReason, judge, unmeasured_controls};
use super::nearest::Nearest;
use super::test_results::TestResults;
use super::{Candidate, Decided, MAX_UNMEASURED, Next, Rules, request};
use crate::model::{Judgement, PassOutcome, Purpose, Request, Selection, Subject, Verdict};

/// The cases that a job gathers before it runs a whole control for them. More would share it more
/// widely, but delay verdicts and lose more to an interrupt.
const CASES_PER_JOB: usize = 4;
/// `CASES_PER_JOB` with `free_switching`, where a waiting case loses no build.
const CASES_PER_SWITCHING_JOB: usize = 16;
/// From this many mutants on, extra whole controls cost less than the passes they save.
const MANY_MUTANTS: usize = 4;
/// Replacing slow controls with quick failing passes needs `max_passes` to be at least this.
const MIN_PASSES_FOR_TIMING: u32 = 30;

/// How a job's first control under a profile went.
#[derive(Clone, Copy)]
enum Baseline {
    Due { unmeasured: u32 },
    Measured,
    Failed(&'static str),
}

struct Job {
    baselines: Vec<Baseline>,
    /// A case stays with its job, since its failures and controls must come from one working copy.
    cases: Vec<Case>,
    can_narrow: bool,
    /// The subject and profile of the job's latest pass.
    last: (Subject, usize),
}

pub struct Scheduler {
    rules: Rules,
    candidates: Vec<Candidate>,
    /// How many cases have been handed out. They go mutant by mutant, so that profiles interleave.
    taken: usize,
    jobs: Vec<Job>,
    /// By profile.
    controls: Vec<Controls>,
    nearest: Vec<Nearest>,
    canaries: Canaries,
    decided: Vec<Decided>,
}

impl Scheduler {
    pub fn new(rules: Rules, candidates: Vec<Candidate>) -> Self {
        // The first whole control can be skipped if every reach is known: recording it ran the
        // suite, and these mutants are compared only with controls of their own tests.
        let known = rules.process_per_test && candidates.iter().all(|it| it.reach.is_some());
        let baseline = if known { Baseline::Measured } else { Baseline::Due { unmeasured: 0 } };
        let job = |_| Job {
            baselines: vec![baseline; rules.profiles],
            cases: Vec::new(),
            can_narrow: known,
            last: (Subject::Control, 0),
        };
        Self {
            jobs: (0..rules.jobs).map(job).collect(),
            controls: (0..rules.profiles).map(|_| Controls::new(rules.process_per_test)).collect(),
            nearest: (0..rules.profiles).map(|_| Nearest::default()).collect(),
            rules,
            candidates,
            taken: 0,
            canaries: Canaries::default(),
            decided: Vec::new(),
        }
    }

    /// The next pass for a job, whose last one must have been recorded. A job's first pass under
    /// each profile is a whole control, unless reach was recorded.
    pub fn next(&mut self, job: usize) -> Next {
        loop {
            if let Some(case) = self.pick(job) {
                let request = self.jobs[job].cases[case].request(&self.rules);
                if let Some(request) = request {
                    self.jobs[job].last = (request.subject, request.profile);
                    return Next::Run(request);
                }
            }
            let Some((mutant, profile)) = self.upcoming() else {
                let idle = self.jobs.iter().all(|job| job.cases.is_empty());
                return if idle { Next::Done } else { Next::Wait };
            };
            match self.jobs[job].baselines[profile] {
                Baseline::Due { unmeasured } => {
                    let labels = [job as u64, 2, 0, unmeasured.into()];
                    let (subject, purpose) = (Subject::Control, Purpose::Control);
                    let whole = Selection::Whole;
                    return Next::Run(request(
                        &self.rules,
                        profile,
                        labels,
                        subject,
                        whole,
                        purpose,
                    ));
                }
                Baseline::Failed(what) => self.skip(Verdict::Unproven, &unmeasured_controls(what)),
                Baseline::Measured => self.take(job, mutant, profile),
            }
        }
    }

    pub fn record(
        &mut self,
        job: usize,
        request: &Request,
        outcome: &PassOutcome,
        can_narrow: bool,
    ) {
        let (state, controls) = (&mut self.jobs[job], &mut self.controls[request.profile]);
        state.can_narrow = can_narrow;
        let mut cases = state.cases.iter_mut().filter(|case| case.profile == request.profile);
        if request.subject == Subject::Control {
            let results = TestResults::of(outcome, self.rules.process_per_test);
            if let Ok(results) = &results {
                controls.record(&request.selection, results);
            }
            let baseline = &mut state.baselines[request.profile];
            if let Baseline::Due { unmeasured } = *baseline {
                *baseline = match results {
                    Ok(_) => Baseline::Measured,
                    Err(what) if unmeasured + 1 >= MAX_UNMEASURED => Baseline::Failed(what),
                    Err(_) => Baseline::Due { unmeasured: unmeasured + 1 },
                };
            }
            cases.for_each(|case| case.record_control(request, &results, &self.rules, controls));
        } else if let Some(case) = cases.find(|case| case.subject == request.subject) {
            case.record(request, outcome, &self.rules, controls);
        }
        self.conclude(job);
    }

    /// Records how long a pass took; call it before `record`. A slow test that fails early with the
    /// mutant then gets more passes with it and fewer controls, and one that fails late the reverse.
    /// The bar for a kill is the same.
    pub fn timed(&mut self, request: &Request, elapsed: Duration) {
        if (request.subject, &request.selection) == (Subject::Control, &Selection::Whole) {
            self.nearest[request.profile].time_suite(elapsed);
        }
        if let Selection::Only(tests) = &request.selection
            && let [test] = &tests[..]
            && self.rules.free_switching
            && self.rules.process_per_test
            && self.rules.max_passes >= MIN_PASSES_FOR_TIMING
        {
            let history = self.controls[request.profile].history_mut(&request.selection, test);
            history.durations[usize::from(request.subject == Subject::Control)] = elapsed;
        }
    }

    /// The verdicts reached since the last call.
    pub fn decided(&mut self) -> Vec<Decided> {
        std::mem::take(&mut self.decided)
    }

    /// Makes all that is still open `unproven`, for this reason.
    pub fn give_up(&mut self, why: &str) {
        for job in 0..self.jobs.len() {
            for case in &mut self.jobs[job].cases {
                case.want = Want::Verdict(StopReason::Stopped(why.into()));
            }
            self.conclude(job);
        }
        while self.upcoming().is_some() {
            self.skip(Verdict::Unproven, why);
        }
    }

    /// The job's case whose pass should come next; `None` if it should take another case first.
    /// It prefers the mutant or control of the last pass, since a switch may cost a rebuild.
    fn pick(&self, job: usize) -> Option<usize> {
        let Job { cases, last, .. } = &self.jobs[job];
        let find = |wanted: &dyn Fn(&Case) -> bool| cases.iter().position(wanted);
        let wants_control = |case: &Case| matches!(case.want, Want::Control(_));
        let in_place = |case: &Case| match last {
            (Subject::Control, _) => wants_control(case),
            _ => !wants_control(case) && (case.subject, case.profile) == *last,
        };
        let Rules { free_switching, process_per_test, .. } = self.rules;
        let room = if free_switching { CASES_PER_SWITCHING_JOB } else { CASES_PER_JOB };
        let gathering = cases.len() < room && self.upcoming().is_some();
        // A control normally waits until more cases can share it. It runs at once if no other case
        // is likely to want it, or if it is of one test and waiting would cost a build.
        let unshared = |case: &Case| match &case.want {
            Want::Control(Selection::Only(tests)) => {
                let takes_a_build = !free_switching || case.candidate.own_build;
                !process_per_test || (takes_a_build && tests.len() == 1)
            }
            _ => false,
        };
        find(&in_place)
            .or_else(|| find(&|case| !wants_control(case)))
            .or_else(|| find(&|case| !gathering || unshared(case)))
    }

    fn upcoming(&self) -> Option<(usize, usize)> {
        let mutant = self.taken.checked_div(self.rules.profiles)?;
        (mutant < self.candidates.len()).then(|| (mutant, self.taken % self.rules.profiles))
    }

    fn take(&mut self, job: usize, mutant: usize, profile: usize) {
        let candidate = self.candidates[mutant].clone();
        if candidate.reach.as_ref().is_some_and(|reach| reach.is_empty()) {
            return self.skip(Verdict::Uncovered, "no test reaches it");
        }
        self.taken += 1;
        self.start(job, Subject::Mutant(mutant), candidate, profile);
    }

    fn start(&mut self, job: usize, subject: Subject, candidate: Candidate, profile: usize) {
        let job = &mut self.jobs[job];
        let many_mutants = self.candidates.len() >= MANY_MUTANTS;
        let (nearest, controls) = (&self.nearest[profile], &self.controls[profile]);
        let context = CaseContext {
            profile,
            can_narrow: job.can_narrow,
            many_mutants,
            nearest: nearest.selections(&candidate, controls),
            // In a suite that flakes, the first failure would too often be no kill.
            stops_early: self.rules.process_per_test
                || job.can_narrow && nearest.is_slow(controls) && controls.are_all_green(),
        };
        job.cases.push(Case::new(subject, candidate, context, &self.rules));
    }

    /// Decides the upcoming case without a pass.
    fn skip(&mut self, verdict: Verdict, note: &str) {
        let Some((mutant, profile)) = self.upcoming() else { return };
        self.taken += 1;
        let confirmed = verdict == Verdict::Uncovered && !self.rules.quick;
        let judgement = Judgement { confirmed, ..Judgement::unmeasured(verdict, note) };
        self.decided.push(Decided { mutant, profile, judgement });
    }

    /// Judges the job's cases that want no more passes.
    fn conclude(&mut self, job: usize) {
        let is_over = |case: &mut Case| matches!(case.want, Want::Verdict(_));
        let over: Vec<_> = self.jobs[job].cases.extract_if(.., is_over).collect();
        for case in over {
            let Want::Verdict(reason) = &case.want else { continue };
            let profile = case.profile;
            let judgement = judge(&case, reason, &self.rules, &self.controls[profile]);
            let Subject::Mutant(mutant) = case.subject else {
                self.canaries.judged(profile, case.candidate.key, &judgement, &mut self.decided);
                continue;
            };
            if let Some(killer) = judgement.killers.first() {
                self.nearest[profile].note_killer(&case.candidate, &killer.test);
            }
            let canary = case.candidate.canary.filter(|_| judgement.verdict == Verdict::Survived);
            let decided = Decided { mutant, profile, judgement };
            match canary {
                None => self.decided.push(decided),
                Some(key) => {
                    if self.canaries.hold(key, decided, &mut self.decided) {
                        let candidate = Candidate { key, ..Candidate::default() };
                        self.start(job, Subject::Canary(mutant), candidate, profile);
                    }
                }
            }
        }
    }
}
