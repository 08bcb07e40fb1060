//! Reading and writing under a directory that a job controls. Nothing here follows a symlink or
//! writes through a hard link, so whatever the job left, no write of ours lands outside.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

pub type Listing = BTreeMap<PathBuf, Metadata>;

/// Everything under `root` by relative path, entering the directories that are `wanted`.
pub fn list(root: &Path, wanted: &dyn Fn(&Path) -> bool) -> Result<Listing> {
    let mut listing = Listing::new();
    let mut pending = vec![PathBuf::new()];
    while let Some(directory) = pending.pop() {
        let full = root.join(&directory);
        let entries = match fs::read_dir(&full) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            entries => entries.with_context(|| format!("cannot list {}", full.display()))?,
        };
        for entry in entries.flatten() {
            // It may have gone since it was listed.
            let Ok(metadata) = entry.metadata() else { continue };
            let path = directory.join(entry.file_name());
            if metadata.is_dir() && wanted(&path) {
                pending.push(path.clone());
            }
            listing.insert(path, metadata);
        }
    }
    Ok(listing)
}

/// What changes when a file is written or replaced, even by the same bytes.
pub fn stamp(metadata: &Metadata) -> (u64, u64, i64, i64) {
    (metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec())
}

pub fn for_each_chunk(path: &Path, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
    let mut read = || -> io::Result<()> {
        let (mut file, mut buffer) = (File::open(path)?, vec![0; 64 << 10]);
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(()),
                size => visit(&buffer[..size]),
            }
        }
    };
    read().with_context(|| format!("cannot read {}", path.display()))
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
            remove(&full)?;
            fs::create_dir(&full).with_context(|| format!("cannot create {}", full.display()))?;
        }
    }
    Ok(full)
}

/// Removes whatever is at `path`, and returns the place, ready for a new file.
pub fn vacate(root: &Path, path: &Path) -> Result<PathBuf> {
    make_directory(root, path.parent().unwrap_or(Path::new("")))?;
    let full = root.join(path);
    remove(&full)?;
    Ok(full)
}

pub fn plant(root: &Path, path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let full = vacate(root, path)?;
    fs::write(&full, bytes).with_context(|| format!("cannot write {}", full.display()))
}

/// Copies a file with its mode and its time, so that build tools in the copy see nothing new.
pub fn copy_file(from: &Path, to: &Path) -> Result<()> {
    let copy = || -> io::Result<()> {
        let metadata = fs::metadata(from)?;
        reflink_copy::reflink_or_copy(from, to)?;
        fs::set_permissions(to, metadata.permissions())?;
        File::open(to)?.set_modified(metadata.modified()?)
    };
    copy().with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

pub fn remove(full: &Path) -> Result<()> {
    let removed = match fs::symlink_metadata(full) {
        Err(_) => Ok(()),
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(full).or_else(|_| {
            unlock(full);
            fs::remove_dir_all(full)
        }),
        Ok(_) => fs::remove_file(full),
    };
    removed.with_context(|| format!("cannot remove {}", full.display()))
}

/// Some tools, Go for one, leave directories that their owner may not write to.
fn unlock(directory: &Path) {
    let _ = fs::set_permissions(directory, Permissions::from_mode(0o700));
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            unlock(&entry.path());
        }
    }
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
