//! Making a copy equal to its original, and equal again after a pass.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use indicatif::HumanBytes;
use rayon::prelude::*;

use super::files::{remove, same_bytes};
use super::listing::{Entry, Kind, Listing, Stat};
use super::{caches, links};
use crate::model::Refusal;
use crate::process::check_interrupt;
use crate::workspace::mtime;

/// Room for the builds, and for whatever else is using the disk.
const HEADROOM: u64 = 64 << 20;
const BLOCK: u64 = 4096;

pub struct Mirror {
    original: PathBuf,
    root: PathBuf,
    wanted: BTreeMap<PathBuf, Entry>,
    /// The files that git does not ignore, and the directories above them.
    sources: BTreeSet<PathBuf>,
    /// The copy as it should stay.
    made: Listing,
}

impl Mirror {
    pub fn sync(
        original: &Path,
        root: &Path,
        wanted: Listing,
        sources: BTreeSet<PathBuf>,
    ) -> Result<Self> {
        let (original, root) = (original.to_owned(), root.to_owned());
        let mut mirror =
            Self { original, root, wanted: wanted.entries, sources, made: Listing::default() };
        let present = Listing::of(&mirror.root, &|dir| {
            caches::is_never_synced(&mirror.root, &mirror.sources, dir)
        })?;
        mirror.remove_strays(&present, &|path| mirror.wanted.contains_key(path))?;
        let outdated: Vec<&Path> = (mirror.wanted.par_iter())
            .filter(|(path, entry)| !mirror.is_current(path, entry, present.stat(path)))
            .map(|(path, _)| path.as_path())
            .collect();
        mirror.check_space(&outdated)?;
        // A copy that has been built in must see each changed source as newer than that build.
        let used = !present.entries.is_empty();
        mirror.copy(&outdated, used)?;
        mirror.made = mirror.list()?;
        Ok(mirror)
    }

    pub fn reset(&mut self, keep: &[PathBuf]) -> Result<()> {
        let (present, keep) =
            (self.list()?, BTreeSet::from_iter(keep.iter().map(PathBuf::as_path)));
        let kept_dirs: BTreeSet<&Path> = keep.iter().flat_map(|path| path.ancestors()).collect();
        self.remove_strays(&present, &|path| {
            self.made.stat(path).is_some() || kept_dirs.contains(path)
        })?;
        let written: Vec<&Path> = (self.made.entries.iter())
            .filter(|(path, entry)| present.stat(path) != Some(entry.stat))
            .map(|(path, _)| path.as_path())
            .filter(|path| !keep.contains(path) && self.wanted.contains_key(*path))
            .collect();
        for &path in &written {
            let entry = &self.wanted[path];
            // The lock is no longer held, so a changed source may be another run's mutant.
            ensure!(
                !self.sources.contains(path)
                    || Stat::of(&entry.base.join(path)) == Some(entry.stat),
                "a pass wrote to {}, and the original has changed too; run again",
                path.display()
            );
        }
        self.copy(&written, true)?;
        let restated: Vec<_> = written
            .iter()
            .map(|path| (path.to_path_buf(), Stat::of(&self.root.join(path))))
            .collect();
        for (path, stat) in restated {
            if let Some((entry, stat)) = self.made.entries.get_mut(&path).zip(stat) {
                entry.stat = stat;
            }
        }
        Ok(())
    }

    /// The copy, less its build caches.
    fn list(&self) -> Result<Listing> {
        Listing::of(&self.root, &|dir| caches::is_never_reset(&self.root, &self.sources, dir))
    }

    fn remove_strays(&self, present: &Listing, belongs: &dyn Fn(&Path) -> bool) -> Result<()> {
        for path in present.paths().filter(|path| !belongs(path)).chain(&present.special) {
            remove(&self.root.join(path))
                .with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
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
            Kind::File if present.modified == wanted.modified => true,
            // A source may be newer than its original, which at worst costs a rebuild.
            Kind::File => {
                self.sources.contains(path)
                    && present.modified > wanted.modified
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

    fn copy(&self, paths: &[&Path], renew_sources: bool) -> Result<()> {
        // Cargo compiles the original's path into tests, so those that came along are outdated.
        let is_rust = |path: &Path| path.extension().is_some_and(|extension| extension == "rs");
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
                fs::set_permissions(&copy, Permissions::from_mode(mode | 0o700))
            }
            Kind::Link => symlink(self.link_target(path, entry)?, &copy),
            Kind::File => {
                reflink_copy::reflink_or_copy(entry.base.join(path), &copy)?;
                fs::set_permissions(&copy, Permissions::from_mode(mode))?;
                mtime::forget_bytecode(&copy);
                mtime::set(&copy, time)
            }
        }
    }

    fn link_target(&self, path: &Path, entry: &Entry) -> io::Result<PathBuf> {
        let target = fs::read_link(entry.base.join(path))?;
        Ok(links::repointed(&self.original, &self.root, path, &target))
    }
}

pub(super) fn with_headroom(needed: u64) -> u64 {
    needed + HEADROOM.min(needed)
}
