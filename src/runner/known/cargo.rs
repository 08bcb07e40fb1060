//! `cargo test`, and the test binaries that it runs.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use super::{Ending, NARROWS, ParseState, Parser, Runner, names, parser, seed};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Abilities, Call, Extras};
use crate::runner::libtest::{self, ResultLine, result_line};
use crate::runner::messages::Messages;
use crate::runner::plugins;
use crate::runner::report::RunnerReport;
use crate::runner::scan::{clipped, count, number};

pub static CARGO: Runner = Runner {
    name: "cargo",
    aliases: &["cargo-test", "cargo test", "libtest"],
    parser: parser::<Output>,
    invoked: |program, args| program == "cargo" && matches!(subcommand(args), Some("test" | "t")),
    abilities: |call| Abilities {
        declared: call.takes_plugins,
        shuffle: call.takes_plugins && !call.has(&["--config"]) && !*HAS_OWN_RUNNER,
        ..NARROWS
    },
    may_filter,
    arrange,
    compiles: true,
    ..Runner::USUAL
};

const MOST_BINARIES: usize = 4096;

/// Whether the user has set a cargo target runner, which ours would have to replace.
static HAS_OWN_RUNNER: LazyLock<bool> = LazyLock::new(|| {
    let is_runner = |name: &str| name.starts_with("CARGO_TARGET_") && name.ends_with("_RUNNER");
    let here = env::current_dir().unwrap_or_default();
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let dirs = here.ancestors().map(|dir| dir.join(".cargo")).chain(home);
    let files = dirs.flat_map(|dir| [dir.join("config.toml"), dir.join("config")]);
    let mut configs = files.filter_map(|file| fs::read_to_string(file).ok()?.parse().ok());
    let has_runner = |config: toml::Table| {
        let targets = config.get("target").and_then(toml::Value::as_table).into_iter().flatten();
        let is_ours = |target: &str| target.starts_with("cfg(") || target.contains(env::consts::OS);
        targets.into_iter().any(|(target, table)| is_ours(target) && table.get("runner").is_some())
    };
    env::vars_os().any(|(name, _)| name.to_str().is_some_and(is_runner)) || configs.any(has_runner)
});

pub fn subcommand<'a>(args: &[&'a str]) -> Option<&'a str> {
    args.iter().copied().find(|arg| !arg.starts_with(['+', '-']))
}

/// Cargo runs the union of all filters, and `--exact` also changes what the project's own `--skip`
/// excludes.
fn may_filter(call: &Call, extras: &Extras) -> bool {
    let is_switch = |flag: &str| {
        ["--", "-q", "--lib", "--tests", "--release", "--workspace", "--all", "--all-features"]
            .contains(&flag)
            || ["--locked", "--offline", "--quiet", "--exact", "--ignored"].contains(&flag)
            || flag.starts_with("--no")
    };
    let before_subcommand = call.args().take_while(|arg| arg.starts_with(['+', '-'])).count();
    let selects = call.has(&["--skip"]) || call.has_operands(before_subcommand + 1, is_switch);
    let is_exact = extras.only.into_iter().flatten().all(|it| doctest_filter(&it.name).is_none());
    !selects || extras.vetted && is_exact
}

fn arrange(call: &mut Call, extras: &Extras) {
    call.merge(extras.args);
    if extras.show_output {
        if !call.has(&["--nocapture", "--no-capture", "--show-output"]) {
            call.pass_on(["--show-output"]);
        }
        call.shows_output = Some(true);
    }
    // Tests that run side by side have no order.
    if extras.shuffle || extras.conditions.order().is_some() {
        call.set_variable("RUST_TEST_THREADS", "1");
    }
    if let Some(seed) = seed(extras).filter(|_| extras.shuffle) {
        let runner = ["sh".into(), plugins::path(extras, plugins::LIBTEST), seed.to_string()];
        let runner = toml::Value::from(runner.to_vec());
        call.put_before("--", [format!("--config=target.'cfg(all())'.runner={runner}")]);
    }
    let Some(tests) = extras.only else { return };
    let names = names(tests);
    if names.iter().any(|name| doctest_filter(name).is_some()) {
        return call.pass_on(names.iter().map(|name| doctest_filter(name).unwrap_or(name)));
    }
    let targets = ["--lib", "--bin", "--test", "--example", "--bench", "--all-targets", "--doc"];
    let is_target = |arg: &str| targets.iter().any(|flag| arg.starts_with(flag));
    if call.is_direct && !call.args().take_while(|arg| *arg != "--").any(is_target) {
        // Skip doctests, because rustdoc is slow even when none matches.
        call.put_before("--", ["--tests"]);
    }
    if !call.has(&["--exact"]) {
        call.pass_on(["--exact"]);
    }
    call.pass_on(names);
}

