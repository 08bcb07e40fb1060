//! Names, `show` and `new --from`.

use std::collections::HashSet;
use std::fs;

use super::{each, library};
use crate::support::Project;

/// The bytes of `src/lib.rs` once git has applied what `show` prints.
#[track_caller]
fn applied(project: &Project, name: &str) -> String {
    let patch = project.outside("shown.patch");
    fs::write(&patch, project.truekill(&["show", name]).exits(0).stdout).unwrap();
    project.git(&["apply", patch.to_str().unwrap()]);
    let text = project.read("src/lib.rs");
    project.git(&["checkout", "."]);
    text
}

#[test]
fn names_are_unique_and_outlast_changes_to_other_lines() {
    let function = "fn f(a: u8) -> u8 {\n    g(a + 1, a + 1);\n    g(a + 1, a + 1);\n    a\n}\n";
    let before = each("name", &library(function), &[]);
    assert_eq!(before.iter().collect::<HashSet<_>>().len(), 16, "{before:?}");
    let edited =
        function.replace("{\n", "{\n\n    let b = a + 7;\n").replace(";\n", "; // why\r\n");
    let after = each("name", &library(&format!("\u{feff}fn e() -> u8 {{ 1 + 1 }}\n{edited}")), &[]);
    assert_eq!(before.iter().filter(|name| !after.contains(name)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_patch_keeps_a_bom_a_shebang_crlf_and_wide_characters() {
    let head = "\u{feff}#!/usr/bin/env rust\r\n// größe 🦀\r\nfn f() -> bool {\r\n";
    let project = library(&format!("{head}    g(\"é\");\r\n    \"日本\" == größe }}"));
    let texts: Vec<_> =
        each("name", &project, &[]).iter().map(|it| applied(&project, it)).collect();
    let expected = [
        "    true }",
        "    false }",
        "    \"日本\" == größe }",
        "    g(\"é\");\r\n    \"日本\" != größe }",
    ];
    assert_eq!(texts, expected.map(|rest| format!("{head}{rest}")));
}

#[test]
fn a_change_does_not_run_into_its_neighbours() {
    let cases = [
        ("binary", "a-*b", 1, "a/ *b"),
        ("unary", "if!a {}", 0, "if a {}"),
        ("condition", "if(a) {}", 1, "if true {}"),
    ];
    for (family, code, index, expected) in cases {
        let project = library(&format!("fn f() {{ {code} }}\n"));
        let name = &each("name", &project, &["--family", family])[index];
        assert_eq!(applied(&project, name), format!("fn f() {{ {expected} }}\n"));
    }
}

#[test]
fn one_of_many_equal_lines_can_be_deleted() {
    let code = |count| format!("fn f() {{\n{}}}\n", "    step();\n".repeat(count));
    let project = library(&code(12));
    assert_eq!(applied(&project, &each("name", &project, &["--family", "statement"])[5]), code(11));
}

#[test]
fn a_generated_mutant_is_kept_as_a_named_one() {
    let project = library("fn f(a: u8) -> bool {\n    a <= MAX\n}\n");
    let name = each("name", &project, &["--family", "boundary"]).remove(0);
    let args = ["new", "limit", "--from", &name, "--expect", "survived", "--why", "never MAX"];
    project.truekill(&args).exits(0).prints("mutants/limit.patch");
    assert_eq!(project.git(&["status", "--short"]), "?? mutants/");
    assert!(project.read("mutants/limit.patch").starts_with("Expect: survived\nWhy: never MAX\n"));
    assert_eq!(applied(&project, "limit"), "fn f(a: u8) -> bool {\n    a < MAX\n}\n");

    let mistyped = &name[..name.len() - 1];
    project.truekill(&["show", mistyped]).exits(1).says(&format!("Did you mean `{name}`?"));
    let gone = ["new", "other", "--from", "f-boundary-00000000"];
    project.truekill(&gone).exits(1).says("truekill list --generated");
}
