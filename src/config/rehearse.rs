//! The `[rehearse]` table. Each key is the default of the flag of the same name.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Load;
use super::value::{Checked, Count};
use crate::runner::TestCommand;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct RehearseTable {
    /// The job. `{workdir}` stands for its copy of the project.
    pub command: Option<Checked<TestCommand>>,
    /// Runs after a kill, in place of the job's command.
    pub resume_command: Option<Checked<TestCommand>>,
    /// The directory that is copied, relative to this config file.
    pub project: Option<PathBuf>,
    /// Globs for what to leave out of the copies.
    pub exclude: Checked<Vec<String>>,
    /// A glob for the job's outputs.
    pub outputs: Option<String>,
    /// How many outputs a whole run makes.
    pub expect_outputs: Option<Checked<Count>>,
    /// The job's checkpoint file.
    pub checkpoint: Option<String>,
    /// The job's lock file.
    pub lock: Option<String>,
    /// The file that says the job succeeded.
    pub marker: Option<String>,
    /// The job's log file.
    pub log: Option<String>,
    /// Kill the job after this long, instead of when its first outputs exist.
    pub kill_after: Option<Checked<Duration>>,
    /// How long a run may go without a further output.
    pub timeout: Option<Checked<Duration>>,
    /// The phases and drills to run.
    #[serde(alias = "drill")]
    pub drills: Checked<Vec<String>>,
    /// Paths outside the copy that must not change, relative to this config file.
    pub watch: Checked<Vec<String>>,
    /// Globs for what the job may write beside its outputs and its state.
    pub allow: Checked<Vec<String>>,
    /// Your monitor, for drill 07.
    pub monitor: Option<Checked<TestCommand>>,
    /// Exits 0 while the monitor lives.
    pub monitor_probe: Option<Checked<TestCommand>>,
    /// How long `monitor_probe` may take to notice that the monitor has died.
    pub monitor_grace: Option<Checked<Duration>>,
    /// The command that drill 10 asks whether a write may go ahead.
    pub gate: Option<Checked<TestCommand>>,
    /// Trials of each drill.
    pub trials: Option<Checked<Count>>,
    /// Busy loops beside each run: a number, or so many per core, such as "1x".
    pub load: Checked<Load>,
    /// Drills that run at once.
    pub jobs: Option<Checked<Count>>,
    /// A name for the rehearsal in reports.
    pub label: Option<String>,
}
