//! A probe's tallies: for a terminal, as a document, as checks and as JSON.

use schemars::JsonSchema;
use serde::Serialize;

use super::check::{Check, NO_VERDICT, Standing};
use super::describe::{caveats, provenance};
use super::document::{Block, Cell, Document, Dot, Tone};
use super::json::Head;
use super::terminal::{BOLD, DOUBT, Lines, PLAIN};
use super::words;
use crate::archive::event::probe::Observed;
use crate::model::{Tally, counted};
use crate::summary::probe::{ProbeSummary, VariantContrast, VariantRow};

/// For each variant. A probe that prints a time or an id has as many outcomes as runs.
const MOST_OUTCOMES_SHOWN: usize = 8;

#[derive(Serialize, JsonSchema)]
pub struct ProbeDocument<'a> {
    #[serde(flatten)]
    head: Head<'a>,
    probe: &'a str,
    about: Option<&'a str>,
    /// The files that the archive holds verbatim.
    files: Vec<&'a str>,
    rows: &'a [VariantRow],
    contrasts: &'a [VariantContrast],
}

impl<'a> ProbeDocument<'a> {
    pub(super) fn of(summary: &'a ProbeSummary) -> Self {
        Self {
            head: Head::new("truekill/probe/1", &summary.context),
            probe: &summary.plan.name,
            about: summary.plan.about.as_deref(),
            files: summary.plan.files.iter().map(|kept| kept.file.as_str()).collect(),
            rows: &summary.rows,
            contrasts: &summary.contrasts,
        }
    }
}

pub(super) fn closing(summary: &ProbeSummary, lines: &mut Lines) {
    summary.plan.about.iter().for_each(|about| lines.add(BOLD, about.replace('\n', " ").trim()));
    let width = summary.rows.iter().map(|row| row.variant.chars().count()).max().unwrap_or(0);
    for row in &summary.rows {
        lines.add(BOLD, format_args!("{:width$}  {}", row.variant, tally(row)));
        let shown = row.outcomes.iter().take(MOST_OUTCOMES_SHOWN);
        for each in shown {
            let (what, share) = (outcome(&each.observed), share(row, each.count, each.interval));
            lines.add(PLAIN, format_args!("{:width$}    {what}: {share}", ""));
        }
        for note in notes(row) {
            let style = if note.starts_with("no result") { DOUBT } else { PLAIN };
            lines.add(style, format_args!("{:width$}    {note}", ""));
        }
    }
    for contrast in &summary.contrasts {
        let (pair, counts) = (contrast.variants.join(" and "), counts(contrast));
        lines.add(PLAIN, format_args!("{pair}: {}: {counts}", difference(contrast)));
    }
    lines.caveats(&summary.context);
    lines.add(BOLD, format_args!("== {} ==", headline(summary)));
}

pub(super) fn describe(summary: &ProbeSummary) -> Document {
    let measured = summary.rows.iter().all(|row| row.no_result == 0);
    let mut document =
        Document::new(headline(summary), if measured { Tone::Plain } else { Tone::Doubt });
    caveats(&mut document, &summary.context);
    document.blocks.extend(summary.plan.about.clone().map(Block::Text));

    let (mut rows, mut dots) = (Vec::new(), Vec::new());
    for row in &summary.rows {
        for each in row.outcomes.iter().take(MOST_OUTCOMES_SHOWN) {
            let (what, share) = (outcome(&each.observed), share(row, each.count, each.interval));
            let tally = Tally { failed: each.count, ran: row.results() };
            dots.push(Dot { label: format!("{} · {what}", row.variant), tally });
            rows.push(vec![(&row.variant).into(), Cell::code(what), share.into()]);
        }
    }
    document
        .section("Outcomes", Block::Table { columns: vec!["variant", "outcome", "runs"], rows });
    document.blocks.extend((!dots.is_empty()).then_some(Block::Intervals(dots)));
    let noted = |row: &VariantRow| {
        notes(row).iter().map(|note| format!("{}: {note}", row.variant)).collect::<Vec<_>>()
    };
    document.section("Notes", Block::List(summary.rows.iter().flat_map(noted).collect()));
    let rows = summary.contrasts.iter().map(|contrast| {
        [contrast.variants.join(" and "), counts(contrast), difference(contrast)]
            .map(Cell::from)
            .into()
    });
    let columns = vec!["variants", "furthest apart in", "difference"];
    document.section("Differences", Block::Table { columns, rows: rows.collect() });
    for kept in &summary.plan.files {
        if let Some(text) = kept.text.clone() {
            document.section(&kept.file, Block::Code { language: "text", text });
        }
    }
    provenance(&mut document, &summary.context);
    document
}

