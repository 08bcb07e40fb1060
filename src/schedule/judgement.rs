//! Turns a finished case into a judgement: the verdict, its evidence, and sentences for the reader.

use std::collections::{BTreeMap, BTreeSet};

use super::case::Case;
use super::controls::Controls;
use super::suspect::EXCESS_IF_UNEXPLAINED;
use super::trial::Comparison;
use super::{MAX_UNMEASURED, Rules};
use crate::model::{Evidence, Judgement, TestId, Verdict, counted, some_of};
use crate::stats::upper_bound;

/// This many passes that each fail under a new name suggest names that are made up as they run.
const PASSES_TO_SUSPECT_RANDOM_NAMES: usize = 5;

/// Why a case needs no further pass.
pub enum StopReason {
    Detected(Vec<TestId>),
    /// Every test has run, and no suspect is open.
    NoOpenSuspect,
    /// The passes allowed left a suspect open.
    Unsettled,
    /// Some test never ran with the mutant.
    TestsMissing,
    Unviable,
    Void(String),
    /// The case's passes or controls measured nothing. The phrase says why, as in "ran no tests".
    UnmeasuredPasses(&'static str),
    UnmeasuredControls(&'static str),
    /// The run was ended from outside, for this reason.
    Stopped(String),
}

pub fn judge(case: &Case, reason: &StopReason, rules: &Rules, controls: &Controls) -> Judgement {
    let mut judgement = Judgement {
        passes: case.passes.clone(),
        controls: case.controls.clone(),
        notes: Vec::new(),
        ..Judgement::unmeasured(Verdict::Unproven, "")
    };
    let mut note = |text: String| judgement.notes.push(text);
    match reason {
        StopReason::Detected(killers) => detected(&mut judgement, case, killers, rules, controls),
        StopReason::NoOpenSuspect => survived_or_unproven(&mut judgement, case, rules, controls),
        StopReason::Unsettled => note(unsettled(case, rules, controls)),
        StopReason::TestsMissing => note(tests_missing(case, controls)),
        StopReason::Unviable => {
            note("it does not build, and a control does".into());
            judgement.verdict = Verdict::Unviable;
        }
        StopReason::Void(why) => {
            note(why.clone());
            judgement.verdict = Verdict::NotApplied;
        }
        StopReason::UnmeasuredPasses(what) => note(format!(
            "its last passes {what}, so they measured nothing; a test that fails instead would \
             settle it"
        )),
        StopReason::UnmeasuredControls(what) => note(unmeasured_controls(what)),
        StopReason::Stopped(why) => note(why.clone()),
    }
    list_other_failures(&mut judgement, case, controls);
    if case.candidate.declared {
        let stale = stale_killers(case, &judgement, controls);
        judgement.notes.extend(stale);
    }
    let settled = !matches!(judgement.verdict, Verdict::Unproven | Verdict::NotApplied);
    judgement.confirmed = settled && !rules.quick;
    judgement
}

pub fn unmeasured_controls(what: &str) -> String {
    format!(
        "{MAX_UNMEASURED} controls in a row {what}; make the test command work with no mutant, and \
         score again"
    )
}

fn evidence(entry: &Comparison) -> Evidence {
    Evidence { test: entry.test.clone(), with: entry.suspect.all, without: entry.history.counted }
}

fn detected(
    judgement: &mut Judgement,
    case: &Case,
    killers: &[TestId],
    rules: &Rules,
    controls: &Controls,
) {
    let named = killers.iter().any(|test| !test.is_suite());
    let is_shown = |entry: &Comparison| killers.binary_search(entry.test).is_ok();
    let shown =
        || case.trial().all(controls).filter(is_shown).filter(|e| !(named && e.test.is_suite()));
    judgement.verdict = shown().map(|e| e.suspect.symptom()).min().unwrap_or(Verdict::Killed);
    judgement.killers = shown().map(|entry| evidence(&entry)).collect();
    if !named && judgement.verdict == Verdict::Killed && !rules.has_build {
        let note = "possibly a build error, since no test is named; a `build` command in \
                    truekill.toml would tell them apart";
        judgement.notes.push(note.into());
    }
}

/// Names the tests that failed with the mutant and are not its killers.
fn list_other_failures(judgement: &mut Judgement, case: &Case, controls: &Controls) {
    let is_killer = |test: &TestId| judgement.killers.iter().any(|killer| killer.test == *test);
    let others = case.suspects(controls).filter(|e| !is_killer(e.test));
    let (flaky, steady): (Vec<_>, Vec<_>) =
        others.partition(|entry| entry.suspect.has_passed() || entry.history.all.failed > 0);
    let flaky: BTreeMap<_, _> = flaky.iter().map(|entry| (entry.test, evidence(entry))).collect();
    let steady = steady.iter().map(|entry| entry.test);
    let untried: BTreeSet<_> =
        steady.filter(|test| !test.is_suite() && !flaky.contains_key(test)).collect();
    if judgement.verdict.is_detected() && !untried.is_empty() {
        let names = names(untried);
        judgement.notes.push(format!("also failed, unconfirmed: {names}"));
    }
    judgement.flaky = flaky.into_values().collect();
}

fn survived_or_unproven(
    judgement: &mut Judgement,
    case: &Case,
    rules: &Rules,
    controls: &Controls,
) {
    let trials = std::iter::once(&case.wide).chain(&case.narrowing.abandoned);
    let mut suspects = trials.flat_map(|trial| trial.all(controls));
    if let Some(entry) = suspects.find(|entry| !controls.is_known_to_fail(entry.test, rules)) {
        return judgement.notes.push(unexplained(&entry));
    }
    let mut blocked = Vec::new();
    let mut excused = Vec::new();
    let runs = case.coverage.fewest_runs(&case.wide.selection, controls);
    let mut rules_out = upper_bound(0, runs.into());
    for Comparison { test, suspect, history } in case.wide.all(controls) {
        let never_passed = history.all.failed == history.all.ran;
        if suspect.has_passed() {
            rules_out = rules_out.max(upper_bound(suspect.all.failed, suspect.all.ran));
        } else if never_passed && rules.tolerated.iter().any(|name| **name == *test.name) {
            excused.push(test);
        } else {
            blocked.push((test, history.red_streak, never_passed));
        }
    }
    if !excused.is_empty() {
        let names = names(excused);
        judgement.notes.push(format!("red in every control, and listed under [flaky]: {names}"));
    }
    let Some(streak) = blocked.iter().map(|&(_, streak, _)| streak).min() else {
        judgement.verdict = Verdict::Survived;
        judgement.rules_out = Some(rules_out);
        return;
    };
    let names = names(blocked.iter().map(|&(test, ..)| test));
    judgement.notes.push(if blocked.iter().all(|&(.., never_passed)| never_passed) {
        format!(
            "red in every control, so unable to kill: {names}; mend it, or list it under [flaky], \
             to settle this"
        )
    } else {
        format!(
            "red in the last {streak} controls, so unable to kill: {names}; score again once it \
             passes with no mutant"
        )
    });
}

fn unexplained(entry: &Comparison) -> String {
    format!(
        "{}; it fails too seldom to kill, and no control has shown it to be flaky. If it is, list \
         it under [flaky]",
        evidence(entry)
    )
}

fn unsettled(case: &Case, rules: &Rules, controls: &Controls) -> String {
    let spent = counted(case.passes.len(), "pass");
    let Some(lead) = case.trial().lead(controls) else {
        return format!("{spent} did not settle it; raise --max-passes");
    };
    let failures: Vec<_> = case.wide.all(controls).map(|entry| entry.suspect.all.failed).collect();
    let passes = case.coverage.passes as usize;
    if passes >= PASSES_TO_SUSPECT_RANDOM_NAMES
        && failures.len() >= passes
        && failures.iter().all(|times| *times == 1)
    {
        return format!(
            "{} tests failed with it, none of them twice; if their names change from pass to \
             pass, make them steady, or score with --format exit",
            failures.len()
        );
    }
    let record = evidence(&lead);
    if lead.suspect.is_missing_from_controls() {
        return format!("{record}; the controls do not run this test, so make them get that far");
    }
    if !controls.is_known_to_fail(lead.test, rules)
        && lead.suspect.excess(lead.history) < EXCESS_IF_UNEXPLAINED
    {
        return unexplained(&lead);
    }
    match lead.passes_to_convict(rules.alpha) {
        Some(fresh) => {
            let limit = case.passes.len() as u64 + fresh - lead.suspect.fresh.ran;
            format!(
                "{spent} did not settle {record}; at these rates, --max-passes {} would",
                limit.next_multiple_of(10)
            )
        }
        None => format!("{spent} did not settle {record}; it takes a steadier test"),
    }
}

fn tests_missing(case: &Case, controls: &Controls) -> String {
    let scope = &case.wide.selection;
    let missing = case.coverage.missing(scope, controls);
    let broken = controls.history(scope, &TestId::suite()).all;
    let what = match (case.wide.test_count, controls.test_count(scope)) {
        _ if case.coverage.passes == 0 => {
            return "no pass was left for the whole suite; raise --max-passes".into();
        }
        _ if broken.ran > 0 && broken.failed == broken.ran => {
            return "every control crashed, hung or was red without naming a test; make the test \
                    command work with no mutant, and score again"
                .into();
        }
        _ if !missing.is_empty() => {
            format!("{} never ran with it: {}", counted(missing.len(), "test"), names(missing))
        }
        (Some(ran), Some(of)) if ran < of => format!("at most {ran} of {of} tests ran with it"),
        _ => "no pass with it ran the suite to its end".into(),
    };
    format!("{what}; a survivor needs every test, so find what skips or hides them")
}

/// A sentence for each `Killed-by` test that has stopped killing.
fn stale_killers(case: &Case, judgement: &Judgement, controls: &Controls) -> Vec<String> {
    let stale = case.candidate.try_first.iter().filter_map(|hint| {
        let is_it = |test: &TestId| super::matches(hint, test);
        let still_fails = |entry: Comparison| is_it(entry.test) && !entry.suspect.has_passed();
        if judgement.killers.iter().any(|killer| is_it(&killer.test))
            || case.suspects(controls).any(still_fails)
        {
            return None;
        }
        let absent = match controls.expected_tests().next() {
            Some(_) => !controls.expected_tests().any(is_it),
            None => case.narrowing.hints_missing,
        };
        let named = controls.test_count(&case.wide.selection).is_some();
        let ran = named && (case.narrowing.hints_ran || case.coverage.finished > 0);
        let fate = if absent { "no longer exists" } else { ran.then_some("no longer kills it")? };
        Some(format!("its Killed-by test {fate}: {hint}"))
    });
    stale.collect()
}

fn names<'a>(tests: impl IntoIterator<Item = &'a TestId>) -> String {
    some_of(&tests.into_iter().map(TestId::to_string).collect::<Vec<_>>())
}
