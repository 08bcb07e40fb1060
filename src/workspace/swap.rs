//! Replacing a file in one step, and only if it holds what it is expected to.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::mtime;
use crate::process::exchange;

pub struct Content<'a> {
    pub bytes: &'a [u8],
    pub mode: u32,
    pub time: SystemTime,
}

type Expected<'a> = &'a dyn Fn(&[u8]) -> bool;

/// Gives `target` new content, prepared at `slot`. The old file ends up at `slot` if the file
/// system allows. `false` means that the target held something unexpected, and was left alone.
pub fn replace(target: &Path, slot: &Path, new: &Content, expected: Expected) -> io::Result<bool> {
    let by_way_of = |staged: &Path| {
        let done = stage(staged, target, new).and_then(|()| swap_in(staged, target, expected));
        if !matches!(done, Ok(true)) || staged == beside(target) {
            let _ = fs::remove_file(staged);
        }
        done
    };
    match by_way_of(slot) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => by_way_of(&beside(target)),
        done => done,
    }
}

/// A place to prepare a file that is sure to be on the target's file system.
pub fn beside(target: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.extend([target.file_name().unwrap_or_default(), ".truekill-swap".as_ref()]);
    target.with_file_name(name)
}

fn stage(staged: &Path, target: &Path, new: &Content) -> io::Result<()> {
    let _ = fs::remove_file(staged);
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(staged)?;
    file.write_all(new.bytes)?;
    if let Ok(old) = fs::metadata(target) {
        // Keep the owner. Only root may do that, and the file would otherwise become root's.
        let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
    }
    file.set_permissions(Permissions::from_mode(new.mode))?;
    file.set_modified(new.time)?;
    // Unsynced, a power cut could leave an empty target, which would pass for somebody's edit.
    file.sync_all()
}

pub fn swap_in(staged: &Path, target: &Path, expected: Expected) -> io::Result<bool> {
    swap_by(exchange, staged, target, expected)
}

/// `exchange` gives `false` where the file system cannot swap two files in one step.
pub fn swap_by(
    exchange: fn(&Path, &Path) -> io::Result<bool>,
    staged: &Path,
    target: &Path,
    expected: Expected,
) -> io::Result<bool> {
    let holds = |path: &Path| read_regular(path).is_some_and(|bytes| expected(&bytes));
    if !holds(target) {
        return Ok(false);
    }
    if !exchange(staged, target)? {
        fs::rename(staged, target)?;
    } else if !holds(staged) {
        // Somebody saved the target between the check and the swap.
        exchange(staged, target)?;
        return Ok(false);
    }
    mtime::forget_bytecode(target);
    Ok(true)
}

/// Writes in place: the last resort where no file can be made, as on a full disk. Not atomic.
pub fn overwrite(target: &Path, new: &Content, expected: Expected) -> io::Result<bool> {
    let Some(old) = read_regular(target).filter(|old| expected(old)) else { return Ok(false) };
    let file = File::options().write(true).open(target)?;
    // What needs new space goes first, so that a lack of it leaves the old bytes whole.
    let (head, tail) = new.bytes.split_at(old.len().min(new.bytes.len()));
    file.write_all_at(tail, head.len() as u64)
        .inspect_err(|_| drop(file.set_len(old.len() as u64)))?;
    file.write_all_at(head, 0)?;
    file.set_len(new.bytes.len() as u64)?;
    let _ = file.set_modified(new.time);
    mtime::forget_bytecode(target);
    file.sync_all().map(|()| true)
}

/// Reads a regular file. `None` for anything else, such as a link that has taken its place.
pub fn read_regular(path: &Path) -> Option<Vec<u8>> {
    fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
    fs::read(path).ok()
}

pub fn changed_since_read(path: &Path) -> String {
    format!(
        "{} has changed since truekill read it, and was left as it is; run again",
        path.display()
    )
}
