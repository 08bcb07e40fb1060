//! Which files there are, and which differ from HEAD.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Repo;
use super::program::{as_path, entries, records, run};

/// Paths per git command, which keeps it well below the system's limit on arguments.
const BATCH: usize = 500;

impl Repo {
    /// Every file that is staged, changed or untracked, also inside submodules.
    pub fn dirty(&self) -> Result<Vec<PathBuf>> {
        let arguments = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
        let status = run(self.git().args(arguments).arg("--ignore-submodules=none"))?;
        let mut dirty = BTreeSet::new();
        for path in records(&status).filter_map(|record| record.get(3..)).map(as_path) {
            let inside = match self.nested(path) {
                Some(nested) => nested.dirty()?,
                None => Vec::new(),
            };
            if inside.is_empty() {
                dirty.insert(path.components().collect());
            }
            dirty.extend(inside.iter().map(|file| path.join(file)));
        }
        Ok(dirty.into_iter().collect())
    }

    /// Tracked files that differ from HEAD. It is quicker than `dirty`, as it reads no directory.
    pub fn modified(&self) -> Result<Vec<PathBuf>> {
        let arguments = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"];
        let status = run(self.git().args(arguments))?;
        Ok(records(&status).filter_map(|record| Some(as_path(record.get(3..)?).into())).collect())
    }

    /// Those of `paths` whose bytes, or staged bytes, are not HEAD's. It reads the files, so
    /// neither `assume-unchanged` nor an ignore rule hides one.
    pub fn dirty_among(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut by_work_tree: BTreeMap<PathBuf, Vec<(PathBuf, &PathBuf)>> = BTreeMap::new();
        for path in paths {
            let joined = self.root.join(path);
            let real = joined.canonicalize().unwrap_or(joined);
            let mut above = real.ancestors().skip(1).take_while(|dir| dir.starts_with(&self.root));
            let owner = above.find(|dir| **dir == self.root || dir.join(".git").exists());
            if let Some(owner) = owner
                && let Ok(inner) = real.strip_prefix(owner)
            {
                by_work_tree.entry(owner.into()).or_default().push((inner.into(), path));
            }
        }
        let mut dirty = BTreeSet::new();
        for (root, files) in by_work_tree {
            let repo = if root == self.root { self.clone() } else { Self::rooted_at(&root)? };
            let head = repo.head()?;
            for batch in files.chunks(BATCH) {
                let inner: Vec<_> = batch.iter().map(|(inner, _)| inner.as_path()).collect();
                let differing = repo.differing(&head.tree, &inner)?;
                let named = batch.iter().filter(|(inner, _)| differing.contains(&inner.as_path()));
                dirty.extend(named.map(|(_, path)| (*path).clone()));
            }
        }
        Ok(dirty.into_iter().collect())
    }

    fn differing<'a>(&self, tree: &str, paths: &[&'a Path]) -> Result<Vec<&'a Path>> {
        let committed = run(self.git().args(["ls-tree", "-z", tree, "--"]).args(paths))?;
        let committed = ids(&committed, 2);
        let staged = run(self.git().args(["ls-files", "-z", "--stage", "--"]).args(paths))?;
        let staged = ids(&staged, 1);

        let (mut suspects, absent): (Vec<&Path>, Vec<&Path>) =
            paths.iter().partition(|path| self.root.join(path).is_file());
        // A file may have been committed before its filter or line-ending rule came in, so it is
        // clean if it matches either way.
        for filters in ["--no-filters", "--filters"] {
            if !suspects.is_empty() {
                let hashes = run(self.git().args(["hash-object", filters, "--"]).args(&suspects))?;
                let hashes = String::from_utf8_lossy(&hashes);
                let mut hashes = hashes.lines();
                suspects.retain(|path| hashes.next() != committed.get(path).copied());
            }
        }
        let deleted = |path: &&Path| committed.contains_key(path) && !self.root.join(path).exists();
        suspects.extend(absent.into_iter().filter(deleted));
        let restaged = |path: &&Path| {
            !self.root.join(path).is_dir() && staged.get(path) != committed.get(path)
        };
        suspects.extend(paths.iter().copied().filter(restaged));
        Ok(suspects)
    }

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

    /// Records of paths; a nested repository's ends in a slash.
    pub(super) fn untracked(&self) -> Result<Vec<u8>> {
        run(self.git().args(["ls-files", "-z", "--others", "--exclude-standard"]))
    }

    pub(super) fn nested(&self, path: &Path) -> Option<Self> {
        let root = self.root.join(path);
        if root.is_symlink() { None } else { Self::rooted_at(&root).ok() }
    }
}

/// The mode of a submodule's entry.
pub(super) const GITLINK: &str = "160000";

fn ids(listing: &[u8], column: usize) -> HashMap<&Path, &str> {
    entries(listing).filter_map(|(words, path)| Some((path, *words.get(column)?))).collect()
}
