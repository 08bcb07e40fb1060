//! Views and copies of real repositories. Each test runs in a copy, and in a view where the
//! machine allows one.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use crate::model::IsolationMode;
use crate::process::{Flow, Spec};
use crate::repo::fixture::Fixture;
use crate::workspace::tests::{edit, mode, set_mode};
use crate::workspace::{
    Access, IsolationRequest, Reset, Snapshot, SnapshotPlan, TreeLock, Workspace, idle_copies,
};

const PLAN: SnapshotPlan =
    SnapshotPlan { name: "job", revision: None, build_caches: true, targets: &[] };

fn in_each_mode(test: impl Fn(IsolationMode)) {
    test(IsolationMode::Copy);
    let view = IsolationRequest::new(IsolationMode::View, &[], Path::new("/")).unwrap();
    if view.decide(&Fixture::with(&[]).repo()).is_ok() {
        test(IsolationMode::View);
    }
}

fn snapshot(fixture: &Fixture, mode: IsolationMode, plan: SnapshotPlan) -> Snapshot {
    let request = IsolationRequest::new(mode, &[], &fixture.root).unwrap();
    let held = TreeLock::take(&fixture.repo(), false, &|_| {}).unwrap();
    Snapshot::take(&held, &request.decide(&fixture.repo()).unwrap(), &plan).unwrap()
}

fn open(fixture: &Fixture, mode: IsolationMode, plan: SnapshotPlan) -> Workspace {
    snapshot(fixture, mode, plan).workspace("1", Access::Nothing).unwrap()
}

