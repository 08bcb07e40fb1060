//! Running one test in a process of its own, with a mutant switched on or off.

use std::ffi::OsString;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use memchr::memmem;
use regex::Regex;

use super::build::{Binary, Harness, arguments};
use super::forks::{Fork, Forks};
use super::limits::{Cost, Limits};
use super::output::LineBuffer;
use super::runtime::{Channel, Switched};
use super::turns::Turns;
use crate::execute::Conditions;
use crate::execute::log::Log;
use crate::model::{Exit, FileEdit, Stream};
use crate::process::{Ended, Finished, Flow, Spec, Variable};
use crate::workspace::{Reset, Workspace};

const LONGEST_MESSAGE: usize = 200;

/// How tests are run under one profile.
pub struct Setting {
    /// The profile's place among the run's.
    profile: usize,
    /// libtest's options for a whole binary, and for one test.
    together: Vec<String>,
    alone: Vec<String>,
    env: Vec<Variable>,
    load: u32,
    cpus: Option<u32>,
    memory: u64,
    repeats: Vec<Regex>,
}

impl Setting {
    pub fn of_each_profile(conditions: &Conditions) -> Vec<Self> {
        (0..conditions.profiles.len()).map(|place| Self::new(place, conditions)).collect()
    }

    fn new(place: usize, conditions: &Conditions) -> Self {
        let profile = &conditions.profiles[place];
        // Any other option is about output, which is read here, or needs a nightly compiler.
        let options = arguments::run_options(profile);
        let mut together = arguments::keep(&options, |option| option == Some("--test-threads"));
        let mut alone =
            ["--exact", "--include-ignored", "--test-threads=1"].map(String::from).to_vec();
        if !conditions.repeats.is_empty() {
            together.push("--nocapture".into());
            alone.push("--nocapture".into());
        }
        let env = profile.env.iter();
        Self {
            profile: place,
            together,
            alone,
            env: env.map(|(name, value)| (name.into(), Some(value.into()))).collect(),
            load: profile.load,
            cpus: profile.cpus,
            memory: conditions.memory,
            repeats: conditions.repeats.iter().map(|(_, pattern)| pattern.clone()).collect(),
        }
    }
}

pub struct Launch<'a> {
    pub binary: &'a Binary,
    pub tests: Tests<'a>,
    /// What a cargo that the test runs must find in the sources.
    pub patch: &'a [FileEdit],
    pub switched: Switched,
    pub limits: Limits,
    pub setting: &'a Setting,
    pub seed: u64,
}

