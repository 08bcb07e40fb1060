//! The outcome of one pass: which tests passed or failed, or why there is no result.

use std::collections::BTreeMap;
use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use super::TestId;

/// One of a process's two output streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    pub fn of_wait_status(status: i32) -> Self {
        let status = ExitStatus::from_raw(status);
        status.signal().map_or(Self::Code(status.code().unwrap_or(-1)), Self::Signal)
    }

    pub fn success(self) -> bool {
        self == Self::Code(0)
    }

    /// The status as a shell reports it: 128 + n for signal n.
    pub fn status(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal,
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit {code}"),
            Self::Signal(signal) => write!(f, "signal {signal}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub test: TestId,
    /// The failure message, if the runner gives one. It may have several lines.
    pub message: Option<String>,
}

/// The tests of one pass. A test in neither list did not run, unless `passes_named` is false.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SuiteResult {
    /// Tests run, without skipped ones. `None` when the output cannot tell.
    pub tests: Option<u64>,
    pub skipped: Option<u64>,
    pub failed: Vec<Failure>,
    pub passed: Vec<TestId>,
    /// Whether `passed` lists every test that passed. Many runners name only failures.
    pub passes_named: bool,
    /// Whether the pass failed. This can be true even if no failing test is named.
    pub red: bool,
    /// The runner's own retries, per test.
    pub retries: BTreeMap<TestId, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PassOutcome {
    /// The suite ran to its end, green or red.
    Completed(SuiteResult),
    /// The suite exited or crashed before its end. If `red`, it counts as a crash. Otherwise
    /// (status 0 and no failure) it measured nothing. It is never green.
    Incomplete(SuiteResult),
    /// Something did not compile or load.
    BuildFailed,
    NoTestsRan,
    /// `running` names the test that hung, where that is known.
    TimedOut {
        after: Duration,
        running: Option<TestId>,
    },
    OutOfMemory {
        limit: u64,
        running: Option<TestId>,
    },
    /// The mutant could not be put in place, or the tree changed during the pass.
    Void {
        reason: String,
    },
}

impl PassOutcome {
    pub fn result(&self) -> Option<&SuiteResult> {
        match self {
            Self::Completed(result) | Self::Incomplete(result) => Some(result),
            _ => None,
        }
    }

    /// Whether the pass failed. `None` when it measured nothing.
    pub fn red(&self) -> Option<bool> {
        match self {
            Self::Completed(result) => Some(result.red),
            Self::Incomplete(result) => result.red.then_some(true),
            Self::TimedOut { .. } | Self::OutOfMemory { .. } => Some(true),
            Self::BuildFailed | Self::NoTestsRan | Self::Void { .. } => None,
        }
    }
}
