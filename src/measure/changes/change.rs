//! One changed file, as the diff and the tree show it together.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::read;
use crate::mutant::{ChangedFile, LineEdit};
use crate::repo::Repo;

pub struct Change {
    /// `None` for a new file.
    pub old: Option<PathBuf>,
    /// `None` for a deleted file.
    pub new: Option<PathBuf>,
    /// In order.
    pub edits: Vec<LineEdit>,
    /// Set for a binary file: git's id of the old contents, if the diff gives one. The diff lacks
    /// the lines, so nothing else leads to those contents.
    binary: Option<Option<String>>,
    old_mode: Option<String>,
}

impl Change {
    pub fn of(repo: &Repo, file: ChangedFile) -> Self {
        let edits = file.hunks.iter().flat_map(|hunk| hunk.edits()).collect();
        let ChangedFile { old, new, blobs, binary, old_mode, .. } = file;
        let binary = binary.then(|| blobs.map(|(old, _)| old));
        let mut change = Self { old, new, edits, binary, old_mode };
        // The diff lacks the lines of a copied file, and of one that git was told is binary.
        if change.old.is_none() || change.binary.is_some() {
            let text = change.new_text(repo);
            if !text.contains(&0) {
                change.edits = LineEdit::between(&change.old_text(repo).unwrap_or_default(), &text);
            }
        }
        change
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.old.iter().chain(&self.new).map(PathBuf::as_path)
    }

    fn new_text(&self, repo: &Repo) -> Vec<u8> {
        self.new.as_ref().and_then(|path| read(repo, path)).unwrap_or_default()
    }

    /// The file's contents before the change. Empty for a new file.
    pub fn old_text(&self, repo: &Repo) -> Result<Vec<u8>> {
        let Some(path) = &self.old else { return Ok(Vec::new()) };
        let Some(id) = &self.binary else {
            return Ok(LineEdit::undo(&self.edits, &self.new_text(repo)));
        };
        id.as_ref().and_then(|id| repo.blob(id).ok()).with_context(|| {
            format!("the diff does not say what {} held before. Use --since", path.display())
        })
    }

    /// The file's mode before the change, as git writes it.
    pub fn old_mode(&self, repo: &Repo) -> &str {
        let now = self.new.as_ref().and_then(|it| repo.root().join(it).symlink_metadata().ok());
        self.old_mode.as_deref().unwrap_or(match now {
            Some(file) if file.is_symlink() => "120000",
            Some(file) if file.permissions().mode() & 0o100 != 0 => "100755",
            _ => "100644",
        })
    }

    /// Whether a line in `first..=last` is new, or one was removed between them. Lines count from
    /// 1.
    pub fn alters(&self, first: u32, last: u32) -> bool {
        let next = self.edits.partition_point(|edit| edit.added.end < first as usize);
        self.edits.get(next).is_some_and(|edit| edit.added.start < last as usize)
    }

    /// The number that an unchanged line had before the change.
    pub fn old_line(&self, line: u32) -> u32 {
        let above = self.edits.iter().take_while(|edit| edit.added.end < line as usize);
        above.fold(line, |line, edit| line + edit.removed.len() as u32 - edit.added.len() as u32)
    }
}
