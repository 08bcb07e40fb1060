//! A lock that is a directory, with OS locks inside to tell a live holder from a dead one.
//!
//! `owner` names the holder, and stays locked until the holder and its helpers have all gone.
//! `running` is locked by the holder alone, so its release shows that only clean-up is left.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileExt as _, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs2::FileExt;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::process::Mark;

const OWNER: &str = "owner";
const RUNNING: &str = "running";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Holder {
    pid: u32,
    host: String,
    command: String,
    #[schemars(with = "String")]
    since: Timestamp,
    /// The holder will release the lock in a moment, so it is worth waiting for.
    pub(super) brief: bool,
}

/// What the owner file holds.
#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(flatten)]
    holder: Holder,
    mark: Mark,
    /// The device and inode of the owner file. In a copy of a locked repository they differ, and
    /// the mark there is that of a run which is still alive in the original.
    file: (u64, u64),
}

impl std::fmt::Display for Holder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { command, pid, host, since, .. } = self;
        write!(f, "`{command}` (pid {pid} on {host}, since {since:.0})")
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "state", content = "holder", rename_all = "lowercase")]
pub enum LockState {
    Free,
    Held(Holder),
    /// Being taken or released, or kept by the helpers of a dead holder while they clean up.
    Changing,
    /// The holder died. The next command takes the lock over.
    Stale(Option<Holder>),
}

pub struct Lock {
    dir: PathBuf,
    owner: File,
    _running: File,
    /// The processes that a dead holder had left, and that were ended.
    pub ended: usize,
}

impl Lock {
    /// Takes the lock. `None` if somebody else holds it.
    pub fn try_take(dir: &Path, brief: bool) -> Result<Option<Self>> {
        let cannot = || format!("cannot take the lock {}", dir.display());
        let Some(owner) = win(dir, open).with_context(cannot)? else { return Ok(None) };
        let file = identity(&owner.metadata()?);
        let ended = match read_record(dir) {
            Some(dead) if dead.file == file && dead.mark != Mark::of_this_run() => {
                dead.mark.end_processes()?
            }
            _ => 0,
        };
        let running = sign(
            dir,
            &owner,
            &Record { holder: Holder::this_run(brief), mark: Mark::of_this_run(), file },
        );
        let _running = running.inspect_err(|_| release(dir)).with_context(cannot)?;
        Ok(Some(Self { dir: dir.into(), owner, _running, ended }))
    }

    /// False once somebody has removed the lock by hand.
    pub fn is_in_place(&self) -> bool {
        self.owner.metadata().is_ok_and(|owner| owner.nlink() > 0)
    }

    /// A descriptor that keeps the lock held for as long as any process has it open.
    pub fn share(&self) -> Result<OwnedFd> {
        Ok(self.owner.try_clone().context("cannot share the lock with a helper process")?.into())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        release(&self.dir);
    }
}

impl Holder {
    fn this_run(brief: bool) -> Self {
        let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        Self {
            pid: std::process::id(),
            host: rustix::system::uname().nodename().to_string_lossy().into_owned(),
            command: shell_words::join(std::iter::once("truekill".to_owned()).chain(arguments)),
            since: Timestamp::now(),
            brief,
        }
    }
}

/// Locks and returns the owner file. Only one contender can, whoever made the directory.
fn win(dir: &Path, mut open: impl FnMut(&Path) -> io::Result<File>) -> io::Result<Option<File>> {
    let path = dir.join(OWNER);
    loop {
        match fs::create_dir(dir) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let owner = match open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && !dir.is_symlink() => continue,
            opened => opened?,
        };
        match FileExt::try_lock_exclusive(&owner) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
            locked => locked?,
        }
        // The last holder may have unlinked this file after it was opened.
        let locked = identity(&owner.metadata()?);
        if fs::metadata(&path).is_ok_and(|present| identity(&present) == locked) {
            return Ok(Some(owner));
        }
    }
}

fn sign(dir: &Path, owner: &File, record: &Record) -> io::Result<File> {
    let record = serde_json::to_string(record)? + "\n";
    // Written over the old record, so that a full disk does not prevent a recovery.
    owner.write_all_at(record.as_bytes(), 0)?;
    owner.set_len(record.len() as u64)?;
    let running = open(&dir.join(RUNNING))?;
    FileExt::lock_exclusive(&running)?;
    Ok(running)
}

/// Removes the lock. The caller must have the owner file locked.
pub fn release(dir: &Path) {
    let _ = fs::remove_file(dir.join(RUNNING));
    let _ = fs::remove_file(dir.join(OWNER));
    // This fails if a contender has already moved in.
    let _ = fs::remove_dir(dir);
}

pub fn state(dir: &Path) -> LockState {
    let is_locked = |name| {
        File::open(dir.join(name)).is_ok_and(|file| FileExt::try_lock_shared(&file).is_err())
    };
    if is_locked(RUNNING) {
        read_holder(dir).map_or(LockState::Changing, LockState::Held)
    } else if is_locked(OWNER) {
        LockState::Changing
    } else if dir.exists() {
        LockState::Stale(read_holder(dir))
    } else {
        LockState::Free
    }
}

fn read_holder(dir: &Path) -> Option<Holder> {
    read_record(dir).map(|record| record.holder)
}

fn read_record(dir: &Path) -> Option<Record> {
    serde_json::from_slice(&fs::read(dir.join(OWNER)).ok()?).ok()
}

fn open(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

fn identity(metadata: &fs::Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::OpenOptionsExt;

    use super::*;
    use crate::repo::fixture::Fixture;

    #[test]
    fn a_release_just_before_or_after_the_owner_file_is_opened_leaves_one_holder() {
        let fixture = Fixture::without_git(&[]);
        let dir = fixture.path("lock");
        for moment in [0, 1] {
            let mut moments = 0..;
            let mut rival = || (moments.next() == Some(moment)).then(|| release(&dir));
            let won = win(&dir, |path| (rival(), open(path), rival()).1).unwrap();
            assert!(won.is_some() && win(&dir, open).unwrap().is_none(), "{moment}");
            release(&dir);
        }
    }

    #[test]
    fn a_file_that_cannot_be_locked_is_not_taken_for_a_held_one() {
        let fixture = Fixture::without_git(&[("lock/owner", "")]);
        let only_a_path = rustix::fs::OFlags::PATH.bits() as i32;
        let unlockable =
            |path: &Path| File::options().read(true).custom_flags(only_a_path).open(path);
        assert!(win(&fixture.path("lock"), unlockable).is_err());
    }
}
