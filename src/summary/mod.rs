//! Folds over events: rows, rates, comparisons and gates. Live output uses the same folds, so it
//! cannot disagree with the archive.

mod argv;
pub mod compare;
mod context;
pub mod history;
pub mod hunt;
pub mod probe;
pub mod rate;
pub mod rehearsal;
pub mod score;

use std::path::Path;

use anyhow::Result;

use crate::archive::Archive;
use crate::archive::event::{Event, Kind, Outcome, PassEvent, Start};

pub use context::Context;
pub use rate::{RateRow, RateSummary};
pub use rehearsal::Rehearsal;
pub use score::{ScoreRow, ScoreSummary};

#[derive(Debug)]
pub enum Summary {
    Score(ScoreSummary),
    Rate(RateSummary),
    Hunt(hunt::HuntSummary),
    Probe(probe::ProbeSummary),
    Rehearsal(Rehearsal),
}

/// The overall result of a run. A later variant takes precedence over an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conclusion {
    AsExpected,
    NoVerdict,
    Finding,
}

impl Conclusion {
    pub fn word(self) -> &'static str {
        match self {
            Self::AsExpected => "PASS",
            Self::NoVerdict => "NO VERDICT",
            Self::Finding => "FAIL",
        }
    }
}

impl Summary {
    pub fn read(archive: &Archive) -> Result<Self> {
        let mut fold = Fold::new(archive.dir(), archive.start());
        archive.for_each(&mut |event| {
            fold.take(event);
            Ok(())
        })?;
        Ok(fold.finish())
    }

    pub fn context(&self) -> &Context {
        match self {
            Self::Score(summary) => &summary.context,
            Self::Rate(summary) => &summary.context,
            Self::Hunt(summary) => &summary.context,
            Self::Probe(summary) => &summary.context,
            Self::Rehearsal(summary) => &summary.context,
        }
    }

    pub fn conclusion(&self) -> Conclusion {
        let rows = match self {
            Self::Score(summary) => summary.conclusion(),
            Self::Rate(summary) => summary.conclusion(),
            Self::Hunt(summary) => summary.conclusion(),
            Self::Probe(summary) => summary.conclusion(),
            Self::Rehearsal(summary) => rehearsal::conclusion(&summary.rows),
        };
        if self.context().complete() { rows } else { rows.max(Conclusion::NoVerdict) }
    }
}

/// Takes an archive's events in order, each chain's `Start` included.
pub struct Fold {
    context: Context,
    rows: Rows,
}

enum Rows {
    Score(score::Fold),
    Rate(rate::Fold),
    Hunt(hunt::Fold),
    Probe(probe::Fold),
    Rehearsal(rehearsal::Fold),
}

impl Fold {
    /// `start` opens the archive's own chain, which comes after those it carries.
    pub fn new(archive: &Path, start: &Start) -> Self {
        let rows = match start.kind {
            Kind::Score => Rows::Score(score::Fold::default()),
            Kind::Rate => Rows::Rate(rate::Fold::default()),
            Kind::Hunt => Rows::Hunt(hunt::Fold::default()),
            Kind::Probe => Rows::Probe(probe::Fold::default()),
            Kind::Rehearse => Rows::Rehearsal(rehearsal::Fold::default()),
        };
        Self { context: Context::new(archive, start), rows }
    }

    /// Returns the row that the event completes, if it is a verdict.
    pub fn take(&mut self, event: Event) -> Option<&ScoreRow> {
        self.context.take(&event);
        match &mut self.rows {
            Rows::Score(fold) => return fold.take(event),
            Rows::Rate(fold) => fold.take(event),
            Rows::Hunt(fold) => fold.take(event),
            Rows::Probe(fold) => fold.take(event),
            Rows::Rehearsal(fold) => fold.take(event),
        }
        None
    }

    /// The mutants of a score whose rows need a verdict at the base of the change.
    pub fn awaiting_base(&self) -> Vec<String> {
        if let Rows::Score(fold) = &self.rows { fold.awaiting_base() } else { Vec::new() }
    }

    pub fn finish(self) -> Summary {
        match self.rows {
            Rows::Score(fold) => Summary::Score(fold.finish(self.context)),
            Rows::Rate(fold) => Summary::Rate(fold.finish(self.context)),
            Rows::Hunt(fold) => Summary::Hunt(fold.finish(self.context)),
            Rows::Probe(fold) => Summary::Probe(fold.finish(self.context)),
            Rows::Rehearsal(fold) => Summary::Rehearsal(fold.finish(self.context)),
        }
    }
}

/// The reason that a row gives for a void pass. The full cause is reported when the run ends.
pub const VOID: &str = "the tree changed during the pass";

/// Why a pass measured nothing.
fn why_no_result(pass: &PassEvent) -> Option<String> {
    if pass.outcome == Outcome::Void { Some(VOID.into()) } else { pass.detail.clone() }
}

/// The most frequent key; of several, the largest.
fn most_frequent<K: Ord + Copy>(counts: &std::collections::BTreeMap<K, u64>) -> Option<K> {
    counts.iter().max_by_key(|(key, count)| (**count, **key)).map(|(key, _)| *key)
}

/// A running mean.
#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    fn add(&mut self, value: Option<f64>) {
        if let Some(value) = value {
            self.sum += value;
            self.count += 1;
        }
    }

    fn value(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}