#[derive(Clone, Copy)]
pub enum Tests<'a> {
    One(&'a str),
    /// By their places in the binary.
    AllBut(&'a [usize]),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Passed,
    Failed(Option<String>),
    /// It exited 0 before the test's end.
    CutShort,
    /// With the limit that it met.
    Hung(String),
    OutOfMemory,
}

pub struct Ran {
    pub ending: Ending,
    /// It was the count of loops that ended it.
    pub looped: bool,
    pub exit: Exit,
    pub cost: Cost,
    pub cpu_share: Option<f64>,
    pub output: Vec<u8>,
    /// The lines that match each of the repeats' patterns.
    pub repeats: Vec<u64>,
}

impl Ran {
    /// For a test whose ending is known with no process.
    pub fn unrun(ending: Ending) -> Self {
        let (cost, output, repeats) = Default::default();
        Self { ending, looped: false, exit: Exit::Code(0), cost, cpu_share: None, output, repeats }
    }
}

/// One job's means of running tests.
pub struct Launcher {
    // Before the workspace, which must have no process left when it goes.
    pub forks: Forks,
    pub workspace: Workspace,
    /// Where the binaries are instrumented.
    pub channel: Option<Channel>,
    /// What every test gets.
    pub env: Vec<Variable>,
    /// Counts from 1.
    pub job: usize,
}

impl Launcher {
    pub fn reset(&mut self, reset: Reset) -> Result<()> {
        self.workspace.reset_as(reset, &mut || self.forks.clear())
    }

    /// Why the tests since the last check may have run with no mutant on.
    pub fn check(&mut self) -> Result<Option<String>> {
        let lost = self.channel.as_ref().filter(|channel| !channel.can_be_found());
        let lost = lost.map(|it| format!("{} was removed during the pass", it.path().display()));
        Ok(self.workspace.check(true)?.or(lost))
    }

    /// Runs a test in a tree that no other has written to, beside other jobs unless it is
    /// `solitary`. `writes` remembers that it needs a shared tree to itself.
    pub fn run_in_turn(
        &mut self,
        launch: &Launch,
        turns: &Turns,
        solitary: bool,
        writes: &AtomicBool,
    ) -> Result<Ran> {
        let shares = self.workspace.is_copy();
        if !shares {
            let _turn = turns.take(solitary);
            return self.run_and_reset(launch, writes);
        }
        if !solitary && !writes.load(Relaxed) && launch.patch.is_empty() {
            let _turn = turns.take(false);
            let ran = self.run(launch)?;
            self.reset(Reset::Unshared)?;
            // Otherwise this test or another job's has written, and each may have misled the other.
            if !self.workspace.is_shared_tree_dirty() {
                return Ok(ran);
            }
        }
        let _turn = turns.take(true);
        self.run_and_reset(launch, writes)
    }

    /// The caller has the tree to itself.
    pub fn run_and_reset(&mut self, launch: &Launch, writes: &AtomicBool) -> Result<Ran> {
        if self.workspace.is_shared_tree_dirty() {
            self.reset(Reset::Leftovers)?;
        }
        self.workspace.put(launch.patch)?;
        let ran = self.run(launch)?;
        if launch.patch.is_empty() && self.workspace.is_shared_tree_dirty() {
            writes.store(true, Relaxed);
        }
        self.reset(Reset::Leftovers)?;
        if !launch.patch.is_empty() {
            self.workspace.put(&[])?;
            self.reset(Reset::Leftovers)?;
        }
        Ok(ran)
    }

    pub fn run(&mut self, launch: &Launch) -> Result<Ran> {
        if let Harness::Compiled { failure } = &launch.binary.harness {
            let failed = |why| Ending::Failed(Some(why));
            return Ok(Ran::unrun(failure.clone().map_or(Ending::Passed, failed)));
        }
        if let Some(channel) = &self.channel {
            channel.arm(launch.switched, launch.limits.guard)?;
        }
        let mut heard = Heard::new(&launch.setting.repeats);
        let finished = if let Some(finished) = self.fork(launch, &mut heard)? {
            finished
        } else {
            heard = Heard::new(&launch.setting.repeats);
            let spec = spec(launch, self.channel.as_ref(), &self.env, self.job);
            self.workspace.supervisor().run(&spec, &mut |stream, bytes| {
                heard.take(stream, bytes);
                Flow::Continue
            })?
        };
        let (output, repeats) = (heard.output.into_bytes(), heard.repeats);
        let (loops, looped) = self.channel.as_ref().map_or(Ok((0, false)), Channel::loops)?;
        let cost = Cost { elapsed: finished.elapsed, cpu: finished.cpu, loops };
        let ending = match finished.ended {
            Ended::OutOfMemory => Ending::OutOfMemory,
            _ if looped => Ending::Hung(format!("still looping after {loops} turns")),
            Ended::TimedOut | Ended::Stopped => {
                Ending::Hung(format!("no end after {:.1?}", launch.limits.wall))
            }
            Ended::Exited if finished.exit == Exit::Signal(libc::SIGPROF) => {
                Ending::Hung(format!("no end after {:.1?} of CPU time", launch.limits.guard.cpu))
            }
            Ended::Exited => ending_of(&launch.binary.harness, finished.exit, &output),
        };
        Ok(Ran {
            ending,
            looped,
            exit: finished.exit,
            cost,
            cpu_share: finished.cpu_share,
            output,
            repeats,
        })
    }

    /// Load and confinement last for one command, and the user's runner may be anything. With
    /// those a test is started in the ordinary way.
    fn fork(&mut self, launch: &Launch, heard: &mut Heard) -> Result<Option<Finished>> {
        let Launch { binary, setting, seed, .. } = *launch;
        let suits =
            binary.harness == Harness::Libtest && setting.load == 0 && setting.cpus.is_none();
        let parts = (&self.channel, launch.tests, &binary.command[..]);
        let (true, (Some(channel), Tests::One(test), [program])) = (suits, parts) else {
            return Ok(None);
        };
        let fork = Fork { program, profile: setting.profile, test, seed, wall: launch.limits.wall };
        let spec = || spec(launch, Some(channel), &self.env, self.job);
        let output = &mut |bytes: &[u8]| heard.take(Stream::Stdout, bytes);
        self.forks.run(&fork, spec, channel, &self.workspace, output)
    }
}

fn spec(launch: &Launch, channel: Option<&Channel>, env: &[Variable], job: usize) -> Spec {
    let Launch { binary, setting, .. } = launch;
    let args = match (&binary.harness, launch.tests) {
        (Harness::Libtest, Tests::One(test)) => [&setting.alone[..], &[test.into()]].concat(),
        (Harness::Libtest, Tests::AllBut([])) => [&setting.together[..], &binary.args].concat(),
        (Harness::Libtest, Tests::AllBut(left_out)) => {
            let wanted = (0..binary.tests.len()).filter(|test| !left_out.contains(test));
            let names = wanted.map(|test| binary.tests[test].name.to_string());
            let exactly = ["--exact", "--include-ignored"].map(String::from);
            setting.together.iter().cloned().chain(exactly).chain(names).collect()
        }
        _ => binary.args.clone(),
    };
    let mut spec = binary.spec(args);
    let number = |name: &str, value: u64| (name.into(), Some(OsString::from(value.to_string())));
    if let Some(channel) = channel {
        // Resolving one backtrace takes as long as fifty passes.
        spec.env.extend([channel.variable(), number("RUST_BACKTRACE", 0)]);
    }
    spec.env.extend(setting.env.iter().chain(env).cloned());
    spec.env.push(number("TRUEKILL_SEED", launch.seed));
    spec.env.push(number("TRUEKILL_JOB", job as u64));
    Spec {
        timeout: Some(launch.limits.wall),
        memory: Some(setting.memory),
        cpus: setting.cpus,
        load: setting.load,
        ..spec
    }
}

/// A process's output, and the lines in it that match each pattern.
struct Heard<'a> {
    output: Log,
    lines: [LineBuffer; 2],
    patterns: &'a [Regex],
    repeats: Vec<u64>,
}

