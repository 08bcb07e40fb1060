//! The journal: what it takes to undo the mutant that is in the work tree. It exists only while a
//! mutant may be there.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::mtime;
use super::swap::{self, Content};
use crate::model::text_file::BOM;
use crate::model::{FileEdit, sha256_hex};
use crate::repo::Repo;

const VERSION: u32 = 1;
const INDEX: &str = "journal.json";

#[derive(Serialize, Deserialize)]
struct Index {
    version: u32,
    files: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    path: PathBuf,
    mode: u32,
    pristine_sha256: String,
    mutant_sha256: String,
}

pub struct Journal {
    root: PathBuf,
    dir: PathBuf,
    files: Vec<Entry>,
}

/// What a target holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Found {
    Pristine,
    Mutant,
    /// The file is neither pristine nor the mutant, or is gone.
    Edited,
}

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Target {
    pub path: PathBuf,
    pub found: Found,
    pub pristine_copy: PathBuf,
}

impl Journal {
    /// Records the edits, on disk for certain, without making them.
    pub(super) fn write(repo: &Repo, edits: &[FileEdit]) -> Result<Self> {
        let mut journal = Self::at(repo);
        ensure!(
            !journal.dir.join(INDEX).exists(),
            "a journal is unresolved; run `truekill recover`"
        );
        let written = journal.record(edits);
        if written.is_err() {
            let _ = journal.remove();
        }
        written.with_context(|| {
            format!("cannot write the journal in {}, so no file was mutated", journal.dir.display())
        })?;
        Ok(journal)
    }

    fn record(&mut self, edits: &[FileEdit]) -> io::Result<()> {
        self.remove()?;
        fs::create_dir_all(&self.dir)?;
        let mut files = Vec::new();
        for (number, edit) in edits.iter().enumerate() {
            let mode = fs::metadata(self.root.join(&edit.path))?.mode() & 0o7777;
            write_synced(&self.slot(number, "pristine"), &edit.pristine, mode & 0o666)?;
            files.push(Entry {
                path: edit.path.clone(),
                mode,
                pristine_sha256: sha256_hex(&edit.pristine),
                mutant_sha256: sha256_hex(&edit.mutated),
            });
        }
        // The index comes last and whole: a directory without one has nothing to undo.
        let (index, draft) = (Index { version: VERSION, files }, self.dir.join("draft"));
        write_synced(&draft, &serde_json::to_vec_pretty(&index)?, 0o644)?;
        fs::rename(draft, self.dir.join(INDEX))?;
        self.dir.ancestors().take(3).for_each(sync_dir);
        self.files = index.files;
        Ok(())
    }

