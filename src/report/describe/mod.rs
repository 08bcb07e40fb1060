//! What each kind of result says, as a document.

pub mod compare;
mod compare_rehearsals;
mod context;
pub mod history;
mod probe;
pub mod rate;
pub mod rehearsal;
pub mod score;

use super::document::Document;
use crate::summary::Summary;

/// The document never holds the archive's path, so a quoted report verifies in every clone.
pub fn describe(summary: &Summary) -> Document {
    match summary {
        Summary::Score(score) => score::describe(score),
        Summary::Rate(rate) => rate::describe(rate, summary.conclusion()),
        Summary::Probe(probe) => probe::describe(probe),
        Summary::Rehearsal(rehearsal) => rehearsal::describe(rehearsal),
    }
}
