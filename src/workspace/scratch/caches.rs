//! Which directories are build caches.

use std::path::Path;

use anyhow::Result;

use super::listing::{Entry, Listing, Stat};

/// Unless they hold sources, these keep what a pass writes to them.
const BUILD_DIRS: [&str; 7] = ["_build", "build", ".build", ".gradle", "target", ".vite", ".cache"];

/// Caches that a copy keeps to itself. Cargo's is too large to compare, and Python's bytecode
/// names the original's paths.
pub fn is_never_synced(dir: &Path) -> bool {
    dir.ends_with("__pycache__") || is_cargo_target(dir)
}

pub fn is_named_like_a_build(dir: &Path) -> bool {
    BUILD_DIRS.iter().any(|name| dir.ends_with(name))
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
