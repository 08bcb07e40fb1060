//! What the compiler says that it compiled, read from its dep-info files.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::messages::Artifact;
use crate::language::rust::cargo::runtime::BUILT_MARKER;

/// The gates of the code that these artifacts were compiled from.
pub fn open_gates(artifacts: &[Artifact]) -> Result<BTreeSet<usize>> {
    let mut gates = BTreeSet::new();
    for artifact in artifacts {
        let path = artifact.filenames.iter().find_map(|file| dep_info_of(file));
        let path = path.with_context(|| {
            format!("rustc left no dep-info file for the target {}", artifact.target.name)
        })?;
        gates.extend(gates_in(&String::from_utf8_lossy(&fs_err::read(&path)?)));
    }
    Ok(gates)
}

fn gates_in(text: &str) -> impl Iterator<Item = usize> {
    let variables = text.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
    variables.filter_map(|variable| variable.strip_prefix(BUILT_MARKER)?.parse().ok())
}

/// rustc writes `NAME-HASH.d` beside `[lib]NAME-HASH[.EXT]`. Cargo may report another hard link to
/// that file, from the same folder or the one above `deps`.
fn dep_info_of(file: &Path) -> Option<PathBuf> {
    let beside = |file: &Path| {
        let stem = file.file_stem()?.to_str().filter(|stem| has_hash(stem))?;
        let names = [Some(stem), stem.strip_prefix("lib")].into_iter().flatten();
        names.map(|name| file.with_file_name(format!("{name}.d"))).find(|path| path.is_file())
    };
    let dir = file.parent()?;
    beside(file).or_else(|| {
        let inode = fs::metadata(file).ok()?.ino();
        let entries = [dir.to_owned(), dir.join("deps")].map(fs::read_dir);
        let entries = entries.into_iter().flatten().flatten().flatten();
        let mut links = entries.filter(|entry| std::os::unix::fs::DirEntryExt::ino(entry) == inode);
        links.find_map(|link| beside(&link.path())).or_else(|| unhashed(file))
    })
}

fn has_hash(stem: &str) -> bool {
    stem.rsplit_once('-').is_some_and(|(_, hash)| u64::from_str_radix(hash, 16).is_ok())
}

/// A dynamic library keeps its plain name.
fn unhashed(file: &Path) -> Option<PathBuf> {
    let name = format!("{}.d", file.file_stem()?.to_str()?.strip_prefix("lib")?);
    let dir = file.parent()?;
    [dir.join("deps").join(&name), dir.join(&name)].into_iter().find(|path| path.is_file())
}
