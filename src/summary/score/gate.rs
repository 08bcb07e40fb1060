//! Totals over a score's rows, and whether they pass its gates.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{ScoreRow, ScoreSummary};
use crate::archive::event::ScorePlan;
use crate::model::{Expectation, Verdict, counted};
use crate::summary::Conclusion;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Totals {
    /// Mutants that got a verdict, and how many there were to choose from.
    pub judged: usize,
    pub of: u64,
    /// Rows by verdict.
    pub verdicts: BTreeMap<Verdict, u64>,
    /// Of the rows expected to be killed: how many were detected, and how many survived.
    pub detected: u64,
    pub survivors: u64,
    /// `detected / (detected + survivors)`, or null.
    pub score: Option<f64>,
    /// How many mutants were not made because they are noise, by kind.
    pub noise: BTreeMap<String, u64>,
    /// For a partial score: the id of the archive whose survivors alone were judged.
    pub survivors_of: Option<String>,
}

impl ScoreSummary {
    fn plan(&self) -> Option<&ScorePlan> {
        self.context.start.settings.score.as_ref()
    }

    fn count(&self, wanted: impl Fn(&ScoreRow) -> bool) -> u64 {
        self.rows.iter().filter(|row| wanted(row)).count() as u64
    }

    fn judged(&self) -> usize {
        if !self.rows.iter().any(ScoreRow::is_measured) {
            return 0;
        }
        let is_judged = |row: &ScoreRow| !row.lacks_verdict() && row.verdict != Verdict::NotBuilt;
        let mutants = self.rows.chunk_by(|one, next| one.mutant == next.mutant);
        mutants.filter(|rows| rows.iter().all(is_judged)).count()
    }

    /// Whether there were mutants, but none was built and tested. That is allowed for a single
    /// shard, which may get only such mutants, and for a diff, whose unmutated lines are reported.
    pub fn built_nothing(&self) -> bool {
        let is_change = self.plan().is_some_and(|plan| plan.since.is_some());
        let was_wanted = |row: &ScoreRow| {
            row.expected == Expectation::Killed
                && !row.unchanged
                && !(is_change && row.verdict == Verdict::Unviable)
        };
        self.context.start.shard.is_none()
            && self.rows.iter().any(was_wanted)
            && !self.rows.iter().any(ScoreRow::is_measured)
    }

    pub fn totals(&self) -> Totals {
        let mut verdicts = BTreeMap::new();
        for row in &self.rows {
            *verdicts.entry(row.verdict).or_default() += 1;
        }
        let detected =
            self.count(|row| row.verdict.is_detected() && row.expected == Expectation::Killed);
        let survivors = self.count(ScoreRow::is_unexpected_survivor);
        Totals {
            judged: self.judged(),
            of: self.plan().map_or(0, |plan| plan.catalogue).max(self.mutants as u64),
            verdicts,
            noise: self.plan().map(|plan| plan.noise.clone()).unwrap_or_default(),
            survivors_of: self.plan().and_then(|plan| plan.survivors_of.clone()),
            detected,
            survivors,
            score: (detected + survivors > 0)
                .then(|| detected as f64 / (detected + survivors) as f64),
        }
    }

    /// The unexpected survivors that are not in the baseline, if there is one.
    pub fn new_survivors(&self) -> Vec<&ScoreRow> {
        let baseline = self.plan().and_then(|plan| plan.baseline.as_ref());
        let old: HashSet<&String> = baseline.into_iter().flatten().collect();
        self.rows.iter().filter(|row| row.is_gap() && !old.contains(&row.mutant)).collect()
    }

    /// The score and `--min-score`, if the score is lower. For a diff, only changed code counts.
    fn under_floor(&self) -> Option<(f64, f64)> {
        let counts =
            |row: &ScoreRow| row.is_on_changed_code() && row.expected == Expectation::Killed;
        let detected = self.count(|row| counts(row) && row.verdict.is_detected());
        let all = self.count(|row| counts(row) && row.is_measured());
        let (floor, score) = (self.plan()?.min_score?, detected as f64 / all.max(1) as f64);
        (all > 0 && score < floor - 1e-12).then_some((score, floor))
    }

    /// The unexpected survivors that fail a gate. `--min-score` or a baseline allows the others.
    pub fn failing_survivors(&self) -> Vec<&ScoreRow> {
        if self.under_floor().is_some() {
            return self.rows.iter().filter(|row| row.is_gap()).collect();
        }
        let by_floor = self.plan().is_some_and(|p| p.min_score.is_some() && p.baseline.is_none());
        self.new_survivors().into_iter().filter(|row| !by_floor || row.is_lost_kill()).collect()
    }

    /// The noun that reports use for one of the `new_survivors`.
    pub fn survivor_noun(&self) -> &'static str {
        match self.plan().and_then(|plan| plan.baseline.as_ref()) {
            Some(_) => "new survivor",
            None => "unexpected survivor",
        }
    }

    /// Why the gates fail, a phrase each. Empty when they pass.
    pub fn findings(&self) -> Vec<String> {
        let floor = self.plan().and_then(|plan| plan.min_score);
        let has_baseline = self.plan().is_some_and(|plan| plan.baseline.is_some());
        let (lost, new): (Vec<&ScoreRow>, Vec<_>) =
            self.new_survivors().into_iter().partition(|row| row.is_lost_kill());
        let mut findings = Vec::new();
        match new.len() {
            0 => {}
            new if has_baseline || floor.is_none() => {
                findings.push(counted(new, self.survivor_noun()))
            }
            _ => {}
        }
        findings.extend((!lost.is_empty()).then(|| counted(lost.len(), "lost kill")));
        if let Some((score, floor)) = self.under_floor() {
            let (score, floor) = (score * 100.0, floor * 100.0);
            let of = if self.rows.iter().any(|row| row.unchanged) {
                " of the changed lines"
            } else {
                ""
            };
            findings.push(format!("the score{of}, {score:.1}%, is under the floor of {floor:.1}%"));
        }
        match self.count(ScoreRow::is_unexpected_kill) {
            0 => {}
            killed => findings.push(format!("{} killed", counted(killed, "known survivor"))),
        }
        findings
    }

    pub(in crate::summary) fn conclusion(&self) -> Conclusion {
        if !self.findings().is_empty() {
            Conclusion::Finding
        } else if self.rows.iter().any(ScoreRow::lacks_verdict) || self.built_nothing() {
            Conclusion::NoVerdict
        } else {
            Conclusion::AsExpected
        }
    }
}
