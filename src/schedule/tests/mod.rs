//! The real scheduler against simulated suites.

mod jobs;
mod kills;
mod narrowing;
pub mod notation;
mod orders;
mod script;
mod simulation;
mod suite;
mod survivors;
mod trials;

use crate::model::{Judgement, Verdict};
use suite::Moment;

/// A steady suite in which this test kills every mutant.
fn killed_by(killer: usize) -> impl Fn(Moment, usize) -> bool {
    move |moment, test| test == killer && moment.mutant().is_some()
}

#[track_caller]
fn assert_row(row: &Judgement, verdict: Verdict, note: &str) {
    assert_eq!(row.verdict, verdict, "{row:#?}");
    assert!(row.notes.iter().any(|said| said.contains(note)), "no note {note:?} in {row:#?}");
}

fn killers(row: &Judgement) -> Vec<&str> {
    row.killers.iter().map(|killer| &*killer.test.name).collect()
}