pub(super) fn checks(summary: &ProbeSummary) -> Vec<Check> {
    let check = |row: &VariantRow| {
        let measured = row.no_result == 0 && row.runs > 0;
        let standing = if measured { Standing::Passed } else { Standing::NoVerdict };
        let check = Check::new(&summary.plan.name, &row.variant, standing, NO_VERDICT, tally(row));
        Check { detail: notes(row).join("\n"), ..check }
    };
    summary.rows.iter().map(check).collect()
}

fn headline(summary: &ProbeSummary) -> String {
    let runs = counted(summary.rows.iter().map(|row| row.runs).sum::<u64>(), "run");
    let differing = summary.contrasts.iter().filter(|contrast| contrast.differs).count();
    let result = match (differing, summary.contrasts.len()) {
        (_, 0) => String::new(),
        (0, _) => ", the variants are not shown to differ".into(),
        (some, all) if some == all => ", the variants are shown to differ".into(),
        (some, all) => format!(", {some} of {all} pairs of variants are shown to differ"),
    };
    format!("probe {}: {runs}{result}", summary.plan.name)
}

/// `29x "297 closed"  11x "0 closed"`.
fn tally(row: &VariantRow) -> String {
    let shown = row.outcomes.iter().take(MOST_OUTCOMES_SHOWN);
    let mut parts: Vec<String> =
        shown.map(|each| format!("{}x {}", each.count, outcome(&each.observed))).collect();
    parts.extend((row.outcomes.len() > MOST_OUTCOMES_SHOWN).then(|| "…".to_owned()));
    parts.extend((row.no_result > 0).then(|| format!("{}x no result", row.no_result)));
    if parts.is_empty() { "not run".into() } else { parts.join("  ") }
}

fn outcome(observed: &Observed) -> String {
    match observed {
        Observed::Exited { outcome, exit: 0 } => format!("\"{outcome}\""),
        Observed::Exited { outcome, exit } => format!("\"{outcome}\" (exit {exit})"),
        Observed::Timeout => "timeout".into(),
        Observed::OutOfMemory => "out-of-memory".into(),
        Observed::NoResult { .. } => "no result".into(),
    }
}

/// `29 of 40 (56.1% to 85.4%)`.
fn share(row: &VariantRow, count: u64, interval: [f64; 2]) -> String {
    format!("{count} of {} ({})", row.results(), words::interval(interval))
}

fn notes(row: &VariantRow) -> Vec<String> {
    let more = row.outcomes.len().saturating_sub(MOST_OUTCOMES_SHOWN);
    let more =
        (more > 0).then(|| format!("and {}: --json has them", counted(more, "other outcome")));
    let reasons = row.no_result_reasons.iter().take(MOST_OUTCOMES_SHOWN);
    let reasons =
        reasons.map(|(why, runs)| format!("no result in {}: {why}", counted(*runs, "run")));
    more.into_iter().chain(reasons).chain(words::load(row.load, row.cpu_share)).collect()
}

fn counts(contrast: &VariantContrast) -> String {
    let ([a, b], [of_a, of_b]) = (contrast.counts, contrast.of);
    format!("{} {a} of {of_a} against {b} of {of_b}", outcome(&contrast.observed))
}

fn difference(contrast: &VariantContrast) -> String {
    words::shown_to_differ(contrast.differs, contrast.p, contrast.runs_to_settle)
}
