//! One test's results in the controls of one pool, and which of them still count.

use std::time::Duration;

use crate::model::Tally;
use crate::stats::split_ratio;

/// After this many red controls in a row, a test is taken to be broken rather than flaky.
pub const BROKEN_AFTER: u64 = 8;
/// `BROKEN_AFTER` for a test that has passed before, and so may well pass again.
const BROKEN_AGAIN_AFTER: u64 = 16;

/// The likelihood ratio from which a rate is taken to have risen. A false alarm only costs passes.
const RISE_RATIO: f64 = 100.0;
/// The ratio for a fall. A false alarm would forget failures and favour a kill, so the bar is high.
const FALL_RATIO: f64 = 1e6;
/// A change is looked for next to this many of the latest failures.
const LOOK_BACK: usize = 24;
/// A test quicker than this spends most of its time starting its process, so failing early saves
/// nothing.
const SLOW_TEST: Duration = Duration::from_millis(15);

#[derive(Clone, Default)]
pub struct History {
    /// Every control, including those that no longer count.
    pub all: Tally,
    /// The controls since the test's failure rate last changed. Only these are evidence.
    pub counted: Tally,
    /// Controls that failed since the last one that passed.
    pub red_streak: u64,
    /// The runner has named the test as passing.
    pub named_when_passing: bool,
    /// How many mutants the test has been a suspect for.
    pub suspected: u32,
    /// How long the test last took alone, with a mutant and in a control, where passes are timed.
    pub durations: [Duration; 2],
    /// Controls before this index never count again.
    first: u64,
    /// The failures from `first` on, by their place among all the controls.
    failures: Vec<u64>,
}

impl History {
    pub fn push(&mut self, failed: bool) {
        if failed {
            self.failures.push(self.all.ran);
        }
        self.all.count(failed);
        self.red_streak = if failed { self.red_streak + 1 } else { 0 };
        if let Some(fall) = self.change(1, FALL_RATIO, |older, newer| rate(newer) < rate(older)) {
            self.retire_before(fall);
        }
        // A rise is judged afresh each time, so that one rare flake does not cost the older
        // controls for ever.
        let rise = self.change(0, RISE_RATIO, |older, newer| rate(newer) > rate(older));
        self.counted = self.since(rise.unwrap_or(self.first));
    }

    /// Forgets the test's results, but not its durations.
    pub fn start_over(&mut self) {
        *self = Self { durations: self.durations, ..Self::default() };
    }

    /// Call when the test has both failed and passed with one mutant. If it never failed in a
    /// control, it may have just become flaky, so only its latest control still counts.
    pub fn distrust_clean_record(&mut self) {
        if self.failures.is_empty() {
            self.retire_before(self.all.ran.saturating_sub(1));
            self.counted = self.since(self.first);
        }
    }

    /// The time of a pass with a mutant, where a control's is 1.
    pub fn relative_cost(&self) -> f64 {
        let [with, without] = self.durations;
        match with.max(without) < SLOW_TEST || self.durations.contains(&Duration::ZERO) {
            true => 1.0,
            false => with.div_duration_f64(without),
        }
    }

    pub fn is_broken(&self) -> bool {
        let has_passed = self.all.failed < self.all.ran;
        self.red_streak >= if has_passed { BROKEN_AGAIN_AFTER } else { BROKEN_AFTER }
    }

    /// Whether the test passes in the controls that count. A test that does not can kill nothing.
    pub fn can_pass(&self) -> bool {
        self.counted.failed < self.counted.ran && !self.is_broken()
    }

    fn retire_before(&mut self, place: u64) {
        self.first = place;
        self.failures.retain(|&failure| failure >= place);
    }

    fn since(&self, place: u64) -> Tally {
        let older = self.failures.partition_point(|&failure| failure < place);
        Tally { failed: (self.failures.len() - older) as u64, ran: self.all.ran - place }
    }

    /// The likeliest place for a change in the given direction, `offset` controls after a failure,
    /// if its likelihood ratio reaches `bar`.
    fn change(&self, offset: u64, bar: f64, went: impl Fn(Tally, Tally) -> bool) -> Option<u64> {
        let kept = self.since(self.first);
        let places = self.failures.iter().rev().take(LOOK_BACK).map(|failure| failure + offset);
        let ratios = places.filter_map(|place| {
            let newer = self.since(place);
            let older = Tally { failed: kept.failed - newer.failed, ran: kept.ran - newer.ran };
            went(older, newer).then(|| (split_ratio(older, newer), place))
        });
        let (ratio, place) = ratios.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (ratio >= bar).then_some(place)
    }
}

