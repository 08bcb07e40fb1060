//! What a diff means for a score: which lines changed, and which tests it may have weakened.

mod change;
mod fit;
mod risk;
mod unmutated;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::tree::left_behind;
use super::{Setup, TreeState};
use crate::model::{Position, Span, sha256_hex};
use crate::mutant::generated::{Family, Mutant};
use crate::mutant::{ChangedFile, changed_files};
use crate::repo::{OldFile, Repo};

pub use change::Change;
pub use risk::Risk;
pub use unmutated::unmutated;

#[derive(Clone, Debug)]
pub enum DiffSource {
    Since(String),
    /// A diff, and the folder that the user is in, from the root.
    Given(Vec<u8>, PathBuf),
}

pub struct Changes {
    repo: Repo,
    /// `None` for a diff that was given.
    merge_base: Option<String>,
    /// The merge base, or a hash of the diff that was given.
    pub since: String,
    pub files: Vec<Change>,
    /// Indices into `files`, by the path after the change.
    index: HashMap<PathBuf, usize>,
}

/// A diff from either source, with its paths relative to the root. See [`Changes`] for the fields.
struct Diff {
    merge_base: Option<String>,
    since: String,
    files: Vec<ChangedFile>,
}

impl Diff {
    fn since(repo: &Repo, revision: &str) -> Result<Self> {
        let base = repo.merge_base(revision)?;
        let files = Self::parse(&repo.diff_since(&base)?)?;
        Ok(Self { merge_base: Some(base.clone()), since: base, files })
    }

    fn given(repo: &Repo, diff: &[u8], here: &Path) -> Result<Self> {
        let files = fit::fit(repo, here, &Self::parse(diff)?)?;
        Ok(Self { merge_base: None, since: format!("diff {:.12}", sha256_hex(diff)), files })
    }

    fn parse(diff: &[u8]) -> Result<Vec<ChangedFile>> {
        changed_files(diff).context("cannot read the diff")
    }
}

/// Drops the new files that earlier runs wrote, such as archives. They are no part of the change.
fn without_run_output(setup: &Setup, mut files: Vec<ChangedFile>) -> Vec<ChangedFile> {
    let mut is_left_behind = left_behind(&setup.repo, setup.junit.as_deref());
    files.retain(|file| match (&file.old, &file.new) {
        (None, Some(added)) => !is_left_behind(added),
        _ => true,
    });
    files
}

fn index_by_new_path(files: &[Change]) -> HashMap<PathBuf, usize> {
    files.iter().enumerate().filter_map(|(at, file)| Some((file.new.clone()?, at))).collect()
}

/// Identifies a generated mutant by its place and its change. A mutant's name cannot do that across
/// trees, since it changes with the name of the file or the function.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MutantKey {
    path: PathBuf,
    /// The line and column of each end.
    ends: [(u32, u32); 2],
    family: Family,
    replacement: String,
}

impl MutantKey {
    pub fn of(path: &Path, mutant: &Mutant) -> Self {
        let ends =
            [mutant.span.start, mutant.span.end].map(|Position { line, column }| (line, column));
        Self {
            path: path.into(),
            ends,
            family: mutant.family,
            replacement: mutant.replacement.clone(),
        }
    }
}

impl Changes {
    pub fn read(setup: &Setup, source: &DiffSource) -> Result<Self> {
        let repo = &setup.repo;
        let Diff { merge_base, since, files } = match source {
            DiffSource::Since(revision) => Diff::since(repo, revision)?,
            DiffSource::Given(diff, here) => Diff::given(repo, diff, here)?,
        };
        let files: Vec<Change> = without_run_output(setup, files)
            .into_iter()
            .map(|file| Change::of(repo, file))
            .collect();
        let index = index_by_new_path(&files);
        Ok(Self { repo: repo.clone(), merge_base, since, files, index })
    }

    fn text(&self, path: &Path) -> Option<Vec<u8>> {
        read(&self.repo, path)
    }

    fn of(&self, path: &Path) -> Option<&Change> {
        Some(&self.files[*self.index.get(path)?])
    }

    pub fn touches(&self, path: &Path) -> bool {
        self.of(path).is_some()
    }

    pub fn adds(&self, path: &Path) -> bool {
        self.of(path).is_some_and(|change| change.old.is_none())
    }

    pub fn alters(&self, path: &Path, Span { start, end }: Span) -> bool {
        // The end is exclusive.
        let last = if end.column == 1 && end.line > start.line { end.line - 1 } else { end.line };
        self.of(path).is_some_and(|change| change.old.is_none() || change.alters(start.line, last))
    }

    /// Where a mutant stood before the change. `None` if it is on a changed line.
    pub fn at_base(&self, path: &Path, mutant: &Mutant) -> Option<MutantKey> {
        if self.alters(path, mutant.span) {
            return None;
        }
        let mut place = MutantKey::of(path, mutant);
        if let Some(change) = self.of(path) {
            let (first, old) = (mutant.span.start.line, change.old_line(mutant.span.start.line));
            place.ends = place.ends.map(|(line, column)| (line - first + old, column));
            place.path = change.old.clone()?;
        }
        Some(place)
    }

    /// The merge base, or else a commit of the tree with the given diff undone.
    pub fn base_commit(&self, tree: &TreeState) -> Result<String> {
        if let Some(commit) = &self.merge_base {
            return Ok(commit.clone());
        }
        let (repo, mut old) = (&self.repo, Vec::new());
        for (path, change) in self.files.iter().filter_map(|it| Some((it.old.as_deref()?, it))) {
            let shown = path.display();
            anyhow::ensure!(
                !repo.root().join(path).is_dir(),
                "{shown} is a submodule. Use --since"
            );
            old.push(OldFile { path, mode: change.old_mode(repo), bytes: change.old_text(repo)? });
        }
        let added: Vec<_> = self.files.iter().filter_map(|change| change.new.as_deref()).collect();
        repo.commit_earlier(&tree.record.dirty, &added, &old)
    }
}

/// A working file as git sees it, which for a link is where it points.
fn read(repo: &Repo, path: &Path) -> Option<Vec<u8>> {
    let file = repo.root().join(path);
    let target = fs::read_link(&file).map(|target| target.into_os_string().into_encoded_bytes());
    target.or_else(|_| fs::read(file)).ok()
}
