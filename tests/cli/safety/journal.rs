//! Journals as they were stored, which every later version must restore from.

use std::os::unix::fs::PermissionsExt;

use crate::support::Project;

const VERSION_1: &str = include_str!("journal-1.json");

/// A project whose `a.txt` holds the mutant of that journal.
fn crashed(journal: &str) -> Project {
    let project = Project::with(&[("a.txt", "pristine\n")]);
    project.write("a.txt", "mutant\n").write(".git/truekill/journal/journal.json", journal);
    project.write(".git/truekill/journal/0.pristine", "pristine\n");
    project
}

#[test]
fn a_journal_of_version_1_restores_bytes_and_mode() {
    let project = crashed(VERSION_1);
    project.truekill(&["status"]).exits(0).prints("a.txt holds a mutant");
    let recovered = project.truekill(&["recover", "--json"]).exits(0).json();
    assert_eq!(recovered["restored"], serde_json::json!(["a.txt"]));
    assert_eq!(project.read("a.txt"), "pristine\n");
    assert_eq!(project.path("a.txt").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    project.truekill(&["recover"]).exits(0).prints("nothing to recover");
}

#[test]
fn a_journal_that_cannot_be_trusted_is_neither_used_nor_deleted() {
    let journals = [
        (VERSION_1.replace("\"version\": 1", "\"version\": 2"), "version 2"),
        (VERSION_1.replace("a.txt", "../a.txt"), "outside the work tree"),
        (VERSION_1[..40].to_owned(), "EOF"),
        (VERSION_1.replace("\"pristine_sha256\": \"", "\"pristine_sha256\": \"0"), "damaged"),
    ];
    for (journal, cause) in journals {
        let project = crashed(&journal);
        project.truekill(&["recover"]).exits(1).says(cause).says("git diff");
        assert_eq!(project.read("a.txt"), "mutant\n");
        assert_eq!(project.read(".git/truekill/journal/journal.json"), journal);
    }
}

#[test]
fn a_broken_config_stops_neither_status_nor_recover() {
    let project = crashed(VERSION_1);
    project.write("truekill.toml", "test = ");
    project.truekill(&["status"]).exits(1).prints("holds a mutant").says("truekill.toml");
    project.truekill(&["recover"]).exits(0).prints("restored a.txt");
}
