//! The paths that a job should leave alone: their hashes before and after a drill, and the writes
//! to them that the isolation stopped.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::testbed::Testbed;
use super::tree;
use crate::archive::event::rehearsal::Requirement;
use crate::model::{counted, some_of};

type Hashes = BTreeMap<PathBuf, String>;

pub struct WatchedPaths {
    sentinel: PathBuf,
    watched: Vec<PathBuf>,
    /// The archive and the copies, which we write to ourselves.
    ours: Vec<PathBuf>,
    before: Hashes,
}

impl WatchedPaths {
    pub fn take(sentinel: PathBuf, watched: &[PathBuf], ours: &[PathBuf]) -> Result<Self> {
        let (watched, ours) = (watched.to_vec(), ours.to_vec());
        let mut watched_paths = Self { sentinel, watched, ours, before: Hashes::new() };
        watched_paths.before = watched_paths.hashes()?;
        Ok(watched_paths)
    }

    pub fn check(&self, testbed: &Testbed) -> Result<Requirement> {
        let after = self.hashes()?;
        let paths: BTreeSet<_> = self.before.keys().chain(after.keys()).collect();
        let changed = paths.into_iter().filter(|path| self.before.get(*path) != after.get(*path));
        let changed = tree::names(changed);
        let is_watched = |path: &&PathBuf| self.watched.iter().any(|it| path.starts_with(it));
        let discarded = tree::names(testbed.around.discarded_writes()?.iter().filter(is_watched));
        let names = tree::names(&self.watched);
        let mut denied = testbed.denials().into_iter().map(|(line, _)| line);
        let denied = denied.find(|line| names.iter().any(|name| mentions(line, name)));
        let unseen =
            tree::names(self.watched.iter().filter(|it| testbed.base_copy.confinement.denies(it)));

        let mut faults = Vec::new();
        if !changed.is_empty() {
            // Other drills ran meanwhile, and any of them may have made the change.
            let hint = if testbed.plan.jobs > 1 { " (--jobs 1 tells in which drill)" } else { "" };
            faults.push(format!("changed, and not restored: {}{hint}", some_of(&changed)));
        }
        if !discarded.is_empty() {
            faults.push(format!("written, and thrown away: {}", some_of(&discarded)));
        }
        faults.extend(denied.map(|line| format!("tried, and denied: {line}")));
        let (ok, detail) = if !faults.is_empty() {
            (Some(false), faults.join("; "))
        } else if !unseen.is_empty() {
            let detail = format!(
                "a write to {} would be denied and leave no trace; with --writable too, it would \
                 be made and seen",
                some_of(&unseen)
            );
            (None, detail)
        } else {
            let watched = counted(self.watched.len(), "watched path");
            (Some(true), format!("the sentinel and {watched} hash as before"))
        };
        Ok(Requirement::new("nothing watched outside the copy changed", ok, detail))
    }

    fn hashes(&self) -> Result<Hashes> {
        let mut hashes = Hashes::new();
        for root in self.watched.iter().chain([&self.sentinel]) {
            let Ok(metadata) = fs::metadata(root) else { continue };
            hashes.insert(root.clone(), hash(root, &metadata));
            if metadata.is_dir() {
                let theirs = |path: &Path| !self.ours.contains(&root.join(path));
                let listing = tree::list(root, &theirs).context("cannot hash a watched path")?;
                for (path, metadata) in listing {
                    hashes.insert(root.join(&path), hash(&root.join(&path), &metadata));
                }
            }
        }
        Ok(hashes)
    }
}

/// Whether `line` has this path or one under it, and not just a longer name.
fn mentions(line: &str, path: &str) -> bool {
    let goes_on = |next: char| next.is_alphanumeric() || "-_.".contains(next);
    line.split(path).skip(1).any(|rest| !rest.starts_with(goes_on))
}

/// The hash includes the mtime, because a second drill may write the same bytes as the first.
fn hash(path: &Path, metadata: &Metadata) -> String {
    let file = metadata.is_file().then(|| (tree::stamp(metadata), tree::digest(path).ok()));
    format!("{:o} {file:?} {:?}", metadata.mode(), fs::read_link(path).ok())
}
