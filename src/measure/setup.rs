//! What every command that runs the suite is told.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::{Observer, Resume, random_seed};
use crate::archive::Destination;
use crate::archive::event::{Settings, Shard};
use crate::execute::command::Suite;
use crate::model::FileEdit;
use crate::mutant::{Named, NotApplied};
use crate::repo::Repo;
use crate::runner::Format;
use crate::workspace::{IsolationRequest, TreeLock};

pub struct Setup {
    pub repo: Repo,
    pub suite: Suite,
    /// The command was detected: nobody chose it.
    pub detected: bool,
    /// Where the suite writes JUnit files, which are no part of the tree.
    pub junit: Option<String>,
    pub flaky: BTreeMap<String, f64>,
    pub seed: Option<u64>,
    /// The number of jobs. If it is set, even to 1, no job works in the work tree.
    pub jobs: Option<u32>,
    pub isolation: IsolationRequest,
    /// The isolation mode also applies to a rate with no mutant.
    pub always_private: bool,
    /// The memory limit, if the user set one. The default follows the machine.
    pub memory: Option<u64>,
    pub wait: bool,
    pub allow_dirty: bool,
    pub shard: Option<Shard>,
    pub resume: Option<Resume>,
    pub destination: Destination,
}

impl Setup {
    /// Keeps other runs' mutants out of the work tree, after restoring whatever a crash left.
    pub(super) fn lock(&self, observer: &dyn Observer) -> Result<TreeLock> {
        TreeLock::take(&self.repo, self.wait, &|text| observer.notice(text))
    }

    /// What a mutant does to the tree at `root`.
    pub(super) fn edits_of(
        &self,
        mutant: &Named,
        root: &Path,
    ) -> Result<Result<Vec<FileEdit>, NotApplied>> {
        mutant.edits(root, &|dir| self.isolation.script_supervisor(root, dir))
    }

    /// For the fingerprint: the options that affect results but that `settings` does not record.
    pub(super) fn unrecorded(&self) -> String {
        let Suite { format, conditions, .. } = &self.suite;
        let patterns = if let Format::Regex(patterns) = format { Some(patterns) } else { None };
        format!("{:?}", (self.jobs, &self.junit, patterns, &conditions.repeats, self.memory))
    }

    /// The settings that `score` and `rate` share, as the archive records them.
    pub(super) fn settings(&self, jobs: usize) -> Settings {
        let suite = &self.suite;
        Settings {
            command: suite.command.to_string(),
            build: suite.build.as_ref().map(ToString::to_string),
            format: suite.format.to_string(),
            seed: self.seed.unwrap_or_else(random_seed),
            jobs: jobs.max(1) as u32,
            timeout: suite.conditions.timeout.map(|limit| limit.as_secs_f64()),
            profiles: suite.conditions.profiles.clone(),
            flaky: self.flaky.clone(),
            score: None,
            rate: None,
            hunt: None,
        }
    }
}
