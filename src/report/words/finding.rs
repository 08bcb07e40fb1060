//! Phrases about survivors: the change, the tests that run it, and what is missing.

use super::score::{brief_remarks, details, failure_counts, flaked, location};
use crate::archive::event::Origin;
use crate::model::{Needs, ReachingTest, TestId, Verdict, counted, joined};
use crate::summary::ScoreRow;
use crate::summary::score::{Extent, Finding};

/// How many of the tests that reach a mutant are named in a sentence.
const NAMED_TESTS: usize = 2;
const ANY_TEST: &str = "Needs a test that fails with this change.";

/// The lines that a mutant removes and adds, each with its sign, less the indentation that they
/// share. A line without a sign names a further file.
pub fn change(row: &ScoreRow) -> Vec<String> {
    let all: Vec<&str> = row.definition.diff.lines().collect();
    let opens_file = |at: usize| match all.get(at..at + 3) {
        Some([old, new, hunk]) => {
            old.starts_with("--- ") && new.starts_with("+++ ") && hunk.starts_with("@@")
        }
        _ => false,
    };
    let mut lines = Vec::new();
    for (at, line) in all.iter().enumerate() {
        if at > 0 && opens_file(at - 1) {
            let file = line["+++ ".len()..].trim_end();
            let file = file.strip_prefix("b/").unwrap_or(file);
            lines.extend((!lines.is_empty()).then_some(("in", file)));
        } else if line.starts_with(['-', '+']) && !opens_file(at) {
            lines.push(line.split_at(1));
        }
    }
    let indent = |text: &str| text.len() - text.trim_start_matches([' ', '\t']).len();
    let code = lines.iter().filter(|(sign, text)| *sign != "in" && !text.trim().is_empty());
    let shared = code.map(|(_, text)| indent(text)).min().unwrap_or(0);
    let shown = |(sign, text): (&str, &str)| {
        format!("{sign} {}", &text[shared.min(indent(text))..]).trim_end().to_owned()
    };
    lines.into_iter().map(shown).collect()
}

/// Like `change`, but with at most `most` consecutive lines of one sign.
pub fn short_change(row: &ScoreRow, most: usize) -> Vec<String> {
    let (all, mut lines) = (change(row), Vec::new());
    for run in all.chunk_by(|a, b| a.bytes().next() == b.bytes().next()) {
        if lines.len() >= 2 * most {
            lines.push("  …".to_owned());
            break;
        } else if run.len() <= most {
            lines.extend_from_slice(run);
        } else {
            lines.extend_from_slice(&run[..most - 1]);
            lines.push(format!("{} … {} more lines", &run[0][..1], run.len() + 1 - most));
        }
    }
    lines
}

/// `sizes_fit (tests/sizes.rs:3)`. Omits the file or line if the name has it, as a doctest's does.
pub fn located(test: &ReachingTest) -> String {
    let name = &test.name;
    if TestId::named(name).is_together() {
        return "the suite as a whole".into();
    }
    match (test.file.as_ref().map(|file| (file, name.contains(file))), test.line) {
        (Some((file, false)), Some(line)) => format!("{name} ({file}:{line})"),
        (Some((file, false)), None) => format!("{name} ({file})"),
        (Some(_), Some(line)) if !name.contains("(line ") => format!("{name} (line {line})"),
        _ => name.to_string(),
    }
}

/// `Run by sizes_fit (tests/sizes.rs:3) and 2 more tests.`
pub fn run_by(row: &ScoreRow) -> Option<String> {
    run_by_up_to(row, NAMED_TESTS)
}

pub fn run_by_up_to(row: &ScoreRow, most: usize) -> Option<String> {
    let mut parts: Vec<String> = row.reached_by.iter().take(most).map(located).collect();
    let more = row.reaching_tests.unwrap_or(0).saturating_sub(parts.len() as u64);
    parts.extend((more > 0 && !parts.is_empty()).then(|| counted(more, "more test")));
    (!parts.is_empty()).then(|| format!("Run by {}.", joined(&parts)))
}

/// `Needs an input. Run 41 times, never with …`. `None` if the need was not measured.
pub fn measured_advice(row: &ScoreRow) -> Option<String> {
    let missing = match row.needs? {
        Needs::Test => "a test",
        Needs::Input => "an input",
        Needs::Assertion => "an assertion",
    };
    Some(format!("Needs {missing}. {}", row.advice.as_deref()?))
}

pub fn advice(row: &ScoreRow) -> String {
    measured_advice(row).unwrap_or_else(|| ANY_TEST.into())
}

/// The measurements that explain why a row survived, a sentence or two each.
pub fn explanation(row: &ScoreRow) -> impl Iterator<Item = String> {
    run_by(row).into_iter().chain(measured_advice(row))
}

/// Everything to report about a survivor. `None` if no measurement explains why it survived.
pub fn explained(row: &ScoreRow) -> Option<Vec<String>> {
    explanation(row).next()?;
    Some(run_by(row).into_iter().chain([advice(row)]).chain(finding_remarks(row)).collect())
}

/// `no test calls fits`. A named mutant has no subject.
pub fn finding_subject(finding: &Finding) -> Option<String> {
    let lead = finding.lead();
    let function = lead.function.as_deref().unwrap_or("this function");
    let within = lead.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
    Some(match finding.extent {
        Extent::Mutant => {
            let what = lead.definition.description.clone()?;
            let own_name = function.rsplit("::").next().unwrap_or_default();
            if what.contains(own_name) { what } else { what + &within }
        }
        Extent::UnreachedLines => {
            let last = finding.rows.iter().filter_map(|row| row.line).max();
            match lead.line.zip(last).filter(|(first, last)| first < last) {
                Some((first, last)) => {
                    format!("no test runs the mutants of lines {first} to {last}{within}")
                }
                None => format!("no test runs these mutants{within}"),
            }
        }
        Extent::UnreachedFunction => format!("no test calls {function}"),
        Extent::EmptiedFunction => format!("the body of {function} can be replaced unnoticed"),
    })
}

/// `src/limit.rs:12: no test calls fits`.
pub fn finding_title(finding: &Finding) -> String {
    let subject = finding_subject(finding).map(|subject| format!(": {subject}"));
    location(finding.lead()) + &subject.unwrap_or_default()
}

/// The name of the finding's mutant, or the number of mutants if it has several.
pub fn finding_size(finding: &Finding) -> String {
    match finding.rows.len() {
        1 => finding.lead().mutant.clone(),
        several => counted(several, "mutant"),
    }
}

pub fn finding_advice(finding: &Finding) -> String {
    match finding.extent {
        Extent::Mutant => advice(finding.lead()),
        Extent::UnreachedLines => "Needs a test that gets here.".into(),
        Extent::UnreachedFunction => "Needs a test that calls it.".into(),
        Extent::EmptiedFunction => measured_advice(finding.lead())
            .unwrap_or_else(|| "Needs a test that checks what it returns or does.".into()),
    }
}

/// What else is known of a survivor, such as a lost kill or a flaky test, a line each.
pub fn finding_remarks(row: &ScoreRow) -> Vec<String> {
    let counts = flaked(row).then(|| format!("failures by pass: {}", failure_counts(row)));
    let said: Vec<String> = counts.into_iter().chain(brief_remarks(row)).collect();
    let mut lines = Vec::from_iter((!said.is_empty()).then(|| said.join(" · ")));
    // For an uncovered generated mutant, the note only repeats the advice.
    if row.verdict != Verdict::Uncovered || row.origin == Origin::Named {
        lines.extend(details(row));
    }
    lines
}
