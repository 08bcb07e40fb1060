//! Phrases that every format words alike. They are plain text: each format escapes them.

use crate::archive::event::{Cause, Diagnosis, Outcome, Start, Stop};
use crate::model::{Expectation, Verdict, counted};
use crate::summary::rate::{Difference, TestRow, Varied};
use crate::summary::score::{PassRow, Totals};
use crate::summary::{Conclusion, RateRow, ScoreRow, ScoreSummary};

/// How many tests are listed under a row before the rest are counted.
const LISTED: usize = 5;

/// `7.0%`, with more digits where one would round a rate to nothing.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".into(),
        100.0 => "100%".into(),
        tiny if tiny < 0.1 => format!("{tiny:.*}", (1.0 - tiny.log10()).ceil() as usize) + "%",
        nearly_all if nearly_all >= 99.95 => ">99.9%".into(),
        other => format!("{other:.1}%"),
    }
}

pub fn interval([low, high]: [f64; 2]) -> String {
    format!("{} to {}", percent(low), percent(high))
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

/// `32 busy loops, suite got 11% of a core`; `None` without load.
pub fn load(loops: u32, cpu_share: Option<f64>) -> Option<String> {
    let share = cpu_share.map(|share| format!(", suite got {:.0}% of a core", share * 100.0));
    (loops > 0).then(|| counted(loops, "busy loop") + &share.unwrap_or_default())
}

/// `label: 4`, or that it could not be counted.
pub fn repeat(label: &str, count: Option<u64>) -> String {
    count.map_or_else(|| format!("{label}: not observable"), |count| format!("{label}: {count}"))
}

/// How many tests failed in each pass: `1|0|1`. A pass with no count gets a word.
pub fn failure_counts<'a>(passes: impl IntoIterator<Item = &'a PassRow>) -> String {
    let count = |pass: &PassRow| match pass.outcome {
        Outcome::Red if pass.failing.is_empty() => "red".into(),
        Outcome::Green | Outcome::Red => pass.failing.len().to_string(),
        Outcome::Crashed => "crash".into(),
        Outcome::Timeout => "hang".into(),
        Outcome::OutOfMemory => "memory".into(),
        Outcome::CutShort | Outcome::BuildError | Outcome::NoTests | Outcome::Void => "-".into(),
    };
    passes.into_iter().map(count).collect::<Vec<String>>().join("|")
}

/// The tests that a row's passes ran: `164 tests`, or `3 tests, narrowed`.
pub fn population(row: &ScoreRow) -> Option<String> {
    match row.whole_populations().max() {
        Some(tests) => Some(counted(tests, "test")),
        None => {
            let narrowed = row.passes.iter().filter(|pass| pass.narrowed);
            let tests = narrowed.filter_map(|pass| pass.tests).max().filter(|tests| *tests > 0)?;
            Some(counted(tests, "test") + ", narrowed")
        }
    }
}

/// What to say of a row beside its verdict and its evidence, a phrase each.
pub fn remarks(row: &ScoreRow) -> Vec<String> {
    let mut remarks = Vec::new();
    if row.is_unexpected_kill() {
        remarks.push("expected to survive".into());
    } else if row.verdict.is_survivor() && row.expected == Expectation::Survived {
        remarks.push("as expected".into());
    }
    if row.verdict.is_detected() && !row.confirmed {
        remarks.push("not confirmed".into());
    }
    remarks
        .extend(row.rules_out.map(|rate| format!("rules out a kill rate over {}", percent(rate))));
    remarks.extend(
        (row.population_differs)
            .map(|usual| format!("population differs: controls ran {}", counted(usual, "test"))),
    );
    let repeats = row.repeats().into_iter().filter(|(_, count)| *count != Some(0));
    remarks.extend(repeats.map(|(label, count)| repeat(label, count)));
    if !row.absorbed.is_empty() {
        remarks.push("the suite absorbed it: more repeats than in any control".into());
    }
    remarks.extend(row.carried_from.as_ref().map(|from| format!("carried over from {from}")));
    remarks
}

/// `src/limit.rs:12: replace > with >=`.
pub fn place(row: &ScoreRow) -> String {
    let what = row.definition.description.as_ref().map(|what| format!(": {what}"));
    let line = row.line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{}{line}{}", row.file, what.unwrap_or_default())
}

/// What is known of a row beyond its first killer and its remarks, a line each.
pub fn details(row: &ScoreRow) -> Vec<String> {
    let mut details = Vec::new();
    listed(&mut details, "also killed by", row.evidence.iter().skip(1));
    listed(&mut details, "flaky", row.flaky.iter());
    details.extend(notes(row));
    details
}

/// Why a row is expected to survive, or has no verdict, a line each.
pub fn notes(row: &ScoreRow) -> Vec<String> {
    let mut notes = Vec::new();
    if row.expected == Expectation::Survived {
        notes.extend(row.definition.why.iter().map(|why| format!("why: {why}")));
    }
    notes.extend(row.notes.iter().flat_map(|note| note.lines()).map(str::to_owned));
    if !row.verdict.is_detected() && !row.verdict.is_survivor() {
        let detail = row.passes.iter().rev().find_map(|pass| pass.detail.as_deref());
        let unsaid = detail.filter(|detail| !row.notes.iter().any(|note| note.contains(detail)));
        notes.extend(unsaid.into_iter().flat_map(str::lines).map(str::to_owned));
    }
    notes
}

/// All that is said of a row's verdict, a phrase each.
pub fn reasons(row: &ScoreRow) -> Vec<String> {
    let killer = row.evidence.iter().take(1).map(ToString::to_string);
    killer.chain(remarks(row)).chain(details(row)).collect()
}

