//! The calls that differ between systems. Linux has them all; elsewhere truekill gets by with
//! process groups, and has no memory limit and no `--cpus`.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "posix.rs")]
mod calls;
#[cfg(target_os = "linux")]
mod inotify;

use rustix::process::Pid;

pub use calls::*;
#[cfg(target_os = "linux")]
pub use inotify::FileEvents;

/// A process that has not ended.
#[derive(Clone, Copy, Debug)]
pub struct Process {
    pub pid: Pid,
    pub parent: Option<Pid>,
    /// In bytes, counting shared pages in full.
    pub resident: u64,
}
