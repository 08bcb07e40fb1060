//! A result as a flat list of checks, which is what CI systems take.

use std::collections::HashSet;

use super::describe::hunt;
use super::words;
use super::words::rehearsal::{pass_rate, remarks, requirement_line};
use crate::archive::event::rehearsal::DrillVerdict;
use crate::model::{Span, Verdict, counted};
use crate::summary::hunt::{HuntRow, HuntSummary};
use crate::summary::probe::{ProbeSummary, VariantRow};
use crate::summary::rehearsal::{DrillRow, Rehearsal};
use crate::summary::score::{Extent, Finding};
use crate::summary::{RateSummary, ScoreRow, ScoreSummary, Summary};

#[derive(Clone, Debug)]
pub struct Check {
    /// The profile that the check was measured under.
    pub suite: String,
    pub name: String,
    pub status: CheckStatus,
    pub rule: Rule,
    /// One line.
    pub message: String,
    /// Any number of lines, such as a diff.
    pub detail: String,
    pub file: Option<String>,
    pub span: Option<Span>,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckStatus {
    /// A finding that makes the run exit 2.
    Failed,
    /// The run set out to measure this, and got no verdict.
    NoVerdict,
    /// A finding that a baseline, a floor or a listed flake rate lets through.
    Tolerated,
    /// There was nothing to measure, or the mutant already survived before the change.
    Skipped,
    Passed,
}

/// A kind of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub id: &'static str,
    pub description: &'static str,
    /// What to do about such a finding.
    pub advice: &'static str,
}

const SURVIVED: Rule = Rule {
    id: "survived",
    description: "No test fails with this mutant",
    advice: "Add a test that fails with it, or accept it as a known survivor and say why.",
};
const UNCOVERED: Rule = Rule {
    id: "uncovered",
    description: "No test reaches this mutant",
    advice: "Add a test that runs this code, or accept it as a known survivor and say why.",
};
const KILLED: Rule = Rule {
    id: "unexpected-kill",
    description: "A known survivor was killed",
    advice: "If a test now rightly catches it, stop expecting it to survive.",
};
pub(super) const NO_VERDICT: Rule = Rule {
    id: "no-verdict",
    description: "It got no verdict",
    advice: "Mend what the message names, and measure again.",
};
const RED_RUNS: Rule = Rule {
    id: "red-runs",
    description: "The suite's rate is not as expected",
    advice: "`truekill report` gives the command that replays each red run.",
};
const FLAKY: Rule = Rule {
    id: "failing-test",
    description: "A test failed in some of the runs",
    advice: "`truekill rate --diagnose` looks for the cause.",
};

impl Check {
    pub fn new(suite: &str, name: &str, status: CheckStatus, rule: Rule, message: String) -> Self {
        let (suite, name, detail) = (suite.to_owned(), name.to_owned(), String::new());
        Self { suite, name, status, rule, message, detail, file: None, span: None, seconds: 0.0 }
    }

    /// Whether the check deserves an annotation.
    pub fn is_notable(&self) -> bool {
        !matches!(self.status, CheckStatus::Passed | CheckStatus::Skipped)
    }
}

/// Every check of a summary, the most urgent first.
pub fn checks(summary: &Summary) -> Vec<Check> {
    match summary {
        Summary::Score(score) => of_score(score),
        Summary::Rate(rate) => of_rate(rate),
        Summary::Hunt(hunt) => of_hunt(hunt),
        Summary::Probe(probe) => of_probe(probe),
        Summary::Rehearsal(rehearsal) => of_rehearsal(rehearsal),
    }
}

/// Like `checks`, but one check for each finding of a score, for a format that shows only a few.
pub fn grouped_checks(summary: &Summary) -> Vec<Check> {
    let Summary::Score(score) = summary else { return checks(summary) };
    let failing = failing(score);
    let check = |finding: &Finding| {
        let lead = finding.lead();
        let mut check = of_row(lead, &failing);
        if finding.extent != Extent::Mutant {
            let mut said = vec![lead.verdict.to_string()];
            said.extend(words::finding_subject(finding));
            said.push(counted(finding.rows.len(), "mutant"));
            said.extend(words::run_by(lead));
            said.push(words::finding_advice(finding));
            said.extend(words::finding_remarks(lead));
            check.message = said.join(" · ");
        }
        check
    };
    let others = score.by_urgency().into_iter().filter(|(_, row)| !row.is_gap());
    let others = others.map(|(_, row)| of_row(row, &failing));
    score.grouped_survivors().iter().map(check).chain(others).collect()
}

fn of_score(summary: &ScoreSummary) -> Vec<Check> {
    let failing = failing(summary);
    summary.by_urgency().into_iter().map(|(_, row)| of_row(row, &failing)).collect()
}

/// The names of the survivors that fail the gate.
fn failing(summary: &ScoreSummary) -> HashSet<&str> {
    summary.failing_survivors().into_iter().map(|row| &*row.mutant).collect()
}

