//! The upper layer of one overlay, which holds just what passes have written under its directory.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::model::sha256_hex;
use crate::process::{Overlay, is_opaque};
use crate::workspace::private::caches::Caches;
use crate::workspace::private::files::{make_empty, remove, set_mode};
use crate::workspace::private::listing::{Kind, Stat};

pub struct Layer {
    /// Where the overlay is mounted.
    pub at: PathBuf,
    pub dir: PathBuf,
    pub upper: PathBuf,
    /// The upper layer of the controls, if this is a mutant's layer on top of it.
    trunk: Option<PathBuf>,
    lower: PathBuf,
    /// The paths at which the real `at` shows through `lower`.
    shown: Vec<PathBuf>,
    pub mode: u32,
    /// The files that truekill itself has written, as it left them.
    pub placed: BTreeMap<PathBuf, Stat>,
}

/// Which of the build caches in a layer are left in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    AllCaches,
    /// The caches under which the lower layers have not changed since they were written.
    CurrentCaches,
    NoCache,
}

impl Layer {
    /// A layer over `lower`, kept in a directory of its own in `job_dir`.
    pub fn open(job_dir: &Path, at: &Path, lower: &Path, shown: &[PathBuf]) -> io::Result<Self> {
        let dir = job_dir.join(&sha256_hex(at.as_os_str().as_bytes())[..12]);
        let upper = dir.join("upper");
        fs::create_dir_all(&upper)?;
        let mode = Stat::of(at).map_or(0, |found| found.mode) | 0o700;
        let (at, lower, shown) = (at.into(), lower.into(), shown.into());
        Ok(Self { at, dir, upper, trunk: None, lower, shown, mode, placed: BTreeMap::new() })
    }

    /// An empty layer on top of this one, kept in `dir`.
    pub fn branch(&self, dir: &Path) -> io::Result<Self> {
        let layer = Self::open(dir, &self.at, &self.lower, &self.shown)?;
        Ok(Self { trunk: Some(self.upper.clone()), ..layer })
    }

    /// Prepares the layer for a mount. It must not be mounted yet.
    pub fn overlay(&self) -> io::Result<Overlay> {
        let (work, spare) = (self.dir.join("work"), self.dir.join("real"));
        make_empty(&work)?;
        fs::create_dir_all(&spare)?;
        // A real directory that holds the trunk can only show from beneath.
        let holds_trunk = self.trunk.as_ref().is_some_and(|trunk| trunk.starts_with(&self.lower));
        let lower = self.trunk.iter().chain((!holds_trunk).then_some(&self.lower));
        Ok(Overlay {
            at: self.at.clone().into(),
            lower: lower.map(Into::into).collect(),
            beneath: (holds_trunk || !self.shown.is_empty())
                .then(|| (self.at.clone().into(), spare.into())),
            upper: self.upper.clone().into(),
            work: work.into(),
        })
    }

    /// The file on disk that the overlay shows at `inner` if this layer has none.
    pub fn below(&self, inner: &Path) -> Option<(PathBuf, Stat)> {
        let found = |base: &Path| Some((base.join(inner), Stat::of(&base.join(inner))?));
        let shows = || self.shown.iter().any(|shown| inner.starts_with(shown));
        let mut layers = self.trunk.iter().chain([&self.lower]);
        layers.find_map(|dir| found(dir)).or_else(|| found(&self.at).filter(|_| shows()))
    }

    /// What on disk makes the overlay differ from the layers below, caches and placed files apart.
    pub fn leftovers(&self, caches: &Caches, keep: Keep) -> Vec<PathBuf> {
        let mut leftovers = Vec::new();
        if Stat::of(&self.upper).is_none_or(|found| found.mode != self.mode) {
            leftovers.push(self.upper.clone());
            // With any other mode, it may not even be readable.
            let _ = set_mode(&self.upper, self.mode);
        }
        self.look(Path::new(""), caches, keep, &mut leftovers);
        leftovers
    }

    fn look(&self, dir: &Path, caches: &Caches, keep: Keep, leftovers: &mut Vec<PathBuf>) {
        for entry in fs::read_dir(self.upper.join(dir)).into_iter().flatten().flatten() {
            let (inner, on_disk) = (dir.join(entry.file_name()), entry.path());
            let path = self.at.join(&inner);
            // A whiteout has no `Stat`.
            let stays = match (Stat::of(&on_disk), self.below(&inner)) {
                (Some(stat), _) if self.placed.get(&inner) == Some(&stat) => true,
                (Some(_), None) if keep != Keep::NoCache => {
                    caches.sift(&path, &on_disk, leftovers);
                    true
                }
                (Some(stat), Some((lower, old)))
                    if (stat.kind, stat.mode) == (old.kind, old.mode) =>
                {
                    let is_dir = stat.kind == Kind::Dir;
                    if is_dir && is_opaque(&on_disk) {
                        false
                    } else if caches.is_cache(&path, is_dir, &[&on_disk, &lower]) {
                        keep == Keep::AllCaches
                            || (keep == Keep::CurrentCaches && !self.is_outdated(&on_disk))
                    } else {
                        if is_dir {
                            self.look(&inner, caches, keep, leftovers);
                        }
                        is_dir
                    }
                }
                _ => false,
            };
            if !stays {
                leftovers.push(on_disk);
            }
        }
    }

    /// Whether the user has since built over a file that this cache hides.
    fn is_outdated(&self, cache: &Path) -> bool {
        WalkDir::new(cache).into_iter().flatten().any(|entry| {
            let below = entry.path().strip_prefix(&self.upper).ok().and_then(|it| self.below(it));
            below
                .zip(Stat::of(entry.path()))
                .is_some_and(|((_, old), ours)| old.changed_after(&ours))
        })
    }

    /// Removes these leftovers through the overlay at `mounted`, if none hides a file below. Only
    /// this layer's entries are removed, so nothing that is mounted on the overlay can be reached.
    pub fn remove_new(&self, leftovers: &[PathBuf], mounted: &Path) -> bool {
        let inner = |path: &Path| path.strip_prefix(&self.upper).unwrap_or(path).to_owned();
        let remove = |entry: Result<walkdir::DirEntry, walkdir::Error>| {
            let entry = entry?;
            let path = mounted.join(inner(entry.path()));
            if entry.file_type().is_dir() { fs::remove_dir(path) } else { fs::remove_file(path) }
        };
        let entries = |path| WalkDir::new(path).follow_root_links(false).contents_first(true);
        leftovers.iter().all(|path| self.below(&inner(path)).is_none())
            && leftovers.iter().flat_map(entries).try_for_each(remove).is_ok()
    }

    /// Removes these leftovers. The layer must not be mounted. Returns the files that had been
    /// given another time, from which a kept build may have been made.
    pub fn clear(&self, leftovers: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
        let mut rewritten = Vec::new();
        for leftover in leftovers.iter().filter(|path| **path != self.upper) {
            let files = WalkDir::new(leftover).follow_root_links(false).into_iter();
            let has_twin = |entry: &walkdir::DirEntry| {
                let inner = entry.path().strip_prefix(&self.upper).unwrap_or(entry.path());
                let Some((_, old)) = self.below(inner) else { return false };
                if old.kind == Kind::File
                    && Stat::of(entry.path()).is_some_and(|new| new.modified != old.modified)
                {
                    rewritten.push(inner.to_owned());
                }
                true
            };
            files.filter_entry(has_twin).for_each(drop);
            remove(leftover)?;
        }
        Ok(rewritten)
    }
}
