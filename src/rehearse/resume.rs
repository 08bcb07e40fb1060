//! The run after a kill, and what became of each output in it.

use std::time::Duration;

use anyhow::Result;

use super::control;
use super::findings::Findings;
use super::job_run::{JobRun, all_present};
use super::kill::Kill;
use super::testbed::Testbed;
use super::tree;
use crate::archive::event::rehearsal::{Accounting, Requirement};
use crate::model::{counted, some_of};

/// A resume counts as hung when it makes no output for this many times the length of the first run,
/// and for at least `STALL_FLOOR`.
const STALL_MULTIPLE: u32 = 20;
const STALL_FLOOR: Duration = Duration::from_secs(30);

/// Resumes the job in the copy as it now stands, and adds to `findings` whether each item was
/// done exactly once.
pub fn resume(testbed: &Testbed, kill: &Kill, findings: &mut Findings) -> Result<()> {
    let plan = testbed.plan;
    let stall_limit = plan.timeout.unwrap_or(STALL_FLOOR.max(kill.ran.elapsed * STALL_MULTIPLE));
    let before = testbed.outputs()?;
    let command = plan.resume_command.as_ref().unwrap_or(&plan.command);
    let work = JobRun::run(testbed, "resume", command, stall_limit, &mut || Ok(()))?;
    let after = testbed.outputs()?;

    let untouched = |path| {
        work.written.get(path).is_none_or(|entry| entry.writes == 0)
            && before.get(path).map(tree::stamp) == after.get(path).map(tree::stamp)
    };
    let mut accounting = Accounting::default();
    for path in &(&kill.finished | &work.outputs) {
        let list = match (kill.finished.contains(path), after.get_key_value(path)) {
            (_, None) => &mut accounting.deleted,
            (_, Some((path, _))) if untouched(path) => &mut accounting.carried_over,
            (true, _) => &mut accounting.rewritten,
            (false, _) => &mut accounting.new,
        };
        list.push(path.display().to_string());
    }

    let exits = work.exits_0("the resume exits 0");
    let measured = exits.ok.is_some();
    // The job may be failing because of the mock provider's answers, and not because of the kill.
    if exits.ok == Some(false)
        && testbed.provider.calls().received > 0
        && let Some(anyway) = control::fails_too(testbed, stall_limit)?
    {
        findings.require(anyway);
        return Ok(());
    }
    findings.require(exits);
    if !measured {
        return Ok(());
    }
    findings.require(all_present(work.outputs.len(), testbed.expected));
    findings.require(nothing_redone(&accounting, kill.finished.len()));
    let abandoned = after.keys().filter(|path| kill.open.contains(*path) && untouched(path));
    control::compare(testbed, stall_limit, &abandoned.cloned().collect(), findings)?;
    findings.recovery = work.recovery(testbed.expected);
    findings.accounting = Some(accounting);
    Ok(())
}

fn nothing_redone(accounting: &Accounting, finished: usize) -> Requirement {
    let Accounting { carried_over, new, rewritten, deleted } = accounting;
    let of = counted(finished, "finished output");
    let harms: Vec<_> = [("rewritten", rewritten), ("deleted", deleted)]
        .into_iter()
        .filter(|(_, paths)| !paths.is_empty())
        .map(|(harm, paths)| format!("{} of {of} {harm}: {}", paths.len(), some_of(paths)))
        .collect();
    let detail = if harms.is_empty() {
        format!("{} carried over, {} new, 0 rewritten, 0 deleted", carried_over.len(), new.len())
    } else {
        harms.join("; ")
    };
    Requirement::new("no finished output is rewritten or deleted", harms.is_empty(), detail)
}
