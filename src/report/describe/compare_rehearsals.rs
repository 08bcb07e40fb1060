//! The sections that only a comparison of rehearsals has: times, failures and redone work.

use super::rehearsal::tone;
use crate::archive::event::rehearsal::DrillVerdict;
use crate::model::some_of;
use crate::report::document::{Block, Cell, Document};
use crate::report::words::rehearsal::recovery;
use crate::summary::compare::{Comparison, DrillPair, Row};
use crate::summary::rehearsal::DrillRow;

/// `change` gives the cell that says how a row changed.
pub fn sections(document: &mut Document, comparison: &Comparison, change: fn(&Row) -> Cell) {
    let pairs = || comparison.rows.iter().filter_map(|row| Some((row, row.drill.as_ref()?)));
    let before = failures(pairs().filter_map(|(_, pair)| pair.before.as_ref()));
    document.section("Failures before", before);
    let after = failures(pairs().filter_map(|(_, pair)| pair.after.as_ref()));
    document.section("Failures after", after);

    let rows = pairs().filter_map(|(row, pair)| redone(&row.name, pair)).collect();
    let table = Block::Table { columns: vec!["row", "before", "after"], rows };
    document.section("Redone work: finished outputs rewritten or deleted", table);

    let cells = |(row, pair): (&Row, &DrillPair)| {
        let mut cells = vec![Cell::code(&row.name)];
        cells.extend(
            [&pair.before, &pair.after].into_iter().flat_map(|side| outcome(side.as_ref())),
        );
        cells.push(change(row));
        cells
    };
    let columns = vec!["row", "before", "recovery", "after", "recovery", "change"];
    document.section("Rows", Block::Table { columns, rows: pairs().map(cells).collect() });
}

fn outcome(row: Option<&DrillRow>) -> [Cell; 2] {
    let Some(row) = row else { return ["not run".into(), Cell::default()] };
    let mut verdict = row.verdict.to_string();
    if row.trials > 1 {
        verdict += &format!(" ({} of {} passed)", row.passed, row.tally().ran);
    }
    [Cell::toned(verdict, tone(row.verdict)), recovery(row).unwrap_or_default().into()]
}

fn failures<'a>(side: impl Iterator<Item = &'a DrillRow>) -> Block {
    let mut rows = Vec::new();
    for row in side.filter(|row| row.verdict == DrillVerdict::Fail) {
        for unmet in row.requirements.iter().filter(|requirement| requirement.ok == Some(false)) {
            rows.push(vec![Cell::code(&row.name), (&unmet.name).into(), (&unmet.detail).into()]);
        }
    }
    Block::Table { columns: vec!["row", "unmet requirement", "seen"], rows }
}

/// `None` if neither side redid anything.
fn redone(name: &str, pair: &DrillPair) -> Option<Vec<Cell>> {
    let harmed = |row: &Option<DrillRow>| {
        let outputs = row.as_ref()?.accounting.as_ref()?;
        Some([outputs.rewritten.as_slice(), &outputs.deleted].concat())
    };
    let sides = [&pair.before, &pair.after].map(harmed);
    let any = sides.iter().flatten().any(|names| !names.is_empty());
    let [before, after] = sides.map(|names| match names {
        None => "not measured".into(),
        Some(names) if names.is_empty() => "0".into(),
        Some(names) => format!("{}: {}", names.len(), some_of(&names)).into(),
    });
    any.then(|| vec![Cell::code(name), before, after])
}
