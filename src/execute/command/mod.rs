//! Passes made by the project's own test command, in a private tree or in the work tree.

mod branches;
mod limit;
mod rebuild;
mod stopwatch;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use tempfile::TempDir;

use super::log::telling_line;
use super::provoke::{self, Provocation};
use super::{Conditions, Executor, Pass, workspace_warnings};
use crate::model::{Exit, Order, PassOutcome, Purpose, Request, Subject};
use crate::mutant::{Delta, canary};
use crate::process::{Ended, Flow, Spec, Variable};
use crate::runner::{
    Abilities, Extras, Format, Reader, Roster, Settled, TestCommand, write_plugins,
};
use crate::workspace::{Reset, Snapshot, Workspace};
use branches::Branches;
use limit::Limits;
use rebuild::{Rebuilds, Remedy};
use stopwatch::Stopwatch;

pub use super::log::Log;

/// How often a pass is made again because a file that the user made during it may have shown.
const MOST_REDOS: u32 = 3;

/// How a project's suite is built, run and read.
#[derive(Clone, Debug)]
pub struct Suite {
    pub command: TestCommand,
    /// Where the commands run, from the root.
    pub folder: PathBuf,
    pub build: Option<TestCommand>,
    pub format: Format,
    pub conditions: Conditions,
    pub roster: Roster,
    /// A function that receives the suite's output as it comes.
    pub echo: Option<fn(&[u8])>,
}

impl Suite {
    /// The command as it would be typed at the root.
    pub fn line(&self) -> String {
        match self.folder.to_string_lossy() {
            folder if folder.is_empty() => self.command.to_string(),
            folder => format!("(cd {} && {})", shell_words::quote(&folder), self.command),
        }
    }

    /// Fails if a profile has arguments that the command cannot be given.
    pub fn check(&self) -> Result<()> {
        let with_args = self.conditions.profiles.iter().find(|profile| !profile.args.is_empty());
        match with_args {
            Some(profile) if !self.command.abilities(self.format.seen()).args => bail!(
                "profile {} has arguments, but `{}` is no runner that truekill knows. Put {{args}} \
                 in the command where they go",
                profile.name,
                self.command
            ),
            _ => Ok(()),
        }
    }
}

pub struct CommandExecutor {
    suite: Suite,
    /// Each mutant's edits, by its index.
    edits: Arc<[Delta]>,
    job: usize,
    workspace: Workspace,
    limits: Limits,
    /// The runner that was recognised in the output of a pass that ran to its end.
    seen: Option<&'static str>,
    /// The subject and profile of the build that is in the tree.
    built: Option<(Subject, usize)>,
    made_a_pass: bool,
    plugins: PathBuf,
    /// A temporary folder for the plugins, if the workspace has no snapshot.
    _temporary: Option<TempDir>,
    /// The latest pass has shown a better way to run its tests, and is to be made again.
    again: bool,
    rebuilds: Rebuilds,
    branches: Branches,
    /// See `Extras::sweep`.
    pub sweeps: bool,
}

impl CommandExecutor {
    pub fn new(
        suite: Suite,
        edits: Arc<[Delta]>,
        job: usize,
        mut workspace: Workspace,
    ) -> Result<Self> {
        let targets: BTreeMap<_, _> = edits.iter().flat_map(Delta::targets).collect();
        targets
            .iter()
            .try_for_each(|(path, pristine)| workspace.watch_unchanged(path, pristine))?;
        let (seen, limits) = (suite.format.seen(), Limits::default());
        let side_dir = workspace.snapshot().map(Snapshot::side_dir);
        let temporary = side_dir.is_none().then(tempfile::tempdir).transpose()?;
        let home = side_dir.into_iter().chain(temporary.as_ref().map(TempDir::path));
        let plugins = PathBuf::from_iter(home).join("plugins");
        write_plugins(&plugins)?;
        Ok(Self {
            plugins,
            _temporary: temporary,
            again: false,
            suite,
            edits,
            job,
            workspace,
            limits,
            seen,
            built: None,
            made_a_pass: false,
            rebuilds: Rebuilds::default(),
            branches: Branches::default(),
            sweeps: false,
        })
    }

