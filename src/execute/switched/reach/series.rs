//! Recording reach with workers that run many tests in one process, and tell them apart.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};

use super::{RETRIES_ALONE, Trace, Tracer, Traces};
use crate::execute::switched::clean_run::CleanRun;
use crate::execute::switched::roster::Members;
use crate::execute::switched::{
    Ending, Fate, Instrumented, JobLock, Limits, Switched, TestRun, Tests, Worker,
};
use crate::model::TestId;
use crate::mutant::generated::Plan;
use crate::workspace::Reset;

/// What the series have shown, beside each test's own reach.
#[derive(Clone, Default)]
pub struct Loading {
    /// The mutants of `Reached::at_load`, sorted.
    pub at_load: Vec<u32>,
    /// The tests that pass only on uninstrumented code, each with the mutants that it reached.
    disturbed: Vec<(TestId, Vec<u32>)>,
}

/// Some tests of the group that `whole` traces.
struct Task<'a> {
    whole: &'a Trace,
    tests: &'a [Trace],
}

impl Tracer<'_> {
    /// Each group runs twice, at once if there are two jobs, so a mutant is `uncovered` only if
    /// every test has missed it twice. A group as a whole reaches what no one test accounts for.
    pub(super) fn record_in_series(&mut self) -> Result<Traces> {
        let groups = self.instrumented.groups.iter().enumerate();
        let tests_of = |group, size| (0..size).map(move |it| Trace::new(group, Members::One(it)));
        let (mut together, mut alone): (Vec<_>, Vec<Vec<_>>) = groups
            .map(|(group, it)| {
                let whole = Trace::new(group, Members::AllBut(Vec::new()));
                (whole, tests_of(group, it.tests.len()).collect())
            })
            .unzip();
        let (at_load, numbers) = (Mutex::default(), self.numbers);
        let run = |task: &Task, run: TestRun, worker: &mut dyn Worker, job_lock: &JobLock| {
            task.run(run, worker, job_lock, numbers, &at_load)
        };
        let groups = || together.iter().zip(&alone);
        let twice = groups().flat_map(|(whole, tests)| [(); 2].map(|()| Task { whole, tests }));
        self.spread(&Vec::from_iter(twice), &run)?;
        for _ in 0..RETRIES_ALONE {
            let red = groups().flat_map(|(whole, tests)| {
                let red = tests.chunks(1).filter(|test| test[0].seen().passed == 0);
                red.map(move |tests| Task { whole, tests })
            });
            self.spread(&Vec::from_iter(red), &run)?;
        }

        let at_load: BTreeSet<u32> = at_load.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut loading = Loading { at_load: Vec::from_iter(at_load), disturbed: Vec::new() };
        for (whole, tests) in together.iter_mut().zip(&mut alone) {
            let disturbed = self.passing_uninstrumented(whole.group, tests)?;
            for test in &disturbed {
                let id = self.instrumented.groups[whole.group].tests[*test].clone();
                loading.disturbed.push((id, tests[*test].seen().reach.clone()));
            }
            let failing = (0..tests.len()).filter(|test| tests[*test].seen().failed > 0);
            let failing = Vec::from_iter(failing);
            // Failing tests are left out of the group's run, so each must meet its mutants alone.
            failing.iter().for_each(|test| tests[*test].seen().reach.extend(&whole.seen().reach));
            whole.seen().passed = u32::from(failing.len() < tests.len());
            whole.members = Members::AllBut(failing);
            disturbed.into_iter().rev().for_each(|test| drop(tests.remove(test)));
        }
        together.retain(|whole| whole.seen().passed > 0);
        Ok(Traces {
            alone: alone.into_iter().flatten().collect(),
            together,
            loading: Some(loading),
        })
    }

    /// Of the tests that have never passed, those that pass on uninstrumented code.
    fn passing_uninstrumented(&mut self, group: usize, tests: &[Trace]) -> Result<Vec<usize>> {
        let (worker, mut passing) = (&mut self.instrumented.workers[0], Vec::new());
        let limits = Limits::unmeasured(self.conditions.timeout);
        for test in (0..tests.len()).filter(|test| tests[*test].seen().passed == 0) {
            let (tests, switched, seed) = (Tests::One(test), Switched::Off, self.seed);
            let run = TestRun { group, tests, switched, limits, profile: 0, seed, fresh: false };
            let ran = worker.run_uninstrumented(&run)?;
            passing.extend(ran.is_some_and(|ran| ran.ending == Ending::Passed).then_some(test));
            worker.reset(Reset::Leftovers)?;
        }
        Ok(passing)
    }
}

impl Task<'_> {
    /// Runs the tests as a series. If one takes its process down, the rest get a new process.
    fn run(
        &self,
        run: TestRun,
        worker: &mut dyn Worker,
        job_lock: &JobLock,
        numbers: &[Option<u32>],
        at_load: &Mutex<BTreeSet<u32>>,
    ) -> Result<()> {
        let (whole, mut tests, group) = (self.whole, self.tests, self.whole.group);
        let alone = tests.len() == 1 && tests[0].seen().failed > 0;
        while !tests.is_empty() {
            let series = tests.iter().filter_map(|it| Some((it.members.single()?, run.limits)));
            let runs = &[TestRun { group, tests: Tests::Series(&Vec::from_iter(series)), ..run }];
            let run = CleanRun { runs, patch: &[], alone, writes: &whole.writes };
            let mut ran = run.make(worker, job_lock)?;
            ensure!(!ran.each.is_empty(), "no test of a series came to an end");
            let (ended, rest) = tests.split_at(ran.each.len());
            for (test, ran) in ended.iter().zip(std::mem::take(&mut ran.each)) {
                test.note(ran, numbers, worker);
            }
            tests = rest;
            let loaded = &ran.reached.at_load;
            at_load.lock().unwrap_or_else(PoisonError::into_inner).extend(loaded);
            let mut seen = whole.seen();
            seen.reach.extend(loaded.iter().chain(&ran.reached.lasting));
            seen.cost = seen.cost.max(ran.cost);
        }
        Ok(())
    }
}

impl Loading {
    /// The mutants of the files that a `disturbed` test has run are judged as plain patches.
    pub fn give_up_on_disturbing_files(&self, plan: &Plan, instrumented: &mut Instrumented) {
        let mut given_up = BTreeSet::new();
        for (test, reach) in &self.disturbed {
            let mutants = [reach, &self.at_load].into_iter().find(|it| !it.is_empty());
            let files = match mutants {
                Some(ids) => ids.iter().map(|id| plan.mutants[*id as usize].file).collect(),
                None => Vec::from_iter(0..plan.files.len()),
            };
            let new = files.into_iter().filter(|file| given_up.insert(*file));
            let paths = Vec::from_iter(new.map(|it| plan.files[it].path.display().to_string()));
            if !paths.is_empty() {
                instrumented.warnings.push(format!(
                    "{test} fails on instrumented code alone, so the mutants of {} are judged as \
                     plain patches, which is slower",
                    paths.join(", ")
                ));
            }
        }
        for (mutant, fate) in plan.mutants.iter().zip(&mut instrumented.fates) {
            if given_up.contains(&mutant.file) {
                *fate = Fate::Patch;
            }
        }
    }
}
