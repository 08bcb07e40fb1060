//! Making passes with mutants behind switches, in any language. docs/generated-runs.md has the
//! reasoning.
//!
//! A language gives a `worker` for each job. `reach` records which tests reach which mutants, and
//! makes a `roster` of them. Each job's `executor` then runs those tests, one process at a time.
//! `explain` says why a mutant survived, from the `outcomes` of conditions in those runs.

mod clean_run;
mod executor;
mod explain;
mod job_lock;
mod lane;
mod limits;
mod lru;
mod outcomes;
mod output;
mod pass_builder;
mod queue;
mod reach;
mod retry;
mod roster;
mod worker;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use anyhow::Result;

use super::{Conditions, Executor};
use crate::model::{TestId, counted};
use crate::mutant::generated::Plan;
use executor::{Series, Shared, SwitchedExecutor};
use explain::Observations;
use lane::Lane;
use reach::Tracer;
use roster::Unit;

pub use job_lock::JobLock;
pub use limits::{Cost, Guard, LimitKind, Limits};
pub use lru::LruCache;
pub use outcomes::Outcomes;
pub use output::CapturedOutput;
pub use pass_builder::PassBuilder;
pub use worker::{
    Built, Ending, Fate, Instrumented, Ran, Reached, Switched, TestGroup, TestRun, Tests, Worker,
};

/// The most tests that one warning names.
const NAMED_AT_MOST: usize = 5;
const RED: &str = "never passed with no mutant, which leaves every survivor unproven. Mend, deselect \
                   or list under [flaky]";

/// An instrumented project whose reach is known.
pub struct SwitchedSuite {
    shared: Shared,
    workers: Vec<Box<dyn Worker>>,
    /// By mutant: the tests to try on it.
    pub reach: Vec<Arc<[TestId]>>,
    pub warnings: Vec<String>,
    /// The mutants that must be on before the code is loaded, in order.
    at_load: Vec<u32>,
    pub has_tests: bool,
    /// False if the deadline came first. `reach` is then empty, and shows nothing.
    pub is_recorded: bool,
}

impl SwitchedSuite {
    pub fn record(
        plan: Arc<Plan>,
        mut instrumented: Instrumented,
        conditions: Conditions,
        seed: u64,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let numbers = plan.condition_numbers();
        let traces =
            Tracer::new(&mut instrumented, &conditions, &numbers, seed, deadline).record()?;
        let (is_recorded, traces) = (traces.is_some(), traces.unwrap_or_default());
        let (denial, loading) = (traces.denial(), traces.loading.clone());
        if let Some(loading) = &loading {
            loading.give_up_on_disturbing_files(&plan, &mut instrumented);
        }
        let mut roster = traces.into_roster(&plan, &instrumented);
        let Instrumented { fates, groups, workers, slowdown, runner, mut warnings, .. } =
            instrumented;
        let reach = roster.take_reach(&plan, &fates, &groups);
        let unsteady = roster.units.iter().filter(|unit| unit.runs_alone.load(Relaxed));
        let (red, unsteady): (Vec<_>, _) = unsteady.partition(|it| it.is_red && loading.is_some());
        warnings.extend(warning(
            &unsteady,
            "failed with no mutant, and will run with no other job beside",
        ));
        warnings.extend(warning(&red, RED));
        warnings.extend(denial);
        let series = loading.is_some().then(|| Series::new(&plan, &roster, &reach));
        let at_load = loading.map(|it| it.at_load).unwrap_or_default();
        let samples = roster.units.iter_mut().map(|unit| std::mem::take(&mut unit.samples));
        let observations = Observations::new(numbers, samples.collect());
        let (entries, job_lock) = Default::default();
        let shared = Shared {
            plan,
            roster,
            reach: reach.clone(),
            observations,
            conditions,
            fates,
            entries,
            job_lock,
            slowdown,
            runner,
            series,
        };
        Ok(Self {
            shared,
            workers,
            reach,
            warnings,
            at_load,
            has_tests: !groups.is_empty(),
            is_recorded,
        })
    }

    /// The fate of each mutant. Recording reach may have changed some.
    pub fn fates(&self) -> &[Fate] {
        &self.shared.fates
    }

    /// Whether a test has never passed that a shortcut of the build may have broken.
    pub fn doubts_shortcuts(&self) -> bool {
        let mut red = self.shared.roster.units.iter().filter(|unit| unit.is_red);
        red.any(|unit| self.workers[0].may_be_shortcut(unit.group))
    }

    pub fn is_at_load(&self, mutant: usize) -> bool {
        self.at_load.binary_search(&(mutant as u32)).is_ok()
    }

    /// One executor per job, for the mutants that are not `at_load`, and then for those that are. A
    /// request's mutant is an index into its own list of `entries`, which holds ids.
    pub fn into_executors(self, entries: [Vec<usize>; 2]) -> [Vec<Box<dyn Executor>>; 2] {
        let shared = Arc::new(Shared { entries: entries.concat(), ..self.shared });
        let executor = |worker| SwitchedExecutor::new(Arc::clone(&shared), worker);
        let executors = self.workers.into_iter().map(executor);
        let lanes = executors.map(|executor| Lane::pair(executor, entries[0].len()));
        let (warm, fresh) = lanes.map(|[warm, fresh]| (warm, fresh)).unzip();
        [warm, fresh]
    }
}

fn warning(units: &[&Unit], what: &str) -> Option<String> {
    let more = if units.len() > NAMED_AT_MOST { ", …" } else { "" };
    let names = Vec::from_iter(units.iter().take(NAMED_AT_MOST).map(|it| it.id.to_string()));
    (!units.is_empty())
        .then(|| format!("{} {what}: {}{more}", counted(units.len(), "test"), names.join(", ")))
}
