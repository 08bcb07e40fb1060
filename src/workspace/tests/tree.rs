//! Mutants that come and go in the user's work tree.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;
use std::time::SystemTime;

use super::{edit, mode, modified, set_mode};
use crate::repo::fixture::Fixture;
use crate::workspace::{Journal, LockState, Workspace, lock_state, refuse_dirty};

fn open(fixture: &Fixture) -> Workspace {
    Workspace::open(&fixture.repo(), false, &|_| {}).unwrap()
}

#[test]
fn each_put_leaves_exactly_its_edits_in_the_tree() {
    let fixture = Fixture::with(&[("a", "a0"), ("d/b", "b0")]);
    let both = || fixture.read("a") + &fixture.read("d/b");
    let mut workspace = open(&fixture);
    workspace.put(&[edit("a", "a0", "a1"), edit("d/b", "b0", "b1")]).unwrap();
    assert_eq!(both(), "a1b1");
    workspace.put(&[edit("d/b", "b0", "b2")]).unwrap();
    assert_eq!(both(), "a0b2");
    assert_eq!(workspace.check(false).unwrap(), None);
    assert!(!workspace.is_copy());
    assert!(matches!(lock_state(&fixture.repo()), LockState::Held(holder) if !holder.brief));
    drop(workspace);
    assert_eq!(both(), "a0b0");
    assert!(Journal::read(&fixture.repo()).unwrap().is_none());
    assert!(matches!(lock_state(&fixture.repo()), LockState::Free));
}

#[test]
fn the_very_file_comes_back_and_its_other_names_never_see_the_mutant() {
    let fixture = Fixture::with(&[("a", "old")]);
    let (target, twin) = (fixture.root.join("a"), fixture.root.join("../twin"));
    set_mode(&target, 0o751);
    fs::hard_link(&target, &twin).unwrap();
    let mut workspace = open(&fixture);
    workspace.put(&[edit("a", "old", "new")]).unwrap();
    assert_eq!(fs::read(&twin).unwrap(), b"old");
    assert_eq!(mode(&target), 0o751);
    workspace.close().unwrap();
    assert_eq!(fs::metadata(target).unwrap().ino(), fs::metadata(twin).unwrap().ino());
}

#[test]
fn a_link_stays_a_link_and_may_not_lead_out_of_the_tree() {
    let fixture = Fixture::with(&[("a", "old"), ("d/b", "old")]);
    fixture.write("../outside", "old");
    symlink("a", fixture.root.join("in")).unwrap();
    symlink("../outside", fixture.root.join("out")).unwrap();
    let mut workspace = open(&fixture);
    workspace.put(&[edit("in", "old", "new")]).unwrap();
    assert!(fixture.root.join("in").is_symlink());
    assert_eq!(fixture.read("a"), "new");
    let refused = [
        ("out", "outside the work tree"),
        (".git/HEAD", "outside the work tree"),
        ("d", "not a regular file"),
        ("gone", "cannot find"),
    ];
    for (path, why) in refused {
        let error = workspace.put(&[edit(path, "old", "new")]).unwrap_err();
        assert!(error.to_string().contains(why), "{error}");
    }
}

#[test]
fn a_mutant_of_bytes_that_are_no_longer_there_touches_no_file() {
    let fixture = Fixture::with(&[("a", "old"), ("b", "newer")]);
    let error = open(&fixture).put(&[edit("a", "old", "x"), edit("b", "old", "x")]).unwrap_err();
    assert!(error.to_string().contains("b has changed"), "{error}");
    assert_eq!(fixture.read("a") + &fixture.read("b"), "oldnewer");
}

#[test]
fn every_write_is_newer_and_for_python_and_elixir_by_a_whole_second() {
    for (name, whole_seconds) in [("a.rs", false), ("a.py", true), ("a.ex", true)] {
        let fixture = Fixture::with(&[(name, "0")]);
        let time =
            || fs::metadata(fixture.root.join(name)).map(|m| (m.mtime(), m.mtime_nsec())).unwrap();
        let mut workspace = open(&fixture);
        for edits in [&[edit(name, "0", "1")][..], &[]] {
            let before = time();
            // As if for a pass.
            workspace.supervisor();
            workspace.put(edits).unwrap();
            assert!(if whole_seconds { time().0 > before.0 } else { time() > before }, "{name}");
            let modified = fs::metadata(fixture.root.join(name)).unwrap().modified().unwrap();
            assert!(name == "a.py" || modified <= SystemTime::now(), "{name} is in the future");
        }
    }
}

#[test]
fn a_gc_or_a_new_tag_voids_no_pass_but_a_checkout_and_return_does() {
    let fixture = Fixture::with(&[("a", "old")]);
    fixture.git(&["branch", "other"]);
    let mut workspace = open(&fixture);
    fixture.git(&["tag", "v1"]);
    fixture.git(&["gc", "-q"]);
    assert_eq!(workspace.check(false).unwrap(), None);
    fixture.git(&["checkout", "-q", "other"]);
    fixture.git(&["checkout", "-q", "main"]);
    assert!(workspace.check(false).unwrap().unwrap().contains("HEAD moved"));
    assert!(workspace.check(false).unwrap().is_some(), "the move was forgotten");
}

#[test]
fn a_watched_target_is_checked_in_controls_too() {
    let fixture = Fixture::with(&[("a", "old")]);
    let mut workspace = open(&fixture);
    workspace.watch(&["a".into()]).unwrap();
    fixture.write("a", "new");
    assert_eq!(workspace.check(false).unwrap().unwrap(), "a changed during the pass");
}

