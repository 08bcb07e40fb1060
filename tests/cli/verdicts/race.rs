//! examples/race: a real race under real load.
//!
//! The race is run only in passes whose seed picks a large message. Load decides whether it is
//! lost, but with a fixed `--seed` it cannot make any other pass fail.

use serde_json::{Value, json};

use crate::support::{Project, row};

const SURVIVOR: &str = "limit-off-by-one";
const RACY: &str = "delivers a message";

fn example() -> Project {
    let project = Project::empty();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/race/.");
    assert!(project.program("cp").args(["-R", source, "."]).status().unwrap().success());
    project.commit();
    project
}

fn loaded(project: &Project, seed: u64, args: &[&str]) -> (Option<i32>, Value) {
    let seed = seed.to_string();
    let ran =
        project.truekill(&[args, &["--profile", "loaded", "--seed", &seed, "--json"]].concat());
    (ran.code, ran.json())
}

#[test]
fn under_load_quick_reports_a_false_kill_the_default_does_not_and_prove_holds() {
    let project = example();
    let false_kill = (1..200).find_map(|seed| {
        let (_, document) = loaded(&project, seed, &["score", SURVIVOR, "--quick"]);
        let row = row(&document, SURVIVOR);
        (row["verdict"] == "killed").then(|| (seed, row["killed_by"].clone()))
    });
    let (seed, killers) = false_kill.expect("the race was never lost");
    assert_eq!(killers, json!([RACY]));

    let (code, document) = loaded(&project, seed, &["score"]);
    assert_eq!(row(&document, SURVIVOR)["verdict"], "survived", "{document:#}");
    assert_eq!(row(&document, "accepts-empty")["killed_by"], json!(["refuses an empty message"]));
    assert_eq!(code, Some(0));

    let (code, document) = loaded(&project, seed, &["prove"]);
    assert_eq!(code, Some(0), "{document:#}");
}
