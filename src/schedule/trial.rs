//! The suspects of one mutant on one selection of tests, and the blocks of passes that decide them.

use std::collections::BTreeMap;

use super::Rules;
use super::controls::Controls;
use super::history::History;
use super::sighting::Sighting;
use super::suspect::{
    EXCESS_IF_UNEXPLAINED, EXCESS_TO_FOLLOW, Shown, Stage, Suspect, grown, strength,
};
use crate::model::{Selection, Tally, TestId, derive_seed};

/// Controls per pass with the mutant, for each mutant that shares them. On its own, a sure kill is
/// cheapest at 5 passes against 6 controls.
const CONTROLS_PER_PASS: f64 = 1.2;
/// However dear controls are. A sure kill then takes about 15 passes.
const FEWEST_CONTROLS_PER_PASS: f64 = 0.3;
/// Beyond this many sharers, more controls save no pass.
const MOST_SHARERS: u32 = 14;
/// Controls per pass for a test that flakes, whose rate has to be estimated.
const CONTROLS_PER_FLAKY_PASS: f64 = 1.5;
const LONGEST_CONTROL_BLOCK: u32 = 40;

pub enum Plan {
    /// These tests are shown to fail because of the mutant.
    Convict(Vec<TestId>),
    RunMutant,
    RunControl,
    /// No suspect is open.
    Rest,
    /// A suspect is open, and no pass that is allowed would help.
    Stuck,
}

/// What the case allows and demands of a trial.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub rules: &'a Rules,
    /// Another pass with the mutant is within the limit.
    pub may_run: bool,
    /// `--passes` asks for more, so it is too early to conclude.
    pub must_run: bool,
}

#[derive(Clone, Copy)]
enum Block {
    Mutant { done: u32, length: u32 },
    Control { done: u32 },
}

