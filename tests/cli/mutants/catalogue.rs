//! `truekill list`, and which files of the folder are mutants.

use serde_json::json;

use super::limit;
use crate::support::{Project, Ran};

fn names(listed: Ran) -> Vec<String> {
    let document = listed.exits(0).json();
    let mutants = document["mutants"].as_array().unwrap();
    mutants.iter().map(|mutant| mutant["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_list_gives_each_mutants_place_from_any_folder() {
    let project = limit();
    project.mutant(
        "b",
        "Expect: survived\nWhy: \x1b[2Jdead",
        "src/limit.rs",
        "    true",
        "    false",
    );
    project.mutant("a", "", "src/moved.rs", "x", "y");
    let in_src = |args| Ran::of(project.command(args).current_dir(project.path("src"))).exits(0);
    let document = in_src(&["list", "--json"][..]).json();
    assert_eq!(document["schema"], "truekill/list/1");
    let fields =
        |row: usize| json!(["name", "file", "line"].map(|key| &document["mutants"][row][key]));
    assert_eq!(fields(0), json!(["a", "src/moved.rs", null]));
    assert_eq!(fields(1), json!(["b", "src/limit.rs", 9]));
    in_src(&["list"])
        .prints("a  src/moved.rs    does not apply")
        .prints("b  src/limit.rs:9  known survivor: \\u{1b}[2Jdead");
}

#[test]
fn files_beside_the_mutants_are_passed_over_and_doubtful_ones_are_named() {
    let project = limit();
    let patch = "--- a/src/limit.rs\n+++ b/src/limit.rs\n@@\n-    true\n+    false\n";
    for name in ["a.diff", "b.PATCH", "deep/c.patch", "a.diff.orig", ".d.patch", "e.patch.txt"] {
        project.write(&format!("mutants/{name}"), patch);
    }
    project.write("mutants/README.md", "Prose.").write("mutants/_helper.py", "x = 1");
    let listed = project.truekill(&["list", "--json"]);
    assert_eq!(listed.stderr.lines().count(), 1, "{}", listed.stderr);
    assert_eq!(names(listed.says("e.patch.txt is passed over")), ["a", "b", "deep/c"]);

    project.write("mutants/a.patch", patch);
    project.truekill(&["list"]).exits(1).says("are both the mutant `a`");
}

#[test]
fn the_flag_outranks_the_variable_which_outranks_the_config() {
    let project = limit();
    for dir in ["config", "variable", "flag"] {
        let patch = "--- a/src/limit.rs\n+++ b/src/limit.rs\n@@\n-    true\n+    false\n";
        project.write(&format!("{dir}/{dir}.patch"), patch);
    }
    project.write("truekill.toml", "mutants_dir = 'config'");
    assert_eq!(names(project.truekill(&["list", "--json"])), ["config"]);
    let with_variable = |args| Ran::of(project.command(args).env("MUTANTS_DIR", "variable"));
    assert_eq!(names(with_variable(&["list", "--json"][..])), ["variable"]);
    assert_eq!(names(with_variable(&["list", "--json", "--mutants-dir", "flag"])), ["flag"]);
    project.truekill(&["list", "--mutants-dir", "flga"]).exits(1).says("no folder of mutants");
}

#[test]
fn a_malformed_or_huge_patch_is_an_error_that_names_it() {
    let project = limit();
    project.write("mutants/m.patch", "Why: x\nExpect:  maybe\n");
    project.truekill(&["list"]).exits(1).says("mutants/m.patch:2:10: `Expect:` is");
    project.write("mutants/m.patch", vec![b'#'; (8 << 20) + 1]);
    project.truekill(&["list"]).exits(1).says("mutants/m.patch is larger than the limit of 8 MiB");
}

#[test]
fn outside_a_repository_the_message_says_so() {
    for command in ["list", "check", "init"] {
        Project::bare_directory().truekill(&[command]).exits(1).says("not in a git repository");
    }
    Project::empty().truekill(&["check"]).exits(1).says("has no commits");
}
