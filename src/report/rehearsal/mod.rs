//! A rehearsal, and a comparison of two, for a terminal, as JSON and as a document.

pub mod comparison;
mod page;
mod terminal;

use schemars::JsonSchema;
use serde::Serialize;

use super::check::{Check, NO_VERDICT, Rule, Standing};
use super::document::Tone;
use super::json::Head;
use super::words::interval;
use crate::archive::event::rehearsal::{DrillVerdict, Requirement, Setting};
use crate::model::{IsolationMode, counted, some_of};
use crate::summary::rehearsal::{DrillRow, Rehearsal, totals};

pub use page::{document, plan};
pub use terminal::terminal;

const AS_YOU: &str = "The job runs as you: it can read your files and use your network.";
const NO_SANDBOX: &str = "This observes, and is no sandbox: the job runs as you, and what it does \
                          outside its copy and the watched paths goes unseen.";

/// What the rehearsal could not prevent or see.
fn limits(rehearsal: &Rehearsal) -> &'static str {
    match rehearsal.context.start.isolation.as_ref().map(|isolation| isolation.mode) {
        None | Some(IsolationMode::InPlace) => NO_SANDBOX,
        Some(_) => AS_YOU,
    }
}

#[derive(Serialize, JsonSchema)]
pub struct RehearsalDocument<'a> {
    #[serde(flatten)]
    head: Head<'a>,
    verdict: DrillVerdict,
    setting: &'a Setting,
    /// What the rehearsal could not see.
    limits: &'static str,
    rows: &'a [DrillRow],
}

/// What `--dry-run` prints.
#[derive(Serialize, JsonSchema)]
pub struct PlanDocument {
    schema: &'static str,
    setting: Setting,
}

impl PlanDocument {
    pub fn new(setting: Setting) -> Self {
        Self { schema: "truekill/rehearse-plan/1", setting }
    }
}

pub fn json(rehearsal: &Rehearsal) -> RehearsalDocument<'_> {
    RehearsalDocument {
        head: Head::new("truekill/rehearse/1", &rehearsal.context),
        verdict: rehearsal.verdict(),
        setting: &rehearsal.setting,
        limits: limits(rehearsal),
        rows: &rehearsal.rows,
    }
}

/// `fail: 3 of 3 phases passed; 3 of 11 drills passed, 8 failed`.
fn headline(rehearsal: &Rehearsal) -> String {
    format!("{}: {}", rehearsal.verdict(), totals(&rehearsal.rows))
}

/// A check for each row.
pub fn checks(rehearsal: &Rehearsal) -> Vec<Check> {
    const FAILED: Rule = Rule {
        id: "failed-drill",
        description: "A job did not survive a fault",
        advice: "The page of the manual on rehearsals has a repair for each drill.",
    };
    let check = |row: &DrillRow| {
        let (standing, rule) = match row.verdict {
            DrillVerdict::Pass => (Standing::Passed, FAILED),
            DrillVerdict::Fail => (Standing::Failed, FAILED),
            DrillVerdict::Unproven => (Standing::NoVerdict, NO_VERDICT),
        };
        let unmet = row.requirements.iter().filter(|requirement| requirement.ok != Some(true));
        let mut said = vec![row.verdict.to_string()];
        said.extend(pass_rate(row).into_iter().chain(unmet.map(line)));
        Check {
            detail: remarks(row).join("\n"),
            seconds: row.recovery_seconds.unwrap_or(0.0),
            ..Check::new("rehearse", &row.name, standing, rule, said.join(" · "))
        }
    };
    rehearsal.rows.iter().map(check).collect()
}

fn line(requirement: &Requirement) -> String {
    format!("{} {}: {}", met(requirement), requirement.name, requirement.detail)
}

fn tone(verdict: DrillVerdict) -> Tone {
    match verdict {
        DrillVerdict::Pass => Tone::Good,
        DrillVerdict::Fail => Tone::Bad,
        DrillVerdict::Unproven => Tone::Doubt,
    }
}

fn met(requirement: &Requirement) -> &'static str {
    match requirement.ok {
        Some(true) => "yes",
        Some(false) => "NO",
        None => "?",
    }
}

fn recovery(row: &DrillRow) -> Option<String> {
    row.recovery_seconds.map(|seconds| format!("{} s", (seconds * 1000.0).round() / 1000.0))
}

/// `18 of 20 trials passed (68.3% to 98.8%)`, where there were several.
fn pass_rate(row: &DrillRow) -> Option<String> {
    let judged = row.tally().ran;
    let mut text = format!("{} of {} passed", row.passed, counted(judged, "trial"));
    text.extend(row.interval.map(|bounds| format!(" ({})", interval(bounds))));
    if judged < u64::from(row.trials) {
        text += &format!(", {} unproven", u64::from(row.trials) - judged);
    }
    (row.trials > 1).then_some(text)
}

/// What follows a row's requirements.
fn remarks(row: &DrillRow) -> Vec<String> {
    let shown = row.shown_trial.filter(|_| row.trials > 1);
    let shown = shown.map(|number| format!("the requirements are those of trial {number}"));
    let notes = row.notes.iter().cloned().chain(shown).map(|note| format!("note: {note}"));
    notes.chain(row.repair.iter().map(|page| format!("repair: {page}"))).collect()
}

fn facts(setting: &Setting) -> Vec<(String, String)> {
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
        ("load", super::words::load(setting.load, None).unwrap_or_default()),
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
