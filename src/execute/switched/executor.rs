//! The executor for generated mutants: a pass is a series of tests, each in its own process.

mod series;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};

use super::clean_run::CleanRun;
use super::explain::Observations;
use super::queue::Queue;
use super::retry::RetryPolicy;
use super::roster::Roster;
use super::{
    Built, Ending, Fate, JobLock, LimitKind, Limits, LruCache, PassBuilder, Ran, Switched, TestRun,
    Worker,
};
use crate::execute::provoke::not_tried;
use crate::execute::{Conditions, Executor, Explainer, Pass};
use crate::model::{PassOutcome, Purpose, Request, Selection, Subject, TestId, derive_seed};
use crate::mutant::generated::Plan;
use crate::runner::Abilities;

pub use series::Series;

/// How many of the latest killers are tried first.
const KILLERS: usize = 8;

/// What the jobs of a run share.
pub struct Shared {
    pub plan: Arc<Plan>,
    pub roster: Roster,
    /// By a mutant's id in the plan: the tests to try on it.
    pub reach: Vec<Arc<[TestId]>>,
    pub observations: Observations,
    pub conditions: Conditions,
    /// By a mutant's id in the plan.
    pub fates: Vec<Fate>,
    /// The id of each mutant that a request can name.
    pub entries: Vec<usize>,
    pub job_lock: JobLock,
    /// See `Instrumented::slowdown`.
    pub slowdown: u64,
    pub runner: &'static str,
    /// Set if the workers run series.
    pub series: Option<Series>,
}

/// What one mutant's passes have shown of the units, by profile and place.
#[derive(Default)]
struct UnitHistory {
    /// The units that have failed, and how each is run next.
    failures: HashMap<(usize, usize), RetryPolicy>,
    ran: HashSet<(usize, usize)>,
    /// Some unit has left files with this mutant, and leaves none without it.
    left_files: bool,
}

pub struct SwitchedExecutor {
    worker: Box<dyn Worker>,
    shared: Arc<Shared>,
    histories: LruCache<UnitHistory>,
    /// The units that most recently began to fail with a mutant, latest first.
    killers: Vec<usize>,
    /// See `TestRun::fresh`.
    pub fresh: bool,
}

impl SwitchedExecutor {
    pub fn new(shared: Arc<Shared>, worker: Box<dyn Worker>) -> Self {
        Self { shared, worker, histories: LruCache::new(1), killers: Vec::new(), fresh: false }
    }

    fn order(&self, request: &Request, own_build: bool) -> Result<Vec<usize>> {
        let roster = &self.shared.roster;
        let mut units: Vec<_> = match &request.selection {
            Selection::Whole => (0..roster.units.len()).collect(),
            Selection::Only(tests) => (tests.iter().filter(|test| **test != TestId::all_groups()))
                .map(|test| roster.place(test).with_context(|| format!("there is no test {test}")))
                .collect::<Result<_>>()?,
        };
        // Mutants come in the order of the source, and neighbours tend to have the same killer.
        // A mutant with its own build compiles one group at a time, so its order has to stay.
        if request.stop_at_failure && !own_build {
            let rank = |unit: &usize| self.killers.iter().position(|killer| killer == unit);
            units.sort_by_cached_key(|it| {
                (roster.units[*it].rank(), rank(it).unwrap_or(usize::MAX))
            });
        }
        Ok(units)
    }

    /// A search runs a group's tests one by one at first, which finds most kills sooner. Once each
    /// of them has met the mutant, it runs them together, before anything else.
    fn together_when_due(&mut self, mutant: usize, profile: usize, places: &mut Vec<usize>) {
        let (units, history) =
            (&self.shared.roster.units, self.histories.of(mutant, UnitHistory::default));
        let is_new = |place: &&usize| !history.ran.contains(&(profile, **place));
        let new = places.iter().filter(is_new).map(|place| &units[*place]);
        let unfinished: HashSet<_> =
            new.filter(|it| !it.is_together()).map(|it| it.group).collect();
        places.retain(|it| !units[*it].is_together() || !unfinished.contains(&units[*it].group));
        if unfinished.is_empty() {
            places.sort_by_key(|place| !units[*place].is_together());
        }
    }

