//! The first event of a chain: what was run, on which tree, where and how.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Condition, ConditionSet, IsolationMode};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Start {
    pub format: u32,
    /// The version of truekill.
    pub tool: String,
    pub kind: Kind,
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// The command line, beginning with `truekill`.
    pub argv: Vec<String>,
    pub settings: Settings,
    /// Absent outside a git repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<Tree>,
    pub machine: Machine,
    /// How the passes were isolated from the work tree. Absent if no isolation was needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub isolation: Option<IsolationRecord>,
    /// A hash of the working bytes, mutants, toolchain and settings, without shard and output.
    /// Chains can be resumed, merged or reused only when their fingerprints are equal.
    pub fingerprint: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// The runs were read from saved logs, not made by truekill.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
    /// Written by `merge`: this chain measured nothing, and only joins the ones that it carries.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub merged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Score,
    Rate,
    Hunt,
    Probe,
    Rehearse,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Score => "score",
            Self::Rate => "rate",
            Self::Hunt => "hunt",
            Self::Probe => "probe",
            Self::Rehearse => "rehearse",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct IsolationRecord {
    /// Never `auto`.
    pub mode: IsolationMode,
    pub why: String,
    /// The paths that passes could really write.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writable: Vec<String>,
}

impl fmt::Display for IsolationRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.mode, self.why)?;
        if self.writable.is_empty() {
            return Ok(());
        }
        write!(f, "; writable: {}", self.writable.join(", "))
    }
}

/// Shard `index` of `of`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    pub index: u32,
    pub of: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tree {
    pub commit: String,
    pub tree: String,
    /// Files that differed from the commit.
    pub dirty: Vec<String>,
}

#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Machine {
    pub host: String,
    pub os: String,
    pub arch: String,
    pub cpu: String,
    pub cores: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The test command, as one would type it in a shell.
    pub command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// How the output was read: `auto`, a runner's name, `junit`, `regex` or `exit`.
    pub format: String,
    pub seed: u64,
    pub jobs: u32,
    /// The time limit in seconds, unless it was derived from the controls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    pub profiles: Vec<ProfileRecord>,
    /// Known flakes and their tolerated rates.
    pub flaky: BTreeMap<String, f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<ScorePlan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<RatePlan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hunt: Option<super::hunt::HuntPlan>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProfileRecord {
    pub name: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Busy loops.
    pub load: u32,
    /// The busy loops per core, if the load was given per core.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_per_core: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpus: Option<u32>,
    /// The cores that were asked for, if the machine had fewer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpus_asked: Option<u32>,
    /// The profile's conditions, except the load and the cores.
    #[serde(skip_serializing_if = "ConditionSet::is_empty")]
    pub conditions: ConditionSet,
    /// The profile that this one varies, by its load or its revision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The commit measured instead of the working tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
}

impl ProfileRecord {
    /// The profile's conditions, including the load and the cores.
    pub fn all_conditions(&self) -> ConditionSet {
        let load = (self.load > 0).then_some((Condition::Load, self.load));
        let cpus = self.cpus.map(|cpus| (Condition::Cpus, cpus));
        self.conditions.and(&load.into_iter().chain(cpus).collect())
    }

    /// The profile with just these conditions.
    pub fn under(&self, all: &ConditionSet) -> Self {
        Self {
            load: all.get(Condition::Load).unwrap_or(0),
            cpus: all.get(Condition::Cpus),
            conditions: all.without(Condition::Load).without(Condition::Cpus),
            ..self.clone()
        }
    }
}

impl Settings {
    /// The settings without those that depend on the number of cores, which may differ between
    /// shards.
    pub fn on_any_machine(&self) -> Self {
        let mut settings = Self { jobs: 0, ..self.clone() };
        for profile in &mut settings.profiles {
            profile.cpus = profile.cpus_asked.take().or(profile.cpus);
            if profile.load_per_core.is_some() {
                profile.load = 0;
            }
        }
        settings
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ScorePlan {
    pub alpha: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passes: Option<u32>,
    pub max_passes: u32,
    /// Confirmation was skipped.
    pub quick: bool,
    /// Run by `prove`.
    pub prove: bool,
    /// How many mutants there were before a diff or a name selected some. Shards do not count.
    pub catalogue: u64,
    /// How many mutants were not made because they are noise, by kind.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub noise: BTreeMap<String, u64>,
    /// The id of the archive whose survivors alone were judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub survivors_of: Option<String>,
    /// The Cargo arguments that chose the packages and features of generated mutants.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cargo_args: Vec<String>,
    /// If a change chose the mutants: its merge base, or `diff` and a hash of the given diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// Gate: the lowest share of mutants, from 0 to 1, that must be detected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_score: Option<f64>,
    /// Gate: the mutants that already survived in the baseline archive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RatePlan {
    pub stop: Stop,
    /// A red run is the hoped-for result.
    pub expect_red: bool,
    /// The tests that the runs were narrowed to.
    pub tests: Vec<String>,
    /// The revision since which the tests in `tests` were added or altered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The mutant applied during every run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutant: Option<String>,
    pub shuffle: bool,
}

/// When a rate stops. Only a fixed number of runs gives an exact interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "rule", rename_all = "kebab-case")]
pub enum Stop {
    Runs { runs: u64 },
    RuleOut { rate: f64, runs: u64 },
    UntilRed { at_most: Option<u64> },
    For { seconds: f64 },
}

impl Default for Stop {
    fn default() -> Self {
        Self::Runs { runs: 20 }
    }
}
