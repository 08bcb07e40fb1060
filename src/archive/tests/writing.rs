//! Where archives are written, and how they are found again.

use std::time::{Duration, UNIX_EPOCH};

use super::*;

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
fn a_destination_that_is_taken_is_refused_even_if_it_is_empty() {
    let root = tempfile::tempdir().unwrap();
    assert_error(Destination::exactly(root.path().into()), "already exists");
    let taken = Destination::Exactly(root.path().into());
    assert_error(Writer::create(&taken, &start("a"), &[]), "already exists");

    let dir = root.path().join("deep/run");
    let writer = Writer::create(&Destination::exactly(dir.clone()).unwrap(), &start("a"), &[]);
    assert_eq!(writer.unwrap().dir(), dir);
    assert!(fs::read_to_string(dir.join(".gitignore")).unwrap().contains("!events.jsonl\n"));
}

#[test]
fn an_archive_is_being_written_while_its_writer_lives_and_takes_nothing_after_its_end() {
    let root = tempfile::tempdir().unwrap();
    let to = Destination::Under(root.path().into());
    let mut writer = Writer::create(&to, &start("a"), &[]).unwrap();
    writer.append(&end()).unwrap();
    assert_error(writer.append(&end()), "is closed");
    assert!(is_being_written(writer.dir()));

    fs::copy(writer.dir().join(EVENTS), root.path().join(EVENTS)).unwrap();
    assert!(!is_being_written(root.path()));
}

#[test]
fn a_log_that_cannot_be_written_is_an_error() {
    let root = tempfile::tempdir().unwrap();
    assert_error(log::store(root.path(), b"one"), "failed to create file");
}

#[test]
fn a_list_leaves_out_drafts_and_keeps_a_damaged_archive_in_its_place() {
    let root = tempfile::tempdir().unwrap();
    let [new, damaged, old] = ["1", "2", "3"].map(|name| root.path().join(name));
    for (dir, time) in [(&new, "2003-01-01T00:00:00Z"), (&old, "2001-01-01T00:00:00Z")] {
        let start = Start { time: time.parse().unwrap(), ..start("a") };
        Writer::create(&Destination::Exactly(dir.clone()), &start, &[]).unwrap();
    }
    write(root.path(), ".draft", &[], &[]);
    fs::create_dir(root.path().join("empty")).unwrap();
    fs::create_dir(&damaged).unwrap();
    let in_2002 = UNIX_EPOCH + Duration::from_secs(1_020_000_000);
    fs::File::create(damaged.join(EVENTS)).unwrap().set_modified(in_2002).unwrap();
    assert_error(list(&new.join(EVENTS)), "failed to read directory");
    assert_eq!(list(root.path()).unwrap(), [new, damaged, old]);
}
