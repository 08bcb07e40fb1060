//! Tells that a command will wait for ever, so that nobody has to wait for its time limit.

use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::process::Pid;

use super::{Finished, Flow, Spec, Supervisor, family, system};
use crate::model::Stream;

/// The time between two checks. It is a deadlock only if no thread has run in that time.
const INTERVAL: Duration = Duration::from_millis(50);

pub struct DeadlockWatch {
    supervisor: Option<Pid>,
    next_look: Option<Instant>,
    limit: Duration,
    /// What the last look saw, if every thread was waiting.
    seen: Option<Vec<system::Waiter>>,
    is_go: bool,
}

impl DeadlockWatch {
    /// The first check comes `after` this long, when the command should have been over. A timer
    /// that outlasts the command's time `limit` counts as no timer.
    pub fn new(supervisor: &Supervisor, after: Duration, limit: Duration) -> Self {
        let supervisor = Pid::from_raw(supervisor.pid() as i32);
        Self {
            supervisor,
            next_look: Instant::now().checked_add(after),
            limit,
            seen: None,
            is_go: false,
        }
    }

    /// For a program in Go, whose runtime handles every signal, though it sets no alarm.
    pub fn of_go(self) -> Self {
        Self { is_go: true, ..self }
    }

    /// Runs a command to its end under the watched supervisor. A deadlocked command is `Stopped`.
    pub fn run(
        mut self,
        supervisor: &mut Supervisor,
        spec: &Spec,
        output: &mut dyn FnMut(Stream, &[u8]),
    ) -> Result<Finished> {
        let output = &mut |stream, bytes: &[u8]| {
            output(stream, bytes);
            Flow::Continue
        };
        let watch = &mut || if self.is_deadlocked() { Flow::Stop } else { Flow::Continue };
        supervisor.run_watching(spec, output, INTERVAL, watch)
    }

    /// Whether every thread of the command waits, with no timer, for what only another of them
    /// could do.
    pub fn is_deadlocked(&mut self) -> bool {
        let is_due = self.next_look.is_some_and(|due| due <= Instant::now());
        let Some(supervisor) = self.supervisor.filter(|_| is_due) else { return false };
        let family = Vec::from_iter(family::descendants_of(supervisor).iter().map(|it| it.pid));
        let earlier = std::mem::replace(
            &mut self.seen,
            system::endless_waiters(&family, self.limit, self.is_go),
        );
        self.next_look = Some(Instant::now() + INTERVAL);
        earlier.is_some_and(|earlier| !earlier.is_empty() && Some(earlier) == self.seen)
    }
}
