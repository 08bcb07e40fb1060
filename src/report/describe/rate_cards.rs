//! The tests of a rate as the page shows them: a card for each, with its profiles side by side.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::{TestId, counted};
use crate::report::document::{Block, Card, Figure, Mark, Tone};
use crate::report::words;
use crate::summary::rate::TestRow;
use crate::summary::{RateRow, RateSummary};

const STRIP_MARKS: usize = 1000;
/// How many of the tests get a strip of their runs.
const DRAWN_TESTS: usize = 12;

/// A test's record under each profile, or `None` where the test never failed.
type Records<'a> = Vec<Option<&'a TestRow>>;

/// The test that failed most often comes first.
pub(super) fn cards(summary: &RateSummary) -> Block {
    let mut tests = BTreeMap::<&TestId, Records>::new();
    for (at, row) in summary.rows.iter().enumerate() {
        for test in &row.tests {
            tests.entry(&test.test).or_insert_with(|| vec![None; summary.rows.len()])[at] =
                Some(test);
        }
    }
    let mut namesakes = BTreeMap::<&str, usize>::new();
    tests.keys().for_each(|test| *namesakes.entry(&test.name).or_default() += 1);
    let mut tests = Vec::from_iter(tests);
    tests.sort_by_cached_key(|(_, records)| {
        Reverse(records.iter().flatten().map(|test| test.failed).sum::<u64>())
    });

    let card = |(place, (test, records)): (usize, (&TestId, Records))| {
        let title = match namesakes[&*test.name] {
            1 => test.to_string(),
            _ => format!("{test} in {}", test.group),
        };
        let mut card = Card { title, ..Card::default() };
        for (row, record) in summary.rows.iter().zip(records) {
            let Some(record) = record else {
                card.figures.push(never_failed(row, test));
                continue;
            };
            card.figures.push(Figure {
                label: row.profile.clone(),
                value: words::share(record.tally()),
                tone: if record.tolerated { Tone::Doubt } else { Tone::Bad },
                detail: words::test_rate(record),
                marks: if place < DRAWN_TESTS { marks(&record.strip) } else { Vec::new() },
                notes: words::messages(record),
                command: words::replay(summary.context.asked(), row, record).and_then(Result::ok),
            });
        }
        card
    };
    Block::Cards(tests.into_iter().enumerate().map(card).collect())
}

fn never_failed(row: &RateRow, test: &TestId) -> Figure {
    let tally = row.tally_of(test);
    let detail = match tally.ran {
        0 => "it did not run".to_owned(),
        ran => format!("failed 0 of {}", counted(ran, "run")),
    };
    Figure { label: row.profile.clone(), value: words::share(tally), detail, ..Figure::default() }
}

pub(super) fn marks(runs: &str) -> Vec<Mark> {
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
    marks.iter().enumerate().map(mark).collect()
}
