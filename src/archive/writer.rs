//! Writes a new archive. It stays readable at whatever point the writer is killed.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::chain::Binding;
use super::event::{Event, LogRef, Start};
use super::line::Link;
use super::{EVENTS, LOGS, carry, log};
use crate::model::Refusal;

/// Git files that override the rules of whichever repository the archive is committed to.
const GIT_RULES: [(&str, &str); 2] = [
    GIT_ATTRIBUTES,
    (".gitignore", "!.git*\n!events.jsonl\n!chains/\n!chains/*/\n!logs/\n!*.gz\n"),
];
pub(super) const GIT_ATTRIBUTES: (&str, &str) =
    (".gitattributes", "* -text -filter -ident -working-tree-encoding\n");

#[derive(Clone, Debug)]
pub enum Destination {
    /// A new directory in this one, named for the time.
    Under(PathBuf),
    /// This directory, which must not exist.
    Exactly(PathBuf),
}

impl Destination {
    /// Refuses at once a directory that `Writer::create` would refuse later.
    pub fn exactly(dir: PathBuf) -> Result<Self> {
        ensure!(dir.symlink_metadata().is_err(), taken(&dir));
        Ok(Self::Exactly(dir))
    }
}

#[derive(Debug)]
pub struct Writer {
    dir: PathBuf,
    file: File,
    link: Link,
    /// Where the last whole line ends.
    length: u64,
    closed: bool,
}

#[derive(Serialize)]
struct Opening<'a> {
    event: &'static str,
    #[serde(flatten)]
    start: &'a Start,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    carries: Vec<Binding>,
}

impl Writer {
    /// Opens a chain with `start`, after copying in every chain of the archives in `carry`.
    pub fn create(to: &Destination, start: &Start, carry: &[PathBuf]) -> Result<Self> {
        let parent = match to {
            Destination::Under(parent) => parent,
            Destination::Exactly(dir) if dir.symlink_metadata().is_ok() => bail!(taken(dir)),
            Destination::Exactly(dir) => {
                dir.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."))
            }
        };
        let unwritable = || format!("cannot create an archive in {}", parent.display());
        // The archive is created under a hidden name, so that no reader sees it without its first
        // event.
        let draft = fs::create_dir_all(parent)
            .and_then(|()| tempfile::Builder::new().prefix(".truekill-").tempdir_in(parent))
            .with_context(unwritable)?;
        let file = lay_out(draft.path()).with_context(unwritable)?;
        let carries = carry::carry(carry, draft.path())?;
        let dir = draft.path().to_owned();
        let mut writer = Self { dir, file, link: Link::ORIGIN, length: 0, closed: false };
        writer.write(&Opening { event: "start", start, carries }).with_context(unwritable)?;
        writer.dir = publish(draft.path(), to, start)?;
        let _ = draft.keep();
        Ok(writer)
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Writes the event without buffering. Only `End` is synced to the disk.
    pub fn append(&mut self, event: &Event) -> Result<()> {
        ensure!(!self.closed, "the archive {} is closed", self.dir.display());
        let mut written = self.write(event);
        if written.is_ok() && matches!(event, Event::End(_)) {
            self.closed = true;
            written = self.file.sync_all();
        }
        written.with_context(|| format!("cannot write to {}", self.dir.join(EVENTS).display()))
    }

    /// Keeps raw output for an event to cite.
    pub fn log(&mut self, bytes: &[u8]) -> Result<LogRef> {
        log::store(&self.dir, bytes)
    }

    fn write(&mut self, object: &impl Serialize) -> std::io::Result<()> {
        let mut line = serde_json::to_vec(object)?;
        let link = self.link.seal(&mut line);
        if let Err(error) = self.file.write_all(&line) {
            // Truncate the partial line, so that a shorter event can still follow on a full disk.
            self.closed = self.file.set_len(self.length).is_err();
            return Err(error);
        }
        self.link = link;
        self.length += line.len() as u64;
        Ok(())
    }
}

fn lay_out(dir: &Path) -> std::io::Result<File> {
    for (name, rules) in GIT_RULES {
        fs::write(dir.join(name), rules)?;
    }
    fs::create_dir(dir.join(LOGS))?;
    let file = File::options().append(true).create_new(true).open(dir.join(EVENTS))?;
    // The lock serves only `is_being_written`, so a file system without locks is not an error.
    let _ = file.try_lock();
    Ok(file)
}

pub fn is_being_written(dir: &Path) -> bool {
    File::open(dir.join(EVENTS))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
}

/// Renames the draft to its final name. A rename fails on a directory that is not empty, so no
/// archive is overwritten.
fn publish(draft: &Path, to: &Destination, start: &Start) -> Result<PathBuf> {
    let name = format!("{}-{}", start.time.strftime("%Y%m%d-%H%M%S"), start.kind);
    let mut attempt = 1;
    loop {
        let dir = match to {
            Destination::Exactly(dir) => dir.clone(),
            Destination::Under(parent) if attempt == 1 => parent.join(&name),
            Destination::Under(parent) => parent.join(format!("{name}-{attempt}")),
        };
        let Err(error) = fs::rename(draft, &dir) else { return Ok(dir) };
        match (error.kind(), to) {
            (ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists, Destination::Under(_)) => {
                attempt += 1;
            }
            (ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists, _) => bail!(taken(&dir)),
            _ => return Err(error).with_context(|| format!("cannot create {}", dir.display())),
        }
    }
}

fn taken(dir: &Path) -> Refusal {
    Refusal(format!(
        "{} already exists, and an archive is never overwritten.\n  Name a new directory.",
        dir.display()
    ))
}
