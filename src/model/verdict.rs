//! What is concluded about a mutant, and on what evidence.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PassId, TestId};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Killed,
    Timeout,
    OutOfMemory,
    Survived,
    Uncovered,
    Unproven,
    Unviable,
    NotApplied,
    NotBuilt,
}

impl Verdict {
    pub fn is_detected(self) -> bool {
        matches!(self, Self::Killed | Self::Timeout | Self::OutOfMemory)
    }

    pub fn is_survivor(self) -> bool {
        matches!(self, Self::Survived | Self::Uncovered)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Killed => "killed",
            Self::Timeout => "timeout",
            Self::OutOfMemory => "out-of-memory",
            Self::Survived => "survived",
            Self::Uncovered => "uncovered",
            Self::Unproven => "unproven",
            Self::Unviable => "unviable",
            Self::NotApplied => "not-applied",
            Self::NotBuilt => "not-built",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}

/// What a mutant's author expects of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Expectation {
    #[default]
    Killed,
    Survived,
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Killed => "killed",
            Self::Survived => "survived",
        })
    }
}

/// How many runs failed, and out of how many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub failed: u64,
    pub ran: u64,
}

impl Tally {
    pub fn count(&mut self, failed: bool) {
        self.failed += u64::from(failed);
        self.ran += 1;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.failed, self.ran)
    }
}

/// One test's record with the mutant and without it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub test: TestId,
    pub with: Tally,
    pub without: Tally,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} with, {} without", self.test, self.with, self.without)
    }
}

/// The verdict on one mutant under one profile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    pub verdict: Verdict,
    /// False when confirmation was skipped, or nothing was settled.
    pub confirmed: bool,
    /// Tests shown to fail more often with the mutant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub killers: Vec<Evidence>,
    /// Tests that failed with the mutant, but not beyond chance.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flaky: Vec<Evidence>,
    /// For a survivor: its passes rule out, at 95%, a kill rate above this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_out: Option<f64>,
    /// Notes for the report, such as why there is no verdict and what would give one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The passes made with this mutant or its canary.
    pub passes: Vec<PassId>,
    /// The controls that were interleaved with them. Tallies also count the shared ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub controls: Vec<PassId>,
}

impl Judgement {
    /// A judgement that rests on no pass, such as `not-applied` or `unviable`.
    pub fn unmeasured(verdict: Verdict, note: impl Into<String>) -> Self {
        Self {
            verdict,
            confirmed: false,
            killers: Vec::new(),
            flaky: Vec::new(),
            rules_out: None,
            notes: vec![note.into()],
            passes: Vec::new(),
            controls: Vec::new(),
        }
    }
}
