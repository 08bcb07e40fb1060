//! The files of another revision, checked out away from the work tree.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;

use super::Repo;
use super::files::GITLINK;
use super::program::{entries, run};

/// One repository's part of an exported revision.
pub struct Export {
    pub repo: Repo,
    /// The repository's path within the export.
    pub path: PathBuf,
    pub(super) commit: String,
    pub(super) index: PathBuf,
}

impl Repo {
    /// Checks `revision` out into the empty directory `tree`, with those of its submodules that
    /// are checked out here, and keeps their indexes in `indexes`. This work tree comes first.
    pub fn export(&self, revision: &str, tree: &Path, indexes: &Path) -> Result<Vec<Export>> {
        let mut exports = Vec::new();
        let mut waiting = vec![(self.clone(), PathBuf::new(), self.resolve(revision)?)];
        while let Some((repo, path, commit)) = waiting.pop() {
            let (dir, index) = (tree.join(&path), indexes.join(format!("index-{}", exports.len())));
            fs::create_dir_all(&dir)?;
            let mut checkout = Self::at(&dir, &repo.git_dir)?.git_with_index(&index);
            checkout.args([
                "read-tree",
                "--reset",
                "-u",
                "--no-sparse-checkout",
                "--no-recurse-submodules",
            ]);
            run(checkout.arg(&commit))
                .with_context(|| format!("cannot check out {commit} of {}", repo.root.display()))?;
            let listing = run(repo.git().args(["ls-tree", "-r", "-z", &commit]))?;
            for (words, inner) in entries(&listing) {
                if let [GITLINK, _, commit] = words[..]
                    && let Some(nested) = repo.nested(inner)
                {
                    waiting.push((nested, path.join(inner), commit.to_owned()));
                }
            }
            exports.push(Export { repo, path, commit, index });
        }
        Ok(exports)
    }
}
