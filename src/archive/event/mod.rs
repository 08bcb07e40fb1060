//! The events of format version 1. These types are the file format: add optional fields, and
//! never rename or remove one.

pub mod hunt;
mod pass;
pub mod probe;
pub mod rehearsal;
mod start;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Expectation, Explanation, Judgement, PassId, Span, Tally, TestId, sha256_hex};

pub use pass::{FailureRecord, LogRef, Outcome, PassEvent};
pub use start::{
    IsolationRecord, Kind, Machine, ProfileRecord, RatePlan, ScorePlan, Settings, Shard, Start,
    Stop, Tree,
};

pub const FORMAT_VERSION: u32 = 1;
/// The suffix of the profile's name in passes and verdicts that were made at the base of a change.
pub const AT_BASE: &str = " (base)";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// Opens a chain.
    Start(Box<Start>),
    Source(Source),
    Mutant(MutantEvent),
    Roster(Roster),
    Pass(Box<PassEvent>),
    Verdict(VerdictEvent),
    Replay(Replay),
    Diagnosis(Box<Diagnosis>),
    Hunt(hunt::HuntEvent),
    Imported(Imported),
    /// Something the reader of the run should know, such as a file that changed during it.
    Warning {
        text: String,
    },
    Probe(probe::ProbeEvent),
    Rehearsal(rehearsal::RehearsalEvent),
    /// Closes a chain.
    End(End),
}

/// A target's pristine text, so that a report needs no checkout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    pub file: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Named,
    Generated,
}

/// A mutant that the run set out to judge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MutantEvent {
    pub name: String,
    pub origin: Origin,
    /// Its first target, relative to the root.
    pub file: String,
    /// The span that the mutant replaces in `file`. Absent when the mutant does not apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replacement: Option<String>,
    /// The change as a unified diff. Empty when the mutant does not apply.
    pub diff: String,
    /// A named mutant's patch or script, verbatim.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub definition: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub family: Option<String>,
    /// What a generated mutant does, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The function or item around a generated mutant, with `::` between the parts of its path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    pub expected: Expectation,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// The mutant was selected for a diff, but lies on lines that the diff did not change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchanged: bool,
}

/// A set of tests that ran, written once and cited by every pass that ran just these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Roster {
    /// A hash of the tests, so equal rosters have equal ids in every chain.
    pub id: String,
    pub tests: Vec<TestId>,
}

impl Roster {
    pub fn of(mut tests: Vec<TestId>) -> Self {
        tests.sort_unstable();
        tests.dedup();
        let mut listed = Vec::new();
        for part in tests.iter().flat_map(|test| [&test.group, &test.name]) {
            listed.extend_from_slice(&(part.len() as u64).to_le_bytes());
            listed.extend_from_slice(part.as_bytes());
        }
        Self { id: sha256_hex(&listed)[..16].to_owned(), tests }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VerdictEvent {
    pub mutant: String,
    pub profile: String,
    #[serde(flatten)]
    pub judgement: Judgement,
    /// For a survivor whose reach was recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Box<Explanation>>,
    /// The id of the archive in which this verdict was measured, if it was not measured here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carried_from: Option<String>,
}

/// How a test that failed in a rate did when that run was made again with its seed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Replay {
    pub profile: String,
    pub test: TestId,
    pub seed: u64,
    #[serde(flatten)]
    pub tally: Tally,
}

/// Where the imported pass with this id came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Imported {
    pub pass: PassId,
    /// Identifies the imported run, and is the same each time that run is imported.
    pub identity: String,
    /// When the imported run took place, if its log says.
    #[schemars(with = "Option<String>")]
    pub time: Option<jiff::Timestamp>,
}

/// What reruns showed about a test that failed in a rate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    pub profile: String,
    pub test: TestId,
    pub seed: u64,
    pub cause: Cause,
    /// Another test that makes `test` fail by running first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub polluter: Option<TestId>,
    /// The counts behind the cause, as a sentence.
    pub detail: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<hunt::Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    OrderDependent,
    /// Depends on timing: on load, pauses or the number of cores.
    LoadDependent,
    Repeat,
    Environment,
    Random,
    /// The test fails with no condition applied, and no condition is shown to change its rate.
    Neither,
    /// The reruns could not tell.
    Unproven,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct End {
    pub status: Ending,
    /// Why the run stopped early.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Finished,
    Interrupted,
    BrokeOff,
}
