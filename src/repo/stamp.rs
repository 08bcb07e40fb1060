//! A quick sign that HEAD may have moved, cheap enough to take after every pass.

use std::fs;
use std::os::unix::fs::MetadataExt;

use super::Repo;
use super::program::as_path;

/// The state of the files that define HEAD. It also changes when HEAD leaves and comes back, and
/// at a stash, since those are logged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeadStamp {
    head: Vec<u8>,
    branch: Option<Vec<u8>>,
    files: Vec<Option<(u64, u64, i64, i64)>>,
}

impl HeadStamp {
    /// Whether git has logged a move of HEAD since `earlier`, even one that ended where it began.
    pub fn has_logged_more_than(&self, earlier: &Self) -> bool {
        let log_length = |stamp: &Self| stamp.files[0].map_or(0, |(_, length, ..)| length);
        log_length(self) > log_length(earlier)
    }
}

impl Repo {
    pub fn head_stamp(&self) -> HeadStamp {
        let common = self.common_dir();
        let head = fs::read(self.git_dir.join("HEAD")).unwrap_or_default();
        let branch = head.trim_ascii_end().strip_prefix(b"ref: ");
        let branch = branch.and_then(|name| fs::read(common.join(as_path(name))).ok());
        let files = [
            self.git_dir.join("logs/HEAD"),
            self.git_dir.join("reftable/tables.list"),
            common.join("reftable/tables.list"),
            common.join("packed-refs"),
        ];
        let state =
            |file| fs::metadata(file).ok().map(|m| (m.ino(), m.len(), m.mtime(), m.mtime_nsec()));
        HeadStamp { head, branch, files: files.iter().map(state).collect() }
    }
}
