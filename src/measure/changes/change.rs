//! One changed file, as the diff and the tree show it together.

use std::path::{Path, PathBuf};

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
}

impl Change {
    pub fn of(repo: &Repo, file: ChangedFile) -> Self {
        let mut edits: Vec<_> = file.hunks.iter().flat_map(|hunk| hunk.edits()).collect();
        // The diff lacks the lines of a copied file, and of one that git was told is binary.
        if file.old.is_none() || file.binary {
            let text = file.new.as_ref().and_then(|path| read(repo, path)).unwrap_or_default();
            if !text.contains(&0) {
                let old = file.old.as_ref().and(file.blobs.as_ref());
                let old = old.and_then(|(old, _)| repo.blob(old).ok()).unwrap_or_default();
                edits = LineEdit::between(&old, &text);
            }
        }
        Self { old: file.old, new: file.new, edits }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.old.iter().chain(&self.new).map(PathBuf::as_path)
    }
}
