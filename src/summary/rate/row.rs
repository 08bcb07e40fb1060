//! One profile's rates.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use crate::archive::event::{Machine, Outcome};
use crate::model::{PassId, Tally, TestId};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RateRow {
    pub profile: String,
    pub runs: u64,
    pub red: u64,
    /// Runs that measured nothing: a build error, no tests, or a suite that stopped halfway.
    pub no_result: u64,
    /// `red / (runs - no_result)`, or null.
    pub rate: Option<f64>,
    /// The exact 95% interval of the rate. Null when the stopping rule would make it invalid.
    pub interval: Option<[f64; 2]>,
    /// With `--rule-out`: the one-sided 95% bound on the rate.
    pub upper_bound: Option<f64>,
    /// Summed over the runs; null where the output could not show them.
    pub repeats: BTreeMap<String, Option<u64>>,
    /// The tests that failed at least once, most failures first.
    pub tests: Vec<TestRow>,
    /// Red runs in which only known flakes failed, within their listed rates.
    pub tolerated: u64,
    /// The runs in order: `.` green, `X` red, `?` no result.
    pub strip: String,
    /// The usual number of tests in a run, and how many runs had another.
    pub population: Option<u64>,
    pub population_differs: u64,
    /// Busy loops.
    pub load: u32,
    /// Under load: the mean share of one core that a thread of the suite could get.
    pub cpu_share: Option<f64>,
    /// The mean time of a run.
    pub seconds: Option<f64>,
    /// The commit measured instead of the working tree.
    pub revision: Option<String>,
    /// How many runs measured nothing for each reason.
    pub no_result_reasons: BTreeMap<String, u64>,
    pub red_runs: Vec<RedRun>,
    /// The same runs by machine, when there were several.
    pub machines: Vec<MachineRate>,
    /// How many runs each named test ran in.
    #[serde(skip)]
    pub ran: BTreeMap<TestId, u64>,
    /// Runs of the usual population whose runner named only failures.
    #[serde(skip)]
    pub unnamed_runs: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct TestRow {
    #[serde(flatten)]
    pub test: TestId,
    pub failed: u64,
    pub ran: u64,
    /// The runner names only failures, so `ran` is inferred from an unchanged population.
    pub inferred: bool,
    pub interval: Option<[f64; 2]>,
    /// The runs in order: `.` passed, `X` failed, `-` not run.
    pub strip: String,
    /// How many failures gave each message.
    pub messages: BTreeMap<String, u64>,
    /// The test's rate under `[flaky]`, and whether the measured rate is not shown to be higher.
    pub listed: Option<f64>,
    pub tolerated: bool,
    pub replay: ReplayRecord,
}

/// The seed of a test's first red run, and how the test did when that run was made again.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct ReplayRecord {
    pub seed: u64,
    #[serde(flatten)]
    pub tally: Tally,
}

impl ReplayRecord {
    /// False once the test has passed with the seed with which it failed.
    pub fn may_follow_seed(self) -> bool {
        self.tally.failed == self.tally.ran
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RedRun {
    /// The run's position in the strip, counted from 1.
    pub run: u64,
    pub id: PassId,
    pub outcome: Outcome,
    pub exit: Option<i32>,
    pub seed: u64,
    pub failing: Vec<Arc<str>>,
    /// The raw output, relative to the directory of the run's chain.
    pub log: Option<Box<str>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MachineRate {
    pub machine: Machine,
    pub red: u64,
    /// Runs with a result.
    pub ran: u64,
    pub interval: Option<[f64; 2]>,
}

impl TestRow {
    pub fn tally(&self) -> Tally {
        Tally { failed: self.failed, ran: self.ran }
    }
}

impl RateRow {
    /// Red runs among those with a result.
    pub fn tally(&self) -> Tally {
        Tally { failed: self.red, ran: self.runs - self.no_result }
    }

    /// Any test's record, whether or not it ever failed here.
    pub fn tally_of(&self, test: &TestId) -> Tally {
        match self.tests.iter().find(|row| row.test == *test) {
            Some(row) => row.tally(),
            None if test.is_suite() => Tally { failed: 0, ran: self.tally().ran },
            None => {
                let named = self.ran.get(test).copied().unwrap_or(0);
                Tally { failed: 0, ran: named + self.unnamed_runs }
            }
        }
    }
}
