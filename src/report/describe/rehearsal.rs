//! A rehearsal as a document, and the plan of one that has not run.

use super::context::{caveats, provenance};
use crate::archive::event::rehearsal::{DrillVerdict, Requirement, Setting};
use crate::model::counted;
use crate::report::document::{Block, Cell, Document, Medium, Tone};
use crate::report::words::rehearsal::{
    AS_YOU, facts, headline, limits, met, pass_rate, recovery, remarks,
};
use crate::summary::rehearsal::{DrillRow, Rehearsal};

pub(super) fn describe(rehearsal: &Rehearsal, medium: Medium) -> Document {
    let Rehearsal { context, setting, rows } = rehearsal;
    let title = format!("rehearse · {}", headline(rehearsal));
    let mut document = Document::new(title, tone(rehearsal.verdict()));
    caveats(&mut document, context);
    document.push(Block::Caveat(limits(rehearsal).into()));
    let table = |first, rows: Vec<&DrillRow>| {
        let mut columns = vec![first, "verdict", "recovery"];
        columns.extend((setting.trials > 1).then_some("pass rate"));
        Block::Table { columns, rows: rows.into_iter().map(overview).collect() }
    };
    if medium == Medium::Page {
        let (drills, phases) = rows.iter().partition(|row| row.is_drill());
        document.section("Phases: the job is killed once, then resumed", table("phase", phases));
        document.section("Drills: one fault each", table("drill", drills));
    } else {
        document.push(table("row", rows.iter().collect()));
    }
    document.section("Setting", Block::Facts(facts(setting)));
    for row in rows {
        let kind = match medium {
            Medium::Page if row.is_drill() => "Drill ",
            Medium::Page => "Phase ",
            Medium::Text => "",
        };
        document.push(Block::Heading(format!("{kind}{}: {}", row.name, row.verdict)));
        if !row.requirements.is_empty() {
            let rows = row.requirements.iter().map(requirement).collect();
            document.push(Block::Table { columns: vec!["met", "requirement", "seen"], rows });
        }
        document.blocks.extend(remarks(row).into_iter().map(Block::Text));
    }
    provenance(&mut document, context);
    document
}

pub fn tone(verdict: DrillVerdict) -> Tone {
    match verdict {
        DrillVerdict::Pass => Tone::Good,
        DrillVerdict::Fail => Tone::Bad,
        DrillVerdict::Unproven => Tone::Doubt,
    }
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
