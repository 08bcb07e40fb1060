//! The trait that the parser of each runner's output implements.

use super::report::RunnerReport;
use crate::model::{Stream, TestId};

/// How sure a parser is that its runner is in the output, and how far that runner has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ParseState {
    #[default]
    Unseen,
    /// The parser has seen lines that could be from its runner or from another.
    Hinted,
    /// The parser has seen its runner's start, and not yet the end.
    Running,
    Ended,
}

impl ParseState {
    pub fn hint(&mut self) {
        *self = Self::Hinted.max(*self);
    }
}

/// What is known of a command besides its output.
#[derive(Clone, Copy)]
pub struct Ending {
    /// The command's exit status was not 0.
    pub failed: bool,
    /// The command was the runner itself, not a wrapper that may start it several times.
    pub direct: bool,
}

/// Reads one runner's output, a line at a time. It must keep only a bounded amount of it.
pub trait Parser: Send {
    fn line(&mut self, stream: Stream, line: &str);

    fn state(&self) -> ParseState;

    fn finish(self: Box<Self>, ending: Ending) -> RunnerReport;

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

    /// The test that is running. `unfinished_line` is the output since the last newline.
    fn running(&self, _unfinished_line: &str) -> Option<TestId> {
        None
    }
}
