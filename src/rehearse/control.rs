//! Makes undisturbed runs of the job when a drill first needs them, and compares the drill with them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::findings::Findings;
use super::job_run::JobRun;
use super::likeness::{self, Compared, Likeness, Outputs, Signature};
use super::testbed::Testbed;
use super::tree;
use super::undisturbed::{Run, Runs};
use crate::archive::event::rehearsal::Requirement;
use crate::model::{counted, some_of};

/// How many undisturbed runs must agree before an output that differs from them fails.
const AGREEING_RUNS: usize = 3;
const ALIKE: &str = "the outputs are like an undisturbed run's";

/// Records the testbed's first run as an undisturbed one. It must have been complete and had no
/// fault.
pub fn adopt(testbed: &Testbed) -> Result<()> {
    let calls = testbed.provider.calls().received;
    let run = Run { began: testbed.began, outputs: signatures(testbed)?, calls };
    testbed.undisturbed.runs().complete.push(run);
    Ok(())
}

/// For a run that failed under a fault: an unproven requirement, if the job also fails without
/// the fault. This may replace the testbed's files.
pub fn fails_too(testbed: &Testbed, stall_limit: Duration) -> Result<Option<Requirement>> {
    let mut runs = testbed.undisturbed.runs();
    if runs.complete.is_empty() {
        add_run(&mut runs, testbed, stall_limit)?;
    }
    let failure = runs.failure.clone().filter(|_| runs.complete.is_empty());
    Ok(failure.map(|how| Requirement::new("the job completes with no fault", None, how)))
}

/// Compares the testbed's outputs with undisturbed ones, unless the row has already failed.
/// `abandoned` are the outputs that were open at a kill and not written since. This may replace the
/// testbed's files.
pub fn compare(
    testbed: &Testbed,
    stall_limit: Duration,
    abandoned: &BTreeSet<PathBuf>,
    findings: &mut Findings,
) -> Result<()> {
    if findings.has_failed() {
        return Ok(());
    }
    let outputs = signatures(testbed)?;
    let mut runs = testbed.undisturbed.runs();
    let earlier = runs.complete.len();
    loop {
        let theirs: Vec<_> = runs.complete.iter().map(|run| &run.outputs).collect();
        let compared = likeness::compare(&outputs, &theirs);
        let differing: Vec<_> = compared.iter().filter(|output| output.differs()).collect();
        // One undisturbed run must come after the drill, in the same testbed, since outputs may
        // hold the date or the path.
        let enough = theirs.len() >= AGREEING_RUNS && theirs.len() > earlier;
        if !theirs.is_empty() && (differing.is_empty() || enough) {
            findings.clock_may_differ =
                !differing.is_empty() && differing.iter().all(|o| o.has == Some(Likeness::Words));
            findings.require(verdict(&compared, theirs.len(), abandoned));
            return Ok(());
        }
        if let Some(how) = &runs.failure {
            let detail = format!("an undisturbed run did not complete: {how}");
            findings.require(Requirement::new(ALIKE, None, detail));
            return Ok(());
        }
        add_run(&mut runs, testbed, stall_limit)?;
    }
}

/// Makes one more undisturbed run, unless one has failed.
fn add_run(runs: &mut Runs, testbed: &Testbed, stall_limit: Duration) -> Result<()> {
    if runs.failure.is_some() {
        return Ok(());
    }
    testbed.renew()?;
    testbed.provider.refuse_first(0);
    let (began, earlier_calls) = (Instant::now(), testbed.provider.calls().received);
    let command = &testbed.plan.command;
    let work = JobRun::run(testbed, "undisturbed run", command, stall_limit, &mut || Ok(()))?;
    if work.is_complete(testbed.expected) {
        let calls = testbed.provider.calls().received - earlier_calls;
        runs.complete.push(Run { began, outputs: signatures(testbed)?, calls });
    } else {
        let made = format!("{} of {}", work.outputs.len(), counted(testbed.expected, "output"));
        runs.failure = Some(format!("{}, with {made}", work.ending()));
    }
    Ok(())
}

fn signatures(testbed: &Testbed) -> Result<Outputs> {
    let signature = |path: PathBuf| Ok((path.clone(), Signature::of(&testbed.root.join(path))?));
    testbed.output_names()?.into_iter().map(signature).collect()
}

fn verdict(compared: &[Compared], runs: usize, abandoned: &BTreeSet<PathBuf>) -> Requirement {
    let those = |wanted: &dyn Fn(&Compared) -> bool| {
        tree::names(compared.iter().filter(|output| wanted(output)).map(|output| &output.path))
    };
    let (all, runs) = (counted(compared.len(), "output"), counted(runs, "undisturbed run"));
    let differing = those(&Compared::differs);
    let half_written = those(&|output| output.differs() && abandoned.contains(&output.path));
    // For a file that may be truncated, a matching number of lines is not enough.
    let doubtful = those(&|output| {
        let loosest =
            if abandoned.contains(&output.path) { Likeness::Words } else { Likeness::Presence };
        output.held_to.is_none_or(|likeness| likeness > loosest)
    });
    if !half_written.is_empty() {
        let detail = format!("open at the kill, and never finished: {}", some_of(&half_written));
        return Requirement::new("no output is left half written", false, detail);
    }
    let (ok, detail) = if !differing.is_empty() {
        let (count, names) = (differing.len(), some_of(&differing));
        (Some(false), format!("in what {runs} agree on, {count} of {all} differ: {names}"))
    } else if !doubtful.is_empty() {
        (
            None,
            format!(
                "{runs} agree on too little to tell if these are whole: {}",
                some_of(&doubtful)
            ),
        )
    } else {
        let held = |likeness| compared.iter().filter(|o| o.held_to == Some(likeness)).count();
        let parts = [
            (Likeness::Bytes, "byte for byte"),
            (Likeness::Words, "in their words, as numbers or order vary"),
            (Likeness::Lines, "in their number of lines, as words vary"),
            (Likeness::Presence, "only in being empty or not, as all else varies"),
        ];
        let parts = parts.into_iter().filter(|(likeness, _)| held(*likeness) > 0);
        let parts =
            Vec::from_iter(parts.map(|(likeness, how)| format!("{} {how}", held(likeness))));
        (Some(true), format!("held against {runs}: {}", parts.join("; ")))
    };
    Requirement::new(ALIKE, ok, detail)
}
