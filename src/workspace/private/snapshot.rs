//! The tree as it stood when a run began. Every private tree is made from one, so the user can go
//! on editing and committing.

use std::collections::BTreeSet;
use std::fs;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result};

use super::caches::Caches;
use super::files::{remove, same_bytes};
use super::listing::{Kind, Listing};
use super::store::Slot;
use super::survey::Survey;
use super::sync::Mirror;
use super::{outside, tool_caches};
use crate::model::IsolationMode;
use crate::repo::Repo;
use crate::workspace::view::Backdrop;
use crate::workspace::{Isolation, TreeLock, Workspace, mtime};

#[derive(Clone, Copy, Debug)]
pub struct SnapshotPlan<'a> {
    /// Runs that use the same name share build caches, unless they overlap.
    pub name: &'a str,
    /// The revision to take instead of the working files. Ignored files still come along.
    pub revision: Option<&'a str>,
    /// Whether passes start with the user's own Cargo builds.
    pub build_caches: bool,
    /// The files that will hold mutants. Git takes them for unchanged, so that a test which wants
    /// a clean work tree cannot tell a mutant from a control.
    pub targets: &'a [PathBuf],
}

/// What a workspace may really write, beside the user's `writable` paths.
#[derive(Clone, Copy, Debug, Default)]
pub enum Access<'a> {
    #[default]
    Nothing,
    /// This file of the side directory. What truekill puts beside it shows at once.
    File(&'a Path),
    /// The side directory, and the caches to which tools download.
    Build,
}

/// A snapshot, which stays locked for as long as this value or one of its workspaces lives.
#[derive(Clone)]
pub struct Snapshot(pub(in crate::workspace) Arc<Stored>);

pub(in crate::workspace) struct Stored {
    pub original: PathBuf,
    pub dir: PathBuf,
    pub side_dir: PathBuf,
    pub isolation: Isolation,
    pub sources: Arc<BTreeSet<PathBuf>>,
    /// Ignored files and directories that are only in the original.
    pub large: Vec<PathBuf>,
    /// What the snapshot's views share; `None` if the snapshot is for copies.
    pub backdrop: Option<Backdrop>,
    /// Holds the temporary directories of its copies.
    pub temporary: PathBuf,
    /// Sources that kept builds may have been made from while they held other bytes.
    pub outdated: Mutex<BTreeSet<PathBuf>>,
    /// Whether any control has passed, and what the first red one suggests.
    pub was_green: AtomicBool,
    pub advice: OnceLock<Option<String>>,
    pub slot: Slot,
}

impl Snapshot {
    /// Takes a snapshot. The `held` lock keeps other runs' mutants out of it.
    pub fn take(held: &TreeLock, isolation: &Isolation, plan: &SnapshotPlan) -> Result<Self> {
        let repo = &held.repo;
        let (name, cache) = match isolation.mode {
            IsolationMode::View => (format!("{}-view", plan.name), None),
            _ => (plan.name.to_owned(), outside::cache_for(repo.root())),
        };
        let slot = Slot::take(repo, &name, cache.as_deref())?;
        let dir = slot.dir().to_owned();
        let stored = Stored::make(repo, isolation, plan, slot);
        let cannot = || format!("cannot take a snapshot of the tree in {}", dir.display());
        Ok(Self(Arc::new(stored.with_context(cannot)?)))
    }

    /// The directory of the snapshot's files, less large ignored ones. For reading only.
    pub fn dir(&self) -> &Path {
        &self.0.dir
    }

    /// A directory that is kept with the snapshot and is no part of the tree. Commands can read it.
    pub fn side_dir(&self) -> &Path {
        &self.0.side_dir
    }

    /// The ignored files and directories that are left in the original, relative to the root.
    pub fn large(&self) -> &[PathBuf] {
        &self.0.large
    }

    pub fn isolation(&self) -> &Isolation {
        &self.0.isolation
    }

    /// A private tree for the job of this name. Its build caches are kept under that name.
    pub fn workspace(&self, job: &str, access: Access) -> Result<Workspace> {
        Workspace::private(self, job, access)
    }

    /// Has the next run build from nothing.
    pub fn forget_builds(&self) {
        self.0.slot.spoil();
    }
}

