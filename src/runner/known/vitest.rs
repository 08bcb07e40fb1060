//! Vitest.

use super::{
    Ending, ParseState, Parser, Runner, files, names, parser, seed, settings_mention,
    with_setup_file,
};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Abilities, Call, Extras};
use crate::runner::plugins::{self, PluginOptions};
use crate::runner::report::RunnerReport;
use crate::runner::runs::Runs;
use crate::runner::scan::{clipped, count, literal, number};

pub static VITEST: Runner = Runner {
    name: "vitest",
    parser: parser::<Output>,
    invoked: |program, _| program == "vitest",
    abilities: |call| Abilities {
        repeat: call.reads_events,
        reverse: call.reads_events,
        ..with_setup_file(call)
    },
    may_filter,
    arrange,
    ..Runner::USUAL
};

/// Our pattern replaces the project's own.
fn may_filter(call: &Call, extras: &Extras) -> bool {
    let is_set =
        || settings_mention(extras, &["vite", "package.json"], &["testNamePattern", " -t "]);
    extras.vetted || !call.has(&["-t", "--testNamePattern"]) && !is_set()
}

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    if call.has(&["--silent"]) {
        call.shows_output = Some(false);
    }
    if let Some(tests) = extras.only {
        // The output does not tell a `>` between titles from one within a title.
        let loosely = |name: &&str| literal(&name.replace(" > ", " ")).replace(' ', " (> )?");
        let filter: Vec<String> = names(tests).iter().map(loosely).collect();
        call.remove_option(&["-t", "--testNamePattern"]);
        call.push([format!("--testNamePattern=(^| )({})$", filter.join("|"))]);
        call.push(files(extras, tests).into_iter().flatten());
        // Coverage thresholds are meant for the whole suite, and would fail a narrowed pass.
        call.remove_switch("--coverage");
        call.remove_switch("--coverage.enabled");
        call.push(["--coverage.enabled=false"]);
    }
    if extras.shuffle && !call.args().any(|arg| arg.starts_with("--sequence.shuffle")) {
        call.push(["--sequence.shuffle.tests"]);
    }
    let wants_seed = !call.has(&["--sequence.seed"]);
    call.push(seed(extras).filter(|_| wants_seed).map(|seed| format!("--sequence.seed={seed}")));
    if call.reads_events && !call.has(&["--"]) {
        if !call.has(&["--reporter"]) {
            call.push(["--reporter=default"]);
        }
        call.push([format!("--reporter={}", plugins::path(extras, plugins::VITEST))]);
        let setup = serde_json::Value::from(plugins::path(extras, plugins::VITEST_SETUP));
        call.extend_variable("NODE_OPTIONS", " ", &format!("--require={setup}"));
        PluginOptions::of_conditions(extras).give(call);
        call.events = Some(full_name);
    }
}

/// Joins the titles of `cart > rounds` by spaces, as filters see them. After a lone character, as
/// in `x > 0`, the sign is taken to be part of a title.
pub fn full_name(path: &str) -> String {
    let mut name = String::new();
    for title in path.split(" > ") {
        let last_word = name.rsplit(' ').next().unwrap_or_default();
        match last_word.chars().count() {
            0 => {}
            1 => name.push_str(" > "),
            _ => name.push(' '),
        }
        name.push_str(title);
    }
    name
}

/// The test in `test/cart.test.js > cart > rounds`. The file may have a line and a column.
fn identify(text: &str) -> Option<TestId> {
    let (place, path) = text.split_once(" > ")?;
    let file = place.trim().trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    Some(TestId::new(file, &full_name(path)))
}

/// `text` without a closing count such as ` (retry x2)`, and that count.
fn without_count<'a>(text: &'a str, before: &str, after: &str) -> (&'a str, u64) {
    let counted = text.strip_suffix(after).and_then(|text| text.rsplit_once(before));
    counted
        .and_then(|(rest, count)| Some((rest, count.parse::<u32>().ok()?.into())))
        .unwrap_or((text, 0))
}

/// Strips the tries that had the error, which Vitest 5 adds to a name: ` (initial run, 1st retry)`.
fn without_tries(text: &str) -> &str {
    let is_try = |label: &str| {
        let is_later = label.ends_with(" retry") || label.ends_with(" repeat");
        label.ends_with("initial run") || is_later && number(label).is_some()
    };
    let labelled = text.strip_suffix(')').and_then(|text| text.rsplit_once(" ("));
    labelled.filter(|(_, labels)| labels.split(", ").all(is_try)).map_or(text, |(rest, _)| rest)
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Tests,
    Suites,
}