    pub fn abilities(&self) -> Abilities {
        self.suite.command.abilities(self.seen)
    }

    pub fn conditions_mut(&mut self) -> &mut Conditions {
        &mut self.suite.conditions
    }

    /// The folder where the commands run, by the path that they see.
    fn folder(&self) -> PathBuf {
        self.workspace.root().iter().chain(&self.suite.folder).collect()
    }

    fn spec(&self, request: &Request, argv: &[String], more: &[(String, String)]) -> Spec {
        let conditions = &self.suite.conditions;
        let profile = &conditions.profiles[request.profile];
        let root = &self.folder();
        let set = |name: &str, value: &str| -> Variable { (name.into(), Some(value.into())) };
        let mut env = vec![("PWD".into(), Some(root.into()))];
        let provocation = Provocation::new(profile, request.seed, self.abilities());
        env.extend(provocation.variables());
        env.extend(more.iter().map(|(name, value)| set(name, value)));
        env.push(set("TRUEKILL_JOB", &(self.job + 1).to_string()));
        Spec {
            argv: argv.iter().map(|word| self.workspace.redirect(word)).collect(),
            cwd: root.to_owned(),
            env,
            timeout: Some(super::time_limit::UNMEASURED),
            memory: Some(conditions.memory),
            cpus: profile.cpus,
            load: profile.load,
            pauses: provocation.pauses(),
        }
    }

    /// Makes a control in a private tree. If it does not build, each remedy is tried in turn.
    fn control(&mut self, request: &Request) -> Result<Pass> {
        let (after_a_pass, mut cure) = (self.made_a_pass, self.rebuilds.usual);
        let mut pass = self.attempt(request, cure)?;
        for remedy in self.rebuilds.to_try() {
            if pass.outcome == PassOutcome::BuildFailed {
                (pass, cure) = (self.attempt(request, remedy)?, remedy);
            }
        }
        self.rebuilds
            .learn((pass.outcome != PassOutcome::BuildFailed).then_some(cure), after_a_pass);
        self.workspace.note_control(pass.outcome.red() == Some(false), &pass.log);
        Ok(pass)
    }

    /// A mutant is not blamed for a build that would have failed after any pass.
    fn in_private_tree(&mut self, request: &Request) -> Result<Pass> {
        if request.subject == Subject::Control {
            return self.control(request);
        }
        let usual = self.rebuilds.usual;
        let pass = self.attempt(request, usual)?;
        for _ in 0..2 {
            if pass.outcome == PassOutcome::BuildFailed && !self.rebuilds.is_settled {
                self.control(&Request { subject: Subject::Control, ..request.clone() })?;
            }
        }
        if self.rebuilds.usual == usual {
            Ok(pass)
        } else {
            self.attempt(request, self.rebuilds.usual)
        }
    }

    fn attempt(&mut self, request: &Request, remedy: Remedy) -> Result<Pass> {
        let edits = match request.subject {
            Subject::Control => Vec::new(),
            Subject::Mutant(index) => self.edits[index].edits(),
            Subject::Canary(index) => self.edits[index].edits().iter().map(canary).collect(),
        };
        // A remedy builds anew whatever there is.
        if remedy != Remedy::None {
            self.branches.forget();
        }
        let branch = self.branches.choose(request, self.can_narrow());
        self.workspace.turn_to(branch, &edits, &Vec::from_iter(self.branches.names()))?;
        if self.workspace.snapshot().is_some() {
            let reset =
                if remedy == Remedy::DropCaches { Reset::CachesToo } else { Reset::Leftovers };
            self.workspace.reset_as(reset, &mut || {})?;
            if remedy == Remedy::RerunBuildScripts {
                self.workspace.touch_build_scripts()?;
            }
            self.built = None;
        }
        self.workspace.put(&edits)?;
        let mut pass = self.build(request)?.map_or_else(|| self.test(request), Ok)?;
        self.made_a_pass = true;
        if let Some(reason) = self.workspace.check(pass.outcome.red() != Some(false))? {
            pass.outcome = PassOutcome::Void { reason };
        } else if std::mem::take(&mut self.again) {
            return self.attempt(request, remedy);
        }
        Ok(pass)
    }

