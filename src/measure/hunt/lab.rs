//! Makes a hunt's passes with the test command, and records them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use super::trial::{Lab, OutOfTime, Trial};
use crate::archive::event::hunt::{HuntEvent, Setting};
use crate::archive::event::{Event, ProfileRecord};
use crate::execute::command::CommandExecutor;
use crate::execute::time_limit::TimeLimit;
use crate::execute::{Executor, Pass};
use crate::measure::recorder::{Recorder, stop_if_void};
use crate::measure::{Observer, Setup};
use crate::model::{
    Condition, PassId, PassOutcome, Purpose, Request, Selection, Subject, TestId, derive_seed,
};
use crate::process;
use crate::runner::Abilities;

/// The time limit, based on the slowest pass under no condition. It is tighter than a rate's, since
/// each hang uses up the hunt's time.
const TIME_LIMIT: TimeLimit = TimeLimit::times(10).at_least_seconds(10);

/// Where a lab's passes stand among those of its run.
pub struct PassOrigin<'a> {
    pub profile: usize,
    /// The name of the executors' first mutant, if the passes are to run with it on.
    pub mutant: Option<&'a str>,
    pub seed: u64,
    /// The id of the next pass.
    pub next_id: PassId,
}

pub struct RealLab<'a, 'r> {
    executors: &'a mut [CommandExecutor],
    recorder: &'a mut Recorder<'r>,
    observer: &'a dyn Observer,
    place: PassOrigin<'a>,
    profile: ProfileRecord,
    /// The user's time limit.
    timeout: Option<Duration>,
    /// The limit until a pass has been timed.
    first_limit: Option<Duration>,
    /// The durations of the passes that had no condition and the same tests as the first pass.
    paces: Vec<Duration>,
    deadline: Option<Instant>,
    history: Vec<Trial>,
    /// Trials share their lists of tests.
    rosters: HashSet<Arc<BTreeSet<TestId>>>,
}

impl<'a, 'r> RealLab<'a, 'r> {
    pub fn new(
        setup: &Setup,
        executors: &'a mut [CommandExecutor],
        recorder: &'a mut Recorder<'r>,
        observer: &'a dyn Observer,
        place: PassOrigin<'a>,
    ) -> Self {
        let conditions = &setup.suite.conditions;
        Self {
            executors,
            recorder,
            observer,
            profile: conditions.profiles[place.profile].clone(),
            place,
            timeout: conditions.timeout,
            first_limit: None,
            paces: Vec::new(),
            deadline: None,
            history: Vec::new(),
            rosters: HashSet::new(),
        }
    }

    pub fn record(&mut self, event: Event) -> Result<()> {
        self.recorder.event(event)
    }

