//! Reading and writing under a directory that a job controls. Nothing here follows a symlink or
//! writes through a hard link, so whatever the job left, no write of ours lands outside.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err::{self as fs, File};
use sha2::{Digest, Sha256};

use crate::workspace::{remove, walk};

pub type Listing = BTreeMap<PathBuf, Metadata>;

/// Everything under `root` by relative path, entering the directories that are `wanted`.
pub fn list(root: &Path, wanted: &dyn Fn(&Path) -> bool) -> Result<Listing> {
    let mut listing = Listing::new();
    let unreadable = walk(root, Path::new(""), &mut |path, metadata| {
        let is_entered = metadata.is_dir() && wanted(path);
        listing.insert(path.into(), metadata);
        is_entered
    })?;
    match unreadable.into_iter().find(|(_, error)| error.kind() != ErrorKind::NotFound) {
        Some((dir, error)) => Err(error).with_context(|| format!("cannot list {}", dir.display())),
        None => Ok(listing),
    }
}

/// What changes when a file is written or replaced, even by the same bytes.
pub fn stamp(metadata: &Metadata) -> (u64, u64, i64, i64) {
    (metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec())
}

pub fn for_each_chunk(path: &Path, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
    let (mut file, mut buffer) = (File::open(path)?, vec![0; 64 << 10]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(()),
            size => visit(&buffer[..size]),
        }
    }
}

pub fn digest(path: &Path) -> Result<Vec<u8>> {
    let mut hash = Sha256::new();
    for_each_chunk(path, &mut |chunk| hash.update(chunk))?;
    Ok(hash.finalize().to_vec())
}

/// The bytes of a regular file. Opening anything else, such as a pipe, could block.
pub fn read(root: &Path, path: &Path) -> Option<Vec<u8>> {
    let full = root.join(path);
    full.is_file().then(|| fs::read(full).ok()).flatten()
}

/// Makes `directory` and its parents real directories, whatever stood in their place.
pub fn make_directory(root: &Path, directory: &Path) -> Result<PathBuf> {
    let mut full = root.to_owned();
    for part in directory {
        full.push(part);
        if !fs::symlink_metadata(&full).is_ok_and(|metadata| metadata.is_dir()) {
            remove(&full).with_context(|| format!("cannot remove {}", full.display()))?;
            fs::create_dir(&full)?;
        }
    }
    Ok(full)
}

/// Removes whatever is at `path`, creates its parents, and returns its full path.
pub fn vacate(root: &Path, path: &Path) -> Result<PathBuf> {
    make_directory(root, path.parent().unwrap_or(Path::new("")))?;
    let full = root.join(path);
    remove(&full).with_context(|| format!("cannot remove {}", full.display()))?;
    Ok(full)
}

pub fn plant(root: &Path, path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let full = vacate(root, path)?;
    Ok(fs::write(full, bytes)?)
}

/// Paths as they are recorded.
pub fn names<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<String> {
    paths.into_iter().map(|path| path.display().to_string()).collect()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn planting_replaces_links_and_never_writes_through_them() {
        let (root, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (root, kept) = (root.path(), outside.path().join("kept"));
        fs::write(&kept, "theirs").unwrap();
        symlink(&kept, root.join("soft")).unwrap();
        fs::hard_link(&kept, root.join("hard")).unwrap();
        symlink(outside.path(), root.join("directory")).unwrap();
        for path in ["soft", "hard", "directory/kept"] {
            plant(root, Path::new(path), "ours").unwrap();
            assert_eq!(fs::read_to_string(root.join(path)).unwrap(), "ours");
            assert_eq!(fs::read_to_string(&kept).unwrap(), "theirs");
        }
    }
}