    /// Runs the build command if a build is needed. Returns a pass only if the build fails.
    fn build(&mut self, request: &Request) -> Result<Option<Pass>> {
        let wanted = Some((request.subject, request.profile));
        let Some(command) = self.suite.build.as_ref().filter(|_| self.built != wanted) else {
            return Ok(None);
        };
        let spec = self.spec(request, &command.plain(), &[]);
        let spec = Spec { cpus: None, load: 0, pauses: None, ..spec };
        let (mut log, echo) = (Log::default(), self.suite.echo);
        let finished = self.workspace.supervisor().run(&spec, &mut |_, bytes| {
            echo.inspect(|echo| echo(bytes));
            log.push(bytes);
            Flow::Continue
        })?;
        let succeeded = finished.ended == Ended::Exited && finished.exit.success();
        self.built = wanted.filter(|_| succeeded);
        if succeeded {
            return Ok(None);
        }
        let log = log.into_bytes();
        self.refuse_missing(command, request, finished.exit, &log)?;
        let why = telling_line(&log).unwrap_or_else(|| finished.exit.to_string());
        Ok(Some(Pass {
            exit: Some(finished.exit),
            elapsed: finished.elapsed,
            detail: Some(format!("`{command}` failed: {why}")),
            log,
            ..Pass::bare(PassOutcome::BuildFailed)
        }))
    }

    fn test(&mut self, request: &Request) -> Result<Pass> {
        let Suite { command, format, conditions, echo, roster, .. } = &self.suite;
        let filter = roster.filter(request);
        let root = self.workspace.reach(&self.folder());
        let able = self.abilities();
        let given = Provocation::new(&conditions.profiles[request.profile], request.seed, able);
        let shuffles = conditions.shuffle && able.shuffle;
        let extras = Extras {
            root: &root,
            args: &conditions.profiles[request.profile].args,
            seed: Some(given.seed),
            shuffle: given.conditions.order().map_or(shuffles, |order| order == Order::Shuffled),
            conditions: &given.conditions,
            only: filter.only.as_deref(),
            vetted: filter.vetted,
            has_controls: !matches!(request.purpose, Purpose::Rate | Purpose::Diagnose),
            sweep: self.sweeps,
            stop_at_failure: request.stop_at_failure,
            plugins: &self.plugins,
            show_output: !conditions.repeats.is_empty(),
        };
        let invocation = command.invocation(self.seen, &extras);
        let limit = conditions.timeout.unwrap_or_else(|| self.limits.of(request));
        let env = invocation.env(&conditions.profiles[request.profile].env);
        let spec = self.spec(request, &invocation.argv, &env);
        let format = &format.reached_by(&|path| self.workspace.reach(path));
        let mut reader = Reader::new(format, &root, &conditions.repeats, &invocation);
        let (mut log, mut stopwatch) = (Log::default(), Stopwatch::start(limit, reader.building()));
        let spec = Spec { timeout: Some(stopwatch.allowed()), ..spec };
        let finished = self.workspace.supervisor().run(&spec, &mut |stream, bytes| {
            let shown = reader.feed(stream, bytes);
            echo.inspect(|echo| echo(&shown));
            log.push(&shown);
            stopwatch.note(reader.building())
        })?;

        let (building, running) = (reader.building(), roster.running(request, &reader));
        let mutated: Vec<_> = match request.subject {
            Subject::Control => Vec::new(),
            Subject::Mutant(i) | Subject::Canary(i) => {
                let paths = self.edits[i].targets().map(|(path, _)| path);
                paths.map(|path| path.strip_prefix(&self.suite.folder).unwrap_or(path)).collect()
            }
        };
        let Settled { reading, again, warning } =
            roster.settle(request, &filter, &mutated, reader, finished.exit);
        self.again = again && finished.ended == Ended::Exited;
        let crashed = matches!(reading.outcome, PassOutcome::Incomplete(_));
        let crashed_in = running.clone().filter(|_| crashed);
        let (outcome, detail) = match finished.ended {
            Ended::TimedOut | Ended::OutOfMemory if building => {
                (PassOutcome::BuildFailed, Some("the build ran out of time or memory".into()))
            }
            Ended::TimedOut => (PassOutcome::TimedOut { after: limit, running }, None),
            Ended::OutOfMemory => {
                (PassOutcome::OutOfMemory { limit: conditions.memory, running }, None)
            }
            Ended::Exited | Ended::Stopped => (reading.outcome, reading.detail),
        };
        let log = log.into_bytes();
        if outcome.result().is_none_or(|result| result.tests.is_none()) {
            self.refuse_missing(command, request, finished.exit, &log)?;
        }
        if matches!(outcome, PassOutcome::Completed(_)) && !self.again {
            self.limits.learn(request, stopwatch.testing());
            // A red run may have ended before its runner could show itself.
            let settles = finished.exit.success() || reading.runner != Some("exit");
            if settles && self.seen.is_none_or(|seen| seen == "exit") {
                self.seen = reading.runner;
            }
        }
        let leftovers = (finished.leftovers > 0)
            .then(|| "the suite left processes running, which were ended after it".to_owned());
        Ok(Pass {
            outcome,
            exit: Some(finished.exit),
            elapsed: finished.elapsed,
            repeats: reading.repeats,
            runner: reading.runner,
            cpu_share: finished.cpu_share,
            detail,
            crashed_in,
            log,
            warnings: leftovers.into_iter().chain(warning).collect(),
        })
    }

