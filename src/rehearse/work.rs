//! A run of the job that is left to finish, and whether it did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::clock::Timer;
use super::launch::{Launch, Ran};
use super::ledger::{Entry, Ledger};
use super::stage::Stage;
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

    pub fn reached(&mut self, stage: &Stage, ledger: &Ledger) -> bool {
        // Capped, or a job that never stops making outputs would never be stopped.
        let progress = ledger.entries.len().min(stage.expected.saturating_mul(2));
        if progress > self.progress {
            (self.progress, self.since) = (progress, Timer::start());
        }
        self.since.elapsed() > self.limit
    }
}

type Look<'a> = &'a mut dyn FnMut() -> Result<()>;

pub struct Work {
    pub ran: Ran,
    /// What the run wrote.
    pub written: BTreeMap<PathBuf, Entry>,
    /// The outputs on disk after it.
    pub outputs: BTreeSet<PathBuf>,
    patience: Duration,
}

impl Work {
    /// The job from start to end.
    pub fn whole(stage: &Stage, part: &str) -> Result<Self> {
        Self::watched(stage, part, &mut || Ok(()))
    }

    /// The same, calling `look` again and again while it runs, and once after.
    pub fn watched(stage: &Stage, part: &str, look: Look) -> Result<Self> {
        Self::run(stage, part, &stage.plan.command, stage.patience(), look)
    }

    pub fn run(
        stage: &Stage,
        part: &str,
        command: &TestCommand,
        patience: Duration,
        look: Look,
    ) -> Result<Self> {
        let launch = Launch::job(stage, part, command)?;
        let mut ledger = Ledger::open(&stage.root, stage.layout())?;
        let mut stall = Stall::after(patience);
        let ran = launch.run(&mut |_| {}, &mut || {
            ledger.update()?;
            look()?;
            Ok(stall.reached(stage, &ledger))
        })?;
        ledger.update()?;
        look()?;
        Ok(Self { ran, written: ledger.entries, outputs: stage.output_names()?, patience })
    }

    /// How the run ended.
    pub fn ending(&self) -> String {
        ending(&self.ran, self.patience)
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

    /// The same, where the fault hinders nothing: a job that makes no output fails for reasons
    /// of its own, and has not been tried.
    pub fn completes_unhindered(&self, expected: usize) -> [Requirement; 2] {
        self.completes(expected).map(|requirement| Requirement {
            ok: requirement.ok.filter(|_| !self.outputs.is_empty()),
            ..requirement
        })
    }

    /// A run that did not get the work done recovered from nothing, and has no time.
    pub fn recovery(&self, expected: usize) -> Option<Duration> {
        (self.ran.exit.success() && self.outputs.len() >= expected).then(|| self.ran.time())?
    }

    pub fn all_new(&self) -> Accounting {
        Accounting { new: tree::names(&self.outputs), ..Accounting::default() }
    }
}

pub fn ending(ran: &Ran, patience: Duration) -> String {
    if ran.stopped {
        format!(
            "killed after {:.1} s with no further output (see --timeout)",
            patience.as_secs_f64()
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
