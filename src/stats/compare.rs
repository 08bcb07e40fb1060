//! Whether two tallies differ, and how many runs it would take to tell.

use statrs::function::factorial::ln_binomial;

use super::binomial::exactly;
use super::{LEVEL, falling_sum};
use crate::model::Tally;

const POWER: f64 = 0.8;

/// The p-value of Fisher's exact test, two-sided: the total chance of the tables with these
/// margins that are no likelier than the one seen.
pub fn fisher(a: Tally, b: Tally) -> f64 {
    if a.failed > a.ran || b.failed > b.ran {
        return 1.0;
    }
    let (failed, ran) = (a.failed + b.failed, a.ran + b.ran);
    let (least, most) = (failed.saturating_sub(b.ran), failed.min(a.ran));
    // Each table is identified by `k`, the number of failures on side `a`.
    let ln_chance =
        |k| ln_binomial(a.ran, k) + ln_binomial(b.ran, failed - k) - ln_binomial(ran, failed);
    let step_up = |k: u64| {
        (a.ran - k) as f64 * (failed - k) as f64
            / ((k + 1) as f64 * (b.ran + k + 1 - failed) as f64)
    };
    let mode = ((a.ran + 1) as f64 * (failed + 1) as f64 / (ran + 2) as f64) as u64;
    let mode = mode.clamp(least, most);
    // The margin keeps rounding from dropping a table that is exactly as likely.
    let seen = ln_chance(a.failed) + 1e-7;
    if ln_chance(mode) <= seen {
        return 1.0;
    }
    let mut p = 0.0;
    let below = first_where(least, mode, |k| ln_chance(k) > seen);
    if below > least {
        let ratios = (least..below - 1).rev().map(|k| step_up(k).recip());
        p += falling_sum(ln_chance(below - 1).exp(), ratios);
    }
    let above = first_where(mode, most + 1, |k| ln_chance(k) <= seen);
    if above <= most {
        p += falling_sum(ln_chance(above).exp(), (above..most).map(step_up));
    }
    p.min(1.0)
}

/// Holm's step-down adjustment of p-values, in the order given.
pub fn holm(p: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p.len()).collect();
    order.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let mut adjusted = vec![1.0; p.len()];
    let mut floor = 0.0_f64;
    for (rank, index) in order.into_iter().enumerate() {
        floor = floor.max(p[index] * (p.len() - rank) as f64);
        adjusted[index] = floor.min(1.0);
    }
    adjusted
}

/// The runs per side with which Fisher's test would tell the two rates apart 80% of the time, if
/// they truly are as seen. `None` when they are equal.
///
/// The power is exact where few failures or few passes are expected. Elsewhere the normal
/// approximation with a continuity correction is as good, and far cheaper.
pub fn runs_to_settle(a: Tally, b: Tally) -> Option<u64> {
    let rate = |tally: Tally| (tally.ran > 0).then(|| tally.failed as f64 / tally.ran as f64);
    let (p, q) = (rate(a)?, rate(b)?);
    let gap = (p - q).abs();
    if gap == 0.0 {
        return None;
    }
    const Z_LEVEL: f64 = 1.959_964;
    const Z_POWER: f64 = 0.841_621;
    let variance = |rate: f64| rate * (1.0 - rate);
    let spread = Z_LEVEL * (2.0 * variance(f64::midpoint(p, q))).sqrt()
        + Z_POWER * (variance(p) + variance(q)).sqrt();
    let plain = (spread / gap).powi(2);
    let corrected = plain / 4.0 * (1.0 + (1.0 + 4.0 / (plain * gap)).sqrt()).powi(2);
    let estimate = corrected.ceil() as u64;
    if corrected * variance(p).max(variance(q)) > 16.0 {
        return Some(estimate);
    }
    Some(first_where(estimate / 2, estimate * 3 / 2, |runs| power(p, q, runs) >= POWER))
}

fn power(p: f64, q: f64, ran: u64) -> f64 {
    let likely = |rate: f64| -> Vec<(Tally, f64)> {
        let mean = ran as f64 * rate;
        let reach = 6.0 * (mean * (1.0 - rate)).sqrt() + 3.0;
        ((mean - reach) as u64..=((mean + reach) as u64).min(ran))
            .map(|failed| (Tally { failed, ran }, exactly(failed, ran, rate)))
            .collect()
    };
    let other = likely(q);
    let mut power = 0.0;
    for (a, chance_a) in likely(p) {
        for &(b, chance_b) in &other {
            if chance_a * chance_b > 1e-9 && fisher(a, b) <= LEVEL {
                power += chance_a * chance_b;
            }
        }
    }
    power
}

