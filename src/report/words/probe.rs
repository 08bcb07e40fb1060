//! Phrases about a probe's outcomes.

use super::figures;
use crate::archive::event::probe::Observed;
use crate::model::counted;
use crate::summary::probe::{ProbeSummary, VariantContrast, VariantRow};

/// The limit per variant. A probe that prints a time or an id has as many outcomes as runs.
pub const MOST_OUTCOMES_SHOWN: usize = 8;

pub fn headline(summary: &ProbeSummary) -> String {
    let runs = counted(summary.rows.iter().map(|row| row.runs).sum::<u64>(), "run");
    let differing = summary.contrasts.iter().filter(|contrast| contrast.differs).count();
    let result = match (differing, summary.contrasts.len()) {
        (_, 0) => String::new(),
        (0, _) => ", the variants are not shown to differ".into(),
        (some, all) if some == all => ", the variants are shown to differ".into(),
        (some, all) => format!(", {some} of {all} pairs of variants are shown to differ"),
    };
    format!("probe {}: {runs}{result}", summary.plan.name)
}

/// `29x "297 closed"  11x "0 closed"`.
pub fn tally(row: &VariantRow) -> String {
    let shown = row.outcomes.iter().take(MOST_OUTCOMES_SHOWN);
    let mut parts: Vec<String> =
        shown.map(|each| format!("{}x {}", each.count, outcome(&each.observed))).collect();
    parts.extend((row.outcomes.len() > MOST_OUTCOMES_SHOWN).then(|| "…".to_owned()));
    parts.extend((row.no_result > 0).then(|| format!("{}x no result", row.no_result)));
    if parts.is_empty() { "not run".into() } else { parts.join("  ") }
}

pub fn outcome(observed: &Observed) -> String {
    match observed {
        Observed::Exited { outcome, exit: 0 } => format!("\"{outcome}\""),
        Observed::Exited { outcome, exit } => format!("\"{outcome}\" (exit {exit})"),
        Observed::Timeout => "timeout".into(),
        Observed::OutOfMemory => "out-of-memory".into(),
        Observed::NoResult { .. } => "no result".into(),
    }
}

/// `29 of 40 (56.1% to 85.4%)`.
pub fn share(row: &VariantRow, count: u64, interval: [f64; 2]) -> String {
    format!("{count} of {} ({})", row.results(), figures::interval(interval))
}

pub fn notes(row: &VariantRow) -> Vec<String> {
    let more = row.outcomes.len().saturating_sub(MOST_OUTCOMES_SHOWN);
    let more =
        (more > 0).then(|| format!("and {}: --json has them", counted(more, "other outcome")));
    let reasons = row.no_result_reasons.iter().take(MOST_OUTCOMES_SHOWN);
    let reasons =
        reasons.map(|(why, runs)| format!("no result in {}: {why}", counted(*runs, "run")));
    more.into_iter().chain(reasons).chain(figures::load(row.load, row.cpu_share)).collect()
}

pub fn counts(contrast: &VariantContrast) -> String {
    let ([a, b], [of_a, of_b]) = (contrast.counts, contrast.of);
    format!("{} {a} of {of_a} against {b} of {of_b}", outcome(&contrast.observed))
}

pub fn difference(contrast: &VariantContrast) -> String {
    figures::shown_to_differ(contrast.differs, contrast.p, contrast.runs_to_settle)
}
