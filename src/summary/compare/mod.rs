//! Two results side by side: what changed in each row, and whether they are like for like.

mod facts;
mod rate;
mod rehearsal;
mod score;

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Serialize;

use super::rate::Difference;
use super::{Conclusion, Summary};
use crate::archive::event::Kind;
use crate::model::{TestId, counted};

pub use facts::Fact;
pub use rehearsal::{DrillPair, Rehearsed};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Comparison {
    schema: &'static str,
    pub kind: Kind,
    pub headline: Headline,
    pub before: Side,
    pub after: Side,
    /// False when something in the context could alone explain a change.
    pub comparable: bool,
    /// The names of the rows with each of these changes.
    pub fixed: Vec<String>,
    pub regressed: Vec<String>,
    pub still_failing: Vec<String>,
    pub context: Vec<Fact>,
    pub rows: Vec<Row>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Headline {
    /// Each side's result.
    before: &'static str,
    after: &'static str,
    /// Such as `FAIL → PASS: 2 fixed`.
    pub text: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Side {
    pub archive: String,
    /// `PASS`, `FAIL` or `NO VERDICT`.
    pub result: &'static str,
    pub complete: bool,
    pub caveats: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Row {
    /// A mutant, a test, `(suite)` or a drill.
    pub name: String,
    /// Null when only one pair of profiles is compared.
    pub profile: Option<String>,
    /// A verdict, or failures of runs as `2/100`. Null where that side lacks the row.
    pub before: Option<String>,
    pub after: Option<String>,
    pub change: Change,
    /// The test of whether two rates differ.
    pub rate: Option<Difference>,
    pub note: Option<String>,
    /// Between rehearsals: each side's whole row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drill: Option<DrillPair>,
}

/// How a row changed. The variants are in the order in which a reader wants to see them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Regressed,
    Fixed,
    /// A rate that is shown to be lower, and is not zero.
    Improved,
    StillFailing,
    /// One side had failures and the other none, but chance could explain it.
    NotShownToDiffer,
    /// The later run has no verdict for the row, or the two cannot be compared.
    NoVerdict,
    /// The verdict stands, and is now the expected one.
    Accepted,
    Added,
    Removed,
    Same,
}

impl Change {
    pub fn words(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::Fixed => "fixed",
            Self::Improved => "improved",
            Self::StillFailing => "still failing",
            Self::NotShownToDiffer => "not shown to differ",
            Self::NoVerdict => "with no verdict",
            Self::Accepted => "accepted",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Same => "same",
        }
    }
}

impl Row {
    fn is_suite(&self) -> bool {
        TestId::named(&self.name).is_suite()
    }
}

impl Side {
    pub fn of(summary: &Summary) -> Self {
        let context = summary.context();
        Self {
            archive: context.archive.clone(),
            result: summary.conclusion().word(),
            complete: context.complete(),
            caveats: context.caveats(),
        }
    }
}

impl Comparison {
    pub fn of(before: &Summary, after: &Summary) -> Result<Self> {
        let kinds = [before, after].map(|summary| summary.context().start.kind);
        let (context, rows) = match (before, after) {
            (Summary::Score(before), Summary::Score(after)) => score::compare(before, after)?,
            (Summary::Rate(before), Summary::Rate(after)) => rate::compare(before, after)?,
            (Summary::Rehearsal(_), Summary::Rehearsal(_)) => {
                return Ok(Rehearsed::in_archive(before)?.against(Rehearsed::in_archive(after)?));
            }
            (Summary::Hunt(_), Summary::Hunt(_)) => bail!(
                "hunts are not compared: each chooses its own runs.\n  A finding gives the `rate \
                 --against` command that proves a fix."
            ),
            (Summary::Probe(_), Summary::Probe(_)) => bail!(
                "probes are not compared across archives.\n  Make the two sides variants of one \
                 probe: it interleaves them, and says whether they differ."
            ),
            _ => bail!(
                "cannot compare a {} archive with a {} archive.\n  Give two scores, two rates or \
                 two rehearsals; `truekill report --list` shows each archive's kind.",
                kinds[0],
                kinds[1]
            ),
        };
        Ok(Self::new(kinds[0], Side::of(before), Side::of(after), context, rows))
    }

    pub fn new(kind: Kind, before: Side, after: Side, context: Vec<Fact>, rows: Vec<Row>) -> Self {
        use Change::*;
        let having = |change| rows.iter().filter(move |row| row.change == change);
        let names = |change| having(change).map(|row| row.name.clone()).collect();
        let order = [Fixed, Improved, Regressed, StillFailing, NotShownToDiffer, NoVerdict];
        let counts: Vec<String> = (order.into_iter().chain([Accepted, Added, Removed]))
            .filter_map(|change| {
                Some(format!("{} {}", how_many(kind, &told(&rows, change))?, change.words()))
            })
            .collect();
        let mut text = format!("{} → {}", before.result, after.result);
        if !counts.is_empty() {
            text += &format!(": {}", counts.join(", "));
        }
        Self {
            schema: "truekill/compare/1",
            kind,
            headline: Headline { before: before.result, after: after.result, text },
            before,
            after,
            comparable: !context.iter().any(|fact| fact.incomparable),
            fixed: names(Fixed),
            regressed: names(Regressed),
            still_failing: names(StillFailing),
            context,
            rows,
        }
    }

    /// The rows that the headline counts for a change.
    pub fn told(&self, change: Change) -> Vec<&Row> {
        told(&self.rows, change)
    }

    pub fn conclusion(&self) -> Conclusion {
        if !self.regressed.is_empty() {
            Conclusion::Finding
        } else if !self.after.complete || self.rows.iter().any(|r| r.change == Change::NoVerdict) {
            Conclusion::NoVerdict
        } else {
            Conclusion::AsExpected
        }
    }
}

/// The rows with this change. The suite's row repeats those of its tests, so it is included only if
/// no other row has the change.
fn told(rows: &[Row], change: Change) -> Vec<&Row> {
    let changed = rows.iter().filter(|row| row.change == change);
    let (suite, others): (Vec<_>, Vec<_>) = changed.partition(|row| row.is_suite());
    if others.is_empty() { suite } else { others }
}

/// Counts a mutant or a test once, whatever its profiles.
fn how_many(kind: Kind, rows: &[&Row]) -> Option<String> {
    let count = BTreeSet::from_iter(rows.iter().map(|row| &row.name)).len();
    Some(match rows.first()? {
        row if row.is_suite() => "the suite".to_owned(),
        _ if kind == Kind::Rate => counted(count, "test"),
        _ => count.to_string(),
    })
}
