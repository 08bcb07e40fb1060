//! A suite that takes no time, and a driver that scores mutants with it.

use std::collections::HashMap;
use std::time::Duration;

use fastrand::Rng;

use crate::model::{
    Failure, Judgement, PassOutcome, Request, Selection, Subject, SuiteResult, TestId, Verdict,
};
use crate::schedule::{Candidate, Next, Rules, Scheduler};

/// The ways in which passes are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// By a test command that always runs everything.
    NoFilter,
    /// By a test command that can run chosen tests.
    Filter,
    /// From one build that holds every mutant.
    Switched,
}

pub const MODES: [Mode; 3] = [Mode::NoFilter, Mode::Filter, Mode::Switched];

/// A pass about to be made.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub request: &'a Request,
    /// How many passes came before it.
    pub clock: usize,
    /// How many of those had the same subject.
    pub nth: usize,
    pub job: usize,
}

impl Moment<'_> {
    pub fn mutant(self) -> Option<usize> {
        match self.request.subject {
            Subject::Mutant(mutant) => Some(mutant),
            _ => None,
        }
    }

    pub fn is_whole(self) -> bool {
        self.request.selection == Selection::Whole
    }
}

#[derive(Clone)]
pub struct Suite {
    pub tests: Vec<TestId>,
    pub rules: Rules,
    pub candidates: Vec<Candidate>,
    /// Whether its output names the tests that pass.
    pub names_passes: bool,
    pub can_narrow: bool,
    /// How long a pass takes with a mutant and in a control, if the scheduler is to be told.
    pub durations: Option<[Duration; 2]>,
    pub places: HashMap<TestId, usize>,
}

impl Suite {
    /// Tests are named `t00`, `t01` and so on. The rules are the defaults of `score`.
    pub fn new(mode: Mode, tests: usize, mutants: usize) -> Self {
        let tests: Vec<_> = (0..tests).map(|test| TestId::named(&format!("t{test:02}"))).collect();
        let reach = (mode == Mode::Switched).then(|| tests.as_slice().into());
        let candidate = |key| Candidate { key, reach: reach.clone(), ..Candidate::default() };
        Self {
            rules: Rules {
                alpha: 0.001,
                passes: None,
                max_passes: 40,
                quick: false,
                seed: 0,
                profiles: 1,
                jobs: 1,
                tolerated: Vec::new(),
                has_build: true,
                free_switching: mode == Mode::Switched,
                process_per_test: mode == Mode::Switched,
            },
            candidates: (0..mutants as u64).map(candidate).collect(),
            names_passes: true,
            durations: None,
            can_narrow: mode != Mode::NoFilter,
            places: tests.iter().cloned().zip(0..).collect(),
            tests,
        }
    }

    /// With `--passes`.
    pub fn asking_for(mut self, passes: u32) -> Self {
        self.rules.passes = Some(passes);
        self
    }

    /// With `--max-passes`.
    pub fn at_most(mut self, passes: u32) -> Self {
        self.rules.max_passes = passes;
        self
    }

    pub fn quick(mut self) -> Self {
        self.rules.quick = true;
        self
    }

    /// With this test listed under `[flaky]`.
    pub fn listing(mut self, test: &str) -> Self {
        self.rules.tolerated.push(test.into());
        self
    }

    /// With every mutant in one file, which a canary must show to be loaded.
    pub fn needing_canary(mut self) -> Self {
        self.candidates.iter_mut().for_each(|candidate| candidate.canary = Some(70));
        self
    }

    /// Scores every mutant. `fails` says whether a test, known by its number, fails in a pass.
    pub fn score(&self, seed: u64, mut fails: impl FnMut(Moment, usize) -> bool) -> Run {
        self.drive(seed, |moment| self.pass(moment, |test| fails(moment, test)))
    }

    /// The same for tests that fail by chance, each with the probability that `rate` gives.
    pub fn score_by_chance(&self, seed: u64, rate: impl Fn(Moment, usize) -> f64) -> Run {
        let mut luck = Rng::with_seed(Rng::with_seed(seed).u64(..));
        self.score(seed, |moment, test| luck.f64() < rate(moment, test))
    }

    /// A pass that runs to its end.
    pub fn pass(&self, moment: Moment, mut fails: impl FnMut(usize) -> bool) -> PassOutcome {
        let result = self.run_tests(moment, |test| Some(fails(test)));
        result.tests.map_or(PassOutcome::NoTestsRan, |_| PassOutcome::Completed(result))
    }

