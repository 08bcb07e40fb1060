//! The caches to which toolchains download, as they are on this machine.

use std::collections::BTreeSet;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use crate::conventions::{self, ToolCache};

fn tools() -> impl Iterator<Item = &'static ToolCache> {
    conventions::all(|language| language.tool_caches)
}

fn home(tool: &ToolCache) -> Option<PathBuf> {
    let set = |name| env::var_os(name).map(PathBuf::from).filter(|dir| dir.is_absolute());
    let in_cache = || Some(set("XDG_CACHE_HOME")?.join(tool.default.strip_prefix(".cache/")?));
    set(tool.variable).or_else(in_cache).or_else(|| Some(env::home_dir()?.join(tool.default)))
}

fn paths(tool: &ToolCache, names: &[&str]) -> Vec<PathBuf> {
    home(tool).iter().flat_map(|home| names.iter().map(|name| real(&home.join(name)))).collect()
}

fn caches(tool: &ToolCache) -> Vec<PathBuf> {
    [paths(tool, tool.folders), paths(tool, tool.files)].concat()
}

/// The path without links, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved = |dir: &Path| Some(dir.canonicalize().ok()?.join(path.strip_prefix(dir).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.into()).components().collect()
}

/// The directories that hold the caches.
pub fn homes() -> impl Iterator<Item = PathBuf> {
    tools().filter_map(home)
}

pub fn all() -> Vec<PathBuf> {
    tools().flat_map(caches).collect()
}

/// The caches of the tools that a project with these files uses. Their folders are made first,
/// since a confined tool could not make them.
pub fn used_by(files: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let names: BTreeSet<_> = files.iter().filter_map(|file| file.file_name()?.to_str()).collect();
    let used = || tools().filter(|tool| tool.manifests.iter().any(|name| names.contains(name)));
    for folder in used().flat_map(|tool| paths(tool, tool.folders)) {
        // Where that fails, the tool would fail to make it too.
        let _ = fs::create_dir_all(folder);
    }
    used().flat_map(caches).filter(|cache| cache.exists()).collect()
}
