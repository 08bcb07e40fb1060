//! Puts the killers from earlier scores first, and records this score's killers for later ones.

use std::collections::HashMap;

use anyhow::Result;

use super::Scoring;
use crate::measure::Setup;
use crate::measure::batch::{Batch, State};
use crate::measure::history::Killers;
use crate::model::Verdict;
use crate::mutant::Named;
use crate::summary::ScoreSummary;

/// Has each mutant's last killers tried first, unless its author named some.
pub fn hint(batch: &mut Batch, killers: &Killers) {
    for index in &batch.share {
        let entry = &mut batch.entries[*index];
        if let State::Open(candidate) = &mut entry.state
            && !candidate.declared
            && let Some(tests) = killers.get(&entry.mutant.name)
        {
            candidate.try_first.clone_from(tests);
        }
    }
}

/// Writes each confirmed killer into its mutant's file, and gives the files that changed.
pub fn record_killers<'a>(
    setup: &Setup,
    scoring: &'a Scoring<'_>,
    summary: &ScoreSummary,
) -> Result<Vec<&'a Named>> {
    let mut killers = HashMap::new();
    for row in summary.rows.iter().filter(|row| row.verdict == Verdict::Killed && row.confirmed) {
        if let Some(killer) = row.evidence.iter().find(|killer| !killer.test.is_suite()) {
            killers.entry(&row.mutant).or_insert_with(|| killer.test.to_string());
        }
    }
    let mut changed = Vec::new();
    for named in &scoring.named {
        if let Some(killer) = killers.remove(&named.name)
            && named.record_killers(setup.repo.root(), &[killer])?
        {
            changed.push(named);
        }
    }
    Ok(changed)
}