    /// Makes a pass in each job, to learn the runner and how long the suite takes. If the user set
    /// no time limit, `at_most` limits the pass.
    pub fn first_pass(&mut self, plain: &Setting, at_most: Option<Duration>) -> Result<()> {
        self.first_limit = at_most.map(|limit| limit.max(TIME_LIMIT.after(Duration::ZERO)));
        for pass in self.wave(&vec![plain.clone(); self.jobs()])? {
            match pass.outcome {
                PassOutcome::TimedOut { after, .. } if self.timeout.is_none() => bail!(
                    "the first pass did not end in {after:.0?}. Give a longer --for, or --timeout \
                     if the suite can hang"
                ),
                outcome if outcome.red().is_none() => {
                    let why = pass.detail.unwrap_or_else(|| "no test ran".into());
                    bail!("the suite gives no result as it is: {why}")
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Spares the first pass, by taking the tests and their time from one that the same jobs have
    /// made already. The suspects were picked by such passes, so its results count for nothing.
    pub fn start_from(&mut self, plain: &Setting, pass: &Pass) {
        self.paces.push(pass.elapsed);
        let trial = self.trial(plain.clone(), pass);
        self.history.push(Trial { failed: BTreeMap::new(), has_result: false, ..trial });
    }

    /// Fewer cores and busy loops stretch the limit by as much as they can slow the suite.
    fn limit(&self, profile: &ProfileRecord) -> Option<Duration> {
        // Skip the first pass if there are others: it may have spent time filling caches.
        let Some(pace) = self.paces.iter().skip(1).max().or(self.paces.first()) else {
            return self.timeout.or(self.first_limit);
        };
        let cores = process::cores();
        let slowdown = (cores + profile.load).div_ceil(profile.cpus.unwrap_or(cores));
        self.timeout.or(Some(TIME_LIMIT.after(*pace * slowdown)))
    }

    fn request(&self, id: PassId, setting: &Setting) -> Request {
        let own_seed = setting.conditions.get(Condition::Seed);
        let is_whole = setting.tests.is_empty();
        Request {
            id,
            subject: self.place.mutant.map_or(Subject::Control, |_| Subject::Mutant(0)),
            profile: self.place.profile,
            selection: if is_whole {
                Selection::Whole
            } else {
                Selection::Only(setting.tests[..].into())
            },
            purpose: Purpose::Diagnose,
            seed: own_seed.unwrap_or_else(|| derive_seed(self.place.seed, &[id])),
            stop_at_failure: false,
        }
    }

    /// Makes at most one pass in each job, side by side.
    fn wave(&mut self, settings: &[Setting]) -> Result<Vec<Pass>> {
        let ids = self.place.next_id..;
        self.place.next_id += settings.len() as u64;
        let requests = Vec::from_iter(ids.zip(settings).map(|(id, it)| self.request(id, it)));
        for (job, setting) in settings.iter().enumerate() {
            let profile = self.profile.under(&setting.provoking());
            let limit = self.limit(&profile);
            let conditions = self.executors[job].conditions_mut();
            (conditions.timeout, conditions.shuffle) = (limit, false);
            conditions.profiles[self.place.profile] = profile;
        }
        let passes: Vec<Result<Pass>> = std::thread::scope(|scope| {
            let jobs = self.executors.iter_mut().zip(&requests);
            let jobs = Vec::from_iter(jobs.map(|(job, it)| scope.spawn(move || job.run(it))));
            let panicked = |_| Err(anyhow!("a job panicked"));
            jobs.into_iter().map(|job| job.join().unwrap_or_else(panicked)).collect()
        });
        let passes = passes.into_iter().collect::<Result<Vec<_>>>()?;
        for (job, pass) in passes.iter().enumerate() {
            self.take(job, &settings[job], &requests[job], pass)?;
        }
        Ok(passes)
    }

    fn take(&mut self, job: usize, asked: &Setting, request: &Request, pass: &Pass) -> Result<()> {
        let conditions = asked.provoking();
        let is_of_all = self.history.first().is_none_or(|it| it.setting.tests == asked.tests);
        if !conditions.is_empty() {
            self.record(Event::Hunt(HuntEvent::Conditions { pass: request.id, conditions }))?;
        } else if is_of_all && matches!(pass.outcome, PassOutcome::Completed(_)) {
            self.paces.push(pass.elapsed);
        }
        self.recorder.pass(job, request, self.place.mutant, pass)?;
        stop_if_void(pass)?;
        let setting = asked.under(asked.conditions.with(Condition::Seed, request.seed));
        let trial = self.trial(setting, pass);
        self.history.push(trial);
        Ok(())
    }

    fn trial(&mut self, setting: Setting, pass: &Pass) -> Trial {
        let result = pass.outcome.result();
        let mut failed = failures(pass);
        if let Some(why) = failed.get(&TestId::suite()).cloned() {
            failed.extend(pass.crashed_in.clone().map(|test| (test, why)));
        }
        let named = result.iter().flat_map(|result| &result.passed).chain(failed.keys());
        let named = Arc::new(named.filter(|test| !test.is_suite()).cloned().collect());
        let named = self.rosters.get(&named).cloned().unwrap_or(named);
        self.rosters.insert(named.clone());
        Trial {
            setting,
            named,
            others_passed: matches!(&pass.outcome, PassOutcome::Completed(it) if !it.passes_named)
                && !failed.contains_key(&TestId::suite()),
            failed,
            has_result: pass.outcome.red().is_some(),
        }
    }
}

/// The tests that failed, or else the suite if the pass is red.
pub fn failures(pass: &Pass) -> BTreeMap<TestId, Option<String>> {
    let blamed = |running: &Option<TestId>, why: &str| {
        [(running.clone().unwrap_or_else(TestId::suite), Some(why.to_owned()))].into()
    };
    match &pass.outcome {
        PassOutcome::TimedOut { running, .. } => blamed(running, "timed out"),
        PassOutcome::OutOfMemory { running, .. } => blamed(running, "ran out of memory"),
        PassOutcome::Completed(result) | PassOutcome::Incomplete(result) if result.red => {
            let named = result.failed.iter().map(|it| (it.test.clone(), it.message.clone()));
            let unnamed = result.failed.is_empty().then(|| (TestId::suite(), pass.detail.clone()));
            named.chain(unnamed).collect()
        }
        _ => BTreeMap::new(),
    }
}

impl Lab for RealLab<'_, '_> {
    fn run(&mut self, settings: &[Setting]) -> Result<Vec<Trial>> {
        let before = self.history.len();
        for wave in settings.chunks(self.jobs()) {
            if self.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                bail!(OutOfTime);
            }
            self.wave(wave)?;
        }
        Ok(self.history[before..].to_vec())
    }

    fn sweep(&mut self, setting: &Setting) -> Result<Trial> {
        let before = self.history.len();
        self.executors[0].sweeps = true;
        let trial = self.run_one(setting);
        self.executors[0].sweeps = false;
        self.history.truncate(before);
        trial
    }

    fn history(&self) -> &[Trial] {
        &self.history
    }

    fn abilities(&self) -> Abilities {
        self.executors[0].abilities()
    }

    fn jobs(&self) -> usize {
        self.executors.len()
    }

    fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline;
    }

    fn announce(&self, text: &str) {
        self.observer.notice(text);
    }
}
