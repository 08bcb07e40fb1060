//! JUnit XML reports: finding those that a pass wrote.

mod trim;
mod xml;

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::BufReader;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use super::report::RunnerReport;

pub use xml::parse;

/// Whether a file in a folder of reports is one of them.
pub fn is_named_xml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml"))
}

/// Where reports are: a file, a folder of them or a glob, from the root unless it is absolute.
#[derive(Clone, Debug)]
pub struct Glob {
    text: String,
    /// The part before the first wildcard.
    base: PathBuf,
    rest: Option<GlobMatcher>,
}

impl Glob {
    pub fn new(text: &str) -> Result<Self> {
        ensure!(!text.trim().is_empty(), "junit is empty. Give the path of the reports");
        let wildcard = text.find(['*', '?', '[', '{']);
        let cut = wildcard.map_or(text.len(), |at| text[..at].rfind('/').map_or(0, |at| at + 1));
        let (base, rest) = text.split_at(cut);
        let glob = wildcard.map(|_| GlobBuilder::new(rest).literal_separator(true).build());
        let glob = glob.transpose().context("junit is not a valid glob")?;
        Ok(Self { text: text.into(), base: base.into(), rest: glob.map(|g| g.compile_matcher()) })
    }

    pub fn reached_by(&self, reach: &dyn Fn(&Path) -> PathBuf) -> Self {
        let base = if self.base.is_absolute() { reach(&self.base) } else { self.base.clone() };
        Self { base, ..self.clone() }
    }

    fn files(&self, root: &Path) -> BTreeMap<PathBuf, Stamp> {
        let base = root.join(&self.base);
        let depth = match self.rest.as_ref().map(|rest| rest.glob().glob()) {
            Some(rest) if !rest.contains("**") => rest.split('/').count(),
            _ => usize::MAX,
        };
        let matches = |path: &Path| match &self.rest {
            Some(rest) => path.strip_prefix(&base).is_ok_and(|path| rest.is_match(path)),
            None => path == base || is_named_xml(path),
        };
        let walk = WalkDir::new(&base).max_depth(depth).into_iter();
        let entries = walk.filter_entry(|entry| entry.file_name() != ".git").flatten();
        let paths = entries.map(walkdir::DirEntry::into_path).filter(|path| matches(path));
        paths.filter_map(|path| Stamp::of(&path).map(|stamp| (path, stamp))).collect()
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A file's ctime, which unlike its mtime no program can set.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    changed: Duration,
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
        let seconds = file.ctime().try_into().unwrap_or(0);
        let changed = Duration::new(seconds, file.ctime_nsec().try_into().unwrap_or(0));
        Some(Self { inode: file.ino(), changed })
    }

    /// How long until a write is sure to get a later ctime. File systems keep coarse clocks.
    fn ambiguous_for(&self) -> Duration {
        let tick = Duration::from_millis(if self.changed.subsec_nanos() == 0 { 2000 } else { 12 });
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        (self.changed + tick).saturating_sub(now).min(tick)
    }
}

/// Remembers the files that were there before a pass, so that none of them is read as its result.
pub struct Watch {
    glob: Glob,
    root: PathBuf,
    before: BTreeMap<PathBuf, Stamp>,
}

impl Watch {
    pub fn begin(glob: &Glob, root: &Path) -> Self {
        let before = glob.files(root);
        std::thread::sleep(before.values().map(Stamp::ambiguous_for).max().unwrap_or_default());
        Self { glob: glob.clone(), root: root.into(), before }
    }

    /// `None` when the pass wrote no report.
    pub fn read(self) -> Option<RunnerReport> {
        let files = self.glob.files(&self.root);
        let fresh = files.iter().filter(|(path, stamp)| self.before.get(*path) != Some(stamp));
        let read = |path: &Path| {
            let report = File::open(path).map_err(Into::into);
            report.and_then(|file| parse(BufReader::new(file))).unwrap_or_else(|error| {
                let name = path.strip_prefix(&self.root).unwrap_or(path).display();
                Some(RunnerReport::unreadable(format!("{name}: {error:#}")))
            })
        };
        fresh.filter_map(|(path, _)| read(path)).reduce(RunnerReport::and)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_file_is_waited_on_for_one_tick_of_its_file_systems_clock() {
        let wait = |seconds, nanos| {
            Stamp { inode: 1, changed: Duration::new(seconds, nanos) }.ambiguous_for().as_millis()
        };
        assert_eq!((wait(1 << 40, 0), wait(1 << 40, 1), wait(1, 0)), (2000, 12, 0));
    }
}
