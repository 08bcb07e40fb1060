//! Archives on disk, without a run behind them.

mod carrying;
mod events;
mod merging;
mod reading;
mod receipts;
mod writing;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::event::{End, Ending, Event, Kind, Settings, Start};
use super::line::Link;
use super::*;

type Harm = fn(&Path);

fn start(name: &str) -> Start {
    Start::now(Kind::Rate, Settings::default(), None, name.to_owned())
}

fn end() -> Event {
    Event::End(End { status: Ending::Finished, reason: None, seconds: 1.5 })
}

/// A closed archive with one pass for each output.
fn write(root: &Path, name: &str, outputs: &[&str], carry: &[&PathBuf]) -> PathBuf {
    let carry: Vec<_> = carry.iter().copied().cloned().collect();
    let to = Destination::Exactly(root.join(name));
    let mut writer = Writer::create(&to, &start(name), &carry).unwrap();
    for (id, output) in outputs.iter().enumerate() {
        let pass = json!({
            "event": "pass", "id": id, "profile": "default", "purpose": "rate", "seed": 1, "job": 0,
            "outcome": "green", "exit": 0, "tests": 11, "seconds": 0.25, "detail": output,
            "log": writer.log(output.as_bytes()).unwrap(),
        });
        writer.append(&serde_json::from_value(pass).unwrap()).unwrap();
    }
    writer.append(&end()).unwrap();
    writer.dir().to_owned()
}

fn events(dir: &Path) -> anyhow::Result<Vec<Event>> {
    let mut events = Vec::new();
    Archive::open(dir)?.for_each(&mut |event| {
        events.push(event);
        Ok(())
    })?;
    Ok(events)
}

fn chain_names(dir: &Path) -> Vec<String> {
    let name = |event| if let Event::Start(start) = event { Some(start.fingerprint) } else { None };
    events(dir).unwrap().into_iter().filter_map(name).collect()
}

fn rewrite(dir: &Path, change: impl Fn(&str) -> String) {
    let path = dir.join("events.jsonl");
    fs::write(&path, change(&fs::read_to_string(&path).unwrap())).unwrap();
}

fn keep_lines(dir: &Path, kept: &[usize]) {
    rewrite(dir, |text| kept.iter().filter_map(|n| text.split_inclusive('\n').nth(*n)).collect());
}

/// Changes the text and chains it anew, as another version of truekill would have written it.
fn forge(dir: &Path, old: &str, new: &str) {
    rewrite(dir, |text| {
        let (mut link, mut forged) = (Link::ORIGIN, Vec::new());
        for line in text.replace(old, new).lines() {
            let mut object = format!("{}}}", line.rsplit_once(",\"link\"").unwrap().0).into_bytes();
            link = link.seal(&mut object);
            forged.extend(object);
        }
        String::from_utf8(forged).unwrap()
    });
}

fn logs(dir: &Path) -> Vec<PathBuf> {
    fs::read_dir(dir.join("logs")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[track_caller]
fn assert_fault(dir: &Path, text: &str) {
    let faults = verify(dir).unwrap();
    assert!(faults.len() == 1 && faults[0].contains(text), "{faults:?}");
}

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: anyhow::Result<T>, text: &str) {
    let error = format!("{:#}", result.unwrap_err());
    assert!(error.contains(text), "{text:?} is not in {error:?}");
}
