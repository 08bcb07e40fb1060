//! Drill 01: the provider refuses its first calls.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::archive::event::rehearsal::Requirement;
use crate::model::counted;
use crate::rehearse::control;
use crate::rehearse::findings::Findings;
use crate::rehearse::job_run::JobRun;
use crate::rehearse::testbed::Testbed;

const REFUSALS: usize = 3;

pub fn run(testbed: &Testbed) -> Result<Findings> {
    const DELIVERED: &str = "the refusals were delivered";
    testbed.provider.refuse_first(REFUSALS);
    let work = JobRun::whole(testbed, "run")?;
    let calls = testbed.provider.calls();
    if calls.received == 0 {
        let detail = format!(
            "the job ({}) never called $LAB_PROVIDER_URL, $ANTHROPIC_BASE_URL or $OPENAI_BASE_URL",
            work.ending()
        );
        return Ok(Findings::of([Requirement::new(DELIVERED, None, detail)]));
    }
    let completed = work.is_complete(testbed.expected);
    if !completed && let Some(anyway) = control::fails_too(testbed, testbed.stall_limit())? {
        return Ok(Findings::of([anyway]));
    }
    let received = counted(calls.received, "call");
    let detail = format!("{} of {REFUSALS} answers of 429, in {received}", calls.refused);
    let delivered =
        Requirement::new(DELIVERED, (calls.refused == REFUSALS).then_some(true), detail);
    let mut findings = Findings::of([delivered]);
    findings.requirements.extend(work.completes(testbed.expected));
    control::compare(testbed, testbed.stall_limit(), &BTreeSet::new(), &mut findings)?;
    if let Some(needed) = testbed.undisturbed.fewest_calls().filter(|_| completed) {
        let answered = calls.received - calls.refused;
        let detail = format!(
            "{} answered, where an undisturbed run makes {needed}",
            counted(answered, "call")
        );
        // A job may do without an answer, but then nothing shows that it copes with a refusal.
        let retried = (answered >= needed).then_some(true);
        findings.require(Requirement::new("the refused calls were made again", retried, detail));
    }
    findings.recovery = work.recovery(testbed.expected);
    findings.accounting = Some(work.all_new());
    Ok(findings)
}
