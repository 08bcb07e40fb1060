//! Which archive a name means, the list of archives, and the history across them.

use serde_json::json;

use super::written::Written;
use crate::support::{Project, Ran};

fn three_runs() -> Project {
    let project = Project::shell();
    Written::rate("t", 2, 100).write(&project, ".git/truekill/runs/z-first");
    Written::rate("t", 0, 50).write(&project, "slices/one/logs/second");
    Written::score(&[("A", "killed")]).write(&project, ".git/truekill/runs/a-third");
    project
}

#[test]
fn an_archive_is_found_by_age_name_id_or_path_from_any_directory() {
    let project = three_runs();
    let listed = project.truekill(&["report", "--list", "--json"]).exits(0).json();
    let id = listed["archives"][2]["id"].as_str().unwrap();
    for (typed, found) in [
        (None, "a-third"),
        (Some("latest~1"), "second"),
        (Some("z-first"), "z-first"),
        (Some(id), "z-first"),
        (Some("slices/one/logs/second"), "second"),
    ] {
        let mut command = project.command(&["report"]);
        Ran::of(command.args(typed).current_dir(project.path("slices"))).exits(0).prints(found);
    }
    project.truekill(&["report", "latest~3"]).exits(1).says("the oldest archive is latest~2");
    project.truekill(&["report", "nowhere"]).exits(1).says("nowhere is not an archive");
}

#[test]
fn with_no_archive_report_says_how_to_make_one() {
    let project = Project::shell();
    project.truekill(&["report"]).exits(1).says("no archive yet");
    project.truekill(&["report", "--list"]).exits(0).prints("0 archives");
    project.truekill(&["report", "--history"]).exits(0).prints("0 runs");
}

#[test]
fn an_edited_archive_is_listed_as_such_and_not_rendered() {
    let project = three_runs();
    let events = ".git/truekill/runs/a-third/events.jsonl";
    project.write(events, project.read(events).replace("\"tests\":11", "\"tests\":162"));
    project.truekill(&["report"]).exits(1).says("was edited: line 3");
    let listed = project.truekill(&["report", "--list"]).exits(0).stdout;
    let lines: Vec<_> = listed.lines().skip(2).collect();
    assert!(lines[0].contains("a-third") && lines[0].contains("unreadable"), "{listed}");
    assert!(lines[1].contains("rate PASS") && lines[2].contains("rate FAIL: 2 red"), "{listed}");
    project.truekill(&["report", "--history"]).exits(0).prints("left out").prints("2 of 150");
}

#[test]
fn history_counts_rates_and_controls_but_no_pass_with_a_mutant() {
    let project = three_runs();
    let mutated = Written::rate("t", 9, 9).set("settings/rate/mutant", json!("A"));
    mutated.write(&project, ".git/truekill/runs/mutated");
    let history = project.truekill(&["report", "--history", "--json"]).exits(0).json();
    assert_eq!(history["tests"].as_array().unwrap().len(), 1, "{history:#}");
    let test = &history["tests"][0];
    assert_eq!(
        [&test["name"], &test["failed"], &test["ran"]],
        [&json!("t"), &json!(2), &json!(151)]
    );
    project.truekill(&["report", "--history"]).exits(0).prints("cccccccccccc  2 of 151");
}

#[test]
fn history_counts_a_shard_once_though_a_merge_carries_it() {
    let project = Project::shell();
    Written::rate("t", 1, 10).shard(1, 2).write(&project, ".git/truekill/runs/one");
    Written::rate("t", 2, 10).shard(2, 2).write(&project, ".git/truekill/runs/two");
    project.truekill(&["merge", "one", "two", "--out", ".git/truekill/runs/all"]).exits(0);
    project.truekill(&["report", "--history"]).exits(0).prints("3 of 20");
}
