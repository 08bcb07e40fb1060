//! Finds what truekill keeps in the git dir and can do without: idle copies and old archives.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::archive;
use crate::repo::Repo;
use crate::workspace::{IdleCopy, idle_copies, remove_abandoned_copies};

pub struct Surplus {
    pub copies: Vec<IdleCopy>,
    /// Each archive, and its size in bytes.
    pub archives: Vec<(PathBuf, u64)>,
}

impl Surplus {
    /// `keep` is how many of the newest archives stay. An archive being written always stays.
    pub fn find(repo: &Repo, keep: usize) -> Result<Self> {
        let old = archive::list(&repo.runs_dir())?.into_iter().skip(keep);
        let archives = (old.filter(|dir| !archive::is_being_written(dir)))
            .map(|dir| (dir.clone(), size(&dir)))
            .collect();
        Ok(Self { copies: idle_copies(repo)?, archives })
    }

    pub fn remove(self) -> Result<()> {
        self.copies.into_iter().try_for_each(IdleCopy::remove)?;
        remove_abandoned_copies();
        self.archives.iter().try_for_each(|(dir, _)| {
            fs::remove_dir_all(dir).with_context(|| format!("cannot remove {}", dir.display()))
        })
    }
}

fn size(dir: &Path) -> u64 {
    let files =
        walkdir::WalkDir::new(dir).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    files.filter(|file| file.is_file()).map(|file| file.len()).sum()
}