    /// Runs the tests that the request selects. `fails` gives `None` for one that is skipped.
    pub fn run_tests(
        &self,
        moment: Moment,
        mut fails: impl FnMut(usize) -> Option<bool>,
    ) -> SuiteResult {
        let chosen: Vec<usize> = match &moment.request.selection {
            Selection::Whole => (0..self.tests.len()).collect(),
            Selection::Only(tests) => {
                assert!(self.can_narrow, "this runner has no filter");
                tests.iter().filter_map(|test| self.places.get(test).copied()).collect()
            }
        };
        let mut result = SuiteResult { passes_named: self.names_passes, ..SuiteResult::default() };
        for place in chosen {
            let Some(failed) = fails(place) else { continue };
            *result.tests.get_or_insert(0) += 1;
            let test = self.tests[place].clone();
            if failed {
                result.red = true;
                result.failed.push(Failure { test, message: None });
                if moment.request.stop_at_failure {
                    break;
                }
            } else if self.names_passes {
                result.passed.push(test);
            }
        }
        result
    }

    /// Scores every mutant with passes made by `execute`. Jobs finish in a random order.
    pub fn drive(&self, seed: u64, execute: impl FnMut(Moment) -> PassOutcome) -> Run {
        self.drive_for(usize::MAX, seed, execute)
    }

    /// The same, giving up after `budget` passes.
    pub fn drive_for(
        &self,
        budget: usize,
        seed: u64,
        mut execute: impl FnMut(Moment) -> PassOutcome,
    ) -> Run {
        let Rules { jobs, profiles, .. } = self.rules;
        let rules = Rules { seed, ..self.rules.clone() };
        let mut scheduler = Scheduler::new(rules, self.candidates.clone());
        let mut order = Rng::with_seed(!seed);
        let mut running: Vec<Option<Request>> = vec![None; jobs];
        let (mut log, mut counts) = (Vec::new(), HashMap::new());
        while log.len() < budget {
            let job = order.usize(..jobs);
            if let Some(request) = running[job].take() {
                let nth =
                    *counts.entry(request.subject).and_modify(|count| *count += 1).or_insert(0);
                let outcome = execute(Moment { request: &request, clock: log.len(), nth, job });
                if let Some(durations) = self.durations {
                    scheduler.timed(
                        &request,
                        durations[usize::from(request.subject == Subject::Control)],
                    );
                }
                scheduler.record(job, &request, &outcome, self.can_narrow);
                log.push(Made { request, job, tests: outcome.result().and_then(|r| r.tests) });
                continue;
            }
            match scheduler.next(job) {
                Next::Run(request) => running[job] = Some(request),
                Next::Wait => assert!(jobs > 1, "the only job waits"),
                Next::Done => break,
            }
        }
        if log.len() == budget {
            scheduler.give_up("out of time");
        }
        let mut decided = scheduler.decided();
        decided.sort_by_key(|decided| (decided.mutant, decided.profile));
        let rows = decided.iter().map(|decided| decided.mutant * profiles + decided.profile);
        assert!(rows.eq(0..self.candidates.len() * profiles), "not one verdict each");
        Run { rows: decided.into_iter().map(|decided| decided.judgement).collect(), log }
    }
}

/// A pass that was made.
pub struct Made {
    pub request: Request,
    pub job: usize,
    pub tests: Option<u64>,
}

pub struct Run {
    /// By mutant, and then by profile.
    pub rows: Vec<Judgement>,
    pub log: Vec<Made>,
}

impl Run {
    /// The row of the only mutant.
    pub fn row(&self) -> &Judgement {
        assert_eq!(self.rows.len(), 1);
        &self.rows[0]
    }

    pub fn count(&self, subject: Subject) -> usize {
        self.requests(subject).count()
    }

    /// How many passes and controls selected their tests.
    pub fn narrowed(&self) -> usize {
        self.log.iter().filter(|made| made.request.selection != Selection::Whole).count()
    }

    /// Whether it tried a selection of tests, and went back to all of them.
    pub fn ends_on_the_whole_suite(&self) -> bool {
        self.narrowed() > 0 && self.log[self.log.len() - 1].request.selection == Selection::Whole
    }

    pub fn verdicts(&self) -> Vec<Verdict> {
        self.rows.iter().map(|row| row.verdict).collect()
    }

    pub fn requests(&self, subject: Subject) -> impl Iterator<Item = &Request> {
        self.log.iter().map(|made| &made.request).filter(move |request| request.subject == subject)
    }

    /// The passes with `subject` that were not narrowed to suspects.
    pub fn whole_passes(&self, suite: &Suite, subject: Subject) -> usize {
        let is_whole = |request: &&Request| match &request.selection {
            Selection::Whole => true,
            Selection::Only(tests) => suite.candidates[0].reach.as_ref() == Some(tests),
        };
        self.requests(subject).filter(is_whole).count()
    }
}