/// What a script prints at the tree's root, on one line.
#[track_caller]
fn sh(workspace: &mut Workspace, script: &str) -> String {
    let argv = ["sh", "-ec", script].map(Into::into).into();
    let (spec, mut output) =
        (Spec { argv, cwd: workspace.root().into(), ..Spec::default() }, Vec::new());
    let finished = workspace.supervisor().run(&spec, &mut |_, bytes| {
        output.extend_from_slice(bytes);
        Flow::Continue
    });
    let output = String::from_utf8(output).unwrap();
    assert!(finished.unwrap().exit.success(), "{script}: {output}");
    output.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn file(workspace: &Workspace, path: &str) -> PathBuf {
    workspace.reach(&workspace.root().join(path))
}

#[test]
fn a_tree_has_uncommitted_and_ignored_files_modes_submodules_and_its_own_git_dir() {
    in_each_mode(|isolation| {
        let fixture = Fixture::with(&[("run", "old"), (".gitignore", ".env\n")]);
        fixture.add_submodule(&Fixture::with(&[("inner", "text")]), "sub");
        fixture.write("run", "new\n");
        fixture.write(".env", "ignored\n");
        set_mode(&fixture.path("run"), 0o750);
        let head = fixture.git(&["rev-parse", "HEAD"]);

        let tree = &mut open(&fixture, isolation, PLAN);
        assert_eq!(sh(tree, "cat run .env sub/inner"), "new ignored text");
        assert_eq!(mode(&file(tree, "run")), 0o750);
        assert_eq!(sh(tree, "git status --porcelain; git -C sub ls-files"), "M run inner");

        sh(
            tree,
            "git -c user.name=t -c user.email=t@example.invalid commit -qam Inside; git tag made",
        );
        assert_eq!(fixture.git(&["rev-parse", "HEAD"]), head);
        assert_eq!(fixture.git(&["tag"]), "");
        tree.reset().unwrap();
        assert_eq!(sh(tree, "git rev-parse HEAD; git tag"), head);
    });
}

#[test]
fn an_ignored_clone_comes_with_its_git_dir() {
    in_each_mode(|isolation| {
        let (fixture, dependency) = (Fixture::with(&[(".gitignore", "deps")]), Fixture::with(&[]));
        fixture.git(&["clone", "-q", dependency.root.to_str().unwrap(), "deps/one"]);
        let head = sh(&mut open(&fixture, isolation, PLAN), "git -C deps/one rev-parse HEAD");
        assert_eq!(head, dependency.git(&["rev-parse", "HEAD"]));
    });
}

#[test]
fn links_into_the_tree_lead_to_the_mutant_and_others_where_they_did() {
    in_each_mode(|isolation| {
        let fixture =
            Fixture::with(&[("a", "old "), ("Cargo.toml", "x = { path = \"../near/x\" }")]);
        fixture.write("../near/x", "outside ");
        let links = [
            ("absolute", fixture.root.join("a")),
            ("relative", "a".into()),
            ("round", "../project/a".into()),
            ("out", "../near/x".into()),
        ];
        links.iter().for_each(|(name, to)| symlink(to, fixture.root.join(name)).unwrap());
        let tree = &mut open(&fixture, isolation, PLAN);
        tree.put(&[edit("absolute", "old ", "new ")]).unwrap();
        let seen = sh(tree, "cat absolute relative round out ../near/x");
        assert_eq!(seen, "new new new outside outside");
        assert_eq!(fixture.read("a"), "old ");
    });
}

#[test]
fn a_reset_undoes_a_pass_but_keeps_the_mutant_and_the_build() {
    in_each_mode(|isolation| {
        let files = ["target.c", "data", "d/gone", "build/script", "locked/in", "dune-project"];
        let fixture = Fixture::with(&files.map(|path| (path, "0 ")));
        let tree = &mut open(&fixture, isolation, PLAN);
        tree.put(&[edit("target.c", "0 ", "1 ")]).unwrap();
        sh(
            tree,
            "mkdir new _build; rm -r d target.c; chmod 0 locked
             for f in data build/script new/state _build/object ${TMPDIR:-/tmp}/left; do echo 2 > $f; done",
        );
        tree.reset().unwrap();
        let seen = sh(tree, "cat target.c data d/gone build/script locked/in _build/object");
        assert_eq!(seen, "1 0 0 0 0 2");
        sh(tree, "test ! -e new; test ! -e ${TMPDIR:-/tmp}/left");
        tree.reset_as(Reset::CachesToo, &mut || {}).unwrap();
        assert_eq!(sh(tree, "test ! -e _build; cat target.c"), "1");
    });
}

#[test]
fn what_the_user_does_after_the_snapshot_never_shows() {
    in_each_mode(|isolation| {
        let fixture = Fixture::with(&[("a", "0 "), ("d/b", "0 "), (".gitignore", "large\n")]);
        fs::File::create(fixture.path("large")).unwrap().set_len(17 << 20).unwrap();
        let tree = &mut open(&fixture, isolation, PLAN);
        let before = sh(tree, "ls . d; git rev-parse HEAD; echo 2 > a");
        ["a", "new", "d/new"].iter().for_each(|path| fixture.write(path, "1"));
        fs::remove_file(fixture.path("d/b")).unwrap();
        fixture.commit();
        tree.reset().unwrap();
        assert_eq!(sh(tree, "cat a d/b; git status --porcelain"), "0 0");
        assert_eq!(sh(tree, "ls . d; git rev-parse HEAD"), before);
        assert!(before.contains("large"), "{before}");
    });
}

#[test]
fn a_second_run_keeps_the_build_and_makes_what_differs_newer_than_that() {
    in_each_mode(|isolation| {
        let files = ["same", "mutated", "edited", "gone", "swapped/x", "dune-project"];
        let fixture = Fixture::with(&files.map(|path| (path, "0 ")));
        let mut tree = open(&fixture, isolation, PLAN);
        let same = fs::metadata(file(&tree, "same")).unwrap().mtime_nsec();
        assert_eq!(same, fs::metadata(fixture.path("same")).unwrap().mtime_nsec());
        tree.put(&[edit("mutated", "0 ", "1 ")]).unwrap();
        fixture.write("edited", "2 ");
        sh(&mut tree, "mkdir _build; touch _build/built");
        drop(tree);
        fs::remove_file(fixture.path("gone")).unwrap();
        fs::remove_dir_all(fixture.path("swapped")).unwrap();
        fixture.write("swapped", "file");

        let tree = &mut open(&fixture, isolation, PLAN);
        assert_eq!(sh(tree, "test ! -e gone; cat mutated edited swapped"), "0 2 file");
        assert_eq!(sh(tree, "find same mutated edited -newer _build/built"), "mutated edited");
    });
}

#[test]
fn a_tree_of_a_revision_has_its_files_and_todays_ignored_ones() {
    in_each_mode(|isolation| {
        let files = [("a", "first "), ("dropped", "first "), (".gitignore", "deps\n")];
        let fixture = Fixture::with(&files);
        let first = fixture.git(&["rev-parse", "HEAD"]);
        fixture.git(&["rm", "-q", "dropped"]);
        ["a", "added/file", "deps/lib"].iter().for_each(|path| fixture.write(path, "later"));
        fixture.commit();
        let tree = &mut open(&fixture, isolation, SnapshotPlan { revision: Some("HEAD~"), ..PLAN });
        assert_eq!(sh(tree, "test ! -e added; cat a dropped deps/lib"), "first first later");
        assert_eq!(sh(tree, "git rev-parse HEAD; git status --porcelain"), first);
    });
}

#[test]
fn a_busy_snapshot_is_neither_shared_nor_idle() {
    let fixture = Fixture::with(&[("a", "text")]);
    let [busy, second] = [(); 2].map(|()| snapshot(&fixture, IsolationMode::Copy, PLAN));
    let dir = second.dir().to_owned();
    assert_ne!(busy.dir(), dir);
    drop(second);
    let mut idle = idle_copies(&fixture.repo()).unwrap();
    assert_eq!(idle.iter().map(|copy| &copy.name).collect::<Vec<_>>(), ["job-2"]);
    assert!(idle[0].bytes > 0);
    idle.remove(0).remove().unwrap();
    assert!(!dir.exists() && busy.dir().exists());
}

#[test]
fn a_read_only_target_is_mutated_unknown_to_git_in_a_tree_that_takes_no_build_unasked() {
    in_each_mode(|isolation| {
        let fixture = Fixture::with(&[("a", "old"), (".gitignore", "target")]);
        fixture.write("target/CACHEDIR.TAG", "");
        set_mode(&fixture.path("a"), 0o444);
        let plan = SnapshotPlan { build_caches: false, targets: &["a".into()], ..PLAN };
        let tree = &mut open(&fixture, isolation, plan);
        tree.put(&[edit("a", "old", "new")]).unwrap();
        assert_eq!(sh(tree, "ls target; git status --porcelain; git diff HEAD; cat a"), "new");
        tree.reset().unwrap();
        tree.put(&[]).unwrap();
        assert_eq!((&*sh(tree, "cat a"), mode(&file(tree, "a"))), ("old", 0o444));
    });
}
