//! `truekill verify`, on archives and on slices.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Project, Ran};

const FINDINGS: &str = "slices/work/FINDINGS.md";

/// A slice whose findings quote its one run, and that archive's path.
fn quoted() -> (Project, String) {
    let project = Project::shell();
    project.truekill(&["slice", "new", "work"]).exits(0);
    project.truekill(&["rate", "-n", "2", "--slice", "work"]).exits(0);
    project.write(FINDINGS, project.truekill(&["report", "--format", "markdown"]).exits(0).stdout);
    let run = fs::read_dir(project.path("slices/work/logs")).unwrap().next().unwrap().unwrap();
    (project, format!("slices/work/logs/{}", run.file_name().display()))
}

fn verify(project: &Project) -> Ran {
    project.truekill(&["verify", "work"])
}

#[test]
fn an_archive_that_was_edited_cut_short_or_lost_a_log_fails() {
    let (project, archive) = quoted();
    let events = format!("{archive}/events.jsonl");
    let sound = project.read(&events);
    let both_fail = |fault: &str| {
        project.truekill(&["verify", &archive]).exits(2).prints(fault);
        verify(&project).exits(2).prints(fault);
    };
    project.truekill(&["verify", &archive]).exits(0).prints("It is not a signature");
    project.write(&events, sound.replacen("\"tests\":2", "\"tests\":162", 1));
    both_fail("was edited");
    project.write(&events, &sound[..=sound.trim_end().rfind('\n').unwrap()]);
    both_fail("was cut short");
    project.write(&events, &sound);
    fs::remove_dir_all(project.path(&format!("{archive}/logs"))).unwrap();
    both_fail("is lost");
    fs::remove_file(project.path(&events)).unwrap();
    both_fail("has lost its events.jsonl");
}

#[test]
fn a_count_typed_over_a_quoted_table_fails() {
    let (project, archive) = quoted();
    let document = project.truekill(&["verify", "slices/work/", "--json"]).exits(0).json();
    assert_eq!(document["checked"][0]["archives"], 1);
    let sound = project.read(FINDINGS);
    project.write(FINDINGS, sound.replace("| 2 tests |", "| 162 tests |"));
    verify(&project).exits(2).prints(FINDINGS).prints("162 tests").prints("but the archive gives");

    project.write(FINDINGS, sound);
    fs::rename(project.path(&archive), project.outside("moved")).unwrap();
    verify(&project).exits(2).prints("which is not in the repository");
    let outside = Project::bare_directory();
    outside.truekill(&["verify", project.outside("moved").to_str().unwrap()]).exits(0);
}

#[test]
fn a_fresh_clone_verifies_under_line_ending_conversion_and_ignore_rules() {
    let (project, _) = quoted();
    project.write(".gitignore", "*.gz\n*.jsonl\nlogs\n*.log\n").commit();
    verify(&project).exits(0);
    let clone = Project::bare_directory();
    clone.git(&["clone", "-q", "-c", "core.autocrlf=true", project.root.to_str().unwrap(), "."]);
    assert!(clone.read(FINDINGS).contains("\r\n"));
    clone.truekill(&["verify"]).exits(0).prints("slices/work: verified (1 archive");
    Ran::of(clone.command(&["verify", "."]).current_dir(clone.path("slices/work"))).exits(0);
}

#[test]
fn every_cited_log_and_script_must_be_in_the_repository() {
    let project = Project::shell();
    project.truekill(&["slice", "new", "work"]).exits(0);
    project.write("slices/work/logs/a b.log", "").write("slices/work/logs/first.log", "");
    project.write(FINDINGS, "[log](logs/a%20b.log), logs/first.log, `test.sh`, [up](../../lib.sh)");
    verify(&project).exits(0).prints("4 citations");

    fs::write(project.outside("out.sh"), "").unwrap();
    symlink(project.outside("out.sh"), project.path("link.sh")).unwrap();
    project.write(".gitignore", "hidden.out\n").write("slices/work/hidden.out", "");
    let absolute = project.path("test.sh").display().to_string();
    let cases = [
        ("see logs/second.log.", "logs/second.log does not exist".to_owned()),
        ("[suite](test.sh)", "test.sh does not exist".into()),
        ("[x](../../../../out.sh)", "../../../../out.sh is outside the repository".into()),
        ("`sh link.sh`", "link.sh is outside the repository".into()),
        ("`hidden.out`", "hidden.out would not be in a clone".into()),
        (&format!("`{absolute}`"), format!("{absolute} is a path of one machine")),
    ];
    for (text, fault) in cases {
        project.write("slices/work/notes/more.md", format!("# Notes\n\n{text}\n"));
        verify(&project).exits(2).prints(&format!("slices/work/notes/more.md:3: {fault}"));
    }
}

#[test]
fn verifying_nothing_is_no_success() {
    let project = Project::shell();
    project.truekill(&["verify"]).exits(1).says("no archive or slice");
    project.truekill(&["slice", "new", "work"]).exits(0);
    project.truekill(&["verify", "wrok"]).exits(1).says("Did you mean `work`?");
    fs::remove_file(project.path("slices/work/PLAN.md")).unwrap();
    verify(&project).exits(2).prints("slices/work/PLAN.md does not exist");
}

#[test]
fn an_archive_to_be_published_can_leave_out_the_host_name() {
    let project = Project::shell();
    let mut rate = project.command(&["rate", "-n", "1", "--out", "run"]);
    Ran::of(rate.env("TRUEKILL_HOST", "laptop")).exits(0);
    assert!(project.read("run/events.jsonl").contains(r#""host":"laptop""#));
}
