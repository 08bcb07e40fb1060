//! `--jobs`: passes in private trees.

use std::fs;

use serde_json::json;

use crate::scoring::project;
use crate::support::{SHARING, row};

#[test]
fn jobs_give_the_same_verdicts_and_never_write_to_the_sources() {
    let project = project("");
    let modified = || fs::metadata(project.path("lib.sh")).unwrap().modified().unwrap();
    let before = modified();
    let document = project.truekill(&["score", "--jobs", "2", "--json"]).exits(2).json();
    let verdicts = ["broken-add", "unused"].map(|name| &row(&document, name)["verdict"]);
    assert_eq!(json!([verdicts, document["jobs"]]), json!([["killed", "survived"], 2]));
    assert_eq!(modified(), before);
}

#[test]
fn two_jobs_run_at_once_and_know_their_numbers() {
    let project = project("");
    project.write("truekill.toml", SHARING);
    let meeting = project.shared("");
    let script =
        "touch $0/$TRUEKILL_JOB; until [ -e $0/1 ] && [ -e $0/2 ]; do sleep 0.01; done; sh test.sh";
    let args = ["rate", "-n", "2", "-j", "2", "--timeout", "2m", "--", "sh", "-c", script];
    project.truekill(&[&args[..], &[meeting.to_str().unwrap()]].concat()).exits(0);
}

#[test]
fn what_a_pass_writes_into_its_copy_does_not_reach_the_next() {
    let project = project("");
    let script = "[ ! -e litter ] && touch litter && sh test.sh && echo exit 1 > test.sh";
    project.truekill(&["rate", "-n", "3", "-j", "1", "--", "sh", "-c", script]).exits(0);
    assert!(!project.path("litter").exists());
}

#[test]
fn a_suite_that_loads_the_original_from_a_copy_gets_no_survivor() {
    let project = project("");
    let original = project.path("lib.sh");
    project
        .write("test.sh", project.read("test.sh").replace("./lib.sh", original.to_str().unwrap()));
    let document =
        project.truekill(&["score", "broken-add", "--isolation", "copy", "--json"]).exits(3).json();
    assert_eq!(row(&document, "broken-add")["verdict"], "not-built");
    let args = ["rate", "--mutant", "broken-add", "--isolation", "copy"];
    project.truekill(&args).exits(3).says("does not load the target of broken-add");
}
