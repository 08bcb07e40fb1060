//! Each kind of repository, scored in place and in copies.

use std::fs;
use std::path::Path;

use super::scene::{MUTANT_LINE, PRISTINE_LINE, Run, lingering, project};
use crate::support::{Project, Ran, SHELL_LIB, row};

fn assert_scores(project: &Project, dir: &Path, target: &str) {
    let before = fs::read(dir.join(target)).unwrap();
    for place in [&[][..], &["--jobs", "2"]] {
        let mut score = project.command(&["score", "--json"]);
        let document = Ran::of(score.args(place).current_dir(dir)).exits(0).json();
        assert_eq!(row(&document, "minus")["verdict"], "killed");
        assert_eq!(fs::read(dir.join(target)).unwrap(), before);
    }
    assert_eq!(project.git(&["-C", dir.to_str().unwrap(), "status", "--porcelain"]), "");
}

/// The project in a repository made with this flag, if the installed git has it.
fn made_with(flag: &str) -> Option<Project> {
    let project = project();
    fs::remove_dir_all(project.path(".git")).unwrap();
    let made = Ran::of(project.program("git").args(["init", "-q", flag])).code == Some(0);
    made.then(|| project.commit()).is_some().then_some(project)
}

#[test]
fn sha_256_and_reftable_repositories_work() {
    let sha_256 = made_with("--object-format=sha256").unwrap();
    // Reftable came with git 2.45.
    for project in [Some(sha_256), made_with("--ref-format=reftable")].iter().flatten() {
        assert_scores(project, &project.root, "lib.sh");
        project.write("lib.sh", format!("{SHELL_LIB}\n"));
        project.truekill(&["score"]).exits(1).says("REFUSING");
    }
}

#[test]
fn a_detached_head_works() {
    let project = project();
    project.git(&["checkout", "-q", "--detach"]);
    assert_scores(&project, &project.root, "lib.sh");
}

#[test]
fn a_linked_work_tree_has_a_lock_of_its_own() {
    let project = lingering();
    project.git(&["worktree", "add", "-q", "../linked"]);
    let run = Run::held(&project, &["score"]);
    assert_scores(&project, &project.outside("linked"), "lib.sh");
    run.release().exits(0);
}

#[test]
fn a_submodule_is_scored_from_outside_and_from_inside() {
    let (inner, outer) =
        (project(), Project::with(&[("truekill.toml", "test = 'cd sub && sh test.sh'")]));
    let url = inner.root.to_str().unwrap();
    outer.git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", url, "sub"]);
    outer.mutant("minus", "", "sub/lib.sh", PRISTINE_LINE, MUTANT_LINE).commit();
    assert_scores(&outer, &outer.root, "sub/lib.sh");
    assert_scores(&outer, &outer.path("sub"), "lib.sh");
    outer.write("sub/lib.sh", format!("{SHELL_LIB}\n"));
    outer.truekill(&["score"]).exits(1).says("REFUSING: sub/lib.sh");
}

#[test]
fn a_target_that_autocrlf_converted_is_clean_and_keeps_its_line_endings() {
    let project =
        Project::with(&[("data", "yes\nmore\n"), ("truekill.toml", "test = 'grep -q yes data'")]);
    project.mutant("minus", "", "data", "yes", "no").commit();
    project.git(&["config", "core.autocrlf", "true"]);
    fs::remove_file(project.path("data")).unwrap();
    project.git(&["checkout", "-q", "data"]);
    assert_eq!(project.read("data"), "yes\r\nmore\r\n");
    assert_scores(&project, &project.root, "data");
}

#[test]
fn a_work_tree_on_another_file_system_than_its_git_dir_works() {
    let (project, elsewhere) = (project(), tempfile::tempdir_in("/dev/shm").unwrap());
    let linked = elsewhere.path().join("linked");
    project.git(&["worktree", "add", "-q", linked.to_str().unwrap()]);
    assert_scores(&project, &linked, "lib.sh");
}