/// Bisects `low..high` for the number from which on `holds` is true; `high` if there is none.
fn first_where(mut low: u64, mut high: u64, holds: impl Fn(u64) -> bool) -> u64 {
    while low < high {
        let middle = u64::midpoint(low, high);
        if holds(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::{assert_close, of};

    #[test]
    fn p_values_agree_with_scipy() {
        // From scipy.stats.fisher_exact.
        let table = [
            (of(2, 100), of(0, 100), 0.497487437),
            (of(16, 40), of(2, 100), 1.50335618e-8),
            (of(3, 3), of(0, 20), 0.000564652739),
            (of(5, 10), of(5, 10), 1.0),
            (of(1, 10), of(9, 10), 0.00109333391),
            (of(0, 5), of(0, 7), 1.0),
            (of(0, 0), of(3, 7), 1.0),
            (of(7, 20), of(2, 33), 0.0189146976),
            (of(20_000, 1_000_000), of(20_500, 1_000_000), 0.0122427047),
            (of(500_000, 1_000_000), of(499_000, 1_000_000), 0.157714505),
        ];
        for (a, b, p) in table {
            assert_close(fisher(a, b), p);
            assert_close(fisher(b, a), p);
        }
    }

    #[test]
    fn holm_scales_by_rank_and_keeps_the_order() {
        let adjusted = holm(&[0.04, 0.01, 0.9, 0.03]);
        for (found, expected) in adjusted.into_iter().zip([0.09, 0.04, 0.9, 0.09]) {
            assert_close(found, expected);
        }
        assert_eq!(holm(&[0.6, 0.7]), [1.0, 1.0]);
    }

    #[test]
    fn the_runs_that_settle_a_difference_are_the_first_with_enough_power() {
        // Summed with SciPy, the power is 0.7984 at 393 and 0.8003 at 394; 0.785 at 35 and 0.8004 at 36.
        assert_eq!(runs_to_settle(of(2, 100), of(0, 100)), Some(394));
        assert_eq!(runs_to_settle(of(1, 10), of(4, 10)), Some(36));
        assert_eq!(runs_to_settle(of(2, 2), of(0, 2)), Some(4));
        assert_eq!(runs_to_settle(of(1, 10), of(2, 20)), None);
        assert_eq!(runs_to_settle(of(0, 0), of(2, 20)), None);
        assert_eq!(runs_to_settle(of(1, 1), of(0, 1)), Some(4));
    }

    #[test]
    fn every_small_table_agrees_with_counting_in_whole_numbers() {
        let choose =
            |n: u64, k: u64| (0..k).fold(1, |ways, i| ways * n.saturating_sub(i) / (i + 1));
        for (n, m) in [(1, 1), (1, 9), (2, 5), (6, 6), (4, 13), (12, 3), (9, 10)] {
            for (a, b) in (0..=n).flat_map(|a| (0..=m).map(move |b| (a, b))) {
                let ways = |k| choose(n, k) * choose(m, a + b - k);
                let as_rare: u64 = (0..=a + b).map(ways).filter(|&other| other <= ways(a)).sum();
                assert_close(
                    fisher(of(a, n), of(b, m)),
                    as_rare as f64 / choose(n + m, a + b) as f64,
                );
            }
        }
    }

    #[test]
    fn a_tally_that_cannot_be_differs_from_none() {
        assert_eq!([fisher(of(9, 8), of(0, 9)), fisher(of(0, 9), of(9, 8))], [1.0; 2]);
    }

    #[test]
    fn power_agrees_with_the_sum_over_all_tables() {
        // Summed with exact fractions for the p-values.
        for (p, q, ran, expected) in [
            (0.1, 0.4, 36, 0.800_390_263),
            (0.02, 0.0, 394, 0.800_303_983),
            (0.9, 0.5, 20, 0.742_388_784),
            (0.5, 0.999, 12, 0.801_139_855),
            (0.001, 0.3, 30, 0.917_284_747),
        ] {
            assert_close(power(p, q, ran), expected);
        }
    }

    #[test]
    fn many_expected_failures_take_the_formula_of_fleiss() {
        // It gives 407.09, 218.51, 4022.66 and 66.18.
        for (a, b, runs) in [(50, 60, 408), (10, 20, 219), (3, 2, 4023), (20, 44, 67)] {
            assert_eq!(runs_to_settle(of(a, 100), of(b, 100)), Some(runs));
        }
        // Here it gives 71.25, and the power is 0.7997 at 68 and 0.8073 at 69.
        assert_eq!(runs_to_settle(of(1, 10), of(3, 10)), Some(69));
    }
}
