//! The events of a probe. The probe's variants are the profiles of the start event.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::LogRef;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "step", rename_all = "kebab-case")]
pub enum ProbeEvent {
    Plan(ProbePlan),
    Run(ProbeRun),
}

/// The experiment, before any of it is run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProbePlan {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// Runs of each variant.
    pub runs: u32,
    /// The probe's own file, then its scripts.
    pub files: Vec<KeptFile>,
}

/// A file's bytes, kept like a log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeptFile {
    /// Relative to the root.
    pub file: String,
    /// The file's text, if it is UTF-8, so that a reader of the events needs nothing else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    pub copy: LogRef,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProbeRun {
    pub variant: String,
    /// From 1. Every variant runs once in a round, with one seed.
    pub round: u32,
    pub seed: u64,
    #[serde(flatten)]
    pub observed: Observed,
    pub seconds: f64,
    /// Under load: the share of one core that a thread of the command could get.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_share: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<LogRef>,
}

/// The result of one run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "ended", rename_all = "kebab-case")]
pub enum Observed {
    /// `exit` is the status as a shell reports it.
    Exited {
        outcome: String,
        exit: i32,
    },
    Timeout,
    OutOfMemory,
    /// The run's output held no outcome, so the run measured nothing.
    NoResult {
        why: String,
    },
}
