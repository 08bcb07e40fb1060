//! Phrases about a score and its rows.

use super::figures::{LISTED, percent, repeat};
use crate::archive::event::{Outcome, Start};
use crate::model::{Evidence, Expectation, counted, joined};
use crate::summary::score::{PassRow, Totals};
use crate::summary::{Conclusion, ScoreRow, ScoreSummary, VOID};

/// How many tests failed in each pass: `1|0|1`, or `122, narrowed 1|1|1`. Left unmarked, narrowed
/// passes would make a steady kill look flaky. A pass with no count gets a word.
pub fn failure_counts(row: &ScoreRow) -> String {
    let count = |pass: &PassRow| match pass.outcome {
        Outcome::Red if pass.failing.is_empty() => "red".into(),
        Outcome::Green | Outcome::Red => pass.failing.len().to_string(),
        Outcome::Crashed => "crash".into(),
        Outcome::Timeout => "hang".into(),
        Outcome::OutOfMemory => "memory".into(),
        Outcome::CutShort | Outcome::BuildError | Outcome::NoTests | Outcome::Void => "-".into(),
    };
    let [whole, narrowed] = [false, true].map(|narrowed| {
        let passes = row.passes.iter().filter(|pass| pass.narrowed == narrowed);
        passes.map(|pass| count(pass)).collect::<Vec<String>>().join("|")
    });
    if whole.is_empty() || narrowed.is_empty() {
        whole + &narrowed
    } else {
        format!("{whole}, narrowed {narrowed}")
    }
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
    remarks_with(row, row.rules_out)
}

/// Like `remarks`, but gives the ruled-out kill rate only where something flaked.
pub fn brief_remarks(row: &ScoreRow) -> Vec<String> {
    remarks_with(row, row.rules_out.filter(|_| flaked(row)))
}

/// Whether a test failed by chance, or a killer failed only some of the time.
pub fn flaked(row: &ScoreRow) -> bool {
    let unsteady = |it: &Evidence| it.with.failed < it.with.ran || it.without.failed > 0;
    !row.flaky.is_empty() || row.evidence.iter().any(unsteady)
}

fn remarks_with(row: &ScoreRow, rules_out: Option<f64>) -> Vec<String> {
    let mut remarks = Vec::new();
    if row.is_unexpected_kill() {
        remarks.push("expected to survive".into());
    } else if row.verdict.is_survivor() && row.expected == Expectation::Survived {
        remarks.push("as expected".into());
    }
    remarks.extend(at_base(row));
    if row.verdict.is_detected() && !row.confirmed {
        remarks.push("not confirmed".into());
    }
    remarks.extend(rules_out.map(|rate| format!("rules out a kill rate over {}", percent(rate))));
    remarks.extend(
        (row.population_differs)
            .map(|usual| format!("population differs: controls ran {}", counted(usual, "test"))),
    );
    let repeats = row.repeats().into_iter().filter(|(_, count)| *count != Some(0));
    remarks.extend(repeats.map(|(label, count)| repeat(label, count)));
    if !row.absorbed.is_empty() {
        remarks.push("the suite absorbed it: more repeats than in any control".into());
    }
    remarks
        .extend(row.carried_from.as_ref().map(|from| format!("carried over from archive {from}")));
    remarks
}

/// The verdict at the base of the change, for a mutant on unchanged lines.
fn at_base(row: &ScoreRow) -> Option<String> {
    if row.awaits_base() {
        return Some("no verdict at the base, so it may be a lost kill".into());
    }
    let base = row.base.as_ref()?;
    let by = base.evidence.first().map(|killer| format!(" by {}", killer.test)).unwrap_or_default();
    let lost = if row.is_lost_kill() { "lost kill: " } else { "" };
    Some(format!("{lost}{} at the base{by}", base.verdict))
}

/// `src/limit.rs:12`.
pub fn location(row: &ScoreRow) -> String {
    row.line.map_or_else(|| row.file.clone(), |line| format!("{}:{line}", row.file))
}

