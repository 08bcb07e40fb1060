//! Times the tests of a pass apart from the build that its runner does first.

use std::time::{Duration, Instant};

use super::limit;
use crate::process::Flow;

pub struct Stopwatch {
    limit: Duration,
    /// Testing time before the current stretch.
    tested: Duration,
    /// When the current stretch of testing began; `None` during a build.
    since: Option<Instant>,
}

impl Stopwatch {
    pub fn start(limit: Duration) -> Self {
        Self { limit, tested: Duration::ZERO, since: Some(Instant::now()) }
    }

    /// Takes whether the runner is building now, and moves the deadline when that changes.
    pub fn note(&mut self, building: bool) -> Flow {
        if building == self.since.is_none() {
            return Flow::Continue;
        }
        self.tested = self.testing();
        self.since = (!building).then(Instant::now);
        let left = if building { limit::UNKNOWN } else { self.limit.saturating_sub(self.tested) };
        Flow::Deadline(Some(left))
    }

    pub fn testing(&self) -> Duration {
        self.tested + self.since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}
