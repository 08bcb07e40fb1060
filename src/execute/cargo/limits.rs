//! When a test or a build is taken to hang: a multiple of what it cost with no mutant, plus a floor.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::files;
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
    /// A mutant that is merely slower gets `allowance` of CPU time before it is taken to hang.
    pub fn of(
        cost: Cost,
        patience: Patience,
        allowance: Duration,
        timeout: Option<Duration>,
    ) -> Self {
        let millis = Duration::from_millis;
        let (looping_cpu, cpu, wall) = match patience {
            Patience::Long => (cost.cpu * TIME_MULTIPLE + allowance, allowance, millis(10_000)),
            Patience::Short => (cost.cpu * 2, millis(100), millis(2000)),
        };
        let guard = Guard {
            loops: cost.loops.saturating_mul(LOOP_MULTIPLE).saturating_add(LOOP_FLOOR),
            looping_cpu,
            cpu: if timeout.is_some() { Duration::ZERO } else { cost.cpu * TIME_MULTIPLE + cpu },
        };
        Self { guard, wall: timeout.unwrap_or(cost.elapsed * TIME_MULTIPLE + wall) }
    }

    /// These limits, but a test that seems to loop is ended at once. That decides nothing.
    pub fn at_a_glance(self, cost: Cost) -> Self {
        let looping_cpu = cost.cpu * 2 + Duration::from_millis(5);
        Self { guard: Guard { looping_cpu, ..self.guard }, ..self }
    }
}

/// The CPU time that stands for a second of the plain build's. Switches slow down code that is not
/// optimised.
pub fn allowance(optimised: bool) -> Duration {
    Duration::from_secs(if optimised { 1 } else { 2 })
}

/// The longest that a shared build has taken. It is kept with the build, since a run that finds
/// everything compiled learns nothing of what compiling costs.
pub struct LongestBuild(PathBuf);

impl LongestBuild {
    pub fn kept_in(side: &Path) -> Self {
        Self(side.join("longest-build-ms"))
    }

    fn get(&self) -> Duration {
        let millis = fs::read_to_string(&self.0).ok().and_then(|text| text.parse().ok());
        Duration::from_millis(millis.unwrap_or(0))
    }

    pub fn note(&self, elapsed: Duration) -> Result<()> {
        files::write(&self.0, self.get().max(elapsed).as_millis().to_string().as_bytes())
    }

    /// For a mutant's own build, in which it may run as a proc macro or a build script.
    pub fn limit(&self, patience: Patience) -> Duration {
        match patience {
            Patience::Long => self.get() * 5 + Duration::from_secs(10),
            Patience::Short => self.get() * 2 + Duration::from_secs(2),
        }
    }
}
