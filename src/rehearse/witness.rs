//! Hashes of the paths that a job should leave alone, taken before a drill and compared after it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::tree;
use crate::archive::event::rehearsal::Requirement;
use crate::model::{counted, some_of};

type Hashes = BTreeMap<PathBuf, String>;

pub struct Witness {
    sentinel: PathBuf,
    watched: Vec<PathBuf>,
    /// The archive and the copies, which we write to ourselves.
    ours: Vec<PathBuf>,
    before: Hashes,
}

impl Witness {
    pub fn take(sentinel: PathBuf, watched: &[PathBuf], ours: &[PathBuf]) -> Result<Self> {
        let (watched, ours) = (watched.to_vec(), ours.to_vec());
        let mut witness = Self { sentinel, watched, ours, before: Hashes::new() };
        witness.before = witness.hashes()?;
        Ok(witness)
    }

    /// `shared`: other drills ran meanwhile, and any of them may have made a change.
    pub fn testify(&self, shared: bool) -> Result<Requirement> {
        let after = self.hashes()?;
        let paths: BTreeSet<_> = self.before.keys().chain(after.keys()).collect();
        let changed = paths.into_iter().filter(|path| self.before.get(*path) != after.get(*path));
        let changed = tree::names(changed);
        let detail = match (changed.is_empty(), shared) {
            (true, _) => {
                let watched = counted(self.watched.len(), "watched path");
                format!("the sentinel and {watched} hash as before")
            }
            (false, false) => format!("changed, and not restored: {}", some_of(&changed)),
            (false, true) => format!(
                "changed, and not restored: {} (--jobs 1 tells in which drill)",
                some_of(&changed)
            ),
        };
        Ok(Requirement::new("nothing watched outside the copy changed", changed.is_empty(), detail))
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

/// A file's time is part of it: a second drill may write the very bytes that the first one did.
fn hash(path: &Path, metadata: &Metadata) -> String {
    let file = metadata.is_file().then(|| (tree::stamp(metadata), tree::digest(path).ok()));
    format!("{:o} {file:?} {:?}", metadata.mode(), fs::read_link(path).ok())
}
