//! Removing, rewriting and comparing the files of a copy, whatever a pass has done to them.

use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::listing::{Kind, Stat};
use crate::workspace::mtime;

/// A private temporary directory that is removed even if parts of it were made read-only.
pub struct Temporary(pub PathBuf);

impl Temporary {
    pub fn inside(parent: &Path) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("truekill-").permissions(Permissions::from_mode(0o700));
        let made = builder.tempdir_in(parent).and_then(|made| made.keep().canonicalize());
        made.map(Self).with_context(|| format!("cannot create a directory in {}", parent.display()))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        // What stays is in the system's temporary directory, and harms no verdict.
        let _ = remove(&self.0);
    }
}

/// Removes whatever is at `path`, following no link.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            open_up(path);
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    }
}

/// Lets us into a directory and those in it. Go's module cache, for one, is read-only.
fn open_up(dir: &Path) {
    let _ = set_mode(dir, 0o700);
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    for inner in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
        open_up(&inner.path());
    }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Leaves an empty directory there, whatever was there before.
pub fn make_empty(dir: &Path) -> io::Result<()> {
    remove(dir).and_then(|()| fs::create_dir_all(dir))
}

/// Gives a file of a copy new bytes, even if it is read-only or a pass has removed it.
pub fn rewrite(file: &Path, bytes: &[u8], time: SystemTime) -> io::Result<()> {
    let old = Stat::of(file).filter(|old| old.kind == Kind::File);
    remove(file)?;
    fs::write(file, bytes)?;
    if let Some(old) = old {
        set_mode(file, old.mode)?;
    }
    mtime::forget_bytecode(file);
    mtime::set(file, time)
}

pub fn same_bytes(one: &Path, other: &Path) -> io::Result<bool> {
    let (mut one, mut other) =
        (BufReader::new(File::open(one)?), BufReader::new(File::open(other)?));
    loop {
        let (ours, theirs) = (one.fill_buf()?, other.fill_buf()?);
        let length = ours.len().min(theirs.len());
        if length == 0 || ours[..length] != theirs[..length] {
            return Ok(ours.is_empty() && theirs.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::fixture::Fixture;
    use crate::workspace::tests::{mode, modified, second};

    #[test]
    fn anything_can_be_removed_and_no_link_is_followed() {
        let fixture = Fixture::without_git(&[("file", ""), ("locked/file", ""), ("kept/file", "")]);
        set_mode(&fixture.path("locked"), 0o500).unwrap();
        std::os::unix::fs::symlink("kept", fixture.path("link")).unwrap();
        for path in
            ["missing", "file/below", "file", "locked", "link"].map(|path| fixture.path(path))
        {
            remove(&path).unwrap();
            assert!(path.symlink_metadata().is_err(), "{path:?}");
        }
        assert!(fixture.path("kept/file").exists());
        remove(&fixture.path(&"long".repeat(100))).unwrap_err();
    }

    #[test]
    fn a_rewrite_keeps_a_files_mode_and_replaces_a_link() {
        let fixture = Fixture::without_git(&[("a.py", "old"), ("__pycache__/a.x.pyc", "")]);
        let (file, link) = (fixture.path("a.py"), fixture.path("link"));
        set_mode(&file, 0o500).unwrap();
        std::os::unix::fs::symlink("a.py", &link).unwrap();
        rewrite(&file, b"new", second(100)).unwrap();
        rewrite(&link, b"other", second(200)).unwrap();
        assert_eq!([fixture.read("a.py"), fixture.read("link")], ["new", "other"]);
        assert_eq!((mode(&file), modified(&file), mode(&link) & 0o111), (0o500, second(100), 0));
        assert!(!fixture.path("__pycache__/a.x.pyc").exists());
    }

    #[test]
    fn files_are_compared_to_their_ends() {
        let long = "x".repeat(20_000);
        for (ending, other, same) in
            [("a", "a", true), ("a", "b", false), ("", "a", false), ("a", "", false)]
        {
            let fixture = Fixture::without_git(&[
                ("1", &(long.clone() + ending)),
                ("2", &(long.clone() + other)),
            ]);
            assert_eq!(same_bytes(&fixture.path("1"), &fixture.path("2")).unwrap(), same);
        }
    }
}
