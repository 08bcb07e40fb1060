//! One process of a drill, started in the copy under a supervisor.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fs_err as fs;
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process, test_kill_process_group};

use super::clock::Timer;
use super::plan;
use super::testbed::Testbed;
use crate::execute::command::Log;
use crate::model::{Exit, Stream};
use crate::process::{Ended, Flow, Spec, Supervisor};
use crate::runner::TestCommand;
use crate::workspace::remove;

const TICK: Duration = Duration::from_millis(2);
/// A gap this long between two polls means that truekill or the job was paused.
const PAUSE: Duration = Duration::from_secs(2);

/// A shell script that records its pid, redirects stdin from a file, and execs the command.
const PRELUDE: &str = r#"echo $$ >"$1" && exec <"$2" && shift 2 && exec "$@""#;

pub struct Launch<'a> {
    testbed: &'a Testbed<'a>,
    part: &'a str,
    command: &'a TestCommand,
    supervisor: Supervisor,
    pub input: PathBuf,
    pub variables: Vec<(&'static str, String)>,
    pub load: u32,
}

/// A process that has ended, with all that it started.
pub struct Ran {
    pub exit: Exit,
    /// Whether truekill killed the process.
    pub stopped: bool,
    pub elapsed: Duration,
    /// The longest gap between two polls.
    pub unwatched: Duration,
    pub pid: Option<Pid>,
    pub log: Vec<u8>,
    /// Whether the process printed the synthetic credential.
    pub leaked: bool,
}

impl<'a> Launch<'a> {
    /// `part` names the process's log, and is unique among the processes that run at once.
    pub fn new(testbed: &'a Testbed<'a>, part: &'a str, command: &'a TestCommand) -> Result<Self> {
        remove(&pid_file(testbed, part)).context("cannot remove the pid of an earlier run")?;
        let (supervisor, input) = (testbed.around.supervisor()?, "/dev/null".into());
        Ok(Self { testbed, part, command, supervisor, input, variables: Vec::new(), load: 0 })
    }

    /// A run of the job itself, which the load competes with.
    pub fn job(testbed: &'a Testbed<'a>, part: &'a str, command: &'a TestCommand) -> Result<Self> {
        Ok(Self { load: testbed.plan.load, ..Self::new(testbed, part, command)? })
    }

    pub fn run_for(self, limit: Duration) -> Result<Ran> {
        let start = Timer::start();
        self.run(&mut |_| {}, &mut || Ok(start.elapsed() > limit))
    }

    /// Runs until the command ends or `stop` returns true, which sends SIGKILL with no warning.
    pub fn run(
        mut self,
        printed: &mut dyn FnMut(&[u8]),
        stop: &mut dyn FnMut() -> Result<bool>,
    ) -> Result<Ran> {
        let spec = self.spec();
        let mut log = Log::default();
        let mut searches = [self.testbed.secret.search(), self.testbed.secret.search()];
        let mut output = |stream: Stream, bytes: &[u8]| {
            printed(bytes);
            searches[usize::from(stream == Stream::Stderr)].feed(bytes);
            log.push(bytes);
            Flow::Continue
        };
        let mut decision = Ok(false);
        let (mut looked, mut unwatched) = (Instant::now(), Duration::ZERO);
        let mut watch = || {
            let now = Instant::now();
            (unwatched, looked) = (unwatched.max(now - looked), now);
            if matches!(decision, Ok(false)) {
                decision = stop();
            }
            if matches!(decision, Ok(false)) { Flow::Continue } else { Flow::Stop }
        };
        let finished = self.supervisor.run_watching(&spec, &mut output, TICK, &mut watch)?;
        decision?;
        let log = log.into_bytes();
        self.testbed.keep_log(self.part, log.clone());
        Ok(Ran {
            exit: finished.exit,
            // The process may have ended by itself while the signal was on its way.
            stopped: matches!(finished.ended, Ended::Stopped)
                && matches!(finished.exit, Exit::Signal(_)),
            elapsed: finished.elapsed,
            unwatched: unwatched.max(looked.elapsed()),
            pid: pid(self.testbed, self.part),
            log,
            leaked: searches.iter().any(|search| search.found),
        })
    }

    fn spec(&self) -> Spec {
        let mut argv: Vec<OsString> = ["sh", "-c", PRELUDE, "sh"].map(OsString::from).into();
        argv.extend([pid_file(self.testbed, self.part).into(), self.input.clone().into()]);
        argv.extend(plan::argv(self.command, &self.testbed.root));
        let mut env = self.testbed.environment();
        env.extend(self.variables.iter().map(|(name, value)| (name.into(), Some(value.into()))));
        Spec { argv, cwd: self.testbed.root.clone(), env, load: self.load, ..Spec::default() }
    }
}

pub fn pid_file(testbed: &Testbed, part: &str) -> PathBuf {
    testbed.around.dir().join(Path::new(part).with_extension("pid"))
}

/// The pid of a part, once it has started.
pub fn pid(testbed: &Testbed, part: &str) -> Option<Pid> {
    let text = fs::read_to_string(pid_file(testbed, part)).ok()?;
    Pid::from_raw(text.strip_suffix('\n')?.parse().ok().filter(|pid| *pid > 1)?)
}

/// Asks the kernel, with signal 0, whether a process and its group are both gone.
pub fn is_gone(pid: Pid) -> bool {
    test_kill_process(pid) == Err(Errno::SRCH) && test_kill_process_group(pid) == Err(Errno::SRCH)
}

impl Ran {
    /// How long the process ran. `None` if it may have been paused.
    pub fn time(&self) -> Option<Duration> {
        (self.unwatched < PAUSE).then_some(self.elapsed)
    }

    /// The shell could not find the command, or could not run it.
    pub fn never_started(&self) -> bool {
        matches!(self.exit, Exit::Code(126 | 127))
    }

    /// `exit 0`, or `exit 1: ` and the last line that the process printed.
    pub fn ending(&self) -> String {
        let log = String::from_utf8_lossy(&self.log);
        match log.lines().map(str::trim).rfind(|line| !line.is_empty()) {
            Some(line) if !self.exit.success() => {
                format!("{}: {}", self.exit, line.chars().take(160).collect::<String>())
            }
            _ => self.exit.to_string(),
        }
    }
}
