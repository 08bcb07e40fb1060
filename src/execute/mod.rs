//! Making passes: by the test command, or by a language's workers with mutants behind switches.

pub mod command;
pub mod log;
pub mod provoke;
pub mod switched;
pub mod time_limit;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::archive::event::ProfileRecord;
use crate::model::{Exit, Explanation, PassOutcome, Request, TestId, Verdict};
use crate::workspace::Workspace;

/// Makes one job's passes, one at a time. It is the one seam between named and generated mutants.
pub trait Executor: Send {
    /// An error breaks the run off. An interrupt is the error `process::Interrupted`.
    fn run(&mut self, request: &Request) -> anyhow::Result<Pass>;

    /// Whether a pass can be narrowed to chosen tests. It may become true after the first pass.
    fn can_narrow(&self) -> bool;

    /// What explains the verdicts, if anything does. It is the same for all the jobs of a batch.
    fn explainer(&self) -> Option<Arc<dyn Explainer>> {
        None
    }

    /// What the user should know about the run as a whole. Asked once, after the last pass.
    fn warnings(&mut self) -> anyhow::Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Puts the tree back, and reports a failure to do so.
    fn close(self: Box<Self>) -> anyhow::Result<()> {
        Ok(())
    }
}

/// Knows what a batch's passes have shown of its mutants, beyond their verdicts.
pub trait Explainer: Send + Sync {
    /// Called once for each verdict. `mutant` is the index that a request uses.
    fn explain(&self, mutant: usize, profile: usize, verdict: Verdict) -> Option<Explanation>;
}

pub fn workspace_warnings(workspace: &Workspace) -> anyhow::Result<Vec<String>> {
    let changed = workspace.changed_meanwhile()?;
    let names: Vec<_> = changed.iter().map(|path| path.to_string_lossy()).collect();
    let warning = || format!("tracked files changed during the run: {}", names.join(", "));
    Ok((!names.is_empty()).then(warning).into_iter().chain(workspace.advice()).collect())
}

/// What holds for every pass of a run, whichever executor makes it.
#[derive(Clone, Debug)]
pub struct Conditions {
    pub profiles: Vec<ProfileRecord>,
    /// `None` derives the limit from the controls.
    pub timeout: Option<Duration>,
    /// The most that one pass may use, in bytes.
    pub memory: u64,
    pub repeats: Vec<(String, regex::Regex)>,
    pub shuffle: bool,
}

/// Everything that one pass yielded.
#[derive(Debug)]
pub struct Pass {
    pub outcome: PassOutcome,
    pub exit: Option<Exit>,
    pub elapsed: Duration,
    /// Counts by label; `None` where the output could not show them.
    pub repeats: BTreeMap<String, Option<u64>>,
    pub runner: Option<&'static str>,
    /// Under load: the share of one core that a thread of the suite could get.
    pub cpu_share: Option<f64>,
    /// Why the pass measured nothing, where the output says.
    pub detail: Option<String>,
    /// The test that was running when the suite stopped before its end, where that is known.
    pub crashed_in: Option<TestId>,
    /// The raw output, cut to its head and tail. Empty when there is nothing worth keeping.
    pub log: Vec<u8>,
    /// What the user should know, such as a tracked file that changed during the pass.
    pub warnings: Vec<String>,
}

impl Pass {
    /// A pass of which nothing is known but its outcome.
    pub fn bare(outcome: PassOutcome) -> Self {
        Self {
            outcome,
            exit: None,
            elapsed: Duration::ZERO,
            repeats: BTreeMap::new(),
            runner: None,
            cpu_share: None,
            detail: None,
            crashed_in: None,
            log: Vec::new(),
            warnings: Vec::new(),
        }
    }
}
