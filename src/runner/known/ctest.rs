//! CMake's CTest.

use std::collections::BTreeMap;

use super::{Ending, ParseState, Parser, Runner, names, parser};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Call, Extras};
use crate::runner::report::RunnerReport;
use crate::runner::runs::Runs;
use crate::runner::scan::{any_of, clipped, number};

pub static CTEST: Runner = Runner {
    name: "ctest",
    parser: parser::<Output>,
    invoked: |program, _| program == "ctest",
    // Our `-R` replaces the project's own.
    may_filter: |call, extras| extras.vetted || !call.has(&["-R", "--tests-regex", "--preset"]),
    arrange,
    ..Runner::USUAL
};

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    if extras.show_output {
        // With `--verbose`, this flag would print a failing test's output twice.
        call.remove_switch("--output-on-failure");
        call.push(["--verbose"]);
        call.shows_output = Some(true);
    }
    if let Some(tests) = extras.only {
        call.remove_option(&["-R", "--tests-regex"]);
        call.push(["-R", &any_of(names(tests))]);
    }
}

struct Test {
    name: String,
    /// What the latest try ended in, such as `Passed` or `Timeout`.
    status: Option<String>,
    retries: u64,
}

#[derive(Default)]
struct Output {
    state: ParseState,
    /// The tests, by CTest's number. A result counts only for a test that CTest has started.
    tests: BTreeMap<u64, Test>,
    name_bytes: usize,
    build_error: Option<String>,
    verbose: bool,
    /// With nothing to run CTest says so on stderr, which may be read before its first line.
    known_empty: bool,
    runs: Runs,
}

impl Output {
    /// `    Start 2: rounds`
    fn start(&mut self, text: &str) -> Option<()> {
        let (id, name) = number(text.strip_prefix("Start ")?.trim_start())?;
        let name = name.strip_prefix(": ")?;
        if let Some(test) = self.tests.get_mut(&id) {
            test.retries += u64::from(test.status.take().is_some_and(|status| status != "Passed"));
        } else if self.name_bytes < 8 << 20 {
            self.name_bytes += name.len() + 128;
            self.tests.insert(id, Test { name: name.into(), status: None, retries: 0 });
        }
        Some(())
    }

    /// `2/3 Test #2: rounds .......***Failed    0.00 sec`
    fn result(&mut self, text: &str) -> Option<()> {
        let text = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '/' || c == ' ');
        let (id, rest) = number(text.strip_prefix("Test")?.trim_start().strip_prefix('#')?)?;
        let test = self.tests.get_mut(&id).filter(|test| test.status.is_none())?;
        let status = rest.strip_prefix(": ")?.strip_prefix(&test.name)?;
        let status = status.trim_start_matches([' ', '.', '*']);
        let timed = status.strip_suffix(" sec").and_then(|rest| rest.rsplit_once(' '));
        test.status = Some(clipped(timed.map_or(status, |(status, _)| status)));
        Some(())
    }

    fn end(&mut self) {
        let report = self.report();
        self.runs.replace(report);
        self.runs.close();
        self.state = ParseState::Ended;
    }

    fn report(&mut self) -> RunnerReport {
        let (mut cases, mut skipped, mut red) = (Cases::default(), 0, false);
        for Test { name, status, retries } in std::mem::take(&mut self.tests).into_values() {
            let test = TestId::named(&name);
            cases.retried(test.clone(), retries);
            match status.as_deref() {
                None => {}
                Some("Passed") => cases.pass(test),
                Some("Skipped" | "Not Run (Disabled)") => skipped += 1,
                Some("Not Run") => red = true,
                why => cases.fail(test, why),
            }
        }
        let tests = cases.len();
        RunnerReport { red, ..RunnerReport::counted(cases, tests, skipped) }
    }
}

impl Parser for Output {
    fn line(&mut self, _: Stream, line: &str) {
        let text = line.trim_start();
        if line.starts_with("Test project /") {
            if !std::mem::take(&mut self.known_empty) {
                self.state = ParseState::Running;
            }
        } else if line == "No tests were found!!!" {
            self.known_empty = self.state != ParseState::Running;
            self.end();
        } else if self.state != ParseState::Running {
            // Outside a run, no other line comes from CTest.
        } else if line.starts_with("Could not find executable ") {
            self.build_error = Some(clipped(line));
        } else if line.starts_with("Total Test time") {
            self.end();
        } else if self.start(text).or_else(|| self.result(text)).is_none() {
            self.verbose |= line == "Constructing a list of tests";
        }
    }

    fn state(&self) -> ParseState {
        self.state
    }

    fn running(&self, _: &str) -> Option<TestId> {
        let mut unfinished = self.tests.values().filter(|test| test.status.is_none());
        let only = unfinished.next().filter(|_| unfinished.next().is_none())?;
        Some(TestId::named(&only.name))
    }

    fn finish(mut self: Box<Self>, _: Ending) -> RunnerReport {
        let open = (self.state == ParseState::Running)
            .then(|| RunnerReport::unfinished(self.report().cases));
        let report = self.runs.total(open);
        RunnerReport { build_error: self.build_error, hid_output: !self.verbose, ..report }
    }
}
