//! One mutant's row under one profile.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::{PassRow, controls};
use crate::archive::event::{MutantEvent, Origin, Outcome};
use crate::model::{
    Evidence, Expectation, Explanation, Judgement, Needs, Observed, PassId, Purpose, ReachingTest,
    Verdict,
};
use crate::summary::Mean;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ScoreRow {
    /// The mutant as the archive holds it, with its diff.
    #[serde(skip)]
    pub definition: Arc<MutantEvent>,
    pub mutant: String,
    pub profile: String,
    pub verdict: Verdict,
    pub expected: Expectation,
    /// False when confirmation was skipped, or nothing was settled.
    pub confirmed: bool,
    pub origin: Origin,
    pub file: String,
    pub line: Option<u32>,
    /// The function or item around a generated mutant.
    pub function: Option<String>,
    /// For a survivor: the 20 closest tests that reach it, the closest first.
    pub reached_by: Vec<ReachingTest>,
    /// How many tests reach a survivor in all. Null where that is not known.
    pub reaching_tests: Option<u64>,
    /// What a survivor lacks. Null where the runs cannot tell.
    pub needs: Option<Needs>,
    /// What the runs showed about `needs`, as a sentence with code in backticks.
    pub advice: Option<String>,
    /// The counts behind the advice.
    pub outcomes: Option<Observed>,
    /// The mutant was selected for a diff but lies on unchanged lines, so it is a finding only if
    /// it was killed at the base.
    pub unchanged: bool,
    /// For an undetected mutant on unchanged lines: its result at the base of the change.
    pub base: Option<AtBase>,
    pub killed_by: Vec<Arc<str>>,
    /// Each killer's record with the mutant and without it.
    pub evidence: Vec<Evidence>,
    /// Tests that failed with the mutant, but not beyond chance.
    pub flaky: Vec<Evidence>,
    /// For a survivor: its passes rule out, at 95%, a kill rate above this.
    pub rules_out: Option<f64>,
    /// The controls' number of tests, if a whole pass with the mutant ran another number.
    pub population_differs: Option<u64>,
    /// The repeats whose counts rose with a surviving mutant: the suite absorbed the fault.
    pub absorbed: Vec<String>,
    /// Under load: the mean share of one core that a thread of the suite could get.
    pub cpu_share: Option<f64>,
    pub notes: Vec<String>,
    /// The id of the archive in which the verdict was measured, if it was carried over.
    pub carried_from: Option<String>,
    pub passes: Vec<Arc<PassRow>>,
    /// The controls interleaved with `passes`. The evidence also counts shared controls.
    pub controls: Vec<Arc<PassRow>>,
    pub canary: Vec<Arc<PassRow>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct AtBase {
    pub verdict: Verdict,
    pub evidence: Vec<Evidence>,
    pub notes: Vec<String>,
}

impl ScoreRow {
    pub(super) fn new(
        mutant: Arc<MutantEvent>,
        profile: &str,
        judgement: Judgement,
        explanation: Option<Box<Explanation>>,
        known: &HashMap<PassId, Arc<PassRow>>,
        controls: Option<&controls::Fold>,
    ) -> Self {
        let cited = |ids: &[PassId]| -> Vec<Arc<PassRow>> {
            ids.iter().filter_map(|id| known.get(id).cloned()).collect()
        };
        let (canary, passes): (Vec<_>, Vec<_>) =
            cited(&judgement.passes).into_iter().partition(|pass| pass.purpose == Purpose::Canary);
        let mut cpu_share = Mean::default();
        passes.iter().for_each(|pass| cpu_share.add(pass.cpu_share));
        let Explanation { reached_by, reaching_tests, needs, advice, outcomes } = match explanation
        {
            _ if judgement.verdict == Verdict::Uncovered => Explanation::of_uncovered(),
            recorded => *recorded.unwrap_or_default(),
        };
        let mut row = Self {
            mutant: mutant.name.clone(),
            profile: profile.to_owned(),
            verdict: judgement.verdict,
            expected: mutant.expected,
            confirmed: judgement.confirmed,
            origin: mutant.origin,
            file: mutant.file.clone(),
            line: mutant.span.map(|span| span.start.line),
            function: mutant.function.clone(),
            reached_by,
            reaching_tests,
            needs,
            advice,
            outcomes,
            unchanged: mutant.unchanged,
            base: None,
            killed_by: judgement.killers.iter().map(|killer| killer.test.name.clone()).collect(),
            evidence: judgement.killers,
            flaky: judgement.flaky,
            rules_out: judgement.rules_out,
            population_differs: None,
            absorbed: Vec::new(),
            cpu_share: cpu_share.value(),
            notes: judgement.notes,
            carried_from: None,
            controls: cited(&judgement.controls),
            passes,
            canary,
            definition: mutant,
        };
        if let Some(controls) = controls {
            row.hold_against(controls);
        }
        row
    }

    fn hold_against(&mut self, controls: &controls::Fold) {
        self.population_differs = controls
            .population()
            .filter(|usual| self.whole_populations().any(|tests| tests != *usual));
        if self.verdict == Verdict::Survived {
            // Repeats also come by chance, so one pass that has more is not enough.
            let always_more = |label: &&str| {
                let most = Some(controls.most_repeats(label));
                let mut whole = self.passes.iter().filter(|pass| pass.purpose == Purpose::Search);
                whole.all(|pass| pass.repeats.get(*label).copied().flatten() > most)
            };
            self.absorbed =
                self.repeats().into_keys().filter(always_more).map(Into::into).collect();
        }
    }

    /// The number of tests in each whole pass that ran to its end.
    pub fn whole_populations(&self) -> impl Iterator<Item = u64> {
        (self.passes.iter())
            .filter(|pass| !pass.narrowed && matches!(pass.outcome, Outcome::Green | Outcome::Red))
            .filter_map(|pass| pass.tests)
    }

    /// Repeats summed over the passes; `None` where no pass could show them.
    pub fn repeats(&self) -> BTreeMap<&str, Option<u64>> {
        let mut sums = BTreeMap::<&str, Option<u64>>::new();
        for (label, count) in self.passes.iter().flat_map(|pass| &*pass.repeats) {
            let sum = sums.entry(label).or_default();
            if let Some(count) = count {
                *sum = Some(count.saturating_add(sum.unwrap_or(0)));
            }
        }
        sums
    }

    /// Whether the mutant was either detected or shown to survive.
    pub fn is_measured(&self) -> bool {
        self.verdict.is_detected() || self.verdict.is_survivor()
    }

    /// Whether the mutant survived without being marked as a known survivor.
    pub fn is_unexpected_survivor(&self) -> bool {
        self.verdict.is_survivor() && self.expected == Expectation::Killed
    }

    /// Whether the mutant survived on unchanged lines, and has not yet been judged at the base.
    pub fn awaits_base(&self) -> bool {
        self.unchanged
            && self.expected == Expectation::Killed
            && (self.verdict.is_survivor() || self.verdict == Verdict::NotBuilt)
            && self.base.as_ref().is_none_or(|base| base.verdict == Verdict::Unproven)
    }

    /// Whether the mutant was detected at the base, and no longer is after the change.
    pub fn is_lost_kill(&self) -> bool {
        self.base.as_ref().is_some_and(|base| base.verdict.is_detected())
    }

    /// Whether the mutant lies in changed code. A patch that does not apply at the base counts as
    /// changed code.
    pub fn is_on_changed_code(&self) -> bool {
        !self.unchanged || self.base.as_ref().is_some_and(|it| it.verdict == Verdict::NotApplied)
    }

    /// Whether the mutant is an unexpected survivor that did not already survive before the change.
    pub fn is_gap(&self) -> bool {
        self.is_lost_kill() || (self.is_unexpected_survivor() && self.is_on_changed_code())
    }

    /// Whether the mutant is a known survivor that was detected.
    pub fn is_unexpected_kill(&self) -> bool {
        self.verdict.is_detected() && self.expected == Expectation::Survived
    }

    /// Whether the mutant should have a verdict and has none. A generated mutant that does not
    /// build needs none.
    pub fn lacks_verdict(&self) -> bool {
        match self.verdict {
            _ if self.awaits_base() => true,
            _ if self.is_lost_kill() => false,
            Verdict::Unproven | Verdict::NotApplied => true,
            Verdict::Unviable | Verdict::NotBuilt => self.origin == Origin::Named,
            _ => false,
        }
    }

    pub fn needs_attention(&self) -> bool {
        self.is_gap() || self.is_unexpected_kill() || self.lacks_verdict()
    }
}
