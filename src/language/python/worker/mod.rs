//! One job's test runners, as the engine sees them.

mod listing;
mod series;
mod warm;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::json;

use super::command::{PythonCommand, search_path, value_of};
use super::server::{Event, Point, Server, Test};
use crate::execute::Conditions;
use crate::execute::log::telling_line;
use crate::execute::switched::{Cost, Ran, TestRun, Worker};
use crate::execute::time_limit::UNMEASURED;
use crate::model::normalised;
use crate::process::{Spec, Variable};
use crate::workspace::{Reset, Workspace};

use series::Process;
use warm::{Failures, WarmTests};

pub use listing::Listing;

/// Variables to set unless the user has set them. With one hash seed, forks and fresh starts agree.
/// With one thread, numerical libraries can be forked.
const DEFAULTS: [(&str, &str); 4] = [
    ("PYTHONHASHSEED", "0"),
    ("OMP_NUM_THREADS", "1"),
    ("OPENBLAS_NUM_THREADS", "1"),
    ("MKL_NUM_THREADS", "1"),
];
/// How long a conftest gets to take down what it has set up for the session.
const SESSION_END: Duration = Duration::from_secs(10);

/// What the workers of a run share.
pub struct Suite {
    command: PythonCommand,
    /// The folder where the command runs, relative to the root.
    folder: PathBuf,
    conditions: Conditions,
    /// The files in the runtime's index, relative to the root.
    files: Vec<PathBuf>,
    /// By mutant: whether its function writes to something that tests share.
    lasting: Vec<bool>,
    collected: OnceLock<Collected>,
    /// The seed of the first run that records reach. That run also finds what is reached only once.
    first_seed: OnceLock<u64>,
    warm_tests: WarmTests,
    /// With no mutant, a thread outlives the tests. Only the end of the session stops it.
    leaves_threads: AtomicBool,
}

/// What collecting the tests has shown.
struct Collected {
    tests: Vec<Test>,
    /// The latest point at which a fork is sound.
    point: Point,
    /// The places of the files that the runtime's loader does not get to load.
    unseen: Vec<usize>,
    cost: Cost,
}

impl Suite {
    pub fn new(
        command: PythonCommand,
        folder: PathBuf,
        conditions: Conditions,
        files: Vec<PathBuf>,
        lasting: Vec<bool>,
    ) -> Self {
        let (collected, first_seed, warm_tests, leaves_threads) = Default::default();
        Self {
            command,
            folder,
            conditions,
            files,
            lasting,
            collected,
            first_seed,
            warm_tests,
            leaves_threads,
        }
    }
}

/// Which of a job's servers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    point: Point,
    profile: usize,
    /// The server loads the code without instrumenting it.
    is_plain: bool,
}

/// A server that has reached the point where it forks.
struct Ready {
    server: Server,
    /// Something done during the start that a fork would not inherit.
    obstacle: Option<String>,
    /// The server may have made files, which a reset would remove.
    has_written: bool,
    unseen: Vec<usize>,
}

pub struct PythonWorker {
    // Declared before `workspace`, which must have no process left when it is dropped.
    servers: HashMap<Kind, Ready>,
    workspace: Workspace,
    /// The job's own folder, with the runtime.
    home: PathBuf,
    /// Counts from 1.
    job: usize,
    suite: Arc<Suite>,
    /// Why a mutant could not be put in, since the last check.
    refusal: Option<String>,
    failures: Failures,
}

impl PythonWorker {
    pub fn new(workspace: Workspace, jobs: &Path, job: usize, suite: Arc<Suite>) -> Self {
        let home = jobs.join(job.to_string());
        let (servers, refusal, failures) = Default::default();
        Self { servers, workspace, home, job, suite, refusal, failures }
    }

