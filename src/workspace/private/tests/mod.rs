//! Real copies of real files.

mod mirror;
mod neighbours;
mod store;
mod trees;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// These files, and the directories above them.
pub fn sources(files: &[&str]) -> BTreeSet<PathBuf> {
    files.iter().flat_map(|file| Path::new(file).ancestors()).map(Path::to_owned).collect()
}
