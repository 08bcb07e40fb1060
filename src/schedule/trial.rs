//! The suspects of one mutant on one selection of tests, and the blocks of passes that decide them.

use std::collections::BTreeMap;

use super::Rules;
use super::controls::Controls;
use super::history::History;
use super::suspect::{
    EXCESS_IF_UNEXPLAINED, EXCESS_TO_FOLLOW, Interleaving, Suspect, TestOutcome, extrapolate,
    fresh_e_value,
};
use super::test_results::TestResults;
use crate::model::{Selection, Tally, TestId, derive_seed};

/// Controls per pass with the mutant, for each mutant that shares them. On its own, a sure kill is
/// cheapest at 5 passes against 6 controls.
const CONTROLS_PER_PASS: f64 = 1.2;
/// The floor on that ratio, however slow controls are. A sure kill then takes about 15 passes.
const FEWEST_CONTROLS_PER_PASS: f64 = 0.3;
/// Beyond this many mutants sharing them, more controls save no pass.
const MOST_SHARERS: u32 = 14;
/// Controls per pass for a test that flakes, whose rate has to be estimated.
const CONTROLS_PER_FLAKY_PASS: f64 = 1.5;
const LONGEST_CONTROL_BLOCK: u32 = 40;

/// What a trial needs next.
pub enum Plan {
    /// These tests are shown to fail because of the mutant.
    Convict(Vec<TestId>),
    RunMutant,
    RunControl,
    NoOpenSuspect,
    /// A suspect is open, and no pass that is allowed would help.
    Stuck,
}

/// Whether the case may, and must, make another pass with the mutant.
#[derive(Clone, Copy)]
pub struct PassLimits<'a> {
    pub rules: &'a Rules,
    /// Another pass with the mutant is within the limit.
    pub may_run: bool,
    /// `--passes` asks for more, so it is too early to conclude.
    pub must_run: bool,
}

/// A run of consecutive passes with the mutant, or of consecutive controls.
#[derive(Clone, Copy)]
enum Block {
    Mutant { done: u32, length: u32 },
    Control { done: u32 },
}

pub struct Trial {
    pub selection: Selection,
    pub suspects: BTreeMap<TestId, Suspect>,
    /// The most tests that one of the trial's passes ran.
    pub test_count: Option<u64>,
    /// Whether a control may directly follow a first failure, since going back takes no build.
    pub free_switching: bool,
    /// How many mutants can be counted on to use the same controls.
    sharers: u32,
    block: Block,
    /// Draws the lengths of blocks.
    seed: u64,
}

impl Trial {
    pub fn new(selection: Selection, sharers: u32, seed: u64) -> Self {
        let block = Block::Control { done: 0 };
        Self {
            selection,
            suspects: BTreeMap::new(),
            test_count: None,
            free_switching: false,
            sharers,
            block,
            seed,
        }
    }

    pub fn add(&mut self, test: &TestId, suspect: Suspect, controls: &mut Controls) {
        if self.open(controls).next().is_none() {
            let control_may_come_first = self.free_switching && !test.is_suite();
            let length = self.draw(2) + u32::from(!control_may_come_first);
            let done = suspect.fresh.ran as u32;
            self.block = Block::Mutant { done, length: length + done * self.draw(2) };
        }
        let history = controls.history_mut(&self.selection, test);
        history.suspected += 1;
        if suspect.has_passed() {
            history.distrust_clean_record();
        }
        self.suspects.insert(test.clone(), suspect);
    }

    /// Takes a pass with the mutant, made on `selection`.
    pub fn record(
        &mut self,
        selection: &Selection,
        results: &TestResults,
        controls: &mut Controls,
    ) {
        if let Block::Mutant { done, .. } = &mut self.block {
            *done += 1;
        }
        let same = *selection == self.selection;
        if same {
            self.test_count = self.test_count.max(results.test_count);
        }
        let full = same && self.is_full(results, controls);
        for (test, suspect) in &mut self.suspects {
            if !same && !controls.is_shared(test) {
                continue;
            }
            let history = controls.history_mut(&self.selection, test);
            let shown = match results.shows_failing(test, history, full) {
                Some(true) => TestOutcome::Failed(results.symptom),
                Some(false) => TestOutcome::Passed,
                None if same && results.hides_passes_of(history) => TestOutcome::NotReported,
                None => continue,
            };
            if shown == TestOutcome::Passed && !suspect.has_passed() {
                history.distrust_clean_record();
            }
            suspect.record(shown);
        }
    }

