//! Failures that the mutant did not cause.

use serde_json::json;

use super::{UNUSED, assert_row, configure, score, suite};

/// Fails with the first mutant's first pass, and never again.
const FLAKES_ONCE: &str = "wobbles() { [ $pass != 2 ]; }";

#[test]
fn a_failure_that_no_control_shows_is_unproven_until_the_test_is_listed_as_flaky() {
    let project = suite(FLAKES_ONCE);
    assert_row(&score(&project, &["harmless"], 3), "unproven", "list it under [flaky]");
    configure(&project, "[flaky]\nwobbles = 0.1");
    let row = score(&project, &["harmless"], 0);
    assert_eq!((&row["verdict"], &row["killed_by"]), (&json!("survived"), &json!([])));
    assert_eq!(row["passes"][0]["failing"], json!(["wobbles"]));
    assert_eq!(row["flaky"][0]["test"]["name"], "wobbles");
}

#[test]
fn a_row_shows_its_killer_with_evidence_and_the_flake_below_it() {
    let ran = suite("wobbles() { [ $((pass % 3)) != 2 ]; }").truekill(&["score", "--seed", "1"]);
    let ran = ran.exits(0).prints("flaky: wobbles: ");
    let killed = ran.stdout.lines().find(|line| line.starts_with("broken-add")).unwrap();
    assert!(killed.contains("adds: ") && killed.contains(" with, 0/"), "{killed}");
    assert!(!killed.contains("wobbles"), "{killed}");
}

#[test]
fn quick_takes_a_flake_for_a_kill_and_says_that_it_is_not_confirmed() {
    let row = score(&suite(FLAKES_ONCE), &["harmless", "--quick"], 2);
    assert_eq!((&row["verdict"], &row["confirmed"]), (&json!("killed"), &json!(false)));
    let ran = suite(FLAKES_ONCE).truekill(&["score", "harmless", "--quick"]);
    ran.exits(2).prints("not confirmed").prints("--quick");
}

#[test]
fn a_burst_of_failures_kills_nothing() {
    let project = suite("wobbles() { [ $pass -lt 2 ] || [ $pass -gt 11 ]; }");
    assert_eq!(score(&project, &["harmless"], 0)["verdict"], "survived");
}

#[test]
fn a_suite_that_breaks_for_good_kills_nothing() {
    let project = suite("wobbles() { [ $pass -lt 2 ]; }");
    assert_row(&score(&project, &["harmless"], 3), "unproven", "unable to kill: wobbles");
}

#[test]
fn a_test_that_is_always_red_blocks_a_survivor_until_it_is_listed_but_no_kill() {
    let project = suite("broken() { false; }");
    assert_eq!(score(&project, &["broken-add"], 0)["killed_by"], json!(["adds"]));
    assert_row(&score(&project, &["harmless"], 3), "unproven", "red in every control");
    configure(&project, "[flaky]\nbroken = 1.0");
    assert_row(&score(&project, &["harmless"], 0), "survived", "[flaky]: broken");
}

#[test]
fn one_pass_over_the_time_limit_is_no_timeout() {
    let project = suite("stalls() { [ $pass != 2 ] || sleep 600; }");
    let row = score(&project, &["harmless"], 3);
    assert_eq!(
        (&row["passes"][0]["outcome"], &row["verdict"]),
        (&json!("timeout"), &json!("unproven"))
    );
}

#[test]
fn a_mutant_that_hangs_is_confirmed_like_a_kill() {
    let project = suite("calls() { unused; }");
    project.mutant("hangs", "", "lib.sh", UNUSED, "unused() { sleep 600; }");
    // On a busy machine a control may overrun this limit too. That costs passes, not the verdict.
    let row = score(&project, &["hangs", "--timeout", "1s", "--alpha", "0.05"], 0);
    assert_eq!((&row["verdict"], &row["confirmed"]), (&json!("timeout"), &json!(true)));
    assert!(row["passes"].as_array().unwrap().len() >= 3);
}