/// `src/limit.rs:12: replace > with >=`.
pub fn place(row: &ScoreRow) -> String {
    let what = row.definition.description.as_ref().map(|what| format!(": {what}"));
    location(row) + &what.unwrap_or_default()
}

/// What is known of a row beyond its first killer and its remarks, a line each.
pub fn details(row: &ScoreRow) -> Vec<String> {
    let mut details = Vec::new();
    listed(&mut details, "also killed by", row.evidence.iter().skip(1));
    let (always, flaky): (Vec<_>, Vec<_>) = row.flaky.iter().partition(|test| never_passed(test));
    listed(&mut details, "flaky", flaky.into_iter());
    listed(&mut details, "always red", always.into_iter());
    details.extend(notes(row));
    details
}

/// Whether the test failed in every pass, with the mutant and without. It may be broken, not flaky.
pub fn never_passed(Evidence { with, without, .. }: &Evidence) -> bool {
    without.ran > 0 && without.failed == without.ran && with.failed == with.ran
}

/// Why a row is expected to survive, or has no verdict, a line each.
pub fn notes(row: &ScoreRow) -> Vec<String> {
    let mut notes = Vec::new();
    if row.expected == Expectation::Survived {
        notes.extend(row.definition.why.iter().map(|why| format!("why: {why}")));
    }
    if row.passes.iter().chain(&row.canary).any(|pass| pass.outcome == Outcome::Void) {
        notes.push(VOID.into());
        return notes;
    }
    notes.extend(row.notes.iter().flat_map(|note| note.lines()).map(str::to_owned));
    let base = row.base.iter().filter(|_| row.awaits_base()).flat_map(|base| &base.notes);
    notes.extend(base.flat_map(|note| note.lines()).map(|line| format!("base: {line}")));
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

/// `detected 2 of 3 expected to be killed (66.7%)`.
pub fn detected(summary: &ScoreSummary) -> Option<String> {
    let totals = summary.totals();
    let score = percent(totals.score?);
    let (detected, all) = (totals.detected, totals.detected + totals.survivors);
    let count =
        |wanted: fn(&ScoreRow) -> bool| summary.rows.iter().filter(|row| wanted(row)).count();
    let old = [
        (count(|row| row.is_unexpected_survivor() && !row.needs_attention()), "at the base"),
        (count(ScoreRow::is_gap) - summary.new_survivors().len(), "in the baseline"),
    ];
    let old = old.into_iter().filter(|(count, _)| *count > 0);
    let old: String = old
        .map(|(count, place)| format!("; {} also {place}", counted(count, "survivor")))
        .collect();
    Some(format!("detected {detected} of {all} expected to be killed ({score}){old}"))
}

/// `left out as noise: 14 mutants in logging (12) and messages (2); --include-noise makes them`.
pub fn noise(totals: &Totals) -> Option<String> {
    let kinds: Vec<String> = match Vec::from_iter(&totals.noise)[..] {
        [] => return None,
        [(kind, _)] => vec![kind.clone()],
        ref several => several.iter().map(|(kind, count)| format!("{kind} ({count})")).collect(),
    };
    let all = totals.noise.values().fold(0, |sum: u64, count| sum.saturating_add(*count));
    let all = counted(all, "mutant");
    Some(format!("left out as noise: {all} in {}; --include-noise makes them", joined(&kinds)))
}

/// The conclusion, and its headline: `FAIL: 1 unexpected survivor`.
pub fn score_outcome(summary: &ScoreSummary) -> (Conclusion, String) {
    let findings = summary.findings();
    let unjudged = summary.rows.iter().filter(|row| row.lacks_verdict()).count();
    if !findings.is_empty() {
        (Conclusion::Finding, format!("FAIL: {}", findings.join("; ")))
    } else if unjudged > 0 {
        (Conclusion::NoVerdict, format!("NO VERDICT on {unjudged}"))
    } else if summary.built_nothing() {
        let advice = "check the features and filters";
        (Conclusion::NoVerdict, format!("NO VERDICT: no mutant was built; {advice}"))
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
