//! Every time limit: a multiple of what the same work took with no mutant, and a margin.

use std::time::Duration;

/// For work of which nothing is known yet.
pub const UNMEASURED: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Copy, Debug)]
pub struct TimeLimit {
    times: u32,
    plus: Duration,
    at_least: Duration,
}

impl TimeLimit {
    pub const fn times(times: u32) -> Self {
        Self { times, plus: Duration::ZERO, at_least: Duration::ZERO }
    }

    pub const fn plus_millis(self, millis: u64) -> Self {
        Self { plus: Duration::from_millis(millis), ..self }
    }

    pub const fn at_least_seconds(self, seconds: u64) -> Self {
        Self { at_least: Duration::from_secs(seconds), ..self }
    }

    pub fn after(self, took: Duration) -> Duration {
        (took * self.times + self.plus).max(self.at_least)
    }

    pub fn after_any(self, took: Option<Duration>) -> Duration {
        took.map_or(UNMEASURED, |took| self.after(took))
    }
}
