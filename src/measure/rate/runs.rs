//! The order of a rate's runs, and when they stop.
//!
//! A round runs every profile once with the same seed, so that drift hits each alike.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{MUTANT, Rating, selection};
use crate::archive::Archive;
use crate::archive::event::{Event, ProfileRecord, Shard, Start, Stop};
use crate::execute::{Executor, Pass};
use crate::measure::hunt::failures;
use crate::measure::pool::{self, Dealer};
use crate::measure::recorder::{Recorder, stop_if_void};
use crate::measure::shard;
use crate::model::{
    PassId, PassOutcome, Purpose, Request, Selection, Subject, TestId, derive_seed,
};
use crate::schedule::Next;

/// The first id of the passes that count towards no rate.
pub const SIDE_PASSES: PassId = 1 << 48;
/// An open-ended rate gives up after this many runs in a row that measure nothing.
const BLANKS_ALLOWED: u32 = 5;

/// What the rate has done, in this run and in the one that it resumes.
#[derive(Default)]
pub struct Progress {
    made: HashSet<PassId>,
    seconds: f64,
    /// Each test that failed in the working tree, with the profile and seed of its first failure.
    failures: BTreeMap<TestId, (usize, u64)>,
    /// How many runs of the working tree each test failed in, and how many had a result.
    times_failed: BTreeMap<TestId, u64>,
    results: u64,
}

impl Progress {
    pub fn read(earlier: &Archive) -> Result<Self> {
        let (mut progress, settings) = (Self::default(), &earlier.start().settings);
        earlier.for_each(&mut |event| {
            if let Event::Pass(pass) = event
                && pass.purpose == Purpose::Rate
            {
                progress.made.insert(pass.id);
                progress.seconds += pass.seconds / f64::from(settings.jobs.max(1));
                let is_own = |p: &ProfileRecord| p.name == pass.profile && p.revision.is_none();
                let profile = settings.profiles.iter().position(is_own);
                progress.results += u64::from(profile.is_some() && pass.outcome.red().is_some());
                if let (Some(profile), Some(true)) = (profile, pass.outcome.red()) {
                    progress.red(profile, pass.seed, pass.failing.iter().map(|it| &it.test));
                }
            }
            Ok(())
        })?;
        Ok(progress)
    }

    fn red<'a>(&mut self, profile: usize, seed: u64, failed: impl Iterator<Item = &'a TestId>) {
        let mut failed: Vec<TestId> = failed.cloned().collect();
        failed.extend(failed.is_empty().then(TestId::suite));
        for test in failed {
            *self.times_failed.entry(test.clone()).or_default() += 1;
            self.failures.entry(test).or_insert((profile, seed));
        }
    }
}

pub struct Runs {
    stop: Stop,
    seed: u64,
    replay: Option<u64>,
    shard: Option<Shard>,
    /// For each profile, whether it runs the working tree.
    own: Vec<bool>,
    selection: Selection,
    pub mutant: Option<String>,
    progress: Progress,
    /// By profile: the run with the most tests among those that came to their end, without its log.
    pub widest: BTreeMap<usize, Pass>,
    next: PassId,
    blanks: u32,
}

impl Runs {
    pub fn new(start: &Start, rating: &Rating, progress: Progress) -> Self {
        Self {
            stop: rating.plan.stop,
            seed: start.settings.seed,
            replay: rating.replay,
            shard: start.shard,
            own: start.settings.profiles.iter().map(|profile| profile.revision.is_none()).collect(),
            selection: selection(&rating.plan),
            mutant: rating.plan.mutant.clone(),
            progress,
            widest: BTreeMap::new(),
            next: 0,
            blanks: 0,
        }
    }

    /// How many runs are left. `None` where the outcomes or the clock decide.
    pub fn remaining(&self) -> Option<u64> {
        let (Stop::Runs { runs } | Stop::RuleOut { runs, .. }) = self.stop else { return None };
        Some((0..runs * self.own.len() as u64).filter(|id| self.is_due(*id)).count() as u64)
    }

