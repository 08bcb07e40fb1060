//! pytest, with or without xdist and rerunfailures.

use std::collections::HashSet;

use super::{Ending, ParseState, Parser, Runner, SHUFFLES, names, parser, seed};
use crate::model::{Failure, Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Abilities, Call, Extras};
use crate::runner::messages::Messages;
use crate::runner::plugins::{self, PluginOptions};
use crate::runner::report::RunnerReport;
use crate::runner::runs::Runs;
use crate::runner::scan::{VARIES, clipped, count, counts, leading, literal};

pub static PYTEST: Runner = Runner {
    name: "pytest",
    parser: parser::<Output>,
    invoked: |program, _| matches!(program, "pytest" | "py.test" | "pytest-3"),
    // Behind a wrapper, pytest may be unable to load the plugin.
    abilities: |call| Abilities {
        order: call.takes_plugins,
        shuffle: call.takes_plugins,
        declared: call.takes_plugins,
        reverse: call.takes_plugins,
        repeat: call.takes_plugins,
        sweep: call.reads_events,
        date: call.takes_plugins,
        random: call.reads_events,
        ..SHUFFLES
    },
    may_filter,
    arrange,
    ..Runner::USUAL
};

/// Without the plugin, a node id overrides the project's paths, and our `-k` overrides its `-k`.
fn may_filter(call: &Call, extras: &Extras) -> bool {
    let is_literal = |tests: &[TestId]| tests.iter().all(|test| !test.name.contains(VARIES));
    call.takes_plugins || extras.vetted && extras.only.is_some_and(is_literal)
}

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    if extras.stop_at_failure {
        call.put_before("--", ["--maxfail=1"]);
    }
    let uncaptured = call.has(&["-s"]) || call.args().any(|arg| arg == "--capture=no");
    let passes_output = if extras.show_output && !uncaptured { "P" } else { "" };
    call.shows_output = Some(extras.show_output && !call.has(&["--no-summary"]));
    let names = extras.only.map(names);
    if !call.takes_plugins {
        // Make the closing list name failures, errors, passes, expected failures and reruns.
        call.push(names.into_iter().flatten());
        return call.push([format!("-rfEpxXR{passes_output}")]);
    }
    if !passes_output.is_empty() {
        call.push(["-rfEP"]);
    }
    let shuffle = seed(extras).filter(|_| extras.shuffle);
    if !call.reads_events && shuffle.is_none() && extras.conditions.is_empty() {
        return;
    }
    let conditions = plugins::Conditions::of(extras);
    let files = names
        .as_ref()
        .and_then(|names| names.iter().map(|it| Some(it.split_once("::")?.0)).collect());
    let only = names.as_ref().map(|names| names.iter().map(|name| pattern(name)).collect());
    let (sweep, silent) = (extras.sweep, !call.reads_events);
    PluginOptions { only, files, shuffle, sweep, silent, conditions }.give(call);
    call.extend_variable("PYTHONPATH", ":", &extras.plugins.to_string_lossy());
    call.put_before("--", ["-p", plugins::PYTEST]);
    call.events = call.reads_events.then_some(str::to_owned);
}

/// The regex for a name. A node id matches as on pytest's command line, any other name as in `-k`.
fn pattern(name: &str) -> String {
    match name.contains("::") {
        true => format!(r"^{}($|\[|::)", literal(name.trim_start_matches("./"))),
        false => format!("(?i){}", literal(name)),
    }
}

const MARKS: &str = ".FEsxXRu,-";

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Progress,
    Traceback,
    Captured,
    Reruns,
    List,
}

#[derive(Default)]
struct Output {
    state: ParseState,
    section: Section,
    /// Sessions that a test has started and that have not ended.
    nested: u64,
    /// What `-v` printed as the tests ran.
    progress: Cases,
    /// The latest "short test summary info".
    list: Cases,
    reruns: Cases,
    /// The lines of each traceback that start with `E`, by its heading.
    errors: Messages,
    load_error: Option<String>,
    teardown_errors: u64,
    reached_the_end: bool,
    shows_passes: bool,
    /// Results that `-q` printed since the latest summary.
    marks: u64,
    runs: Runs,
}

/// Splits `NODE_ID - message`. The id's parameters may hold the same separator.
fn id_and_message(text: &str) -> (&str, Option<&str>) {
    let mut cuts = text.match_indices(" - ").map(|(at, _)| at).take(64);
    let cut = cuts.find(|&at| !text[..at].contains('[') || text[..at].ends_with(']'));
    cut.map_or((text.trim_end(), None), |at| (&text[..at], Some(&text[at + 3..])))
}

fn record(cases: &mut Cases, status: &str, id: &str, message: Option<&str>) {
    match status {
        "PASSED" | "XFAIL" | "XPASS" => cases.pass(TestId::named(id)),
        "FAILED" | "ERROR" | "SUBFAILED" | "SUBFAIL" => cases.fail(TestId::named(id), message),
        "RERUN" => cases.retried(TestId::named(id), 1),
        _ => {}
    }
}

