//! The record of one pass.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{PassId, Purpose, TestId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PassEvent {
    /// Unique in its chain. For a run of a rate it is unique across shards too, and gives the
    /// planned order.
    pub id: PassId,
    pub profile: String,
    pub purpose: Purpose,
    /// The mutant in place, or the one whose target the canary broke.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutant: Option<String>,
    /// The roster that the pass was narrowed to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<String>,
    pub seed: u64,
    pub job: u32,
    pub outcome: Outcome,
    /// The status as a shell reports it. Absent when no process ran.
    pub exit: Option<i32>,
    /// Tests run, without skipped ones, where the output tells.
    pub tests: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skipped: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<FailureRecord>,
    /// The roster of tests that ran. Absent when the runner names only failures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ran: Option<String>,
    /// Counts by label; null where the output could not show them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub repeats: BTreeMap<String, Option<u64>>,
    pub seconds: f64,
    /// Under load: the share of one core that a thread of the suite could get.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_share: Option<f64>,
    /// What read the output: a runner's name, `junit`, `regex` or `exit`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
    /// Why the pass measured nothing, or which limit it met.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<LogRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Green,
    Red,
    Crashed,
    Timeout,
    OutOfMemory,
    /// The suite exited 0 before its end.
    CutShort,
    BuildError,
    NoTests,
    Void,
}

impl Outcome {
    /// `None` when the pass measured nothing.
    pub fn red(self) -> Option<bool> {
        match self {
            Self::Green => Some(false),
            Self::Red | Self::Crashed | Self::Timeout | Self::OutOfMemory => Some(true),
            Self::CutShort | Self::BuildError | Self::NoTests | Self::Void => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FailureRecord {
    #[serde(flatten)]
    pub test: TestId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// Where a pass's raw output is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LogRef {
    /// Relative to the directory of the chain that cites it.
    pub path: String,
    pub sha256: String,
}
