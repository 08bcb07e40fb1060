//! Running some of a binary's tests in a process of their own, and reading how they ended.

use std::collections::HashSet;
use std::ffi::OsString;

use anyhow::{Result, bail};

use super::tool::Binary;
use crate::execute::Conditions;
use crate::execute::switched::{CapturedOutput, Cost, Ending, Guard, Ran, Switched, TestRun};
use crate::execute::time_limit::UNMEASURED;
use crate::language::rust::cargo::Channel;
use crate::model::{Exit, Stream};
use crate::process::{DeadlockWatch, Ended, Flow, Spec, Variable};
use crate::runner::Lines;
use crate::workspace::Workspace;

/// Without go's own limit no timer is pending, so the runtime ends a deadlock at once.
const USUAL_TIMEOUT: &str = "-test.timeout=10m0s";
/// The most bytes of names in one argument. Linux allows 128 KiB.
const LONGEST_FILTER: usize = 100 << 10;

/// One job's means of running tests.
pub struct Launcher {
    pub workspace: Workspace,
    pub channel: Channel,
    pub conditions: Conditions,
    /// The variables that the test command sets.
    pub env: Vec<Variable>,
    pub go_flags: String,
    /// Counts from 1.
    pub job: usize,
}

pub struct Launch<'a> {
    pub binary: &'a Binary,
    pub tests: &'a [&'a str],
    /// How many of the binary's tests are not in `tests`.
    pub left_out: usize,
    /// The overlay flag, so that a `go build` started by a test sees the same sources.
    pub overlay: Option<&'a str>,
    pub run: &'a TestRun<'a>,
}

/// What the output says of the tests, less their subtests.
#[derive(Default)]
struct Results {
    lines: Lines,
    passed: HashSet<String>,
    failed: Vec<String>,
}

impl Launcher {
    /// The tests, examples and fuzz targets that the command runs.
    pub fn list(&mut self, binary: &Binary, package: &str) -> Result<Vec<String>> {
        let mut tests = self.matching(binary, package, binary.flag("run").unwrap_or("."))?;
        if let Some(skip) = binary.flag("skip").filter(|it| !it.contains('/')) {
            let skipped = self.matching(binary, package, skip)?;
            tests.retain(|test| !skipped.contains(test));
        }
        Ok(tests)
    }

