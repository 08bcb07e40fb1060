//! Making a directory equal to its original, by copying only what differs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};
use indicatif::HumanBytes;
use rayon::prelude::*;

use super::files::{remove, same_bytes, set_mode};
use super::links;
use super::listing::{Entry, Kind, Listing, Stat};
use super::redirect::{may_name_the_tree, redirected};
use crate::model::Refusal;
use crate::process::check_interrupt;
use crate::workspace::mtime;

/// Room for the builds, and for whatever else is using the disk.
const HEADROOM: u64 = 64 << 20;
const BLOCK: u64 = 4096;

/// A directory, and what it should hold.
pub struct Mirror {
    root: PathBuf,
    pub wanted: BTreeMap<PathBuf, Entry>,
    /// The files that git does not ignore, and the directories above them.
    sources: Arc<BTreeSet<PathBuf>>,
    /// The original tree, if this directory stands in for it at another path.
    moved_from: Option<PathBuf>,
    /// The paths in that tree to which links still lead.
    shared: Vec<PathBuf>,
}

impl Mirror {
    pub fn exact(root: &Path, wanted: Listing, sources: Arc<BTreeSet<PathBuf>>) -> Self {
        Self {
            root: root.into(),
            wanted: wanted.entries,
            sources,
            moved_from: None,
            shared: Vec::new(),
        }
    }

    /// Copies these paths of `from` to `to`, with their modes and times. Each must be readable.
    pub fn copy_paths(from: &Path, paths: BTreeSet<PathBuf>, to: &Path) -> Result<()> {
        let mut wanted = Listing::default();
        for path in &paths {
            wanted.add_alone(from, path);
        }
        fs::create_dir_all(to).with_context(|| format!("cannot create {}", to.display()))?;
        Self::exact(to, wanted, Arc::new(paths)).add()
    }

    /// For a directory in which commands run: links into `original` will lead into this directory.
    pub fn moved_from(self, original: &Path, shared: Vec<PathBuf>) -> Self {
        Self { moved_from: Some(original.into()), shared, ..self }
    }

    /// Copies all that is wanted, and removes nothing.
    pub fn add(&self) -> Result<()> {
        let paths = Vec::from_iter(self.wanted.keys().map(PathBuf::as_path));
        self.check_space(&paths)?;
        self.copy(&paths, false)
    }

    /// Brings the directory into line, except for the directories in it that are `left_alone`.
    pub fn sync(&self, left_alone: &dyn Fn(&Path) -> bool) -> Result<()> {
        let present = Listing::of(&self.root, left_alone)?;
        let strays = present.paths().filter(|path| !self.wanted.contains_key(*path));
        for path in strays.chain(&present.special) {
            remove(&self.root.join(path))
                .with_context(|| format!("cannot remove {}", path.display()))?;
        }
        let outdated: Vec<&Path> = (self.wanted.par_iter())
            .filter(|(path, entry)| !self.is_current(path, entry, present.stat(path)))
            .map(|(path, _)| path.as_path())
            .collect();
        self.check_space(&outdated)?;
        // Once there has been a build, each changed source must be newer than the build.
        self.copy(&outdated, !present.entries.is_empty())
    }

    fn is_current(&self, path: &Path, entry: &Entry, present: Option<Stat>) -> bool {
        let (wanted, copy) = (entry.stat, self.root.join(path));
        let Some(present) = present.filter(|present| present.kind == wanted.kind) else {
            return false;
        };
        match wanted.kind {
            Kind::Dir => present.mode == wanted.mode | 0o700,
            Kind::Link => fs::read_link(copy).ok() == self.link_target(path, entry).ok(),
            Kind::File if (present.size, present.mode) != (wanted.size, wanted.mode) => false,
            Kind::File if !self.sources.contains(path) => present.modified == wanted.modified,
            // A source may be newer than its original, which at worst costs a rebuild.
            Kind::File => {
                present.modified >= wanted.modified
                    && same_bytes(&copy, &entry.base.join(path)).unwrap_or(false)
            }
        }
    }

