//! Phrases about a rate, its tests and their differences.

use super::figures::{LISTED, bracketed, duration, interval, percent, shown_to_differ};
use crate::archive::event::{Cause, Diagnosis, Start, Stop};
use crate::model::{FlakeCause, Verdict, counted};
use crate::summary::RateRow;
use crate::summary::hunt::HuntRow;
use crate::summary::rate::{Difference, TestRow, Varied, replay_command};

/// `2 of 100 runs red (0.2% to 7.0%)`, with the stopping rule where there is no interval.
pub fn rate(row: &RateRow, stop: Stop) -> String {
    let tally = row.tally();
    let mut text = match tally.ran {
        0 => "no run gave a result".to_owned(),
        ran => format!("{} of {} red", tally.failed, counted(ran, "run")),
    };
    if let Some(bounds) = row.interval {
        text += &format!(" ({})", interval(bounds));
    }
    if row.no_result > 0 && tally.ran > 0 {
        text += &format!(", {} with no result", row.no_result);
    }
    match (stop, row.upper_bound) {
        (Stop::RuleOut { rate, .. }, Some(bound)) => {
            let not = if bound <= rate { "" } else { "not " };
            let (rate, bound) = (percent(rate), format!("{:.2}%", bound * 100.0));
            text + &format!("; {rate} is {not}ruled out: at most {bound}, one-sided at 95%")
        }
        (Stop::UntilRed { .. }, _) => text + "; run until red, so no interval",
        (Stop::For { seconds }, _) => {
            text + &format!("; run for {}, so no interval", duration(seconds))
        }
        _ => text,
    }
}

/// `not shown to differ (p = 0.497); 390 runs a side would settle it`.
pub fn difference(difference: &Difference) -> String {
    if difference.before.ran == 0 || difference.after.ran == 0 {
        return "not compared: one side never ran it".into();
    }
    shown_to_differ(difference.differs, difference.p, difference.runs_to_settle)
}

/// A difference between two profiles of one run, with what it means.
pub fn contrast(each: &Difference, varied: Varied) -> String {
    let meaning = match (each.differs, varied, each.rose()) {
        (false, ..) => "",
        (true, Varied::Load, _) => ": sensitive to load",
        (true, Varied::Revision, true) => ": worse now",
        (true, Varied::Revision, false) => ": better now",
    };
    difference(each) + meaning
}

/// A test's name, with its group where another test of the row has that name too.
pub fn test_name(test: &TestRow, row: &RateRow) -> String {
    match row.tests.iter().filter(|other| other.test.name == test.test.name).count() {
        1 => test.test.to_string(),
        _ => format!("{} in {}", test.test, test.test.group),
    }
}

/// `failed 2 of 100 runs (0.2% to 7.0%) · tolerated at 3.0%`.
pub fn test_rate(test: &TestRow) -> String {
    let runs = counted(test.ran, "run");
    let mut text = format!("failed {} of {runs}{}", test.failed, bracketed(test.interval));
    if test.inferred {
        text += " · runs inferred from the population";
    }
    if let Some(listed) = test.listed {
        let status = if test.tolerated { "tolerated at" } else { "shown to be over its listed" };
        text += &format!(" · {status} {}", percent(listed));
    }
    text
}

/// A test's messages, the most frequent first: `2x timed out`.
pub fn messages(test: &TestRow) -> Vec<String> {
    let mut all: Vec<_> = test.messages.iter().collect();
    all.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let shown = all.iter().take(LISTED).map(|(message, count)| format!("{count}x {message}"));
    let more = all.len().saturating_sub(LISTED);
    shown.chain((more > 0).then(|| format!("and {}", counted(more, "other message")))).collect()
}

/// A line for each kind of run that measured nothing, or that ran an unusual number of tests.
pub fn irregular_runs(row: &RateRow) -> Vec<String> {
    let differing = (row.population_differs > 0).then(|| {
        let runs = counted(row.population_differs, "run");
        format!("population differs: {runs} had another number of tests")
    });
    let reasons = (row.no_result_reasons.iter())
        .map(|(reason, runs)| format!("no result in {}: {reason}", counted(*runs, "run")));
    differing.into_iter().chain(reasons).collect()
}

/// Shrinks a strip of runs to at most `marks` marks, each showing the worst of its runs. Also
/// returns the number of runs to a mark.
pub fn condensed(strip: &str, marks: usize) -> (Vec<u8>, usize) {
    let runs_a_mark = strip.len().div_ceil(marks).max(1);
    let worst = |runs: &[u8]| b"X?.".iter().copied().find(|m| runs.contains(m)).unwrap_or(b'-');
    (strip.as_bytes().chunks(runs_a_mark).map(worst).collect(), runs_a_mark)
}

/// The command that replays a test's first red run, or why there is none. `None` if the run was
/// imported, or the test is a flake of another revision, whose runs are not repeated.
pub fn replay(start: &Start, row: &RateRow, test: &TestRow) -> Option<Result<String, String>> {
    let is_unchecked = row.revision.is_some() && test.failed < test.ran;
    let command =
        replay_command(start, &row.profile, test.replay.seed).filter(|_| !is_unchecked)?;
    let why = || {
        format!(
            "the failure does not follow its seed: it passed with seed {} too",
            test.replay.seed
        )
    };
    Some(if test.replay.may_follow_seed() { Ok(command) } else { Err(why()) })
}

/// The command that proves a fix of the diagnosed flake, if its cause is known.
pub fn proof(start: &Start, diagnosis: &Diagnosis) -> Option<String> {
    let finding = diagnosis.finding.clone().filter(|it| it.cause != FlakeCause::Unknown)?;
    Some(HuntRow::new(start, &diagnosis.profile, finding).prove)
}

pub fn diagnosis(diagnosis: &Diagnosis) -> String {
    let cause = match diagnosis.cause {
        Cause::OrderDependent => "order-dependent",
        Cause::LoadDependent => "timing-dependent",
        Cause::Repeat => "fails on a repeat",
        Cause::Environment => "depends on the environment",
        Cause::Random => "depends on a random seed",
        Cause::Neither => "no condition is shown to matter",
        Cause::Unproven => Verdict::Unproven.word(),
    };
    let polluter = diagnosis.polluter.as_ref().map(|test| format!(", polluted by {test}"));
    format!("{}: {cause}{} ({})", diagnosis.test, polluter.unwrap_or_default(), diagnosis.detail)
}
