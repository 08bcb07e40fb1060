//! Keeping a copy's paths meaningful: those into the tree must lead into the copy, and those out
//! of it must lead where they did.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;

/// Files that can name a dependency by a relative path.
const MANIFESTS: [&str; 7] =
    ["Cargo.toml", "go.mod", "go.work", "mix.exs", "package.json", "pyproject.toml", "Gemfile"];

/// What the link at `path` should hold in the copy.
pub fn repointed(original: &Path, copy: &Path, path: &Path, target: &Path) -> PathBuf {
    let from_root = path.with_file_name(target);
    if target.is_relative() && !normalised(&from_root).starts_with("..") {
        return target.into();
    }
    let absolute = original.join(from_root);
    // The link may reach the tree by another name, or lead to a file that is yet to be built.
    let real = absolute.canonicalize().ok().filter(|real| real.starts_with(original));
    match real.unwrap_or_else(|| normalised(&absolute)).strip_prefix(original) {
        Ok(inner) => copy.join(inner),
        Err(_) => absolute,
    }
}

/// Links, beside the copy, each directory beside the original that a manifest names as `../NAME`.
pub fn link_neighbours(original: &Path, copy: &Path, files: &BTreeSet<PathBuf>) -> Result<()> {
    for manifest in files.iter().filter(|file| MANIFESTS.iter().any(|name| file.ends_with(name))) {
        let text = fs::read_to_string(original.join(manifest)).unwrap_or_default();
        let words = text.split(|c: char| c.is_whitespace() || "\"':".contains(c));
        for word in words.filter(|word| word.starts_with("../")) {
            let path = normalised(&manifest.with_file_name(word));
            if let Ok(beside) = path.strip_prefix("..")
                && let Some(Component::Normal(name)) = beside.components().next()
                && original.with_file_name(name).exists()
                && copy.with_file_name(name).symlink_metadata().is_err()
            {
                symlink(original.with_file_name(name), copy.with_file_name(name))?;
            }
        }
    }
    Ok(())
}

/// Resolves `.` and `..` by the text alone.
fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}
