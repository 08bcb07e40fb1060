//! Vitest.

use super::{Parser, Runner, SHUFFLES, Stage, files, names, parser, seed};
use crate::model::{Stream, TestId};
use crate::runner::command::{Call, Extras};
use crate::runner::report::Report;
use crate::runner::scan::{clipped, count, literal, number};

pub static VITEST: Runner = Runner {
    name: "vitest",
    parser: parser::<Output>,
    invoked: |program, _| program == "vitest",
    abilities: |_| SHUFFLES,
    arrange,
    ..Runner::USUAL
};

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
        // Thresholds are set for the whole suite, and would turn a part of it red.
        call.remove_switch("--coverage");
        call.remove_switch("--coverage.enabled");
        call.push(["--coverage.enabled=false"]);
    }
    if extras.shuffle && !call.args().any(|arg| arg.starts_with("--sequence.shuffle")) {
        call.push(["--sequence.shuffle.tests"]);
    }
    let wants_seed = !call.has(&["--sequence.seed"]);
    call.push(seed(extras).filter(|_| wants_seed).map(|seed| format!("--sequence.seed={seed}")));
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

/// The test in `test/cart.test.js > cart > rounds`.
fn identify(text: &str) -> Option<TestId> {
    let (file, path) = text.split_once(" > ")?;
    Some(TestId::new(file.trim(), &full_name(path)))
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Tests,
    Suites,
}

/// Failures are on stderr and the summary is on stdout, so either may be read first.
#[derive(Default)]
struct Output {
    stage: Stage,
    report: Report,
    /// The list of failures that is being printed, and on which stream.
    section: Option<(Section, Stream)>,
    /// How many failures have been explained. Those with one error share a message.
    explained: usize,
    after_files: bool,
    found_no_files: bool,
    /// Tests run and skipped, in earlier runs of the command and in this one.
    earlier: (u64, u64),
    latest: (u64, u64),
}

impl Output {
    /// ` ✓ test/cart.test.js > cart > adds 1ms (retry x1)`, from the verbose reporter.
    fn result(&mut self, passed: bool, mut text: &str) -> Option<()> {
        let mut retries = 0;
        if let Some((rest, times)) = text.rsplit_once(" (retry x") {
            (text, retries) = (rest, number(times)?.0);
        }
        let timed =
            text.rsplit_once(' ').filter(|(_, time)| matches!(number(time), Some((_, "ms"))));
        let test = identify(timed.map_or(text, |(text, _)| text))?;
        if retries > 0 {
            self.report.cases.retried(test.clone(), retries);
        }
        if passed {
            self.report.cases.pass(test);
        }
        Some(())
    }

    fn failure_line(&mut self, section: Section, line: &str) {
        let report = &mut self.report;
        match (section, line.strip_prefix(" FAIL ")) {
            (Section::Tests, Some(text)) => {
                // A test with several errors is listed for each.
                let latest = report.cases.failed.last().map(|failure| &failure.test);
                if let Some(test) = identify(text).filter(|test| Some(test) != latest) {
                    report.cases.fail(test, None);
                }
            }
            (Section::Suites, Some(text)) if text.ends_with(" ]") => {
                report.build_error = Some(clipped(line));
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
            self.earlier = (self.earlier.0 + self.latest.0, self.earlier.1 + self.latest.1);
            (self.stage, self.latest) = (Stage::Running, (0, 0));
        } else if line.starts_with('⎯') {
            let title = line.trim_matches(['⎯', ' ']);
            if title.starts_with("Failed Tests") {
                self.section = Some((Section::Tests, stream));
            } else if title.starts_with("Failed Suites") {
                self.section = Some((Section::Suites, stream));
                self.report.red = true;
            } else if title.starts_with("Unhandled") {
                self.section = None;
            }
        } else if line.starts_with(" Test Files  ") {
            self.after_files = true;
            self.section.take_if(|(_, on)| *on == stream);
        } else if let Some(summary) = line.strip_prefix("      Tests  ")
            && std::mem::take(&mut self.after_files)
        {
            let ran = count(summary, &["passed", "failed", "expected fail"]);
            self.latest = (ran, count(summary, &["skipped", "todo"]));
            // A worker that dies leaves its tests in the total and in no other count.
            let total = count(summary.rsplit('(').next().unwrap_or_default(), &[""]);
            let lost = summary.ends_with(')') && total > ran + self.latest.1;
            self.report.cut_short = lost.then(|| "some tests never reported".into());
            self.stage = Stage::Ended;
        } else if line.starts_with("No test files found") {
            self.found_no_files = true;
        } else if let Some((section, _)) = self.section.filter(|(_, on)| *on == stream) {
            self.failure_line(section, line);
        } else if let Some(text) = line.strip_prefix(" ✓ ").or(line.strip_prefix(" × ")) {
            self.result(line.starts_with(" ✓"), text);
        }
    }

    fn stage(&self) -> Stage {
        if self.found_no_files { Stage::Ended } else { self.stage }
    }

    fn finish(self: Box<Self>, _: bool) -> Report {
        if self.stage() != Stage::Ended {
            return Report::unfinished(self.report.cases);
        }
        let (tests, skipped) = (self.earlier.0 + self.latest.0, self.earlier.1 + self.latest.1);
        Report { tests: Some(tests), skipped: Some(skipped), ..self.report }
    }
}
