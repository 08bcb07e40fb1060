//! A request for one pass: what the scheduler asks of an executor.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TestId;

/// Names a pass within its archive. It never depends on the order of completion.
pub type PassId = u64;

/// Which code a pass tests. A mutant is given by its index in the run's list of mutants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Control,
    Mutant(usize),
    /// The mutant's target, broken on purpose to show that the suite loads it.
    Canary(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Selection {
    Whole,
    /// These tests, in this order where the runner lets us choose.
    Only(Arc<[TestId]>),
}

/// Why a pass was run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// A pass with no mutant, to compare with.
    Control,
    /// A pass with the mutant that looks for failing tests. If none fails, it counts towards
    /// survival.
    Search,
    /// A further pass that checks whether the mutant really causes a failure that a search found.
    Confirm,
    Canary,
    /// One run of a rate.
    Rate,
    /// A rerun that looks for the cause of a flake. It counts towards no rate.
    Diagnose,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub id: PassId,
    pub subject: Subject,
    /// Index in the run's list of profiles.
    pub profile: usize,
    pub selection: Selection,
    pub purpose: Purpose,
    pub seed: u64,
    /// The executor may leave the remaining tests unrun once one has failed.
    pub stop_at_failure: bool,
}
