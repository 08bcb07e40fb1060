//! Where snapshots, copies and build caches are kept between runs, and who is using which.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::files::{make_empty, remove, set_mode};
use super::outside::{self, Outside};
use super::seal;
use crate::repo::Repo;
use crate::workspace::lock::Lock;

/// The directory that has the copies in it, or a link to one outside the git dir.
const TREE: &str = "tree";
/// A link to the run's directory in the system's temporary one.
const TEMPORARY: &str = "temporary";
const TEMPORARY_PREFIX: &str = "tk-";

/// The directory of one snapshot and all that is made from it, locked.
pub struct Slot {
    dir: PathBuf,
    outside: Option<Outside>,
    /// Whether the next run may use what this one leaves.
    reusable: AtomicBool,
    lock: Lock,
}

impl Slot {
    /// Takes a slot, emptied unless it is as the last run left it. Copies go in `cache`, if given.
    pub fn take(repo: &Repo, name: &str, cache: Option<&Path>) -> Result<Self> {
        let store = private_dir(repo)?;
        cache.into_iter().for_each(outside::sweep);
        let mut dir = store.join(name);
        for number in 2.. {
            if let Some(slot) = Self::try_take(&dir, cache)? {
                slot.open().with_context(|| format!("cannot use {}", dir.display()))?;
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
        let slot = |outside| Self { dir: dir.into(), outside, reusable: false.into(), lock };
        Ok(match cache {
            Some(cache) => Outside::try_take(cache, &dir.join(TREE))?.map(Some).map(slot),
            None => Some(slot(None)),
        })
    }

    fn open(&self) -> io::Result<()> {
        self.remove_temporary();
        let (link, outside) = (self.dir.join(TREE), self.outside.as_ref().map(Outside::dir));
        if !seal::open(&self.dir, &self.trees()) || fs::read_link(&link).ok().as_deref() != outside
        {
            make_empty(&self.dir)?;
            make_empty(&self.trees())?;
            outside.map(|outside| symlink(outside, link)).transpose()?;
        }
        self.reusable.store(true, Relaxed);
        Ok(())
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn lock(&self) -> &Lock {
        &self.lock
    }

    /// False once somebody has begun to remove the slot.
    pub fn is_intact(&self) -> bool {
        self.lock.is_in_place() && self.dir.join(TREE).exists()
    }

    /// Has the next run start from nothing.
    pub fn spoil(&self) {
        self.reusable.store(false, Relaxed);
    }

    fn trees(&self) -> PathBuf {
        self.outside.as_ref().map_or_else(|| self.dir.join(TREE), |outside| outside.dir().into())
    }

    /// The directory in which a job's copy is at `place`. It is emptied if the copy was elsewhere,
    /// since a link to one of the user's own directories may now lie on the way.
    pub fn tree(&self, job: &str, place: &Path) -> io::Result<PathBuf> {
        let (tree, record) = (self.trees().join(job), self.dir.join(format!("{job}.place")));
        if !fs::read(&record).is_ok_and(|before| before == place.as_os_str().as_bytes()) {
            remove(&tree)?;
            fs::write(record, place.as_os_str().as_bytes())?;
        }
        fs::create_dir_all(tree.join(place))?;
        tree.canonicalize()
    }

    pub fn fresh_dir(&self, name: &str) -> io::Result<PathBuf> {
        let dir = self.dir.join(name);
        make_empty(&dir).map(|()| dir)
    }

    /// Makes a private directory in the system's temporary one, for as long as the slot is taken.
    /// A path there is short enough for a socket, and in no repository.
    pub fn make_temporary(&self) -> io::Result<PathBuf> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(TEMPORARY_PREFIX).permissions(fs::Permissions::from_mode(0o700));
        let dir = builder.tempdir()?.keep().canonicalize()?;
        symlink(&dir, self.dir.join(TEMPORARY)).map(|()| dir)
    }

    pub fn remove_temporary(&self) {
        let link = self.dir.join(TEMPORARY);
        let is_ours = |dir: &PathBuf| {
            dir.file_name().is_some_and(|it| it.as_bytes().starts_with(TEMPORARY_PREFIX.as_bytes()))
        };
        // What stays there is in nobody's way.
        let _ = fs::read_link(&link).ok().filter(is_ours).map(|dir| remove(&dir));
        let _ = remove(&link);
    }

    /// All the paths that the slot takes up on disk.
    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        outside::kept_for(&self.dir.join(TREE)).into_iter().chain([self.dir.clone()])
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if *self.reusable.get_mut() {
            // Without a seal, the next run only starts from nothing.
            let _ = seal::close(&self.dir, &self.trees());
        }
    }
}

/// The store, made if need be. Only the user can enter it.
pub fn private_dir(repo: &Repo) -> Result<PathBuf> {
    let store = store(repo);
    let close = |()| [&store, &repo.state_dir()].iter().try_for_each(|dir| set_mode(dir, 0o700));
    let made = fs::create_dir_all(&store).and_then(close);
    made.with_context(|| format!("cannot make {}", store.display()))?;
    Ok(store)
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

/// A copy that no run is using. No run can take it while this value lives.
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
        self.slot.remove_temporary();
        self.slot.paths().try_for_each(remove)
    }
}
