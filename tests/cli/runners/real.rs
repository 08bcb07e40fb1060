//! Drives each real runner.

use serde_json::json;

use super::first_row;
use super::projects::*;
use crate::support::{Project, Ran, row};

fn project(sample: &Sample) -> Project {
    let project = Project::empty();
    for (path, text) in sample.files {
        project.write(path, text);
    }
    let (target, source) = sample.files[0];
    let mutant = |name, header, old: &str, new: &str| {
        let line = source.lines().find(|line| line.contains(old)).unwrap();
        project.mutant(name, header, target, line, &line.replace(old, new));
    };
    // The first two keep the file's size, and follow a control at once.
    mutant("minus", "", "a + b", "a - b");
    mutant("spare", "Expect: survived", "a * 2", "a * 3");
    mutant("broken", "", "a + b", "a + ) (");
    let config = format!("test = {:?}\n[repeats]\nagain = '^retrying$'\n", sample.command);
    project.write("truekill.toml", config);
    project.write(".gitignore", "target\nCargo.lock\nbuild\n_build\n__pycache__\nnode_modules\n");
    project.commit();
    project
}

/// A kill, a survivor and a build error, with no stale build during the run or after it.
fn scores(sample: &Sample) {
    let project = project(sample);
    let document = project.truekill(&["score", "--json"]).exits(3).json();
    let verdicts = ["minus", "spare", "broken"].map(|name| &row(&document, name)["verdict"]);
    assert_eq!(verdicts, ["killed", "survived", "unviable"], "{document:#}");
    assert_eq!(row(&document, "minus")["killed_by"], json!([sample.killer]));
    let survivor = &row(&document, "spare")["passes"][0];
    assert_eq!((&survivor["tests"], &survivor["repeats"]["again"]), (&json!(2), &json!(1)));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    let by_hand = sample.command.replace("{args}", "");
    Ran::of(project.program("sh").args(["-c", &by_hand])).exits(0);
    narrows(&project, sample);
}

fn narrows(project: &Project, sample: &Sample) {
    let args = ["rate", "-n", "1", "--mutant", "minus", "--test", sample.killer];
    let narrowed = first_row(project, &args, 2);
    assert_eq!(narrowed["population"], 1, "{narrowed:#}");
    assert_eq!(narrowed["tests"][0]["name"], sample.killer);
}

/// A whole run, a narrowed red one and a build error: what a score is made of, in three passes.
fn rates(sample: &Sample) {
    let project = project(sample);
    let whole = first_row(&project, &["rate", "-n", "1", "--shuffle"], 0);
    assert_eq!((&whole["population"], &whole["repeats"]["again"]), (&json!(2), &json!(1)));
    narrows(&project, sample);
    let broken = first_row(&project, &["rate", "-n", "1", "--mutant", "broken"], 3);
    assert_eq!(broken["no_result"], 1);
}

macro_rules! drives {
    ($($name:ident: $check:ident($sample:ident), $needs:literal;)*) => {$(
        #[test]
        #[ignore = $needs]
        fn $name() {
            $check(&$sample);
        }
    )*};
}

#[test]
fn cargo_test_is_scored() {
    scores(&CARGO);
}

drives! {
    pytest_is_scored: scores(PYTEST), "needs pytest";
    go_test_is_scored: scores(GO), "needs go";
    exunit_is_scored: scores(EXUNIT), "needs elixir";
    nodes_runner_is_scored: scores(NODE), "needs node";
    nodes_spec_reporter_is_read: rates(NODE_SPEC), "needs node";
    nextest_is_read: rates(NEXTEST), "needs cargo-nextest";
    unittest_is_read: rates(UNITTEST), "needs python3";
    jest_is_read: rates(JEST), "needs jest";
    vitest_is_read: rates(VITEST), "needs vitest";
    mocha_is_read: rates(MOCHA), "needs mocha";
    ava_is_read: rates(AVA), "needs ava";
    rspec_is_read: rates(RSPEC), "needs rspec";
    ctest_is_read: rates(CTEST), "needs cmake";
    prove_is_read: rates(PROVE), "needs perl";
}

#[test]
#[ignore = "needs pytest"]
fn pytest_is_shuffled_by_the_seed() {
    let tests =
        "seen = []\ndef test_a():\n    assert not seen\ndef test_b():\n    seen.append(1)\n";
    let project = Project::with(&[("test_order.py", tests)]);
    let args =
        ["rate", "-n", "8", "--seed", "1", "--shuffle", "--", "env", "PYTHONPATH=.", "pytest"];
    let strip = first_row(&project, &args, 2)["strip"].take();
    assert!(strip.as_str().unwrap().contains('.'), "{strip}");
    assert_eq!(first_row(&project, &args, 2)["strip"], strip);
}

#[test]
#[ignore = "needs pytest-rerunfailures"]
fn pytests_reruns_are_repeats() {
    let test = "tries = []\ndef test_a():\n    tries.append(1)\n    assert len(tries) == 3\n";
    let project = Project::with(&[("test_flaky.py", test)]);
    let row = first_row(&project, &["rate", "-n", "1", "--", "pytest", "--reruns", "5"], 0);
    assert_eq!(row["repeats"], json!({"retries of test_flaky.py::test_a": 2}));
}
