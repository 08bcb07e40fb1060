//! Where scratch copies are kept, and who is using which.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::files::remove;
use super::outside::{self, Outside};
use crate::repo::Repo;
use crate::workspace::lock::Lock;

/// The directory that has the copy in it, or a link to one outside the git dir.
const TREE: &str = "tree";
/// The file that says where in that directory the copy is.
const PLACE: &str = "place";

/// One copy's directory, locked.
pub struct Slot {
    dir: PathBuf,
    outside: Option<Outside>,
    lock: Lock,
}

impl Slot {
    /// With a `cache`, the copy itself is kept there.
    pub fn take(repo: &Repo, name: &str, cache: Option<&Path>) -> Result<Self> {
        let store = store(repo);
        fs::create_dir_all(&store).with_context(|| format!("cannot make {}", store.display()))?;
        cache.into_iter().for_each(outside::sweep);
        let mut dir = store.join(name);
        for number in 2.. {
            if let Some(slot) = Self::try_take(&dir, cache)? {
                return Ok(slot);
            }
            dir = store.join(format!("{name}-{number}"));
        }
        unreachable!("some number is free")
    }

    /// The lock is beside the directory, so that it outlasts the directory's removal.
    fn try_take(dir: &Path, cache: Option<&Path>) -> Result<Option<Self>> {
        let Some(lock) = Lock::try_take(&dir.with_added_extension("lock"), false)? else {
            return Ok(None);
        };
        let slot = |outside| Self { dir: dir.into(), outside, lock };
        Ok(match cache {
            Some(cache) => Outside::try_take(cache, &dir.join(TREE))?.map(Some).map(slot),
            None => Some(slot(None)),
        })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn lock(&self) -> &Lock {
        &self.lock
    }

    /// The directory in which the copy is at `place`. It is emptied if the copy was elsewhere,
    /// since a link to one of the user's own directories may now lie on the way.
    pub fn tree(&self, place: &Path) -> io::Result<PathBuf> {
        let (link, record) = (self.dir.join(TREE), self.dir.join(PLACE));
        let outside = self.outside.as_ref().map(Outside::dir);
        let tree = outside.unwrap_or(&link);
        if fs::read_link(&link).ok().as_deref() != outside
            || !fs::read(&record).is_ok_and(|before| before == place.as_os_str().as_bytes())
        {
            fs::create_dir_all(&self.dir)?;
            remove(&link)?;
            if let Some(outside) = outside {
                remove(outside)?;
                symlink(outside, &link)?;
            }
            fs::write(record, place.as_os_str().as_bytes())?;
        }
        fs::create_dir_all(tree.join(place))?;
        tree.canonicalize()
    }

    pub fn fresh_dir(&self, name: &str) -> io::Result<PathBuf> {
        let dir = self.dir.join(name);
        remove(&dir)?;
        fs::create_dir_all(&dir).map(|()| dir)
    }

    /// All that it takes up on disk.
    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        outside::kept_for(&self.dir.join(TREE)).into_iter().chain([self.dir.clone()])
    }
}

fn store(repo: &Repo) -> PathBuf {
    repo.state_dir().join("copies")
}

/// The store's locks, and its copies.
fn entries(repo: &Repo) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let all = fs::read_dir(store(repo)).into_iter().flatten().flatten().map(|entry| entry.path());
    let all = BTreeSet::from_iter(all);
    all.into_iter().partition(|path| path.extension().is_some_and(|extension| extension == "lock"))
}

/// Ends the processes that dead runs left in their copies, and counts them.
pub fn end_leftovers(repo: &Repo) -> Result<usize> {
    let ended = |dir: &PathBuf| Ok(Lock::try_take(dir, true)?.map_or(0, |lock| lock.ended));
    let (locks, _) = entries(repo);
    locks.iter().map(ended).sum()
}

/// A copy that no run is using, nor can while this lives.
pub struct IdleCopy {
    pub name: String,
    pub bytes: u64,
    slot: Slot,
}

pub fn idle_copies(repo: &Repo) -> Result<Vec<IdleCopy>> {
    let (_, copies) = entries(repo);
    let mut idle = Vec::new();
    for dir in copies {
        if let Some(slot) = Slot::try_take(&dir, None)? {
            let files =
                slot.paths().filter(|path| !path.is_symlink()).flat_map(WalkDir::new).flatten();
            let bytes = files
                .filter_map(|file| fs::symlink_metadata(file.path()).ok())
                .map(|m| m.blocks() * 512)
                .sum();
            let name = dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
            idle.push(IdleCopy { name, bytes, slot });
        }
    }
    Ok(idle)
}

impl IdleCopy {
    pub fn remove(self) -> Result<()> {
        let remove = |path: PathBuf| {
            remove(&path).with_context(|| format!("cannot remove {}", path.display()))
        };
        self.slot.paths().try_for_each(remove)
    }
}
