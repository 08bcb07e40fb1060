//! A summary as text for a terminal.

mod probe;
mod rate;
mod rehearsal;
mod score;

use super::style::{Lines, PLAIN};
use crate::summary::Summary;

pub use score::Table;

/// The whole report.
pub fn render(summary: &Summary) -> String {
    match summary {
        Summary::Score(score) => {
            let mutants = score.rows.iter().map(|row| &*row.definition);
            let table = Table::new(&score.context.start, mutants, false);
            let mut lines = vec![table.heading()];
            lines.extend(score.rows.iter().filter_map(|row| table.row(row)));
            lines.push(closing(summary));
            lines.join("\n")
        }
        Summary::Rate(_) | Summary::Probe(_) | Summary::Rehearsal(_) => closing(summary),
    }
}

/// The lines that end a run. They omit a score's rows, which are printed as each one finishes.
pub fn closing(summary: &Summary) -> String {
    let mut lines = Lines::default();
    match summary {
        Summary::Score(summary) => score::closing(summary, &mut lines),
        Summary::Rate(summary) => rate::closing(summary, &mut lines),
        Summary::Probe(summary) => probe::closing(summary, &mut lines),
        Summary::Rehearsal(summary) => rehearsal::closing(summary, &mut lines),
    }
    lines.add(PLAIN, format_args!("archive: {}", summary.context().archive));
    lines.finish()
}