    fn check_space(&self, paths: &[&Path]) -> Result<()> {
        let needed: u64 =
            paths.iter().map(|path| self.wanted[*path].stat.size.next_multiple_of(BLOCK)).sum();
        let free = fs2::available_space(&self.root).unwrap_or(u64::MAX);
        if free < with_headroom(needed) && !self.can_reflink(paths) {
            Err(Refusal(format!(
                "a scratch copy needs {}, and as much again up to {} for its build, but {} has {} free.\n  \
                 Free some space (`truekill clean` removes idle copies), or use fewer --jobs.",
                HumanBytes(needed),
                HumanBytes(HEADROOM),
                self.root.display(),
                HumanBytes(free)
            )))?;
        }
        Ok(())
    }

    fn can_reflink(&self, paths: &[&Path]) -> bool {
        let probe = self.root.join(".truekill-probe");
        let file = paths.iter().find(|path| self.wanted[**path].stat.kind == Kind::File);
        let linked = file.is_some_and(|path| {
            reflink_copy::reflink(self.wanted[*path].base.join(path), &probe).is_ok()
        });
        let _ = fs::remove_file(probe);
        linked
    }

    pub fn copy(&self, paths: &[&Path], renew_sources: bool) -> Result<()> {
        // Cargo compiles the original's path into tests, so copied test binaries are outdated.
        let is_rust =
            |path: &Path| self.moved_from.is_some() && path.extension() == Some("rs".as_ref());
        let renewed = |path: &Path| self.sources.contains(path) && (renew_sources || is_rust(path));
        let now = mtime::fresh(&self.root, paths.iter().copied().filter(|path| renewed(path)));
        let one = |path: &&Path| {
            check_interrupt()?;
            let entry = &self.wanted[*path];
            let time =
                if renewed(path) { now.max(entry.stat.modified) } else { entry.stat.modified };
            match self.copy_one(path, entry, time) {
                // An ignored file may be a log that has just been rotated, or another user's.
                Err(error)
                    if !self.sources.contains(*path)
                        && matches!(
                            error.kind(),
                            ErrorKind::NotFound | ErrorKind::PermissionDenied
                        ) =>
                {
                    Ok(())
                }
                copied => copied.with_context(|| format!("cannot copy {}", path.display())),
            }
        };
        let (dirs, files): (Vec<&Path>, Vec<&Path>) =
            paths.iter().partition(|path| self.wanted[**path].stat.kind == Kind::Dir);
        dirs.iter().try_for_each(one)?;
        files.par_iter().try_for_each(one)
    }

    fn copy_one(&self, path: &Path, entry: &Entry, time: SystemTime) -> io::Result<()> {
        let (copy, Stat { kind, mode, .. }) = (self.root.join(path), entry.stat);
        let is_dir = Stat::of(&copy).is_some_and(|present| present.kind == Kind::Dir);
        if !(is_dir && kind == Kind::Dir) {
            remove(&copy)?;
        }
        match kind {
            Kind::Dir => {
                fs::create_dir_all(&copy)?;
                set_mode(&copy, mode | 0o700)
            }
            Kind::Link => symlink(self.link_target(path, entry)?, &copy),
            Kind::File => {
                let has_paths = |_: &&PathBuf| {
                    !self.sources.contains(path) && may_name_the_tree(path, entry.stat.size)
                };
                match self.moved_from.as_ref().filter(has_paths) {
                    Some(original) => fs::write(
                        &copy,
                        redirected(&fs::read(entry.base.join(path))?, original, &self.root),
                    )?,
                    None => drop(reflink_copy::reflink_or_copy(entry.base.join(path), &copy)?),
                }
                set_mode(&copy, mode)?;
                mtime::forget_bytecode(&copy);
                mtime::set(&copy, time)
            }
        }
    }

    fn link_target(&self, path: &Path, entry: &Entry) -> io::Result<PathBuf> {
        let target = fs::read_link(entry.base.join(path))?;
        let moved = |original: &PathBuf| links::repointed(original, &self.root, path, &target);
        let original = self.moved_from.as_ref().filter(|_| !self.shared.contains(&target));
        Ok(original.map(moved).unwrap_or(target))
    }
}

pub(super) fn with_headroom(needed: u64) -> u64 {
    needed + HEADROOM.min(needed)
}
