//! Archives: the hash chain, and behind it the events, their folds and the reports.

use std::fs;

use crate::archive::event::Event;
use crate::archive::{Archive, EVENTS, verify};
use crate::model::sha256_hex;
use crate::report::{describe, github, html, json, junit, quote, sarif, stryker, terminal};
use crate::runner::saved::Reports;
use crate::summary::{Fold, Summary};

pub fn check(input: &[u8]) {
    let dir = tempfile::tempdir().unwrap();
    let read = |bytes: &[u8]| -> anyhow::Result<(Archive, Vec<Event>)> {
        fs::write(dir.path().join(EVENTS), bytes).unwrap();
        let (archive, mut events) = (Archive::open(dir.path())?, Vec::new());
        archive.for_each(&mut |event| {
            events.push(event);
            Ok(())
        })?;
        Ok((archive, events))
    };
    // Few inputs have true links, so most of the time goes to what lies behind the chain.
    let mut as_it_is = None;
    if input.len().is_multiple_of(5) {
        as_it_is = read(input).ok();
        let _ = verify(dir.path());
    }
    let (archive, events) = match read(&chained(input)) {
        Ok(read) => read,
        Err(error) => return assert!(!error.to_string().contains("was edited: line"), "{error}"),
    };
    assert!(as_it_is.is_none_or(|(_, read)| events.starts_with(&read)));

    let mut fold = Fold::new(archive.dir(), archive.start());
    // All of a seed's events would take most of the time, so its length picks one.
    if let Some(event) = events.get(input.len() % events.len().max(1)) {
        let written = serde_json::to_vec(event).unwrap();
        assert_eq!(&serde_json::from_slice::<Event>(&written).unwrap(), event);
    }
    for event in events {
        fold.take(event);
    }
    render(&fold.finish(), archive.id(), input.len());
}

/// The lines with their links made anew, as docs/archives.md defines them.
fn chained(input: &[u8]) -> Vec<u8> {
    let (mut link, mut chained) = ("0".repeat(32), Vec::new());
    for line in input.split(|&byte| byte == b'\n') {
        let end = memchr::memmem::rfind(line, b",\"link\"");
        let fields = end.and_then(|end| line.get(memchr::memchr(b'{', line)?..end));
        if let Some(fields) = fields {
            link = sha256_hex(&[link.as_bytes(), fields].concat())[..32].to_owned();
            chained.extend([fields, b",\"link\":\"", link.as_bytes(), b"\"}\n"].concat());
        }
    }
    chained
}

/// In one format, which `choice` picks.
fn render(summary: &Summary, id: &str, choice: usize) {
    summary.conclusion();
    match choice % 8 {
        0 => drop(terminal::render(summary, false)),
        1 => drop(serde_json::to_vec(&json::document(summary)).unwrap()),
        2 => drop(html::render(summary).unwrap()),
        3 => drop(sarif::log(summary).unwrap()),
        4 => drop(stryker::report(summary)),
        5 => drop(github::annotations(summary)),
        6 => {
            let mut reports = Reports::default();
            reports.read(junit::render(summary).unwrap().as_bytes());
            assert_eq!(reports.finish(&[]).runner, Some("junit"));
        }
        _ => {
            let document = describe(summary);
            for quote in quote::find(&quote::marked(&document, id)).unwrap() {
                assert_eq!(quote.mismatch(&document), None);
            }
        }
    }
}
