//! The history of flaky tests as a document.

use crate::model::counted;
use crate::report::document::{Block, Cell, Document, Tone};
use crate::report::words;
use crate::summary::history::{History, TestHistory};

const RECENT_ARCHIVES: usize = 8;

pub fn describe(history: &History) -> Document {
    let (runs, archives) = (counted(history.runs, "run"), counted(history.archives, "archive"));
    let found = if history.tests.is_empty() { "no test failed in " } else { "" };
    let mut document = Document::new(format!("history: {found}{runs} of {archives}"), Tone::Plain);
    for unread in &history.unread {
        document.push(Block::Caveat(format!("left out: {unread}")));
    }
    let columns =
        vec!["test", "profile", "failed", "rate", "last failed", "by archive, newest last"];
    let rows = history.tests.iter().map(cells).collect();
    document.section("Tests that failed with no mutant in place", Block::Table { columns, rows });
    document
}

fn cells(test: &TestHistory) -> Vec<Cell> {
    let earlier = test.archives.len().saturating_sub(RECENT_ARCHIVES);
    let recent = test.archives[earlier..].iter().map(|seen| seen.tally.to_string());
    let recent: Vec<_> = (earlier > 0).then(|| "…".to_owned()).into_iter().chain(recent).collect();
    let last = test.archives.iter().rfind(|seen| seen.tally.failed > 0);
    let group = &test.test.group;
    vec![
        Cell::code(match &**group {
            "" => test.test.to_string(),
            _ => format!("{} in {group}", test.test),
        }),
        (&test.profile).into(),
        format!("{} of {}", test.tally.failed, test.tally.ran).into(),
        words::percent(test.rate).into(),
        last.map(|seen| seen.time.strftime("%Y-%m-%d").to_string()).unwrap_or_default().into(),
        recent.join(" ").into(),
    ]
}
