//! Where scratch copies are kept, and who is using which.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::model::sha256_hex;
use crate::repo::Repo;
use crate::workspace::lock::Lock;

/// The directory that has the copy's root in it, or a link to one outside the git dir.
const TREE: &str = "tree";

/// One copy's directory, locked.
pub struct Slot {
    dir: PathBuf,
    lock: Lock,
}

impl Slot {
    pub fn take(repo: &Repo, name: &str) -> Result<Self> {
        let store = store(repo);
        fs::create_dir_all(&store).with_context(|| format!("cannot make {}", store.display()))?;
        let mut dir = store.join(name);
        for number in 2.. {
            if let Some(slot) = Self::try_take(&dir)? {
                return Ok(slot);
            }
            dir = store.join(format!("{name}-{number}"));
        }
        unreachable!("some number is free")
    }

    /// The lock is beside the directory, so that it outlasts the directory's removal.
    fn try_take(dir: &Path) -> Result<Option<Self>> {
        let lock = Lock::try_take(&dir.with_added_extension("lock"), false)?;
        Ok(lock.map(|lock| Self { dir: dir.into(), lock }))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn lock(&self) -> &Lock {
        &self.lock
    }

    /// The root for a copy of `original`. It has the same name, which some builds depend on.
    pub fn tree(&self, original: &Path) -> Result<PathBuf> {
        fs::create_dir_all(&self.dir)?;
        let tree = self.dir.join(TREE);
        if tree.is_symlink() && self.outside().is_none() {
            fs::remove_file(&tree)?;
        }
        // Jest overlooks every file that has a `.git` directory anywhere above it.
        if original.join("package.json").exists()
            && !tree.is_symlink()
            && let Some(cache) = user_cache()
            && let outside = cache.join("truekill").join(self.outside_name())
            && fs::create_dir_all(&outside).is_ok()
        {
            remove(&tree)?;
            symlink(outside, &tree)?;
        }
        let root = tree.join(original.file_name().unwrap_or("root".as_ref()));
        fs::create_dir_all(&root)?;
        Ok(root.canonicalize()?)
    }

    fn outside_name(&self) -> String {
        sha256_hex(self.dir.as_os_str().as_bytes())[..16].to_owned()
    }

    /// The directory outside the git dir that is this slot's own. A link that came along in a
    /// copy of the repository leads to somebody else's.
    fn outside(&self) -> Option<PathBuf> {
        let linked = fs::read_link(self.dir.join(TREE)).ok()?;
        (linked.ends_with(self.outside_name()) && linked.is_dir()).then_some(linked)
    }

    pub fn fresh_dir(&self, name: &str) -> io::Result<PathBuf> {
        let dir = self.dir.join(name);
        remove(&dir)?;
        fs::create_dir(&dir).map(|()| dir)
    }

    fn dirs(&self) -> impl Iterator<Item = PathBuf> {
        self.outside().into_iter().chain([self.dir.clone()])
    }
}

fn user_cache() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    chosen.filter(|dir| dir.is_absolute()).or_else(|| Some(std::env::home_dir()?.join(".cache")))
}

fn store(repo: &Repo) -> PathBuf {
    repo.state_dir().join("copies")
}

/// The store's locks, or else its copies.
fn entries(repo: &Repo, locks: bool) -> Vec<PathBuf> {
    let all = fs::read_dir(store(repo)).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> =
        all.filter(|path| path.extension().is_some_and(|e| e == "lock") == locks).collect();
    found.sort();
    found
}

/// Ends the processes that dead runs left in their copies, and counts them.
pub fn end_leftovers(repo: &Repo) -> Result<usize> {
    let ended = |dir: &PathBuf| Ok(Lock::try_take(dir, true)?.map_or(0, |lock| lock.ended));
    entries(repo, true).iter().map(ended).sum()
}

/// A copy that no run is using, nor can while this lives.
pub struct IdleCopy {
    pub name: String,
    pub bytes: u64,
    slot: Slot,
}

pub fn idle_copies(repo: &Repo) -> Result<Vec<IdleCopy>> {
    let mut idle = Vec::new();
    for dir in entries(repo, false) {
        if let Some(slot) = Slot::try_take(&dir)? {
            let files = slot.dirs().flat_map(WalkDir::new).flatten();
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
        let remove =
            |dir: PathBuf| remove(&dir).with_context(|| format!("cannot remove {}", dir.display()));
        self.slot.dirs().try_for_each(remove)
    }
}

/// Removes whatever is at `path`, following no link.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            // Go's module cache, for one, is made of read-only directories.
            for dir in WalkDir::new(path).into_iter().flatten().filter(|e| e.file_type().is_dir()) {
                let _ = fs::set_permissions(dir.path(), fs::Permissions::from_mode(0o700));
            }
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    }
}
