//! Which files there are, and which work tree each belongs to.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Repo;
use super::program::{as_path, entries, records, run};

/// The mode of a submodule's entry.
pub(super) const GITLINK: &str = "160000";

impl Repo {
    /// Every file that git does not ignore, and the work trees nested in this one, at any depth.
    pub fn files(&self) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let tracked = run(self.git().args(["ls-files", "-z", "--stage"]))?;
        let untracked = self.untracked()?;
        let tracked = entries(&tracked).map(|(words, path)| (path, words[0] == GITLINK));
        let untracked = records(&untracked).map(|path| (as_path(path), path.ends_with(b"/")));
        let (mut files, mut work_trees) = (Vec::new(), Vec::new());
        for (path, is_repository) in tracked.chain(untracked) {
            if !is_repository {
                files.push(path.to_owned());
            } else if let Some(nested) = self.nested(path) {
                let (inner_files, inner_trees) = nested.files()?;
                files.extend(inner_files.iter().map(|file| path.join(file)));
                work_trees.push(path.components().collect());
                work_trees.extend(inner_trees.iter().map(|tree| path.join(tree)));
            }
        }
        Ok((files, work_trees))
    }

    /// The untracked paths, as `-z` records. A nested repository's path ends in a slash.
    pub(super) fn untracked(&self) -> Result<Vec<u8>> {
        run(self.git().args(["ls-files", "-z", "--others", "--exclude-standard"]))
    }

    pub(super) fn nested(&self, path: &Path) -> Option<Self> {
        let root = self.root.join(path);
        if root.is_symlink() { None } else { Self::rooted_at(&root).ok() }
    }

    /// The innermost work tree that holds a file, and the file's path in it.
    pub(super) fn owner_of(&self, path: &Path) -> (Self, PathBuf) {
        let mut folders = path.ancestors().skip(1).filter(|dir| !dir.as_os_str().is_empty());
        folders
            .find_map(|dir| Some((self.nested(dir)?, path.strip_prefix(dir).ok()?.to_owned())))
            .unwrap_or_else(|| (self.clone(), path.to_owned()))
    }
}
