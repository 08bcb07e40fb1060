//! Running one test in a process of its own, with a mutant switched on or off.

use std::ffi::OsString;

use anyhow::Result;
use regex::Regex;

use super::build::{Binary, Harness, arguments};
use super::forks::{Fork, Forks};
use super::runtime::{Channel, ENDLESS, STILL_LOOPING};
use crate::archive::event::ProfileRecord;
use crate::execute::Conditions;
use crate::execute::provoke::Provocation;
use crate::execute::switched::{
    CapturedOutput, Cost, Ending, Limits, Ran, Reached, Switched, Tests,
};
use crate::model::{Exit, Stream};
use crate::process::{DeadlockWatch, Ended, Finished, Spec, Variable};
use crate::runner::{Abilities, libtest};
use crate::workspace::{Reset, Workspace};

/// How tests are run under one profile.
pub struct Setting {
    /// The profile's place among the run's.
    profile: usize,
    /// libtest's options for a whole binary, and for one test.
    together: Vec<String>,
    alone: Vec<String>,
    record: ProfileRecord,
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
        Self {
            profile: place,
            together,
            alone,
            record: profile.clone(),
            memory: conditions.memory,
            repeats: conditions.repeats.iter().map(|(_, pattern)| pattern.clone()).collect(),
        }
    }
}

pub struct Launch<'a> {
    pub binary: &'a Binary,
    pub tests: Tests<'a>,
    pub switched: Switched,
    pub limits: Limits,
    pub setting: &'a Setting,
    pub seed: u64,
}

/// One job's means of running tests.
pub struct Launcher {
    // Declared before `workspace`, which must have no process left when it is dropped.
    pub forks: Forks,
    pub workspace: Workspace,
    /// `None` unless the binaries are instrumented.
    pub channel: Option<Channel>,
    /// The variables that every test gets.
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
        let lost = self.channel.as_ref().and_then(Channel::loss);
        Ok(self.workspace.check(true)?.or(lost))
    }

    pub fn run(&mut self, launch: &Launch) -> Result<Ran> {
        if let Harness::Compiled { failure } = &launch.binary.harness {
            let failed = |why| Ending::Failed(Some(why));
            return Ok(Ran::unrun(failure.clone().map_or(Ending::Passed, failed)));
        }
        if let Some(channel) = &self.channel {
            channel.arm(launch.switched, launch.limits.guard)?;
        }
        let mut captured = CapturedOutput::new(&launch.setting.repeats);
        let finished = if let Some(finished) = self.fork(launch, &mut captured)? {
            finished
        } else {
            captured = CapturedOutput::new(&launch.setting.repeats);
            let spec = spec(launch, self.channel.as_ref(), &self.env, self.job);
            let supervisor = self.workspace.supervisor();
            let watch = DeadlockWatch::new(supervisor, launch.limits.deadlock, launch.limits.wall);
            watch.run(supervisor, &spec, &mut |stream, bytes| captured.take(stream, bytes))?
        };
        let (output, repeats) = captured.finish();
        let (loops, hung) = self.channel.as_ref().map_or(Ok((0, 0)), Channel::loops)?;
        let looped = hung == STILL_LOOPING;
        let cost = Cost { elapsed: finished.elapsed, cpu: finished.cpu, loops };
        let ending = match finished.ended {
            Ended::OutOfMemory => Ending::OutOfMemory,
            _ if looped => Ending::Hung(format!("still looping after {loops} turns")),
            _ if hung == ENDLESS => Ending::Hung("an endless loop: its state repeats".into()),
            Ended::Stopped => Ending::Hung("a deadlock: every thread waits, with no timer".into()),
            Ended::TimedOut => Ending::Hung(format!("no end after {:.1?}", launch.limits.wall)),
            Ended::Exited if finished.exit == Exit::Signal(libc::SIGPROF) => {
                Ending::Hung(format!("no end after {:.1?} of CPU time", launch.limits.guard.cpu))
            }
            Ended::Exited => ending_of(&launch.binary.harness, finished.exit, &output),
        };
        Ok(Ran {
            ending,
            looped,
            left_files: false,
            exit: finished.exit,
            cost,
            cpu_share: finished.cpu_share,
            output,
            repeats,
            reached: Reached::default(),
            each: Vec::new(),
        })
    }

    /// Load and other conditions last for one command, and the user's runner may be anything. With
    /// those a test is started in the ordinary way.
    fn fork(&mut self, launch: &Launch, captured: &mut CapturedOutput) -> Result<Option<Finished>> {
        let Launch { binary, setting, seed, .. } = *launch;
        let suits =
            binary.harness == Harness::Libtest && setting.record.all_conditions().is_empty();
        let parts = (&self.channel, launch.tests, &binary.command[..]);
        let (true, (Some(channel), Tests::One(test), [program])) = (suits, parts) else {
            return Ok(None);
        };
        let test = &binary.tests[test].name;
        let fork = Fork { program, profile: setting.profile, test, seed, limits: launch.limits };
        let spec = || spec(launch, Some(channel), &self.env, self.job);
        let output = &mut |bytes: &[u8]| captured.take(Stream::Stdout, bytes);
        self.forks.run(&fork, spec, channel, &self.workspace, output)
    }
}

fn spec(launch: &Launch, channel: Option<&Channel>, env: &[Variable], job: usize) -> Spec {
    let Launch { binary, setting, .. } = launch;
    let args = match (&binary.harness, launch.tests) {
        (Harness::Libtest, Tests::One(test)) => {
            [&setting.alone[..], &[binary.tests[test].name.to_string()]].concat()
        }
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
    let provocation = Provocation::new(&setting.record, launch.seed, Abilities::default());
    spec.env.extend(provocation.variables().into_iter().chain(env.iter().cloned()));
    spec.env.push(number("TRUEKILL_JOB", job as u64));
    Spec {
        timeout: Some(launch.limits.wall),
        memory: Some(setting.memory),
        cpus: setting.record.cpus,
        load: setting.record.load,
        pauses: provocation.pauses(),
        ..spec
    }
}

/// What a process that ended by itself says of its test.
fn ending_of(harness: &Harness, exit: Exit, output: &[u8]) -> Ending {
    match (harness, exit.success()) {
        (Harness::Doctest { should_panic: true }, true) => {
            Ending::Failed(Some("it did not panic".into()))
        }
        (Harness::Doctest { should_panic: true }, false) => Ending::Passed,
        (Harness::Libtest, true) if !libtest::ends_green(output) => Ending::CutShort,
        (_, true) => Ending::Passed,
        (_, false) => {
            Ending::Failed(Some(libtest::panic_message(output).unwrap_or(exit.to_string())))
        }
    }
}
