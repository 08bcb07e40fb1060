//! What one tally says about its rate: exact binomial bounds and tests.

use statrs::function::factorial::ln_binomial;

use super::{LEVEL, falling_sum};
use crate::model::Tally;

/// The two-sided 95% Clopper-Pearson interval. `None` without a run.
pub fn interval(failed: u64, ran: u64) -> Option<[f64; 2]> {
    interval_at(failed, ran, LEVEL)
}

pub(super) fn interval_at(failed: u64, ran: u64, level: f64) -> Option<[f64; 2]> {
    let passed = ran.checked_sub(failed).filter(|_| ran > 0)?;
    Some([lower_limit(failed, ran, level / 2.0), 1.0 - lower_limit(passed, ran, level / 2.0)])
}

/// The one-sided 95% Clopper-Pearson bound: higher rates are ruled out.
pub fn upper_bound(failed: u64, ran: u64) -> f64 {
    1.0 - lower_limit(ran.saturating_sub(failed), ran, LEVEL)
}

/// How many green runs in a row rule out `rate` at 95%.
pub fn runs_to_rule_out(rate: f64) -> u64 {
    if rate <= 0.0 {
        return u64::MAX;
    }
    ((LEVEL.ln() / (-rate.min(1.0)).ln_1p()).ceil() as u64).max(1)
}

/// Whether the tally shows a rate above `rate`: the exact one-sided binomial test at 0.05.
pub fn exceeds(tally: Tally, rate: f64) -> bool {
    at_least(tally.failed, tally.ran, rate) < LEVEL
}

/// The chance of exactly `k` events in `n` trials.
pub(super) fn exactly(k: u64, n: u64, rate: f64) -> f64 {
    let ln_power = |count: u64, ln_base: f64| if count == 0 { 0.0 } else { count as f64 * ln_base };
    (ln_binomial(n, k) + ln_power(k, rate.ln()) + ln_power(n - k, (-rate).ln_1p())).exp()
}

/// The chance of `k` or more events in `n` trials. It is summed here because the incomplete beta
/// function of statrs stops after a fixed number of steps, too few for a million trials.
fn at_least(k: u64, n: u64, rate: f64) -> f64 {
    if k == 0 {
        return 1.0;
    }
    if k > n || rate <= 0.0 {
        return 0.0;
    }
    if rate >= 1.0 {
        return 1.0;
    }
    let odds = rate / (1.0 - rate);
    let step_up = |i: u64| odds * (n - i) as f64 / (i + 1) as f64;
    if k as f64 >= n as f64 * rate {
        falling_sum(exactly(k, n, rate), (k..n).map(step_up))
    } else {
        1.0 - falling_sum(exactly(k - 1, n, rate), (0..k - 1).rev().map(|i| step_up(i).recip()))
    }
}

/// The rate at which `k` or more events in `n` trials have the chance `tail`.
fn lower_limit(k: u64, n: u64, tail: f64) -> f64 {
    if k == 0 {
        return 0.0;
    }
    if k == n {
        return tail.powf((n as f64).recip());
    }
    let (mut low, mut high) = (0.0, k as f64 / n as f64);
    for _ in 0..52 {
        let middle = f64::midpoint(low, high);
        if at_least(k, n, middle) < tail {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_close;

    #[test]
    fn bounds_agree_with_scipy() {
        // Failures, runs, and scipy.stats.beta.ppf at 0.025, 0.975 and 0.95.
        let table = [
            (2, 100, 0.00243133682, 0.0703839325, 0.0616192004),
            (0, 100, 0.0, 0.0362166926, 0.0295130496),
            (100, 100, 0.963783307, 1.0, 1.0),
            (1, 1, 0.025, 1.0, 1.0),
            (7, 20, 0.153909205, 0.592188535, 0.558034511),
            (40, 149, 0.199225101, 0.347136075, 0.334691811),
            (3, 1_000_000, 6.18672550e-7, 8.76724779e-6, 7.75363810e-6),
            (20_000, 1_000_000, 0.0197264959, 0.0202762893, 0.0202318093),
            (500_000, 1_000_000, 0.499019519, 0.500980481, 0.500822926),
        ];
        for (failed, ran, low, high, one_sided) in table {
            let found = interval(failed, ran).unwrap();
            assert_close(found[0], low);
            assert_close(found[1], high);
            assert_close(upper_bound(failed, ran), one_sided);
        }
    }

    #[test]
    fn no_runs_rule_nothing_out() {
        assert_eq!(interval(0, 0), None);
        assert_eq!(interval(3, 2), None);
        assert_close(upper_bound(0, 0), 1.0);
    }

    #[test]
    fn ruling_out_two_percent_takes_149_runs() {
        assert_eq!(runs_to_rule_out(0.02), 149);
        assert_eq!(runs_to_rule_out(0.5), 5);
        assert_eq!(runs_to_rule_out(1.0), 1);
        assert_eq!(runs_to_rule_out(1.5), 1);
        assert_eq!([0.0, -0.1].map(runs_to_rule_out), [u64::MAX; 2]);
    }

    #[test]
    fn a_rate_is_exceeded_only_beyond_chance() {
        // Failures, runs, and scipy.stats.binom.sf at a rate of 0.03.
        let table = [
            (2, 100, 0.805377880),
            (6, 100, 0.0808371289),
            (7, 100, 0.0312275094),
            (1, 2, 0.0591),
            (30_200, 1_000_000, 0.121170709),
            (30_300, 1_000_000, 0.0397325861),
        ];
        for (failed, ran, p) in table {
            assert_close(at_least(failed, ran, 0.03), p);
            assert_eq!(exceeds(Tally { failed, ran }, 0.03), p < 0.05);
        }
        assert!(exceeds(Tally { failed: 1, ran: 1000 }, 0.0));
        assert!(!exceeds(Tally { failed: 9, ran: 9 }, 1.0));
    }

    #[test]
    fn tails_agree_with_the_plain_sum_of_their_terms() {
        let choose = |n: u64, k: u64| (0..k).fold(1, |ways, i| ways * (n - i) / (i + 1));
        for (n, rate) in [0, 1, 2, 7, 20]
            .into_iter()
            .flat_map(|n| [0.0, 0.01, 0.3, 0.5, 0.9, 1.0_f64].map(|rate| (n, rate)))
        {
            let term =
                |k| choose(n, k) as f64 * rate.powi(k as i32) * (1.0 - rate).powi((n - k) as i32);
            for k in 0..=n + 2 {
                assert_close(at_least(k, n, rate), (k..=n).map(term).sum());
            }
        }
    }

    #[test]
    fn far_tails_of_many_trials_neither_vanish_nor_overflow() {
        assert_close(at_least(1_000, 1_000_000, 0.5), 1.0);
        assert_close(at_least(1_000, 1_000_000, 0.9), 1.0);
        assert_eq!(at_least(400_000, 1_000_000, 0.1), 0.0);
    }
}
