//! A comparison of two rates that is looked at a few times, and ends at the first look that settles it.

use super::binomial::interval_at;
use super::{LEVEL, fisher};
use crate::model::Tally;

/// The runs on each side at each look.
pub const LOOKS: [usize; 8] = [5, 10, 15, 20, 30, 45, 70, 100];
/// The two-sided level of each look, which 5/5 failures against 0/5 just meet. Half of it falls on
/// the side that counts, so all the looks together err at most 8 × 0.4% of the time.
const EACH_LOOK: f64 = 0.008;

/// Whether a look shows that `with` has the higher rate, by Fisher's exact test.
pub fn is_raised(with: Tally, without: Tally) -> bool {
    with.failed * without.ran > without.failed * with.ran && fisher(with, without) <= EACH_LOOK
}

/// An interval that holds at 95% whichever look was the last, by Bonferroni's correction.
pub fn interval_after_looks(tally: Tally) -> Option<[f64; 2]> {
    interval_at(tally.failed, tally.ran, LEVEL / LOOKS.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::{assert_close, of};

    #[test]
    fn five_failures_against_none_are_the_fewest_that_show_a_rise() {
        assert!(is_raised(of(5, 5), of(0, 5)));
        assert!(!is_raised(of(4, 5), of(0, 5)) && !is_raised(of(0, 5), of(5, 5)));
    }

    #[test]
    fn the_interval_is_widened_for_the_looks() {
        // The fifth root of 0.05 / 8 / 2.
        assert_close(interval_after_looks(of(5, 5)).unwrap()[0], 0.315_478_672);
    }
}
