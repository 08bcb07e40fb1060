//! When to kill a job. The moment follows the job's own progress and pace, so that a slow machine
//! gets the same drill as a fast one.

use std::time::Duration;

/// A job is killed where it is once it stalls for this many items' time and at least `HUNG_FLOOR`.
const HUNG_MULTIPLE: u32 = 10;
const HUNG_FLOOR: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KillPoint {
    /// Between two items: once the first outputs exist and the checkpoint has caught up.
    Settled,
    /// At `fraction` of the way into the item that follows the first `outputs` outputs.
    Seeded {
        outputs: usize,
        fraction: f64,
    },
    After(Duration),
}

impl KillPoint {
    pub fn seeded(seed: u64, expected: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let first = first_outputs(expected);
        let outputs = random.usize(first..=expected.saturating_sub(2).max(first));
        Self::Seeded { outputs, fraction: random.f64() }
    }
}

/// How many outputs to wait for: two if the job makes enough, since it takes two to measure its
/// pace.
fn first_outputs(expected: usize) -> usize {
    expected.saturating_sub(2).clamp(1, 2)
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The time since the job started.
    pub now: Duration,
    pub outputs: usize,
    pub has_checkpoint: bool,
    pub checkpoint_is_current: bool,
}

pub struct Trigger {
    point: KillPoint,
    expected: usize,
    outputs: usize,
    latest: Duration,
    longest_gap: Option<Duration>,
}

impl Trigger {
    pub fn new(point: KillPoint, expected: usize) -> Self {
        Self { point, expected, outputs: 0, latest: Duration::ZERO, longest_gap: None }
    }

    pub fn is_due(&mut self, progress: Progress) -> bool {
        let Progress { now, outputs, has_checkpoint, checkpoint_is_current } = progress;
        if outputs > self.outputs {
            let gap = (self.outputs > 0).then(|| now - self.latest);
            (self.longest_gap, self.outputs, self.latest) =
                (self.longest_gap.max(gap), outputs, now);
        }
        // Neither estimate is exact: the mean includes the job's start-up, and the gaps are too
        // short if outputs come in batches.
        let mean = self.latest.div_f64(self.outputs.max(1) as f64);
        let pace = self.longest_gap.map_or(mean, |gap| gap.min(mean));
        let waited = now - self.latest;
        // With no checkpoint to wait for, the middle of a later item will do.
        let gives_up = |wanted: usize| {
            let last_chance = outputs >= wanted && outputs + 1 >= self.expected;
            let hung = outputs > 0 && waited >= HUNG_FLOOR.max(mean * HUNG_MULTIPLE);
            hung || (outputs > wanted && waited >= mean / 2) || (last_chance && waited >= pace / 2)
        };
        match self.point {
            KillPoint::After(time) => now >= time,
            KillPoint::Settled => {
                let wanted = first_outputs(self.expected);
                (outputs >= wanted && checkpoint_is_current && waited >= pace / 8)
                    || gives_up(wanted)
            }
            KillPoint::Seeded { outputs: wanted, fraction } if has_checkpoint => {
                outputs >= wanted && waited >= pace.mul_f64(fraction)
            }
            KillPoint::Seeded { outputs: wanted, .. } => gives_up(wanted),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When an 8-item job is killed, in items done. It writes its checkpoint `lag` into an item.
    fn killed_at(
        point: KillPoint,
        item_ms: u64,
        start_up_ms: u64,
        lag: Option<f64>,
    ) -> Option<f64> {
        let mut trigger = Trigger::new(point, 8);
        (0..800_u32).map(|step| f64::from(step) / 100.0).find(|items| {
            trigger.is_due(Progress {
                now: Duration::from_millis(item_ms).mul_f64(*items)
                    + Duration::from_millis(start_up_ms),
                outputs: *items as usize,
                has_checkpoint: lag.is_some_and(|lag| *items >= 1.0 + lag),
                checkpoint_is_current: lag.is_some_and(|lag| items.fract() >= lag),
            })
        })
    }

    #[test]
    fn a_slow_and_a_fast_job_are_killed_at_the_same_point_of_their_work() {
        for item_ms in [10, 400, 600_000] {
            assert_eq!(killed_at(KillPoint::Settled, item_ms, 0, Some(0.0)), Some(2.13));
            assert_eq!(killed_at(KillPoint::Settled, item_ms, 0, None), Some(3.5));
        }
    }

    #[test]
    fn the_kill_waits_for_a_checkpoint_that_lags() {
        assert_eq!(killed_at(KillPoint::Settled, 100, 0, Some(0.75)), Some(2.75));
    }

    #[test]
    fn a_long_start_up_does_not_let_the_job_finish_first() {
        assert_eq!(killed_at(KillPoint::Settled, 100, 60_000, Some(0.0)), Some(2.13));
        assert_eq!(killed_at(KillPoint::Settled, 100, 60_000, None), Some(7.5));
    }

    #[test]
    fn a_job_that_hangs_after_one_output_is_killed_there() {
        let mut trigger = Trigger::new(KillPoint::Settled, 8);
        let due = [1, 10, 11].map(|seconds| {
            let now = Duration::from_secs(seconds);
            trigger.is_due(Progress {
                now,
                outputs: 1,
                has_checkpoint: false,
                checkpoint_is_current: false,
            })
        });
        assert_eq!(due, [false, false, true]);
    }

    #[test]
    fn a_seeded_kill_does_not_wait_for_the_checkpoint() {
        let point = KillPoint::Seeded { outputs: 5, fraction: 0.25 };
        assert_eq!(killed_at(point, 100, 0, Some(0.75)), Some(5.25));
    }

    #[test]
    fn seeds_spread_the_kills_over_the_middle_of_the_work() {
        let outputs = |seed| match KillPoint::seeded(seed, 8) {
            KillPoint::Seeded { outputs, .. } => outputs,
            other => panic!("{other:?}"),
        };
        let seen: std::collections::BTreeSet<_> = (0..100).map(outputs).collect();
        assert_eq!(seen, [2, 3, 4, 5, 6].into());
    }
}
