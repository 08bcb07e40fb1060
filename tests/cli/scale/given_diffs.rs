//! `--in-diff` holds a diff against the tree, and `--since` reads one that hides its lines.

use std::fs;

use crate::support::{Project, Ran};

const OLD: &str = "pub fn old(a: bool) -> bool {\n    !a\n}\n";
const ADDED: &str = "\npub fn added(a: bool) -> bool {\n    !a && a\n}\n";

/// A crate in a subfolder, whose last commit adds a function.
fn project() -> Project {
    let manifest = "[package]\nname = 'subject'\nedition = '2021'\n";
    let project = Project::with(&[("svc/Cargo.toml", manifest), ("svc/src/lib.rs", OLD)]);
    project.write("svc/src/lib.rs", [OLD, ADDED].concat()).commit();
    project
}

fn planned(project: &Project, args: &[&str]) -> Ran {
    let plan = "score --dry-run --json --family unary --manifest-path svc/Cargo.toml".split(' ');
    project.truekill(&plan.chain(args.iter().copied()).collect::<Vec<_>>())
}

fn with_diff(project: &Project, diff: &str) -> Ran {
    fs::write(project.outside("diff"), diff.to_owned() + "\n").unwrap();
    planned(project, &["--in-diff", "../diff"])
}

#[track_caller]
fn chooses_the_new_function(ran: Ran) {
    let names: Vec<String> = serde_json::from_value(ran.exits(0).json()["mutants"].take()).unwrap();
    assert!(matches!(&names[..], [only] if only.starts_with("added-")), "{names:?}");
}

#[test]
fn a_diff_from_another_root_or_with_other_line_numbers_is_placed() {
    let project = project();
    let diff = project.git(&["diff", "HEAD~1"]);
    chooses_the_new_function(with_diff(&project, &diff.replace("/svc/", "/")));
    chooses_the_new_function(with_diff(&project, &diff.replace("/svc/", "/outer/svc/")));
    project.write("svc/src/lib.rs", ["// Above.\n".repeat(4), OLD.into(), ADDED.into()].concat());
    chooses_the_new_function(with_diff(&project, &diff));
}

#[test]
fn a_diff_that_does_not_fit_is_refused() {
    let project = project();
    let diff = project.git(&["diff", "HEAD~1"]);
    let refused = |diff: &str, why: &str| drop(with_diff(&project, diff).exits(1).says(why));
    refused(&project.git(&["diff", "HEAD", "HEAD~1"]), "deletes lines that are still there");
    refused(&diff.replace("lib.rs", "main.rs"), "there is no svc/src/main.rs");
    refused(&format!("{diff}\n{diff}"), "twice");
    refused("--- a/tests/t.rs\n+++ /dev/null\n@@ -1 +0,0 @@\n-x", "never had");
    project.write("twin/src/lib.rs", [OLD, ADDED].concat());
    refused(&diff.replace("/svc/", "/"), "any of svc, twin");
    project.write("svc/src/lib.rs", OLD);
    refused(&diff, "matches nothing");
}

#[test]
fn a_source_file_that_git_takes_for_binary_has_its_changed_lines() {
    let project = project();
    project.write(".git/info/attributes", "*.rs -diff\n");
    chooses_the_new_function(planned(&project, &["--since", "HEAD~1"]));
    chooses_the_new_function(with_diff(&project, &project.git(&["diff", "HEAD~1"])));
}