    /// Runs one unit. The inner error is the compiler's message if the mutant does not build.
    fn run_unit(
        &mut self,
        request: &Request,
        mutant: Option<usize>,
        place: usize,
        policy: RetryPolicy,
        ends_loops_early: bool,
    ) -> Result<Result<Ran, String>> {
        let shared = Arc::clone(&self.shared);
        let unit = &shared.roster.units[place];
        if shared.series.is_some() && unit.is_together() {
            return self.run_group(request, mutant, place, policy.runs_alone()).map(Ok);
        }
        let cost = self.cost_alone(request, place)?.unwrap_or(unit.cost);
        let limits =
            Limits::of(cost, policy.limit_kind, shared.slowdown, shared.conditions.timeout);
        let run = TestRun {
            group: unit.group,
            tests: unit.members.tests(),
            switched: mutant.map_or(Switched::Off, Switched::On),
            limits: if ends_loops_early { limits.ending_loops_early(cost) } else { limits },
            profile: request.profile,
            seed: request.seed,
            fresh: self.fresh,
        };
        let mut alone = policy.runs_alone() || unit.runs_alone.load(Relaxed);
        if let Some(mutant) = mutant.filter(|id| shared.fates[*id].own_build().is_some()) {
            match self.worker.build(mutant, unit.group, policy.limit_kind, &shared.job_lock)? {
                Built::Ready { runs_alone } => alone |= runs_alone,
                Built::Rejected(why) => return Ok(Err(why)),
                Built::Ended(ending) => return Ok(Ok(Ran::unrun(ending))),
            }
        }
        let patch = mutant.filter(|_| unit.builds_sources).map(|mutant| shared.plan.edit(mutant));
        let run = CleanRun { runs: &[run], patch: patch.as_slice(), alone, writes: &unit.writes };
        run.make(self.worker.as_mut(), &shared.job_lock).map(Ok)
    }

    /// Runs every group in turn. A search skips this if no test has left a new file, since each
    /// group has passed in a clean tree already. A mutant with its own build skips it too.
    fn run_all_groups(&mut self, request: &Request, mutant: Option<usize>) -> Result<Ran> {
        let shared = &*self.shared;
        let is_harmless = |mutant: usize| {
            let left_files = self.histories.of(mutant, UnitHistory::default).left_files;
            shared.fates[mutant].own_build().is_some()
                || (request.purpose == Purpose::Search && !left_files)
        };
        if mutant.is_some_and(is_harmless) {
            return Ok(Ran::unrun(Ending::Passed));
        }
        let runs = shared.roster.steps.iter().map(|step| TestRun {
            group: step.group,
            tests: step.members.tests(),
            switched: mutant.map_or(Switched::Off, Switched::On),
            limits: Limits::of(
                step.cost,
                LimitKind::Long,
                shared.slowdown,
                shared.conditions.timeout,
            ),
            profile: request.profile,
            seed: request.seed,
            fresh: self.fresh,
        });
        let run = CleanRun {
            runs: &Vec::from_iter(runs),
            patch: &[],
            alone: false,
            writes: &true.into(),
        };
        run.make(self.worker.as_mut(), &shared.job_lock)
    }

    /// Runs a test again where that would show whether the mutant, or chance, changed the result of
    /// a condition. These runs count towards no verdict.
    fn repeat_to_explain(&mut self, request: &Request, mutant: usize) -> Result<()> {
        let shared = &*self.shared;
        let Some(repeats) = shared.repeats(mutant, request.profile) else { return Ok(()) };
        let timeout = shared.conditions.timeout;
        for ((place, switched), number) in repeats.runs.into_iter().zip(0..) {
            let unit = &shared.roster.units[place];
            if !shared.observations.can_afford(unit.cost.cpu, repeats.allowance) {
                break;
            }
            let run = TestRun {
                group: unit.group,
                tests: unit.members.tests(),
                switched,
                limits: Limits::of(unit.cost, LimitKind::Long, shared.slowdown, timeout),
                profile: request.profile,
                seed: derive_seed(request.seed, &[number]),
                fresh: self.fresh,
            };
            let alone = unit.runs_alone.load(Relaxed);
            let run = CleanRun { runs: &[run], patch: &[], alone, writes: &unit.writes };
            let ran = run.make(self.worker.as_mut(), &shared.job_lock)?;
            shared.observations.note_repeat((mutant, request.profile), place, switched, &ran);
            if ran.ending != Ending::Passed {
                break;
            }
        }
        Ok(())
    }

    /// Records a run's tallies, unless a whole series reaches the mutant: one test's tallies then
    /// do not tell what the mutant changed.
    fn observe(&self, mutant: usize, (profile, place): (usize, usize), ran: &Ran) {
        if !self.shared.series.as_ref().is_some_and(|series| series.is_wide(mutant)) {
            self.shared.observations.note((mutant, profile), place, Switched::On(mutant), ran);
        }
    }

    fn failure_with(&mut self, mutant: usize, key: (usize, usize)) -> Option<RetryPolicy> {
        self.histories.of(mutant, UnitHistory::default).failures.get(&key).copied()
    }

