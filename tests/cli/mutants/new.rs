//! `truekill new`.

use std::fs;

use super::{LIMIT, as_git_applies, limit};
use crate::support::{Project, Ran};

fn replace(project: &Project, name: &str, find: &str, replace: &str, more: &[&str]) -> Ran {
    let args = ["new", name, "src/limit.rs", "--find", find, "--replace", replace];
    project.truekill(&[&args, more].concat())
}

#[test]
fn find_and_replace_writes_a_patch_and_leaves_the_target() {
    let project = limit();
    let headers = ["--expect", "Survived", "--why", "no test is that large", "--killed-by", "t"];
    replace(&project, "edge", "> MAX", ">= MAX", &headers)
        .exits(0)
        .prints("wrote mutants/edge.patch, which changes src/limit.rs:3");
    assert_eq!(
        project.read("mutants/edge.patch"),
        "Expect: survived\nWhy: no test is that large\nKilled-by: t\n\n--- a/src/limit.rs\n\
         +++ b/src/limit.rs\n@@ -3,1 +3,1 @@\n-    if size > MAX {\n+    if size >= MAX {\n"
    );
    assert_eq!(project.git(&["status", "--porcelain"]), "?? mutants/");
}

#[test]
fn a_text_that_occurs_twice_needs_a_line_and_gets_context() {
    let project = limit();
    replace(&project, "m", "false", "true", &[]).exits(1).says("2 times, on lines 4, 7");
    replace(&project, "m", "false", "true", &["--line", "5"]).exits(1).says("not on line 5");
    replace(&project, "m", "size >  MAX {", "x", &[]).exits(1).says("The nearest is line 3");
    replace(&project, "m", "MAX", "MAX", &[]).exits(1).says("would change nothing");
    assert!(!project.path("mutants").exists());

    replace(&project, "m", "false", "-1", &["--line", "7"]).exits(0);
    let patch = project.read("mutants/m.patch");
    assert!(
        patch.ends_with("@@\n     if size == 0 {\n-        return false;\n+        return -1;\n")
    );
}

#[test]
fn line_breaks_in_the_text_follow_a_crlf_target() {
    let project = Project::with(&[("src/limit.rs", "a\r\nb\r\nc\r\n")]);
    replace(&project, "m", "a\nb", "b\na", &[]).exits(0);
    assert_eq!(as_git_applies(&project, "m", "src/limit.rs"), b"b\r\na\r\nc\r\n");
}

#[test]
fn no_mutant_is_overwritten_and_the_edit_stays() {
    let project = limit();
    project.write("mutants/taken.DIFF", "mine").write("mutants/script.py", "mine");
    project.write("src/limit.rs", "edited\n");
    for name in ["taken", "Taken.patch", "script"] {
        project.truekill(&["new", name, "--file", "src/limit.rs"]).exits(1).says("REFUSING");
    }
    for name in ["../out", "/tmp/out", ".hidden", ""] {
        project.truekill(&["new", name, "src/limit.rs"]).exits(1).says("cannot name a mutant");
    }
    assert_eq!(fs::read_dir(project.path("mutants")).unwrap().count(), 2);
    assert_eq!(project.read("src/limit.rs"), "edited\n");
}

#[test]
fn an_edit_of_the_named_files_is_saved_then_reverted() {
    let project = Project::with(&[("src/limit.rs", LIMIT), ("b c", "1\n2"), ("other", "kept\n")]);
    let edited = LIMIT.replace("== 0", "== 1");
    project.write("src/limit.rs", &edited).write("b c", "1\n3\n").write("other", "mine\n");
    project.git(&["add", "b c"]);
    project
        .truekill(&["new", "two"])
        .exits(1)
        .says("--file 'b c' --file other --file src/limit.rs");

    let mut new =
        project.command(&["new", "two", "--file", "limit.rs", "--file", "../b c", "--json"]);
    let document = Ran::of(new.current_dir(project.path("src"))).exits(0).json();
    assert_eq!(document["reverted"], serde_json::json!(["src/limit.rs", "b c"]));
    assert_eq!(project.git(&["status", "--porcelain"]), " M other\n?? mutants/");
    assert_eq!(as_git_applies(&project, "two", "src/limit.rs"), edited.as_bytes());
    assert_eq!(project.read("b c"), "1\n3\n");
}

#[test]
fn an_edit_that_cannot_be_saved_exactly_is_not_reverted() {
    let project = limit();
    let new = || project.truekill(&["new", "m", "--file", "src/limit.rs"]).exits(1);
    new().says("has no uncommitted edit");

    let crlf = LIMIT.replace('\n', "\r\n");
    project.write("src/limit.rs", &crlf);
    new().says("no patch reproduces the edit");
    assert_eq!(project.read("src/limit.rs"), crlf);

    project.git(&["add", "src/limit.rs"]);
    project.write("src/limit.rs", "later\n");
    new().says("staged changes, and others on top");

    project.git(&["reset", "-q"]);
    project.write("mutants", "a file where the folder belongs");
    new().says("is a file");
    assert_eq!(project.read("src/limit.rs"), "later\n");

    project.write("fresh", "x\n");
    let args = ["new", "m", "fresh", "--mutants-dir", "elsewhere"];
    project.truekill(&args).exits(1).says("fresh is not committed");
}

#[test]
fn under_autocrlf_the_file_comes_back_with_the_endings_it_had() {
    for ending in ["\r\n", "\n"] {
        let project = limit();
        project.git(&["config", "core.autocrlf", "true"]);
        let pristine = LIMIT.replace('\n', ending);
        project.write("src/limit.rs", pristine.replace("MAX", "MIN"));
        project.truekill(&["new", "m", "--file", "src/limit.rs"]).exits(0);
        assert_eq!(project.read("src/limit.rs"), pristine);
    }
}

#[test]
fn an_edit_in_a_submodule_is_compared_with_its_own_head() {
    let (project, inner) = (Project::with(&[("top", "")]), limit());
    let from = inner.root.to_str().unwrap();
    project.git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", from, "dep"]);
    project.commit().write("dep/src/limit.rs", LIMIT.replace("MAX", "MIN"));
    project.truekill(&["new", "m", "dep/src/limit.rs"]).exits(0);
    assert_eq!(project.read("dep/src/limit.rs"), LIMIT);
    project.truekill(&["check"]).exits(0).prints("dep/src/limit.rs:3");
}