impl<'a> Heard<'a> {
    fn new(patterns: &'a [Regex]) -> Self {
        let lines = [(); 2].map(|()| LineBuffer::up_to(64 << 10));
        Self { output: Log::default(), lines, patterns, repeats: vec![0; patterns.len()] }
    }

    fn take(&mut self, stream: Stream, bytes: &[u8]) {
        self.output.push(bytes);
        if self.patterns.is_empty() {
            return;
        }
        self.lines[stream as usize].feed(bytes, |line| {
            let line = String::from_utf8_lossy(line);
            for (pattern, count) in self.patterns.iter().zip(&mut self.repeats) {
                *count += u64::from(pattern.is_match(line.trim_end()));
            }
        });
    }
}

/// What a process that ended by itself says of its test.
fn ending_of(harness: &Harness, exit: Exit, output: &[u8]) -> Ending {
    let holds = |text: &str| memmem::rfind(output, text.as_bytes()).is_some();
    match (harness, exit.success()) {
        (Harness::Doctest { should_panic: true }, true) => {
            Ending::Failed(Some("it did not panic".into()))
        }
        (Harness::Doctest { should_panic: true }, false) => Ending::Passed,
        (Harness::Libtest, true) if !holds("test result: ok. ") => Ending::CutShort,
        (_, true) => Ending::Passed,
        (_, false) => Ending::Failed(Some(panic_message(output).unwrap_or(exit.to_string()))),
    }
}

pub fn panic_message(output: &[u8]) -> Option<String> {
    let rest = &output[memmem::find(output, b" panicked at ")?..];
    let line = String::from_utf8_lossy(rest.split(|byte| *byte == b'\n').nth(1)?);
    Some(line.trim().chars().take(LONGEST_MESSAGE).collect())
}
