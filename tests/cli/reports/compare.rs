//! Two archives side by side.

use serde_json::json;

use super::written::Written;
use crate::support::Ran;

fn compare(before: Written, after: Written, flags: &[&str]) -> Ran {
    let project = before.alone();
    after.write(&project, "after");
    Ran::of(project.command(&["compare", "run", "after"]).args(flags))
}

#[test]
fn a_fixed_survivor_turns_the_headline() {
    let ran =
        compare(Written::score(&[("A", "survived")]), Written::score(&[("A", "killed")]), &[]);
    let ran = ran.exits(0).prints("A: survived → killed · rejects: 3/3 with");
    assert!(ran.stdout.starts_with("== FAIL → PASS: 1 fixed =="), "{}", ran.stdout);
}

#[test]
fn each_mutant_gets_its_change_and_a_regression_exits_2() {
    let pairs = [
        ("a", Some("survived"), Some("timeout"), "fixed"),
        ("b", Some("killed"), Some("uncovered"), "regressed"),
        ("c", Some("survived"), Some("survived"), "still-failing"),
        ("d", Some("survived"), Some("not-applied"), "no-verdict"),
        ("e", Some("survived"), None, "removed"),
        ("f", None, Some("survived"), "regressed"),
        ("g", None, Some("killed"), "added"),
        ("h", Some("killed"), Some("timeout"), "same"),
    ];
    let before: Vec<_> = pairs.iter().filter_map(|pair| Some((pair.0, pair.1?))).collect();
    let after: Vec<_> = pairs.iter().filter_map(|pair| Some((pair.0, pair.2?))).collect();
    let run = |flags| compare(Written::score(&before), Written::score(&after), flags).exits(2);
    let document = run(&["--json"]).json();
    for (at, (name, _, _, change)) in pairs.into_iter().enumerate() {
        assert_eq!(
            [&document["rows"][at]["name"], &document["rows"][at]["change"]],
            [name, change]
        );
    }
    assert_eq!(document["regressed"], json!(["b", "f"]));
    let text = run(&["--format", "markdown"]).stdout;
    let order =
        ["## FAIL → FAIL", "# Fixed", "# Regressed", "# Still failing", "# Context", "# Rows"];
    assert!(order.map(|heading| text.find(heading).unwrap()).is_sorted(), "{text}");
    run(&["--format", "html"]).prints("<h2>Regressed</h2>");
}

#[test]
fn expecting_a_survivor_neither_fixes_it_nor_hides_a_regression() {
    let after =
        || Written::score(&[("A", "survived")]).each("mutant", "expected", json!("survived"));
    compare(Written::score(&[("A", "survived")]), after(), &[]).exits(0).prints("1 accepted");
    compare(Written::score(&[("A", "killed")]), after(), &[]).exits(2).prints("Expect: survived");
}

#[test]
fn a_lost_verdict_or_an_unfinished_run_exits_3() {
    let killed = || Written::score(&[("A", "killed")]);
    compare(killed(), Written::score(&[("A", "unproven")]), &[]).exits(3);
    compare(killed(), killed().crashed(), &[]).exits(3).prints("after: incomplete");
}

#[test]
fn two_of_a_hundred_against_none_is_no_change_either_way() {
    let (flaky, green) = (|| Written::rate("t", 2, 100), || Written::rate("t", 0, 100));
    let ran =
        compare(flaky(), green(), &[]).exits(0).prints("FAIL → PASS: 1 test not shown to differ");
    assert!(!ran.prints("(p = 0.497)").prints("would settle it").stdout.contains("fixed"));
    assert_eq!(compare(green(), flaky(), &["--json"]).exits(0).json()["regressed"], json!([]));
}

#[test]
fn a_rate_that_is_shown_to_differ_is_fixed_improved_or_regressed() {
    let rates = |before, after| {
        compare(Written::rate("t", before, 100), Written::rate("t", after, 100), &["--json"])
    };
    assert_eq!(rates(20, 0).exits(0).json()["fixed"], json!(["(suite)", "t"]));
    assert_eq!(rates(40, 5).exits(0).json()["rows"][1]["change"], "improved");
    assert_eq!(rates(1, 20).exits(2).json()["regressed"], json!(["(suite)", "t"]));
    assert_eq!(rates(5, 6).exits(0).json()["still_failing"], json!(["(suite)", "t"]));
}

#[test]
fn a_rate_with_no_fixed_number_of_runs_is_not_tested() {
    let stopped = Written::rate("t", 1, 1).set("settings/rate/stop", json!({"rule": "until-red"}));
    compare(stopped, Written::rate("t", 0, 100), &[]).exits(3).prints("not compared");
}

#[test]
fn the_context_marks_what_makes_two_runs_incomparable() {
    let unlike = |after: Written| {
        let document = compare(Written::rate("t", 0, 3), after, &["--json"]).exits(0).json();
        let facts = document["context"].as_array().unwrap().iter();
        let marked = facts.filter(|fact| fact["incomparable"] == true);
        marked.map(|fact| fact["what"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let rate = || Written::rate("t", 0, 3);
    assert_eq!(unlike(rate().set("tree/commit", json!("e")).set("machine/host", json!("two"))), "");
    assert_eq!(unlike(rate().set("settings/command", json!("make"))), "command");
    assert_eq!(unlike(rate().set("machine/cores", json!(64))), "machine");
    assert_eq!(unlike(rate().each("pass", "tests", json!(10))), "population");
    let loaded = rate().set("settings/profiles", json!([{"name": "ci", "load": 4}]));
    assert_eq!(unlike(loaded.each("pass", "profile", json!("ci"))), "profile load");
}

#[test]
fn a_score_is_not_compared_with_a_rate() {
    let ran = compare(Written::score(&[]), Written::rate("t", 0, 1), &[]);
    ran.exits(1).says("a score archive with a rate archive");
}
