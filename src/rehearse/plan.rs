//! The validated settings of a rehearsal.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::layout::{Globs, Layout};
use crate::runner::TestCommand;
use crate::workspace::IsolationRequest;

pub struct Plan {
    pub label: Option<String>,
    pub command: TestCommand,
    pub resume_command: Option<TestCommand>,
    /// Absolute, with no symlink in it.
    pub project: PathBuf,
    pub exclude: Globs,
    pub isolation: IsolationRequest,
    pub layout: Layout,
    /// If `None`, one undisturbed run tells how many outputs there are.
    pub expect_outputs: Option<usize>,
    pub kill_after: Option<Duration>,
    /// How long a run may go without a further output.
    pub timeout: Option<Duration>,
    /// The names of the phases and drills to run.
    pub rows: Vec<&'static str>,
    pub watch: Vec<PathBuf>,
    pub allow: Globs,
    pub monitor: Option<TestCommand>,
    pub monitor_probe: Option<TestCommand>,
    pub monitor_grace: Duration,
    pub gate: Option<TestCommand>,
    pub trials: u32,
    pub seed: u64,
    /// Busy loops beside each run.
    pub load: u32,
    pub jobs: u32,
}

/// The arguments that run `command`, with `{workdir}` filled in.
pub fn argv(command: &TestCommand, workdir: &Path) -> Vec<OsString> {
    let workdir = workdir.to_string_lossy();
    match command {
        TestCommand::Shell(line) => {
            let line = line.replace("{workdir}", &shell_words::quote(&workdir));
            vec!["sh".into(), "-c".into(), line.into()]
        }
        TestCommand::Argv(words) => {
            words.iter().map(|word| word.replace("{workdir}", &workdir).into()).collect()
        }
    }
}