/// Failures are on stderr and the summary is on stdout, so either may be read first.
#[derive(Default)]
struct Output {
    state: ParseState,
    report: RunnerReport,
    /// The list of failures that is being printed, and on which stream.
    section: Option<(Section, Stream)>,
    /// How many failures have their message. Failures with the same error share one message.
    explained: usize,
    after_files: bool,
    /// A file that failed as a whole: it did not load, or a hook at its top did.
    broken_file: Option<String>,
    found_no_files: bool,
    any_file_passed: bool,
    shows_passing_files: bool,
    /// The counts of each run.
    runs: Runs,
}

impl Output {
    /// ` ✓ test/cart.test.js > cart > adds 1ms (retry x1)`, from the verbose reporter.
    fn result(&mut self, passed: bool, text: &str) -> Option<()> {
        let (text, _) = without_count(text, " ", " MB heap used");
        let (text, _) = without_count(text, " (repeat x", ")");
        let (text, retries) = without_count(text, " (retry x", ")");
        let test = identify(without_count(text, " ", "ms").0)?;
        self.report.cases.retried(test.clone(), retries);
        if passed {
            self.report.cases.pass(test);
        }
        Some(())
    }

    /// `1 failed | 2 passed (3)`
    fn summary(&mut self, summary: &str) {
        let ran = count(summary, &["passed", "failed", "expected fail"]);
        let skipped = count(summary, &["skipped", "todo"]);
        // A worker that dies leaves its tests in the total and in no other count.
        let lost = without_count(summary, " (", ")").1 > ran + skipped;
        let cut_short = lost.then(|| "some tests never reported".into());
        self.runs.replace(RunnerReport {
            cut_short,
            ..RunnerReport::counted(Cases::default(), ran, skipped)
        });
        self.state = ParseState::Ended;
    }

    fn failure_line(&mut self, section: Section, line: &str) {
        let report = &mut self.report;
        match (section, line.strip_prefix(" FAIL ")) {
            (Section::Tests, Some(text)) => {
                if let Some(test) = identify(without_tries(text)) {
                    report.cases.fail(test, None);
                }
            }
            (Section::Suites, Some(text)) if text.ends_with(" ]") => {
                self.broken_file = Some(clipped(line));
            }
            (Section::Tests, None) if !line.trim().is_empty() => {
                for failure in &mut report.cases.failed[self.explained..] {
                    failure.message = Some(clipped(line));
                }
                self.explained = report.cases.failed.len();
            }
            _ => {}
        }
    }
}

impl Parser for Output {
    fn line(&mut self, stream: Stream, line: &str) {
        if line.starts_with(" RUN  v") {
            self.runs.close();
            self.state = ParseState::Running;
        } else if line.starts_with('⎯') {
            let title = line.trim_matches(['⎯', ' ']);
            if title.starts_with("Failed Tests") {
                self.section = Some((Section::Tests, stream));
            } else if title.starts_with("Failed Suites") {
                self.section = Some((Section::Suites, stream));
                self.report.red = true;
            } else if title.starts_with("Unhandled") {
                (self.section, self.report.red) = (None, true);
            }
        } else if let Some(summary) = line.strip_prefix(" Test Files  ") {
            self.any_file_passed |= count(summary, &["passed"]) > 0;
            self.after_files = true;
            self.section.take_if(|(_, on)| *on == stream);
        } else if let Some(summary) = line.strip_prefix("      Tests  ")
            && std::mem::take(&mut self.after_files)
        {
            self.summary(summary);
        } else if line.starts_with("No test files found") {
            self.found_no_files = true;
        } else if let Some((section, _)) = self.section.filter(|(_, on)| *on == stream) {
            self.failure_line(section, line);
        } else if let Some(text) = line.strip_prefix(" ✓ ").or(line.strip_prefix(" × ")) {
            let passed = line.starts_with(" ✓");
            self.shows_passing_files |= passed;
            self.result(passed, text);
        }
    }

    fn state(&self) -> ParseState {
        if self.found_no_files { ParseState::Ended } else { self.state }
    }

    fn finish(mut self: Box<Self>, _: Ending) -> RunnerReport {
        // A test with several errors is listed for each.
        self.report.cases.merge_failures();
        if self.state() != ParseState::Ended {
            return RunnerReport::unfinished(self.report.cases);
        }
        let empty = self.found_no_files.then(|| RunnerReport::counted(Cases::default(), 0, 0));
        let RunnerReport { tests, skipped, cut_short, .. } = self.runs.total(empty);
        // Some reporters leave out the files that pass, and what they printed with them.
        let hid_output = self.any_file_passed && !self.shows_passing_files;
        let load_error = self.broken_file;
        RunnerReport { tests, skipped, cut_short, hid_output, load_error, ..self.report }
    }
}
