//! The calls that differ between systems. Linux has them all; elsewhere truekill gets by with
//! process groups, and has no memory limit, no `--cpus`, no pauses and no sandbox.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "posix.rs")]
mod calls;
#[cfg(target_os = "linux")]
mod changed_dirs;
#[cfg(target_os = "linux")]
mod hold;
#[cfg(target_os = "linux")]
mod inotify;
#[cfg(target_os = "linux")]
mod sandbox;
#[cfg(target_os = "linux")]
mod waits;

use rustix::process::Pid;

pub use calls::*;
#[cfg(target_os = "linux")]
pub use waits::endless_waiters;
#[cfg(target_os = "linux")]
pub use {changed_dirs::ChangedDirs, hold::*, inotify::FileEvents, sandbox::*};

/// A thread that is waiting, and how many times it has begun a wait.
#[derive(PartialEq, Eq)]
pub struct Waiter {
    pub thread: std::path::PathBuf,
    pub waits: u64,
}

/// A process that has not ended.
#[derive(Clone, Copy, Debug)]
pub struct Process {
    pub pid: Pid,
    pub parent: Option<Pid>,
    /// Resident memory in bytes, counting shared pages in full.
    pub resident: u64,
}
