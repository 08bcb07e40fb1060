//! Recording, with no mutant on, which tests reach which mutants and what each test costs.

mod series;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::clean_run::CleanRun;
use super::outcomes::Samples;
use super::roster::{Members, Roster, Step, Unit};
use super::{
    Cost, Ending, Fate, Instrumented, JobLock, Limits, Ran, Switched, TestRun, Tests, Worker,
};
use crate::execute::Conditions;
use crate::model::{TestId, derive_seed};
use crate::mutant::generated::Plan;
use crate::process::side_by_side;

pub use series::Loading;

/// How often a test that passes among the others is tried alone, before it is taken to need them.
pub const RETRIES_ALONE: u32 = 7;

/// A test, or all the tests of a group, and what its runs have shown.
struct Trace {
    group: usize,
    members: Members,
    seen: Mutex<Seen>,
    writes: AtomicBool,
}

#[derive(Default)]
struct Seen {
    reach: Vec<u32>,
    samples: Samples,
    cost: Cost,
    passed: u32,
    failed: u32,
    left_files: bool,
    /// See `Reached::builds`.
    builds: Option<Vec<PathBuf>>,
    /// What the isolation refused, if the output of the last failure showed a refusal.
    denial: Option<String>,
}

impl Trace {
    fn new(group: usize, members: Members) -> Self {
        Self { group, members, seen: Mutex::default(), writes: false.into() }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the test reaches a mutant, may have failed before reaching one, or may build one.
    fn matters(&self) -> bool {
        let seen = self.seen();
        !seen.reach.is_empty() || seen.failed > 0 || seen.builds.is_some()
    }

    fn note(&self, ran: Ran, numbers: &[Option<u32>], worker: &mut dyn Worker) {
        let mut seen = self.seen();
        seen.reach.extend(ran.reached.mutants);
        seen.reach.sort();
        seen.reach.dedup();
        seen.reach.shrink_to_fit();
        if let Some(folders) = ran.reached.builds {
            seen.builds.get_or_insert_default().extend(folders);
        }
        if !matches!(ran.ending, Ending::Hung(_)) {
            seen.cost = seen.cost.max(ran.cost);
        }
        if ran.ending == Ending::Passed {
            seen.passed += 1;
            seen.samples.add(&ran.reached.outcomes, numbers);
            seen.left_files |= ran.left_files;
        } else {
            let snapshot = worker.workspace().snapshot();
            seen.denial = snapshot.and_then(|it| it.isolation().denial_in(&ran.output));
            seen.failed += 1;
        }
    }
}

/// Whether a mutant has no switch, so that any test may be its killer.
fn needs_every_test(fates: &[Fate]) -> bool {
    fates.iter().any(|fate| matches!(fate, Fate::OwnBuild(_) | Fate::Unchanged))
}

type Making<'a, T> = dyn Fn(&T, TestRun, &mut dyn Worker, &JobLock) -> Result<()> + Sync + 'a;

pub struct Tracer<'a> {
    instrumented: &'a mut Instrumented,
    conditions: &'a Conditions,
    /// By mutant: the number of its condition.
    numbers: &'a [Option<u32>],
    seed: u64,
    /// No test is started after this.
    deadline: Option<Instant>,
    rounds: u64,
}

#[derive(Debug, thiserror::Error)]
#[error("the budget ran out")]
struct OutOfBudget;

#[derive(Default)]
pub struct Traces {
    /// Single tests.
    alone: Vec<Trace>,
    /// The groups of several tests.
    together: Vec<Trace>,
    /// Set if the workers run series.
    pub loading: Option<Loading>,
}

impl<'a> Tracer<'a> {
    pub fn new(
        instrumented: &'a mut Instrumented,
        conditions: &'a Conditions,
        numbers: &'a [Option<u32>],
        seed: u64,
        deadline: Option<Instant>,
    ) -> Self {
        Self { instrumented, conditions, numbers, seed, deadline, rounds: 0 }
    }

    /// `None` if the deadline came first.
    pub fn record(mut self) -> Result<Option<Traces>> {
        let in_series = self.instrumented.workers.iter().any(|worker| worker.runs_series());
        // Series decide the order of the mutants, on which shards and resumed runs must agree.
        self.deadline = self.deadline.filter(|_| !in_series);
        let traces = match if in_series { self.record_in_series() } else { self.record_singly() } {
            Err(error) if error.is::<OutOfBudget>() => return Ok(None),
            traces => traces?,
        };
        for worker in &mut self.instrumented.workers {
            if let Some(reason) = worker.check()? {
                bail!(reason);
            }
        }
        Ok(Some(traces))
    }

    fn record_singly(&mut self) -> Result<Traces> {
        let mut traces = self.run_groups()?;
        self.run_singly(&mut traces)?;
        self.run_twice_at_once(&traces)?;
        self.rerun_groups_if_any_is_unreached(&traces)?;
        if self.instrumented.runs_groups_together {
            self.drop_those_that_need_others(&mut traces)?;
            self.leave_failing_out_of_groups(&mut traces)?;
        } else {
            traces.together.clear();
        }
        Ok(traces)
    }

