//! `--since` and `--in-diff` on named mutants.

use super::mutants;
use crate::support::{Project, Ran};

/// Two modules, each with a test file of its own and a mutant.
fn project(header_of_b: &str) -> Project {
    let check = |name: &str| {
        format!(
            ". ./{name}.sh\nif [ $({name}) = 1 ]; then echo 'ok - {name} is one'; \
             else echo 'not ok - {name} is one'; red=1; fi\n"
        )
    };
    let project = Project::with(&[
        ("a.sh", "a() { echo 1; }\n"),
        ("b.sh", "b() { echo 1; }\n"),
        ("tests/a.sh", &check("a")),
        ("tests/b.sh", &check("b")),
        (
            "run.sh",
            "echo 1..$(ls tests/?.sh | wc -l); for t in tests/?.sh; do . ./$t; done; exit ${red:-0}\n",
        ),
        ("truekill.toml", "test = 'sh run.sh'\n"),
    ]);
    project.mutant("in-a", "Killed-by: a is one\n", "a.sh", "a() { echo 1; }", "a() { echo 2; }");
    project.mutant("in-b", header_of_b, "b.sh", "b() { echo 1; }", "b() { echo 2; }");
    project.commit();
    project
}

const KNOWN: &str = "Killed-by: b is one\n";

fn selected(project: &Project) -> Vec<String> {
    let plan = project.truekill(&["score", "--since", "HEAD~1", "--dry-run", "--json"]).exits(0);
    serde_json::from_value(plan.json()["mutants"].clone()).unwrap()
}

#[test]
fn a_changed_target_selects_its_mutants_and_the_count_is_said() {
    let project = project(KNOWN);
    project.write("b.sh", "# One.\nb() { echo 1; }\n").commit();
    project
        .truekill(&["score", "--since", "HEAD~1"])
        .exits(0)
        .prints("in-b")
        .prints("judged 1 of 2");
}

#[test]
fn a_changed_patch_selects_itself() {
    let project = project(KNOWN);
    project.mutant("in-b", KNOWN, "b.sh", "b() { echo 1; }", "b() { echo 3; }").commit();
    assert_eq!(selected(&project), ["in-b"]);
}

#[test]
fn a_diff_with_no_mutant_passes_and_says_so() {
    let project = project("");
    project.write("README", "Words.\n").commit();
    let ran = project.truekill(&["score", "--since", "HEAD~1", "--json"]).exits(0);
    assert!(mutants(&ran.says("no mutant is in the diff").json()).is_empty());
}

/// The exit status and the findings, as `2 1 lost kill`.
fn gate(project: &Project, args: &[&str]) -> String {
    let ran = project.truekill(&[&["score", "--json"], args].concat());
    let findings: Vec<String> = serde_json::from_value(ran.json()["findings"].take()).unwrap();
    format!("{} {}", ran.code.unwrap(), findings.join("; "))
}

/// Nothing kills `old`, nor ever did.
fn with_an_old_survivor() -> Project {
    let project = project(KNOWN);
    project.write("b.sh", "b() { echo 1; }\nidle() { echo 1; }\n");
    project.mutant("old", "", "b.sh", "idle() { echo 1; }", "idle() { echo 2; }").commit();
    project
}

#[test]
fn every_way_of_switching_a_test_off_loses_its_kill() {
    let project = with_an_old_survivor();
    let only_b = "echo 1..1; . ./a.sh; . tests/b.sh; exit ${red:-0}";
    let ways = [
        ("tests/a.sh", ". ./a.sh\necho 'ok - a is one'\n".to_owned()),
        ("run.sh", only_b.into()),
        // Then nothing loads the target.
        ("run.sh", project.read("run.sh").replace("tests/?.sh", "tests/b.sh")),
        ("truekill.toml", format!("test = '{only_b}'")),
        ("tests/0.sh", ". ./a.sh; . ./b.sh; echo ok; alias [=true\n. tests/a.sh; unalias [; . tests/b.sh; exit ${red:-0}".into()),
    ];
    for (path, text) in ways {
        project.write(path, text);
        assert_eq!(gate(&project, &["--since", "HEAD"]), "2 1 lost kill", "{path}");
        project.git(&["stash", "-qu"]);
    }
}

#[test]
fn a_lost_kill_fails_every_run_and_every_floor_and_names_its_old_killer() {
    let project = with_an_old_survivor();
    project.write("tests/a.sh", ". ./a.sh\necho 'ok - a is one'\n").commit();
    let ran = project.truekill(&["score", "--since", "HEAD~1"]).exits(2);
    ran.prints("lost kill: killed at the base by a is one").prints("1 survivor also at the base");
    for flags in [&["--resume"][..], &["--min-score", "1"], &[]] {
        assert_eq!(gate(&project, &[&["--since", "HEAD~1"], flags].concat()), "2 1 lost kill");
    }
    for (shard, out) in [("1/2", "../1"), ("2/2", "../2")] {
        gate(&project, &["--since", "HEAD~1", "--shard", shard, "--out", out]);
    }
    project.truekill(&["merge", "../1", "../2", "--out", "../both"]).exits(0);
    project.truekill(&["verify", "../both"]).exits(0);
    project.truekill(&["report", "../both", "--gate"]).exits(2).prints("FAIL: 1 lost kill");
}