impl Stored {
    fn make(repo: &Repo, isolation: &Isolation, plan: &SnapshotPlan, slot: Slot) -> Result<Self> {
        let (root, is_view) = (repo.root(), isolation.mode == IsolationMode::View);
        let (dir, side_dir) = (slot.dir().join("snapshot"), slot.dir().join("side"));
        [&dir, &side_dir].into_iter().try_for_each(fs::create_dir_all)?;
        let (files, work_trees) = repo.files()?;
        let files = files.iter().chain(&work_trees);
        let mut survey = Survey::of(root, files, &isolation.writable, plan.build_caches)?;
        let mut repos = Vec::new();
        if let Some(revision) = plan.revision {
            let (export, indexes) = (slot.fresh_dir("export")?, slot.fresh_dir("indexes")?);
            let parts = repo.export(revision, &export, &indexes)?;
            repos.extend(parts.into_iter().map(|it| (it.path.clone(), it.repo.clone(), Some(it))));
            survey.at_revision(&export)?;
        } else {
            repos.push((PathBuf::new(), repo.clone(), None));
            for path in work_trees {
                repos.push((path.clone(), Repo::rooted_at(&root.join(path))?, None));
            }
        }
        let Survey { wanted, sources, large } = survey;
        let sources = Arc::new(sources);
        let git_dirs: Vec<_> = repos.iter().map(|(path, ..)| dir.join(path).join(".git")).collect();
        let mirror = Mirror::exact(&dir, wanted, Arc::clone(&sources));
        mirror.sync(&|path| git_dirs.iter().any(|git_dir| git_dir == path))?;

        let mut objects = Vec::new();
        for (path, repo, export) in &repos {
            let inner = plan.targets.iter().filter_map(|target| target.strip_prefix(path).ok());
            let mut replica = repo.replica(export.as_ref())?;
            replica.index_for(repo, &dir.join(path), &slot.dir().join("index"), inner)?;
            if is_view {
                let (real, alias) = replica.borrow_through_alias();
                objects.push((real, root.join(path).join(".git").join(alias)));
            }
            replica.write(&dir.join(path).join(".git"))?;
        }
        ["export", "indexes"].iter().try_for_each(|name| remove(&slot.dir().join(name)))?;

        let mut stored = Self {
            original: root.into(),
            temporary: if is_view { PathBuf::new() } else { slot.make_temporary()? },
            isolation: isolation.clone(),
            backdrop: None,
            outdated: Mutex::default(),
            was_green: false.into(),
            advice: OnceLock::new(),
            dir,
            side_dir,
            sources,
            large,
            slot,
        };
        if is_view {
            let watched = plan.build_caches && plan.revision.is_none();
            stored.backdrop = Some(Backdrop::prepare(&stored, objects, &mirror, watched)?);
        }
        Ok(stored)
    }

    pub fn share_lock(&self) -> Result<Option<OwnedFd>> {
        self.slot.lock().share().map(Some)
    }

    /// What counts as a build cache, for a suite that finds the tree at `root`.
    pub fn caches(&self, root: &Path, build_dirs: Vec<PathBuf>) -> Caches {
        Caches {
            original: self.original.clone(),
            root: root.into(),
            sources: Arc::clone(&self.sources),
            tools: tool_caches::all(),
            build_dirs,
            marked: Mutex::default(),
        }
    }

    pub fn really_writable(&self, access: Access) -> Vec<PathBuf> {
        let mut paths = self.isolation.writable.clone();
        match access {
            Access::Nothing => {}
            Access::File(file) => paths.push(file.into()),
            Access::Build => {
                paths.extend(tool_caches::used_by(&self.sources));
                paths.push(self.side_dir.clone());
            }
        }
        paths
    }

    /// Copies the files that are new or different in `tree` into the snapshot, and returns them.
    pub fn absorb(&self, tree: &Path) -> Result<Vec<PathBuf>> {
        let is_apart = |path: &Path| {
            let is_listed = |inner: &Path| {
                let shared = &self.isolation.writable;
                self.large.iter().any(|it| it == inner)
                    || shared.contains(&self.original.join(inner))
            };
            path.ends_with(".git") || path.strip_prefix(tree).is_ok_and(is_listed)
        };
        let (mut made, known) =
            (Listing::of(tree, &is_apart)?, Listing::of(&self.dir, &|_| false)?);
        made.entries.retain(|path, entry| match known.stat(path) {
            _ if is_apart(&tree.join(path)) => false,
            Some(old) if old.kind == Kind::File && old.modified != entry.stat.modified => {
                !same_bytes(&tree.join(path), &self.dir.join(path)).unwrap_or(false)
            }
            old => old.is_none(),
        });
        let paths = made.paths().cloned().collect();
        Mirror::exact(&self.dir, made, Arc::default()).add().map(|()| paths)
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        self.slot.remove_temporary();
        let outdated = self.outdated.get_mut().unwrap_or_else(PoisonError::into_inner);
        if !outdated.iter().all(|path| mtime::set(&self.dir.join(path), mtime::now()).is_ok()) {
            self.slot.spoil();
        }
    }
}
