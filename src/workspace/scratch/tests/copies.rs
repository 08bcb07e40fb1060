//! Copies of real repositories.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::time::SystemTime;

use crate::repo::fixture::{Fixture, git_in};
use crate::workspace::tests::{edit, mode, set_mode};
use crate::workspace::{CopyPlan, Scratch, TreeLock, idle_copies};

fn copy_of(fixture: &Fixture, revision: Option<&str>) -> Scratch {
    let held = TreeLock::take(&fixture.repo(), false, &|_| {}).unwrap();
    Scratch::prepare(&held, &CopyPlan { name: "job", revision, build_caches: true }).unwrap()
}

fn read(scratch: &Scratch, path: &str) -> Option<String> {
    fs::read_to_string(scratch.root().join(path)).ok()
}

fn write(scratch: &Scratch, path: &str, text: &str) {
    let path = scratch.root().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn a_copy_has_uncommitted_and_ignored_files_modes_submodules_and_its_own_git_dir() {
    let fixture = Fixture::with(&[("run", "old"), (".gitignore", ".env\n")]);
    fixture.add_submodule(&Fixture::with(&[("inner", "text")]), "sub");
    fixture.write("run", "new");
    fixture.write(".env", "ignored");
    set_mode(&fixture.path("run"), 0o750);
    let head = fixture.git(&["rev-parse", "HEAD"]);

    let scratch = copy_of(&fixture, None);
    let texts = ["run", ".env", "sub/inner"].map(|path| read(&scratch, path).unwrap());
    assert_eq!(texts, ["new", "ignored", "text"]);
    assert_eq!(mode(&scratch.root().join("run")), 0o750);
    assert_eq!(git_in(scratch.root(), &["status", "--porcelain"]), " M run");
    assert_eq!(git_in(&scratch.root().join("sub"), &["ls-files"]), "inner");
    assert!(scratch.root().join("sub/.git").is_dir());
    assert!(scratch.side_dir().is_dir() && !scratch.side_dir().starts_with(scratch.root()));

    git_in(scratch.root(), &["commit", "-qam", "In the copy"]);
    assert_eq!(fixture.git(&["rev-parse", "HEAD"]), head);
    scratch.reset(&[]).unwrap();
    assert_eq!(git_in(scratch.root(), &["rev-parse", "HEAD"]), head);
}

#[test]
fn an_ignored_clone_comes_with_its_git_dir() {
    let (fixture, dependency) = (Fixture::with(&[(".gitignore", "deps")]), Fixture::with(&[]));
    fixture.git(&["clone", "-q", dependency.root.to_str().unwrap(), "deps/one"]);
    let scratch = copy_of(&fixture, None);
    let head = git_in(&scratch.root().join("deps/one"), &["rev-parse", "HEAD"]);
    assert_eq!(head, dependency.git(&["rev-parse", "HEAD"]));
}

#[test]
fn links_into_the_tree_lead_into_the_copy_and_others_where_they_did() {
    let fixture = Fixture::with(&[("a", "old"), ("Cargo.toml", "x = { path = \"../near/x\" }")]);
    fixture.write("../near/x", "outside");
    let links = [
        ("absolute", fixture.root.join("a")),
        ("relative", "a".into()),
        ("round", "../project/a".into()),
        ("out", "../near/x".into()),
    ];
    links.iter().for_each(|(name, to)| symlink(to, fixture.root.join(name)).unwrap());
    let scratch = copy_of(&fixture, None);
    let mut workspace = scratch.workspace().unwrap();
    workspace.put(&[edit("absolute", "old", "new")]).unwrap();
    let seen = links.map(|(name, _)| read(&scratch, name).unwrap());
    assert_eq!(seen, ["new", "new", "new", "outside"]);
    assert_eq!(read(&scratch, "../near/x").unwrap(), "outside");
    assert_eq!(fixture.read("a"), "old");
}

#[test]
fn a_reset_undoes_a_pass_but_keeps_the_mutant_and_the_build() {
    let files = [("target.c", "0"), ("data", "0"), ("d/gone", "0"), ("build/script", "0")];
    let fixture = Fixture::with(&files);
    let scratch = copy_of(&fixture, None);
    let mut workspace = scratch.workspace().unwrap();
    workspace.put(&[edit("target.c", "0", "1")]).unwrap();
    for path in ["data", "build/script", "new/state", "_build/object"] {
        write(&scratch, path, "written");
    }
    fs::remove_dir_all(scratch.root().join("d")).unwrap();
    workspace.reset().unwrap();
    let paths = ["target.c", "data", "d/gone", "build/script", "_build/object"];
    assert_eq!(paths.map(|path| read(&scratch, path).unwrap()), ["1", "0", "0", "0", "written"]);
    assert!(!scratch.root().join("new").exists());
}

#[test]
fn a_reset_never_takes_in_a_source_that_changed_after_the_copy() {
    let fixture = Fixture::with(&[("a", "0")]);
    let scratch = copy_of(&fixture, None);
    fixture.write("a", "another run's mutant");
    scratch.reset(&[]).unwrap();
    assert_eq!(read(&scratch, "a").unwrap(), "0");
    write(&scratch, "a", "written");
    let error = format!("{:#}", scratch.reset(&[]).unwrap_err());
    assert!(error.contains("the original has changed too"), "{error}");
}

#[test]
fn a_second_run_copies_only_what_differs_and_makes_it_newer_than_the_build() {
    let fixture =
        Fixture::with(&[("same", "0"), ("mutated", "0"), ("gone", "0"), ("swapped/x", "0")]);
    fixture.write("target/CACHEDIR.TAG", "first");
    let scratch = copy_of(&fixture, None);
    let stat = |scratch: &Scratch, path| fs::metadata(scratch.root().join(path)).unwrap();
    let same = stat(&scratch, "same");
    assert_eq!(
        same.modified().ok(),
        fs::metadata(fixture.root.join("same")).unwrap().modified().ok()
    );
    scratch.write("mutated".as_ref(), b"1", SystemTime::now()).unwrap();
    write(&scratch, "target/built", "");
    fixture.write("target/CACHEDIR.TAG", "second");
    fs::remove_file(fixture.root.join("gone")).unwrap();
    fs::remove_dir_all(fixture.root.join("swapped")).unwrap();
    fixture.write("swapped", "a file");

    drop(scratch);
    let scratch = copy_of(&fixture, None);
    let texts = ["mutated", "swapped", "target/CACHEDIR.TAG"].map(|p| read(&scratch, p).unwrap());
    assert_eq!(texts, ["0", "a file", "first"]);
    assert_eq!(read(&scratch, "gone"), None);
    assert_eq!(stat(&scratch, "same").ctime_nsec(), same.ctime_nsec());
    assert!(
        stat(&scratch, "mutated").modified().ok() > stat(&scratch, "target/built").modified().ok()
    );
}

#[test]
fn a_copy_of_a_revision_has_its_files_and_todays_ignored_ones() {
    let fixture = Fixture::with(&[("a", "first"), ("dropped", "first"), (".gitignore", "deps\n")]);
    let first = fixture.git(&["rev-parse", "HEAD"]);
    fixture.git(&["rm", "-q", "dropped"]);
    for path in ["a", "added/file", "deps/lib"] {
        fixture.write(path, "later");
    }
    fixture.commit();
    let scratch = copy_of(&fixture, Some("HEAD~"));
    let texts = ["a", "dropped", "deps/lib"].map(|path| read(&scratch, path).unwrap());
    assert_eq!(texts, ["first", "first", "later"]);
    assert!(!scratch.root().join("added").exists());
    assert_eq!(git_in(scratch.root(), &["rev-parse", "HEAD"]), first);
    assert_eq!(git_in(scratch.root(), &["status", "--porcelain"]), "");
}

#[test]
fn a_busy_copy_is_neither_shared_nor_idle() {
    let fixture = Fixture::with(&[("a", "text")]);
    let (busy, second) = (copy_of(&fixture, None), copy_of(&fixture, None));
    let root = second.root().to_owned();
    assert_ne!(busy.root(), root);
    drop(second);
    let mut idle = idle_copies(&fixture.repo()).unwrap();
    assert_eq!(idle.iter().map(|copy| &copy.name).collect::<Vec<_>>(), ["job-2"]);
    assert!(idle[0].bytes > 0);
    idle.remove(0).remove().unwrap();
    assert!(!root.exists() && busy.root().exists());
}

#[test]
fn a_read_only_target_is_mutated_and_restored_in_a_copy_that_takes_no_build_unasked() {
    let fixture = Fixture::with(&[("a", "old"), (".gitignore", "target")]);
    fixture.write("target/CACHEDIR.TAG", "");
    set_mode(&fixture.path("a"), 0o444);
    let held = TreeLock::take(&fixture.repo(), false, &|_| {}).unwrap();
    let plan = CopyPlan { name: "job", revision: None, build_caches: false };
    let scratch = Scratch::prepare(&held, &plan).unwrap();
    assert_eq!(read(&scratch, "target/CACHEDIR.TAG"), None);
    let mut workspace = scratch.workspace().unwrap();
    workspace.put(&[edit("a", "old", "new")]).unwrap();
    assert!(workspace.is_copy() && workspace.root() == scratch.root());
    assert_eq!(read(&scratch, "a").unwrap(), "new");
    workspace.close().unwrap();
    assert_eq!(
        (read(&scratch, "a").unwrap(), mode(&scratch.root().join("a"))),
        ("old".into(), 0o444)
    );
}