#[test]
fn other_files_are_reported_only_if_they_changed_meanwhile() {
    let fixture =
        Fixture::with(&[("target", "0"), ("before", "0"), ("during", "0"), ("d/gone", "0")]);
    fixture.write("before", "1");
    let mut workspace = open(&fixture);
    workspace.put(&[edit("target", "0", "1")]).unwrap();
    // The file system's clock lags by up to a tick.
    let opened = SystemTime::now();
    while fs::metadata(fixture.root.join("during")).unwrap().modified().unwrap() < opened {
        fixture.write("during", "1");
    }
    fs::remove_file(fixture.root.join("d/gone")).unwrap();
    assert_eq!(workspace.changed_meanwhile().unwrap(), ["d/gone", "during"].map(PathBuf::from));
}

#[test]
fn a_revert_needs_the_bytes_that_it_was_told_of() {
    let fixture = Fixture::with(&[("a", "edited")]);
    set_mode(&fixture.path("a"), 0o640);
    let mut workspace = open(&fixture);
    workspace.revert(&[edit("a", "old", "edited otherwise")]).unwrap_err();
    assert_eq!(fixture.read("a"), "edited");
    workspace.revert(&[edit("a", "old", "edited")]).unwrap();
    workspace.close().unwrap();
    assert_eq!(fixture.git(&["status", "--porcelain"]), " M a");
    assert_eq!((fixture.read("a"), mode(&fixture.path("a"))), ("old".into(), 0o640));
}

#[test]
fn a_branch_that_moves_with_no_reflog_voids_the_pass() {
    let fixture = Fixture::with(&[]);
    fixture.git(&["config", "core.logAllRefUpdates", "false"]);
    fs::remove_dir_all(fixture.path(".git/logs")).unwrap();
    let mut workspace = open(&fixture);
    fixture.commit();
    assert!(workspace.check(false).unwrap().unwrap().contains("HEAD moved"));
}

#[test]
fn the_mutant_that_is_in_place_is_not_written_again() {
    let fixture = Fixture::with(&[("a", "old")]);
    let mut workspace = open(&fixture);
    let written = [(); 2].map(|()| {
        workspace.put(&[edit("a", "old", "new")]).unwrap();
        modified(&fixture.path("a"))
    });
    assert_eq!(written[0], written[1]);
}

#[test]
fn an_edit_of_the_mutant_voids_the_pass_and_outlasts_the_run() {
    let fixture = Fixture::with(&[("a", "old")]);
    let mut workspace = open(&fixture);
    workspace.put(&[edit("a", "old", "new")]).unwrap();
    fs::remove_file(fixture.path("a")).unwrap();
    assert!(workspace.check(false).unwrap().is_some());
    fixture.write("a", "edited");
    let reason = "a changed during the pass; a commit or stash made meanwhile may hold the mutant";
    assert_eq!(workspace.check(false).unwrap().unwrap(), reason);
    let error = workspace.close().unwrap_err().to_string();
    assert!(error.starts_with("a was edited while it held a mutant"), "{error}");
    assert_eq!(fixture.read("a"), "edited");
    assert!(Journal::read(&fixture.repo()).unwrap().is_some());
}

#[test]
fn an_edit_after_the_restore_is_no_obstacle_to_the_next_mutant() {
    let fixture = Fixture::with(&[("a", "old"), ("b", "old")]);
    let mut workspace = open(&fixture);
    workspace.put(&[edit("a", "old", "new")]).unwrap();
    workspace.put(&[]).unwrap();
    assert_eq!(workspace.check(false).unwrap(), None);
    fixture.write("a", "edited");
    workspace.put(&[edit("b", "old", "new")]).unwrap();
    assert_eq!(fixture.read("a") + &fixture.read("b"), "editednew");
}

#[test]
fn a_mutant_that_could_not_be_journalled_is_not_in_place() {
    let fixture = Fixture::with(&[("a", "old")]);
    let mut workspace = open(&fixture);
    fixture.write(".git/truekill/journal", "in the way");
    workspace.put(&[edit("a", "old", "new")]).unwrap_err();
    assert_eq!((fixture.read("a"), workspace.check(false).unwrap()), ("old".into(), None));
}

#[test]
fn a_read_only_target_is_refused() {
    let fixture = Fixture::with(&[("a", "old")]);
    set_mode(&fixture.path("a"), 0o444);
    let error = open(&fixture).watch(&["a".into()]).unwrap_err().to_string();
    assert!(error.starts_with("REFUSING: a is read-only."), "{error}");
}

#[test]
fn dirty_targets_are_refused_by_name() {
    let fixture = Fixture::with(&[("clean", "old")]);
    ["a", "b"].iter().for_each(|name| fixture.write(name, "new"));
    let refuse = |names: &[&str]| {
        let targets: Vec<_> = names.iter().map(PathBuf::from).collect();
        refuse_dirty(&fixture.repo(), &targets).map_err(|error| error.to_string())
    };
    assert_eq!(refuse(&["clean"]), Ok(()));
    assert!(refuse(&["a", "clean"]).unwrap_err().starts_with("REFUSING: a has uncommitted"));
    assert!(refuse(&["a", "b"]).unwrap_err().starts_with("REFUSING: a, b have uncommitted"));
}

#[test]
fn a_target_that_was_saved_since_it_was_read_is_refused_before_any_pass() {
    let fixture = Fixture::with(&[("a", "new")]);
    let mut workspace = open(&fixture);
    workspace.watch_unchanged("a".as_ref(), b"new").unwrap();
    let error = workspace.watch_unchanged("a".as_ref(), b"old").unwrap_err().to_string();
    assert!(error.contains("has changed since"), "{error}");
}
