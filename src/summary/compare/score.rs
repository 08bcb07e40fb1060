//! Two scores, mutant by mutant.

use std::collections::BTreeMap;

use anyhow::Result;

use super::facts::{Fact, Pairing};
use super::{Change, Row};
use crate::summary::{ScoreRow, ScoreSummary};

pub(super) fn compare(
    before: &ScoreSummary,
    after: &ScoreSummary,
) -> Result<(Vec<Fact>, Vec<Row>)> {
    let sides = [before, after];
    let pairing = Pairing::new(sides.map(|side| &side.context))?;
    let mut rows = Vec::new();
    for &pair in &pairing.pairs {
        let mut mutants = BTreeMap::<&str, [Option<&ScoreRow>; 2]>::new();
        for (side, summary) in sides.iter().enumerate() {
            let profile = &summary.controls[pair[side]].profile;
            for row in summary.rows.iter().filter(|row| row.profile == *profile) {
                mutants.entry(&row.mutant).or_default()[side] = Some(row);
            }
        }
        rows.extend(mutants.into_iter().map(|(name, [before, after])| Row {
            name: name.to_owned(),
            profile: pairing.label(pair),
            before: before.map(|row| row.verdict.to_string()),
            after: after.map(|row| row.verdict.to_string()),
            change: change(before, after),
            rate: None,
            note: note(before, after),
            drill: None,
        }));
    }
    let mut facts = pairing.facts(|side, profile| sides[side].controls[profile].tests);
    let quick =
        sides.map(|side| side.context.start.settings.score.as_ref().is_some_and(|p| p.quick));
    if quick.contains(&true) {
        let kills = quick.map(|quick| if quick { "not confirmed" } else { "confirmed" }.to_owned());
        facts.push(Fact::held("kills", kills));
    }
    Ok((facts, rows))
}

fn fails(row: &ScoreRow) -> bool {
    row.is_unexpected_survivor() || row.is_unexpected_kill()
}

fn change(before: Option<&ScoreRow>, after: Option<&ScoreRow>) -> Change {
    let Some(after) = after else { return Change::Removed };
    if after.lacks_verdict() {
        return Change::NoVerdict;
    }
    let Some(before) = before else {
        return if fails(after) { Change::Regressed } else { Change::Added };
    };
    let (was, is) = (before.verdict, after.verdict);
    let judged = is.is_detected() || is.is_survivor();
    let stands = was.is_detected() == is.is_detected() && was.is_survivor() == is.is_survivor();
    match (fails(before), fails(after)) {
        (true, true) => Change::StillFailing,
        (false, true) => Change::Regressed,
        // Writing `Expect: survived` does not hide that a test used to catch the mutant.
        (false, false) if was.is_detected() && is.is_survivor() => Change::Regressed,
        (true, false) if stands => Change::Accepted,
        (_, false) if stands => Change::Same,
        // A generated mutant that no longer builds counts as removed.
        (_, false) if !judged => Change::Removed,
        (true, false) => Change::Fixed,
        (false, false) if was.is_survivor() => Change::Fixed,
        (false, false) => Change::Added,
    }
}

fn note(before: Option<&ScoreRow>, after: Option<&ScoreRow>) -> Option<String> {
    let after = after?;
    let changed_lines = |row: &ScoreRow| -> Vec<String> {
        let lines = row.definition.diff.lines().filter(|line| line.starts_with(['+', '-']));
        lines.map(|line| line.split_whitespace().collect()).collect()
    };
    let mut notes = Vec::from_iter(after.evidence.first().map(ToString::to_string));
    if let Some(before) = before {
        if before.expected != after.expected {
            notes.push(format!("now marked Expect: {}", after.expected));
        }
        let [was, is] = [before, after].map(changed_lines);
        if !was.is_empty() && !is.is_empty() && was != is {
            notes.push("the mutant itself changed".into());
        }
    }
    (!notes.is_empty()).then(|| notes.join(" · "))
}
