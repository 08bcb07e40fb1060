//! A score as a document.

use std::collections::HashSet;

use super::context::{caveats, provenance};
use crate::archive::event::Origin;
use crate::model::counted;
use crate::report::document::{Block, Cell, Document, Medium, Tone};
use crate::report::words;
use crate::summary::score::Controls;
use crate::summary::{ScoreRow, ScoreSummary};

const SHOWN_DIFFS: usize = 10;

pub(super) fn describe(summary: &ScoreSummary, medium: Medium) -> Document {
    let mut document = opening(summary);
    // The page shows the mutants in its explorer.
    if medium == Medium::Page {
        return closing(document, summary);
    }
    let (urgent, rest): (Vec<_>, Vec<_>) =
        by_urgency(summary).into_iter().partition(|row| row.needs_attention());
    document.section("Needs attention", table(summary, &urgent));
    diffs(&mut document, &urgent);
    // Killed generated mutants appear only in the totals, because there may be thousands.
    let listed = |row: &&ScoreRow| row.origin == Origin::Named || row.verdict.is_survivor();
    let rest: Vec<_> = rest.into_iter().filter(listed).collect();
    document.section("As expected", table(summary, &rest));
    closing(document, summary)
}

/// Survivors first, new ones ahead of a baseline's; then the other surprises; then the rest.
pub fn by_urgency(summary: &ScoreSummary) -> Vec<&ScoreRow> {
    let new: HashSet<&str> = summary.new_survivors().iter().map(|row| &*row.mutant).collect();
    let mut rows: Vec<_> = summary.rows.iter().collect();
    rows.sort_by_key(|row| match row {
        row if row.is_gap() => u8::from(!new.contains(&*row.mutant)),
        row if row.is_unexpected_kill() => 2,
        row if row.lacks_verdict() => 3,
        row if row.verdict.is_survivor() => 4,
        row if row.verdict.is_detected() => 5,
        _ => 6,
    });
    rows
}

pub fn tone(row: &ScoreRow) -> Tone {
    match row {
        row if row.lacks_verdict() => Tone::Doubt,
        row if row.needs_attention() => Tone::Bad,
        row if row.verdict.is_detected() => Tone::Good,
        _ => Tone::Plain,
    }
}

fn opening(summary: &ScoreSummary) -> Document {
    let (conclusion, outcome) = words::score_outcome(summary);
    let title = format!("{} {outcome}", words::job(&summary.context.start));
    let mut document = Document::new(title, conclusion.into());
    let mut totals = vec![words::totals(&summary.totals())];
    totals.extend(words::detected(summary));
    document.push(Block::Text(totals.join(" · ")));
    caveats(&mut document, &summary.context);
    document
}

fn closing(mut document: Document, summary: &ScoreSummary) -> Document {
    let measured = || summary.controls.iter().filter(|controls| controls.runs > 0);
    let columns = vec!["profile", "red", "tests", "narrowed passes", "a pass takes", "load"];
    let rows = measured().map(control_row).collect();
    document.section("Controls", Block::Table { columns, rows });
    let failing = measured().flat_map(|controls| {
        controls.failing.iter().map(|(test, red)| {
            let failed = format!("{red} of {}", controls.runs - controls.no_result);
            vec![Cell::code(test), (&controls.profile).into(), failed.into()]
        })
    });
    let columns = vec!["test", "profile", "failed"];
    document.section("Red without a mutant", Block::Table { columns, rows: failing.collect() });
    provenance(&mut document, &summary.context);
    document
}

fn control_row(controls: &Controls) -> Vec<Cell> {
    let measured = counted(controls.runs - controls.no_result, "whole pass");
    let mut red = format!("{} of {measured}", controls.red);
    if controls.no_result > 0 {
        red += &format!(", {} with no result", controls.no_result);
    }
    vec![
        (&controls.profile).into(),
        red.into(),
        controls.tests.map_or("unknown".into(), |tests| tests.to_string()).into(),
        controls.narrowed.to_string().into(),
        controls.seconds.map(words::duration).unwrap_or_default().into(),
        words::load(controls.load, controls.cpu_share).unwrap_or("none".into()).into(),
    ]
}

fn table(summary: &ScoreSummary, rows: &[&ScoreRow]) -> Block {
    let profiled = summary.controls.len() > 1;
    let mut columns = vec!["mutant"];
    columns.extend(profiled.then_some("profile"));
    columns.extend(["verdict", "where", "population", "failures by pass", "evidence"]);
    let cells = |row: &&ScoreRow| {
        let mut cells = vec![Cell::code(&row.mutant)];
        cells.extend(profiled.then(|| Cell::from(&row.profile)));
        cells.extend([
            Cell::toned(row.verdict.word(), tone(row)),
            Cell::code(words::place(row)),
            words::population(row).unwrap_or_default().into(),
            Cell::code(words::failure_counts(row)),
            words::reasons(row).join(" · ").into(),
        ]);
        cells
    };
    Block::Table { columns, rows: rows.iter().map(cells).collect() }
}

fn diffs(document: &mut Document, urgent: &[&ScoreRow]) {
    let mut seen = HashSet::new();
    let survivors: Vec<_> = (urgent.iter())
        .filter(|row| row.is_gap() && !row.definition.diff.is_empty())
        .filter(|row| seen.insert(&row.mutant))
        .collect();
    if !survivors.is_empty() {
        document.push(Block::Heading("Survivors".into()));
    }
    for row in survivors.iter().take(SHOWN_DIFFS) {
        document.push(Block::Text(format!("{}:", row.mutant)));
        document.push(Block::Code { language: "diff", text: row.definition.diff.clone() });
    }
    if survivors.len() > SHOWN_DIFFS {
        let all = survivors.len();
        document.push(Block::Text(format!(
            "The first {SHOWN_DIFFS} of {all} diffs. The HTML report has them all."
        )));
    }
}
