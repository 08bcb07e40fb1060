//! Whether a clone of the repository would have a file that a page cites.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;

use super::citation::Citation;
use crate::archive::EVENTS;
use crate::repo::Repo;

const MISSING: &str = "does not exist";
const OUTSIDE: &str = "is outside the repository. Put the file in it";
const NOT_KEPT: &str = "would not be in a clone: git ignores it, or it is an empty folder";
const OF_ONE_MACHINE: &str =
    "is a path of one machine. Put the file in the repository, and cite it by a relative path";

/// The files that a commit of the work tree would hold.
pub struct Files<'a> {
    root: &'a Path,
    kept: BTreeSet<PathBuf>,
}

impl<'a> Files<'a> {
    pub fn of(repo: &'a Repo) -> Result<Self> {
        Ok(Self { root: repo.root(), kept: repo.files()?.0.into_iter().collect() })
    }

    /// The directory of every archive among these files.
    pub fn archives(&self) -> impl Iterator<Item = PathBuf> {
        let events = self.kept.iter().filter(|file| file.ends_with(EVENTS));
        events.filter_map(|file| Some(self.root.join(file.parent()?)))
    }

    /// Why a reader could not open what is cited. `folders` are the page's and the slice's.
    pub fn fault(&self, cited: &Citation, folders: [&Path; 2]) -> Option<&'static str> {
        let path = Path::new(&cited.path);
        let top = Path::new("");
        let (path, from) = match path.strip_prefix("/") {
            // GitHub and GitLab resolve a link that begins with `/` from the root of the
            // repository.
            Ok(rest) if cited.is_link && self.root.join(rest).exists() => (rest, vec![top]),
            _ if cited.path.starts_with(['/', '~']) || path.starts_with("file:") => {
                return Some(OF_ONE_MACHINE);
            }
            _ if cited.is_link => (path, vec![folders[0]]),
            _ => (path, vec![folders[0], folders[1], top]),
        };
        let faults: Vec<_> = from.iter().map(|dir| self.unreachable(&dir.join(path))).collect();
        let by_name = |file: &PathBuf| file.ends_with(path) && self.unreachable(file).is_none();
        let bare = !cited.is_link && !cited.path.contains('/');
        if faults.contains(&None) || (bare && self.kept.iter().any(by_name)) {
            return None;
        }
        faults.into_iter().flatten().find(|fault| *fault != MISSING).or(Some(MISSING))
    }

    /// Why a clone would lack this file or folder. The path is relative to the root.
    pub fn unreachable(&self, path: &Path) -> Option<&'static str> {
        let depth = |depth: usize, part| match part {
            Component::ParentDir => depth.checked_sub(1),
            Component::CurDir => Some(depth),
            _ => Some(depth + 1),
        };
        if path.components().try_fold(0, depth).is_none() {
            return Some(OUTSIDE);
        }
        let Ok(real) = self.root.join(path).canonicalize() else { return Some(MISSING) };
        let Ok(real) = real.strip_prefix(self.root) else { return Some(OUTSIDE) };
        let first = self.kept.range(real.to_owned()..).next();
        (!first.is_some_and(|file| file.starts_with(real))).then_some(NOT_KEPT)
    }
}
