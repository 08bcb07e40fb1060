//! A test that failed with a mutant, and what has been seen of it since.

use super::history::{BROKEN_AFTER, History, rate};
use crate::model::{Tally, Verdict};
use crate::stats::{e_value, split_ratio};

/// However good the controls, a kill takes this many fresh failures. With fewer, a test that had
/// just begun to flake would too often pass for a killer.
const LEAST_FRESH_FAILURES: u64 = 2;
/// A suspect stays open while its failure rate with the mutant is this much above that in controls.
pub const EXCESS_TO_FOLLOW: f64 = 0.25;
/// `EXCESS_TO_FOLLOW` for a test not known to fail without the mutant. With `free_switching`, 0 is
/// used. Closing such a suspect leaves the mutant unproven.
pub const EXCESS_IF_UNEXPLAINED: f64 = 0.1;
/// A suspect also stays open, or is reopened, if separate rates with and without the mutant fit its
/// results this many times better than one rate.
const RATIO_TO_FOLLOW: f64 = 30.0;
/// After this many fresh passes, a test that also fails in controls is cleared unless its
/// likelihood ratio is at least the number of suspects.
const PASSES_TO_STAND_OUT: u64 = 4;

/// How far a suspect has come in the sequence that a kill needs: a failure, a passing control, a
/// failure, and a passing control, all in one working copy. No single outage can produce it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interleaving {
    Failed,
    ControlPassed,
    FailedAgain,
    ControlPassedAgain,
}

/// What one pass with the mutant showed of a test.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TestOutcome {
    Failed(Verdict),
    Passed,
    /// The test is not among the failures, but may not have run. That weighs against a kill, and
    /// does nothing for survival.
    NotReported,
}

