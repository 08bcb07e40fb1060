//! Deciding what of the work tree goes into a snapshot, and what is too large and is used where
//! it lies.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use walkdir::WalkDir;

use super::caches::{is_build_output, is_cargo_target};
use super::listing::{Kind, Listing};
use crate::workspace::mtime;

/// The most entries and bytes copied of one ignored file or directory, and of all together.
const EACH: (usize, u64) = (1_000, 16 << 20);
const IN_ALL: (usize, u64) = (5_000, 128 << 20);
/// A file server's clock may be ahead of ours by a little.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

pub struct Survey {
    pub wanted: Listing,
    /// The files that git does not ignore, and the directories above them.
    pub sources: BTreeSet<PathBuf>,
    /// The ignored files and directories that are not copied.
    pub large: Vec<PathBuf>,
}

impl Survey {
    /// `files` are those that git does not ignore. Of the `shared` paths, only the name is kept.
    pub fn of<'a>(
        root: &Path,
        files: impl Iterator<Item = &'a PathBuf>,
        shared: &[PathBuf],
        build_caches: bool,
    ) -> Result<Self> {
        let mut sources = BTreeSet::new();
        for file in files.filter(|file| !file.iter().any(|name| name == "node_modules")) {
            for path in file.ancestors() {
                if !sources.insert(path.to_owned()) {
                    break;
                }
            }
        }
        // A project that forgets to ignore Cargo's directory has no sources there all the same.
        let tags = sources.iter().filter(|file| file.ends_with("CACHEDIR.TAG"));
        let targets =
            tags.filter_map(|tag| tag.parent()).filter(|it| is_cargo_target(&root.join(it)));
        let targets: Vec<PathBuf> = targets.map(Path::to_owned).collect();
        sources.retain(|path| !targets.iter().any(|target| path.starts_with(target)));

        let is_shared = |path: &Path| shared.iter().any(|it| it == path);
        let is_source = |path: &Path| path.strip_prefix(root).is_ok_and(|it| sources.contains(it));
        let mut wanted = Listing::of(root, &|path| !is_source(path) || is_shared(path))?;
        let mut ignored = std::mem::take(&mut wanted.skipped);
        let files = wanted.entries.extract_if(.., |path, _| !sources.contains(path));
        ignored.extend(files.map(|(path, _)| path));
        ignored.sort();

        let (mut large, mut room) = (Vec::new(), IN_ALL);
        for path in ignored {
            let full = root.join(&path);
            let is_target = is_cargo_target(&full);
            // Git dirs are replicated, and Python's bytecode is soon made again.
            if path.ends_with(".git") || path.ends_with("__pycache__") {
                continue;
            }
            if is_shared(&full) || (is_target && !build_caches) || is_from_the_future(&full) {
                if !full.is_symlink() {
                    wanted.add_alone(root, &path);
                }
            } else if full.is_symlink() || (!is_target && fits(&full, &mut room)) {
                wanted.add_whole(root, &path, &|inner| inner.ends_with("__pycache__"))?;
            } else {
                large.push(path);
            }
        }
        // What was built while the clock was fast would seem newer than any mutant.
        let limit = mtime::now() + CLOCK_SLACK;
        for (_, entry) in wanted.entries.iter_mut().filter(|(path, _)| !sources.contains(*path)) {
            if entry.stat.modified > limit {
                entry.stat.modified = UNIX_EPOCH + CLOCK_SLACK;
            }
        }
        Ok(Self { wanted, sources, large })
    }

    /// Puts the files of another revision, checked out in `export`, in the place of the sources.
    pub fn at_revision(&mut self, export: &Path) -> Result<()> {
        let exported = Listing::of(export, &|_| false)?;
        let replaced = std::mem::replace(&mut self.sources, exported.paths().cloned().collect());
        self.sources.insert(PathBuf::new());
        let in_the_way = |path: &Path| exported.stat(path).is_some_and(|it| it.kind != Kind::Dir);
        self.large.retain(|path| !path.ancestors().any(in_the_way));
        let holders = self.large.iter().flat_map(|path| path.ancestors().skip(1));
        let holders: BTreeSet<_> = holders.map(Path::to_owned).collect();
        self.wanted.overlay(&(&replaced - &holders), exported);
        Ok(())
    }
}

fn first_entries(path: &Path) -> impl Iterator<Item = std::fs::Metadata> {
    WalkDir::new(path)
        .into_iter()
        .filter_map(|entry| entry.ok()?.path().symlink_metadata().ok())
        .take(EACH.0 + 1)
}

/// Whether `path` is small enough to be copied, in which case it uses up some of the `room`.
fn fits(path: &Path, room: &mut (usize, u64)) -> bool {
    let most = (EACH.0.min(room.0), EACH.1.min(room.1));
    let sizes = first_entries(path).take(most.0 + 1).map(|found| found.len());
    let (entries, bytes) = sizes.fold((0, 0), |(entries, bytes), size| (entries + 1, bytes + size));
    let fits = entries <= most.0 && bytes <= most.1;
    if fits {
        *room = (room.0 - entries, room.1 - bytes);
    }
    fits
}

/// A build that was made while the clock was fast would seem newer than any mutant.
fn is_from_the_future(dir: &Path) -> bool {
    let limit = mtime::now() + CLOCK_SLACK;
    is_build_output(dir)
        && first_entries(dir).any(|found| found.modified().is_ok_and(|time| time > limit))
}