    /// Runs each group whole, as the test command would. With few mutants, most groups reach none.
    fn run_groups(&mut self) -> Result<Traces> {
        let sizes = Vec::from_iter(self.instrumented.groups.iter().map(|it| it.tests.len()));
        let wholes = (0..sizes.len()).map(|group| Trace::new(group, Members::AllBut(Vec::new())));
        let wholes = Vec::from_iter(wholes);
        self.round(&wholes)?;
        let (together, alone): (_, Vec<_>) = wholes.into_iter().partition(|it| sizes[it.group] > 1);
        let alone = alone.into_iter().map(|trace| Trace { members: Members::One(0), ..trace });
        Ok(Traces { alone: alone.collect(), together, loading: None })
    }

    fn run_singly(&mut self, traces: &mut Traces) -> Result<()> {
        let Instrumented { fates, groups, .. } = &*self.instrumented;
        let every_test = needs_every_test(fates);
        let wanted = traces.together.iter().filter(|whole| every_test || whole.matters());
        let singles = wanted.flat_map(|&Trace { group, .. }| {
            (0..groups[group].tests.len()).map(move |test| Trace::new(group, Members::One(test)))
        });
        let singles = Vec::from_iter(singles);
        self.round(&singles)?;
        traces.alone.splice(0..0, singles);
        Ok(())
    }

    /// Queues each cheap test twice in a row, so that two jobs run it at once and a clash shows as
    /// a failure. A test that keeps a core busy has had its two runs, and controls will show the
    /// rest.
    fn run_twice_at_once(&mut self, traces: &Traces) -> Result<()> {
        let cheap = traces.alone.iter().filter(|it| it.matters() && it.seen().cost.class() == 0);
        self.round(cheap.flat_map(|test| [test, test]))
    }

    /// A mutant is `uncovered` only if every test has missed it twice.
    fn rerun_groups_if_any_is_unreached(&mut self, traces: &Traces) -> Result<()> {
        let switched = self.instrumented.fates.iter().filter(|it| **it == Fate::Switched).count();
        let reached: BTreeSet<_> =
            traces.alone.iter().flat_map(|it| it.seen().reach.clone()).collect();
        if reached.len() >= switched {
            return Ok(());
        }
        let groups = &self.instrumented.groups;
        let with_singles: BTreeSet<_> = traces.alone.iter().map(|it| it.group).collect();
        let unsplit = traces.together.iter().filter(|it| !with_singles.contains(&it.group));
        let only_tests = traces.alone.iter().filter(|it| groups[it.group].tests.len() == 1);
        let ran_once: Vec<_> =
            unsplit.chain(only_tests).filter(|it| it.seen().passed < 2).collect();
        self.round(ran_once)
    }

    /// A test that passes only among the others is run only among them.
    fn drop_those_that_need_others(&mut self, traces: &mut Traces) -> Result<()> {
        let green = traces.together.iter().filter(|whole| whole.seen().passed > 0);
        let green: BTreeSet<_> = green.map(|whole| whole.group).collect();
        let needs_others = |test: &Trace| test.seen().passed == 0 && green.contains(&test.group);
        for _ in 0..RETRIES_ALONE {
            self.round(traces.alone.iter().filter(|test| needs_others(test)))?;
        }
        traces.alone.retain(|test| !needs_others(test));
        Ok(())
    }

    fn leave_failing_out_of_groups(&mut self, traces: &mut Traces) -> Result<()> {
        let failing: Vec<_> = traces.alone.iter().filter(|test| test.seen().failed > 0).collect();
        let mut to_run = Vec::new();
        for whole in &mut traces.together {
            let own = failing.iter().filter(|test| test.group == whole.group);
            let left_out: Vec<_> = own.filter_map(|test| test.members.single()).collect();
            let has_others = left_out.len() < self.instrumented.groups[whole.group].tests.len();
            if !left_out.is_empty() {
                *whole = Trace::new(whole.group, Members::AllBut(left_out));
                to_run.extend(has_others.then_some(&*whole));
            }
        }
        self.round(to_run)
    }

