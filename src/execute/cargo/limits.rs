//! When a test is taken to hang: a multiple of what it cost with no mutant, plus a floor.

use std::time::Duration;

use super::runtime::Guard;

const LOOP_MULTIPLE: u64 = 100;
const LOOP_FLOOR: u64 = 10_000;
const TIME_MULTIPLE: u32 = 10;
/// For a test of which nothing is known yet.
const UNMEASURED: Duration = Duration::from_secs(30 * 60);

/// What one run of a test used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub elapsed: Duration,
    pub cpu: Duration,
    pub loops: u64,
}

impl Cost {
    /// 0 for a test that costs about as much as its process, and 1 more for each doubling.
    /// The steps are coarse, so that noise seldom changes the order of tests.
    pub fn class(self) -> u32 {
        (self.cpu.as_millis() / 8 + 1).ilog2()
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            elapsed: self.elapsed.max(other.elapsed),
            cpu: self.cpu.max(other.cpu),
            loops: self.loops.max(other.loops),
        }
    }
}

/// A mutant is given long to end by itself once. Waiting as long again would show nothing new, so
/// its later passes have the short floors, and so have the controls that they are compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patience {
    Long,
    Short,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub guard: Guard,
    pub wall: Duration,
}

impl Limits {
    pub fn unmeasured(timeout: Option<Duration>) -> Self {
        Self { guard: Guard::NONE, wall: timeout.unwrap_or(UNMEASURED) }
    }

    /// For a rate, where a slow run must not be taken for a red one.
    pub fn lenient(longest: Option<Duration>, timeout: Option<Duration>) -> Self {
        let derived = longest.map(|longest| longest * TIME_MULTIPLE + Duration::from_secs(60));
        Self::unmeasured(timeout.or(derived))
    }

    /// The user's `timeout` replaces both limits on time. The loop count still ends a test sooner.
    pub fn of(cost: Cost, patience: Patience, timeout: Option<Duration>) -> Self {
        let millis = Duration::from_millis;
        let (looping_cpu, cpu, wall) = match patience {
            Patience::Long => (cost.cpu * TIME_MULTIPLE + millis(50), millis(1000), millis(10_000)),
            Patience::Short => (cost.cpu * 2, millis(100), millis(2000)),
        };
        let guard = Guard {
            loops: cost.loops.saturating_mul(LOOP_MULTIPLE).saturating_add(LOOP_FLOOR),
            looping_cpu,
            cpu: if timeout.is_some() { Duration::ZERO } else { cost.cpu * TIME_MULTIPLE + cpu },
        };
        Self { guard, wall: timeout.unwrap_or(cost.elapsed * TIME_MULTIPLE + wall) }
    }
}