    fn spec(&self, kind: Kind, pipes: &Path) -> Result<Spec> {
        let Suite { command, conditions, folder, .. } = &*self.suite;
        let profile = &conditions.profiles[kind.profile];
        let set = |name: &str, value: OsString| -> Variable { (name.into(), Some(value)) };
        let own = profile.env.iter().chain(command.variables.iter().map(|(name, it)| (name, it)));
        let mut env = Vec::from_iter(own.map(|(name, it)| set(name, self.workspace.redirect(it))));
        let unset = DEFAULTS.iter().filter(|(name, _)| value_of(name, &[&env]).is_none());
        env.extend(Vec::from_iter(unset.map(|(name, value)| set(name, value.into()))));
        let orders = json!([command.runner, kind.point as u8, kind.is_plain, pipes]);
        env.extend([
            set("PYTHONPATH", search_path(&self.home, self.workspace.env(), &env)?),
            set("TRUEKILL_SERVE", orders.to_string().into()),
            set("TRUEKILL_JOB", self.job.to_string().into()),
        ]);
        let words = command.words.iter().chain(&profile.args);
        Ok(Spec {
            argv: words.map(|word| self.workspace.redirect(word)).collect(),
            cwd: normalised(&self.workspace.root().join(folder)),
            env,
            memory: Some(conditions.memory),
            cpus: profile.cpus,
            load: profile.load,
            ..Spec::default()
        })
    }

    /// The inner error is the output of a runner that ended before the point where it forks.
    fn start(&mut self, kind: Kind) -> Result<Result<Ready, Vec<u8>>> {
        let pipes =
            self.home.join(format!("{}-{}-{}", kind.point as u8, kind.profile, kind.is_plain));
        let spec = self.spec(kind, &pipes)?;
        let mut server = Server::start(self.workspace.another_supervisor()?, &spec, &pipes)?;
        if let Some(Event::Ready { obstacle, has_written, unseen }) = server.next(UNMEASURED)? {
            return Ok(Ok(Ready { server, obstacle, has_written, unseen }));
        }
        let output = server.take_output();
        server.stop()?;
        self.workspace.blame_the_view(&output)?;
        Ok(Err(output))
    }

    /// Returns a server and its actual kind. Loading may flake, so it gets a few tries.
    fn take_server(&mut self, mut kind: Kind) -> Result<(Kind, Ready)> {
        let mut output = Vec::new();
        for _ in 0..8 {
            if let Some(ready) = self.servers.remove(&kind) {
                return Ok((kind, ready));
            }
            match self.start(kind)? {
                Ok(ready) if ready.obstacle.is_none() => return Ok((kind, ready)),
                Ok(_) => kind.point = Point::Start,
                Err(printed) => output = printed,
            }
        }
        bail!("the tests no longer load: {}", telling_line(&output).unwrap_or_default())
    }
}

fn dismiss(servers: &mut HashMap<Kind, Ready>) {
    servers.drain().for_each(|(_, ready)| ready.server.dismiss(SESSION_END));
}

impl Drop for PythonWorker {
    fn drop(&mut self) {
        dismiss(&mut self.servers);
    }
}

impl Worker for PythonWorker {
    fn workspace(&mut self) -> &mut Workspace {
        &mut self.workspace
    }

    fn runs_series(&self) -> bool {
        true
    }

    fn run(&mut self, run: &TestRun) -> Result<Ran> {
        self.run_warm_or_new(run)
    }

    fn run_uninstrumented(&mut self, run: &TestRun) -> Result<Option<Ran>> {
        self.run_series(run, Process::Uninstrumented).map(Some)
    }

    fn reset(&mut self, reset: Reset) -> Result<()> {
        self.workspace.reset_as(reset, &mut || dismiss(&mut self.servers))
    }

    fn check(&mut self) -> Result<Option<String>> {
        Ok(self.workspace.check(true)?.or(self.refusal.take()))
    }

    fn locate(&self, _group: usize, test: usize) -> Option<(PathBuf, Option<u32>)> {
        let test = &self.suite.collected.get()?.tests[test];
        let file = normalised(test.file.as_ref()?);
        Some((file.strip_prefix(self.workspace.root()).ok()?.into(), test.line))
    }
}