/// `..F.   [ 40%]`
fn is_quiet_progress(line: &str) -> bool {
    let rest = line.trim_start_matches(|mark| MARKS.contains(mark));
    rest.len() < line.len() && rest.trim_start().starts_with('[') && rest.ends_with("%]")
}

/// The counts of `1 failed, 2 passed in 0.02s`.
fn summary(text: &str) -> Option<&str> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == 'n') {
        return None;
    }
    let (items, time) = text.rsplit_once(" in ")?;
    let seconds = time.split(' ').next()?.strip_suffix('s')?;
    let labels = ["passed", "failed", "error", "skipped", "deselected", "xfailed", "xpassed"];
    let is_ours = counts(items).any(|(_, label)| labels.contains(&label.trim_end_matches('s')));
    let is_empty =
        items == "no tests ran" || items.ends_with(" warning") || items.ends_with(" warnings");
    ((is_ours || is_empty) && seconds.contains('.')).then_some(items)
}

impl Output {
    fn heading(&mut self, title: &str) {
        if title == "test session starts" {
            if self.section == Section::List && self.reached_the_end && self.nested == 0 {
                self.close_without_summary();
            }
            if self.state == ParseState::Running {
                self.nested += 1;
            } else {
                self.runs.close();
                let runs = std::mem::take(&mut self.runs);
                *self = Self { state: ParseState::Running, runs, ..Self::default() };
            }
        } else if let Some(items) = summary(title) {
            match self.nested.checked_sub(1) {
                Some(nested) => self.nested = nested,
                None => {
                    let report = self.end(items, self.progress.clone());
                    self.runs.replace(report);
                }
            }
        } else if self.nested == 0 {
            self.shows_passes |= title == "PASSES";
            self.section = match title {
                "FAILURES" | "ERRORS" | "XFAILURES" | "PASSES" => {
                    if self.state == ParseState::Hinted {
                        self.state = ParseState::Running;
                    }
                    if title == "PASSES" { Section::Captured } else { Section::Traceback }
                }
                "rerun test summary info" => Section::Reruns,
                "short test summary info" => {
                    (self.list, self.load_error) = (Cases::default(), None);
                    self.state = ParseState::Running;
                    Section::List
                }
                _ if self.section == Section::Progress && !self.reached_the_end => return,
                _ => Section::Captured,
            };
        }
    }

    /// `NODE_ID PASSED [ 20%]`, or from xdist `[gw0] [ 20%] PASSED NODE_ID`.
    fn progress_line(&mut self, line: &str) -> Option<()> {
        self.marks += leading(line, MARKS);
        if line.ends_with("[100%]") {
            self.reached_the_end = true;
            self.state.hint();
        }
        let (status, id) = if line.starts_with("[gw") {
            line.split_once("%] ")?.1.split_once(' ')?
        } else if self.state == ParseState::Running && line.contains("::") {
            let statuses = [" PASSED", " FAILED", " ERROR", " XFAIL", " XPASS", " RERUN"];
            let found = statuses.iter().filter_map(|status| Some((line.rfind(status)?, status)));
            let (at, status) = found.max()?;
            (&status[1..], line[..at].split(" <- ").next()?)
        } else {
            return None;
        };
        record(&mut self.progress, status, id.trim_end(), None);
        Some(())
    }

    fn list_line(&mut self, line: &str) -> Option<()> {
        let (status, mut rest) = line.split_at(line.find([' ', '(', '['])?);
        if status.starts_with("SUB") {
            rest = &rest[rest[..rest.find("::")?].rfind(' ')?..];
        }
        let (id, message) = id_and_message(rest.strip_prefix(' ')?);
        if id.contains("::") {
            let id =
                if status == "XPASS" && !id.ends_with(']') { id.split(' ').next()? } else { id };
            record(&mut self.list, status, id, message);
        } else if status == "ERROR" {
            self.load_error = Some(clipped(line));
        }
        Some(())
    }

    fn cases(&mut self, progress: Cases) -> Cases {
        let mut cases = std::mem::take(&mut self.list);
        cases.append(progress);
        cases.merge_mentions();
        // The closing list cuts a message to the width of the terminal.
        for Failure { test, message } in &mut cases.failed {
            let heading = test.name.split_once("::").map(|(_, rest)| rest.replace("::", "."));
            if message.as_ref().is_none_or(|message| message.ends_with("..."))
                && let Some(whole) = heading.and_then(|heading| self.errors.get(&heading))
            {
                *message = Some(whole.into());
            }
        }
        let reruns = std::mem::take(&mut self.reruns).retries;
        if !reruns.is_empty() {
            cases.retries = reruns;
        }
        cases
    }

