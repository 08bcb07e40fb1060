//! Real files in real repositories.

mod journal;
mod lock;
mod recovery;
mod swap;
mod tree;

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::Journal;
use crate::model::FileEdit;
use crate::process::Mark;
use crate::repo::fixture::Fixture;

/// A mark that no process has.
pub const NO_RUN: Mark = Mark(1 << 47);

pub fn edit(path: &str, pristine: &str, mutated: &str) -> FileEdit {
    FileEdit { path: path.into(), pristine: pristine.into(), mutated: mutated.into() }
}

pub fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().mode() & 0o7777
}

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

pub fn modified(path: &Path) -> SystemTime {
    fs::metadata(path).unwrap().modified().unwrap()
}

pub fn second(number: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(number)
}

/// Turns these files from `old` to `new`, and leaves the journal as a run that died would.
pub fn mutate(fixture: &Fixture, paths: &[&str]) -> Journal {
    let edits: Vec<_> = paths.iter().map(|path| edit(path, "old", "new")).collect();
    let journal = Journal::write(&fixture.repo(), &edits).unwrap();
    journal.apply(&edits, second(100)).unwrap();
    journal
}

/// Leaves the lock of a dead run at `dir`.
pub fn abandon_lock(dir: &Path, mark: Mark) {
    fs::create_dir_all(dir).unwrap();
    let owner = fs::File::create(dir.join("owner")).unwrap();
    let file = owner.metadata().map(|found| (found.dev(), found.ino())).unwrap();
    let record = serde_json::json!({
        "pid": 7, "host": "there", "command": format!("truekill score{}", " long".repeat(200)),
        "since": "2020-01-02T03:04:05.678Z", "brief": false, "mark": mark, "file": file,
    });
    serde_json::to_writer(owner, &record).unwrap();
}