    pub fn read(repo: &Repo) -> Result<Option<Self>> {
        let mut journal = Self::at(repo);
        let files = match fs::read(journal.dir.join(INDEX)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Into::into).and_then(|bytes| parse(&bytes)),
        };
        journal.files = files.map_err(|cause| journal.unusable(&cause))?;
        Ok(Some(journal))
    }

    fn at(repo: &Repo) -> Self {
        Self { root: repo.root().into(), dir: repo.state_dir().join("journal"), files: Vec::new() }
    }

    fn unusable(&self, cause: &anyhow::Error) -> anyhow::Error {
        anyhow!(
            "cannot use the journal in {}: {cause}.\n  A mutant may be in the tree. Find it with \
             `git diff` and take it out, then move that directory away.",
            self.dir.display()
        )
    }

    /// Makes the edits that were recorded. Each target's own file waits in the journal meanwhile,
    /// so that it comes back with its owner, attributes and hard links, even on a full disk.
    pub(super) fn apply(&self, edits: &[FileEdit], time: SystemTime) -> Result<()> {
        for (number, (entry, edit)) in self.files.iter().zip(edits).enumerate() {
            let (target, slot) = (self.root.join(&edit.path), self.slot(number, "swap"));
            let content = Content { bytes: &edit.mutated, mode: entry.mode, time };
            let done = swap::replace(&target, &slot, &content, &|bytes| bytes == edit.pristine)
                .with_context(|| format!("cannot write the mutant to {}", edit.path.display()))?;
            ensure!(done, swap::changed_since_read(&edit.path));
            let _ = fs::rename(slot, self.slot(number, "original"));
        }
        Ok(())
    }

    pub fn targets(&self) -> Vec<Target> {
        let target = |(number, entry): (usize, &Entry)| Target {
            path: entry.path.clone(),
            found: match swap::read_regular(&self.root.join(&entry.path)).map(|b| sha256_hex(&b)) {
                Some(hash) if hash == entry.pristine_sha256 => Found::Pristine,
                Some(hash) if hash == entry.mutant_sha256 => Found::Mutant,
                _ => Found::Edited,
            },
            pristine_copy: self.slot(number, "pristine"),
        };
        self.files.iter().enumerate().map(target).collect()
    }

    pub(super) fn fresh_time(&self) -> SystemTime {
        mtime::fresh(&self.root, self.files.iter().map(|entry| entry.path.as_path()))
    }

    /// Restores every target that holds exactly the mutant, and says what each held. The journal is
    /// removed unless a target was edited.
    pub(super) fn restore(&self, time: SystemTime) -> Result<Vec<Target>> {
        let mut targets = self.targets();
        let mut failure = None;
        for (number, target) in targets.iter_mut().enumerate() {
            let file = self.root.join(&target.path);
            let _ = fs::remove_file(swap::beside(&file));
            if target.found == Found::Pristine {
                // Whoever restored the file may have kept a time from before the mutant's build.
                let _ = mtime::set(&file, time);
            } else if target.found == Found::Mutant {
                match self.restore_one(number, time) {
                    Ok(true) => {}
                    Ok(false) => target.found = Found::Edited,
                    Err(error) => failure = Some(error),
                }
            }
        }
        failure.map_or(Ok(()), Err)?;
        if targets.iter().all(|target| target.found != Found::Edited) {
            self.remove().with_context(|| format!("cannot remove {}", self.dir.display()))?;
        }
        Ok(targets)
    }

    fn restore_one(&self, number: usize, time: SystemTime) -> Result<bool> {
        let entry = &self.files[number];
        let (target, original) = (self.root.join(&entry.path), self.slot(number, "original"));
        let is_mutant = |bytes: &[u8]| sha256_hex(bytes) == entry.mutant_sha256;
        let by_original = swap::read_regular(&original)
            .filter(|bytes| !is_mutant(bytes))
            .and_then(|_| mtime::set(&original, time).ok())
            .and_then(|()| swap::swap_in(&original, &target, &is_mutant).ok());
        let done = match by_original {
            Some(done) => done,
            None => {
                let copy = self.slot(number, "pristine");
                let bytes = swap::read_regular(&copy)
                    .filter(|bytes| sha256_hex(bytes) == entry.pristine_sha256)
                    .ok_or_else(|| {
                        self.unusable(&anyhow!("its copy of {} is damaged", entry.path.display()))
                    })?;
                let content = Content { bytes: &bytes, mode: entry.mode, time };
                swap::replace(&target, &self.slot(number, "swap"), &content, &is_mutant)
                    .or_else(|_| swap::overwrite(&target, &content, &is_mutant))
                    .map_err(|error| {
                        anyhow!(
                            "cannot restore {}, which still holds a mutant: {error}.\n  Mend that, \
                             then run `truekill recover`. The pristine copy is {}",
                            entry.path.display(),
                            copy.display()
                        )
                    })?
            }
        };
        // After a power cut the journal must not be gone while the mutant is back.
        target.parent().into_iter().for_each(sync_dir);
        Ok(done)
    }

    /// Moves an unresolved journal to where no command acts on it, and returns that directory.
    pub(super) fn set_aside(self) -> Result<PathBuf> {
        let kept = self.dir.with_file_name("kept");
        let aside = kept.join(jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6fZ").to_string());
        fs::create_dir_all(&kept)
            .and_then(|()| fs::rename(&self.dir, &aside))
            .with_context(|| format!("cannot move the journal to {}", aside.display()))?;
        Ok(aside)
    }

    fn remove(&self) -> io::Result<()> {
        let _ = fs::remove_file(self.dir.join(INDEX));
        match fs::remove_dir_all(&self.dir) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    fn slot(&self, number: usize, kind: &str) -> PathBuf {
        self.dir.join(format!("{number}.{kind}"))
    }
}

fn write_synced(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let mut file = File::options().write(true).create_new(true).mode(mode | 0o600).open(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// Some file systems cannot sync a directory, which is no reason to refuse them.
fn sync_dir(dir: &Path) {
    let _ = File::open(dir).and_then(|dir| dir.sync_all());
}

fn parse(bytes: &[u8]) -> Result<Vec<Entry>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let bytes = bytes.strip_prefix(BOM).unwrap_or(bytes);
    let Versioned { version } = serde_json::from_slice(bytes)?;
    ensure!(version == VERSION, "it has version {version}, and this truekill reads {VERSION}");
    let Index { files, .. } = serde_json::from_slice(bytes)?;
    let inside = |path: &Path| path.components().all(|part| matches!(part, Component::Normal(_)));
    for Entry { path, .. } in &files {
        ensure!(inside(path), "it names {}, which is outside the work tree", path.display());
    }
    Ok(files)
}
