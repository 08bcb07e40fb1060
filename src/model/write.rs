//! Atomic writes, so that a full disk or a crash never leaves half a file.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Creates a file. Returns false, and writes nothing, if the path already exists.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<bool> {
    let dir = path.parent().unwrap_or(Path::new("."));
    let write = || {
        fs::create_dir_all(dir)?;
        match draft(dir, bytes)?.persist_noclobber(path) {
            Ok(_) => File::open(dir)?.sync_all().map(|()| true),
            Err(refused) if refused.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(refused) => Err(refused.error),
        }
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Replaces a file, or the one that a link leads to, and keeps its mode.
pub fn write_over(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    let draft = draft(path.parent().unwrap_or(&path), bytes)?;
    draft.as_file().set_permissions(fs::metadata(&path)?.permissions())?;
    draft.persist(&path)?;
    Ok(())
}

fn draft(dir: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(dir)?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
