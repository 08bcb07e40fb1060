//! Several projects in one repository.

use super::{NO_DOCTESTS, Scored};
use crate::support::Project;

#[test]
fn each_project_is_judged_by_its_own_tests_and_a_stray_manifest_is_left_out() {
    let project = Project::with(&[
        (".gitignore", "target\nCargo.lock\n"),
        ("package.json", r#"{"scripts": {"test": "exit 1"}}"#),
        ("pyproject.toml", "[tool.ruff]\n"),
        ("release.py", "print(1 + 1)\n"),
        (
            "one/src/lib.rs",
            "pub fn checked() -> u8 { 7 }\n#[test] fn checks() { assert_eq!(checked(), 7) }",
        ),
        ("two/src/lib.rs", "pub fn loose() -> u8 { 7 }\n#[test] fn runs() { loose(); }"),
    ]);
    for name in ["one", "two"] {
        let manifest = format!("[package]\nname = '{name}'\nedition = '2021'\n{NO_DOCTESTS}");
        project.write(&format!("{name}/Cargo.toml"), manifest).commit();
    }
    let scored = Scored::of(&project, "body", &[]);
    scored.killed("checked", "checks").has("loose", &["survived"]);
    assert_eq!(scored.rows.len(), 4);
    scored.ran.says("(from one/Cargo.toml)").says("test command of the Cargo project in two/");
    project.truekill(&["list", "--language", "rsut"]).exits(1).says("Did you mean `rust`?");
}
