//! Carries out every trial of a rehearsal, several at a time if asked to.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread;

use anyhow::Result;

use super::base_copy::BaseCopy;
use super::drill::{self, Exercise};
use super::findings::Findings;
use super::plan::Plan;
use super::testbed::{Logs, Testbed};
use super::undisturbed::Undisturbed;
use super::watched_paths::WatchedPaths;
use crate::archive::event::rehearsal::{DrillVerdict, Requirement, Trial};
use crate::model::derive_seed;
use crate::process::check_interrupt;

pub struct Trials<'a> {
    pub plan: &'a Plan,
    pub base_copy: &'a BaseCopy,
    pub undisturbed: &'a Undisturbed,
    pub expected: usize,
    /// Directories that truekill itself writes to. Changes there must not be blamed on the job.
    pub ours: &'a [PathBuf],
}

impl Trials<'_> {
    /// Hands each finished trial to `record`, on the caller's thread.
    pub fn run(&self, record: &mut dyn FnMut(Trial, &Logs) -> Result<()>) -> Result<()> {
        let mut exercises = drill::exercises(&self.plan.rows);
        if self.plan.jobs > 1 {
            // Start the long exercises first, so that none is left running alone at the end.
            exercises.sort_by_key(|(_, exercise)| !exercise.is_long());
        }
        let total = exercises.len() * self.plan.trials as usize;
        let next = AtomicUsize::new(0);
        thread::scope(|scope| {
            let (sender, finished) = mpsc::channel();
            for _ in 0..total.min(self.plan.jobs as usize) {
                let (sender, next, exercises) = (sender.clone(), &next, &exercises);
                thread::Builder::new().spawn_scoped(scope, move || {
                    // Trials go in rounds, so an interrupted rehearsal has some of every drill.
                    while let turn = next.fetch_add(1, SeqCst)
                        && turn < total
                    {
                        let (index, exercise) = exercises[turn % exercises.len()];
                        let number = (turn / exercises.len() + 1) as u32;
                        let result = self.carry_out(index, exercise, number);
                        let failed = result.is_err();
                        if sender.send(result).is_err() || failed {
                            next.store(total, SeqCst);
                        }
                    }
                })?;
            }
            drop(sender);
            for result in finished {
                let (trials, logs) = result?;
                trials.into_iter().try_for_each(|trial| record(trial, &logs))?;
            }
            Ok(())
        })
    }

    fn carry_out(&self, index: u64, exercise: Exercise, number: u32) -> Result<(Vec<Trial>, Logs)> {
        let seed = derive_seed(self.plan.seed, &[index, number.into()]);
        let testbed =
            Testbed::new(self.plan, self.base_copy, self.undisturbed, self.expected, seed)?;
        let watched_paths = WatchedPaths::take(testbed.sentinel(), &self.plan.watch, self.ours)?;
        // A job can wreck its own testbed. That leaves this drill unproven, and affects no other.
        let all_findings = exercise.run(&testbed).unwrap_or_else(|error| {
            let broken = Requirement::new("the drill was carried out", None, format!("{error:#}"));
            exercise.rows().iter().map(|_| Findings::of([broken.clone()])).collect()
        });
        check_interrupt()?;
        let outside = watched_paths.check(&testbed)?;
        let withheld = testbed.withheld()?;
        // If every undisturbed run came after this trial, a timestamp may differ only because the
        // minute changed. Repeat the trial.
        let by_the_clock = all_findings.iter().any(|findings| findings.clock_may_differ);
        if by_the_clock && outside.ok == Some(true) && !self.undisturbed.precedes(testbed.began) {
            return self.carry_out(index, exercise, number);
        }

        let trial = |(name, mut findings): (&&str, Findings)| {
            findings.require(outside.clone());
            findings.notes.extend_from_slice(&withheld);
            let Findings { requirements, recovery, accounting, notes, .. } = findings;
            let verdict = DrillVerdict::of_all(requirements.iter().map(Requirement::verdict));
            let recovery_seconds = recovery.map(|time| time.as_millis() as f64 / 1000.0);
            let once = Trial::once(name, verdict, requirements);
            Trial { number, recovery_seconds, accounting, notes, ..once }
        };
        let rows = exercise.rows().iter().zip(all_findings);
        let asked_for = rows.filter(|(name, _)| self.plan.rows.contains(name));
        Ok((asked_for.map(trial).collect(), testbed.into_logs()))
    }
}
