//! Recording a mutant, and undoing it from the record.

use std::fs;
use std::time::SystemTime;

use super::{edit, mode, modified, mutate, second, set_mode};
use crate::repo::fixture::Fixture;
use crate::workspace::{Found, Journal, Target};

const DIR: &str = ".git/truekill/journal";
const INDEX: &str = ".git/truekill/journal/journal.json";
const PRISTINE: &str = ".git/truekill/journal/0.pristine";
const ORIGINAL: &str = ".git/truekill/journal/0.original";

fn old_files() -> Fixture {
    Fixture::without_git(&[("a", "old"), ("d/b", "old"), ("c", "old")])
}

fn found(targets: Vec<Target>) -> Vec<Found> {
    targets.into_iter().map(|target| target.found).collect()
}

#[test]
fn writing_it_changes_no_target_and_keeps_a_copy_that_is_private_and_not_executable() {
    let fixture = old_files();
    fixture.write(PRISTINE, "left by a crash before the index");
    set_mode(&fixture.path("a"), 0o501);
    let journal = Journal::write(&fixture.repo(), &[edit("a", "old", "new")]).unwrap();
    assert_eq!([fixture.read("a"), fixture.read(PRISTINE)], ["old", "old"]);
    assert_eq!(journal.targets()[0].pristine_copy, fixture.path(PRISTINE));
    assert_eq!((mode(&fixture.path(PRISTINE)), mode(&fixture.path(INDEX)) & 0o111), (0o600, 0));
    let index: serde_json::Value = serde_json::from_str(&fixture.read(INDEX)).unwrap();
    assert_eq!((&index["version"], &index["files"][0]["mode"]), (&1.into(), &0o501.into()));
}

#[test]
fn one_that_cannot_be_written_says_why_and_leaves_nothing() {
    let fixture = old_files();
    let edits = [edit("a", "old", "new"), edit("gone", "old", "new")];
    let failure = || format!("{:#}", Journal::write(&fixture.repo(), &edits).err().unwrap());
    assert!(failure().contains("no file was mutated: No such file"), "{}", failure());
    assert!(!fixture.path(DIR).exists());
    fixture.write(DIR, "in the way");
    assert!(failure().contains("no file was mutated: Not a directory"), "{}", failure());
}

#[test]
fn an_unresolved_one_is_not_written_over() {
    let fixture = old_files();
    mutate(&fixture, &["a"]);
    assert!(Journal::write(&fixture.repo(), &[edit("c", "old", "new")]).is_err());
    assert_eq!(found(Journal::read(&fixture.repo()).unwrap().unwrap().targets()), [Found::Mutant]);
}

#[test]
fn a_target_that_was_saved_after_the_record_gets_no_mutant() {
    let (fixture, edits) = (old_files(), [edit("a", "old", "new")]);
    let journal = Journal::write(&fixture.repo(), &edits).unwrap();
    fixture.write("a", "saved");
    let error = journal.apply(&edits, second(100)).unwrap_err().to_string();
    assert!(error.starts_with("a has changed since truekill read it"), "{error}");
    assert_eq!(fixture.read("a"), "saved");
}

#[test]
fn a_restore_renews_all_but_an_edited_target_and_keeps_the_journal_for_that() {
    let fixture = old_files();
    mutate(&fixture, &["a", "d/b", "c"]);
    fixture.write("a", "edited");
    fixture.write("c", "old");
    fixture.write("d/.b.truekill-swap", "left by a crash");
    // Nothing is read on behalf of an edited target.
    [PRISTINE, ORIGINAL].iter().for_each(|path| fs::remove_file(fixture.path(path)).unwrap());
    let journal = Journal::read(&fixture.repo()).unwrap().unwrap();
    let targets = journal.restore(second(200)).unwrap();
    assert_eq!(found(targets), [Found::Edited, Found::Mutant, Found::Pristine]);
    let paths = ["a", "d/b", "c"];
    assert_eq!(paths.map(|path| fixture.read(path)), ["edited", "old", "old"]);
    assert_eq!(paths.map(|path| modified(&fixture.path(path)) == second(200)), [false, true, true]);
    assert!(fixture.path(INDEX).exists() && !fixture.path("d/.b.truekill-swap").exists());

    fixture.write("a", "old");
    assert_eq!(found(journal.restore(second(300)).unwrap()), [Found::Pristine; 3]);
    assert!(!fixture.path(DIR).exists());
}

#[test]
fn without_the_targets_own_file_its_bytes_and_mode_come_back_from_the_copy() {
    let mishaps: [fn(&Fixture); 3] = [
        |fixture| fs::remove_file(fixture.path(ORIGINAL)).unwrap(),
        |fixture| fixture.write(ORIGINAL, "new"),
        // No file can be prepared, as on a full disk.
        |fixture| {
            fs::remove_file(fixture.path(ORIGINAL)).unwrap();
            fs::create_dir(fixture.path(DIR).join("0.swap")).unwrap();
        },
    ];
    for mishap in mishaps {
        let fixture = old_files();
        let target = fixture.path("a");
        set_mode(&target, 0o750);
        let journal = mutate(&fixture, &["a"]);
        mishap(&fixture);
        assert_eq!(found(journal.restore(second(200)).unwrap()), [Found::Mutant]);
        assert_eq!(fixture.read("a"), "old");
        assert_eq!((mode(&target), modified(&target)), (0o750, second(200)));
    }
}

#[test]
fn a_damaged_copy_is_not_put_back_and_does_not_hold_up_the_other_targets() {
    let fixture = old_files();
    let journal = mutate(&fixture, &["a", "c"]);
    fs::remove_file(fixture.path(ORIGINAL)).unwrap();
    fixture.write(PRISTINE, "ol");
    let error = journal.restore(second(200)).unwrap_err().to_string();
    assert!(error.contains("its copy of a is damaged"), "{error}");
    assert_eq!([fixture.read("a"), fixture.read("c")], ["new", "old"]);
    assert!(fixture.path(INDEX).exists());
}

#[test]
fn a_recovery_dates_the_targets_no_earlier_than_now() {
    let (fixture, before) = (old_files(), SystemTime::now());
    assert!(mutate(&fixture, &["a"]).fresh_time() >= before);
}

#[test]
fn an_index_is_read_despite_a_bom_and_refused_if_it_cannot_be_trusted() {
    let fixture = old_files();
    mutate(&fixture, &["a"]);
    let index = fixture.read(INDEX);
    let read = || Journal::read(&fixture.repo()).map_err(|error| error.to_string());
    fixture.write(INDEX, &format!("\u{feff}{index}"));
    assert_eq!(found(read().unwrap().unwrap().targets()), [Found::Mutant]);
    for (right, wrong, cause) in [
        ("\"version\": 1", "\"version\": 2", "it has version 2"),
        ("\"a\"", "\"../a\"", "outside the work tree"),
        ("\"a\"", "\"/a\"", "outside the work tree"),
        ("\"files\"", "\"filed\"", "missing field"),
    ] {
        fixture.write(INDEX, &index.replace(right, wrong));
        assert!(read().err().unwrap().contains(cause), "{wrong}");
    }
    fs::remove_file(fixture.path(INDEX)).unwrap();
    assert!(read().unwrap().is_none());
    fs::create_dir(fixture.path(INDEX)).unwrap();
    assert!(read().err().unwrap().contains("cannot use the journal"));
}
