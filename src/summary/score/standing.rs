//! What a row means to the reader, in the terms of the score's headline.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::{ScoreRow, ScoreSummary};
use crate::model::{Expectation, Verdict};

/// The variants are in order of urgency, the most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standing {
    LostKill,
    /// An unexpected survivor that is not in a baseline.
    Survivor,
    InBaseline,
    UnexpectedKill,
    NoVerdict,
    /// The mutant survived before the change too.
    AtBase,
    KnownSurvivor,
    Detected,
    NotBuilt,
}

/// One file's rows. Known survivors are outside the score, and so outside these counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileTotals {
    pub detected: u64,
    pub survivors: u64,
    /// How many of the survivors no test reaches.
    pub uncovered: u64,
    pub no_verdict: u64,
}

impl FileTotals {
    pub fn score(&self) -> Option<f64> {
        let all = self.detected + self.survivors;
        (all > 0).then(|| self.detected as f64 / all as f64)
    }
}

impl ScoreSummary {
    /// The rows in their own order, each with its standing.
    pub fn standings(&self) -> Vec<(Standing, &ScoreRow)> {
        let new: HashSet<&str> = self.new_survivors().iter().map(|row| &*row.mutant).collect();
        let standing = |row: &ScoreRow| match row {
            row if row.is_gap() && !new.contains(&*row.mutant) => Standing::InBaseline,
            row if row.is_lost_kill() => Standing::LostKill,
            row if row.is_gap() => Standing::Survivor,
            row if row.is_unexpected_kill() => Standing::UnexpectedKill,
            row if row.lacks_verdict() => Standing::NoVerdict,
            row if row.is_unexpected_survivor() => Standing::AtBase,
            row if row.verdict.is_survivor() => Standing::KnownSurvivor,
            row if row.verdict.is_detected() => Standing::Detected,
            _ => Standing::NotBuilt,
        };
        self.rows.iter().map(|row| (standing(row), row)).collect()
    }

    pub fn by_urgency(&self) -> Vec<(Standing, &ScoreRow)> {
        let mut rows = self.standings();
        rows.sort_by_key(|(standing, _)| *standing);
        rows
    }

    /// The lowest score first, and among equals the most survivors. Files with no score come last.
    pub fn by_file(&self) -> Vec<(&str, FileTotals)> {
        let mut files = BTreeMap::<&str, FileTotals>::new();
        for row in &self.rows {
            let totals = files.entry(&row.file).or_default();
            let counts = row.expected == Expectation::Killed;
            totals.detected += u64::from(counts && row.verdict.is_detected());
            totals.survivors += u64::from(row.is_unexpected_survivor());
            totals.uncovered += u64::from(counts && row.verdict == Verdict::Uncovered);
            totals.no_verdict += u64::from(row.lacks_verdict());
        }
        let mut files = Vec::from_iter(files);
        let score = |totals: &FileTotals| totals.score().unwrap_or(f64::INFINITY);
        let left = |totals: &FileTotals| Reverse((totals.survivors, totals.no_verdict));
        files.sort_by(|(_, a), (_, b)| score(a).total_cmp(&score(b)).then(left(a).cmp(&left(b))));
        files
    }
}