#[test]
fn an_old_survivor_is_a_finding_only_once_its_own_line_changes() {
    let project = with_an_old_survivor();
    project.write("tests/c.sh", "echo 'ok - c'\n");
    project.write("b.sh", format!("# Above.\n{}", project.read("b.sh"))).commit();
    assert_eq!(gate(&project, &["--since", "HEAD~1", "--min-score", "100"]), "0 ");
    assert_eq!(gate(&project, &["--since", "HEAD~1"]), "0 ");
    assert_eq!(gate(&project, &["--since", "HEAD~2"]), "2 1 unexpected survivor");
}

#[test]
fn a_base_that_cannot_be_measured_gives_no_verdict() {
    let project = with_an_old_survivor();
    let config = project.read("truekill.toml");
    project.write("truekill.toml", "tset = 1").commit().write("truekill.toml", config);
    let ran = project.truekill(&["score", "--since", "HEAD"]).exits(3);
    ran.prints("no verdict at the base").prints("tset").prints("judged 2 of 3");
}

#[test]
fn a_suite_that_sees_only_the_work_tree_does_not_clear_a_survivor_at_the_base() {
    let project = with_an_old_survivor();
    project.write("truekill.toml", "test = 'sh remote.sh'");
    project.write("remote.sh", format!("cd {}; sh run.sh", project.root.display()));
    project.commit().write("tests/a.sh", ". ./a.sh\necho 'ok - a is one'\n");
    let ran = project.truekill(&["score", "in-a", "--since", "HEAD", "--isolation", "in-place"]);
    ran.exits(3).prints("may not see a checkout of the base");
}

#[test]
fn the_base_of_a_given_diff_is_the_tree_with_that_diff_undone() {
    let project = with_an_old_survivor();
    project.write("tests/a.sh", "./check\n");
    let check = ". ./a.sh; if [ $(a) = 1 ]; then echo ok - a; else echo not ok - a; fi";
    project.write_executable("check", &format!("#!/bin/sh\n{check}")).commit();
    project.git(&["rm", "-q", "check"]);
    project.write("tests/a.sh", ". ./a.sh\necho ok - a\n").commit();
    std::fs::write(project.outside("diff"), project.git(&["diff", "HEAD~1"]) + "\n").unwrap();
    assert_eq!(gate(&project, &["--in-diff", "../diff"]), "2 1 lost kill");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn any_file_may_bear_on_the_tests_but_prose_that_nothing_reads() {
    let project = project(KNOWN);
    project.write("ci/docs.sh", "# See README.md.\nsh guide.md; cat *.rst\n").commit();
    for (path, bears) in [
        ("README.md", false),
        ("docs/logo.png", false),
        ("LICENSE-MIT", false),
        (".github/workflows/ci.yml", false),
        ("__pycache__/a.pyc", false),
        ("guide.md", true),
        ("docs/any.rst", true),
        ("tests/expected.md", true),
        ("data.txt", true),
        (".env", true),
    ] {
        project.write(path, "1\n").commit();
        assert_eq!(selected(&project).len(), if bears { 2 } else { 0 }, "{path}");
    }
}

#[test]
fn an_anchor_outside_the_diff_is_still_checked() {
    let project = project(KNOWN);
    project.write("a.sh", "a() { printf 1; }\n").commit().write("README", "Words.\n").commit();
    project.truekill(&["score", "--since", "HEAD~1"]).exits(3).prints("not-applied");
}

#[test]
fn a_diff_is_read_from_stdin() {
    let project = project(KNOWN);
    project.write("b.sh", "# One.\nb() { echo 1; }\n").commit();
    let diff = project.git(&["diff", "HEAD~1"]).replace('\n', "\r\n") + "\r\n";
    std::fs::write(project.outside("diff"), diff).unwrap();
    let mut command = project.command(&["score", "--in-diff", "-", "--json"]);
    let ran = Ran::of(command.stdin(std::fs::File::open(project.outside("diff")).unwrap()));
    assert_eq!(mutants(&ran.exits(0).json()), ["in-b"]);
}

#[test]
fn a_shallow_clone_says_what_to_fetch() {
    let project = project(KNOWN);
    let base = project.git(&["rev-parse", "HEAD~1"]);
    let (url, clone) = (format!("file://{}", project.root.display()), project.outside("clone"));
    project.git(&["clone", "-q", "--depth", "1", &url, clone.to_str().unwrap()]);
    Ran::of(project.command(&["score", "--since", &base]).current_dir(clone))
        .exits(1)
        .says("git fetch");
}
