//! How few passes a true kill takes.

use serde_json::json;

use super::{ADD, assert_row, score, suite, whole_passes};
use crate::support::Project;

const STEADY: &str = "doubles() { [ \"$(double 4)\" = 8 ]; }";

#[test]
fn a_kill_is_confirmed_on_the_failing_test_alone() {
    let row = score(&suite(STEADY), &["broken-add"], 0);
    let evidence = json!({
        "test": {"name": "adds"},
        "with": {"failed": 5, "ran": 5},
        "without": {"failed": 0, "ran": 6},
    });
    assert_eq!((&row["evidence"][0], whole_passes(&row)), (&evidence, 1));
    assert!(row["controls"].as_array().unwrap().iter().all(|control| control["tests"] == 1));
}

#[test]
fn a_kill_that_needs_an_earlier_test_is_confirmed_on_the_whole_suite() {
    let project =
        suite("prepares() { ready=1; }\nuses() { [ -z \"$ready\" ] || [ \"$(unused)\" = 7 ]; }");
    let row = score(&project, &["harmless"], 2);
    assert_eq!(row["killed_by"], json!(["uses"]));
    assert!(whole_passes(&row) >= 5, "{row:#}");
}

#[test]
fn alpha_and_max_passes_bound_the_confirmation() {
    let project = suite(STEADY);
    let failures = |alpha| {
        let row = score(&project, &["broken-add", "--alpha", alpha], 0);
        row["evidence"][0]["with"]["failed"].as_u64().unwrap()
    };
    assert!(failures("0.05") < failures("0.000001"));
    let row = score(&project, &["broken-add", "--max-passes", "2"], 3);
    assert_row(&row, "unproven", "--max-passes 10 would");
}

#[test]
fn a_recorded_killer_spares_the_whole_pass_under_cargo() {
    let lib = "pub fn add(a: u8, b: u8) -> u8 {\n    a + b\n}\n\
               #[test]\nfn adds() { assert_eq!(add(3, 2), 5); }\n\
               #[test]\nfn adds_nothing() { assert_eq!(add(3, 0), 3); }\n";
    let manifest = "[package]\nname = 'sum'\nedition = '2021'\n[lib]\ndoctest = false\n";
    let files =
        [("Cargo.toml", manifest), ("src/lib.rs", lib), (".gitignore", "target\nCargo.lock")];
    let project = Project::with(&files);
    project.mutant("minus", "Why: it must add.\n", "src/lib.rs", "    a + b", "    a - b");
    assert_eq!(whole_passes(&score(&project, &["--record-killers"], 0)), 1);
    let patch = project.read("mutants/minus.patch");
    assert!(
        patch.contains("Killed-by: adds\n") && patch.contains("Why: it must add.\n"),
        "{patch}"
    );

    // Without the earlier archive, only the header can name the killer.
    std::fs::remove_dir_all(project.path(".git/truekill")).unwrap();
    let row = score(&project, &[], 0);
    assert_eq!((&row["killed_by"], whole_passes(&row)), (&json!(["adds"]), 0));
}

#[test]
fn a_killer_that_no_longer_kills_is_reported_and_everything_is_run() {
    let project = suite(STEADY);
    for (killer, fate) in [("doubles", "no longer kills it"), ("gone", "no longer exists")] {
        project.mutant("m", &format!("Killed-by: {killer}\n"), "lib.sh", ADD, "add() { echo 0; }");
        let row = score(&project, &["m"], 0);
        assert_row(&row, "killed", &format!("{fate}: {killer}"));
        assert_eq!((&row["killed_by"], whole_passes(&row)), (&json!(["adds"]), 1));
    }
}

#[test]
fn a_spent_budget_leaves_the_rest_unproven() {
    let project = suite("slow() { sleep 0.2; }");
    assert_row(&score(&project, &["broken-add", "--budget", "100ms"], 3), "unproven", "budget");
}
