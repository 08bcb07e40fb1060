//! The events that a plugin sends from inside a runner, and the report that they add up to.

mod channel;

use serde::Deserialize;

use super::cases::Cases;
use super::diagnostics::Diagnostics;
use super::messages::without_stack;
use super::report::RunnerReport;
use super::scan::clipped;
use crate::model::{Stream, TestId, printable};
use channel::Channel;

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
enum Event {
    Start,
    Running(Test),
    Test(Test),
    /// Something other than a test failed, such as a hook.
    Error(Problem),
    /// A test file did not compile, or raised an exception as it was loaded.
    LoadError(Problem),
    /// Some tests will never report.
    Crash(Problem),
    End,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Test {
    file: String,
    name: String,
    status: Status,
    message: String,
    retries: u32,
    /// The test has subtests, which are counted in its place.
    parent: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    Passed,
    Failed,
    #[default]
    Skipped,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Problem {
    file: String,
    message: String,
}

/// Turns the name in an event into the one that the runner's text gives the same test.
pub type Naming = fn(&str) -> String;

pub struct Events {
    /// One for each stream: with `2>&1`, the events come on stdout.
    channels: [Channel; 2],
    run: Run,
}

struct Run {
    naming: Naming,
    report: RunnerReport,
    started: bool,
    ended: bool,
    /// The latest test to start, and how many have started and not ended.
    running: Option<TestId>,
    unfinished: u64,
}

impl Events {
    pub fn new(naming: Naming) -> Self {
        let report = RunnerReport::counted(Cases::default(), 0, 0);
        let run =
            Run { naming, report, started: false, ended: false, running: None, unfinished: 0 };
        Self { channels: Default::default(), run }
    }

    /// Takes the events out of `bytes`, and returns the runner's own output.
    pub fn feed(&mut self, stream: Stream, bytes: &[u8]) -> Vec<u8> {
        self.channels[stream as usize].feed(bytes, |json| match serde_json::from_slice(json) {
            Ok(event) => self.run.take(event),
            Err(_) => self.run.report.cut_short = Some("an event of the runner was garbled".into()),
        })
    }

    /// The test that is running, if it is the only one.
    pub fn running(&self) -> Option<TestId> {
        self.run.running.clone().filter(|_| self.run.unfinished == 1)
    }

    /// `None` if the runner never got as far as starting its plugin.
    pub fn finish(self) -> Option<RunnerReport> {
        let Run { mut report, started, ended, .. } = self.run;
        if !ended {
            report.cut_short.get_or_insert_with(|| "the runner stopped before its end".into());
        }
        started.then_some(report)
    }
}

impl Run {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start => (self.started, self.ended) = (true, false),
            Event::Running(test) => {
                let test = Some(self.identify(&test));
                // A retry starts the same test again.
                self.unfinished += u64::from(self.running != test);
                self.running = test;
            }
            Event::Test(test) => self.result(test),
            Event::Error(problem) => {
                self.report.red = true;
                self.report.remark.get_or_insert_with(|| problem.line(None));
            }
            Event::LoadError(problem) => {
                let diagnostics = Diagnostics::of(&problem.message);
                match diagnostics.compile_error {
                    Some(line) => self.report.build_error.get_or_insert(line),
                    None => {
                        self.report.load_error.get_or_insert(problem.line(diagnostics.exception))
                    }
                };
            }
            Event::Crash(problem) => {
                self.report.cut_short.get_or_insert_with(|| problem.line(None));
            }
            Event::End => self.ended = true,
        }
    }

    /// Names are stored in their printed form, so that a name copied from a report matches.
    fn identify(&self, test: &Test) -> TestId {
        TestId::new(&test.file, printable((self.naming)(&test.name).trim()).as_ref())
    }

    fn result(&mut self, test: Test) {
        let id = self.identify(&test);
        self.running.take_if(|running| *running == id);
        self.unfinished = self.unfinished.saturating_sub(1);
        let RunnerReport { cases, tests, skipped, .. } = &mut self.report;
        cases.retried(id.clone(), test.retries.into());
        let count = match test.status {
            Status::Passed => {
                cases.pass(id);
                tests
            }
            Status::Failed => {
                cases.fail(id, Some(&without_stack(&test.message)));
                tests
            }
            Status::Skipped => skipped,
        };
        *count.get_or_insert(0) += u64::from(!test.parent);
    }
}

impl Problem {
    /// A one-line summary: the file, and `telling` or else the first line of the message.
    fn line(&self, telling: Option<String>) -> String {
        let message = without_stack(&self.message);
        let first = || message.lines().find(|line| !line.trim().is_empty()).map(clipped);
        let why = telling.or_else(first).unwrap_or_else(|| "it failed".into());
        if self.file.is_empty() { why } else { format!("{}: {why}", clipped(&self.file)) }
    }
}