    /// Each test that failed in the working tree, with a request for its first red run.
    pub fn failures(&self) -> impl ExactSizeIterator<Item = (&TestId, Request)> {
        (self.progress.failures.iter())
            .map(|(test, &(profile, seed))| (test, Request { profile, seed, ..self.request(0) }))
    }

    /// Whether only a replay can tell if the test's failure depends on its seed.
    pub fn needs_replay(&self, test: &TestId) -> bool {
        self.replay.is_none() && self.progress.times_failed.get(test) < Some(&self.progress.results)
    }

    pub fn make(
        &mut self,
        executors: &mut [Box<dyn Executor>],
        recorder: &mut Recorder,
    ) -> Result<()> {
        pool::drive(executors, &mut Dealing { runs: self, recorder, started: Instant::now() })
    }

    fn round(&self, id: PassId) -> u64 {
        id / self.own.len() as u64
    }

    fn is_due(&self, id: PassId) -> bool {
        shard::holds(self.shard, self.round(id)) && !self.progress.made.contains(&id)
    }

    fn is_over(&self, spent: Duration) -> bool {
        let round = self.round(self.next);
        let between_rounds = round > 0 && self.next.is_multiple_of(self.own.len() as u64);
        let hopeless = self.blanks >= BLANKS_ALLOWED;
        match self.stop {
            Stop::Runs { runs } | Stop::RuleOut { runs, .. } => round >= runs,
            Stop::UntilRed { at_most } => {
                !self.progress.failures.is_empty()
                    || hopeless
                    || at_most.is_some_and(|runs| round >= runs)
            }
            Stop::For { seconds } => {
                hopeless || between_rounds && self.progress.seconds + spent.as_secs_f64() >= seconds
            }
        }
    }

    fn request(&self, id: PassId) -> Request {
        let seed = derive_seed(self.seed, &[self.round(id)]);
        // A fixed order would give one profile all of a fault that comes every second run.
        let mut order: Vec<usize> = (0..self.own.len()).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut order);
        Request {
            id,
            subject: if self.mutant.is_some() { Subject::Mutant(MUTANT) } else { Subject::Control },
            profile: order[(id % order.len() as u64) as usize],
            selection: self.selection.clone(),
            purpose: Purpose::Rate,
            seed: self.replay.unwrap_or(seed),
            stop_at_failure: false,
        }
    }
}

struct Dealing<'a, 'r> {
    runs: &'a mut Runs,
    recorder: &'a mut Recorder<'r>,
    started: Instant,
}

impl Dealer for Dealing<'_, '_> {
    fn next(&mut self, _job: usize) -> Result<Next> {
        let runs = &mut *self.runs;
        while !runs.is_over(self.started.elapsed()) {
            let id = runs.next;
            runs.next += 1;
            if runs.is_due(id) {
                return Ok(Next::Run(runs.request(id)));
            }
        }
        Ok(Next::Done)
    }

    fn record(&mut self, job: usize, request: &Request, pass: Pass, _: bool) -> Result<()> {
        let runs = &mut *self.runs;
        self.recorder.pass(job, request, runs.mutant.as_deref(), &pass)?;
        let red = pass.outcome.red();
        runs.blanks = if red.is_none() { runs.blanks + 1 } else { 0 };
        runs.progress.results += u64::from(red.is_some() && runs.own[request.profile]);
        // Another revision is there to be compared with, so its red runs end no search.
        if red == Some(true) && runs.own[request.profile] {
            runs.progress.red(request.profile, request.seed, failures(&pass).keys());
        }
        stop_if_void(&pass)?;
        let size = |pass: &Pass| match &pass.outcome {
            PassOutcome::Completed(result) => Some((result.tests, pass.elapsed)),
            _ => None,
        };
        if size(&pass) > runs.widest.get(&request.profile).and_then(size) {
            runs.widest.insert(request.profile, Pass { log: Vec::new(), ..pass });
        }
        Ok(())
    }
}
