//! The three phases, and the drills that kill the job and leave its files as they are.

use anyhow::Result;

use crate::rehearse::findings::Findings;
use crate::rehearse::kill::Kill;
use crate::rehearse::resume::resume;
use crate::rehearse::testbed::Testbed;

pub fn phases(testbed: &Testbed) -> Result<[Findings; 3]> {
    let kill = Kill::of(testbed)?;
    let timeout = Findings::of(kill.requirements(kill.landed()));
    let killed = || Findings::of(kill.requirements(kill.in_mid_work()).into_iter().take(1));
    let (mut checkpoint, mut replay) = (killed(), killed());
    if kill.in_mid_work() {
        checkpoint.requirements.extend(kill.checkpoint(testbed));
        if testbed.plan.rows.contains(&"replay") {
            resume(testbed, &kill, &mut replay)?;
        }
    }
    Ok([timeout, checkpoint, replay])
}

pub fn hung_worker(testbed: &Testbed) -> Result<Findings> {
    recover(testbed, &Kill::of(testbed)?)
}

/// Requires a valid checkpoint after the kill, and a resume that does each remaining item once.
pub fn recover(testbed: &Testbed, kill: &Kill) -> Result<Findings> {
    let mut findings = Findings::of(kill.requirements(kill.in_mid_work()));
    if kill.in_mid_work() {
        findings.requirements.extend(kill.checkpoint(testbed));
        resume(testbed, kill, &mut findings)?;
    }
    Ok(findings)
}

/// This drill requires no checkpoint: a job may know its finished work from the outputs alone.
pub fn retry_after_partial_work(testbed: &Testbed) -> Result<Findings> {
    let kill = Kill::of(testbed)?;
    let partial = kill.landed() && !kill.finished.is_empty();
    let mut findings = Findings::of(kill.requirements(partial));
    if partial {
        resume(testbed, &kill, &mut findings)?;
    }
    Ok(findings)
}
