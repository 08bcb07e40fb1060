//! Drill 11: two copies of the job start together in one directory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Barrier, Mutex, PoisonError};
use std::thread;

use anyhow::{Result, anyhow};

use crate::archive::event::rehearsal::{Accounting, Requirement};
use crate::model::{counted, some_of};
use crate::rehearse::control;
use crate::rehearse::findings::Findings;
use crate::rehearse::job_run::{self, JobRun, Stall};
use crate::rehearse::launch::{self, Launch, Ran};
use crate::rehearse::ledger::{Entry, Ledger};
use crate::rehearse::testbed::{Testbed, Timing};
use crate::rehearse::tree;

const PARTS: [&str; 2] = ["first copy", "second copy"];

struct Pair {
    ran: [Ran; 2],
    /// Whether both copies had started while there was still work to do.
    overlapped: bool,
    written: BTreeMap<PathBuf, Entry>,
    outputs: BTreeSet<PathBuf>,
}

pub fn run(testbed: &Testbed) -> Result<Findings> {
    let solo = JobRun::whole(testbed, "solo run")?;
    let complete = solo.is_complete(testbed.expected);
    let made = format!("{} of {}", solo.outputs.len(), counted(testbed.expected, "output"));
    let detail =
        format!("{}, with {made} in {:.2} s", solo.ending(), solo.ran.elapsed.as_secs_f64());
    let mut findings =
        Findings::of([Requirement::new("a solo run completes", complete.then_some(true), detail)]);
    if !complete {
        return Ok(findings);
    }

    control::adopt(testbed)?;

    let together = |directories: &[&Path]| {
        testbed.renew()?;
        // If the two copies did not overlap, one was started or observed too late.
        let judge = |pair: &Pair| if pair.overlapped { Timing::OnTime } else { Timing::Delayed };
        testbed.retry_until_on_time(|| Pair::run(testbed, directories), judge)
    };
    let mut pair = together(&[&testbed.layout().base])?;
    if !pair.unseen().is_empty() && pair.repeated(&solo).is_empty() {
        // A directory can be watched only once it exists. Creating the output directories first is
        // only a fallback, because a job may take a directory for finished work.
        let directories: Vec<_> = solo.outputs.iter().filter_map(|path| path.parent()).collect();
        let watched = together(&directories)?;
        if watched.completed(testbed) {
            pair = watched;
        }
    }

    let detail =
        if pair.overlapped { "both had started" } else { "one never ran beside the other" };
    let detail = format!("{detail} while outputs were still missing");
    findings.require(Requirement::new(
        "the two copies overlapped",
        pair.overlapped.then_some(true),
        detail,
    ));
    if pair.overlapped {
        pair.judge(testbed, &solo, &mut findings);
        control::compare(testbed, testbed.stall_limit(), &BTreeSet::new(), &mut findings)?;
    }
    Ok(findings)
}

impl Pair {
    fn run(testbed: &Testbed, directories: &[&Path]) -> Result<Self> {
        for directory in directories {
            tree::make_directory(&testbed.root, directory)?;
        }
        let first = Launch::job(testbed, PARTS[0], &testbed.plan.command)?;
        let second = Launch::new(testbed, PARTS[1], &testbed.plan.command)?;
        let ledger = Ledger::open(&testbed.root, testbed.layout())?;
        let shared = Mutex::new((ledger, Stall::after(testbed.stall_limit()), false));
        let barrier = Barrier::new(2);
        let run = |launch: Launch| {
            barrier.wait();
            launch.run(&mut |_| {}, &mut || {
                let (ledger, stall, overlapped) =
                    &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
                // Check the processes before the outputs. Work that is still missing was then also
                // missing while both ran.
                let started =
                    *overlapped || PARTS.iter().all(|part| launch::pid(testbed, part).is_some());
                ledger.update()?;
                *overlapped |= started && ledger.finished.len() < testbed.expected;
                Ok(stall.reached(testbed, ledger))
            })
        };
        let (first, second) = thread::scope(|scope| {
            let second = scope.spawn(|| run(second));
            (run(first), second.join().map_err(|_| anyhow!("the second copy's thread panicked")))
        });
        let (mut ledger, _, overlapped) =
            shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        ledger.update()?;
        let (ran, outputs) = ([first?, second??], testbed.output_names()?);
        // Two copies that make each other fail may both have ended before the first poll.
        let overlapped = overlapped || outputs.len() < testbed.expected;
        Ok(Self { ran, overlapped, written: ledger.entries, outputs })
    }

    fn completed(&self, testbed: &Testbed) -> bool {
        self.ran.iter().all(|ran| ran.exit.success()) && self.outputs.len() >= testbed.expected
    }

    /// The outputs whose writes may not all have been seen.
    fn unseen(&self) -> Vec<String> {
        let unseen = |path: &&PathBuf| self.written.get(*path).is_none_or(|entry| entry.found_late);
        tree::names(self.outputs.iter().filter(unseen))
    }

    /// The outputs that were written more often than in the solo run, which may itself write an
    /// output several times.
    fn repeated(&self, solo: &JobRun) -> Vec<String> {
        let most = solo.written.values().map(|entry| entry.writes).max().unwrap_or(1);
        let usual = |path: &PathBuf| match solo.written.get(path) {
            Some(entry) if !entry.found_late => entry.writes.max(1),
            _ => most.max(1),
        };
        let repeated =
            |path: &&PathBuf| self.written.get(*path).is_some_and(|e| e.writes > usual(path));
        tree::names(self.outputs.iter().filter(repeated))
    }

    fn judge(&self, testbed: &Testbed, solo: &JobRun, findings: &mut Findings) {
        let endings = self.ran.each_ref().map(|ran| job_run::ending(ran, testbed.stall_limit()));
        let both = self.ran.iter().all(|ran| ran.exit.success());
        findings.require(Requirement::new("both copies exit 0", both, endings.join("; ")));
        findings.require(job_run::all_present(self.outputs.len(), testbed.expected));
        let (repeated, unseen) = (self.repeated(solo), self.unseen());
        let of = counted(self.outputs.len(), "output");
        let (ok, detail) = match (repeated.len(), unseen.len()) {
            (0, 0) => (Some(true), format!("file events show no second write to any of {of}")),
            (0, n) => (
                None,
                format!(
                    "{n} of {of} came before their directory was watched: {}",
                    some_of(&unseen)
                ),
            ),
            (n, _) => (Some(false), format!("{n} of {of} written again: {}", some_of(&repeated))),
        };
        findings.require(Requirement::new("each item is written once", ok, detail));
        findings.recovery = self.ran[0]
            .time()
            .zip(self.ran[1].time())
            .map(|(a, b)| a.max(b))
            .filter(|_| self.completed(testbed));
        let new = tree::names(&self.outputs)
            .into_iter()
            .filter(|name| !repeated.contains(name))
            .collect();
        findings.accounting =
            Some(Accounting { new, rewritten: repeated, ..Accounting::default() });
    }
}
