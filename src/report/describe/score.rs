//! A score as a document.

use super::context::{caveats, provenance};
use crate::archive::event::Origin;
use crate::model::counted;
use crate::report::document::{Block, Cell, Document, Medium, Tone};
use crate::report::words;
use crate::summary::score::{Controls, FileTotals, Finding};
use crate::summary::{ScoreRow, ScoreSummary};

const SHOWN_DIFFS: usize = 10;
const LINES_OF_A_SIGN: usize = 6;

pub(super) fn describe(summary: &ScoreSummary, medium: Medium) -> Document {
    let mut document = opening(summary);
    // The page shows the mutants in its explorer.
    if medium == Medium::Page {
        return closing(document, summary);
    }
    let (rows, findings) = (summary.by_urgency(), summary.grouped_survivors());
    let (urgent, rest): (Vec<_>, Vec<_>) =
        rows.into_iter().map(|(_, row)| row).partition(|row| row.needs_attention());
    let files = summary.by_file();
    if files.len() > 1 && !findings.is_empty() {
        let (columns, rows) = file_table(&files);
        document.section("By file", Block::Table { columns, rows });
    }
    // Generated survivors appear only as findings, which group them.
    let ungrouped = |row: &&ScoreRow| row.origin == Origin::Named || !row.is_gap();
    let urgent: Vec<_> = urgent.into_iter().filter(ungrouped).collect();
    document.section("Needs attention", table(summary, &urgent));
    survivors(&mut document, &findings);
    // Killed generated mutants appear only in the totals, because there may be thousands.
    let listed = |row: &&ScoreRow| row.origin == Origin::Named || row.verdict.is_survivor();
    let rest: Vec<_> = rest.into_iter().filter(listed).collect();
    document.section("As expected", table(summary, &rest));
    closing(document, summary)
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
    document.blocks.extend(words::noise(&summary.totals()).map(Block::Text));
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

/// The columns and rows of a table of files.
pub fn file_table(files: &[(&str, FileTotals)]) -> (Vec<&'static str>, Vec<Vec<Cell>>) {
    let unjudged = files.iter().any(|(_, totals)| totals.no_verdict > 0);
    let mut columns = vec!["file", "score", "detected", "survivors", "of them uncovered"];
    columns.extend(unjudged.then_some("no verdict"));
    let cells = |(file, totals): &(&str, FileTotals)| {
        let tone = if totals.survivors > 0 { Tone::Bad } else { Tone::Plain };
        let mut cells = vec![
            Cell::code(*file),
            totals.score().map_or("none".into(), words::percent).into(),
            totals.detected.to_string().into(),
            Cell::toned(totals.survivors.to_string(), tone),
            totals.uncovered.to_string().into(),
        ];
        cells.extend(unjudged.then(|| totals.no_verdict.to_string().into()));
        cells
    };
    (columns, files.iter().map(cells).collect())
}

fn survivors(document: &mut Document, findings: &[Finding]) {
    if !findings.is_empty() {
        document.push(Block::Heading("Survivors".into()));
    }
    let (first, rest) = findings.split_at(findings.len().min(SHOWN_DIFFS));
    for finding in first {
        let lead = finding.lead();
        if lead.origin == Origin::Named {
            document.push(Block::Text(format!("{}:", lead.mutant)));
            document.push(Block::Code { language: "diff", text: lead.definition.diff.clone() });
            document.blocks.extend(words::explanation(lead).map(Block::Text));
            continue;
        }
        let (title, size) = (words::finding_title(finding), words::finding_size(finding));
        document.push(Block::Text(format!("{title} · {size}")));
        let text = words::short_change(lead, LINES_OF_A_SIGN).join("\n");
        document.push(Block::Code { language: "diff", text });
        let mut said = Vec::from_iter(words::run_by(lead));
        said.push(words::finding_advice(finding));
        said.extend(words::finding_remarks(lead));
        document.push(Block::Sentences(said));
    }
    if !rest.is_empty() {
        let all = findings.len();
        document.push(Block::Text(format!(
            "The first {SHOWN_DIFFS} of {all} diffs. The HTML report has them all."
        )));
    }
    let mut rest: Vec<_> = rest.iter().filter(|it| it.lead().origin == Origin::Generated).collect();
    rest.sort_by_key(|it| (it.standing, &it.lead().file, it.lead().line));
    let cells = |finding: &Finding| {
        vec![
            Cell::code(words::finding_title(finding)),
            Cell::code(words::finding_size(finding)),
            words::finding_advice(finding).into(),
            words::run_by(finding.lead()).unwrap_or_default().into(),
        ]
    };
    let columns = vec!["finding", "mutants", "advice", "tests"];
    let rows = rest.into_iter().map(cells).collect();
    document.section("Other findings", Block::Table { columns, rows });
}
