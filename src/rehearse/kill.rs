//! The fault that most drills begin with: the job is killed in mid-work.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::clock::Timer;
use super::job_run::Stall;
use super::launch::{self, Launch, Ran};
use super::ledger::Ledger;
use super::testbed::{Testbed, Timing};
use super::trigger::{KillPoint, Progress, Trigger};
use super::{checkpoint, tree};
use crate::archive::event::rehearsal::Requirement;
use crate::model::counted;

const PART: &str = "first run";

pub struct Kill {
    pub ran: Ran,
    /// The outputs that were complete when the job died.
    pub finished: BTreeSet<PathBuf>,
    /// The outputs that were not seen closed before the kill was sent.
    pub open: BTreeSet<PathBuf>,
    point: KillPoint,
    /// Whether the job wrote an output or its checkpoint between our last poll and the kill, or its
    /// checkpoint was behind its outputs.
    unsettled: bool,
    has_checkpoint: bool,
    expected: usize,
}

impl Kill {
    pub fn of(testbed: &Testbed) -> Result<Self> {
        testbed.retry_until_on_time(|| Self::attempt(testbed), Self::retry_until_on_time)
    }

    pub fn attempt(testbed: &Testbed) -> Result<Self> {
        let (plan, expected) = (testbed.plan, testbed.expected);
        let point = match plan.kill_after {
            Some(time) => KillPoint::After(time),
            None if plan.trials > 1 => KillPoint::seeded(testbed.seed, expected),
            None => KillPoint::Settled,
        };
        let launch = Launch::job(testbed, PART, &plan.command)?;
        let mut ledger = Ledger::open(&testbed.root, testbed.layout())?;
        let (mut trigger, mut stall) =
            (Trigger::new(point, expected), Stall::after(testbed.stall_limit()));
        let (mut start, mut started) = (Timer::start(), false);
        let ran = launch.run(&mut |_| {}, &mut || {
            ledger.update()?;
            // The job's pace is measured without the time that we take to start it.
            started = started || !ledger.entries.is_empty() || launch::pid(testbed, PART).is_some();
            if !started {
                start = Timer::start();
                return Ok(stall.reached(testbed, &ledger));
            }
            let due = trigger.is_due(Progress {
                now: start.elapsed(),
                outputs: ledger.finished.len(),
                has_checkpoint: ledger.checkpoint_writes > 0,
                checkpoint_is_current: ledger.checkpoint_is_current,
            });
            Ok(due || stall.reached(testbed, &ledger))
        })?;

        // A kill closes every file, so a close seen after the last poll does not mean that the file
        // was finished.
        let (mut open, seen) = (ledger.open_outputs(), ledger.entries.len());
        let (checkpoint_writes, current) = (ledger.checkpoint_writes, ledger.checkpoint_is_current);
        ledger.update()?;
        let outputs = testbed.outputs()?;
        open.append(&mut ledger.just_ended);
        open.retain(|path| ran.stopped && outputs.contains_key(path));
        let has_checkpoint = testbed.root.join(&testbed.layout().checkpoint).exists();
        let moved = ledger.entries.len() > seen || ledger.checkpoint_writes > checkpoint_writes;
        Ok(Self {
            ran,
            finished: outputs.into_keys().filter(|path| !open.contains(path)).collect(),
            open,
            point,
            unsettled: moved || (has_checkpoint && !current),
            has_checkpoint,
            expected,
        })
    }

    pub fn retry_until_on_time(&self) -> Timing {
        let outputs = self.finished.len() + self.open.len();
        let item = self.ran.elapsed.div_f64(outputs.max(1) as f64);
        if self.on_target() {
            Timing::OnTime
        } else if self.ran.unwatched > item / 4 {
            Timing::Delayed
        } else {
            Timing::Missed
        }
    }

    /// Whether the kill came at the intended moment, so that a retry would gain nothing.
    fn on_target(&self) -> bool {
        let too_late = self.finished.len() >= self.expected;
        match self.point {
            KillPoint::After(_) => true,
            KillPoint::Seeded { .. } => !too_late,
            KillPoint::Settled => !(too_late || (self.ran.stopped && self.unsettled)),
        }
    }

    /// Whether the job was killed with work left to do.
    pub fn landed(&self) -> bool {
        self.ran.stopped && self.finished.len() < self.expected
    }

    /// Whether the job was killed with work left to do, and with something to recover.
    pub fn in_mid_work(&self) -> bool {
        self.landed() && (self.has_checkpoint || !self.finished.is_empty())
    }

    /// The requirements that the job was killed and that no process survived. `wanted` is whether
    /// the kill came at a moment that suits the drill.
    pub fn requirements(&self, wanted: bool) -> Vec<Requirement> {
        let done = format!("{} of {}", self.finished.len(), counted(self.expected, "output"));
        let seconds = self.ran.elapsed.as_secs_f64();
        let mut detail = if self.ran.stopped {
            format!("SIGKILL after {seconds:.2} s, with {done} finished")
        } else {
            format!(
                "it ended before the kill, after {seconds:.2} s, with {done} ({})",
                self.ran.ending()
            )
        };
        if !self.open.is_empty() {
            detail += &format!(" and {} open", self.open.len());
        }
        if let (true, KillPoint::Seeded { outputs, fraction }) = (wanted, self.point) {
            detail += &format!("; aimed {:.0}% into item {}", fraction * 100.0, outputs + 1);
        }
        let mut requirements = vec![Requirement::new(
            "the job was killed in mid-work",
            wanted.then_some(true),
            detail,
        )];
        requirements.extend(self.ran.stopped.then(|| self.is_dead()));
        requirements
    }

    fn is_dead(&self) -> Requirement {
        let (ok, detail) =
            match self.ran.pid.map(|pid| (pid.as_raw_nonzero(), launch::is_gone(pid))) {
                Some((pid, true)) => {
                    (Some(true), format!("signal 0 finds no process in group {pid}"))
                }
                Some((pid, false)) => (Some(false), format!("signal 0 still finds group {pid}")),
                None => (None, "it was killed before it had started".to_owned()),
            };
        Requirement::new("its process group is dead", ok, detail)
    }

    /// Judges the checkpoint as the kill left it.
    pub fn checkpoint(&self, testbed: &Testbed) -> Vec<Requirement> {
        // An open file may already be complete. If the checkpoint claims the file, the resume will
        // show whether it was complete.
        let has_bytes =
            |path: &&PathBuf| tree::read(&testbed.root, path).is_some_and(|b| !b.is_empty());
        let on_disk = self.finished.iter().chain(self.open.iter().filter(has_bytes)).cloned();
        checkpoint::judge(&testbed.root, &testbed.layout().checkpoint, &on_disk.collect())
    }
}
