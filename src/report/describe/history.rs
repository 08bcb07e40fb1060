//! The history of flaky tests as a document.

use jiff::Timestamp;

use crate::model::{Tally, counted};
use crate::report::document::{Block, Cell, Document, Tone};
use crate::report::words;
use crate::summary::history::{ArchiveTally, History, TestHistory};

const RECENT_COMMITS: usize = 8;
/// How many tests get a table of their own.
const DETAILED_TESTS: usize = 20;

pub fn describe(history: &History) -> Document {
    let (runs, archives) = (counted(history.runs, "run"), counted(history.archives, "archive"));
    let found = if history.tests.is_empty() { "no test failed in " } else { "" };
    let mut document = Document::new(format!("history: {found}{runs} of {archives}"), Tone::Plain);
    for unread in &history.unread {
        document.push(Block::Caveat(format!("left out: {unread}")));
    }
    let columns = vec!["test", "profile", "failed", "rate", "last failed", "changed"];
    let rows = history.tests.iter().map(cells).collect();
    document.section("Tests that failed with no mutant in place", Block::Table { columns, rows });
    let rows = history.tests.iter().take(DETAILED_TESTS).flat_map(by_commit).collect();
    let columns = vec!["test", "profile", "date", "commit", "failed"];
    document.section("By commit and date, newest last", Block::Table { columns, rows });
    document
}

fn name(TestHistory { test, .. }: &TestHistory) -> Cell {
    Cell::code(if test.group.is_empty() {
        test.to_string()
    } else {
        format!("{test} in {}", test.group)
    })
}

fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

fn share(tally: Tally) -> String {
    format!("{} of {}", tally.failed, tally.ran)
}

fn cells(test: &TestHistory) -> Vec<Cell> {
    let last = test.archives.iter().rfind(|seen| seen.tally.failed > 0);
    let change = test.periods.last_chunk().map(|[before, now]| {
        let commit = now.commit.as_ref().map(|commit| format!(" at {commit:.12}"));
        format!("on {}{}, from {}", date(now.time), commit.unwrap_or_default(), share(before.tally))
    });
    vec![
        name(test),
        (&test.profile).into(),
        share(test.tally).into(),
        words::percent(test.rate).into(),
        last.map(|seen| date(seen.time)).unwrap_or_default().into(),
        change.unwrap_or_default().into(),
    ]
}

fn by_commit(test: &TestHistory) -> Vec<Vec<Cell>> {
    let place = |seen: &ArchiveTally| (date(seen.time), seen.commit.clone());
    let row = |same: &[ArchiveTally]| {
        let (date, commit) = place(&same[0]);
        let commit = commit.map_or("imported".into(), |commit| format!("{commit:.12}"));
        let tally = Tally {
            failed: same.iter().map(|seen| seen.tally.failed).sum(),
            ran: same.iter().map(|seen| seen.tally.ran).sum(),
        };
        vec![name(test), (&test.profile).into(), date.into(), commit.into(), share(tally).into()]
    };
    let recent = test.archives.chunk_by(|a, b| place(a) == place(b)).rev().take(RECENT_COMMITS);
    Vec::from_iter(recent.map(row)).into_iter().rev().collect()
}
