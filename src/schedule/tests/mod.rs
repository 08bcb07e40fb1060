//! The real scheduler against simulated suites.

mod canaries;
mod costs;
mod crashes;
mod flakes;
mod hints;
mod ids;
mod jobs;
mod kills;
mod missing_tests;
mod narrowing;
pub mod notation;
mod options;
mod red_controls;
mod scenario;
mod simulation;
mod suite;
mod survivors;
mod trials;
mod unmeasured;

use crate::model::{Judgement, Subject, Verdict};
use suite::Moment;

/// The first mutant, which in most tests is the only one.
const MUTANT: Subject = Subject::Mutant(0);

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

fn flaky(row: &Judgement) -> Vec<&str> {
    row.flaky.iter().map(|flaky| &*flaky.test.name).collect()
}