pub struct Trial {
    pub selection: Selection,
    pub suspects: BTreeMap<TestId, Suspect>,
    /// The most tests that one of its passes ran.
    pub population: Option<u64>,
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
            population: None,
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
            history.doubt();
        }
        self.suspects.insert(test.clone(), suspect);
    }

    /// Takes a pass with the mutant, made on `selection`.
    pub fn record(&mut self, selection: &Selection, seen: &Sighting, controls: &mut Controls) {
        if let Block::Mutant { done, .. } = &mut self.block {
            *done += 1;
        }
        let same = *selection == self.selection;
        if same {
            self.population = self.population.max(seen.population);
        }
        let full = same && self.is_full(seen, controls);
        for (test, suspect) in &mut self.suspects {
            if !same && !controls.is_shared(test) {
                continue;
            }
            let history = controls.history_mut(&self.selection, test);
            let shown = match seen.shows_failing(test, history, full) {
                Some(true) => Shown::Failed(seen.symptom),
                Some(false) => Shown::Passed,
                None if same && seen.hides_passes_of(history) => Shown::NotBlamed,
                None => continue,
            };
            if shown == Shown::Passed && !suspect.has_passed() {
                history.doubt();
            }
            suspect.record(shown);
        }
    }

    /// Takes a control from this trial's working copy, which `controls` already holds.
    pub fn record_control(&mut self, selection: &Selection, seen: &Sighting, controls: &Controls) {
        let same = *selection == self.selection;
        let full = same && seen.is_full(controls.population(selection));
        let mut bears = false;
        for (test, suspect) in &mut self.suspects {
            let asked = || match selection {
                Selection::Whole => true,
                Selection::Only(tests) => tests.contains(test),
            };
            if same || (controls.is_shared(test) && asked()) {
                bears |= !suspect.cleared;
                let history = controls.history(&self.selection, test);
                suspect.record_control(seen.shows_failing(test, history, full));
            }
        }
        if let (true, Block::Control { done }) = (bears, &mut self.block) {
            *done += 1;
        }
    }

    pub fn is_full(&self, seen: &Sighting, controls: &Controls) -> bool {
        seen.is_full(self.population.max(controls.population(&self.selection)))
    }

    /// Every suspect, with its controls.
    pub fn all<'a>(&'a self, controls: &'a Controls) -> impl Iterator<Item = Entry<'a>> {
        self.suspects.iter().map(|(test, suspect)| Entry {
            test,
            suspect,
            history: controls.history(&self.selection, test),
        })
    }

    pub fn open<'a>(&'a self, controls: &'a Controls) -> impl Iterator<Item = Entry<'a>> {
        self.all(controls).filter(|entry| entry.suspect.is_open(entry.history))
    }

    /// The open suspect that looks most like a killer.
    pub fn lead<'a>(&'a self, controls: &'a Controls) -> Option<Entry<'a>> {
        self.open(controls).min_by(Entry::likelier_first)
    }

    pub fn plan(&mut self, terms: Terms, controls: &Controls) -> Plan {
        if !terms.must_run {
            let killers = self.killers(terms.rules, controls);
            if !killers.is_empty() {
                return Plan::Convict(killers);
            }
            let suspects = self.suspects.len();
            for (test, suspect) in &mut self.suspects {
                let excess = match controls.explain(test, terms.rules) {
                    true => EXCESS_TO_FOLLOW,
                    false if terms.rules.free_switching => 0.0,
                    false => EXCESS_IF_UNEXPLAINED,
                };
                suspect.review(controls.history(&self.selection, test), suspects, excess);
            }
        }
        let Some(lead) = self.lead(controls) else { return Plan::Rest };
        if lead.suspect.is_left_out() {
            return Plan::Stuck;
        }
        if terms.rules.quick && terms.must_run && terms.may_run {
            return Plan::RunMutant;
        }
        let looks_broken = lead.history.red_streak > 0 && !lead.history.can_pass();
        if (looks_broken && !lead.suspect.has_passed()) || terms.rules.quick {
            return Plan::RunControl;
        }
        match self.block {
            Block::Mutant { done, length } => {
                if terms.may_run && done < length && self.wants_mutant(&lead, terms, controls) {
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
                } else if terms.may_run {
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
        let named = |entry: Entry| entry.test.clone();
        if rules.quick {
            return self.all(controls).filter(|e| e.history.can_pass()).map(named).collect();
        }
        let evidence = |entry: &Entry| entry.suspect.evidence(entry.history) * rules.alpha;
        let total: f64 = self.all(controls).map(|e| e.suspect.weight * evidence(&e)).sum();
        if total < 1.0 {
            return Vec::new();
        }
        self.all(controls).filter(|entry| evidence(entry) >= 1.0).map(named).collect()
    }

    /// Whether the present block of passes with the mutant should go on.
    fn wants_mutant(&self, lead: &Entry, terms: Terms, controls: &Controls) -> bool {
        let Block::Mutant { done, .. } = self.block else { return false };
        if done == 0 || lead.suspect.stage == Stage::ControlPassed {
            return true;
        }
        // The last failure that a kill needs is kept for after the first control.
        let kept = u64::from(lead.suspect.stage == Stage::Failed);
        let foreseen = self.open(controls).map(|entry| {
            let (fresh, counted) = (entry.suspect.fresh, entry.history.counted);
            let without = grown(counted, self.controls_for(&entry, kept).max(counted.ran + 1));
            entry.suspect.weight * strength(grown(fresh, fresh.ran + kept), without)
        });
        terms.must_run || foreseen.sum::<f64>() * terms.rules.alpha < 1.0
    }

    /// The controls that are worth having against a suspect's fresh passes and `more`.
    fn controls_for(&self, entry: &Entry, more: u64) -> u64 {
        let per_pass = if entry.suspect.has_passed() || entry.history.counted.failed > 0 {
            CONTROLS_PER_FLAKY_PASS
        } else {
            let sharers = entry.history.suspected.clamp(self.sharers, MOST_SHARERS);
            let each = CONTROLS_PER_PASS * entry.history.relative_cost();
            (each * f64::from(sharers)).max(FEWEST_CONTROLS_PER_PASS)
        };
        (per_pass * (entry.suspect.fresh.ran + more) as f64).ceil() as u64
    }

    fn draw(&mut self, below: u32) -> u32 {
        self.seed = derive_seed(self.seed, &[]);
        (self.seed % u64::from(below)) as u32
    }
}

pub struct Entry<'a> {
    pub test: &'a TestId,
    pub suspect: &'a Suspect,
    pub history: &'a History,
}

impl Entry<'_> {
    pub fn likelier_first(&self, other: &Self) -> std::cmp::Ordering {
        let excess = |entry: &Self| entry.suspect.excess(entry.history);
        let failures = |entry: &Self| entry.suspect.seen.failed;
        excess(other).total_cmp(&excess(self)).then(failures(other).cmp(&failures(self)))
    }

    /// About how many fresh passes would convict it, if its rates stayed as they are.
    pub fn passes_to_convict(&self, alpha: f64) -> Option<u64> {
        let counted = self.history.counted;
        let convicts = |&ran: &u64| {
            let controls = (CONTROLS_PER_FLAKY_PASS * ran as f64) as u64;
            let without: Tally = grown(counted, controls.max(counted.ran));
            self.suspect.weight * strength(grown(self.suspect.seen, ran), without) * alpha >= 1.0
        };
        let steps =
            std::iter::successors(Some(self.suspect.fresh.ran + 1), |n| Some(n + 1 + n / 8));
        steps.take_while(|&ran| ran < 10_000).find(convicts)
    }
}