/// Rustdoc splits filters at spaces, so `src/lib.rs - half (line 5)` is asked for as `half`.
fn doctest_filter(name: &str) -> Option<&str> {
    let (file, item) = name.split_once(" - ").filter(|_| name.contains("(line "))?;
    item.split(' ').next().filter(|word| *word != "(line").or(Some(file))
}

/// The output of one test binary.
#[derive(Default)]
struct Binary {
    planned: u64,
    /// The binary's name, if cargo printed it on the same stream.
    name: Option<String>,
    cases: Cases,
    /// Whether the results are over, and what follows is the output of tests.
    in_details: bool,
    /// The latest list under `failures:`. Only the last is the binary's own.
    listed: Cases,
    in_list: bool,
    messages: Messages,
    after_panic: bool,
    slow: Option<String>,
    /// The test whose name has been printed, and not yet its result.
    started: Option<TestId>,
    /// The numbers of tests run and ignored, once the binary's summary is seen.
    summary: Option<(u64, u64)>,
}

impl Binary {
    fn line(&mut self, line: &str) {
        if line == "failures:" || line == "successes:" {
            self.in_details = true;
            self.in_list = line == "failures:";
            self.listed = Cases::default();
            self.messages.about(None);
        } else if self.in_details {
            self.detail(line);
        } else if let Some(ResultLine { name, result, .. }) = result_line(line) {
            self.slow.take_if(|slow| slow == name);
            self.started = Some(TestId::named(name));
            self.settle(result);
        } else if let Some(name) = line.strip_suffix(" --- FAILED") {
            self.cases.fail(TestId::named(name), None);
        } else if let Some(name) = line.strip_suffix(" has been running for over 60 seconds") {
            self.slow = name.strip_prefix("test ").map(str::to_owned);
        } else if self.started.is_some() {
            self.settle(line);
        }
    }

    /// Uncaptured output may stand between a test's name and its result.
    fn settle(&mut self, result: &str) {
        let passed = result == "ok" || result.starts_with("ok <");
        let failed = result == "FAILED" || result.starts_with("FAILED <");
        match self.started.take_if(|_| passed || failed || result.starts_with("ignored")) {
            Some(test) if passed => self.cases.pass(test),
            Some(test) if failed => self.cases.fail(test, None),
            _ => {}
        }
    }

    fn detail(&mut self, line: &str) {
        if let Some(name) = line.strip_prefix("    ").filter(|_| self.in_list) {
            return self.listed.fail(TestId::named(name), None);
        }
        self.in_list = false;
        match libtest::output_header(line) {
            Some(name) => self.messages.about(Some(name)),
            None => self.messages.offer(u8::from(self.after_panic), line),
        }
        self.after_panic = libtest::starts_a_panic(line);
    }

    fn close(&mut self, summary: &str) {
        let failed = count(summary, &["failed"]);
        let listed = std::mem::take(&mut self.listed).failed;
        if failed == 0 {
            self.cases.failed.clear();
        } else if listed.len() as u64 == failed {
            self.cases.failed = listed;
        }
        let failures: HashSet<&TestId> = self.cases.failed.iter().map(|f| &f.test).collect();
        self.cases.passed.retain(|test| !failures.contains(test));
        std::mem::take(&mut self.messages).explain(&mut self.cases);
        self.summary = Some((count(summary, &["passed"]) + failed, count(summary, &["ignored"])));
    }
}

#[derive(Default)]
struct Output {
    binaries: Vec<Binary>,
    /// Indexes of the binaries that have no summary yet.
    open: Vec<usize>,
    /// The binaries that cargo announced, and on which stream it last did.
    announced: Vec<String>,
    announced_on: Option<Stream>,
    compiling: bool,
    built: bool,
    /// Cargo has said that a binary failed.
    blamed: bool,
    shows_successes: bool,
}

