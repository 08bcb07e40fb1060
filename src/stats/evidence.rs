//! Evidence that may be looked at after every pass: likelihood ratios of two rates against one.

use statrs::function::factorial::ln_binomial;

use crate::model::Tally;

/// The e-value for "this test fails more often with the mutant than without".
///
/// It is the likelihood of two rates, averaged over a prior, divided by the best likelihood of one
/// rate. If there is one rate, that is at most a martingale of mean 1, so by Ville's inequality the
/// chance that it ever reaches `1 / alpha` is at most `alpha`, however the sampling is steered or
/// stopped.
pub fn e_value(with: Tally, without: Tally) -> f64 {
    if with.failed * without.ran <= without.failed * with.ran {
        return 0.0;
    }
    let one_rate = ln_best(pooled(with, without));
    let (always, never) = (with.failed == with.ran, without.failed == 0);
    let (some_with, some_without) = (ln_uniform(with), ln_uniform(without));
    // In most kills a test always fails with the mutant and never without: weight that most.
    let prior = [
        (0.80, always && never, 0.0),
        (0.08, always, some_without),
        (0.08, never, some_with),
        (0.04, true, some_with + some_without),
    ];
    let possible = prior.into_iter().filter(|&(_, possible, _)| possible);
    possible.map(|(weight, _, ln_likelihood)| weight * (ln_likelihood - one_rate).exp()).sum()
}

/// The likelihood ratio of a separate rate for each tally against one rate for both.
pub fn split_ratio(a: Tally, b: Tally) -> f64 {
    (ln_best(a) + ln_best(b) - ln_best(pooled(a, b))).exp()
}

fn pooled(a: Tally, b: Tally) -> Tally {
    Tally { failed: a.failed + b.failed, ran: a.ran + b.ran }
}

/// The log-likelihood of a sequence at its own rate.
fn ln_best(tally: Tally) -> f64 {
    let part = |count: u64| match count {
        0 => 0.0,
        _ => count as f64 * (count as f64 / tally.ran as f64).ln(),
    };
    part(tally.failed) + part(tally.ran - tally.failed)
}

/// The log-likelihood of a sequence, averaged over all rates alike.
fn ln_uniform(tally: Tally) -> f64 {
    -((tally.ran + 1) as f64).ln() - ln_binomial(tally.ran, tally.failed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::binomial::exactly;
    use crate::stats::{assert_close, of};

    #[test]
    fn small_cases_match_the_sums_worked_out_on_paper() {
        // (0.8 + 0.08/2 + 0.08/2 + 0.04/4) / (1/2)^2
        assert_close(e_value(of(1, 1), of(0, 1)), 3.56);
        // (0.08/6 + 0.04/18) / ((1/4) (3/4)^3)
        assert_close(e_value(of(1, 2), of(0, 2)), 0.147_489_712);
        // (0.08/12 + 0.04/36) / ((3/5)^3 (2/5)^2)
        assert_close(e_value(of(2, 2), of(1, 3)), 0.225_051_440);
        // (0.04/144) / (1/2)^6
        assert_close(e_value(of(2, 3), of(1, 3)), 0.017_777_778);
        assert_close(split_ratio(of(1, 3), of(2, 3)), 1024.0 / 729.0);
        assert_close(split_ratio(of(0, 5), of(5, 5)), 1024.0);
    }

    #[test]
    fn failing_no_more_often_is_no_evidence() {
        assert_eq!(e_value(of(0, 30), of(30, 30)), 0.0);
        assert_eq!(e_value(of(30, 30), of(0, 0)), 0.0);
        assert_eq!(e_value(of(2, 4), of(3, 6)), 0.0);
    }

    #[test]
    fn the_mean_under_one_rate_is_at_most_one() {
        for rate in [0.02, 0.2, 0.4, 0.5, 0.95] {
            for (n, m) in [(1, 1), (2, 31), (3, 12), (5, 6), (40, 60)] {
                let tables = (0..=n).flat_map(|a| (0..=m).map(move |b| (a, b)));
                let share = |(a, b)| {
                    exactly(a, n, rate) * exactly(b, m, rate) * e_value(of(a, n), of(b, m))
                };
                let mean: f64 = tables.map(share).sum();
                assert!(mean <= 1.0, "{mean} at {rate} for {n} against {m}");
            }
        }
    }
}
