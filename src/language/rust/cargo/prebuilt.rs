//! The executor for a rate: it runs the test binaries as `cargo test` would, but builds them once.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::build::{Binary, Builder, Harness, Recipe, Suite, Toolchain};
use super::forks::Forks;
use super::hard_links::HardLinks;
use super::launch::{Launch, Launcher, Setting};
use crate::execute::switched::{Ending, Limits, PassBuilder, Ran, Switched, Tests};
use crate::execute::time_limit::TimeLimit;
use crate::execute::{Conditions, Executor, Pass, workspace_warnings};
use crate::model::{Failure, PassOutcome, Request, Selection, Subject, SuiteResult, TestId};
use crate::runner::libtest;
use crate::workspace::{Snapshot, Workspace};

/// A generous limit, since a slow run must not be taken for a red one.
const TIME_LIMIT: TimeLimit = TimeLimit::times(10).plus_millis(60_000);

/// A tree's tests, built by one recipe in the user's own target directory.
pub struct Prebuilt {
    suite: Suite,
    /// With these links, a build that the user starts meanwhile changes nothing.
    _kept: HardLinks,
    _side: TempDir,
}

impl Prebuilt {
    /// `None` if the tests do not build. `spare` is a folder for the files that the result needs.
    pub fn build(workspace: &mut Workspace, spare: &Path, recipe: &Recipe) -> Result<Option<Self>> {
        let spare = workspace.snapshot().map_or(spare, Snapshot::side_dir);
        let side = tempfile::Builder::new().prefix("truekill-prebuilt-").tempdir_in(spare)?;
        let (root, workspace_env) = (workspace.root().to_owned(), workspace.env().to_vec());
        // A private tree keeps an earlier run's leftover links, so the same names are used again.
        let label = if workspace.snapshot().is_some() { 0 } else { std::process::id() };
        let mut kept = HardLinks::inside(workspace, side.path(), label);
        let supervisor = workspace.supervisor();
        let builder = Builder {
            toolchain: Toolchain::detect(&root, recipe, supervisor)?,
            recipe: recipe.clone(),
            workspace: root.clone(),
            root,
            side: side.path().into(),
            target_dir: None,
            optimise: false,
            merges_doctests: false,
            hollow: Vec::new(),
            linkage: None,
            timeout: None,
            memory: None,
            workspace_env,
        };
        let build = builder.build(supervisor, &[])?;
        if !build.report.compiled {
            return Ok(None);
        }
        let mut suite = builder.suite(supervisor, &build)?;
        suite.binaries.iter_mut().try_for_each(|binary| kept.keep_binary(binary))?;
        Ok(Some(Self { suite, _kept: kept, _side: side }))
    }
}

pub struct PrebuiltExecutor {
    prebuilt: Prebuilt,
    launcher: Launcher,
    conditions: Conditions,
    /// By profile: how to run, and the longest that a binary has taken to pass.
    profiles: Vec<(Setting, Option<Duration>)>,
}

impl PrebuiltExecutor {
    pub fn new(
        prebuilt: Prebuilt,
        workspace: Workspace,
        job: usize,
        conditions: &Conditions,
    ) -> Self {
        let profiles = Setting::of_each_profile(conditions).into_iter().map(|it| (it, None));
        let launcher =
            Launcher { forks: Forks::default(), workspace, channel: None, env: Vec::new(), job };
        Self { prebuilt, launcher, profiles: profiles.collect(), conditions: conditions.clone() }
    }
}

impl Executor for PrebuiltExecutor {
    fn run(&mut self, request: &Request) -> Result<Pass> {
        ensure!(
            request.subject == Subject::Control && request.selection == Selection::Whole,
            "prebuilt binaries run only the whole suite, with no mutant"
        );
        self.launcher.workspace.reset()?;
        let (setting, longest) = &mut self.profiles[request.profile];
        let limits =
            Limits::unmeasured(self.conditions.timeout.or(longest.map(|it| TIME_LIMIT.after(it))));
        let mut builder =
            PassBuilder::new(&self.conditions, super::RUNNER, self.prebuilt.suite.ignored);
        let mut slowest = Some(Duration::ZERO);
        for binary in &self.prebuilt.suite.binaries {
            let (switched, seed) = (Switched::Off, request.seed);
            let tests = Tests::AllBut(&[]);
            let launch = Launch { binary, tests, switched, limits, setting, seed };
            let ran = self.launcher.run(&launch)?;
            let met_limit = matches!(ran.ending, Ending::Hung(_) | Ending::OutOfMemory);
            slowest = slowest.filter(|_| !met_limit).map(|it| it.max(ran.cost.elapsed));
            if binary.harness != Harness::Libtest || (met_limit && binary.tests.len() == 1) {
                builder.add(&binary.tests[0], ran);
            } else if met_limit {
                builder.add(&TestId::suite(), ran);
            } else {
                let tests = results_of(binary, &ran);
                let red = ran.ending != Ending::CutShort;
                let finished = tests.is_some();
                builder.add_several(
                    tests.unwrap_or(SuiteResult { red, ..Default::default() }),
                    finished,
                    &ran,
                );
            }
            if met_limit {
                break;
            }
        }
        *longest = slowest.max(*longest);
        let pass = builder.finish();
        self.launcher.workspace.blame_the_view(&pass.log)?;
        self.launcher.workspace.note_control(pass.outcome.red() == Some(false), &pass.log);
        Ok(self.launcher.check()?.map_or(pass, |reason| Pass::bare(PassOutcome::Void { reason })))
    }

    fn can_narrow(&self) -> bool {
        false
    }

    fn warnings(&mut self) -> Result<Vec<String>> {
        workspace_warnings(&self.launcher.workspace)
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.launcher.workspace.close()
    }
}

/// The results of a libtest binary; `None` if it did not get to its end.
fn results_of(binary: &Binary, ran: &Ran) -> Option<SuiteResult> {
    let (output, red) = (String::from_utf8_lossy(&ran.output), ran.ending != Ending::Passed);
    let failed = if red { libtest::closing_failures(&output)? } else { Vec::new() };
    let mut result = SuiteResult { red, ..SuiteResult::default() };
    for test in binary.tests.iter().cloned() {
        match failed.iter().find(|(name, _)| **name == *test.name) {
            Some((_, message)) => result.failed.push(Failure { test, message: message.clone() }),
            None => result.passed.push(test),
        }
    }
    Some(result)
}
