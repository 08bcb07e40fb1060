//! Which directories are build caches.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::listing::{Entry, Listing, Stat};

/// Unless they hold sources, these keep what a pass writes to them.
const BUILD_DIRS: [&str; 7] = ["_build", "build", ".build", ".gradle", "target", ".vite", ".cache"];

/// What a copy keeps to itself. Cargo's cache is too large to compare, and Python's bytecode names
/// the original's paths. The git dir of an ignored directory is synced, as Mix reads a dependency's.
pub fn is_never_synced(root: &Path, sources: &BTreeSet<PathBuf>, dir: &Path) -> bool {
    let is_own_git_dir =
        dir.ends_with(".git") && dir.parent().is_some_and(|up| holds_sources(root, sources, up));
    is_own_git_dir || dir.ends_with("__pycache__") || is_cargo_target(dir)
}

pub fn is_never_reset(root: &Path, sources: &BTreeSet<PathBuf>, dir: &Path) -> bool {
    let is_build =
        BUILD_DIRS.iter().any(|name| dir.ends_with(name)) && !holds_sources(root, sources, dir);
    is_build || is_never_synced(root, sources, dir)
}

fn holds_sources(root: &Path, sources: &BTreeSet<PathBuf>, dir: &Path) -> bool {
    dir == root || dir.strip_prefix(root).is_ok_and(|dir| sources.contains(dir))
}

fn is_cargo_target(dir: &Path) -> bool {
    let named = dir.file_name().is_some_and(|name| name.to_string_lossy().contains("target"));
    let has = |name: &str| dir.join(name).exists();
    named && (has(".rustc_info.json") || has("CACHEDIR.TAG") || has("debug/.fingerprint"))
}

/// Adds to `wanted` each of Cargo's directories that the copy does not have yet.
pub fn add_cargo_seeds(wanted: &mut Listing, original: &Path, copy: &Path) -> Result<()> {
    for dir in wanted.skipped.clone() {
        // One that is a link would be shared, with the original and between jobs.
        if let Some(stat) = Stat::of(&original.join(&dir))
            && is_cargo_target(&original.join(&dir))
            && !original.join(&dir).is_symlink()
            && !copy.join(&dir).exists()
            && dir.parent().is_some_and(|up| up.as_os_str().is_empty() || wanted.stat(up).is_some())
        {
            wanted.entries.insert(dir.clone(), Entry { base: original.into(), stat });
            // Incremental state is tied to the path that it was built in.
            wanted.add(original, &dir, &|inner| inner.ends_with("incremental"))?;
        }
    }
    Ok(())
}