    /// A shell reports a program that it cannot find or run as 127 or 126, which is no red suite.
    fn refuse_missing(
        &self,
        command: &TestCommand,
        request: &Request,
        exit: Exit,
        log: &[u8],
    ) -> Result<()> {
        let is_first_control = !self.made_a_pass && request.subject == Subject::Control;
        ensure!(
            !is_first_control || !matches!(exit, Exit::Code(126 | 127)),
            "cannot run `{command}`: {}",
            telling_line(log).unwrap_or_else(|| exit.to_string())
        );
        Ok(())
    }
}

impl Executor for CommandExecutor {
    fn run(&mut self, request: &Request) -> Result<Pass> {
        if self.workspace.snapshot().is_none() {
            return self.attempt(request, Remedy::None);
        }
        let mut pass = self.in_private_tree(request)?;
        for _ in 0..MOST_REDOS {
            if self.workspace.was_intruded_on()? {
                pass = self.in_private_tree(request)?;
            }
        }
        if pass.outcome.red() != Some(false) {
            pass.warnings.extend(self.workspace.blame_the_view(&pass.log)?);
        }
        Ok(pass)
    }

    fn can_narrow(&self) -> bool {
        self.abilities().narrow
    }

    fn warnings(&mut self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        if matches!(self.suite.format, Format::Auto) && self.seen == Some("exit") {
            warnings.push(
                "the output is no known runner's, so only the exit status was read. Setting \
                 `format` to junit or regex gives test names"
                    .into(),
            );
        }
        if self.made_a_pass && self.suite.conditions.shuffle && !self.abilities().shuffle {
            let command = &self.suite.command;
            warnings
                .push(format!("`{command}` cannot be told to shuffle, so only the seed varied"));
        }
        if self.made_a_pass {
            let (profiles, command) = (&self.suite.conditions.profiles, &self.suite.command);
            warnings.extend(provoke::not_tried(
                profiles,
                self.abilities(),
                &format!("`{command}`"),
            ));
        }
        warnings.extend(workspace_warnings(&self.workspace)?);
        Ok(warnings)
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.workspace.close()
    }
}
