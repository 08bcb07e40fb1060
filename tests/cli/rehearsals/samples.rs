//! Whole rehearsals of the two sample jobs.

use serde_json::json;

use super::*;

const CARELESS_FAILS: [&str; 10] = [
    "checkpoint",
    "replay",
    "02-hung-worker",
    "03-orphaned-lock",
    "04-stale-success-marker",
    "05-truncated-state",
    "06-missed-schedule",
    "07-dead-monitor",
    "08-retry-after-partial-work",
    "11-duplicate-delivery",
];

#[track_caller]
fn whole(job: &str, exit: i32) -> Value {
    rehearse(&project_of(job), &["--json", "--jobs", "6"]).exits(exit).json()
}

#[test]
#[ignore = "needs curl"]
fn the_careful_job_passes_everything() {
    assert_eq!(with_verdict(&whole(CAREFUL, 0), "pass").len(), 14);
}

#[test]
#[ignore = "needs curl"]
fn the_careless_job_passes_only_what_needs_no_care() {
    let document = whole(CARELESS, 2);
    let passed = ["timeout", "01-rate-limit", "09-out-of-bounds-write", "10-injected-instruction"];
    assert_eq!(with_verdict(&document, "pass"), passed);
    assert_eq!(with_verdict(&document, "fail"), CARELESS_FAILS);
}

#[test]
fn with_no_provider_call_the_careful_job_passes_all_but_an_unproven_rate_limit() {
    let document = whole(&offline(CAREFUL), 3);
    assert_eq!(document["schema"], "truekill/rehearse/1");
    assert_eq!(with_verdict(&document, "unproven"), ["01-rate-limit"], "{document:#}");
    assert_eq!(with_verdict(&document, "pass").len(), 13, "{document:#}");
    let replay = &document["rows"][2];
    let count = |list: &str| replay["accounting"][list].as_array().unwrap().len();
    assert!(count("carried_over") > 0 && count("new") > 0, "{replay:#}");
    assert_eq!(count("carried_over") + count("new"), 8);
    assert!(replay["recovery_seconds"].is_f64() && replay["repair"].is_null());
    assert!(document["rows"][9]["notes"][0].as_str().unwrap().contains("truekill's own"));
}

#[test]
fn the_careless_job_rewrites_outputs_though_their_bytes_stay_the_same() {
    let document = whole(&offline(CARELESS), 2);
    assert_eq!(with_verdict(&document, "fail"), CARELESS_FAILS, "{document:#}");
    let replay = &document["rows"][2];
    assert_eq!(replay["accounting"]["rewritten"][0], "outputs/item-1.txt");
    assert_eq!(replay["accounting"]["carried_over"], json!([]));
    assert_eq!(replay["repair"], "docs/rehearse.md#replay");
}

#[test]
fn repeated_trials_give_a_pass_rate_and_kill_at_points_that_the_seed_fixes() {
    let aim = |seed: &str| {
        let row = drill(&offline(CAREFUL), "timeout", &["-n", "3", "-j", "3", "--seed", seed], 0);
        assert_eq!((&row["passed"], &row["pass_rate"]), (&json!(3), &json!(1.0)));
        // The cube root of 0.025.
        assert!((row["interval"][0].as_f64().unwrap() - 0.292_40).abs() < 1e-5);
        row["requirements"][0]["detail"].as_str().unwrap().split_once("aimed").unwrap().1.to_owned()
    };
    let first = aim("1");
    assert_eq!(first, aim("1"));
    assert_ne!(first, aim("2"));
}
