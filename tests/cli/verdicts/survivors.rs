//! The canary, absorbed mutants, and `prove`.

use serde_json::json;

use super::{HARNESS, UNUSED, assert_row, configure, score, suite, whole_passes};
use crate::support::{Project, SHELL_LIB, row};

/// A suite that tests an installed copy of the library.
fn blind() -> Project {
    let project = suite("");
    project.write("installed.sh", SHELL_LIB);
    project.write("harness.sh", HARNESS.replace("./lib.sh", "./installed.sh"));
    project
}

#[test]
fn a_survivor_has_a_canary_and_a_bound() {
    let project = suite("");
    let row = score(&project, &["harmless"], 0);
    assert!(!row["canary"].as_array().unwrap().is_empty());
    assert!((row["rules_out"].as_f64().unwrap() - 0.7764).abs() < 1e-4, "{row:#}");
    let row = score(&project, &["harmless", "--passes", "10"], 0);
    assert!((row["rules_out"].as_f64().unwrap() - 0.2589).abs() < 1e-4, "{row:#}");
    assert_eq!(project.read("lib.sh"), SHELL_LIB);
}

#[test]
fn a_file_that_the_suite_never_loads_has_no_survivors() {
    assert_row(&score(&blind(), &["broken-add"], 3), "not-built", "never loads that file");
}

#[test]
fn a_mutant_that_only_raises_repeats_is_flagged_as_absorbed() {
    let project = suite("retries() { [ \"$(unused)\" = 7 ] || echo 'trying again'; }");
    configure(&project, "[repeats]\nretried = 'trying again'");
    assert_eq!(score(&project, &["harmless"], 0)["absorbed"], json!(["retried"]));
    project.truekill(&["score", "harmless"]).prints("the suite absorbed it");
}

#[test]
fn one_chance_repeat_is_not_blamed_on_the_mutant() {
    let project = suite("retries() { [ $pass != 2 ] || echo 'trying again'; }");
    configure(&project, "[repeats]\nretried = 'trying again'");
    let row = score(&project, &["harmless"], 0);
    assert_eq!(
        (&row["passes"][0]["repeats"]["retried"], &row["absorbed"]),
        (&json!(1), &json!([]))
    );
}

#[test]
fn prove_takes_the_known_survivors_under_load_with_four_passes_and_the_canary() {
    let document = suite("").truekill(&["prove", "--cpus", "1", "--json"]).exits(0).json();
    assert_eq!(document["rows"].as_array().unwrap().len(), 1);
    assert_eq!(document["controls"][0]["load"], 1);
    let row = row(&document, "harmless");
    assert_eq!((&row["verdict"], whole_passes(row)), (&json!("survived"), 4));
    assert!(!row["canary"].as_array().unwrap().is_empty());
}

#[test]
fn prove_fails_unless_each_still_survives() {
    let args = ["prove", "--load", "0"];
    suite("uses() { [ \"$(unused)\" = 7 ]; }")
        .truekill(&args)
        .exits(2)
        .prints("expected to survive");
    blind().truekill(&args).exits(3).prints("not-built");
}

#[test]
fn prove_refuses_when_there_is_nothing_to_prove() {
    let project = suite("");
    project.truekill(&["prove", "broken-add"]).exits(1).says("nothing to prove");
    project.mutant("harmless", "", "lib.sh", UNUSED, "unused() { echo 8; }");
    project.truekill(&["prove"]).exits(1).says("nothing to prove");
}
