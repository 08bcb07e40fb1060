//! Plain POSIX stand-ins for the calls in `linux.rs` and `inotify.rs`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rustix::process::Pid;

use super::Process;
use crate::process::file_events::FileEvent;

pub fn own_program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn set_name(_name: &str) {}

pub fn adopt_orphans() {}

pub fn processes() -> Vec<Process> {
    Vec::new()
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
