//! A rate as a document.

use super::context::{caveats, provenance};
use super::rate_cards::{cards, marks};
use crate::model::{counted, some_of};
use crate::report::document::{Block, Cell, Document, Dot, Medium, Tone};
use crate::report::words;
use crate::summary::{Conclusion, RateRow, RateSummary};

pub(super) fn describe(summary: &RateSummary, conclusion: Conclusion, medium: Medium) -> Document {
    let mut title = format!("rate {}", conclusion.word());
    let findings = summary.findings();
    if !findings.is_empty() {
        title += &format!(": {}", findings.join("; "));
    }
    let mut document = Document::new(title, conclusion.into());
    caveats(&mut document, &summary.context);
    profiles(&mut document, summary, medium);
    let tests = if medium == Medium::Page { cards(summary) } else { tests(summary) };
    document.section("Tests that failed", tests);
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

fn profiles(document: &mut Document, summary: &RateSummary, medium: Medium) {
    let cells = |row: &RateRow| {
        let mut notes = Vec::from_iter(words::load(row.load, row.cpu_share));
        notes.extend((row.tolerated > 0).then(|| format!("{} tolerated", row.tolerated)));
        notes.extend(row.repeats.iter().map(|(label, count)| words::repeat(label, *count)));
        notes.extend(words::irregular_runs(row));
        let mut cells = vec![Cell::from(&row.profile)];
        let rate = Cell::toned(words::share(row.tally()), tone(summary, row));
        cells.extend((medium == Medium::Page).then_some(rate));
        cells.extend([
            Cell::toned(words::rate(row, summary.plan.stop), tone(summary, row)),
            row.population.map_or("unknown".into(), |tests| counted(tests, "test")).into(),
            notes.join(" · ").into(),
        ]);
        cells
    };
    let mut columns = vec!["profile"];
    columns.extend((medium == Medium::Page).then_some("rate"));
    columns.extend(["result", "population", "notes"]);
    let rows = summary.rows.iter().map(cells).collect();
    document.section("Profiles", Block::Table { columns, rows });
    let exact = summary.rows.iter().filter(|row| row.interval.is_some());
    let dots: Vec<_> =
        exact.map(|row| Dot { label: row.profile.clone(), tally: row.tally() }).collect();
    if !dots.is_empty() {
        document.push(Block::Intervals(dots));
    }
    for RateRow { profile, strip, .. } in &summary.rows {
        let label =
            format!("{profile}: {} in order; red ones are tall", counted(strip.len(), "run"));
        document.push(Block::Strip { label, marks: marks(strip) });
    }
}

fn tests(summary: &RateSummary) -> Block {
    let each = summary.rows.iter().flat_map(|row| row.tests.iter().map(move |test| (row, test)));
    let rows = each.map(|(row, test)| {
        let tone = if test.tolerated { Tone::Doubt } else { Tone::Bad };
        vec![
            Cell::code(words::test_name(test, row)),
            (&row.profile).into(),
            Cell::toned(words::test_rate(test), tone),
            words::messages(test).join(" · ").into(),
        ]
    });
    Block::Table { columns: vec!["test", "profile", "result", "messages"], rows: rows.collect() }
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

/// The section of red runs, grouped by test, with one replay command for each test.
fn red_runs(document: &mut Document, summary: &RateSummary) {
    let rows = summary.rows.iter().flat_map(|row| {
        row.tests.iter().map(move |test| {
            let runs = test.strip.match_indices('X').map(|(at, _)| (at + 1).to_string());
            vec![
                (&row.profile).into(),
                some_of(&Vec::from_iter(runs)).into(),
                Cell::code(words::test_name(test, row)),
                match words::replay(summary.context.asked(), row, test) {
                    Some(Ok(command)) => Cell::command(command),
                    Some(Err(why)) => format!("none, since {why}").into(),
                    None => Cell::default(),
                },
            ]
        })
    });
    let columns = vec!["profile", "runs", "failed", "replay"];
    document.section("Red runs", Block::Table { columns, rows: rows.collect() });
}
