//! What a directory tree holds, in enough detail to see a change without reading the files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;

use crate::process::check_interrupt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Dir,
    File,
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: Kind,
    pub mode: u32,
    pub size: u64,
    pub modified: SystemTime,
    /// The inode and its ctime, which no program can set back.
    version: (u64, i64, i64),
}

impl Stat {
    /// `None` also for sockets, pipes and devices, which are not copied.
    pub fn of(path: &Path) -> Option<Self> {
        Self::from(&fs::symlink_metadata(path).ok()?)
    }

    /// Whether this file was last changed, in bytes or in any other way, after `other` was.
    pub fn changed_after(&self, other: &Self) -> bool {
        (self.version.1, self.version.2) > (other.version.1, other.version.2)
    }

    fn from(metadata: &Metadata) -> Option<Self> {
        let mode = metadata.mode() & 0o7777;
        if metadata.is_dir() {
            // A directory's contents have their own entries, so its size and times are left out.
            return Some(Self {
                kind: Kind::Dir,
                mode,
                size: 0,
                modified: UNIX_EPOCH,
                version: (metadata.ino(), 0, 0),
            });
        }
        let link = metadata.is_symlink().then_some(Kind::Link);
        Some(Self {
            kind: link.or(metadata.is_file().then_some(Kind::File))?,
            mode,
            size: metadata.len(),
            modified: metadata.modified().ok()?,
            version: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    /// The directory that the entry's path is relative to.
    pub base: Arc<Path>,
    pub stat: Stat,
}

/// A tree's entries, sorted by path, so a directory comes before what it holds.
#[derive(Default)]
pub struct Listing {
    pub entries: BTreeMap<PathBuf, Entry>,
    /// The directories and links that were left out.
    pub skipped: Vec<PathBuf>,
    /// Sockets, pipes and devices.
    pub special: Vec<PathBuf>,
}

impl Listing {
    /// Everything under `base` but the directories and links that `skip` picks.
    pub fn of(base: &Path, skip: &dyn Fn(&Path) -> bool) -> Result<Self> {
        let mut listing = Self::default();
        listing.add(base, Path::new(""), skip)?;
        Ok(listing)
    }

    /// Adds what is in the directory `start`.
    pub fn add(&mut self, base: &Path, start: &Path, skip: &dyn Fn(&Path) -> bool) -> Result<()> {
        let shared: Arc<Path> = base.into();
        // A directory that cannot be read, such as a container's volume, is no use to the suite.
        let _unreadable = walk(base, start, &mut |path, metadata| {
            match Stat::from(&metadata) {
                // A `.git` file or link leads to a git dir that must not be shared.
                Some(stat) if stat.kind != Kind::Dir && path.ends_with(".git") => {}
                None => self.special.push(path.into()),
                Some(stat) if stat.kind != Kind::File && skip(&base.join(path)) => {
                    self.skipped.push(path.into());
                }
                Some(stat) => {
                    self.entries.insert(path.into(), Entry { base: Arc::clone(&shared), stat });
                    return true;
                }
            }
            false
        })?;
        Ok(())
    }

    /// Adds one entry, and all that is in it.
    pub fn add_whole(
        &mut self,
        base: &Path,
        path: &Path,
        skip: &dyn Fn(&Path) -> bool,
    ) -> Result<()> {
        let is_dir = self.add_alone(base, path) == Some(Kind::Dir);
        if is_dir { self.add(base, path, skip) } else { Ok(()) }
    }

    /// Adds one entry, and nothing that is in it.
    pub fn add_alone(&mut self, base: &Path, path: &Path) -> Option<Kind> {
        let stat = Stat::of(&base.join(path))?;
        self.entries.insert(path.into(), Entry { base: base.into(), stat });
        Some(stat.kind)
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.entries.keys()
    }

    pub fn stat(&self, path: &Path) -> Option<Stat> {
        self.entries.get(path).map(|entry| entry.stat)
    }

    /// Replaces the `replaced` paths with `other`. A directory stays if it holds other entries.
    pub fn overlay(&mut self, replaced: &BTreeSet<PathBuf>, other: Self) {
        let in_the_way = |dir: &Path| other.stat(dir).is_some_and(|stat| stat.kind != Kind::Dir);
        let staying = self
            .paths()
            .filter(|path| !replaced.contains(*path) && !path.ancestors().any(in_the_way));
        let needed: BTreeSet<PathBuf> =
            staying.flat_map(|path| path.ancestors()).map(Path::to_owned).collect();
        self.entries.retain(|path, _| needed.contains(path));
        self.entries.extend(other.entries);
    }
}

/// Visits what is in the directory `start`, by its path from `base`, and enters each directory for
/// which `visit` says so. Follows no link. Returns the directories that could not be read.
pub fn walk(
    base: &Path,
    start: &Path,
    visit: &mut dyn FnMut(&Path, Metadata) -> bool,
) -> Result<Vec<(PathBuf, io::Error)>> {
    let (mut waiting, mut unreadable) = (vec![start.to_owned()], Vec::new());
    while let Some(dir) = waiting.pop() {
        check_interrupt()?;
        let full = base.join(&dir);
        let entries = fs::read_dir(&full).map_err(|error| unreadable.push((full, error)));
        for found in entries.into_iter().flatten().flatten() {
            // The entry may have gone since it was listed.
            let Ok(metadata) = found.metadata() else { continue };
            let (path, is_dir) = (dir.join(found.file_name()), metadata.is_dir());
            if visit(&path, metadata) && is_dir {
                waiting.push(path);
            }
        }
    }
    Ok(unreadable)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::fixture::Fixture;
    use crate::workspace::private::tests::sources;

    #[test]
    fn only_directories_and_links_are_skipped_and_a_git_file_is_never_listed() {
        let files = ["in/a.skip", "in/d.skip/a", "in/sub/.git", "in/clone/.git/HEAD"];
        let fixture = Fixture::without_git(&files.map(|path| (path, "")));
        std::os::unix::fs::symlink("sub", fixture.path("in/link.skip")).unwrap();
        let skip = |path: &Path| path.extension().is_some_and(|extension| extension == "skip");
        let mut listing = Listing::of(&fixture.path("in"), &skip).unwrap();
        let listed = ["a.skip", "clone", "clone/.git", "clone/.git/HEAD", "sub"];
        assert_eq!(Vec::from_iter(listing.paths()), listed.map(Path::new));
        listing.skipped.sort();
        assert_eq!(listing.skipped, ["d.skip", "link.skip"].map(Path::new));
    }

    #[test]
    fn an_overlay_keeps_what_is_ignored_unless_a_file_takes_its_directorys_place() {
        let now = ["now/d/ignored", "now/d/added", "now/e/ignored", "now/f/added", "now/g/ignored"];
        let files = [&now[..], &["then/e", "then/g/old"]].concat();
        let fixture = Fixture::without_git(&Vec::from_iter(files.iter().map(|path| (*path, ""))));
        let list = |dir| Listing::of(&fixture.path(dir), &|_| false).unwrap();
        let mut listing = list("now");
        listing.overlay(&sources(&["d/added", "f/added"]), list("then"));
        let expected = ["d", "d/ignored", "e", "g", "g/ignored", "g/old"];
        assert_eq!(Vec::from_iter(listing.paths()), expected.map(Path::new));
    }
}