impl Output {
    fn cargo_line(&mut self, stream: Stream, line: &str) {
        let name = if let Some(target) = line.strip_prefix("     Running ") {
            let Some((source, binary)) = target.rsplit_once(" (") else { return };
            let binary = binary.rsplit('/').next().and_then(|file| file.rsplit_once('-'));
            match (source.strip_prefix("unittests "), binary) {
                (Some(source), Some((binary, _hash))) => format!("{binary} {source}"),
                _ => source.to_owned(),
            }
        } else if line.starts_with("   Doc-tests ") {
            String::new()
        } else {
            let finished = line.starts_with("    Finished `test`");
            self.built |= finished;
            self.compiling |= line.starts_with("   Compiling ") || line.starts_with("    Blocking");
            self.compiling &= !line.starts_with("    Finished ");
            return;
        };
        if self.announced.len() < MOST_BINARIES {
            self.announced.push(clipped(&name));
            self.announced_on = Some(stream);
        }
    }

    /// Handles a summary line. A test may print a nested run of its own, which is recognised only
    /// when the enclosing binary ends.
    fn summary(&mut self, summary: &str) {
        let total = count(summary, &["passed", "failed", "ignored", "measured"]);
        if let Some(at) = self.open.iter().rposition(|&at| self.binaries[at].planned == total) {
            let index = self.open[at];
            self.open.truncate(at);
            self.binaries.truncate(index + 1);
            self.binaries[index].close(summary);
        }
    }

    /// Cargo names binaries on stderr and they report on stdout. The two may be read in any order,
    /// so they are paired by count.
    fn group(&self, index: usize, test: &str) -> &str {
        let name = self.binaries[index].name.as_ref().or(self.announced.get(index));
        name.filter(|_| doctest_filter(test).is_none()).map_or("", String::as_str)
    }
}

impl Parser for Output {
    fn line(&mut self, stream: Stream, line: &str) {
        if let Some((planned, rest)) = line.strip_prefix("running ").and_then(number)
            && matches!(rest.split(" (shuffle seed: ").next(), Some(" test" | " tests"))
            && self.binaries.len() < MOST_BINARIES
        {
            let name = self.announced.last().filter(|_| self.announced_on == Some(stream));
            self.open.push(self.binaries.len());
            self.binaries.push(Binary { planned, name: name.cloned(), ..Binary::default() });
            self.compiling = false;
        } else if let Some(summary) = libtest::summary(line) {
            self.summary(summary.split_once(". ").map_or(summary, |(_, counts)| counts));
        } else {
            let verdicts = ["error: test failed", "error: doctest failed", "error: bench failed"];
            self.blamed |= verdicts.iter().any(|verdict| line.starts_with(verdict));
            if line.starts_with("   ") {
                self.cargo_line(stream, line);
            }
            if let Some(&open) = self.open.last().filter(|_| stream == Stream::Stdout) {
                self.shows_successes |= line == "successes:";
                self.binaries[open].line(line);
            }
        }
    }

    fn state(&self) -> ParseState {
        match (self.open.is_empty(), self.binaries.is_empty()) {
            (false, _) => ParseState::Running,
            (true, false) => ParseState::Ended,
            (true, true) if self.built && !self.announced.is_empty() => ParseState::Hinted,
            (true, true) => ParseState::Unseen,
        }
    }

    fn building(&self) -> bool {
        self.compiling
    }

    fn running(&self, unfinished_line: &str) -> Option<TestId> {
        let index = *self.open.last()?;
        let Binary { started, slow, .. } = &self.binaries[index];
        let named = result_line(unfinished_line).map(|line| line.name);
        let name = named.or(started.as_ref().map(|test| &*test.name)).or(slow.as_deref())?;
        Some(TestId::new(self.group(index, name), name))
    }

    fn finish(mut self: Box<Self>, Ending { failed, direct }: Ending) -> RunnerReport {
        let mut cases = Cases::default();
        let (mut tests, mut ignored) = (0, 0);
        for index in 0..self.binaries.len() {
            let own = std::mem::take(&mut self.binaries[index].cases);
            let first = own.passed.first().or(own.failed.first().map(|failure| &failure.test));
            cases.append_in(self.group(index, first.map_or("", |test| &test.name)), own);
            let (run, skipped) = self.binaries[index].summary.unwrap_or_default();
            (tests, ignored) = (tests + run, ignored + skipped);
        }
        let mut report = RunnerReport::counted(cases, tests, ignored);
        if !self.open.is_empty() {
            report.cut_short = Some("a test binary ended before its summary".into());
        }
        // A target with `harness = false` runs tests that nothing counts.
        if tests == 0 && self.announced.len() > self.binaries.len() {
            report.tests = None;
        }
        // Behind a wrapper, the status may be that of a linter.
        let red = failed && (direct || self.blamed || tests == 0);
        RunnerReport { red, hid_output: !self.shows_successes, ..report }
    }
}
