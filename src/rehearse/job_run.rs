//! A run of the job that is left to finish, and whether it did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::clock::Timer;
use super::launch::{Launch, Ran};
use super::ledger::{Entry, Ledger};
use super::testbed::Testbed;
use super::tree;
use crate::archive::event::rehearsal::{Accounting, Requirement};
use crate::runner::TestCommand;

/// Tells a hung run from a slow one: only time without a further output counts.
pub struct Stall {
    limit: Duration,
    progress: usize,
    since: Timer,
}

impl Stall {
    pub fn after(limit: Duration) -> Self {
        Self { limit, progress: 0, since: Timer::start() }
    }

    pub fn reached(&mut self, testbed: &Testbed, ledger: &Ledger) -> bool {
        // Capped, or a job that never stops making outputs would never be stopped.
        let progress = ledger.entries.len().min(testbed.expected.saturating_mul(2));
        if progress > self.progress {
            (self.progress, self.since) = (progress, Timer::start());
        }
        self.since.elapsed() > self.limit
    }
}

type Look<'a> = &'a mut dyn FnMut() -> Result<()>;

pub struct JobRun {
    pub ran: Ran,
    /// What the run wrote.
    pub written: BTreeMap<PathBuf, Entry>,
    /// The outputs on disk after the run.
    pub outputs: BTreeSet<PathBuf>,
    stall_limit: Duration,
}

impl JobRun {
    /// The job from start to end.
    pub fn whole(testbed: &Testbed, part: &str) -> Result<Self> {
        Self::watched(testbed, part, &mut || Ok(()))
    }

    /// Like `whole`, but calls `look` repeatedly while the job runs, and once after it ends.
    pub fn watched(testbed: &Testbed, part: &str, look: Look) -> Result<Self> {
        Self::run(testbed, part, &testbed.plan.command, testbed.stall_limit(), look)
    }

    pub fn run(
        testbed: &Testbed,
        part: &str,
        command: &TestCommand,
        stall_limit: Duration,
        look: Look,
    ) -> Result<Self> {
        let launch = Launch::job(testbed, part, command)?;
        let mut ledger = Ledger::open(&testbed.root, testbed.layout())?;
        let mut stall = Stall::after(stall_limit);
        let ran = launch.run(&mut |_| {}, &mut || {
            ledger.update()?;
            look()?;
            Ok(stall.reached(testbed, &ledger))
        })?;
        ledger.update()?;
        look()?;
        Ok(Self { ran, written: ledger.entries, outputs: testbed.output_names()?, stall_limit })
    }

    /// How the run ended.
    pub fn ending(&self) -> String {
        ending(&self.ran, self.stall_limit)
    }

    pub fn is_complete(&self, expected: usize) -> bool {
        self.ran.exit.success() && self.outputs.len() == expected
    }

    pub fn exits_0(&self, name: &str) -> Requirement {
        let measured = !(self.ran.never_started() && self.written.is_empty());
        Requirement::new(name, measured.then_some(self.ran.exit.success()), self.ending())
    }

    /// The two requirements of "the job completes", for a job that was never interrupted.
    pub fn completes(&self, expected: usize) -> [Requirement; 2] {
        let exits = self.exits_0("the job exits 0");
        let mut present = all_present(self.outputs.len(), expected);
        present.ok = exits.ok.and(present.ok);
        [exits, present]
    }

    /// Like `completes`, for a fault that does not hinder the job. A job that then makes no output
    /// has failed for another reason, so the result is unproven.
    pub fn completes_unhindered(&self, expected: usize) -> [Requirement; 2] {
        self.completes(expected).map(|requirement| Requirement {
            ok: requirement.ok.filter(|_| !self.outputs.is_empty()),
            ..requirement
        })
    }

    /// The recovery time. `None` if the run did not finish the work.
    pub fn recovery(&self, expected: usize) -> Option<Duration> {
        (self.ran.exit.success() && self.outputs.len() >= expected).then(|| self.ran.time())?
    }

    pub fn all_new(&self) -> Accounting {
        Accounting { new: tree::names(&self.outputs), ..Accounting::default() }
    }
}

pub fn ending(ran: &Ran, stall_limit: Duration) -> String {
    if ran.stopped {
        format!(
            "killed after {:.1} s with no further output (see --timeout)",
            stall_limit.as_secs_f64()
        )
    } else {
        ran.ending()
    }
}

pub fn all_present(found: usize, expected: usize) -> Requirement {
    let detail = if found > expected {
        format!("{found} outputs, where a whole run makes {expected}")
    } else {
        format!("{found} of {expected} outputs")
    };
    Requirement::new("every output is on disk", found == expected, detail)
}
