//! Copies that are kept in the user's cache directory, since Jest overlooks every file that has a
//! `.git` directory anywhere above it.
//!
//! The git dir has a symlink to the copy. A second symlink, beside the copy, points at the first.
//! Once the second dangles, the repository has gone and the copy can be deleted.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rustix::fs::{Access, access};

use super::files::{remove, set_mode};
use crate::model::sha256_hex;
use crate::workspace::lock::Lock;

const BACK: &str = "link";

/// A directory of the cache. It is locked, since a repository that seems to have gone may only be
/// in another container.
pub struct Outside {
    dir: PathBuf,
    _lock: Lock,
}

impl Outside {
    /// The directory that `link` is to lead to; `None` if it is in use.
    pub fn try_take(cache: &Path, link: &Path) -> Result<Option<Self>> {
        let Some(outside) = Self::try_lock(cache.join(name_for(link)))? else { return Ok(None) };
        let back = outside.dir.with_extension(BACK);
        remove(&back)?;
        symlink(link, back)?;
        Ok(Some(outside))
    }

    fn try_lock(dir: PathBuf) -> Result<Option<Self>> {
        Ok(Lock::try_take(&dir.with_extension("lock"), false)?.map(|_lock| Self { dir, _lock }))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }
}

/// What the cache holds for `link`. A link that came along in a copy of the repository leads to
/// somebody else's directory, and is ignored.
pub fn kept_for(link: &Path) -> Vec<PathBuf> {
    let own = fs::read_link(link).into_iter().filter(|dir| dir.ends_with(name_for(link)));
    own.flat_map(with_back_link).collect()
}

fn with_back_link(dir: PathBuf) -> [PathBuf; 2] {
    let back = dir.with_extension(BACK);
    [dir, back]
}

fn name_for(link: &Path) -> String {
    sha256_hex(link.as_os_str().as_bytes())[..16].to_owned()
}

/// Removes the copies whose repositories have been deleted or moved, as far as it can.
pub fn remove_abandoned_copies() {
    if let Some(cache) = user_cache() {
        sweep(&cache);
    }
}

pub fn sweep(cache: &Path) {
    let is_broken =
        |back: &Path| fs::metadata(back).is_err_and(|error| error.kind() == ErrorKind::NotFound);
    for back in fs::read_dir(cache).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if back.extension().is_some_and(|extension| extension == BACK)
            && is_broken(&back)
            && let Ok(Some(outside)) = Outside::try_lock(back.with_extension(""))
        {
            let _ = with_back_link(outside.dir.clone()).iter().try_for_each(|path| remove(path));
        }
    }
}

/// Where the copies of the project at `root` belong, if not in its git dir.
pub fn cache_for(root: &Path) -> Option<PathBuf> {
    // Setting the mode also shows that the directory is ours.
    let is_usable = |cache: &Path| {
        let was_writable =
            fs::create_dir_all(cache).is_ok() && access(cache, Access::WRITE_OK).is_ok();
        was_writable && set_mode(cache, 0o700).is_ok()
    };
    user_cache().filter(|cache| root.join("package.json").exists() && is_usable(cache))
}

fn user_cache() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = chosen.filter(|dir| dir.is_absolute());
    Some(cache.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("truekill"))
}
