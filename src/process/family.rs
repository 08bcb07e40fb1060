//! Finding a process's descendants, and ending a set of processes for certain.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};

use super::system::{self, Process};

/// The time between SIGTERM and SIGKILL.
pub const GRACE: Duration = Duration::from_secs(2);
/// The grace period once truekill is dead, when a mutant is waiting to be taken out of the tree.
pub const HURRIED_GRACE: Duration = Duration::from_millis(500);
/// A process that outlasts SIGKILL by this much is another user's, or stuck in the kernel.
const HOPELESS: Duration = Duration::from_secs(30);

pub fn descendants() -> Vec<Process> {
    descendants_of(getpid())
}

pub fn descendants_of(ancestor: Pid) -> Vec<Process> {
    let mut children: HashMap<Option<Pid>, Vec<Process>> = HashMap::new();
    for process in system::processes() {
        children.entry(process.parent).or_default().push(process);
    }
    let mut found = children.remove(&Some(ancestor)).unwrap_or_default();
    let mut next = 0;
    while let Some(process) = found.get(next) {
        found.extend(children.remove(&Some(process.pid)).unwrap_or_default());
        next += 1;
    }
    found
}

/// Sends SIGTERM, then after `grace` SIGKILL, until `remaining` answers `None`. Its list may be
/// incomplete. Returns the number of processes that it listed.
pub fn end(
    remaining: &mut dyn FnMut() -> Option<Vec<Pid>>,
    group: Option<Pid>,
    grace: Duration,
) -> Result<usize> {
    let start = Instant::now();
    let mut seen = HashSet::new();
    let mut pause = Duration::from_micros(250);
    let mut asked = false;
    while let Some(pids) = remaining() {
        let signals: &[Signal] = match start.elapsed() {
            waited if waited > grace + HOPELESS => {
                let pids: Vec<_> = pids.iter().map(|pid| pid.as_raw_nonzero()).collect();
                bail!("processes {pids:?} outlived SIGKILL; end them yourself, then run again")
            }
            waited if waited >= grace => &[Signal::KILL],
            // Only once: what starts later is the clean-up that the grace period is for.
            _ if asked => &[],
            // A stopped process acts on SIGTERM only when it is continued.
            _ => &[Signal::TERM, Signal::CONT],
        };
        asked = true;
        for &signal in signals {
            if let Some(group) = group {
                let _ = kill_process_group(group, signal);
            }
            // Many programs take a second SIGTERM as an order to skip their clean-up.
            let outside =
                |pid: Pid| group.is_none() || rustix::process::getpgid(Some(pid)).ok() != group;
            for &pid in pids.iter().filter(|&&pid| outside(pid)) {
                let _ = kill_process(pid, signal);
            }
        }
        seen.extend(pids);
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(20));
    }
    Ok(seen.len())
}