/// The share of runs that failed; 0 without a run.
pub fn rate(tally: Tally) -> f64 {
    tally.failed as f64 / tally.ran.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schedule::tests::notation::history;

    /// `stretches` are pairs of a pattern, with `x` for a failure, and how often it repeats.
    fn after(stretches: &[(&str, usize)]) -> History {
        history(&String::from_iter(stretches.iter().map(|(pattern, times)| pattern.repeat(*times))))
    }

    #[test]
    fn a_steady_flake_keeps_all_its_controls() {
        assert_eq!(after(&[("..x.x", 20)]).counted.to_string(), "40/100");
    }

    #[test]
    fn a_rise_retires_the_controls_before_it() {
        assert_eq!(after(&[(".", 60), ("x.x.", 1)]).counted.to_string(), "2/4");
    }

    #[test]
    fn one_rare_flake_does_not_retire_them_for_ever() {
        assert_eq!(after(&[(".", 60), ("x", 1), (".", 9)]).counted.to_string(), "1/70");
    }

    #[test]
    fn a_long_outage_is_forgotten_once_it_is_clearly_over() {
        assert_eq!(after(&[("x", 12), (".", 3)]).counted.to_string(), "12/15");
        assert_eq!(after(&[("x", 12), (".", 12)]).counted.to_string(), "0/12");
    }

    #[test]
    fn a_rise_takes_odds_of_a_hundred_and_a_fall_of_a_million() {
        // The ratios are 99.2 and 101.9, then 510,000 and 2^20.
        for (stretches, counted) in [
            ([(".", 36), ("x", 1)], "1/37"),
            ([(".", 37), ("x", 1)], "1/1"),
            ([("x", 10), (".", 9)], "10/19"),
            ([("x", 10), (".", 10)], "0/10"),
        ] {
            assert_eq!(after(&stretches).counted.to_string(), counted);
        }
    }

    #[test]
    fn the_first_control_that_is_kept_keeps_its_failure() {
        let mut history = history("xx.");
        history.retire_before(1);
        assert_eq!(history.since(1).to_string(), "1/2");
    }

    #[test]
    fn a_change_is_looked_for_among_the_latest_24_failures() {
        assert_eq!(after(&[("x.........", 30), ("x", 6)]).counted.to_string(), "6/6");
        assert_eq!(after(&[(".", 30), ("x", 30)]).counted.to_string(), "24/24");
    }

    #[test]
    fn distrust_retires_all_but_the_last_control_of_a_clean_record() {
        for (stretches, counted) in [
            (&[(".", 30)][..], "0/1"),
            (&[(".", 2)], "0/1"),
            (&[], "0/0"),
            (&[("..x", 10)], "10/30"),
            (&[("x", 12), (".", 12)], "0/1"),
        ] {
            let mut history = after(stretches);
            history.distrust_clean_record();
            assert_eq!(history.counted.to_string(), counted, "{stretches:?}");
        }
    }

    #[test]
    fn a_test_is_broken_after_8_red_controls_or_16_if_it_has_ever_passed() {
        for (green, red, broken, can_pass) in [
            (0, 0, false, false),
            (0, 7, false, false),
            (0, 8, true, false),
            (1, 0, false, true),
            (1, 15, false, true),
            (1, 16, true, false),
        ] {
            let history = after(&[(".", green), ("x", red)]);
            assert_eq!(
                (history.is_broken(), history.can_pass()),
                (broken, can_pass),
                "{green} {red}"
            );
        }
        assert_eq!(history("xxx.xx").red_streak, 2);
    }

    #[test]
    fn only_the_times_of_a_slow_test_are_compared() {
        for (durations, cost) in [([3, 15], 0.2), ([3, 14], 1.0), ([80, 40], 2.0), ([80, 0], 1.0)] {
            let history =
                History { durations: durations.map(Duration::from_millis), ..History::default() };
            assert_eq!(history.relative_cost(), cost, "{durations:?}");
        }
    }

    #[test]
    fn the_rate_of_no_runs_is_zero() {
        assert_eq!([rate(Tally::default()), rate(Tally { failed: 1, ran: 4 })], [0.0, 0.25]);
    }
}