    fn end(&mut self, items: &str, progress: Cases) -> RunnerReport {
        // unittest's `subTest` fails beside a parent that is reported as passed.
        let failed: HashSet<_> = self.list.failed.iter().map(|failure| &failure.test).collect();
        let named_twice = self.list.passed.iter().filter(|test| failed.contains(test)).count();
        let mut cases = self.cases(progress);
        let red = count(items, &["failed", "error"]);
        if red == 0 {
            cases.failed.clear();
        }
        let reruns = count(items, &["rerun"]);
        if cases.retries.is_empty() {
            cases.retried(TestId::suite(), reruns);
        }
        // A test whose teardown fails is counted under its own result too, and each failed subtest
        // beside its parent.
        let passed = count(items, &["passed", "xfailed", "xpassed"]);
        let by_counts = (passed + red).saturating_sub(std::mem::take(&mut self.teardown_errors));
        let by_names = passed.saturating_sub(named_twice as u64) + cases.failed.len() as u64;
        let named = !cases.failed.is_empty() && !cases.overflowed;
        let tests = if named { by_counts.min(by_names) } else { by_counts };
        let report = RunnerReport::counted(cases, tests, count(items, &["skipped"]));
        (self.state, self.section) = (ParseState::Ended, Section::Progress);
        RunnerReport { red: red > 0, load_error: self.load_error.take(), ..report }
    }

    fn without_summary(&mut self) -> RunnerReport {
        let cases = self.cases(self.progress.clone());
        let load_error = self.load_error.take();
        // With -qq, even a complete run has no summary line.
        if self.reached_the_end
            && (self.section == Section::List || self.state == ParseState::Hinted)
        {
            let tests = Some(cases.len()).filter(|_| !cases.passed.is_empty());
            return RunnerReport { cases, tests, load_error, ..RunnerReport::default() };
        }
        RunnerReport { load_error, ..RunnerReport::unfinished(cases) }
    }

    /// Ends a -qq run, which has no summary, when another run starts after its closing list.
    fn close_without_summary(&mut self) {
        let report = self.without_summary();
        let mut runs = std::mem::take(&mut self.runs);
        runs.follow(report, self.marks);
        runs.close();
        *self = Self { state: ParseState::Ended, runs, ..Self::default() };
    }

    /// A line between exclamation marks, before or after the summary.
    fn interruption(&mut self, line: &str) {
        let why = clipped(line.trim_matches(['!', ' ']));
        if why.ends_with(" during collection") {
            self.load_error.get_or_insert(why);
        } else if let Some(report) = self.runs.latest()
            && (why.starts_with("_pytest.outcomes.Exit") || why.starts_with("KeyboardInterrupt"))
        {
            report.cut_short = Some(why);
        }
    }
}

impl Parser for Output {
    fn line(&mut self, stream: Stream, line: &str) {
        if let Some(title) = line.strip_prefix('=').and_then(|rest| rest.strip_suffix('=')) {
            return self.heading(title.trim_matches('=').trim());
        }
        if self.nested > 0 {
            return;
        }
        if line.starts_with("!!") || line.starts_with("! ") {
            return self.interruption(line);
        }
        if stream == Stream::Stderr && self.section != Section::Progress {
            return;
        }
        match self.section {
            // With -q no heading opens the run, and the summary has no rule around it.
            _ if let Some(items) = summary(line) => {
                let report = self.end(items, Cases::default());
                self.runs.follow(report, std::mem::take(&mut self.marks));
            }
            Section::Progress => _ = self.progress_line(line),
            Section::List if is_quiet_progress(line) => {
                self.close_without_summary();
                self.progress_line(line);
            }
            Section::List => _ = self.list_line(line),
            Section::Reruns => {
                let (status, id) = line.split_once(' ').unwrap_or_default();
                record(&mut self.reruns, status, id, None);
            }
            Section::Traceback | Section::Captured => {
                if line.starts_with('-') && line.contains("- Captured ") {
                    self.section = Section::Captured;
                } else if line.starts_with('_') && line.ends_with('_') && !self.shows_passes {
                    self.section = Section::Traceback;
                    self.teardown_errors += u64::from(line.contains("_ ERROR at teardown of "));
                    // A row of `_ _ _` only separates two frames of a traceback.
                    let heading = line.trim_matches(['_', ' ']);
                    if !heading.is_empty() {
                        let phases = ["ERROR at setup of ", "ERROR at teardown of "];
                        let test = phases.iter().find_map(|phase| heading.strip_prefix(phase));
                        self.errors.about(Some(test.unwrap_or(heading)));
                    }
                } else if let Some(error) = line.strip_prefix("E  ") {
                    self.errors.add(error);
                }
            }
        }
    }

    fn state(&self) -> ParseState {
        self.state
    }

    fn quoting(&self) -> bool {
        matches!(self.section, Section::Traceback | Section::List)
    }

    fn running(&self, unfinished_line: &str) -> Option<TestId> {
        let id = unfinished_line.strip_suffix(' ').filter(|id| id.contains("::"))?;
        Some(TestId::named(id))
    }

    fn finish(mut self: Box<Self>, ending: Ending) -> RunnerReport {
        let open = (self.state != ParseState::Ended).then(|| self.without_summary());
        RunnerReport {
            hid_output: !self.shows_passes,
            ..self.runs.one_per_start(ending).total(open)
        }
    }
}
