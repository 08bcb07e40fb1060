//! Lists a project's own files, for detection that has to look below the root.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

/// Detection gives up after this many files, so that it stays quick in a huge tree.
const MOST_FILES: usize = 20_000;
const FOREIGN_FOLDERS: [&str; 2] = [".git", "node_modules"];
/// A folder with one of these files is a Python environment or a build cache.
const FOREIGN_MARKERS: [&str; 2] = ["pyvenv.cfg", "CACHEDIR.TAG"];

/// The files down to `depth`, in order of name, in the folders that `enter` accepts. Installed
/// packages and caches are always skipped.
pub fn files(root: &Path, depth: usize, enter: fn(&str) -> bool) -> impl Iterator<Item = DirEntry> {
    let wanted = move |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_foreign = || {
            FOREIGN_FOLDERS.contains(&&*name)
                || FOREIGN_MARKERS.iter().any(|marker| entry.path().join(marker).exists())
        };
        entry.depth() == 0 || !entry.file_type().is_dir() || (enter(&name) && !is_foreign())
    };
    let walk = WalkDir::new(root).max_depth(depth).sort_by_file_name().into_iter();
    walk.filter_entry(wanted).flatten().filter(|entry| !entry.file_type().is_dir()).take(MOST_FILES)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::fixture::Fixture;

    #[test]
    fn installed_packages_and_caches_are_skipped() {
        let paths = ["a/own", "node_modules/x", "env/pyvenv.cfg", "out/CACHEDIR.TAG", "not/x"];
        let fixture = Fixture::without_git(&paths.map(|path| (path, "")));
        let found = files(&fixture.root, 9, |name| name != "not").map(DirEntry::into_path);
        assert_eq!(Vec::from_iter(found), [fixture.path("a/own")]);
    }
}
