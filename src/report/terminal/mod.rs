//! A summary as text for a terminal.

mod findings;
mod probe;
mod rate;
mod rehearsal;
mod score;

use super::describe::hunt::results;
use super::style::{Lines, PLAIN};
use crate::summary::Summary;

pub use score::Table;

/// The whole report. `verbose` gives every row and finding of a score.
pub fn render(summary: &Summary, verbose: bool) -> String {
    let Summary::Score(score) = summary else { return closing(summary, None) };
    let mutants = score.rows.chunk_by(|one, next| one.mutant == next.mutant);
    let table = Table::new(&score.context.start, mutants.map(|it| &*it[0].definition), verbose);
    let mut lines = vec![table.heading()];
    lines.extend(score.rows.iter().filter_map(|row| table.row(row)));
    lines.push(closing(summary, Some(&table)));
    lines.join("\n")
}

/// The lines that end a run. They omit a score's rows, which `table` gave as each one finished.
pub fn closing(summary: &Summary, table: Option<&Table>) -> String {
    let mut lines = Lines::default();
    match summary {
        Summary::Score(summary) => score::closing(summary, table, &mut lines),
        Summary::Rate(summary) => rate::closing(summary, &mut lines),
        Summary::Hunt(hunt) => lines.add_styled(&results(hunt, summary.conclusion()).terminal()),
        Summary::Probe(summary) => probe::closing(summary, &mut lines),
        Summary::Rehearsal(summary) => rehearsal::closing(summary, &mut lines),
    }
    lines.add(PLAIN, format_args!("archive: {}", summary.context().archive));
    lines.finish()
}