    /// Takes a control from this trial's working copy, which `controls` already holds.
    pub fn record_control(
        &mut self,
        selection: &Selection,
        results: &TestResults,
        controls: &Controls,
    ) {
        let same = *selection == self.selection;
        let full = same && results.is_full(controls.test_count(selection));
        let mut ran_an_open_suspect = false;
        for (test, suspect) in &mut self.suspects {
            let asked = || match selection {
                Selection::Whole => true,
                Selection::Only(tests) => tests.contains(test),
            };
            if same || (controls.is_shared(test) && asked()) {
                ran_an_open_suspect |= !suspect.cleared;
                let history = controls.history(&self.selection, test);
                suspect.record_control(results.shows_failing(test, history, full));
            }
        }
        if let (true, Block::Control { done }) = (ran_an_open_suspect, &mut self.block) {
            *done += 1;
        }
    }

    pub fn is_full(&self, results: &TestResults, controls: &Controls) -> bool {
        results.is_full(self.test_count.max(controls.test_count(&self.selection)))
    }

    /// Every suspect, with its controls.
    pub fn all<'a>(&'a self, controls: &'a Controls) -> impl Iterator<Item = Comparison<'a>> {
        self.suspects.iter().map(|(test, suspect)| Comparison {
            test,
            suspect,
            history: controls.history(&self.selection, test),
        })
    }

    pub fn open<'a>(&'a self, controls: &'a Controls) -> impl Iterator<Item = Comparison<'a>> {
        self.all(controls).filter(|entry| entry.suspect.is_open(entry.history))
    }

    /// The open suspect that looks most like a killer.
    pub fn lead<'a>(&'a self, controls: &'a Controls) -> Option<Comparison<'a>> {
        self.open(controls).min_by(Comparison::likelier_first)
    }

    pub fn plan(&mut self, limits: PassLimits, controls: &Controls) -> Plan {
        if !limits.must_run {
            let killers = self.killers(limits.rules, controls);
            if !killers.is_empty() {
                return Plan::Convict(killers);
            }
            let suspects = self.suspects.len();
            for (test, suspect) in &mut self.suspects {
                let excess = match controls.is_known_to_fail(test, limits.rules) {
                    true => EXCESS_TO_FOLLOW,
                    false if limits.rules.free_switching => 0.0,
                    false => EXCESS_IF_UNEXPLAINED,
                };
                suspect.review(controls.history(&self.selection, test), suspects, excess);
            }
        }
        let Some(lead) = self.lead(controls) else { return Plan::NoOpenSuspect };
        if lead.suspect.is_missing_from_controls() {
            return Plan::Stuck;
        }
        if limits.rules.quick && limits.must_run && limits.may_run {
            return Plan::RunMutant;
        }
        let looks_broken = lead.history.red_streak > 0 && !lead.history.can_pass();
        if (looks_broken && !lead.suspect.has_passed()) || limits.rules.quick {
            return Plan::RunControl;
        }
        match self.block {
            Block::Mutant { done, length } => {
                if limits.may_run && done < length && self.wants_mutant(&lead, limits, controls) {
                    return Plan::RunMutant;
                }
                self.block = Block::Control { done: 0 };
                Plan::RunControl
            }
            Block::Control { done } => {
                let short = lead.history.counted.ran < self.controls_for(&lead, 0);
                let awaited = lead.suspect.awaits_control() && !lead.history.is_broken();
                if done == 0 || (done < LONGEST_CONTROL_BLOCK && (short || awaited)) {
                    Plan::RunControl
                } else if limits.may_run {
                    self.block = Block::Mutant { done: 0, length: 4 + self.draw(2) };
                    Plan::RunMutant
                } else {
                    Plan::Stuck
                }
            }
        }
    }

