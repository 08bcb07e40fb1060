//! Spawning, limiting, loading and reaping processes. Knows nothing about tests.
//!
//! A [`Supervisor`] is truekill's end of a helper process, which is the parent of everything that
//! a job runs. Calls that only Linux has are in `system`.

mod deadlock;
mod family;
mod file_events;
mod helper;
mod interrupt;
mod load;
mod mark;
mod memory;
mod pause;
mod pipe;
mod poll;
mod sandbox;
mod serve;
mod supervisor;
mod system;
mod threads;
mod wire;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::model::Exit;

pub use deadlock::DeadlockWatch;
pub use file_events::Change;
pub use helper::{helper_arguments, helper_command};
pub use interrupt::{Interrupted, catch_interrupts, check_interrupt};
pub use mark::Mark;
pub use memory::{default_jobs, default_memory, parse_size};
pub use pause::{Pauses, can_pause};
pub use pipe::{Pipe, named_pipe};
pub use poll::readable;
pub use sandbox::{Mount, Overlay, Sandbox};
pub use serve::supervisor_main;
pub use supervisor::Supervisor;
pub use system::{
    ChangedDirs, FileEvents, exchange, has_landlock, is_opaque, make_whiteout, mount_points,
    set_opaque, socket_paths,
};
pub use threads::side_by_side;

/// A variable and its value; `None` unsets it.
pub type Variable = (OsString, Option<OsString>);

/// One command, and the conditions under which it runs.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub argv: Vec<OsString>,
    pub cwd: PathBuf,
    pub env: Vec<Variable>,
    pub timeout: Option<Duration>,
    /// The most resident memory that the command and its descendants may hold, in bytes.
    pub memory: Option<u64>,
    /// Confines the command and the load to this many cores.
    pub cpus: Option<u32>,
    /// Busy loops that compete with the command.
    pub load: u32,
    /// Short pauses of the command. The time that they take is added to the time limit.
    pub pauses: Option<Pauses>,
}

/// What the observer of a running command wants next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// Replaces the time limit, counted from now.
    Deadline(Option<Duration>),
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Ended {
    Exited,
    TimedOut,
    OutOfMemory,
    Stopped,
}

/// A command that is over, with no descendant left.
#[derive(Clone, Copy, Debug)]
pub struct Finished {
    pub ended: Ended,
    pub exit: Exit,
    pub elapsed: Duration,
    pub cpu: Duration,
    /// Under load: the share of one core that a thread of the command could get.
    pub cpu_share: Option<f64>,
    /// Descendants that outlived a command which exited by itself, and had to be ended.
    pub leftovers: u32,
}

/// The cores that this process may use.
pub fn cores() -> u32 {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    u32::try_from(cores).unwrap_or(u32::MAX)
}

#[cfg(test)]
pub mod fixture;
#[cfg(test)]
mod tests;
