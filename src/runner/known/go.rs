//! `go test`: plain, with `-v` and with `-json`.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;

use super::{Ending, ParseState, Parser, Runner, SHUFFLES, names, parser, seed};
use crate::model::{Condition, Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Abilities, Call, Extras};
use crate::runner::messages::Messages;
use crate::runner::report::RunnerReport;
use crate::runner::scan::{any_of, clipped, without_time};

/// Without this flag go replays a cached green result, so a flaky test never fails in a control.
const UNCACHED: &str = "-count=1";

pub static GO: Runner = Runner {
    name: "go",
    aliases: &["go-test", "go test", "gotest"],
    parser: parser::<Output>,
    invoked: |program, args| program == "go" && args.first() == Some(&"test"),
    abilities: |_| Abilities { repeat: true, ..SHUFFLES },
    may_filter,
    arrange,
    set_variables,
    ..Runner::USUAL
};

/// A second `-run` replaces the first.
fn may_filter(call: &Call, extras: &Extras) -> bool {
    let flags = || env::var("GOFLAGS").ok().or_else(saved_flags).unwrap_or_default();
    // A wrapper may have a `-run` of its own.
    extras.vetted
        || call.is_direct && !call.has(&["-run", "--run", "-test.run"]) && !flags().contains("-run")
}

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    if let Some(times) = extras.conditions.get::<u32>(Condition::Repeat) {
        call.put_before("-args", [format!("-count={times}")]);
    } else if !call.has(&["-count", "--count"]) {
        call.put_before("-args", [UNCACHED]);
    }
    if extras.stop_at_failure {
        call.put_before("-args", ["-failfast"]);
    }
    // Both `-json` and `-v` name the passing tests, and show which test was running at a crash.
    if call.reads_events && !call.has(&["-json"]) {
        call.put_before("-args", ["-json"]);
        call.asks_for_json = true;
    } else if !call.has(&["-v", "-json"]) {
        call.put_before("-args", ["-v"]);
    }
    let shuffles = extras.shuffle || call.args().any(|arg| arg == "-shuffle=on");
    if let Some(seed) = seed(extras).filter(|_| shuffles) {
        call.put_before("-args", [format!("-shuffle={seed}")]);
    }
    if let Some(tests) = extras.only {
        let levels =
            |name: &&str| name.split('/').map(|l| any_of([l])).collect::<Vec<_>>().join("/");
        let filter: Vec<String> = names(tests).iter().map(levels).collect();
        call.put_before("-args", [format!("-run={}", filter.join("|"))]);
    }
}

/// Whether this is a Go project. If so, any wrapper may run `go test` without showing it.
pub fn is_project(root: &Path) -> bool {
    ["go.mod", "go.work"].iter().any(|file| root.join(file).exists())
}

fn set_variables(call: &mut Call) {
    call.extend_variable("GOFLAGS", " ", UNCACHED).if_unset = saved_flags();
}

/// What `go env -w GOFLAGS=…` has saved, which go reads only while the variable is empty.
fn saved_flags() -> Option<String> {
    let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let config = match cfg!(target_os = "macos") {
        true => variable("HOME").map(|home| home.join("Library/Application Support")),
        false => variable("XDG_CONFIG_HOME").or_else(|| Some(variable("HOME")?.join(".config"))),
    };
    let saved =
        fs::read_to_string(variable("GOENV").or(config.map(|it| it.join("go/env")))?).ok()?;
    saved.lines().find_map(|line| line.strip_prefix("GOFLAGS=")).map(String::from)
}

/// The output of one package's test binary.
#[derive(Default)]
struct Package {
    verbose: bool,
    unfinished: Vec<String>,
    cases: Cases,
    skipped: Cases,
    messages: Messages,
    /// Whether the binary printed its closing `PASS` or `FAIL`.
    concluded: bool,
}

impl Package {
    fn start(&mut self, name: &str) {
        self.verbose = true;
        if !name.starts_with("Benchmark") && name.len() < 4096 && self.unfinished.len() < 1 << 16 {
            self.unfinished.push(name.into());
        }
    }

    fn end(&mut self, status: &str, name: &str) {
        match self.unfinished.iter().rposition(|started| started == name) {
            Some(at) => drop(self.unfinished.remove(at)),
            None if self.verbose => return,
            None => {}
        }
        if status.eq_ignore_ascii_case("fail") {
            return self.cases.fail(TestId::named(name), None);
        }
        self.messages.forget(name);
        let is_skipped = status.eq_ignore_ascii_case("skip");
        if is_skipped { &mut self.skipped } else { &mut self.cases }.pass(TestId::named(name));
    }

