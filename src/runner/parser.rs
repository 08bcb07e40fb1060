//! What a reader of one runner's output must provide.

use super::report::Report;
use crate::model::{Stream, TestId};

/// How much of its runner a parser has seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Unseen,
    /// Lines that could be its runner's, and could be another's.
    Hinted,
    /// An unmistakable start, and no end yet.
    Running,
    Ended,
}

impl Stage {
    pub fn hint(&mut self) {
        *self = Self::Hinted.max(*self);
    }
}

/// What is known of a command besides its output.
#[derive(Clone, Copy)]
pub struct Ending {
    /// Its status was other than 0.
    pub failed: bool,
    /// It was the runner itself, and not a wrapper that may start it several times.
    pub direct: bool,
}

/// Reads one runner's output, a line at a time. It must keep only a bounded amount of it.
pub trait Parser: Send {
    fn line(&mut self, stream: Stream, line: &str);

    fn stage(&self) -> Stage;

    fn finish(self: Box<Self>, ending: Ending) -> Report;

    fn building(&self) -> bool {
        false
    }

    /// The runner whose output this one passed through, and has counted already.
    fn relayed(&self) -> Option<&'static str> {
        None
    }

    /// Whether the latest line quotes source code, rather than something that a test printed.
    fn quoting(&self) -> bool {
        false
    }

    /// The test that has started and not ended, given the line that has begun and not ended.
    fn running(&self, _unfinished_line: &str) -> Option<TestId> {
        None
    }
}
