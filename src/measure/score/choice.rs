//! The named mutants that the names and the diff leave, and what generated ones are chosen by.

use anyhow::Result;

use super::Scoring;
use crate::measure::Setup;
use crate::measure::changes::Changes;
use crate::measure::harness::Harness;
use crate::measure::history::Killers;
use crate::measure::named::{self, Anchored};
use crate::model::TestId;
use crate::mutant::Named;

pub struct Choice {
    pub named: Vec<Anchored>,
    pub changes: Option<Changes>,
    /// Those that have a say in the choice. Every shard must choose the same mutants, so a shard
    /// has only the baseline's, whatever its own machine has seen before.
    pub killers: Killers,
}

/// The caller holds the lock.
pub fn choose(setup: &Setup, scoring: &Scoring) -> Result<Choice> {
    let mut named = named::anchor(setup, &scoring.named)?;
    let baseline = scoring.baseline.as_ref().map(Killers::of_baseline);
    let baseline = baseline.transpose()?.unwrap_or_default();
    let killers = if setup.shard.is_some() { baseline } else { baseline.with_recent(setup) };
    let Some(diff) = &scoring.diff else { return Ok(Choice { named, changes: None, killers }) };

    let declared = named.iter().flat_map(Anchored::declared_killers);
    let earlier = named.iter().filter_map(|mutant| killers.get(&mutant.named.name));
    let known: Vec<TestId> = declared.chain(earlier.flatten().cloned()).collect();
    let targets = scoring.named.iter().flat_map(Named::targets).collect();
    let harness = Harness::new(&setup.suite.command.to_string(), targets);
    let changes = Changes::read(&setup.repo, diff, &known, &harness)?;
    named.retain(|mutant| mutant.affected_by(&changes, &killers));
    Ok(Choice { named, changes: Some(changes), killers })
}
