//! Scoring only what changed, resuming, jobs, shards and `clean`.

mod changed;
mod given_diffs;
mod jobs;
mod resume;

use serde_json::Value;

use crate::scoring::project;

fn mutants(document: &Value) -> Vec<&str> {
    document["rows"].as_array().unwrap().iter().map(|row| row["mutant"].as_str().unwrap()).collect()
}

#[test]
fn shards_are_disjoint_and_complete_and_merge_into_the_whole() {
    let project = project("");
    project.mutant("double", "", "lib.sh", "double() { echo $(($1 * 2)); }", "double() { :; }");
    let shard = |shard: &str, out: &str| {
        project.truekill(&["score", "--json", "--shard", shard, "--out", out]).json()
    };
    assert_eq!(mutants(&shard("1/2", "one")), ["broken-add", "unused"]);
    assert_eq!(mutants(&shard("2/2", "two")), ["double"]);
    project.truekill(&["merge", "one", "two", "--out", "both"]);
    let merged = project.truekill(&["report", "both", "--format", "json"]).json();
    assert_eq!(merged["totals"]["verdicts"], serde_json::json!({"killed": 2, "survived": 1}));
}

#[test]
fn the_shards_of_a_rate_add_up_to_its_runs() {
    let project = project("");
    let runs = ["1/3", "2/3", "3/3"].map(|shard| {
        let document = project.truekill(&["rate", "-n", "7", "--shard", shard, "--json"]).json();
        document["rows"][0]["runs"].as_u64().unwrap()
    });
    assert_eq!(runs, [3, 2, 2]);
}

#[test]
#[cfg(target_os = "linux")]
fn shards_under_a_load_per_core_merge_whatever_the_size_of_their_machines() {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    let project = project("");
    let shard = |shard: &str, load: &str, out: &str| {
        let flags = ["--shard", shard, "--load", load, "--cpus", "2", "--out", out];
        let ran = project.truekill(&[&["rate", "-n", "2", "--json"], &flags[..]].concat());
        ran.exits(0).json()["rows"][0]["load"].as_u64().unwrap()
    };
    let on_all_cores = shard("1/2", "1x", "../large");
    let (all, mut one) = (sched_getaffinity(None).unwrap(), CpuSet::new());
    one.set((0..CpuSet::MAX_CPU).find(|&cpu| all.is_set(cpu)).unwrap());
    sched_setaffinity(None, &one).unwrap();
    assert_eq!((shard("2/2", "1x", "../small"), shard("2/2", "2x", "../heavier")), (1, 2));
    sched_setaffinity(None, &all).unwrap();

    let merged =
        project.truekill(&["merge", "../large", "../small", "--out", "../both", "--json"]).exits(0);
    assert_eq!(merged.json()["rows"][0]["runs"], 2);
    assert_eq!(merged.stdout.contains("was 1 to 2 busy loops"), on_all_cores == 2);
    project
        .truekill(&["merge", "../large", "../heavier", "--out", "../unlike"])
        .exits(1)
        .says("per_core: 1.0 and 2.0");
}

#[test]
fn clean_removes_copies_and_old_archives_but_no_slice() {
    let project = project("");
    project.truekill(&["slice", "new", "kept"]).exits(0);
    project.truekill(&["rate", "-n", "1", "--slice", "kept"]).exits(0);
    project.truekill(&["rate", "-n", "1", "--jobs", "1"]).exits(0);
    project.truekill(&["rate", "-n", "1"]).exits(0);
    let count = |dir: &str| std::fs::read_dir(project.path(dir)).unwrap().count();
    let in_slice = count("slices/kept/logs");

    let args = ["clean", "--keep", "1", "--dry-run"];
    project.truekill(&args).exits(0).prints("1 scratch copy").prints("1 old archive");
    assert_eq!(count(".git/truekill/runs"), 2);
    project.truekill(&args[..3]).exits(0);
    assert_eq!((count(".git/truekill/runs"), count("slices/kept/logs")), (1, in_slice));
    project.truekill(&args).exits(0).prints("0 scratch copies");
}