    /// The weights sum to at most 1, so the weighted sum of e-values is an e-value too. Suspects
    /// that fail together thus cost no more than one.
    fn killers(&self, rules: &Rules, controls: &Controls) -> Vec<TestId> {
        let named = |entry: Comparison| entry.test.clone();
        if rules.quick {
            return self.all(controls).filter(|e| e.history.can_pass()).map(named).collect();
        }
        let evidence = |entry: &Comparison| entry.suspect.evidence(entry.history) * rules.alpha;
        let total: f64 = self.all(controls).map(|e| e.suspect.weight * evidence(&e)).sum();
        if total < 1.0 {
            return Vec::new();
        }
        self.all(controls).filter(|entry| evidence(entry) >= 1.0).map(named).collect()
    }

    /// Whether the present block of passes with the mutant should go on.
    fn wants_mutant(&self, lead: &Comparison, limits: PassLimits, controls: &Controls) -> bool {
        let Block::Mutant { done, .. } = self.block else { return false };
        if done == 0 || lead.suspect.interleaving == Interleaving::ControlPassed {
            return true;
        }
        // A kill needs a failure after a passing control, so leave one pass for the next block.
        let kept = u64::from(lead.suspect.interleaving == Interleaving::Failed);
        let foreseen = self.open(controls).map(|entry| {
            let (fresh, counted) = (entry.suspect.fresh, entry.history.counted);
            let without =
                extrapolate(counted, self.controls_for(&entry, kept).max(counted.ran + 1));
            entry.suspect.weight * fresh_e_value(extrapolate(fresh, fresh.ran + kept), without)
        });
        limits.must_run || foreseen.sum::<f64>() * limits.rules.alpha < 1.0
    }

    /// How many controls a suspect should have, once it has had `more` further fresh passes.
    fn controls_for(&self, entry: &Comparison, more: u64) -> u64 {
        let per_pass = if entry.suspect.has_passed() || entry.history.counted.failed > 0 {
            CONTROLS_PER_FLAKY_PASS
        } else {
            let sharers = entry.history.suspected.clamp(self.sharers, MOST_SHARERS);
            let worth = entry.history.relative_cost() * f64::from(sharers);
            (CONTROLS_PER_PASS * worth.min(MOST_SHARERS.into())).max(FEWEST_CONTROLS_PER_PASS)
        };
        (per_pass * (entry.suspect.fresh.ran + more) as f64).ceil() as u64
    }

    fn draw(&mut self, below: u32) -> u32 {
        self.seed = derive_seed(self.seed, &[]);
        (self.seed % u64::from(below)) as u32
    }
}

/// A suspect's results with the mutant, beside those in its controls.
pub struct Comparison<'a> {
    pub test: &'a TestId,
    pub suspect: &'a Suspect,
    pub history: &'a History,
}

impl Comparison<'_> {
    pub fn likelier_first(&self, other: &Self) -> std::cmp::Ordering {
        let excess = |entry: &Self| entry.suspect.excess(entry.history);
        let failures = |entry: &Self| entry.suspect.all.failed;
        excess(other).total_cmp(&excess(self)).then(failures(other).cmp(&failures(self)))
    }

    /// About how many fresh passes would convict the suspect, if its rates stayed as they are.
    pub fn passes_to_convict(&self, alpha: f64) -> Option<u64> {
        let counted = self.history.counted;
        let convicts = |&ran: &u64| {
            let controls = (CONTROLS_PER_FLAKY_PASS * ran as f64) as u64;
            let without: Tally = extrapolate(counted, controls.max(counted.ran));
            self.suspect.weight * fresh_e_value(extrapolate(self.suspect.all, ran), without) * alpha
                >= 1.0
        };
        let steps =
            std::iter::successors(Some(self.suspect.fresh.ran + 1), |n| Some(n + 1 + n / 8));
        steps.take_while(|&ran| ran < 10_000).find(convicts)
    }
}