pub struct Suspect {
    /// Its share of alpha.
    pub weight: f64,
    /// Every pass with the mutant in which it ran.
    pub all: Tally,
    /// The passes after the one that made it a suspect. Only these are evidence.
    pub fresh: Tally,
    pub interleaving: Interleaving,
    /// Its failures look like chance, so it gets no more passes.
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
            all: Tally { failed: 1, ran: passed_before + 1 },
            fresh: Tally::default(),
            interleaving: Interleaving::Failed,
            cleared: false,
            checked: false,
            missed: 0,
            tried_alone_at: 0,
            timeouts: u64::from(symptom == Verdict::Timeout),
            out_of_memory: u64::from(symptom == Verdict::OutOfMemory),
        }
    }

    pub fn record(&mut self, shown: TestOutcome) {
        let failed = matches!(shown, TestOutcome::Failed(_));
        self.fresh.count(failed);
        if shown != TestOutcome::NotReported {
            self.all.count(failed);
        }
        self.timeouts += u64::from(shown == TestOutcome::Failed(Verdict::Timeout));
        self.out_of_memory += u64::from(shown == TestOutcome::Failed(Verdict::OutOfMemory));
        if failed && self.interleaving != Interleaving::Failed {
            self.interleaving = Interleaving::FailedAgain;
        }
    }

    /// Takes a control from this suspect's own working copy; `None` if the test did not run in it.
    pub fn record_control(&mut self, failed: Option<bool>) {
        self.checked |= failed.is_some();
        self.missed = if failed.is_some() { 0 } else { self.missed + 1 };
        self.interleaving = match (self.interleaving, failed) {
            (Interleaving::Failed, Some(false)) => Interleaving::ControlPassed,
            (Interleaving::FailedAgain, Some(false)) => Interleaving::ControlPassedAgain,
            (interleaving, _) => interleaving,
        };
    }

    /// Clears or reopens the suspect. This decides only where passes are spent, and cannot cause
    /// a false kill. The bar rises with the number of `suspects`, since some look bad by chance.
    pub fn review(&mut self, history: &History, suspects: usize, excess_to_follow: f64) {
        if !self.has_passed() {
            return;
        }
        let excess = self.excess(history);
        let ratio = split_ratio(self.all, history.counted) / suspects as f64;
        let is_known = self.fresh.ran >= PASSES_TO_STAND_OUT && history.counted.failed > 0;
        if excess > 0.0 && ratio >= RATIO_TO_FOLLOW {
            self.cleared = false;
        } else if excess < excess_to_follow || (is_known && ratio < 1.0) {
            self.cleared = true;
        }
    }

    pub fn has_passed(&self) -> bool {
        self.all.failed < self.all.ran
    }

    /// Its failure rate with the mutant, less that in controls.
    pub fn excess(&self, history: &History) -> f64 {
        rate(self.all) - rate(history.counted)
    }

    /// Whether the test fails with and without the mutant, and so can neither kill nor be cleared.
    pub fn is_broken(&self, history: &History) -> bool {
        !self.has_passed() && self.checked && history.is_broken()
    }

    /// Whether the controls have stopped running the test, so that no pass can settle it.
    pub fn is_missing_from_controls(&self) -> bool {
        u64::from(self.missed) >= BROKEN_AFTER
    }

    pub fn is_open(&self, history: &History) -> bool {
        !self.cleared && !self.is_broken(history)
    }

    pub fn awaits_control(&self) -> bool {
        matches!(self.interleaving, Interleaving::Failed | Interleaving::FailedAgain)
    }

    /// Its e-value, or 0 until its [`Interleaving`] is complete.
    pub fn evidence(&self, history: &History) -> f64 {
        if self.interleaving == Interleaving::ControlPassedAgain {
            fresh_e_value(self.fresh, history.counted)
        } else {
            0.0
        }
    }

    /// Its commonest kind of failure: plain, timeout or out of memory.
    pub fn symptom(&self) -> Verdict {
        let plain = self.all.failed - self.timeouts - self.out_of_memory;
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
pub fn fresh_e_value(fresh: Tally, controls: Tally) -> f64 {
    if fresh.failed < LEAST_FRESH_FAILURES { 0.0 } else { e_value(fresh, controls) }
}

/// What a tally would be at `ran` runs, if its rate held.
pub fn extrapolate(tally: Tally, ran: u64) -> Tally {
    Tally { failed: (rate(tally) * ran as f64).round() as u64, ran }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::tests::notation::{history, suspect};

    #[test]
    fn failures_are_evidence_only_with_a_passing_control_between_them_and_one_after() {
        let controls = history("..........");
        for enclosed in ["FF.F.", "F.FF.", "Fx.FFx.", "FF.F.p"] {
            assert!(suspect(enclosed).evidence(&controls) > 1.0, "{enclosed}");
        }
        // The last has only one fresh failure.
        for burst in ["FFF..", "F..FF", "FFxF.", "FF.Fx", "FF-F.", "FFF.p.", "FF.F.F", "F.F."] {
            assert_eq!(suspect(burst).evidence(&controls), 0.0, "{burst}");
        }
        let awaits = ["F", "F.", "F.F", "F.F."].map(|results| suspect(results).awaits_control());
        assert_eq!(awaits, [true, false, true, false]);
    }

    #[test]
    fn the_first_failure_is_no_evidence_and_a_pass_that_may_not_have_run_it_counts_against() {
        let tallies = |suspect: Suspect| format!("{} {}", suspect.all, suspect.fresh);
        assert_eq!(tallies(Suspect::new(1.0, Verdict::Killed, 2)), "1/3 0/0");
        assert_eq!(tallies(suspect("FFpn")), "2/3 1/3");
    }

    #[test]
    fn controls_that_leave_it_out_are_counted_until_one_runs_it() {
        for (results, checked, missed) in
            [("F", false, 0), ("F--", false, 2), ("F-x", true, 0), ("F-.-", true, 1)]
        {
            let suspect = suspect(results);
            assert_eq!((suspect.checked, suspect.missed), (checked, missed), "{results}");
        }
    }

    #[test]
    fn it_stays_open_while_it_fails_more_than_controls_and_reopens_if_far_more() {
        // Whether an open suspect is open after the review, and whether a cleared one is.
        for (results, controls, suspects, open) in [
            ("F", "xxxx", 1, [true, false]),
            ("Fppp", "....", 1, [true, false]),
            ("Fpppp", "....", 1, [false, false]),
            ("Fppppp", "xxxxxx", 1, [false, false]),
            // Two rates fit 1.8 times better than one.
            ("FFppF", "x...", 1, [true, false]),
            ("FFppF", "x...", 2, [false, false]),
            ("FFpF", "x...", 5, [true, false]),
            ("FFppF", "....", 20, [true, false]),
            // They fit 3 * 29.97 and 5 * 30.4 times better.
            ("FFFp", "........", 3, [true, false]),
            ("FFFp", "..........", 5, [true, true]),
        ] {
            let reviewed = [false, true].map(|cleared| {
                let mut suspect = Suspect { cleared, ..suspect(results) };
                suspect.review(&history(controls), suspects, EXCESS_TO_FOLLOW);
                suspect.is_open(&history(controls))
            });
            assert_eq!(reviewed, open, "{results} against {controls} among {suspects}");
        }
    }

    #[test]
    fn it_is_broken_only_if_it_never_passed_and_failed_in_a_control_of_its_own() {
        let (broken, red) = (history("xxxxxxxx"), history("x"));
        for (results, controls, expected) in [
            ("Fx", &broken, true),
            ("F", &broken, false),
            ("Fxp", &broken, false),
            ("Fx", &red, false),
        ] {
            let suspect = suspect(results);
            assert_eq!(
                (suspect.is_broken(controls), suspect.is_open(controls)),
                (expected, !expected)
            );
        }
    }

    #[test]
    fn its_symptom_is_its_commonest_failure_and_in_a_tie_the_plainest() {
        let (killed, timeout, memory) = (Verdict::Killed, Verdict::Timeout, Verdict::OutOfMemory);
        for (results, symptom) in [
            ("F", killed),
            ("T", timeout),
            ("M", memory),
            ("TF", killed),
            ("FM", killed),
            ("MT", timeout),
            ("FTTpp", timeout),
            ("FTMM", memory),
        ] {
            assert_eq!(suspect(results).symptom(), symptom, "{results}");
        }
    }

    #[test]
    fn a_tally_grows_to_the_nearest_count() {
        let at = |ran| extrapolate(Tally { failed: 1, ran: 3 }, ran).to_string();
        assert_eq!([at(4), at(5), at(30)], ["1/4", "2/5", "10/30"]);
    }
}