    /// Runs each trace under each profile, spread over the jobs.
    fn round<'t>(&mut self, traces: impl IntoIterator<Item = &'t Trace>) -> Result<()> {
        let numbers = self.numbers;
        self.spread(&Vec::from_iter(traces), &|trace, run, worker, job_lock| {
            let run = TestRun { group: trace.group, tests: trace.members.tests(), ..run };
            let alone = trace.seen().failed > 0;
            let run = CleanRun { runs: &[run], patch: &[], alone, writes: &trace.writes };
            trace.note(run.make(worker, job_lock)?, numbers, worker);
            Ok(())
        })
    }

    /// Has the jobs do each task under each profile. `make` gets a run that lacks only its tests.
    fn spread<T: Sync>(&mut self, tasks: &[T], make: &Making<T>) -> Result<()> {
        self.rounds += 1;
        let Self { conditions, seed, deadline, rounds, .. } = *self;
        let (next, job_lock) = (AtomicUsize::new(0), JobLock::default());
        let work = |worker: &mut dyn Worker| -> Result<()> {
            let turns = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for at in turns.take_while(|at| *at < tasks.len() * conditions.profiles.len()) {
                ensure!(deadline.is_none_or(|it| Instant::now() < it), OutOfBudget);
                let run = TestRun {
                    group: 0,
                    tests: Tests::AllBut(&[]),
                    switched: Switched::Recording,
                    limits: Limits::unmeasured(conditions.timeout),
                    profile: at / tasks.len(),
                    seed: derive_seed(seed, &[rounds, at as u64]),
                    fresh: false,
                };
                make(&tasks[at % tasks.len()], run, worker, &job_lock)?;
            }
            Ok(())
        };
        let workers =
            self.instrumented.workers.iter_mut().take(tasks.len() * conditions.profiles.len());
        side_by_side(workers, |it| work(it.as_mut())).map(drop)
    }
}

impl Traces {
    /// What the isolation refused a test that never passed, and what would allow it.
    pub fn denial(&self) -> Option<String> {
        let mut red = self.alone.iter().filter(|test| test.seen().passed == 0);
        red.find_map(|test| test.seen().denial.clone())
    }

    pub fn into_roster(self, plan: &Plan, instrumented: &Instrumented) -> Roster {
        let (built, slowest_build) = self.built_by_tests(plan);
        let in_series = self.loading.is_some();
        let steps = if in_series { Vec::new() } else { self.steps(instrumented) };
        let unit = |Trace { group, members, seen, writes }| {
            let Seen { mut reach, samples, mut cost, passed, failed, builds, left_files, .. } =
                seen.into_inner().unwrap_or_else(PoisonError::into_inner);
            let (builds_sources, is_red) = (builds.is_some() && !built.is_empty(), passed == 0);
            if builds_sources {
                reach.extend(&built);
                cost.elapsed += slowest_build / 2;
            }
            let tests = &instrumented.groups[group].tests;
            let (id, location) = match members {
                Members::One(test) => {
                    let worker = instrumented.workers.first();
                    (tests[test].clone(), worker.and_then(|it| it.locate(group, test)))
                }
                Members::AllBut(_) => (TestId::together(&tests[0].group), None),
            };
            // There is no telling what a test would have reached after its failure.
            if is_red && !id.is_together() {
                reach.extend(0..plan.mutants.len() as u32);
            }
            reach.sort_unstable();
            reach.dedup();
            let runs_alone = (failed > 0).into();
            (
                Unit {
                    id,
                    group,
                    members,
                    location,
                    reaches: reach.len(),
                    samples,
                    builds_sources,
                    cost,
                    leaves_files: left_files,
                    is_red,
                    runs_alone,
                    writes,
                },
                reach,
            )
        };
        let mut units: Vec<_> = self.alone.into_iter().map(unit).collect();
        let reached = BTreeSet::from_iter(units.iter().flat_map(|(_, reach)| reach).copied());
        for (unit, mut reach) in self.together.into_iter().map(unit) {
            // A group whose tests pass only apart is kept just for code that none of them reaches.
            if unit.is_red {
                reach.retain(|mutant| !reached.contains(mutant));
            }
            if !unit.is_red || !reach.is_empty() {
                units.push((unit, reach));
            }
        }
        let every_test = in_series || needs_every_test(&instrumented.fates);
        units.retain(|(_, reach)| every_test || !reach.is_empty());
        Roster::new(units, steps)
    }

    /// The groups that are steady with no mutant, in their own order.
    fn steps(&self, instrumented: &Instrumented) -> Vec<Step> {
        let only_tests =
            self.alone.iter().filter(|it| instrumented.groups[it.group].tests.len() == 1);
        let steps = self.together.iter().chain(only_tests).filter_map(|trace| {
            let (seen, members) = (trace.seen(), trace.members.clone());
            (seen.passed > 0 && seen.failed == 0).then(|| Step {
                group: trace.group,
                members,
                cost: seen.cost,
            })
        });
        let mut steps = Vec::from_iter(steps);
        steps.sort_by_key(|step| step.group);
        if steps.len() > 1 { steps } else { Vec::new() }
    }

    /// The mutants in the sources that any test builds, and the longest that such a test took. The
    /// tests are pooled, since one test may have reused what another had to build.
    fn built_by_tests(&self, plan: &Plan) -> (Vec<u32>, Duration) {
        let (mut folders, mut slowest) = (BTreeSet::new(), Duration::ZERO);
        for seen in self.alone.iter().chain(&self.together).map(Trace::seen) {
            if let Some(builds) = &seen.builds {
                folders.extend(builds.iter().cloned());
                slowest = slowest.max(seen.cost.elapsed);
            }
        }
        let path = |id: u32| &plan.files[plan.mutants[id as usize].file].path;
        let is_built = |id: &u32| folders.iter().any(|folder| path(*id).starts_with(folder));
        ((0..plan.mutants.len() as u32).filter(is_built).collect(), slowest)
    }
}