pub fn listed(into: &mut Vec<String>, label: &str, all: impl ExactSizeIterator<Item: ToString>) {
    let more = all.len().saturating_sub(LISTED);
    into.extend(all.take(LISTED).map(|one| format!("{label}: {}", one.to_string())));
    into.extend((more > 0).then(|| format!("{label}: {more} more (--json lists all)")));
}

pub fn job(start: &Start) -> &'static str {
    if start.settings.score.as_ref().is_some_and(|plan| plan.prove) { "prove" } else { "score" }
}

/// `detected 2 of 3 meant to die (66.7%)`.
pub fn detected(summary: &ScoreSummary) -> Option<String> {
    let totals = summary.totals();
    let score = percent(totals.score?);
    let (detected, all) = (totals.detected, totals.detected + totals.survivors);
    let old = totals.survivors - summary.new_survivors().len() as u64;
    let old = (old > 0).then(|| format!("; {} also in the baseline", counted(old, "survivor")));
    Some(format!("detected {detected} of {all} meant to die ({score}){}", old.unwrap_or_default()))
}

/// `FAIL: 1 unexpected survivor`, and what that comes to.
pub fn score_outcome(summary: &ScoreSummary) -> (Conclusion, String) {
    let findings = summary.findings();
    let unjudged = summary.rows.iter().filter(|row| row.lacks_verdict()).count();
    if !findings.is_empty() {
        (Conclusion::Finding, format!("FAIL: {}", findings.join("; ")))
    } else if unjudged > 0 {
        (Conclusion::NoVerdict, format!("NO VERDICT on {unjudged}"))
    } else if !summary.context.complete() {
        (Conclusion::NoVerdict, "INCOMPLETE".to_owned())
    } else {
        (Conclusion::AsExpected, "PASS".to_owned())
    }
}

/// `judged 3 of 30 mutants: 2 killed, 1 survived`.
pub fn totals(totals: &Totals) -> String {
    let verdicts: Vec<String> =
        totals.verdicts.iter().map(|(verdict, rows)| format!("{rows} {verdict}")).collect();
    let mut text = format!("judged {} of {}", totals.judged, counted(totals.of, "mutant"));
    if !verdicts.is_empty() {
        text = format!("{text}: {}", verdicts.join(", "));
    }
    text
}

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
    if row.no_result > 0 {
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

pub fn shown_to_differ(differs: bool, p: f64, runs_to_settle: Option<u64>) -> String {
    let p = if p < 0.001 { "p < 0.001".to_owned() } else { format!("p = {p:.3}") };
    if differs {
        return format!("shown to differ ({p})");
    }
    let settle =
        runs_to_settle.map(|runs| format!("; {} a side would settle it", counted(runs, "run")));
    format!("not shown to differ ({p}){}", settle.unwrap_or_default())
}

/// A difference within one run, with what it means.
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
        let standing = if test.tolerated { "tolerated at" } else { "shown to be over its listed" };
        text += &format!(" · {standing} {}", percent(listed));
    }
    text
}

pub fn bracketed(bounds: Option<[f64; 2]>) -> String {
    bounds.map(|bounds| format!(" ({})", interval(bounds))).unwrap_or_default()
}

/// A test's messages, the most frequent first: `2x timed out`.
pub fn messages(test: &TestRow) -> Vec<String> {
    let mut all: Vec<_> = test.messages.iter().collect();
    all.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let shown = all.iter().take(LISTED).map(|(message, count)| format!("{count}x {message}"));
    let more = all.len().saturating_sub(LISTED);
    shown.chain((more > 0).then(|| format!("and {}", counted(more, "other message")))).collect()
}

/// The runs of a profile that measured nothing, or another population than the rest.
pub fn irregular_runs(row: &RateRow) -> Vec<String> {
    let differing = (row.population_differs > 0).then(|| {
        let runs = counted(row.population_differs, "run");
        format!("population differs: {runs} had another number of tests")
    });
    let reasons = (row.no_result_reasons.iter())
        .map(|(reason, runs)| format!("no result in {}: {reason}", counted(*runs, "run")));
    differing.into_iter().chain(reasons).collect()
}

/// A strip in at most `marks` marks, each the worst of its runs, and how many runs a mark holds.
pub fn condensed(strip: &str, marks: usize) -> (Vec<u8>, usize) {
    let runs_a_mark = strip.len().div_ceil(marks).max(1);
    let worst = |runs: &[u8]| b"X?.".iter().copied().find(|m| runs.contains(m)).unwrap_or(b'-');
    (strip.as_bytes().chunks(runs_a_mark).map(worst).collect(), runs_a_mark)
}

pub fn diagnosis(diagnosis: &Diagnosis) -> String {
    let cause = match diagnosis.cause {
        Cause::OrderDependent => "order-dependent",
        Cause::LoadDependent => "load-dependent",
        Cause::Neither => "neither order- nor load-dependent",
        Cause::Unproven => Verdict::Unproven.word(),
    };
    let polluter = diagnosis.polluter.as_ref().map(|test| format!(", polluted by {test}"));
    format!("{}: {cause}{} ({})", diagnosis.test, polluter.unwrap_or_default(), diagnosis.detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_never_rounded_to_none_or_all() {
        let shown = [0.0, 0.000_253, 0.002_43, 0.070_38, 0.999_9, 1.0].map(percent);
        assert_eq!(shown, ["0%", "0.025%", "0.2%", "7.0%", ">99.9%", "100%"]);
    }
}
