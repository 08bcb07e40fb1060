//! Noticing that a target or HEAD changed during a pass, which would make its result invalid.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;

use super::swap::read_regular;
use crate::model::{FileEdit, sha256_hex};
use crate::repo::{HeadStamp, Repo};

/// The hash of each target's pristine bytes.
#[derive(Default)]
pub struct Targets(BTreeMap<PathBuf, String>);

impl Targets {
    pub fn add(&mut self, path: &Path, pristine: &[u8]) {
        self.0.entry(path.into()).or_insert_with(|| sha256_hex(pristine));
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.keys().cloned().collect()
    }

    /// The first of these targets that does not hold what it should, with `placed` in the tree.
    pub fn moved<'a>(
        &self,
        paths: &'a [PathBuf],
        root: &Path,
        placed: &[FileEdit],
    ) -> Option<&'a Path> {
        let holds = |path: &PathBuf| {
            let Some(bytes) = read_regular(&root.join(path)) else { return false };
            match placed.iter().find(|edit| edit.path == *path) {
                Some(edit) => bytes == edit.mutated,
                None => self.0.get(path) == Some(&sha256_hex(&bytes)),
            }
        };
        paths.iter().find(|path| !holds(path)).map(PathBuf::as_path)
    }
}

/// The state of the user's repository when the run began.
pub struct Outset {
    commit: String,
    stamp: HeadStamp,
    time: SystemTime,
}

impl Outset {
    pub fn of(repo: &Repo) -> Result<Self> {
        Ok(Self { stamp: repo.head_stamp(), commit: repo.head()?.commit, time: SystemTime::now() })
    }

    pub fn head_moved(&mut self, repo: &Repo) -> bool {
        let stamp = repo.head_stamp();
        if stamp == self.stamp {
            return false;
        }
        // A fetch or a gc changes the stamp too, and does no harm.
        let moved = stamp.has_logged_more_than(&self.stamp)
            || !repo.head().is_ok_and(|head| head.commit == self.commit);
        if !moved {
            self.stamp = stamp;
        }
        moved
    }

    /// Tracked files that have been changed or removed since the run began.
    pub fn changed_files(&self, repo: &Repo) -> Result<Vec<PathBuf>> {
        let mut changed = repo.modified()?;
        changed.retain(|path| {
            // A removal shows in the directory above.
            let path = repo.root().join(path);
            path.ancestors().find_map(|path| fs::symlink_metadata(path).ok()).is_some_and(|m| {
                let since_epoch = Duration::new(m.ctime().max(0) as u64, m.ctime_nsec() as u32);
                UNIX_EPOCH + since_epoch >= self.time
            })
        });
        Ok(changed)
    }
}