fn of_row(row: &ScoreRow, failing: &HashSet<&str>) -> Check {
    let survival = if row.verdict == Verdict::Uncovered { UNCOVERED } else { SURVIVED };
    let (status, rule) = match row {
        row if row.is_gap() && failing.contains(&*row.mutant) => (CheckStatus::Failed, survival),
        row if row.is_gap() => (CheckStatus::Tolerated, survival),
        row if row.is_unexpected_kill() => (CheckStatus::Failed, KILLED),
        row if row.lacks_verdict() => (CheckStatus::NoVerdict, NO_VERDICT),
        row if row.is_unexpected_survivor() => (CheckStatus::Skipped, survival),
        row if row.verdict.is_detected() || row.verdict.is_survivor() => {
            (CheckStatus::Passed, survival)
        }
        _ => (CheckStatus::Skipped, NO_VERDICT),
    };
    let mut said = vec![row.verdict.to_string()];
    said.extend(row.definition.description.clone());
    said.extend(words::explained(row).unwrap_or_else(|| {
        words::population(row).into_iter().chain(words::reasons(row)).collect()
    }));
    let mut check = Check::new(&row.profile, &row.mutant, status, rule, said.join(" · "));
    if check.is_notable() {
        check.detail.clone_from(&row.definition.diff);
    }
    check.file = Some(row.file.clone()).filter(|file| !file.is_empty());
    check.span = row.definition.span;
    check.seconds = row.passes.iter().fold(0.0, |sum, pass| sum + pass.seconds);
    check
}

fn of_rate(summary: &RateSummary) -> Vec<Check> {
    let unmet = summary.plan.expect_red && !summary.findings().is_empty();
    let mut checks = Vec::new();
    for row in &summary.rows {
        let red_is_fine = summary.plan.expect_red || row.revision.is_some();
        let status = match row {
            row if unmet && row.revision.is_none() => CheckStatus::Failed,
            row if row.red > row.tolerated && !red_is_fine => CheckStatus::Failed,
            row if row.no_result > 0 || row.runs == 0 => CheckStatus::NoVerdict,
            _ => CheckStatus::Passed,
        };
        let rule = if status == CheckStatus::NoVerdict { NO_VERDICT } else { RED_RUNS };
        let mut message = words::rate(row, summary.plan.stop);
        if summary.plan.expect_red {
            message += "; a red run was expected";
        }
        checks.push(Check {
            detail: words::irregular_runs(row).join("\n"),
            seconds: row.seconds.unwrap_or(0.0) * row.runs as f64,
            ..Check::new(&row.profile, "(suite)", status, rule, message)
        });
        for test in row.tests.iter().filter(|test| !test.test.is_suite()) {
            let tolerated = test.tolerated || red_is_fine;
            let status = if tolerated { CheckStatus::Tolerated } else { CheckStatus::Failed };
            let name = words::test_name(test, row);
            checks.push(Check {
                detail: words::messages(test).join("\n"),
                ..Check::new(&row.profile, &name, status, FLAKY, words::test_rate(test))
            });
        }
    }
    let unmeasured = summary.unmeasured_tests();
    checks.extend(
        unmeasured.map(|why| Check::new("run", "--test", CheckStatus::NoVerdict, NO_VERDICT, why)),
    );
    checks
}

fn of_hunt(summary: &HuntSummary) -> Vec<Check> {
    const FOUND: Rule = Rule {
        id: "flaky-test",
        description: "A test both failed and passed",
        advice: "Fix the cause, and run the `truekill rate --against` command that proves it.",
    };
    let found = |row: &HuntRow| {
        let (with, without) = (hunt::rate(row.with), hunt::rate(row.without));
        let said = hunt::explanation(row);
        let message = format!("{}: failed {with} with it, {without} without. {said}", row.cause);
        let detail = Vec::from_iter(row.message.as_deref().into_iter().chain([&*row.prove]));
        let check = Check::new("hunt", &row.test, CheckStatus::Failed, FOUND, message);
        Check { detail: detail.join("\n"), ..check }
    };
    let gap = |why| Check::new("hunt", "search", CheckStatus::NoVerdict, NO_VERDICT, why);
    summary.rows.iter().map(found).chain(hunt::gaps(summary).into_iter().map(gap)).collect()
}

fn of_probe(summary: &ProbeSummary) -> Vec<Check> {
    let check = |row: &VariantRow| {
        let measured = row.no_result == 0 && row.runs > 0;
        let status = if measured { CheckStatus::Passed } else { CheckStatus::NoVerdict };
        let check = Check::new(
            &summary.plan.name,
            &row.variant,
            status,
            NO_VERDICT,
            words::probe::tally(row),
        );
        Check { detail: words::probe::notes(row).join("\n"), ..check }
    };
    summary.rows.iter().map(check).collect()
}

fn of_rehearsal(rehearsal: &Rehearsal) -> Vec<Check> {
    const FAILED: Rule = Rule {
        id: "failed-drill",
        description: "A job did not survive a fault",
        advice: "The page of the manual on rehearsals has a repair for each drill.",
    };
    let check = |row: &DrillRow| {
        let (status, rule) = match row.verdict {
            DrillVerdict::Pass => (CheckStatus::Passed, FAILED),
            DrillVerdict::Fail => (CheckStatus::Failed, FAILED),
            DrillVerdict::Unproven => (CheckStatus::NoVerdict, NO_VERDICT),
        };
        let unmet = row.requirements.iter().filter(|requirement| requirement.ok != Some(true));
        let mut said = vec![row.verdict.to_string()];
        said.extend(pass_rate(row).into_iter().chain(unmet.map(requirement_line)));
        Check {
            detail: remarks(row).join("\n"),
            seconds: row.recovery_seconds.unwrap_or(0.0),
            ..Check::new("rehearse", &row.name, status, rule, said.join(" · "))
        }
    };
    rehearsal.rows.iter().map(check).collect()
}
