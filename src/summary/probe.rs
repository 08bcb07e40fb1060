//! A probe's tallies, and whether its variants are shown to differ.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Conclusion, Context, Mean};
use crate::archive::event::Event;
use crate::archive::event::probe::{Observed, ProbeEvent, ProbePlan};
use crate::model::Tally;
use crate::stats;

#[derive(Debug)]
pub struct ProbeSummary {
    pub context: Context,
    pub plan: ProbePlan,
    /// In the probe's order.
    pub rows: Vec<VariantRow>,
    /// One for each pair of variants that both have a result.
    pub contrasts: Vec<VariantContrast>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct VariantRow {
    pub variant: String,
    pub runs: u64,
    /// Runs whose output held no outcome. They count in no share.
    pub no_result: u64,
    pub no_result_reasons: BTreeMap<String, u64>,
    /// The most frequent first.
    pub outcomes: Vec<OutcomeRow>,
    /// Busy loops.
    pub load: u32,
    pub cpu_share: Option<f64>,
    /// The mean time of a run.
    pub seconds: Option<f64>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OutcomeRow {
    #[serde(flatten)]
    pub observed: Observed,
    pub count: u64,
    /// This outcome's share of the runs with a result.
    pub share: f64,
    /// The exact 95% interval of the share.
    pub interval: [f64; 2],
}

/// Two variants, at the outcome in which they differ most.
#[derive(Debug, Serialize, JsonSchema)]
pub struct VariantContrast {
    pub variants: [String; 2],
    #[serde(flatten)]
    pub observed: Observed,
    /// How often each variant had that outcome.
    pub counts: [u64; 2],
    /// Each variant's runs with a result.
    pub of: [u64; 2],
    /// Fisher's exact test, two-sided, Holm-corrected across every pair and outcome.
    pub p: f64,
    pub differs: bool,
    /// If this is the only statistical test and shows no difference: the runs needed to settle it.
    pub runs_to_settle: Option<u64>,
}

impl ProbeSummary {
    /// A probe has no expected outcome, so it never has a finding.
    pub(super) fn conclusion(&self) -> Conclusion {
        let measured = self.rows.iter().all(|row| row.no_result == 0);
        if measured { Conclusion::AsExpected } else { Conclusion::NoVerdict }
    }
}

impl VariantRow {
    pub fn results(&self) -> u64 {
        self.runs - self.no_result
    }

    fn tally(&self, observed: &Observed) -> Tally {
        let row = self.outcomes.iter().find(|row| row.observed == *observed);
        Tally { failed: row.map_or(0, |row| row.count), ran: self.results() }
    }
}

#[derive(Default)]
pub(super) struct Fold {
    plan: ProbePlan,
    variants: BTreeMap<String, Seen>,
}

#[derive(Default)]
struct Seen {
    outcomes: BTreeMap<Observed, u64>,
    no_result: BTreeMap<String, u64>,
    cpu_share: Mean,
    seconds: Mean,
}

impl Fold {
    pub fn take(&mut self, event: Event) {
        match event {
            Event::Probe(ProbeEvent::Plan(plan)) => self.plan = plan,
            Event::Probe(ProbeEvent::Run(run)) => {
                let seen = self.variants.entry(run.variant).or_default();
                seen.cpu_share.add(run.cpu_share);
                seen.seconds.add(Some(run.seconds));
                *match run.observed {
                    Observed::NoResult { why } => seen.no_result.entry(why).or_default(),
                    observed => seen.outcomes.entry(observed).or_default(),
                } += 1;
            }
            _ => {}
        }
    }

    pub fn finish(mut self, context: Context) -> ProbeSummary {
        let rows: Vec<VariantRow> = (context.start.settings.profiles.iter())
            .map(|variant| {
                let seen = self.variants.remove(&variant.name).unwrap_or_default();
                row(&variant.name, variant.load, seen)
            })
            .collect();
        ProbeSummary { context, plan: self.plan, contrasts: contrasts(&rows), rows }
    }
}

fn row(variant: &str, load: u32, seen: Seen) -> VariantRow {
    let (results, no_result) = (seen.outcomes.values().sum(), seen.no_result.values().sum());
    let outcome = |(observed, count): (Observed, u64)| {
        let (share, interval) = (count as f64 / results as f64, stats::interval(count, results)?);
        Some(OutcomeRow { observed, count, share, interval })
    };
    let mut outcomes: Vec<OutcomeRow> = seen.outcomes.into_iter().filter_map(outcome).collect();
    outcomes.sort_by_key(|outcome| Reverse(outcome.count));
    VariantRow {
        variant: variant.to_owned(),
        runs: results + no_result,
        no_result,
        no_result_reasons: seen.no_result,
        outcomes,
        load,
        cpu_share: seen.cpu_share.value(),
        seconds: seen.seconds.value(),
    }
}

fn contrasts(rows: &[VariantRow]) -> Vec<VariantContrast> {
    let rows: Vec<&VariantRow> = rows.iter().filter(|row| row.results() > 0).collect();
    let mut tests: Vec<([&VariantRow; 2], &Observed)> = Vec::new();
    for (index, &a) in rows.iter().enumerate() {
        for &b in &rows[index + 1..] {
            let mut seen = BTreeSet::new();
            let all = a.outcomes.iter().chain(&b.outcomes).map(|row| &row.observed);
            let outcomes: Vec<&Observed> = all.filter(|&observed| seen.insert(observed)).collect();
            // With exactly two outcomes, both give the same p-value, so only one is tested.
            let tested = if outcomes.len() == 2 { 1 } else { outcomes.len() };
            tests.extend(outcomes[..tested].iter().map(|&observed| ([a, b], observed)));
        }
    }
    let raw: Vec<f64> =
        tests.iter().map(|([a, b], seen)| stats::fisher(a.tally(seen), b.tally(seen))).collect();
    let corrected = stats::holm(&raw);
    let indices: Vec<usize> = (0..tests.len()).collect();
    let names = |index: usize| tests[index].0.map(|row| &row.variant);
    let strongest =
        |pair: &[usize]| pair.iter().copied().min_by(|&a, &b| raw[a].total_cmp(&raw[b]));
    let contrast = |index: usize| {
        let (pair, observed) = tests[index];
        let [a, b] = pair.map(|row| row.tally(observed));
        let differs = corrected[index] <= stats::LEVEL;
        VariantContrast {
            variants: names(index).map(String::clone),
            observed: observed.clone(),
            counts: [a.failed, b.failed],
            of: [a.ran, b.ran],
            p: corrected[index],
            differs,
            // This estimate ignores the Holm correction, so it is given only when there is a single
            // test.
            runs_to_settle: stats::runs_to_settle(a, b).filter(|_| !differs && tests.len() == 1),
        }
    };
    indices.chunk_by(|&a, &b| names(a) == names(b)).filter_map(strongest).map(contrast).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variant(name: &str, counts: &[(&str, u64)]) -> VariantRow {
        let outcome = |&(text, count): &(&str, u64)| {
            (Observed::Exited { outcome: text.into(), exit: 0 }, count)
        };
        row(name, 0, Seen { outcomes: counts.iter().map(outcome).collect(), ..Seen::default() })
    }

    #[test]
    fn two_outcomes_are_one_test() {
        let rows = [variant("A", &[("ok", 98), ("lost", 2)]), variant("B", &[("ok", 100)])];
        let [contrast] = &contrasts(&rows)[..] else { panic!("one pair gives one contrast") };
        assert_eq!((format!("{:.3}", contrast.p), contrast.differs), ("0.497".into(), false));
    }

    #[test]
    fn more_pairs_need_more_evidence() {
        // Alone, 4 of 4 against 0 of 4 has p = 2/70.
        let [a, b, c] =
            [("A", "x"), ("B", "y"), ("C", "y")].map(|(name, x)| variant(name, &[(x, 4)]));
        let rows = [a, b, c];
        assert!(contrasts(&rows[..2])[0].differs);
        let all = contrasts(&rows);
        assert_eq!((all.len(), format!("{:.4}", all[0].p)), (3, "0.0857".into()));
        assert!(all.iter().all(|contrast| !contrast.differs));
    }
}
