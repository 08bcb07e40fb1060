//! A test that failed with a mutant, and what has been seen of it since.

use super::history::{History, rate};
use crate::model::{Tally, Verdict};
use crate::stats::{e_value, split_ratio};

/// However good the controls, a kill takes this many fresh failures. With fewer, a test that had
/// just begun to flake would too often pass for a killer.
const LEAST_FRESH_FAILURES: u64 = 2;
/// A suspect is followed while its rate with the mutant is at least this much above its controls'.
const EXCESS_TO_FOLLOW: f64 = 0.25;
/// It is also followed, or taken up again, while two rates fit it this many times better than one.
const RATIO_TO_FOLLOW: f64 = 30.0;
/// After this many fresh passes, a test that also fails in controls must stand out from the others.
const PASSES_TO_STAND_OUT: u64 = 4;

/// Progress through the order that no single burst of failures can produce: a failure, a passing
/// control, a failure, and a passing control, all in one working copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Failed,
    ControlPassed,
    FailedAgain,
    Enclosed,
}

/// What one pass with the mutant showed of a test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    Failed(Verdict),
    Passed,
    /// It is not among the failures, but may not have run. That weighs against a kill, and does
    /// nothing for survival.
    NotBlamed,
}

pub struct Suspect {
    /// Its share of alpha.
    pub weight: f64,
    /// Every pass with the mutant in which it ran.
    pub seen: Tally,
    /// The passes after the one that made it a suspect. Only these are evidence.
    pub fresh: Tally,
    pub stage: Stage,
    /// Its failures look like chance.
    pub cleared: bool,
    /// A control has run it since it became a suspect.
    pub checked: bool,
    /// Controls in a row that did not run it.
    pub missed: u32,
    /// How often it had failed when it was last tried alone.
    pub tried_alone_at: u64,
    timeouts: u64,
    out_of_memory: u64,
}

impl Suspect {
    /// `passed_before` counts the passes that it got through before this first failure.
    pub fn new(weight: f64, symptom: Verdict, passed_before: u64) -> Self {
        Self {
            weight,
            seen: Tally { failed: 1, ran: passed_before + 1 },
            fresh: Tally::default(),
            stage: Stage::Failed,
            cleared: false,
            checked: false,
            missed: 0,
            tried_alone_at: 0,
            timeouts: u64::from(symptom == Verdict::Timeout),
            out_of_memory: u64::from(symptom == Verdict::OutOfMemory),
        }
    }

    pub fn record(&mut self, shown: Shown) {
        let failed = matches!(shown, Shown::Failed(_));
        self.fresh.count(failed);
        if shown != Shown::NotBlamed {
            self.seen.count(failed);
        }
        self.timeouts += u64::from(shown == Shown::Failed(Verdict::Timeout));
        self.out_of_memory += u64::from(shown == Shown::Failed(Verdict::OutOfMemory));
        if failed && self.stage != Stage::Failed {
            self.stage = Stage::FailedAgain;
        }
    }

    /// Takes a control from this suspect's own working copy; `None` if the test did not run in it.
    pub fn record_control(&mut self, failed: Option<bool>) {
        self.checked |= failed.is_some();
        self.missed = if failed.is_some() { 0 } else { self.missed + 1 };
        self.stage = match (self.stage, failed) {
            (Stage::Failed, Some(false)) => Stage::ControlPassed,
            (Stage::FailedAgain, Some(false)) => Stage::Enclosed,
            (stage, _) => stage,
        };
    }

    /// Decides whether more passes are worth their cost. It has no bearing on false kills.
    /// Among many `suspects` some will look bad by chance, so each must look worse.
    pub fn review(&mut self, history: &History, suspects: usize) {
        if !self.has_passed() {
            return;
        }
        let excess = self.excess(history);
        let ratio = split_ratio(self.seen, history.counted) / suspects as f64;
        let is_known = self.fresh.ran >= PASSES_TO_STAND_OUT && history.counted.failed > 0;
        if excess > 0.0 && ratio >= RATIO_TO_FOLLOW {
            self.cleared = false;
        } else if excess < EXCESS_TO_FOLLOW || (is_known && ratio < 1.0) {
            self.cleared = true;
        }
    }

    pub fn has_passed(&self) -> bool {
        self.seen.failed < self.seen.ran
    }

    pub fn excess(&self, history: &History) -> f64 {
        rate(self.seen) - rate(history.counted)
    }

    /// It fails with and without the mutant, so it can neither kill nor be cleared.
    pub fn is_broken(&self, history: &History) -> bool {
        !self.has_passed() && self.checked && history.is_broken()
    }

    pub fn is_open(&self, history: &History) -> bool {
        !self.cleared && !self.is_broken(history)
    }

    pub fn awaits_control(&self) -> bool {
        matches!(self.stage, Stage::Failed | Stage::FailedAgain)
    }

    /// Its e-value, once its failures stand in the order that a kill needs.
    pub fn evidence(&self, history: &History) -> f64 {
        if self.stage == Stage::Enclosed { strength(self.fresh, history.counted) } else { 0.0 }
    }

    /// The way in which it mostly fails.
    pub fn symptom(&self) -> Verdict {
        let plain = self.seen.failed - self.timeouts - self.out_of_memory;
        if plain >= self.timeouts.max(self.out_of_memory) {
            Verdict::Killed
        } else if self.timeouts >= self.out_of_memory {
            Verdict::Timeout
        } else {
            Verdict::OutOfMemory
        }
    }
}

/// The e-value of fresh passes against controls, if they hold enough failures to count at all.
pub fn strength(fresh: Tally, controls: Tally) -> f64 {
    if fresh.failed < LEAST_FRESH_FAILURES { 0.0 } else { e_value(fresh, controls) }
}

/// What a tally would be at `ran` runs, if its rate held.
pub fn grown(tally: Tally, ran: u64) -> Tally {
    Tally { failed: (rate(tally) * ran as f64).round() as u64, ran }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_are_enclosed_only_by_a_passing_control_between_them_and_one_after() {
        let stage_after = |passes: &str| {
            let mut suspect = Suspect::new(1.0, Verdict::Killed, 0);
            for pass in passes.chars() {
                match pass {
                    'm' => suspect.record(Shown::Failed(Verdict::Killed)),
                    control => suspect.record_control(Some(control == 'X')),
                }
            }
            suspect.stage
        };
        assert_eq!(stage_after(".m."), Stage::Enclosed);
        for burst in ["mm..", "..mm", "Xm.", ".mX"] {
            assert_ne!(stage_after(burst), Stage::Enclosed, "{burst}");
        }
    }
}
