//! Times the tests of a pass apart from the build that its runner does first.

use std::time::{Duration, Instant};

use crate::execute::time_limit::UNMEASURED;
use crate::process::Flow;

pub struct Stopwatch {
    limit: Duration,
    /// Testing time before the current stretch.
    tested: Duration,
    /// When the current stretch of testing began; `None` during a build.
    since: Option<Instant>,
}

impl Stopwatch {
    /// `building` is true for a runner that builds before it prints anything.
    pub fn start(limit: Duration, building: bool) -> Self {
        Self { limit, tested: Duration::ZERO, since: (!building).then(Instant::now) }
    }

    /// How long the current stretch may take.
    pub fn allowed(&self) -> Duration {
        self.since.map_or(UNMEASURED, |_| self.limit.saturating_sub(self.tested))
    }

    /// Takes whether the runner is building now, and moves the deadline when that changes.
    pub fn note(&mut self, building: bool) -> Flow {
        if building == self.since.is_none() {
            return Flow::Continue;
        }
        self.tested = self.testing();
        self.since = (!building).then(Instant::now);
        Flow::Deadline(Some(self.allowed()))
    }

    pub fn testing(&self) -> Duration {
        self.tested + self.since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_build_does_not_use_up_the_limit_of_the_tests() {
        let limit = Duration::from_secs(5);
        let mut stopwatch = Stopwatch::start(limit, true);
        assert_eq!(stopwatch.allowed(), Duration::from_secs(1800));
        assert_eq!(stopwatch.note(true), Flow::Continue);
        assert_eq!(stopwatch.note(false), Flow::Deadline(Some(limit)));
        assert_eq!(stopwatch.note(true), Flow::Deadline(Some(Duration::from_secs(1800))));
    }
}