    fn matching(&mut self, binary: &Binary, package: &str, pattern: &str) -> Result<Vec<String>> {
        self.channel.arm(Switched::Off, Guard::NONE)?;
        let spec = self.spec(binary, format!("-test.list={pattern}"), 0, 0);
        let mut printed = Vec::new();
        let finished = self.workspace.supervisor().run(&spec, &mut |_, bytes| {
            printed.extend_from_slice(bytes);
            Flow::Continue
        })?;
        let text = String::from_utf8_lossy(&printed);
        if !finished.exit.success() {
            self.workspace.blame_the_view(&printed)?;
            self.workspace.note_control(false, &printed);
            bail!(
                "the tests of {package} fail as they start, with no mutant. Mend that, or name \
                 other packages: truekill score -- go test PACKAGES\n{}\n{}",
                text.trim_end(),
                self.workspace.advice().unwrap_or_default()
            );
        }
        let is_test = |line: &&str| {
            ["Test", "Example", "Fuzz"].iter().any(|start| line.starts_with(start))
                && line.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        // A package and its external tests may each have a test of one name.
        let mut met = HashSet::new();
        Ok(text.lines().filter(is_test).filter(|it| met.insert(*it)).map(String::from).collect())
    }

    fn spec(&self, binary: &Binary, choice: String, profile: usize, seed: u64) -> Spec {
        let profile = &self.conditions.profiles[profile];
        let is_ours =
            |arg: &&String| ["-test.run=", "-test.v="].iter().any(|it| arg.starts_with(it));
        let given = binary.args.iter().filter(|arg| !is_ours(arg) && *arg != USUAL_TIMEOUT);
        let given = given.map(|arg| match arg.as_str() {
            "-test.shuffle=on" => format!("-test.shuffle={}", seed >> 33),
            _ => arg.clone(),
        });
        let args = ["-test.v=true".into(), choice].into_iter().chain(given).map(OsString::from);
        let set = |name: &str, value: OsString| (name.into(), Some(value));
        let mut env =
            Vec::from_iter(profile.env.iter().map(|(name, value)| set(name, value.into())));
        env.extend(self.env.iter().cloned());
        env.extend([
            set("PWD", binary.cwd.clone().into()),
            set("PATH", binary.search_path.clone()),
            set("TRUEKILL_SEED", seed.to_string().into()),
            set("TRUEKILL_JOB", self.job.to_string().into()),
            self.channel.variable(),
        ]);
        Spec {
            argv: [binary.program.clone().into()].into_iter().chain(args).collect(),
            cwd: binary.cwd.clone(),
            env,
            timeout: Some(UNMEASURED),
            memory: Some(self.conditions.memory),
            cpus: profile.cpus,
            load: profile.load,
            pauses: None,
        }
    }

    /// Runs the tests, and also returns the names of those that failed.
    pub fn run(&mut self, launch: &Launch) -> Result<(Ran, Vec<String>)> {
        let TestRun { switched, limits, profile, seed, .. } = *launch.run;
        self.channel.arm(switched, limits.guard)?;
        let names = launch.tests.join("|");
        let filter = match launch.left_out == 0 || names.len() > LONGEST_FILTER {
            true => launch.binary.flag("run").unwrap_or_default().into(),
            false => format!("^({names})$"),
        };
        let mut spec = self.spec(launch.binary, format!("-test.run={filter}"), profile, seed);
        spec.timeout = Some(limits.wall);
        if let Some(flag) = launch.overlay {
            let quote = if flag.contains(' ') { "'" } else { "" };
            let flags = format!("{} {quote}{flag}{quote}", self.go_flags);
            spec.env.push(("GOFLAGS".into(), Some(flags.into())));
        }
        let patterns = Vec::from_iter(self.conditions.repeats.iter().map(|(_, it)| it.clone()));
        let (mut captured, mut results) = (CapturedOutput::new(&patterns), Results::default());
        let supervisor = self.workspace.supervisor();
        // Go's runtime does not see a deadlock in a program that uses cgo, as package `net` does.
        let watch = DeadlockWatch::new(supervisor, limits.deadlock, limits.wall).of_go();
        let finished = watch.run(supervisor, &spec, &mut |stream, bytes| {
            captured.take(stream, bytes);
            if stream == Stream::Stdout {
                results.take(bytes);
            }
        })?;
        let (output, repeats) = captured.finish();
        let (loops, hung) = self.channel.loops()?;
        let looped = hung != 0;
        let is_over_cpu = !limits.guard.cpu.is_zero() && finished.cpu >= limits.guard.cpu;
        let ending = match finished.ended {
            Ended::OutOfMemory => Ending::OutOfMemory,
            _ if looped => Ending::Hung(format!("still looping after {loops} turns")),
            Ended::Stopped => {
                Ending::Hung("a deadlock: every goroutine waits, with no timer".into())
            }
            Ended::TimedOut => Ending::Hung(format!("no end after {:.1?}", limits.wall)),
            Ended::Exited if finished.exit == Exit::Signal(libc::SIGKILL) && is_over_cpu => {
                Ending::Hung(format!("no end after {:.1?} of CPU time", limits.guard.cpu))
            }
            Ended::Exited if !finished.exit.success() => {
                Ending::Failed(Some(message(&output).unwrap_or(finished.exit.to_string())))
            }
            // A TestMain may drop the tests' status, and `go test` then passes too.
            Ended::Exited if launch.tests.iter().all(|test| results.has(test)) => Ending::Passed,
            Ended::Exited => Ending::CutShort,
        };
        let cost = Cost { elapsed: finished.elapsed, cpu: finished.cpu, loops };
        let (exit, cpu_share) = (finished.exit, finished.cpu_share);
        let mut ran = Ran { looped, exit, cost, cpu_share, output, repeats, ..Ran::unrun(ending) };
        ran.reached.outcomes = self.channel.outcomes(switched)?;
        if switched == Switched::Recording {
            ran.reached.mutants = self.channel.reach()?;
        }
        Ok((ran, results.failed))
    }
}

impl Results {
    fn take(&mut self, bytes: &[u8]) {
        self.lines.feed(bytes, |line, _| {
            // A test's own output may have left the line unfinished.
            let line = String::from_utf8_lossy(line);
            let result = line.rsplit_once("--- ").and_then(|(_, it)| it.split_once(": "));
            let Some((status, rest)) = result else { return };
            match (status, rest.split(' ').next().filter(|name| !name.contains('/'))) {
                ("PASS" | "SKIP", Some(name)) => drop(self.passed.insert(name.into())),
                ("FAIL", Some(name)) => self.failed.push(name.into()),
                _ => {}
            }
        });
    }

    fn has(&self, test: &str) -> bool {
        self.passed.contains(test) || self.failed.iter().any(|name| name == test)
    }
}

/// The line that best says why a test failed.
fn message(output: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(output);
    let is_fatal = |line: &&str| line.starts_with("panic: ") || line.starts_with("fatal error: ");
    let is_logged = |line: &&str| {
        line.starts_with("    ")
            && (line.contains("\tError:  ")
                || line.split(' ').any(|it| it.contains(".go:") && it.ends_with(':')))
    };
    let line = text.lines().find(is_fatal).or_else(|| text.lines().rfind(is_logged))?;
    Some(line.trim().chars().take(300).collect())
}
