//! `--since` with generated mutants.

use super::{NO_DOCTESTS, Scored, cargo_project};
use crate::support::Project;

const LIB: &str = "pub fn first() -> u8 {\n    7\n}\n\npub fn second() -> u8 {\n    8\n}\n\n\
                   pub fn idle() -> u8 {\n    9\n}\n";
const FIRST: &str = "#[test]\nfn checks_first() {\n    assert_eq!(subject::first(), 7);\n}\n";
const SECOND: &str = "#[test]\nfn checks_second() {\n    assert_eq!(subject::second(), 8);\n}\n";

fn since(project: &Project) -> Scored {
    Scored::of(project, "body", &["--since", "HEAD"])
}

#[track_caller]
fn finds(scored: Scored, finding: &str) {
    assert_eq!(scored.ran.exits(2).json()["findings"], serde_json::json!([finding]));
}

#[test]
fn a_change_answers_for_its_own_lines_and_for_the_kills_that_it_loses() {
    let files = [("src/lib.rs", LIB), ("tests/a.rs", &[FIRST, SECOND].concat())];
    let project = cargo_project(2021, NO_DOCTESTS, &files);
    assert!(since(&project).rows.is_empty());

    // A new test beside the old ones chooses no mutant.
    project.write("src/lib.rs", LIB.replace('7', "3 + 4"));
    project.write("tests/a.rs", [FIRST, SECOND, "#[test] fn more() {}"].concat());
    since(&project).killed("first", "checks_first").has("second", &[]).has("idle", &[]);
    project.git(&["checkout", "."]);

    // The mutants are found at the base though their lines and their names have moved.
    project.write(
        "src/lib.rs",
        format!("// Above.\n{}", project.read("src/lib.rs")).replace("second", "other"),
    );
    project
        .write("tests/a.rs", [FIRST, "#[test] fn checks_second() { subject::other(); }"].concat());
    let weakened = since(&project);
    weakened.has("first", &[]).has("idle", &[]).has("other", &["survived"]);
    assert_eq!(weakened.rows[0]["base"]["evidence"][0]["test"]["name"], "checks_second");
    finds(weakened, "2 lost kills");
    project.git(&["checkout", "."]);

    project.write("tests/a.rs", ["#[ignore]\n", FIRST, SECOND].concat());
    finds(since(&project), "2 lost kills");
}

#[test]
fn a_manifest_that_leaves_code_out_of_the_build_loses_its_kills() {
    let lib = format!("#[cfg(feature = \"on\")]\n{LIB}");
    let tests = ["#[cfg(feature = \"on\")]\n", FIRST, SECOND].concat();
    let manifest = format!("{NO_DOCTESTS}[features]\non = []\ndefault = ['on']\n");
    let project = cargo_project(2021, &manifest, &[("src/lib.rs", &lib), ("tests/a.rs", &tests)]);
    project.write("Cargo.toml", project.read("Cargo.toml").replace("['on']", "[]"));
    let scored = since(&project);
    scored.has("first", &["not-built"]).has("second", &["killed"]).has("idle", &["uncovered"]);
    finds(scored, "2 lost kills");
}

#[test]
fn a_package_that_is_no_longer_tested_loses_its_kills() {
    let inner = format!("[package]\nname = 'inner'\nedition = '2021'\n{NO_DOCTESTS}");
    let files = [
        ("src/lib.rs", ""),
        ("inner/Cargo.toml", &inner),
        ("inner/src/lib.rs", &[LIB, &FIRST.replace("subject", "crate")].concat()),
    ];
    let workspace = "[workspace]\nmembers = ['inner']\ndefault-members = ['.', 'inner']\n";
    let project = cargo_project(2021, &[NO_DOCTESTS, workspace].concat(), &files);
    let manifest = project.read("Cargo.toml");
    project.write("Cargo.toml", manifest.replace(workspace, "[workspace]\nexclude = ['inner']"));
    finds(since(&project), "2 lost kills");
    project.git(&["rm", "-qr", "inner"]);
    since(&project).ran.exits(0);
}
