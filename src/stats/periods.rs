//! Where a rate changes in a series of tallies, by binary segmentation.

use super::{LEVEL, fisher};
use crate::model::Tally;

/// Each stretch with one rate: the index of its first tally, and its sum. A stretch is cut where
/// Fisher's test tells the two sides apart best, if that holds after Bonferroni's correction for
/// all the places that were tried.
pub fn periods(series: &[Tally]) -> Vec<(usize, Tally)> {
    let mut sums = vec![Tally::default()];
    for (at, tally) in series.iter().enumerate() {
        sums.push(Tally { failed: sums[at].failed + tally.failed, ran: sums[at].ran + tally.ran });
    }
    let sum = |start: usize, end: usize| Tally {
        failed: sums[end].failed - sums[start].failed,
        ran: sums[end].ran - sums[start].ran,
    };
    let (mut open, mut found) = (vec![(0, series.len())], Vec::new());
    while let Some((start, end)) = open.pop() {
        let cuts = (start + 1..end).map(|at| (fisher(sum(start, at), sum(at, end)), at));
        match cuts.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((p, at)) if p * (end - start - 1) as f64 <= LEVEL => {
                open.extend([(at, end), (start, at)]);
            }
            _ => found.push((start, sum(start, end))),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::of;

    #[test]
    fn a_series_is_cut_where_a_flake_came_and_where_it_went_but_not_at_noise() {
        let series = [of(0, 50), of(0, 50), of(17, 50), of(21, 50), of(0, 50), of(0, 20)];
        assert_eq!(periods(&series), [(0, of(0, 100)), (2, of(38, 100)), (4, of(0, 70))]);
        assert_eq!(periods(&[of(3, 20), of(0, 20), of(2, 20)]), [(0, of(5, 60))]);
    }
}
