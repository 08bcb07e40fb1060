//! Where copies are kept, in the git dir and outside it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::repo::fixture::Fixture;
use crate::workspace::idle_copies;
use crate::workspace::private::outside::cache_for;
use crate::workspace::private::store::Slot;

/// A slot, and a file in its copy.
fn used(fixture: &Fixture, cache: Option<&Path>) -> (Slot, PathBuf) {
    let slot = Slot::take(&fixture.repo(), "job", cache).unwrap();
    let file = slot.tree("1", "app".as_ref()).unwrap().join("app/built");
    fs::write(&file, vec![1; 100_000]).unwrap();
    (slot, file)
}

#[test]
fn a_copy_is_kept_while_its_place_is_the_same_and_no_old_link_is_followed() {
    let (fixture, cache) =
        (Fixture::without_git(&[("mine/file", "")]), tempfile::tempdir().unwrap());
    for cache in [None, Some(cache.path()), None] {
        let (slot, file) = used(&fixture, cache);
        assert_eq!(file.starts_with(&fixture.root), cache.is_none());
        let tree = slot.tree("1", "app".as_ref()).unwrap();
        assert!(file.exists());
        symlink(fixture.path("mine"), tree.join("parent")).unwrap();
        slot.tree("1", "parent/app".as_ref()).unwrap();
        assert!(tree.join("parent/app").is_dir() && !file.exists());
        assert!(fixture.path("mine/file").exists() && !fixture.path("mine/app").exists());
        slot.tree("1", "app".as_ref()).unwrap();
    }
}

#[test]
fn a_copy_in_the_cache_goes_once_its_repository_has_gone_and_no_run_uses_it() {
    let cache = tempfile::tempdir().unwrap();
    symlink("nowhere", cache.path().join("not-ours")).unwrap();
    let [kept, deleted, other] = [(); 3].map(|()| Fixture::without_git(&[]));
    let (_, kept_file) = used(&kept, Some(cache.path()));
    let (slot, file) = used(&deleted, Some(cache.path()));
    drop(deleted);
    used(&other, Some(cache.path()));
    assert!(file.exists());
    drop(slot);
    used(&other, Some(cache.path()));
    assert!(kept_file.exists() && !file.exists());
    assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 5);
}

#[test]
fn cleaning_counts_and_removes_a_copy_in_the_cache_but_not_another_repositorys() {
    let cache = tempfile::tempdir().unwrap();
    let [fixture, duplicate] = [(); 2].map(|()| Fixture::without_git(&[]));
    let (_, file) = used(&fixture, Some(cache.path()));
    let link = ".git/truekill/copies/job/tree";
    fs::create_dir_all(duplicate.path(link).parent().unwrap()).unwrap();
    symlink(fs::read_link(fixture.path(link)).unwrap(), duplicate.path(link)).unwrap();
    idle_copies(&duplicate.repo()).unwrap().remove(0).remove().unwrap();
    assert!(file.exists());

    let idle = idle_copies(&fixture.repo()).unwrap().remove(0);
    assert!((100_000..200_000).contains(&idle.bytes), "{}", idle.bytes);
    idle.remove().unwrap();
    assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);
    assert!(idle_copies(&fixture.repo()).unwrap().is_empty());
}

#[test]
fn a_project_without_a_package_json_is_copied_inside_its_git_dir() {
    assert_eq!(cache_for(&Fixture::without_git(&[("web/package.json", "{}")]).root), None);
}

#[test]
fn a_fresh_directory_is_empty() {
    let fixture = Fixture::without_git(&[(".git/truekill/copies/job/export/old", "")]);
    let dir = Slot::take(&fixture.repo(), "job", None).unwrap().fresh_dir("export").unwrap();
    assert_eq!(fs::read_dir(dir).unwrap().count(), 0);
}
