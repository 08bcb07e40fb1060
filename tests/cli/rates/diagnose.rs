//! `rate --diagnose`.

use serde_json::json;

use super::flaky_when;
use crate::support::Project;

#[test]
fn a_failure_that_follows_its_seed_is_random() {
    let args = ["rate", "-n", "6", "--diagnose", "--seed", "1", "--json"];
    let document = flaky_when("[ $((TRUEKILL_SEED % 3)) = 0 ]", "").truekill(&args).exits(2).json();
    assert_eq!(document["rows"][0]["runs"], 6);
    let diagnosis = &document["diagnoses"][0];
    assert_eq!(json!([diagnosis["test"]["name"], diagnosis["cause"]]), json!(["flaky", "random"]));
}

#[test]
fn a_test_that_fails_only_beside_busy_loops_is_load_dependent() {
    // The loops are threads of the suite's parent, so it can see them without a race.
    let project = flaky_when("[ $(ls /proc/$PPID/task | wc -l) -gt 6 ]", "");
    let args = ["rate", "-n", "1", "--diagnose", "--load", "6", "--json", "--", "sh", "test.sh"];
    let diagnosis = &project.truekill(&args).exits(2).json()["diagnoses"][0];
    assert_eq!(diagnosis["cause"], "load-dependent");
    let detail = diagnosis["detail"].as_str().unwrap();
    assert!(detail.contains("5/5 in the whole suite under load=6, 0/5"), "{detail}");
}

#[test]
fn a_resumed_rate_diagnoses_the_red_runs_from_before() {
    let project = flaky_when("true", "");
    let archive =
        project.truekill(&["rate", "-n", "1", "--json"]).exits(2).json()["archive"].take();
    let name = archive.as_str().unwrap().rsplit('/').next().unwrap();
    for resume in [&format!("--resume={name}"), "--resume=latest"] {
        let args = ["rate", "-n", "1", resume, "--diagnose", "--json"];
        let diagnoses = project.truekill(&args).exits(2).json()["diagnoses"].take();
        assert_eq!(json!([diagnoses[0]["test"]["name"], diagnoses[1]]), json!(["flaky", null]));
    }
}

#[test]
#[ignore = "needs pytest"]
fn the_test_that_pollutes_another_is_found() {
    let tests = "state = []\n\
                 def test_a(): pass\n\
                 def test_b(): pass\n\
                 def test_polluter(): state.append(1)\n\
                 def test_c(): pass\n\
                 def test_victim(): assert not state\n";
    let project = Project::with(&[("test_order.py", tests)]);
    let args = ["rate", "-n", "1", "--diagnose", "--json", "--", "pytest"];
    let diagnosis = &project.truekill(&args).exits(2).json()["diagnoses"][0];
    assert_eq!(
        json!([diagnosis["cause"], diagnosis["polluter"]["name"]]),
        json!(["order-dependent", "test_order.py::test_polluter"])
    );
}
