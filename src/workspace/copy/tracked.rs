//! The files of a copy, and undoing what passes write to them at the cost of what was written.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::process::ChangedDirs;
use crate::workspace::private::caches::Caches;
use crate::workspace::private::files::{remove, rewrite, set_mode};
use crate::workspace::private::listing::{Kind, Listing, Stat};
use crate::workspace::private::sync::Mirror;

pub struct Tracked {
    mirror: Mirror,
    caches: Caches,
    root_mode: u32,
    /// By directory, its entries as they should stay. Caches are left out.
    made: HashMap<PathBuf, BTreeMap<OsString, Stat>>,
    /// Directories that contain a new directory which holds a cache and is not watched.
    unwatched: BTreeSet<PathBuf>,
    /// `None` where the kernel will not watch so many directories. Each reset then reads them all.
    changes: Option<ChangedDirs>,
}

impl Tracked {
    /// Takes the copy as it is now for its clean state.
    pub fn new(mirror: Mirror, caches: Caches) -> Result<Self> {
        let root = caches.root.clone();
        let is_unwanted =
            |dir: &Path| dir.strip_prefix(&root).is_ok_and(|it| !mirror.wanted.contains_key(it));
        let listing =
            Listing::of(&root, &|dir| caches.is_cache(dir, true, &[dir]) || is_unwanted(dir))?;
        let mut tracked = Self {
            root_mode: Stat::of(&root).map_or(0o700, |found| found.mode),
            made: HashMap::from([(PathBuf::new(), BTreeMap::new())]),
            unwatched: BTreeSet::new(),
            changes: ChangedDirs::new().ok(),
            mirror,
            caches,
        };
        tracked.watch(Path::new(""));
        for (path, entry) in &listing.entries {
            let is_cache = entry.stat.kind == Kind::File
                && tracked.caches.is_cache(&root.join(path), false, &[&root.join(path)]);
            if !is_cache && tracked.mirror.wanted.contains_key(path) {
                tracked.note(path, entry.stat);
            }
        }
        tracked.undo_in(tracked.made.keys().cloned().collect(), true)?;
        Ok(tracked)
    }

    fn root(&self) -> &Path {
        &self.caches.root
    }

    fn watch(&mut self, dir: &Path) {
        self.changes.take_if(|changes| changes.watch(&self.caches.root, dir).is_err());
    }

    fn note(&mut self, path: &Path, stat: Stat) {
        if let Some((dir, name)) = path.parent().zip(path.file_name()) {
            self.made.entry(dir.into()).or_default().insert(name.into(), stat);
        }
        if stat.kind == Kind::Dir {
            self.made.entry(path.into()).or_default();
            self.watch(path);
        }
    }

    /// Whether anything may have been written since the last reset, even if it was undone.
    pub fn is_dirty(&self) -> bool {
        self.changes.as_ref().is_none_or(ChangedDirs::any)
    }

    /// Whether anything was written and not undone by whoever wrote it.
    pub fn has_leftovers(&self) -> bool {
        let differs = |(dir, made): (&PathBuf, &BTreeMap<OsString, Stat>)| {
            let full = self.root().join(dir);
            let mut names =
                fs::read_dir(&full).into_iter().flatten().flatten().map(|it| it.file_name());
            let is_cache = |path: PathBuf| self.caches.is_cache(&path, path.is_dir(), &[&path]);
            names.any(|name| !made.contains_key(&name) && !is_cache(full.join(&name)))
                || made.iter().any(|(name, stat)| Stat::of(&full.join(name)) != Some(*stat))
        };
        self.is_dirty() && self.made.iter().any(differs)
    }

    pub fn reset(&mut self, keep_caches: bool) -> Result<()> {
        let changed = self.changes.as_mut().and_then(ChangedDirs::take).filter(|_| keep_caches);
        let mut dirs = changed.unwrap_or_else(|| self.made.keys().cloned().collect());
        dirs.append(&mut self.unwatched);
        self.undo_in(dirs, keep_caches)
    }

    /// Parents come first, so no link that a pass has put in a directory's place is followed.
    fn undo_in(&mut self, dirs: BTreeSet<PathBuf>, keep_caches: bool) -> Result<()> {
        for dir in dirs {
            let undone = self.undo_one(&dir, keep_caches);
            undone.with_context(|| format!("cannot reset {}", self.root().join(&dir).display()))?;
        }
        self.changes.as_mut().map(ChangedDirs::take);
        Ok(())
    }

    fn undo_one(&mut self, dir: &Path, keep_caches: bool) -> Result<()> {
        let (full, mut leftovers) = (self.root().join(dir), Vec::new());
        if dir.as_os_str().is_empty() && Stat::of(&full).is_some_and(|it| it.mode != self.root_mode)
        {
            set_mode(&full, self.root_mode)?;
        }
        let Some(made) = self.made.get(dir) else { return Ok(()) };
        for entry in fs::read_dir(&full)? {
            let entry = entry?;
            let path = entry.path();
            if made.contains_key(&entry.file_name()) {
                continue;
            } else if !keep_caches {
                leftovers.push(path);
            } else if self.caches.sift(&path, &path, &mut leftovers) {
                self.unwatched.insert(dir.into());
            }
        }
        let is_written =
            |(name, stat): &(&OsString, &Stat)| Stat::of(&full.join(name)) != Some(**stat);
        let mut written: Vec<_> =
            made.iter().filter(is_written).map(|(name, _)| dir.join(name)).collect();
        leftovers.extend(written.iter().map(|path| self.root().join(path)));
        leftovers.iter().try_for_each(|path| remove(path))?;
        let mut next = 0;
        while let Some(path) = written.get(next).cloned() {
            written.extend(
                self.made.get(&path).into_iter().flatten().map(|(name, _)| path.join(name)),
            );
            next += 1;
        }
        self.watch(dir);
        if !written.is_empty() {
            self.mirror.copy(&Vec::from_iter(written.iter().map(PathBuf::as_path)), true)?;
            written.iter().for_each(|path| self.restat(path));
        }
        Ok(())
    }

    fn restat(&mut self, path: &Path) {
        if let Some(stat) = Stat::of(&self.root().join(path)) {
            self.note(path, stat);
        }
    }

    /// Writes a file that resets will leave.
    pub fn write(&mut self, path: &Path, bytes: &[u8], time: SystemTime) -> Result<()> {
        let file = self.root().join(path);
        rewrite(&file, bytes, time).with_context(|| format!("cannot write {}", file.display()))?;
        self.restat(path);
        Ok(())
    }
}
