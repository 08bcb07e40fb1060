//! Plain POSIX stand-ins for the calls in the other files of this folder.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rustix::process::Pid;

use super::Process;
use crate::process::Sandbox;
use crate::process::file_events::FileEvent;

pub fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn set_name(_name: &str) {}

pub fn adopt_orphans() {}

pub fn processes() -> Vec<Process> {
    Vec::new()
}

pub fn endless_waiters(
    _family: &[Pid],
    _limit: std::time::Duration,
    _is_go: bool,
) -> Option<Vec<super::Waiter>> {
    None
}

pub fn proportional_memory(_pid: Pid) -> Option<u64> {
    None
}

pub fn total_memory() -> Option<u64> {
    None
}

pub fn set_mark(_mark: u64) {}

pub fn mark_of(_pid: Pid) -> Option<u64> {
    None
}

pub fn threads(_process: Pid) -> Vec<Pid> {
    Vec::new()
}

pub fn is_runnable(_thread: Pid) -> bool {
    false
}

pub fn hold(
    _threads: &[Pid],
    _length: std::time::Duration,
    _cancel: Option<std::os::fd::BorrowedFd>,
) -> bool {
    false
}

pub struct Confinement;

impl Confinement {
    pub fn to(_count: usize, _turn: usize) -> io::Result<Self> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "that needs Linux"))
    }
}

pub fn exchange(_one: &Path, _other: &Path) -> io::Result<bool> {
    Ok(false)
}

pub enum FileEvents {}

impl FileEvents {
    pub fn watch(_: &Path, _: impl Fn(&Path) -> bool + Send + 'static) -> Result<Self> {
        bail!("watching a job's writes needs inotify, which only Linux has")
    }

    pub fn drain(&mut self) -> Result<Vec<FileEvent>> {
        match *self {}
    }
}

pub enum ChangedDirs {}

impl ChangedDirs {
    pub fn new() -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn watch(&mut self, _root: &Path, _dir: &Path) -> io::Result<()> {
        match *self {}
    }

    pub fn any(&self) -> bool {
        match *self {}
    }

    pub fn take(&mut self) -> Option<BTreeSet<PathBuf>> {
        match *self {}
    }
}

pub fn enter(_sandbox: &Sandbox) -> Result<()> {
    bail!("a sandbox needs Linux")
}

pub fn has_landlock() -> bool {
    false
}

pub fn is_opaque(_dir: &Path) -> bool {
    false
}

pub fn set_opaque(_dir: &Path, _opaque: bool) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn make_whiteout(_path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn mount_points() -> Vec<PathBuf> {
    Vec::new()
}

pub fn socket_paths() -> Vec<PathBuf> {
    Vec::new()
}
