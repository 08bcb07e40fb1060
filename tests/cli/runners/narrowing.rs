//! Passes of chosen tests: every printed name works, and no excluded test runs.

use serde_json::json;

use super::first_row;
use crate::support::{Project, SHELL_LIB, row};

#[test]
fn a_test_is_picked_out_of_a_suite_that_has_no_filter() {
    let project = Project::shell();
    project.write("lib.sh", SHELL_LIB.replace("* 2", "* 3")).commit();
    project.truekill(&["rate", "-n", "1", "--test", "adds"]).exits(0).prints("the whole suite ran");
    assert_eq!(first_row(&project, &["rate", "-n", "1", "--test", "doubles"], 2)["population"], 1);
    project.truekill(&["rate", "-n", "1", "--test", "typo"]).exits(3);
}

#[test]
fn a_test_with_its_seed_in_its_name_kills_and_can_be_asked_for() {
    let project = Project::shell();
    let suite = project.read("test.sh").replace("2 doubles", "2 \"doubles (pid $$)\"");
    let line = SHELL_LIB.lines().nth(1).unwrap();
    project.write("test.sh", suite).mutant("m", "", "lib.sh", line, "double() { :; }").commit();
    let (document, name) =
        (project.truekill(&["score", "--json"]).exits(0).json(), "doubles (pid <varies>)");
    assert_eq!(row(&document, "m")["killed_by"], json!([name]));
    let alone = first_row(&project, &["rate", "-n", "2", "--mutant", "m", "--test", name], 2);
    assert_eq!((&alone["strip"], &alone["population"]), (&json!("XX"), &json!(1)));
}

/// `files` have a test that fails, called `wanted`, and one that the project excludes.
fn respects_exclusions(command: &str, files: &[(&str, &str)], wanted: &str, excluded: &str) {
    let project = Project::with(files);
    project.write("truekill.toml", format!("test = {command:?}"));
    let row = first_row(&project, &["rate", "-n", "1", "--test", wanted], 2);
    assert_eq!((&row["population"], &row["tests"][0]["name"]), (&json!(1), &json!(wanted)));
    project.truekill(&["rate", "-n", "1", "--test", excluded]).exits(3);
}

#[test]
#[ignore = "needs pytest"]
fn pytest_runs_no_test_that_the_project_excludes() {
    let files = [
        ("pytest.ini", "[pytest]\ntestpaths = unit\n"),
        ("unit/test_a.py", "def test_a(): assert 0\ndef test_b(): pass\n"),
        ("live/test_pay.py", "def test_pays(): pass\n"),
    ];
    for command in ["pytest", "pytest {args}"] {
        respects_exclusions(
            command,
            &files,
            "unit/test_a.py::test_a",
            "live/test_pay.py::test_pays",
        );
    }
}

#[test]
#[ignore = "needs mocha and jest"]
fn javascript_runners_run_no_test_that_the_project_excludes() {
    let files = [
        (".mocharc.json", r#"{"grep": "live", "invert": true}"#),
        ("package.json", r#"{"jest": {"testNamePattern": "^unit"}}"#),
        (
            "test/a.test.js",
            "it('unit a', () => null.x)\nit('unit b', () => {})\nit('live', () => {})\n",
        ),
    ];
    for command in ["mocha", "mocha {args}", "jest"] {
        respects_exclusions(command, &files, "unit a", "live");
    }
}

#[test]
#[ignore = "needs rspec"]
fn rspec_runs_no_test_that_the_project_excludes() {
    let spec =
        "RSpec.describe('cart') { it('adds') { raise }; it('pays', :live) {}; it('rests') {} }";
    let files = [(".rspec", "--tag ~live\n"), ("spec/cart_spec.rb", spec)];
    respects_exclusions("rspec", &files, "cart adds", "cart pays");
}

#[test]
#[ignore = "needs node"]
fn a_subtest_of_nodes_can_be_asked_for() {
    let test = "require('node:test')('outer', async (t) => {\n\
                await t.test('inner', () => null.x)\nawait t.test('other', () => {})\n})\n";
    let project = Project::with(&[("a.test.js", test)]);
    let rate = |name, code| {
        first_row(&project, &["rate", "-n", "1", "--test", name, "--", "node", "--test"], code)
    };
    assert_eq!(rate("inner", 2)["population"], 1);
    assert_eq!(rate("other", 0)["population"], 1);
}

#[test]
#[ignore = "needs jest"]
fn tests_of_one_name_are_asked_for_as_they_are_printed() {
    let project = Project::with(&[
        ("package.json", "{}"),
        ("a.test.js", "it('adds', () => null.x)"),
        ("b.test.js", "it('adds', () => {})"),
        ("truekill.toml", "test = 'jest'"),
    ]);
    project.truekill(&["rate", "-n", "1", "--test", "adds in a.test.js"]).exits(2);
    project.truekill(&["rate", "-n", "1", "--test", "adds in b.test.js"]).exits(0);
}
