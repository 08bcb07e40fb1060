//! Shards joined into one archive.

use serde_json::json;

use super::formats::FORMATS;
use super::written::Written;
use crate::support::{Project, row};

fn three_shards() -> Project {
    let project = Project::bare_directory();
    for (index, mutant) in (1..).zip([("A", "killed"), ("B", "survived"), ("C", "killed")]) {
        Written::score(&[mutant]).shard(index, 3).write(&project, &index.to_string());
    }
    project
}

#[test]
fn a_merged_archive_has_every_row_with_its_own_passes_in_every_format() {
    let project = three_shards();
    let merged = project.truekill(&["merge", "3", "1", "2", "--out", "all", "--json"]);
    let merged = merged.exits(0).json();
    assert_eq!(merged["complete"], true);
    assert_eq!(row(&merged, "A")["passes"][0]["failing"], json!(["rejects"]));
    assert_eq!(row(&merged, "B")["passes"][0]["failing"], json!([]));
    for shard in ["1", "2", "3"] {
        std::fs::remove_dir_all(project.path(shard)).unwrap();
    }
    for format in FORMATS {
        project
            .truekill(&["report", "all", "--gate", "--format", format])
            .exits(2)
            .prints("survived");
    }
    let markdown = project.truekill(&["report", "all", "--format", "markdown"]);
    markdown.prints("judged 3 of 3").prints("\ntruekill score --seed 7 -- sh");
}

#[test]
fn missing_shards_are_named_and_can_be_added_later() {
    let project = three_shards();
    project.truekill(&["merge", "3", "--out", "one"]).exits(3).says("shards 1, 2 of 3 are missing");
    project.truekill(&["report", "one", "--gate"]).exits(3).prints("incomplete");
    project
        .truekill(&["merge", "one", "1", "--out", "two"])
        .exits(3)
        .says("shard 2 of 3 is missing");
    project.truekill(&["merge", "2", "two", "--out", "all"]).exits(0).prints("judged 3 of 3");
    project.truekill(&["merge", "all", "2", "--out", "more"]).exits(1).says("2/3 is given twice");
}

#[test]
fn a_crashed_shard_leaves_the_merge_incomplete() {
    let project = three_shards();
    Written::score(&[("B", "killed")]).shard(2, 3).crashed().write(&project, "2");
    project
        .truekill(&["merge", "1", "2", "3", "--out", "all"])
        .exits(3)
        .says("shard 2 has no closing");
}

#[test]
fn what_is_not_another_shard_of_the_same_run_is_refused_and_nothing_is_written() {
    let project = three_shards();
    let second = || Written::score(&[]).shard(2, 3);
    let other = || second().set("fingerprint", json!("two"));
    for (odd, cause) in [
        (other().set("tree/tree", json!("e")), "different trees"),
        (other().set("settings/score/passes", json!(4)), "settings differ (passes: null and 4)"),
        (second().set("settings/score/min_score", json!(0.5)), "min_score: null and 0.5"),
        (other().set("tool", json!("9.9.9")), "by truekill 0.1.0 and 9.9.9"),
        (other(), "uncommitted changes"),
        (Written::rate("t", 0, 1).shard(2, 3), "one is a score and the other a rate"),
        (Written::score(&[]).shard(1, 3), "shard 1/3 is given twice"),
        (Written::score(&[]).shard(2, 4), "in 3 shards"),
        (Written::score(&[]), "a whole run, not a shard"),
    ] {
        odd.write(&project, "odd");
        project
            .truekill(&["merge", "1", "odd", "--out", "all"])
            .exits(1)
            .says("REFUSING")
            .says(cause);
        assert!(!project.path("all").exists());
    }
    project.truekill(&["merge", "1", "2", "--out", "3"]).exits(1).says("already exists");
}

#[test]
fn rates_from_two_machines_are_shown_apart_and_pooled() {
    let project = Written::rate("t", 2, 50).shard(1, 2).alone();
    Written::rate("t", 0, 50).shard(2, 2).set("machine/host", json!("two")).write(&project, "two");
    (project.truekill(&["merge", "run", "two", "--out", "all"]).exits(0))
        .prints("2 of 100 runs red (0.2% to 7.0%)")
        .prints("on one: 2 of 50 runs red")
        .prints("on two: 0 of 50 runs red")
        .prints("replay: truekill rate --replay 100 --profile default -- sh 'my test.sh'");
    project
        .truekill(&["report", "all", "--format", "markdown"])
        .prints("| two | default | 0 of 50");
}
