//! What each kind of result says, as a document.

pub mod compare;
mod compare_rehearsals;
mod context;
pub mod history;
pub mod hunt;
mod probe;
pub mod rate;
mod rate_cards;
pub mod rehearsal;
pub mod score;

use super::document::{Document, Medium};
use crate::summary::Summary;

/// The document never holds the archive's path, so a quoted report verifies in every clone.
pub fn describe(summary: &Summary) -> Document {
    describe_for(Medium::Text, summary)
}

pub fn describe_for(medium: Medium, summary: &Summary) -> Document {
    match summary {
        Summary::Score(score) => score::describe(score, medium),
        Summary::Rate(rate) => rate::describe(rate, summary.conclusion(), medium),
        Summary::Hunt(hunt) => hunt::describe(hunt, summary.conclusion()),
        Summary::Probe(probe) => probe::describe(probe),
        Summary::Rehearsal(rehearsal) => rehearsal::describe(rehearsal, medium),
    }
}
