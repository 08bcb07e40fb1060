//! Intervals, comparisons and evidence. Numbers in, numbers out.

mod binomial;
mod compare;
mod evidence;
mod looks;
mod periods;

pub use binomial::{exceeds, interval, runs_to_rule_out, upper_bound};
pub use compare::{fisher, holm, runs_to_settle};
pub use evidence::{e_value, split_ratio};
pub use looks::{LOOKS, interval_after_looks, is_raised};
pub use periods::periods;

/// The level of every interval and comparison of rates. Verdicts have their own alpha.
pub const LEVEL: f64 = 0.05;

/// Adds up `first` and the terms that follow it by `ratios`, until they no longer matter.
/// The terms must not grow.
fn falling_sum(first: f64, ratios: impl Iterator<Item = f64>) -> f64 {
    let (mut term, mut sum) = (first, first);
    for ratio in ratios {
        term *= ratio;
        sum += term;
        if term <= sum * f64::EPSILON {
            break;
        }
    }
    sum
}

#[cfg(test)]
fn of(failed: u64, ran: u64) -> crate::model::Tally {
    crate::model::Tally { failed, ran }
}

#[cfg(test)]
#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= expected * 1e-6, "{actual} is not {expected}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_ends_where_its_terms_no_longer_matter() {
        let mut ratios = [0.5; 100].into_iter();
        assert_close(falling_sum(1e-30, &mut ratios), 2e-30);
        assert!((45..55).contains(&ratios.len()), "{}", ratios.len());
    }
}
