//! When a test is taken to hang, going by what it cost with no mutant.

use std::time::Duration;

use crate::execute::time_limit::{TimeLimit, UNMEASURED};

const LOOP_MULTIPLE: u64 = 100;
const LOOP_FLOOR: u64 = 10_000;
const TEN_TIMES: TimeLimit = TimeLimit::times(10);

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

    pub fn plus(self, other: Self) -> Self {
        Self {
            elapsed: self.elapsed + other.elapsed,
            cpu: self.cpu + other.cpu,
            loops: self.loops.saturating_add(other.loops),
        }
    }

    pub fn less(self, other: Self) -> Self {
        Self {
            elapsed: self.elapsed.saturating_sub(other.elapsed),
            cpu: self.cpu.saturating_sub(other.cpu),
            loops: self.loops.saturating_sub(other.loops),
        }
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            elapsed: self.elapsed.max(other.elapsed),
            cpu: self.cpu.max(other.cpu),
            loops: self.loops.max(other.loops),
        }
    }
}

/// A mutant gets the long limits until it has hit one. To wait as long again would show nothing
/// new, so its later passes get the short ones, and so do the controls that they are compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitKind {
    Long,
    Short,
}

/// When a language's runtime ends a process that hangs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    /// The process is ended after this many turns of loops, once it has used `looping_cpu`.
    pub loops: u64,
    pub looping_cpu: Duration,
    /// It is also ended once it has used this much CPU time, looping or not. Zero is no limit.
    pub cpu: Duration,
}

impl Guard {
    pub const NONE: Self =
        Self { loops: u64::MAX, looping_cpu: Duration::ZERO, cpu: Duration::ZERO };
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub guard: Guard,
    pub wall: Duration,
    /// After this long, a test whose threads all wait for each other is ended.
    pub deadlock: Duration,
}

impl Limits {
    pub fn unmeasured(timeout: Option<Duration>) -> Self {
        Self { guard: Guard::NONE, wall: timeout.unwrap_or(UNMEASURED), deadlock: Duration::MAX }
    }

    /// The user's `timeout` replaces both limits on time. The loop count still ends a test sooner.
    /// Instrumented code takes `slowdown` times as long as the plain build's.
    pub fn of(cost: Cost, kind: LimitKind, slowdown: u64, timeout: Option<Duration>) -> Self {
        // A mutant that ends within a second is merely slower.
        let a_second_more = TEN_TIMES.plus_millis(1000 * slowdown);
        let (looping_cpu, cpu, wall) = match kind {
            LimitKind::Long => (a_second_more, a_second_more, TEN_TIMES.plus_millis(10_000)),
            LimitKind::Short => {
                (TimeLimit::times(2), TEN_TIMES.plus_millis(100), TEN_TIMES.plus_millis(2000))
            }
        };
        let guard = Guard {
            loops: cost.loops.saturating_mul(LOOP_MULTIPLE).saturating_add(LOOP_FLOOR),
            looping_cpu: looping_cpu.after(cost.cpu),
            cpu: if timeout.is_some() { Duration::ZERO } else { cpu.after(cost.cpu) },
        };
        let deadlock = TimeLimit::times(2).plus_millis(20).after(cost.elapsed);
        Self { guard, wall: timeout.unwrap_or(wall.after(cost.elapsed)), deadlock }
    }

    /// These limits, but a test that seems to loop is ended at once. Such an ending is no evidence.
    pub fn ending_loops_early(self, cost: Cost) -> Self {
        let looping_cpu = TimeLimit::times(2).plus_millis(5).after(cost.cpu);
        Self { guard: Guard { looping_cpu, ..self.guard }, ..self }
    }
}
