//! Which files differ from HEAD.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Repo;
use super::program::{as_path, entries, records, run};

/// Paths per git command, which keeps it well below the system's limit on arguments.
pub(super) const BATCH: usize = 500;

impl Repo {
    /// Every file that is staged, changed or untracked, also inside submodules.
    pub fn dirty(&self) -> Result<Vec<PathBuf>> {
        let mut dirty = BTreeSet::new();
        for path in self.status(&["--untracked-files=all", "--ignore-submodules=none"])? {
            let inside = match self.nested(&path) {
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
        self.status(&["--untracked-files=no"])
    }

    fn status(&self, flags: &[&str]) -> Result<Vec<PathBuf>> {
        let status =
            run(self.git().args(["status", "--porcelain", "-z", "--no-renames"]).args(flags))?;
        Ok(records(&status).filter_map(|record| Some(as_path(record.get(3..)?).into())).collect())
    }

    /// Those of `paths` whose bytes, or staged bytes, are not HEAD's. It reads the files, so
    /// neither `assume-unchanged` nor an ignore rule hides one.
    pub fn dirty_among(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut by_work_tree: BTreeMap<Self, Vec<(PathBuf, &PathBuf)>> = BTreeMap::new();
        for path in paths {
            let joined = self.root.join(path);
            if let Ok(real) = joined.canonicalize().unwrap_or(joined).strip_prefix(&self.root) {
                let (owner, inner) = self.owner_of(real);
                by_work_tree.entry(owner).or_default().push((inner, path));
            }
        }
        let mut dirty = BTreeSet::new();
        for (repo, files) in by_work_tree {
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
        for filters in [Some("--no-filters"), None] {
            if !suspects.is_empty() {
                let hashes =
                    run(self.git().arg("hash-object").args(filters).arg("--").args(&suspects))?;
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
}

fn ids(listing: &[u8], column: usize) -> HashMap<&Path, &str> {
    entries(listing).filter_map(|(words, path)| Some((path, *words.get(column)?))).collect()
}
