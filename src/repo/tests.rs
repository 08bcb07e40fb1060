//! Real repositories of each kind.

use super::fixture::Fixture;
use super::*;

fn paths(names: &[&str]) -> Vec<PathBuf> {
    names.iter().map(PathBuf::from).collect()
}

#[test]
fn staged_changed_deleted_and_untracked_files_are_dirty_in_each_kind_of_repository() {
    for kind in [&[][..], &["--object-format=sha256"]] {
        let files = ["clean", "staged", "d/chänged *", "deleted"].map(|name| (name, "old\n"));
        let fixture = Fixture::of_kind(kind, &files);
        fixture.git(&["update-index", "--split-index"]);
        fixture.write("staged", "new\n");
        fixture.git(&["add", "staged"]);
        fixture.write("staged", "old\n");
        fixture.write("d/chänged *", "new\n");
        fixture.write("new/file", "new\n");
        std::fs::remove_file(fixture.root.join("deleted")).unwrap();

        let repo = fixture.repo();
        assert_eq!(repo.head().unwrap().tree, fixture.git(&["rev-parse", "HEAD^{tree}"]));
        let dirty = paths(&["d/chänged *", "deleted", "new/file", "staged"]);
        assert_eq!(repo.dirty().unwrap(), dirty);
        let asked = [dirty.clone(), paths(&["clean", "never-there"])].concat();
        assert_eq!(repo.dirty_among(&asked).unwrap(), dirty);
    }
}

#[test]
fn the_root_and_revisions_are_found_in_each_kind_of_repository() {
    let mut kinds = vec![&[][..], &["--object-format=sha256"]];
    // Git has had reftable since 2.45.
    let usage = std::process::Command::new("git").args(["init", "-h"]).output().unwrap();
    if String::from_utf8_lossy(&[usage.stdout, usage.stderr].concat()).contains("ref-format") {
        kinds.push(&["--ref-format=reftable"]);
    }
    for kind in kinds {
        let fixture = Fixture::of_kind(kind, &[("d/file", "")]);
        fixture.git(&["tag", "-am", "A tag", "v1"]);
        fixture.git(&["worktree", "add", "-q", "../linked"]);
        let [commit, tree] = ["HEAD", "HEAD^{tree}"].map(|name| fixture.git(&["rev-parse", name]));
        for root in [fixture.root.clone(), fixture.root.with_file_name("linked")] {
            let repo = Repo::discover(&root.join("d")).unwrap();
            assert_eq!(repo, Repo::rooted_at(&root).unwrap());
            assert_eq!(repo.head().unwrap(), Head { commit: commit.clone(), tree: tree.clone() });
            for revision in ["v1", ":/A change"] {
                assert_eq!(repo.resolve(revision).unwrap(), commit, "{kind:?} {revision}");
            }
            assert!(repo.resolve(&tree).unwrap_err().to_string().contains("names no commit"));
        }
    }
}

#[test]
fn a_change_that_git_was_told_to_overlook_is_still_dirty() {
    let fixture = Fixture::with(&[("assumed", "old\n"), (".gitignore", "ignored\n")]);
    fixture.git(&["update-index", "--assume-unchanged", "assumed"]);
    fixture.write("assumed", "new\n");
    fixture.write("ignored", "new\n");
    let both = paths(&["assumed", "ignored"]);
    assert_eq!(fixture.repo().dirty_among(&both).unwrap(), both);
}

#[test]
fn converted_line_endings_and_filters_are_not_changes() {
    let fixture = Fixture::with(&[("lf", "a\n"), ("crlf", "a\r\n"), ("loud", "a\n")]);
    fixture.git(&["config", "core.autocrlf", "true"]);
    fixture.git(&["config", "filter.loud.clean", "tr A a"]);
    fixture.write(".git/info/attributes", "loud filter=loud\n");
    fixture.write("lf", "a\r\n");
    fixture.write("loud", "A\n");
    assert_eq!(fixture.repo().dirty_among(&paths(&["lf", "crlf", "loud"])).unwrap(), paths(&[]));
}

#[test]
fn a_file_in_a_submodule_is_held_against_the_submodules_head() {
    let fixture = Fixture::with(&[]);
    fixture.add_submodule(&Fixture::with(&[("a", "old\n"), ("b", "old\n")]), "sub");
    fixture.write("sub/a", "new\n");
    assert_eq!(fixture.repo().dirty_among(&paths(&["sub/a", "sub/b"])).unwrap(), paths(&["sub/a"]));
    assert_eq!(fixture.repo().dirty().unwrap(), paths(&["sub/a"]));
}

#[test]
fn a_diff_runs_from_the_merge_base_to_the_working_tree_with_untracked_files() {
    let fixture = Fixture::with(&[("ours", "1\n"), ("theirs", "1\n")]);
    fixture.git(&["branch", "topic"]);
    fixture.write("theirs", "moved on\n");
    fixture.commit();
    fixture.git(&["checkout", "-q", "topic"]);
    fixture.git(&["config", "diff.noprefix", "true"]);
    fixture.write("ours", "2\n");
    fixture.write("fresh", "3\n");

    let diff = String::from_utf8(fixture.repo().diff_since("main").unwrap()).unwrap();
    let added: Vec<_> = diff.lines().filter(|line| line.starts_with('+')).collect();
    assert_eq!(added, ["+++ b/fresh", "+3", "+++ b/ours", "+2"]);
    assert_eq!(fixture.git(&["status", "--porcelain"]), " M ours\n?? fresh");
}

#[test]
fn a_shallow_clone_says_what_to_fetch() {
    let fixture = Fixture::with(&[]);
    fixture.git(&["checkout", "-q", "-b", "topic"]);
    fixture.commit();
    fixture.git(&[
        "clone",
        "-q",
        "--depth=1",
        &format!("file://{}", fixture.root.display()),
        "../clone",
    ]);
    let clone = Repo::rooted_at(&fixture.root.join("../clone")).unwrap();
    let error = clone.diff_since("origin/main").unwrap_err().to_string();
    assert!(
        error.contains("git fetch --unshallow origin main:refs/remotes/origin/main"),
        "{error}"
    );

    fixture::git_in(
        clone.root(),
        &["fetch", "-q", "--unshallow", "origin", "main:refs/remotes/origin/main"],
    );
    assert_eq!(clone.diff_since("origin/main").unwrap(), b"");
}

#[test]
fn a_replica_has_the_work_trees_own_settings() {
    let fixture = Fixture::with(&[]);
    fixture.git(&["config", "extensions.worktreeConfig", "true"]);
    fixture.git(&["config", "demo.A b.shared", "say \"hi\""]);
    fixture.git(&["config", "--worktree", "demo.own", "yes"]);
    let copy = fixture.root.with_file_name("copy");
    fixture.repo().replica(None).unwrap().write(&copy.join(".git")).unwrap();
    let settings = fixture::git_in(&copy, &["config", "--get-regexp", "^demo"]);
    assert_eq!(settings, "demo.A b.shared say \"hi\"\ndemo.own yes");
    fixture::git_in(&copy, &["commit", "-q", "--allow-empty", "-m", "In the copy"]);
}