    /// Records a unit's run with a mutant on. Returns whether the unit just failed for the first
    /// time with that mutant.
    fn note(&mut self, mutant: usize, key: (usize, usize), ending: &Ending) -> bool {
        let UnitHistory { failures, ran, .. } = self.histories.of(mutant, UnitHistory::default);
        ran.insert(key);
        let earlier = failures.get(&key).copied();
        if *ending == Ending::Passed && earlier.is_none() {
            return false;
        }
        failures.insert(key, earlier.unwrap_or(RetryPolicy::FIRST).after(ending));
        if earlier.is_none() {
            self.killers.retain(|killer| *killer != key.1);
            self.killers.insert(0, key.1);
            self.killers.truncate(KILLERS);
        }
        earlier.is_none()
    }
}

impl Executor for SwitchedExecutor {
    fn run(&mut self, request: &Request) -> Result<Pass> {
        let shared = Arc::clone(&self.shared);
        let mutant = match request.subject {
            Subject::Mutant(entry) => Some(shared.entries[entry]),
            Subject::Control => None,
            Subject::Canary(_) => anyhow::bail!("a generated mutant needs no canary"),
        };
        let mut pass = PassBuilder::new(&shared.conditions, shared.runner, 0);
        let own_build = mutant.is_some_and(|mutant| shared.fates[mutant].own_build().is_some());
        let mut places = self.order(request, own_build)?;
        let searching = mutant.filter(|_| request.purpose == Purpose::Search);
        let mut has_failed = false;
        if let Some(mutant) = searching {
            self.add_guesses(request, mutant, &mut places);
            self.together_when_due(mutant, request.profile, &mut places);
            if shared.series.is_some() {
                let places = std::mem::take(&mut places);
                has_failed = self.search_in_series(request, mutant, places, &mut pass)?;
            }
        }
        let mut queue = Queue::new(places, request.stop_at_failure && !own_build);
        // The groups whose tests have just passed together.
        let (mut green, mut is_cut_short) = (HashSet::new(), false);
        while let Some((place, may_put_off)) = queue.pop(|it| shared.roster.units[it].cost.elapsed)
        {
            let (unit, key) = (&shared.roster.units[place], (request.profile, place));
            let failure = mutant.and_then(|mutant| self.failure_with(mutant, key));
            if green.contains(&unit.group) && failure.is_none() && !unit.runs_alone.load(Relaxed) {
                pass.credit(&unit.id);
                continue;
            }
            let policy = failure.unwrap_or(if mutant.is_some() {
                RetryPolicy::FIRST
            } else {
                RetryPolicy::CONTROL
            });
            let ends_loops_early = may_put_off && !unit.is_together();
            let mut ran = match self.run_unit(request, mutant, place, policy, ends_loops_early)? {
                Ok(ran) => ran,
                Err(why) => {
                    return Ok(Pass { detail: Some(why), ..Pass::bare(PassOutcome::BuildFailed) });
                }
            };
            if queue.puts_off(place, ends_loops_early && ran.looped, ran.cost.elapsed) {
                continue;
            }
            let failed = ran.ending != Ending::Passed;
            has_failed |= failed;
            if let Some(mutant) = mutant {
                self.observe(mutant, key, &ran);
            }
            if let Some(mutant) = mutant.filter(|_| ran.left_files && !unit.leaves_files) {
                self.histories.of(mutant, UnitHistory::default).left_files = true;
            }
            match mutant {
                // One log for each way of failing; the passes that confirm it would only repeat it.
                Some(mutant) if !self.note(mutant, key, &ran.ending) => ran.output.clear(),
                // Another job's test may have made this control fail.
                None if failed => unit.runs_alone.store(true, Relaxed),
                _ => {}
            }
            if searching.is_some() && unit.is_together() && !failed {
                green.insert(unit.group);
            }
            let goes_on = pass.add(&unit.id, ran);
            if !goes_on || (failed && request.stop_at_failure) {
                is_cut_short = true;
                break;
            }
        }
        let wants_all =
            matches!(&request.selection, Selection::Only(it) if it.contains(&TestId::all_groups()));
        if wants_all && !is_cut_short {
            pass.add(&TestId::all_groups(), self.run_all_groups(request, mutant)?);
        }
        if let Some(mutant) = searching.filter(|_| !has_failed && !own_build) {
            self.repeat_to_explain(request, mutant)?;
        }
        let void = |reason| Pass::bare(PassOutcome::Void { reason });
        Ok(self.worker.check()?.map_or_else(|| pass.finish(), void))
    }

    fn explainer(&self) -> Option<Arc<dyn Explainer>> {
        Some(self.shared.clone())
    }

    fn warnings(&mut self) -> Result<Vec<String>> {
        let profiles = &self.shared.conditions.profiles;
        Ok(not_tried(profiles, Abilities::default(), "a mutant behind a switch"))
    }

    fn can_narrow(&self) -> bool {
        true
    }
}
