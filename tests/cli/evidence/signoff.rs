//! `truekill slice new` and `truekill signoff`.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Project, Ran};

const RECORD: &str = "slices/work/signoff/round1.tests.signoff";

fn with_slice(project: Project) -> Project {
    project.write("src/a", "1\n").truekill(&["slice", "new", "work"]).exits(0);
    project.commit();
    project
}

fn record(project: &Project, round: &str, lane: &str, verdict: &str) -> Ran {
    project.truekill(&["signoff", "record", "work", round, lane, verdict, "a note", "--json"])
}

fn approved() -> Project {
    let project = with_slice(Project::empty());
    record(&project, "1", "tests", "approve").exits(0);
    project
}

fn verify(project: &Project) -> Ran {
    project.truekill(&["signoff", "verify", "work"])
}

#[test]
fn a_slice_starts_with_its_pages_and_folders_and_only_once() {
    let project = with_slice(Project::empty());
    assert!(project.read("slices/work/PLAN.md").starts_with("# work"));
    assert!(
        project.path("slices/work/logs").is_dir() && project.path("slices/work/signoff").is_dir()
    );
    project.write("slices/work/FINDINGS.md", "mine");
    project
        .truekill(&["slice", "new", "work"])
        .exits(1)
        .says("REFUSING: slices/work already exists");
    project.truekill(&["slice", "new", "../out"]).exits(1).says("cannot name a slice");
    project.truekill(&["signoff", "verify", "wrok"]).exits(1).says("Did you mean `work`?");
    assert_eq!(project.read("slices/work/FINDINGS.md"), "mine");
}

#[test]
fn the_review_tree_is_gits_tree_of_everything_but_the_signoffs() {
    for format in ["sha1", "sha256"] {
        let project = Project::bare_directory();
        project.git(&["init", "-q", "--object-format", format]);
        project.write("signoff/kept", "").write("slices/file", "").write("slices/b/signoff", "");
        let project = with_slice(project);
        let unsigned = project.git(&["rev-parse", "HEAD^{tree}"]);
        record(&project, "1", "tests", "approve").exits(0);
        project.write("slices/other/signoff/deep/file", "").commit();
        let second = record(&project, "1", "docs", "approve").exits(0).json();
        assert_eq!(second["review_tree"], unsigned);
        assert_eq!(second["commit"], project.git(&["rev-parse", "HEAD"]));
        project.commit();
        verify(&project).exits(0).prints("round 1 approves").prints("a note");
    }
}

#[test]
fn a_record_needs_a_clean_tree_and_is_never_overwritten() {
    let project = approved();
    let first = project.read(RECORD);
    record(&project, "1", "tests", "changes-required").exits(1).says("never overwritten");
    record(&project, "01", "Tests", "changes-required").exits(1).says("never overwritten");
    record(&project, "1", "../x", "approve").exits(1).says("a lane is");
    record(&project, "0", "docs", "approve").exits(1).says("a round is");
    record(&project, "1", "docs", "aprove").exits(1).says("Did you mean `approve`?");
    project.write("untracked", "");
    record(&project, "1", "docs", "approve").exits(1).says("REFUSING").says("untracked");
    assert_eq!(project.read(RECORD), first);
    assert_eq!(fs::read_dir(project.path("slices/work/signoff")).unwrap().count(), 1);
}

#[test]
fn only_the_highest_round_counts_and_all_of_it_must_approve() {
    let project = with_slice(Project::empty());
    verify(&project).exits(2).prints("there is no sign-off");
    record(&project, "9", "tests", "approve").exits(0);
    record(&project, "9", "docs", "changes-required").exits(0);
    verify(&project).exits(2).prints("docs requires changes");
    record(&project, "10", "docs", "approve").exits(0);
    verify(&project).exits(0).prints("round 10 approves").prints("tests reviewed an earlier round");
}

#[test]
fn a_moved_tree_is_stale_and_says_what_changed() {
    let project = approved();
    project.commit().write("src/a", "2\n");
    verify(&project).exits(0).prints("no sign-off covers what is not committed: src/a");
    project.write("slices/work/logs/new", "").commit();
    let stale = verify(&project).exits(2).prints("STALE").prints("  M src/a");
    assert!(!stale.prints("  A slices/work/logs/new").stdout.contains("round1.tests"));

    let document = project.truekill(&["signoff", "verify", "work", "--json"]).exits(2).json();
    let today = document["review_tree"].as_str().unwrap();
    let reviewed = document["records"][0]["review_tree"].as_str().unwrap();
    project.write(RECORD, project.read(RECORD).replace(reviewed, today)).commit();
    verify(&project).exits(2).prints("its review tree is not that of its commit");
}

#[test]
fn a_squashed_crlf_clone_is_still_signed_off_and_is_not_written_to() {
    let project = approved();
    project.commit();
    let (clone, from) = (Project::bare_directory(), format!("file://{}", project.root.display()));
    clone.git(&["clone", "-q", "--depth=1", "-c", "core.autocrlf=true", &from, "."]);
    assert!(clone.read(RECORD).contains("\r\n"));
    let files = || {
        let walk = walkdir::WalkDir::new(&clone.root).sort_by_file_name().into_iter().flatten();
        walk.map(|file| (file.metadata().unwrap().modified().unwrap(), file.into_path()))
            .collect::<Vec<_>>()
    };
    let before = files();
    verify(&clone).exits(0);
    assert_eq!(files(), before);
    clone.write("src/a", "2\r\n").commit();
    verify(&clone).exits(2).prints("STALE").prints("This clone lacks that commit");
}

#[test]
fn anything_else_in_the_folder_fails() {
    let project = approved();
    let sound = project.read(RECORD);
    let cases = [
        ("notes.txt", "", "notes.txt is a stray file"),
        (".gitkeep", "", ".gitkeep is a stray file"),
        ("round0.docs.signoff", "approve", "round0.docs.signoff is malformed: line 1"),
        ("round1.docs.signoff", &sound, "round1.docs.signoff was copied or renamed"),
    ];
    for (name, text, fault) in cases {
        let path = format!("slices/work/signoff/{name}");
        verify(project.write(&path, text)).exits(2).prints(fault);
        fs::remove_file(project.path(&path)).unwrap();
    }
    fs::rename(project.path(RECORD), project.outside("record")).unwrap();
    symlink(project.outside("record"), project.path(RECORD)).unwrap();
    verify(&project).exits(2).prints("round1.tests.signoff is a symlink");

    fs::rename(project.path("slices/work/signoff"), project.outside("folder")).unwrap();
    symlink(project.outside("folder"), project.path("slices/work/signoff")).unwrap();
    verify(&project).exits(2).prints("signoff is a symlink or a file");
    record(&project, "2", "tests", "approve").exits(1).says("REFUSING");
}

#[test]
fn deleting_a_committed_objection_does_not_sign_off() {
    let project = approved();
    record(&project, "1", "docs", "changes-required").exits(0);
    project.commit();
    fs::remove_file(project.path("slices/work/signoff/round1.docs.signoff")).unwrap();
    verify(&project).exits(2).prints("round1.docs.signoff was changed or deleted");
    record(&project, "1", "docs", "approve").exits(1).says("never overwritten");
}