    /// The innermost test that has started and not ended, unless others run beside it.
    fn running(&self, package: &str) -> Option<TestId> {
        let (test, earlier) = self.unfinished.split_last()?;
        let is_parent = |other: &String| test.starts_with(&format!("{other}/"));
        earlier.iter().all(is_parent).then(|| TestId::new(package, test))
    }

    fn log(&mut self, line: &str) {
        if line.starts_with("panic: ") {
            self.messages.offer(2, line);
        } else if line.starts_with(' ') {
            match line.trim_start().strip_prefix("Error:") {
                Some(message) => self.messages.offer(1, message),
                None if line.contains(".go:") => self.messages.offer(0, line),
                None => {}
            }
        }
    }

    /// The report once go has given its verdict on the package.
    fn judged(mut self, name: &str, passed: bool) -> RunnerReport {
        self.concluded |= passed;
        RunnerReport { red: !passed, ..self.report(name) }
    }

    /// Only tests with no subtests are counted. A parent that passed is still listed, since it has
    /// no subtests in a run where it fails before they start.
    fn report(mut self, name: &str) -> RunnerReport {
        self.cases.merge_mentions();
        let parents_of = |tests: &mut dyn Iterator<Item = &TestId>| -> HashSet<String> {
            let above = |test: &TestId| -> Vec<String> {
                test.name
                    .match_indices('/')
                    .map(|(at, _)| test.name[..at].into())
                    .take(32)
                    .collect()
            };
            tests.flat_map(above).collect()
        };
        let blamed = parents_of(&mut self.cases.failed.iter().map(|failure| &failure.test));
        self.cases.failed.retain(|failure| !blamed.contains(&*failure.test.name));
        let parents = parents_of(&mut self.cases.passed.iter().chain(&self.skipped.passed));
        let leaves = self.cases.passed.iter().filter(|test| !parents.contains(&*test.name)).count();
        let tests = (leaves + self.cases.failed.len()) as u64;
        self.messages.explain(&mut self.cases);
        let mut cases = Cases::default();
        cases.append_in(name, self.cases);
        let finished = self.unfinished.is_empty() && self.concluded;
        let whose = if name.is_empty() { "a binary" } else { name };
        RunnerReport {
            tests: Some(tests).filter(|_| self.verbose && !cases.overflowed),
            skipped: Some(self.skipped.len()).filter(|_| self.verbose),
            cases,
            cut_short: (!finished).then(|| format!("the tests of {whose} did not reach their end")),
            hid_output: !self.verbose,
            ..RunnerReport::default()
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: Option<String>,
    output: String,
}

/// The text in a line of `go test -json`. `None` if the line is no event.
pub fn output(line: &str) -> Option<String> {
    serde_json::from_str::<Event>(line).ok().map(|event| event.output)
}

#[derive(Default)]
struct Output {
    /// In text output, the package that is running. Its name comes only at its end.
    current: Package,
    /// In JSON output, the packages that are running, whose events are interleaved.
    open: BTreeMap<String, Package>,
    report: Option<RunnerReport>,
    compiler_error: Option<String>,
    replayed: bool,
    /// The test that was still running when its package ended.
    crashed_in: Option<TestId>,
}

impl Output {
    fn add(&mut self, report: RunnerReport) {
        report.add_to(&mut self.report);
    }

    /// Handles the lines about a package that ran no tests.
    fn untested(&mut self, line: &str) -> bool {
        let line = line.trim_end();
        let unbuilt = line.starts_with("FAIL\t") && line.ends_with(" failed]");
        let replayed = line.starts_with("ok  \t") && line.contains("\t(cached)");
        self.replayed |= replayed;
        let empty = replayed
            || line.starts_with("?   \t") && line.ends_with("[no test files]")
            || line.starts_with("ok  \t") && line.ends_with("[no tests to run]");
        if unbuilt || empty {
            let build_error = unbuilt.then(|| clipped(line));
            self.add(RunnerReport { build_error, ..RunnerReport::counted(Cases::default(), 0, 0) });
        }
        unbuilt || empty
    }

    fn event(&mut self, event: Event) {
        if event.package.is_empty() {
            return self.compiler_line(&event.output);
        }
        if event.test.is_none() && self.untested(&event.output) {
            return drop(self.open.remove(&event.package));
        }
        // Before 1.20 there is no `start`, and a package that panics as it loads has only output.
        let begins = matches!(event.action.as_str(), "start" | "run") || !event.output.is_empty();
        if begins && self.open.len() < 1024 {
            self.open.entry(event.package.clone()).or_default().verbose = true;
        }
        let Some(package) = self.open.get_mut(&event.package) else { return };
        match (event.action.as_str(), event.test.as_deref()) {
            ("run", Some(test)) => package.start(test),
            (status @ ("pass" | "fail" | "skip"), Some(test)) => package.end(status, test),
            ("output", Some(test)) => {
                package.messages.about(Some(test));
                let output = &event.output;
                let is_logged = output.starts_with("    ") && result(output.trim_end()).is_none();
                if is_logged || output.starts_with("panic: ") {
                    package.messages.add(output);
                }
            }
            ("output", None) => package.concluded |= matches!(&*event.output, "PASS\n" | "FAIL\n"),
            (status @ ("pass" | "fail" | "skip"), None) => {
                self.crashed_in = package.running(&event.package).or(self.crashed_in.take());
                let report = std::mem::take(package).judged(&event.package, status != "fail");
                self.open.remove(&event.package);
                self.add(report);
            }
            _ => {}
        }
    }

    fn compiler_line(&mut self, line: &str) {
        if self.compiler_error.is_none() && !line.starts_with([' ', '\t']) && line.contains(".go:")
        {
            self.compiler_error = Some(clipped(line));
        }
    }

    fn text(&mut self, line: &str) {
        let package = &mut self.current;
        // A test's own output may have left a line unfinished. What it logs is indented.
        if let Some((_, name)) = line.split_once("=== RUN   ").filter(|_| !line.starts_with(' ')) {
            package.start(name);
            package.messages.about(Some(name));
        } else if let Some(name) = line.strip_prefix("=== ").and_then(|rest| rest.get(6..)) {
            package.messages.about(Some(name));
        } else if let Some((status, name)) = result(line) {
            package.messages.about(Some(name).filter(|_| status == "FAIL"));
            package.end(status, name);
        } else if line == "PASS" || line == "FAIL" {
            package.concluded = true;
        } else if let Some(rest) = line.strip_prefix("ok  \t").or(line.strip_prefix("FAIL\t")) {
            // A binary prints its closing `PASS` or `FAIL` after its last test. One seen while a
            // test is still running was printed by that test.
            if package.concluded && !package.unfinished.is_empty() {
                package.concluded = false;
                return;
            }
            let package = std::mem::take(package);
            if !self.untested(line) {
                let name = rest.split('\t').next().unwrap_or(rest);
                self.add(package.judged(name, line.starts_with("ok")));
            }
        } else if line.starts_with('?') {
            self.untested(line);
        } else {
            package.log(line);
        }
    }
}

/// The status and name in `--- FAIL: TestAdds (0.00s)`, which may follow an unfinished line.
fn result(line: &str) -> Option<(&str, &str)> {
    let (status, name) = without_time(line)?.split_once("--- ")?.1.split_once(": ")?;
    matches!(status, "PASS" | "FAIL" | "SKIP").then_some((status, name))
}

impl Parser for Output {
    fn line(&mut self, stream: Stream, line: &str) {
        if line.starts_with("{\"")
            && line.contains("\"Action\":")
            && let Ok(event) = serde_json::from_str(line)
        {
            self.event(event);
        } else if stream == Stream::Stderr {
            self.compiler_line(line);
        } else {
            self.text(line);
        }
    }

    fn state(&self) -> ParseState {
        if self.current.verbose || !self.open.is_empty() {
            ParseState::Running
        } else if self.report.is_some() {
            ParseState::Ended
        } else if self.current.cases.len() > 0 {
            ParseState::Hinted
        } else {
            ParseState::Unseen
        }
    }

    fn running(&self, _: &str) -> Option<TestId> {
        let mut busy = self.open.iter().filter(|(_, package)| !package.unfinished.is_empty());
        match (busy.next(), busy.next()) {
            (Some((name, package)), None) => package.running(name),
            (None, _) => self.crashed_in.clone(),
            _ => None,
        }
    }

    fn finish(mut self: Box<Self>, _: Ending) -> RunnerReport {
        let current = std::mem::take(&mut self.current);
        // A test binary that is run by itself has no line for its package.
        if current.verbose || current.cases.len() > 0 {
            self.add(current.report(""));
        }
        for (name, mut package) in std::mem::take(&mut self.open) {
            package.concluded = false;
            self.add(package.report(&name));
        }
        let mut report = self.report.take().unwrap_or_default();
        if self.replayed && report.tests == Some(0) {
            report.replayed = true;
            report.cut_short = Some(format!("go replayed cached results; give it {UNCACHED}"));
        }
        report.build_error = report.build_error.map(|line| self.compiler_error.unwrap_or(line));
        report
    }
}
