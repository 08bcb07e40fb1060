//! A rate as a document.

use super::context::{caveats, provenance};
use crate::model::counted;
use crate::report::document::{Block, Cell, Document, Dot, Mark, Tone};
use crate::report::words;
use crate::summary::rate::replay_command;
use crate::summary::{Conclusion, RateRow, RateSummary};

const STRIP_MARKS: usize = 1000;
/// How many of a profile's tests get a dot and a strip. The table has them all.
const DRAWN_TESTS: usize = 12;
const LISTED_RED_RUNS: usize = 20;

pub(super) fn describe(summary: &RateSummary, conclusion: Conclusion) -> Document {
    let mut title = format!("rate {}", conclusion.word());
    let findings = summary.findings();
    if !findings.is_empty() {
        title += &format!(": {}", findings.join("; "));
    }
    let mut document = Document::new(title, conclusion.into());
    caveats(&mut document, &summary.context);
    profiles(&mut document, summary);
    tests(&mut document, summary);
    contrasts(&mut document, summary);
    machines(&mut document, summary);
    let diagnoses = summary.diagnoses.iter().map(words::diagnosis).collect();
    document.section("Diagnoses", Block::List(diagnoses));
    red_runs(&mut document, summary);
    provenance(&mut document, &summary.context);
    document
}

pub fn tone(summary: &RateSummary, row: &RateRow) -> Tone {
    match row {
        _ if summary.plan.expect_red || row.revision.is_some() => Tone::Plain,
        row if row.red > row.tolerated => Tone::Bad,
        row if row.no_result > 0 || row.runs == 0 => Tone::Doubt,
        _ => Tone::Good,
    }
}

fn profiles(document: &mut Document, summary: &RateSummary) {
    let cells = |row: &RateRow| {
        let mut notes = Vec::from_iter(words::load(row.load, row.cpu_share));
        notes.extend((row.tolerated > 0).then(|| format!("{} tolerated", row.tolerated)));
        notes.extend(row.repeats.iter().map(|(label, count)| words::repeat(label, *count)));
        notes.extend(words::irregular_runs(row));
        vec![
            (&row.profile).into(),
            Cell::toned(words::rate(row, summary.plan.stop), tone(summary, row)),
            row.population.map_or("unknown".into(), |tests| counted(tests, "test")).into(),
            notes.join(" · ").into(),
        ]
    };
    let columns = vec!["profile", "result", "population", "notes"];
    let rows = summary.rows.iter().map(cells).collect();
    document.section("Profiles", Block::Table { columns, rows });
    let exact = summary.rows.iter().filter(|row| row.interval.is_some());
    dots(document, exact.map(|row| Dot { label: row.profile.clone(), tally: row.tally() }));
    for row in &summary.rows {
        document.push(strip(&row.profile, &row.strip));
    }
}

fn dots(document: &mut Document, dots: impl Iterator<Item = Dot>) {
    let dots: Vec<_> = dots.collect();
    if !dots.is_empty() {
        document.push(Block::Intervals(dots));
    }
}

fn strip(label: &str, runs: &str) -> Block {
    let (marks, runs_a_mark) = words::condensed(runs, STRIP_MARKS);
    let mark = |(at, mark): (usize, &u8)| {
        let (tone, what) = match mark {
            b'.' => (Tone::Good, "green"),
            b'X' => (Tone::Bad, "red"),
            b'?' => (Tone::Doubt, "no result"),
            _ => (Tone::Doubt, "not run"),
        };
        let (first, last) = (at * runs_a_mark + 1, ((at + 1) * runs_a_mark).min(runs.len()));
        let title = match runs_a_mark {
            1 => format!("run {first}: {what}"),
            _ => format!("the worst of runs {first} to {last}: {what}"),
        };
        Mark { tone, title }
    };
    let label = format!("{label}: {} in order; red ones are tall", counted(runs.len(), "run"));
    Block::Strip { label, marks: marks.iter().enumerate().map(mark).collect() }
}

fn tests(document: &mut Document, summary: &RateSummary) {
    let each = |most| {
        (summary.rows.iter())
            .flat_map(move |row| row.tests.iter().take(most).map(move |test| (row, test)))
    };
    let rows = each(usize::MAX).map(|(row, test)| {
        let tone = if test.tolerated { Tone::Doubt } else { Tone::Bad };
        vec![
            Cell::code(words::test_name(test, row)),
            (&row.profile).into(),
            Cell::toned(words::test_rate(test), tone),
            words::messages(test).join(" · ").into(),
        ]
    });
    let columns = vec!["test", "profile", "result", "messages"];
    document.section("Tests that failed", Block::Table { columns, rows: rows.collect() });
    let label = |row, test| format!("{} · {}", words::test_name(test, row), row.profile);
    let exact = each(DRAWN_TESTS).filter(|(_, test)| test.interval.is_some());
    dots(document, exact.map(|(row, test)| Dot { label: label(row, test), tally: test.tally() }));
    for (row, test) in each(DRAWN_TESTS).filter(|(row, test)| test.strip != row.strip) {
        document.push(strip(&label(row, test), &test.strip));
    }
}

fn contrasts(document: &mut Document, summary: &RateSummary) {
    let rows = summary.contrasts.iter().flat_map(|contrast| {
        let named = contrast.tests.iter().filter(|each| !each.test.is_suite());
        std::iter::once(&contrast.suite).chain(named).map(|each| {
            vec![
                format!("{} → {}", contrast.before, contrast.after).into(),
                Cell::code(each.test.to_string()),
                format!("{} → {}", each.before, each.after).into(),
                words::contrast(each, contrast.varied).into(),
            ]
        })
    });
    let columns = vec!["profiles", "test", "failed", "difference"];
    document.section("Differences", Block::Table { columns, rows: rows.collect() });
}

fn machines(document: &mut Document, summary: &RateSummary) {
    let rows = summary.rows.iter().flat_map(|row| {
        row.machines.iter().map(|each| {
            let (runs, bounds) = (counted(each.ran, "run"), words::bracketed(each.interval));
            let result = format!("{} of {runs} red{bounds}", each.red);
            vec![(&each.machine.host).into(), (&row.profile).into(), result.into()]
        })
    });
    let columns = vec!["machine", "profile", "result"];
    document.section("By machine", Block::Table { columns, rows: rows.collect() });
}

fn red_runs(document: &mut Document, summary: &RateSummary) {
    let start = summary.context.asked();
    let rows = summary.rows.iter().flat_map(|row| {
        row.red_runs.iter().take(LISTED_RED_RUNS).map(|red| {
            vec![
                (&row.profile).into(),
                red.run.to_string().into(),
                Cell::code(red.failing.join(", ")),
                Cell::code(replay_command(start, &row.profile, red.seed).unwrap_or_default()),
            ]
        })
    });
    let columns = vec!["profile", "run", "failed", "replay"];
    document.section("Red runs", Block::Table { columns, rows: rows.collect() });
    if summary.rows.iter().any(|row| row.red_runs.len() > LISTED_RED_RUNS) {
        document.push(Block::Text(format!(
            "The first {LISTED_RED_RUNS} of each profile. The JSON report has them all."
        )));
    }
}
