//! Drill 01: the provider refuses its first calls.

use std::collections::BTreeSet;

use anyhow::Result;

use super::Findings;
use crate::archive::event::rehearsal::Requirement;
use crate::model::counted;
use crate::rehearse::stage::Stage;
use crate::rehearse::work::Work;

const REFUSALS: usize = 3;

pub fn run(stage: &Stage) -> Result<Findings> {
    const DELIVERED: &str = "the refusals were delivered";
    stage.provider.refuse_first(REFUSALS);
    let work = Work::whole(stage, "run")?;
    let calls = stage.provider.calls();
    if calls.received == 0 {
        let detail = format!(
            "the job ({}) never called $LAB_PROVIDER_URL, $ANTHROPIC_BASE_URL or $OPENAI_BASE_URL",
            work.ending()
        );
        return Ok(Findings::of([Requirement::new(DELIVERED, None, detail)]));
    }
    let completed = work.is_complete(stage.expected);
    if !completed && let Some(anyway) = stage.undisturbed.fails_too(stage, stage.patience())? {
        return Ok(Findings::of([anyway]));
    }
    let received = counted(calls.received, "call");
    let detail = format!("{} of {REFUSALS} answers of 429, in {received}", calls.refused);
    let delivered =
        Requirement::new(DELIVERED, (calls.refused == REFUSALS).then_some(true), detail);
    let mut findings = Findings::of([delivered]);
    findings.requirements.extend(work.completes(stage.expected));
    stage.undisturbed.compare(stage, stage.patience(), &BTreeSet::new(), &mut findings)?;
    if let Some(needed) = stage.undisturbed.fewest_calls().filter(|_| completed) {
        let answered = calls.received - calls.refused;
        let detail = format!(
            "{} answered, where an undisturbed run makes {needed}",
            counted(answered, "call")
        );
        // A job may do without an answer, but then nothing shows that it copes with a refusal.
        let retried = (answered >= needed).then_some(true);
        findings.require(Requirement::new("the refused calls were made again", retried, detail));
    }
    findings.recovery = work.recovery(stage.expected);
    findings.accounting = Some(work.all_new());
    Ok(findings)
}
