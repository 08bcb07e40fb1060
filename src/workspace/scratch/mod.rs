//! Scratch copies of the work tree. They are kept between runs, so that their builds stay warm.

mod caches;
mod environment;
mod files;
mod links;
mod listing;
mod neighbours;
mod outside;
mod store;
mod sync;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::{TreeLock, Workspace};
use crate::process::Supervisor;
use crate::repo::{Replica, Repo};
use listing::Listing;
use neighbours::Neighbours;
use store::Slot;
use sync::Mirror;

pub use outside::remove_abandoned_copies;
pub(super) use store::end_leftovers;
pub use store::{IdleCopy, idle_copies};

#[derive(Clone, Copy, Debug)]
pub struct CopyPlan<'a> {
    /// Runs that use the same name use the same copy, or a numbered one if that is busy.
    pub name: &'a str,
    /// The revision to copy instead of the working files. Ignored files still come along.
    pub revision: Option<&'a str>,
    /// Whether a new copy starts with Cargo's `target` directories.
    pub build_caches: bool,
}

/// A copy, locked for as long as this or one of its workspaces lives.
#[derive(Clone)]
pub struct Scratch(Arc<Copy>);

struct Copy {
    original: PathBuf,
    root: PathBuf,
    side_dir: PathBuf,
    mirror: Mutex<Mirror>,
    /// Each git dir of the copy, from its root, and what it should hold.
    git_dirs: Vec<(PathBuf, Replica)>,
    slot: Slot,
}

impl Scratch {
    /// Makes a copy, or brings one up to date. The lock keeps other runs' mutants out of it.
    pub fn prepare(held: &TreeLock, plan: &CopyPlan) -> Result<Self> {
        let repo = &held.repo;
        let slot = Slot::take(repo, plan.name, outside::cache_for(repo.root()).as_deref())?;
        let dir = slot.dir().to_owned();
        let copy = Copy::make(repo, plan, slot);
        let cannot = || format!("cannot make the scratch copy in {}", dir.display());
        Ok(Self(Arc::new(copy.with_context(cannot)?)))
    }

    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// A directory that is kept with the copy and is no part of it.
    pub fn side_dir(&self) -> &Path {
        &self.0.side_dir
    }

    pub fn workspace(&self) -> Result<Workspace> {
        let Copy { original, root, side_dir, slot, .. } = &*self.0;
        let env = environment::for_copy(original, root, side_dir, &|name| std::env::var_os(name));
        Ok(Workspace::in_copy(self, Supervisor::start_with(Some(slot.lock().share()?), &env)?))
    }

    /// Undoes what passes have written, except to build caches and to the files in `keep`.
    pub fn reset(&self, keep: &[PathBuf]) -> Result<()> {
        let mut mirror = self.0.mirror.lock().unwrap_or_else(PoisonError::into_inner);
        let reset = mirror.reset(keep).and_then(|()| self.0.write_git_dirs());
        reset.with_context(|| format!("cannot reset the scratch copy in {}", self.root().display()))
    }

    pub(super) fn write(&self, path: &Path, bytes: &[u8], time: SystemTime) -> Result<()> {
        let file = self.root().join(path);
        files::rewrite(&file, bytes, time)
            .with_context(|| format!("cannot write {}", file.display()))
    }
}

impl Copy {
    fn make(repo: &Repo, plan: &CopyPlan, slot: Slot) -> Result<Self> {
        let side_dir = slot.dir().join("side");
        fs::create_dir_all(&side_dir)?;
        let (files, work_trees) = repo.files()?;
        let with_dirs = files.iter().chain(&work_trees).flat_map(|path| path.ancestors());
        let mut sources: BTreeSet<PathBuf> = with_dirs.map(Path::to_owned).collect();
        let mut wanted =
            Listing::of(repo.root(), &|dir| caches::is_never_synced(repo.root(), &sources, dir))?;
        let mut git_dirs = Vec::new();
        if let Some(revision) = plan.revision {
            let (export, indexes) = (slot.fresh_dir("export")?, slot.fresh_dir("indexes")?);
            for part in repo.export(revision, &export, &indexes)? {
                git_dirs.push((part.path.join(".git"), part.repo.replica(Some(&part))?));
            }
            let exported = Listing::of(&export, &|_| false)?;
            let replaced = std::mem::replace(&mut sources, exported.paths().cloned().collect());
            wanted.overlay(&replaced, exported);
        } else {
            git_dirs.push((".git".into(), repo.replica(None)?));
            for path in work_trees {
                let nested = Repo::rooted_at(&repo.root().join(&path))?;
                git_dirs.push((path.join(".git"), nested.replica(None)?));
            }
        }
        let neighbours = Neighbours::of(repo.root(), &sources);
        let tree = slot.tree(neighbours.place())?;
        neighbours.link(&tree)?;
        let root = tree.join(neighbours.place());
        if plan.build_caches {
            caches::add_cargo_seeds(&mut wanted, repo.root(), &root)?;
        }
        let mirror = Mutex::new(Mirror::sync(repo.root(), &root, wanted, sources)?);
        let copy = Self { original: repo.root().into(), root, side_dir, mirror, git_dirs, slot };
        copy.write_git_dirs()?;
        Ok(copy)
    }

    fn write_git_dirs(&self) -> Result<()> {
        Ok(self
            .git_dirs
            .iter()
            .try_for_each(|(dir, replica)| replica.write(&self.root.join(dir)))?)
    }
}

#[cfg(test)]
mod tests;
