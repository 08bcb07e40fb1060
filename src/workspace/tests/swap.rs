//! Replacing one file.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::sync::Once;
use std::time::SystemTime;

use super::{mode, modified, second};
use crate::repo::fixture::Fixture;
use crate::workspace::swap::{self, Content};

const BYTECODE: &str = "__pycache__/a.cpython-313.pyc";

fn new() -> Content<'static> {
    Content { bytes: b"new", mode: 0o741, time: second(100) }
}

fn is_old(bytes: &[u8]) -> bool {
    bytes == b"old"
}

#[test]
fn the_target_gets_bytes_mode_and_time_and_the_slot_gets_the_old_file() {
    let fixture = Fixture::without_git(&[("a.py", "old"), ("slot", "left over"), (BYTECODE, "")]);
    let target = fixture.path("a.py");
    assert!(swap::replace(&target, &fixture.path("slot"), &new(), &is_old).unwrap());
    assert_eq!([fixture.read("a.py"), fixture.read("slot")], ["new", "old"]);
    assert_eq!((mode(&target), modified(&target)), (0o741, second(100)));
    assert!(!fixture.path(BYTECODE).exists());
}

#[test]
fn an_unexpected_target_is_not_even_moved() {
    let fixture = Fixture::without_git(&[("a", "edited")]);
    let looks = std::cell::Cell::new(0);
    let looking = |_: &[u8]| {
        looks.set(looks.get() + 1);
        assert_eq!(fixture.read("a"), "edited");
        false
    };
    assert!(!swap::replace(&fixture.path("a"), &fixture.path("slot"), &new(), &looking).unwrap());
    assert_eq!((looks.get(), fixture.path("slot").exists()), (1, false));
}

#[test]
fn a_slot_on_another_file_system_is_passed_over_but_a_broken_one_is_an_error() {
    let fixture = Fixture::without_git(&[("a", "old")]);
    let (target, elsewhere) = (fixture.path("a"), tempfile::tempdir_in("/dev/shm").unwrap());
    swap::replace(&target, &fixture.path("no/slot"), &new(), &is_old).unwrap_err();
    assert!(swap::replace(&target, &elsewhere.path().join("slot"), &new(), &is_old).unwrap());
    assert_eq!(fixture.read("a"), "new");
    assert_eq!(swap::beside(&target), fixture.path(".a.truekill-swap"));
    assert!(!swap::beside(&target).exists());
}

#[test]
fn a_link_in_the_targets_place_is_neither_followed_nor_replaced() {
    let fixture = Fixture::without_git(&[("real", "old")]);
    let target = fixture.path("a");
    symlink("real", &target).unwrap();
    assert!(!swap::replace(&target, &fixture.path("slot"), &new(), &is_old).unwrap());
    assert!(!swap::overwrite(&target, &new(), &is_old).unwrap());
    assert_eq!(fixture.read("a"), "old");
}

#[test]
fn overwriting_keeps_the_file_and_outdates_its_builds() {
    let fixture = Fixture::without_git(&[("a.py", "old"), (BYTECODE, "")]);
    let target = fixture.path("a.py");
    let inode = || fs::metadata(&target).unwrap().ino();
    let before = inode();
    assert!(swap::overwrite(&target, &new(), &is_old).unwrap());
    assert_eq!((inode(), modified(&target)), (before, second(100)));
    assert!(!fixture.path(BYTECODE).exists());
}

#[test]
fn overwriting_grows_and_shrinks_a_file_but_spares_an_edit() {
    let fixture = Fixture::without_git(&[("a", "middle")]);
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
fn a_save_between_the_look_and_the_swap_is_kept() {
    let fixture = Fixture::without_git(&[("a", "old")]);
    let content = Content { bytes: b"new", mode: 0o644, time: SystemTime::now() };
    let save = Once::new();
    let saving = |bytes: &[u8]| {
        save.call_once(|| fixture.write("a", "saved"));
        bytes == b"old"
    };
    let (target, slot) = (fixture.root.join("a"), fixture.root.join("slot"));
    assert!(!swap::replace(&target, &slot, &content, &saving).unwrap());
    assert_eq!(fixture.read("a"), "saved");
    assert!(!slot.exists());
}

#[test]
fn a_file_system_that_cannot_exchange_gets_a_rename() {
    let fixture = Fixture::without_git(&[("a", "old"), ("slot", "new")]);
    let (target, slot) = (fixture.path("a"), fixture.path("slot"));
    assert!(swap::swap_by(|_, _| Ok(false), &slot, &target, &is_old).unwrap());
    assert_eq!((fixture.read("a"), slot.exists()), ("new".into(), false));
}
