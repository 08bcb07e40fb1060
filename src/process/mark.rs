//! Recognising a run's processes after their supervisor is gone. A process id proves nothing,
//! since ids are reused; a random number that only descendants inherit does.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use rustix::process::{Pid, getpid};
use serde::{Deserialize, Serialize};

use super::family::{self, HURRIED_GRACE};
use super::system;

/// This many low bits of a process's mark hold its supervisor's number within the run.
const SUPERVISOR_BITS: u32 = 12;

/// Identifies everything that one invocation of truekill started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark(pub u64);

impl Mark {
    pub fn of_this_run() -> Self {
        // The top bit keeps a mark far from any limit that a person would set.
        static MARK: LazyLock<u64> =
            LazyLock::new(|| RandomState::new().hash_one(0) >> 15 | 1 << 49);
        Self(*MARK)
    }

    /// Ends the processes of a run that is over, and counts them.
    pub fn end_processes(self) -> Result<usize> {
        end_marked(|mark| mark >> SUPERVISOR_BITS == self.0)
    }

    pub(super) fn for_supervisor(self, number: usize) -> u64 {
        self.0 << SUPERVISOR_BITS | (number as u64 % (1 << SUPERVISOR_BITS))
    }
}

pub(super) fn end_marked(wanted: impl Fn(u64) -> bool) -> Result<usize> {
    let mut find = || {
        let all = system::processes().into_iter().map(|process| process.pid);
        let marked = |&pid: &Pid| pid != getpid() && system::mark_of(pid).is_some_and(&wanted);
        Some(all.filter(marked).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    // A process can fork and exit while the list is being read, so look until it stays empty.
    let mut count = 0;
    loop {
        count += family::end(&mut find, None, HURRIED_GRACE)?;
        std::thread::sleep(Duration::from_millis(1));
        if find().is_none() {
            return Ok(count);
        }
    }
}
