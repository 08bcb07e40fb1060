//! Short pauses of a command, of one of its processes or of one thread, as a busy machine causes.
//!
//! They are made by `system::hold`, which the kernel ends with the supervisor, so none can outlast it.

use std::collections::HashSet;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use super::wire::{self, Notice};
use super::{family, system};

/// The shortest pause is the longest divided by this.
const SPAN: f64 = 16.0;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pauses {
    pub longest: Duration,
    pub seed: u64,
}

/// The pauses of one command. They take about half of the time while it computes, and most of the
/// time while it sleeps.
pub(super) struct Pauser {
    longest: Duration,
    random: fastrand::Rng,
    /// The start and the length of the next pause.
    pub due: Instant,
    length: Duration,
    /// By how much the last pause overran.
    overrun: Duration,
}

impl Pauser {
    pub fn new(Pauses { longest, seed }: Pauses) -> Self {
        let (random, zero) = (fastrand::Rng::with_seed(seed), Duration::ZERO);
        let mut pauser = Self { longest, random, due: Instant::now(), length: zero, overrun: zero };
        pauser.plan(false);
        pauser
    }

    /// A pause costs a sleeping command little, and a timer is most likely to fire then.
    fn plan(&mut self, is_idle: bool) {
        self.length = self.longest.div_f64(SPAN.powf(self.random.f64()));
        let gap = (0.5 + self.random.f64()) * if is_idle { 0.2 } else { 1.0 };
        self.due = Instant::now() + self.length.mul_f64(gap);
    }

    /// Makes the pause that is due. truekill is first told how much time the command loses. The
    /// pause ends early if truekill sends a message or dies.
    pub fn pause(&mut self, socket: &UnixStream) {
        let _ = wire::send(socket, &Notice::Pausing(self.length + self.overrun), &[]);
        let threads = self.choose();
        let is_idle = !threads.iter().copied().any(system::is_runnable);
        let started = Instant::now();
        system::hold(&threads, self.length, Some(socket.as_fd()));
        self.overrun = started.elapsed().saturating_sub(self.length);
        self.plan(is_idle);
    }

    fn choose(&mut self) -> Vec<Pid> {
        let all = Vec::from_iter(family::descendants().iter().map(|it| (it.pid, it.parent)));
        let scope = self.random.u8(..4);
        if scope < 2 {
            return all.iter().flat_map(|(pid, _)| system::threads(*pid)).collect();
        }
        // A parent is most often a shell or a build tool that only waits.
        let parents: HashSet<Pid> = all.iter().filter_map(|(_, parent)| *parent).collect();
        let spares_parents = self.random.u8(..4) > 0;
        let candidates = all.iter().filter(|(pid, _)| !(spares_parents && parents.contains(pid)));
        let chosen = self.random.choice(Vec::from_iter(candidates));
        let threads = chosen.map(|(pid, _)| system::threads(*pid)).unwrap_or_default();
        if scope < 3 {
            return threads;
        }
        let busy = Vec::from_iter(threads.iter().copied().filter(|it| system::is_runnable(*it)));
        let prefers_busy = !busy.is_empty() && self.random.bool();
        Vec::from_iter(self.random.choice(if prefers_busy { busy } else { threads }))
    }
}

/// Whether this system lets a process hold its descendants.
pub fn can_pause() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        let Ok(mut child) = Command::new("sh").stdin(Stdio::piped()).spawn() else { return false };
        let held = system::hold(&[Pid::from_child(&child)], Duration::ZERO, None);
        // The shell ends at the end of its input, which `wait` closes.
        child.wait().is_ok() && held
    });
    *ANSWER
}
