//! Phrases about a rehearsal and its drills.

use super::figures::{interval, load};
use crate::archive::event::rehearsal::{Requirement, Setting};
use crate::model::{IsolationMode, counted, some_of};
use crate::summary::rehearsal::{DrillRow, Rehearsal, totals};

pub const AS_YOU: &str = "The job runs as you: it can read your files and use your network.";
const NO_SANDBOX: &str = "This observes, and is no sandbox: the job runs as you, and what it does \
                          outside its copy and the watched paths goes unseen.";

/// What the rehearsal could not prevent or see.
pub fn limits(rehearsal: &Rehearsal) -> &'static str {
    match rehearsal.context.start.isolation.as_ref().map(|isolation| isolation.mode) {
        None | Some(IsolationMode::InPlace) => NO_SANDBOX,
        Some(_) => AS_YOU,
    }
}

/// `fail: 3 of 3 phases passed; 3 of 11 drills passed, 8 failed`.
pub fn headline(rehearsal: &Rehearsal) -> String {
    format!("{}: {}", rehearsal.verdict(), totals(&rehearsal.rows))
}

pub fn requirement_line(requirement: &Requirement) -> String {
    format!("{} {}: {}", met(requirement), requirement.name, requirement.detail)
}

pub fn met(requirement: &Requirement) -> &'static str {
    match requirement.ok {
        Some(true) => "yes",
        Some(false) => "NO",
        None => "?",
    }
}

pub fn recovery(row: &DrillRow) -> Option<String> {
    row.recovery_seconds.map(|seconds| format!("{} s", (seconds * 1000.0).round() / 1000.0))
}

/// `18 of 20 trials passed (68.3% to 98.8%)`. `None` if only one trial was asked for.
pub fn pass_rate(row: &DrillRow) -> Option<String> {
    let judged = row.tally().ran;
    let mut text = format!("{} of {} passed", row.passed, counted(judged, "trial"));
    text.extend(row.interval.map(|bounds| format!(" ({})", interval(bounds))));
    if judged < u64::from(row.trials) {
        text += &format!(", {} unproven", u64::from(row.trials) - judged);
    }
    (row.trials > 1).then_some(text)
}

/// What follows a row's requirements.
pub fn remarks(row: &DrillRow) -> Vec<String> {
    let shown = row.shown_trial.filter(|_| row.trials > 1);
    let shown = shown.map(|number| format!("the requirements are those of trial {number}"));
    let notes = row.notes.iter().cloned().chain(shown).map(|note| format!("note: {note}"));
    notes.chain(row.repair.iter().map(|page| format!("repair: {page}"))).collect()
}

pub fn facts(setting: &Setting) -> Vec<(String, String)> {
    let left_out = &setting.left_out;
    let outputs = match setting.expect_outputs {
        0 => setting.outputs.clone(),
        expected => format!("{expected} in {}", setting.outputs),
    };
    let facts = [
        ("label", setting.label.clone().unwrap_or_default()),
        ("job", setting.command.clone()),
        ("resume", setting.resume_command.clone().unwrap_or_default()),
        ("project", setting.project.clone()),
        ("outputs", outputs),
        ("load", load(setting.load, None).unwrap_or_default()),
        ("credential files left out", left_out.credential_files.join(", ")),
        ("symlinks left out", some_of(&left_out.symlinks)),
        ("earlier work left out", some_of(&left_out.earlier_work)),
        ("also left out", some_of(&left_out.other)),
        ("scrubbed", counted(setting.scrubbed_variables, "credential variable")),
        ("watched", setting.watched.join(", ")),
    ];
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    known.map(|(label, value)| (label.to_owned(), value)).collect()
}
