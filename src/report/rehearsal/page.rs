//! A rehearsal as a document, and the plan of one that has not run.

use super::{AS_YOU, facts, headline, limits, met, pass_rate, recovery, remarks, tone};
use crate::archive::event::rehearsal::{Requirement, Setting};
use crate::model::counted;
use crate::report::describe;
use crate::report::document::{Block, Cell, Document, Tone};
use crate::summary::rehearsal::{DrillRow, Rehearsal};

pub fn document(rehearsal: &Rehearsal) -> Document {
    let Rehearsal { context, setting, rows } = rehearsal;
    let title = format!("rehearse · {}", headline(rehearsal));
    let mut document = Document::new(title, tone(rehearsal.verdict()));
    describe::caveats(&mut document, context);
    document.push(Block::Caveat(limits(rehearsal).into()));
    let mut columns = vec!["row", "verdict", "recovery"];
    columns.extend((setting.trials > 1).then_some("pass rate"));
    document.push(Block::Table { columns, rows: rows.iter().map(overview).collect() });
    document.section("Setting", Block::Facts(facts(setting)));
    for row in rows {
        document.push(Block::Heading(format!("{}: {}", row.name, row.verdict)));
        if !row.requirements.is_empty() {
            let rows = row.requirements.iter().map(requirement).collect();
            document.push(Block::Table { columns: vec!["met", "requirement", "seen"], rows });
        }
        document.blocks.extend(remarks(row).into_iter().map(Block::Text));
    }
    describe::provenance(&mut document, context);
    document
}

fn overview(row: &DrillRow) -> Vec<Cell> {
    let verdict = Cell::toned(row.verdict.to_string(), tone(row.verdict));
    let mut cells = vec![Cell::code(&row.name), verdict, recovery(row).unwrap_or_default().into()];
    cells.extend(pass_rate(row).map(Cell::from));
    cells
}

fn requirement(requirement: &Requirement) -> Vec<Cell> {
    let met = Cell::toned(met(requirement), tone(requirement.verdict()));
    vec![met, requirement.name.as_str().into(), requirement.detail.as_str().into()]
}

pub fn plan(setting: &Setting) -> Document {
    let mut document = Document::new("rehearse · dry run", Tone::Plain);
    document.push(Block::Facts(facts(setting)));
    document.push(Block::Caveat(AS_YOU.into()));
    let heading = format!("{} of each", counted(setting.trials, "trial"));
    document.section(heading, Block::List(setting.planned.clone()));
    document
}
