//! `truekill check`, and the targets that are refused.

use std::fs;
use std::os::unix::fs::symlink;

use super::{LIMIT, as_git_applies, limit};
use crate::support::{Project, Ran};

fn with_edge() -> Project {
    let project = limit();
    let (old, new) = ("    if size > MAX {", "    if size >= MAX {");
    project.mutant("edge", "# kept\nExpect: survived", "src/limit.rs", old, new);
    project
}

#[test]
fn a_patch_follows_code_that_moves() {
    let project = with_edge();
    let moved = format!("// one\n// two\n{LIMIT}");
    project.write("src/limit.rs", &moved).commit();
    let checked = project.truekill(&["check"]).exits(0);
    checked.prints("edge  applies      src/limit.rs:5").prints("1 of 1 mutant applied");
    assert_eq!(project.read("src/limit.rs"), moved);
    assert!(!project.path(".git/truekill.lock").exists());
}

#[test]
fn a_patch_whose_code_changed_is_a_finding_and_gets_an_offer() {
    let project = with_edge();
    project.mutant("fine", "", "src/limit.rs", "    true", "    false");
    let changed = LIMIT.replace("MAX", "MAX_BODY");
    project.write("src/limit.rs", &changed).commit();
    project.truekill(&["check"]).exits(2).prints("line 3 |     if size > MAX_BODY {");
    project.truekill(&["check", "fine"]).exits(0);
    project.truekill(&["show", "edge"]).exits(3).says("edge is not-applied");

    let document = project.truekill(&["check", "--refresh", "--json"]).exits(2).json();
    let applies = [0, 1].map(|row| document["mutants"][row]["applies"].as_bool());
    assert_eq!(applies, [Some(false), Some(true)]);
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    let offered = project.truekill(&["check", "--refresh"]).exits(2).stdout;
    let (_, command) = offered.split_once("If that is the same mutant: ").unwrap();
    Ran::of(project.program("sh").args(["-c", command.lines().next().unwrap()])).exits(0);
    assert!(project.read("mutants/edge.patch").starts_with("# kept\nExpect: survived\n"));
    let expected = changed.replace("> MAX", ">= MAX");
    assert_eq!(as_git_applies(&project, "edge", "src/limit.rs"), expected.as_bytes());
}

#[test]
fn a_dirty_target_is_refused_unless_allowed() {
    let project = with_edge();
    let mine = format!("{LIMIT}// mine\n");
    project.write("src/limit.rs", &mine);
    project.truekill(&["check"]).exits(1).says("REFUSING: src/limit.rs has uncommitted changes");
    project.truekill(&["check", "--allow-dirty"]).exits(0);
    Ran::of(project.command(&["check"]).env("MUTATE_ALLOW_DIRTY_TARGET", "1")).exits(0);
    Ran::of(project.command(&["check"]).env("MUTATE_ALLOW_DIRTY_TARGET", "0")).exits(1);
    assert_eq!(project.read("src/limit.rs"), mine);
}

#[test]
fn a_target_that_a_mutant_may_not_change_is_refused() {
    let project = Project::with(&[("image", "a\n\0")]);
    fs::write(project.outside("secret"), "a\n").unwrap();
    symlink("..", project.path("up")).unwrap();
    symlink(".git/description", project.path("inner")).unwrap();
    project.write(".git/description", "a\n").commit();
    let cases = [
        ("../secret", "is outside the work tree"),
        ("up/secret", "is outside the work tree"),
        (".git/description", "is inside .git"),
        ("inner", "is inside .git"),
        ("gone", "does not exist"),
        ("image", "is binary"),
    ];
    for (target, why) in cases {
        project.mutant("m", "", target, "a", "b");
        let refusal = format!("REFUSING: mutants/m.patch: the target {target} {why}");
        project.truekill(&["check", "--allow-dirty"]).exits(1).says(&refusal);
    }
    assert_eq!(fs::read_to_string(project.outside("secret")).unwrap(), "a\n");
}

#[test]
fn checking_nothing_is_no_success() {
    limit().truekill(&["check"]).exits(1).says("there are no mutants in mutants/");
    with_edge().truekill(&["check", "egde"]).exits(1).says("Did you mean `edge`?");
}
