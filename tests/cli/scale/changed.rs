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

#[test]
fn weakening_a_test_does_not_pass_the_gate() {
    let project = project(KNOWN);
    project.write("tests/a.sh", ". ./a.sh\necho 'ok - a is one'\n").commit();
    let document = project.truekill(&["score", "--since", "HEAD~1", "--json"]).exits(2).json();
    assert_eq!(mutants(&document), ["in-a"]);
}

#[test]
fn a_deleted_test_selects_the_mutants_that_it_killed() {
    let project = project(KNOWN);
    project.git(&["rm", "-q", "tests/a.sh"]);
    assert!(selected(project.commit()).contains(&"in-a".to_owned()));
}

#[test]
fn a_changed_test_selects_mutants_whose_killer_is_unknown_until_a_run_has_found_it() {
    let project = project("");
    project.write("tests/a.sh", project.read("tests/a.sh") + "# More.\n").commit();
    assert_eq!(selected(&project), ["in-a", "in-b"]);
    project.truekill(&["score"]).exits(0);
    assert_eq!(selected(&project), ["in-a"]);
}

#[test]
fn a_killer_is_looked_for_in_an_older_score_where_the_latest_lacks_its_mutant() {
    let project = project("");
    project.write("tests/a.sh", project.read("tests/a.sh") + "# More.\n").commit();
    for mutant in ["in-b", "in-a"] {
        project.truekill(&["score", mutant]).exits(0);
    }
    assert_eq!(selected(&project), ["in-a"]);
}

#[test]
fn a_changed_fixture_selects_every_mutant() {
    let project = project(KNOWN);
    project.write("tests/data.txt", "1\n").commit().write("tests/data.txt", "2\n").commit();
    assert_eq!(selected(&project), ["in-a", "in-b"]);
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

#[test]
fn leaving_a_test_out_of_the_script_that_runs_them_does_not_pass_the_gate() {
    let project = project(KNOWN);
    project.write("run.sh", project.read("run.sh").replace("tests/?.sh", "tests/a.sh")).commit();
    assert_eq!(selected(&project), ["in-a", "in-b"]);
    project.truekill(&["score", "--since", "HEAD~1"]).exits(3).prints("not-built");
}
