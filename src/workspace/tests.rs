//! Real files in real repositories.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::SystemTime;

use super::lock::Lock;
use super::swap::{self, Content};
use super::*;
use crate::model::FileEdit;
use crate::repo::fixture::Fixture;

pub fn edit(path: &str, pristine: &str, mutated: &str) -> FileEdit {
    FileEdit { path: path.into(), pristine: pristine.into(), mutated: mutated.into() }
}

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
    assert_eq!(workspace.check().unwrap(), None);
    drop(workspace);
    assert_eq!(both(), "a0b0");
    assert!(Journal::read(&fixture.repo()).unwrap().is_none());
    assert!(matches!(lock_state(&fixture.repo()), LockState::Free));
}

#[test]
fn the_very_file_comes_back_and_its_other_names_never_see_the_mutant() {
    let fixture = Fixture::with(&[("a", "old")]);
    let (target, twin) = (fixture.root.join("a"), fixture.root.join("../twin"));
    fs::set_permissions(&target, Permissions::from_mode(0o751)).unwrap();
    fs::hard_link(&target, &twin).unwrap();
    let mut workspace = open(&fixture);
    workspace.put(&[edit("a", "old", "new")]).unwrap();
    assert_eq!(fs::read(&twin).unwrap(), b"old");
    assert_eq!(fs::metadata(&target).unwrap().mode() & 0o777, 0o751);
    workspace.close().unwrap();
    assert_eq!(fs::metadata(target).unwrap().ino(), fs::metadata(twin).unwrap().ino());
}

#[test]
fn a_link_stays_a_link_and_may_not_lead_out_of_the_tree() {
    let fixture = Fixture::with(&[("a", "old")]);
    fixture.write("../outside", "old");
    symlink("a", fixture.root.join("in")).unwrap();
    symlink("../outside", fixture.root.join("out")).unwrap();
    let mut workspace = open(&fixture);
    workspace.put(&[edit("in", "old", "new")]).unwrap();
    assert!(fixture.root.join("in").is_symlink());
    assert_eq!(fixture.read("a"), "new");
    for path in ["out", ".git/HEAD"] {
        let error = workspace.put(&[edit(path, "old", "new")]).unwrap_err();
        assert!(error.to_string().contains("outside the work tree"), "{error}");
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
fn a_save_between_the_look_and_the_swap_is_kept() {
    let fixture = Fixture::with(&[("a", "old")]);
    let content = Content { bytes: b"new", mode: 0o644, time: SystemTime::now() };
    let saving = |bytes: &[u8]| {
        fixture.write("a", "saved");
        bytes == b"old"
    };
    let (target, slot) = (fixture.root.join("a"), fixture.root.join("slot"));
    assert!(!swap::replace(&target, &slot, &content, &saving).unwrap());
    assert_eq!(fixture.read("a"), "saved");
    assert!(!slot.exists());
}

#[test]
fn overwriting_grows_and_shrinks_a_file_but_spares_an_edit() {
    let fixture = Fixture::with(&[("a", "middle")]);
    let overwrite = |old: &str, new: &str| {
        let content = Content { bytes: new.as_bytes(), mode: 0o644, time: SystemTime::now() };
        swap::overwrite(&fixture.root.join("a"), &content, &|bytes| bytes == old.as_bytes())
            .unwrap();
        fixture.read("a")
    };
    assert_eq!(overwrite("middle", "the longest"), "the longest");
    assert_eq!(overwrite("the longest", "tiny"), "tiny");
    assert_eq!(overwrite("other", "lost"), "tiny");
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
fn only_the_targets_own_bytecode_is_removed() {
    let fixture = Fixture::with(&[("a.py", "0")]);
    let cached = ["__pycache__/a.cpython-313.pyc", "__pycache__/ab.cpython-313.pyc"];
    cached.iter().for_each(|path| fixture.write(path, ""));
    open(&fixture).put(&[edit("a.py", "0", "1")]).unwrap();
    assert_eq!(cached.map(|path| fixture.root.join(path).exists()), [false, true]);
}

#[test]
fn a_gc_or_a_new_tag_voids_no_pass_but_a_checkout_and_return_does() {
    let fixture = Fixture::with(&[("a", "old")]);
    fixture.git(&["branch", "other"]);
    let mut workspace = open(&fixture);
    fixture.git(&["tag", "v1"]);
    fixture.git(&["gc", "-q"]);
    assert_eq!(workspace.check().unwrap(), None);
    fixture.git(&["checkout", "-q", "other"]);
    fixture.git(&["checkout", "-q", "main"]);
    assert!(workspace.check().unwrap().unwrap().contains("HEAD moved"));
}

#[test]
fn a_watched_target_is_checked_in_controls_too() {
    let fixture = Fixture::with(&[("a", "old")]);
    let mut workspace = open(&fixture);
    workspace.watch(&["a".into()]).unwrap();
    fixture.write("a", "new");
    assert_eq!(workspace.check().unwrap().unwrap(), "a changed during the pass");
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
    let mut workspace = open(&fixture);
    workspace.revert(&[edit("a", "old", "edited otherwise")]).unwrap_err();
    assert_eq!(fixture.read("a"), "edited");
    workspace.revert(&[edit("a", "old", "edited")]).unwrap();
    workspace.close().unwrap();
    assert_eq!(fixture.git(&["status", "--porcelain"]), " M a");
    assert_eq!(fixture.read("a"), "old");
}

#[test]
fn contenders_for_a_lock_never_hold_it_together() {
    let dir = tempfile::tempdir().unwrap();
    let (path, inside) = (dir.path().join("lock"), AtomicU32::new(0));
    let contend = |path: &Path| {
        for _ in 0..30 {
            let lock = std::iter::repeat_with(|| Lock::try_take(path, true).unwrap())
                .inspect(|_| std::thread::yield_now())
                .find_map(|lock| lock);
            assert_eq!(inside.fetch_add(1, SeqCst), 0);
            std::thread::yield_now();
            inside.fetch_sub(1, SeqCst);
            drop(lock);
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| contend(&path)))));
}
