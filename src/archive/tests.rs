//! Archives written, damaged in each way, and read back.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::event::{End, Ending, Event, Kind, Roster, Settings, Start};
use super::line::Link;
use super::*;
use crate::model::TestId;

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

#[test]
fn events_and_logs_come_back_and_equal_logs_are_kept_once() {
    let root = tempfile::tempdir().unwrap();
    let dir = write(root.path(), "a", &["one\r\n", "two", "one\r\n"], &[]);
    let events = events(&dir).unwrap();
    assert_eq!((events.len(), &events[4]), (5, &end()));
    let Event::Pass(pass) = &events[3] else { panic!("{events:?}") };
    assert_eq!(log::read_log(&dir, pass.log.as_ref().unwrap()).unwrap(), b"one\r\n");
    assert_eq!(logs(&dir).len(), 2);
    assert!(verify(&dir).unwrap().is_empty());
    assert_eq!(Archive::open(&dir.join("events.jsonl")).unwrap().start().argv[0], "truekill");
}

#[test]
fn an_edited_dropped_moved_or_added_line_is_a_fault_and_is_not_read() {
    let root = tempfile::tempdir().unwrap();
    let damages: [(&str, Harm); 5] = [
        ("line 1", |dir| rewrite(dir, |text| text.replace("\"rate\",\"time", "\"score\",\"time"))),
        ("line 2", |dir| rewrite(dir, |text| text.replace("\"tests\":11", "\"tests\":162"))),
        ("line 3", |dir| keep_lines(dir, &[0, 1, 3])),
        ("line 2", |dir| keep_lines(dir, &[0, 2, 1, 3])),
        ("line 5", |dir| rewrite(dir, |text| format!("{text}more"))),
    ];
    for (number, (place, damage)) in damages.into_iter().enumerate() {
        let dir = write(root.path(), &number.to_string(), &["one", "two"], &[]);
        damage(&dir);
        assert_fault(&dir, place);
        assert!(events(&dir).unwrap_err().to_string().contains("was edited"));
    }
}

#[test]
fn a_lost_or_changed_log_is_a_fault() {
    let root = tempfile::tempdir().unwrap();
    let dir = write(root.path(), "a", &["one", "two", "one"], &[]);
    let logs = logs(&dir);
    fs::copy(&logs[1], &logs[0]).unwrap();
    assert_fault(&dir, "was edited");
    fs::remove_file(&logs[0]).unwrap();
    assert_fault(&dir, "is lost");
}

