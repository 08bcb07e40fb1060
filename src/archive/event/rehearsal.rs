//! The events of a rehearsal.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::LogRef;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "step", rename_all = "kebab-case")]
pub enum RehearsalEvent {
    Setting(Box<Setting>),
    Trial(Box<Trial>),
}

/// What was rehearsed, and what the job was not given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Setting {
    pub label: Option<String>,
    pub command: String,
    pub resume_command: Option<String>,
    pub project: String,
    /// The glob that the job's outputs match.
    pub outputs: String,
    /// The number of outputs expected. 0 in a plan where they are still to be counted.
    pub expect_outputs: u64,
    /// The phases and drills asked for.
    pub planned: Vec<String>,
    /// The number of trials of each phase or drill.
    pub trials: u32,
    /// Busy loops beside each run.
    pub load: u32,
    pub left_out: LeftOut,
    /// How many credential variables were removed from the job's environment.
    pub scrubbed_variables: u64,
    pub watched: Vec<String>,
}

/// Paths of the project that its copies lack.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LeftOut {
    pub credential_files: Vec<String>,
    pub symlinks: Vec<String>,
    /// Outputs and state of an earlier run, which would leave the job nothing to do.
    pub earlier_work: Vec<String>,
    /// Version control data, special files and what `--exclude` names.
    pub other: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DrillVerdict {
    Pass,
    Fail,
    Unproven,
}

impl DrillVerdict {
    /// Combines verdicts: the whole fails if any part fails, and passes only if there are parts and
    /// all pass.
    pub fn of_all(parts: impl IntoIterator<Item = Self>) -> Self {
        let worst = parts.into_iter().max_by_key(|part| match part {
            Self::Pass => 0,
            Self::Unproven => 1,
            Self::Fail => 2,
        });
        worst.unwrap_or(Self::Unproven)
    }
}

impl fmt::Display for DrillVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Unproven => "unproven",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Requirement {
    pub name: String,
    /// Null when the requirement could not be measured.
    pub ok: Option<bool>,
    /// What was seen.
    pub detail: String,
}

impl Requirement {
    pub fn new(name: &str, ok: impl Into<Option<bool>>, detail: impl Into<String>) -> Self {
        Self { name: name.to_owned(), ok: ok.into(), detail: detail.into() }
    }

    pub fn verdict(&self) -> DrillVerdict {
        match self.ok {
            Some(true) => DrillVerdict::Pass,
            Some(false) => DrillVerdict::Fail,
            None => DrillVerdict::Unproven,
        }
    }
}

/// What became of each output. Every output is in exactly one list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Accounting {
    pub carried_over: Vec<String>,
    pub new: Vec<String>,
    /// Finished, then written again, with the same bytes or not.
    pub rewritten: Vec<String>,
    pub deleted: Vec<String>,
}

/// One phase or drill, carried out once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    pub name: String,
    /// Counted from 1.
    pub number: u32,
    pub verdict: DrillVerdict,
    /// From the start of the run that had to cope with the fault to its successful end.
    pub recovery_seconds: Option<f64>,
    pub requirements: Vec<Requirement>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accounting: Option<Accounting>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The output of each process, by its part in the drill.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub logs: BTreeMap<String, LogRef>,
}

impl Trial {
    /// Trial number 1, with only a verdict and its requirements.
    pub fn once(name: &str, verdict: DrillVerdict, requirements: Vec<Requirement>) -> Self {
        Self {
            name: name.to_owned(),
            number: 1,
            verdict,
            recovery_seconds: None,
            requirements,
            accounting: None,
            notes: Vec::new(),
            logs: BTreeMap::new(),
        }
    }
}