#[test]
fn converted_line_endings_a_bom_and_blank_lines_change_nothing() {
    let root = tempfile::tempdir().unwrap();
    let dir = write(root.path(), "a", &["one\n"], &[]);
    let clean = events(&dir).unwrap();
    rewrite(&dir, |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n\r\n")));
    assert_eq!(events(&dir).unwrap(), clean);
    assert!(verify(&dir).unwrap().is_empty());
}

#[test]
fn a_newer_format_is_refused_and_unknown_fields_and_events_are_ignored() {
    let root = tempfile::tempdir().unwrap();
    let dir = write(root.path(), "a", &["one"], &[]);
    let clean = events(&dir).unwrap();
    forge(&dir, "\"seed\":", "\"novelty\":[1],\"seed\":");
    assert_eq!(events(&dir).unwrap(), clean);
    forge(&dir, "\"green\"", "\"mauve\"");
    assert!(events(&dir).unwrap_err().to_string().contains("cannot understand line 2"));
    forge(&dir, "\"event\":\"pass\"", "\"event\":\"novelty\"");
    assert_eq!(events(&dir).unwrap().len(), 2);
    forge(&dir, "\"format\":1", "\"format\":2");
    assert!(verify(&dir).unwrap_err().to_string().contains("Upgrade truekill"));
}

#[test]
fn a_crashed_chain_is_carried_verbatim_through_two_resumes() {
    let root = tempfile::tempdir().unwrap();
    let first = write(root.path(), "first", &["one", "two"], &[]);
    rewrite(&first, |text| text[..text.len() - 20].to_owned());
    assert_fault(&first, "cut short");
    let second = write(root.path(), "second", &["three"], &[&first]);
    let third = write(root.path(), "third", &[], &[&second]);
    assert_eq!(chain_names(&third), ["first", "second", "third"]);
    assert!(verify(&third).unwrap().is_empty());

    let carried = Archive::open(&third).unwrap().chains().next().unwrap().dir.clone();
    let bytes = |dir: &Path| fs::read(dir.join("events.jsonl")).unwrap();
    assert_eq!(bytes(&carried), bytes(&first));
}

#[test]
fn a_carried_chain_cannot_be_shortened_rewritten_or_lost() {
    let root = tempfile::tempdir().unwrap();
    let damages: [(&str, Harm); 4] = [
        ("has 2 of 3 events", |dir| keep_lines(dir, &[0, 1])),
        ("not the chain that was carried", |dir| forge(dir, "\"tests\":11", "\"tests\":162")),
        (".gz is lost", |dir| fs::remove_dir_all(dir.join("logs")).unwrap()),
        ("carried chain", |dir| fs::remove_dir_all(dir).unwrap()),
    ];
    let first = write(root.path(), "first", &["one"], &[]);
    for (number, (fault, damage)) in damages.into_iter().enumerate() {
        let dir = write(root.path(), &number.to_string(), &[], &[&first]);
        damage(&Archive::open(&dir).unwrap().chains().next().unwrap().dir);
        assert_fault(&dir, fault);
    }
}

#[test]
fn a_merge_of_merges_holds_each_chain_once_at_its_longest() {
    let root = tempfile::tempdir().unwrap();
    let [a, b, c] = ["a", "b", "c"].map(|name| write(root.path(), name, &[name], &[]));
    let bc = write(root.path(), "bc", &[], &[&b, &c]);
    keep_lines(&b, &[0]);
    let ab = write(root.path(), "ab", &[], &[&a, &b]);
    let all = write(root.path(), "all", &[], &[&ab, &bc, &b]);
    assert_eq!(chain_names(&all), ["a", "b", "ab", "c", "bc", "all"]);
    assert_eq!(events(&all).unwrap().iter().filter(|e| matches!(e, Event::Pass(_))).count(), 3);
    assert!(verify(&all).unwrap().is_empty());
}

#[test]
fn nothing_is_overwritten_and_a_failure_leaves_nothing() {
    let root = tempfile::tempdir().unwrap();
    let dir = write(root.path(), "a", &[], &[]);
    let error = Writer::create(&Destination::Exactly(dir), &start("b"), &[]).unwrap_err();
    assert!(error.to_string().starts_with("REFUSING"));
    let under = Destination::Under(root.path().to_owned());
    assert!(Writer::create(&under, &start("b"), &[root.path().join("missing")]).is_err());
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
}

#[test]
fn archives_of_one_second_get_their_own_names_and_are_listed_newest_first() {
    let root = tempfile::tempdir().unwrap();
    let runs = root.path().join("runs");
    assert!(list(&runs).unwrap().is_empty());
    for time in ["2031-02-03T04:05:06.2Z", "2031-02-03T04:05:06.1Z", "2031-02-03T04:05:06.3Z"] {
        let start = Start { time: time.parse().unwrap(), ..start("a") };
        Writer::create(&Destination::Under(runs.clone()), &start, &[]).unwrap();
    }
    let names = ["20310203-040506-rate-3", "20310203-040506-rate", "20310203-040506-rate-2"];
    assert_eq!(list(&runs).unwrap(), names.map(|name| runs.join(name)));
}

#[test]
fn a_roster_is_known_by_its_set_of_tests() {
    let id = |tests: &[(&str, &str)]| {
        Roster::of(tests.iter().map(|(group, name)| TestId::new(group, name)).collect()).id
    };
    assert_eq!(id(&[("", "a"), ("", "b")]), id(&[("", "b"), ("", "a"), ("", "b")]));
    assert_ne!(id(&[("a", "b")]), id(&[("", "ab")]));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_prefix_reads_as_its_whole_events_and_fails_verification(
        outputs in prop::collection::vec(any::<String>(), 0..5),
        cuts in prop::collection::vec(any::<prop::sample::Index>(), 12),
    ) {
        let root = tempfile::tempdir().unwrap();
        let outputs: Vec<_> = outputs.iter().map(String::as_str).collect();
        let dir = write(root.path(), "a", &outputs, &[]);
        let (all, bytes) = (events(&dir).unwrap(), fs::read(dir.join("events.jsonl")).unwrap());
        for cut in cuts.iter().map(|cut| cut.index(bytes.len() - 1)) {
            fs::write(dir.join("events.jsonl"), &bytes[..cut]).unwrap();
            // A line that lacks only its newline is whole.
            match bytes[..=cut].iter().filter(|byte| **byte == b'\n').count() {
                0 => prop_assert!(events(&dir).is_err()),
                whole => prop_assert_eq!(&events(&dir).unwrap()[..], &all[..whole]),
            }
            assert_fault(&dir, "cut short");
        }
    }
}
