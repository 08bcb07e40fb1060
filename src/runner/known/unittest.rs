//! Python's unittest, and what is built on its text runner.

use super::{Ending, NARROWS, ParseState, Parser, Runner, names, parser};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Abilities, Call, Extras};
use crate::runner::report::RunnerReport;
use crate::runner::runs::Runs;
use crate::runner::scan::{clipped, leading, number};

pub static UNITTEST: Runner = Runner {
    name: "unittest",
    parser: parser::<Output>,
    invoked: |program, _| program == "unittest",
    abilities: |call| Abilities { order: takes_names(call), declared: call.is_direct, ..NARROWS },
    // unittest runs the union of all `-k` patterns.
    may_filter: |call, extras| extras.vetted || call.is_direct && !call.has(&["-k"]),
    arrange,
    ..Runner::USUAL
};

/// Whether the call takes test names. Discovery does not, and may import modules that names would
/// not reach.
fn takes_names(call: &Call) -> bool {
    call.is_direct && !call.has(&["discover", "-s", "-t", "-p", "--start-directory"])
}

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    if call.has(&["-b", "--buffer"]) {
        call.shows_output = Some(false);
    }
    // unittest has only one order, but `-v` makes it name the tests that pass.
    if extras.conditions.order().is_some() {
        call.push(["-v"]);
    }
    let Some(names) = extras.only.map(names) else { return };
    call.remove_option(&["-k"]);
    // A name overrides the modules that the command names, and `load_tests`.
    if extras.vetted && takes_names(call) && names.iter().all(|name| name.matches('.').count() >= 2)
    {
        call.remove_operands(|_| true);
        call.push(names);
    } else {
        call.push(names.into_iter().flat_map(|name| ["-k".into(), format!("*{name}")]));
    }
}

#[derive(Default)]
struct Output {
    state: ParseState,
    cases: Cases,
    /// With `-v`, the test whose name has been printed and not yet its result.
    started: Option<TestId>,
    after_rule: bool,
    in_traceback: bool,
    in_failure: bool,
    load_error: Option<String>,
    ran: Option<u64>,
    /// Results printed since the latest summary.
    marks: u64,
    in_details: bool,
    runs: Runs,
}

/// The test in `test_adds (test_cart.Cart.test_adds)`. Before Python 3.11 the parentheses hold
/// only the class.
fn identify(text: &str) -> Option<TestId> {
    let (method, rest) = text.split_once(" (")?;
    let path = rest.split_once(')')?.0;
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
    let hooks = ["setUpClass", "tearDownClass", "setUpModule", "tearDownModule"];
    if method.is_empty() || !is_name(method) || !is_name(path) || hooks.contains(&method) {
        return None;
    }
    let is_whole = path.strip_suffix(method).is_some_and(|class| class.ends_with('.'));
    Some(TestId::named(&if is_whole { path.to_owned() } else { format!("{path}.{method}") }))
}

impl Output {
    fn failure(&mut self, heading: &str) {
        self.state.hint();
        (self.in_details, self.in_failure) = (true, false);
        if heading.contains("(unittest.loader._FailedTest") {
            self.load_error = Some(clipped(heading));
        } else if let Some(test) = identify(heading) {
            self.cases.fail(test, None);
            self.in_failure = true;
        }
    }

    fn progress(&mut self, line: &str) {
        if !self.in_details {
            self.marks += leading(line, ".FEsxu") + u64::from(line.contains(" ..."));
        }
        if line.starts_with("test")
            && let Some(test) = identify(line)
        {
            if line.contains(" ... ") && test.name.matches('.').count() >= 2 {
                self.state.hint();
            }
            self.started = Some(test);
        }
        if self.started.is_none() {
            return;
        }
        let result = line.rsplit(" ... ").next().unwrap_or(line);
        let passed = matches!(result, "ok" | "expected failure");
        let over = passed || matches!(result, "FAIL" | "ERROR") || result.starts_with("skipped ");
        if let Some(test) = self.started.take_if(|_| over).filter(|_| passed) {
            self.cases.pass(test);
        }
    }

    /// `OK (skipped=1)` or `FAILED (failures=2, errors=1)`.
    fn end(&mut self, ran: u64, verdict: &str) {
        let skipped = verdict.split_once("skipped=").and_then(|(_, rest)| number(rest));
        let skipped = skipped.map_or(0, |(skipped, _)| skipped);
        let mut cases = std::mem::take(&mut self.cases);
        cases.merge_mentions();
        let tests = ran.saturating_sub(skipped).max(cases.len());
        let report = RunnerReport {
            red: verdict.starts_with("FAILED"),
            load_error: self.load_error.take(),
            ..RunnerReport::counted(cases, tests, skipped)
        };
        self.runs.follow(report, std::mem::take(&mut self.marks));
        (self.state, self.in_details, self.in_failure) = (ParseState::Ended, false, false);
    }
}

impl Parser for Output {
    fn line(&mut self, _: Stream, line: &str) {
        let after_rule = std::mem::replace(&mut self.after_rule, line.starts_with("=========="));
        if after_rule
            && let Some(("FAIL" | "ERROR" | "UNEXPECTED SUCCESS", rest)) = line.split_once(": ")
        {
            self.failure(rest);
        } else if let Some((ran, rest)) = line.strip_prefix("Ran ").and_then(number) {
            self.ran = (rest.starts_with(" test") && rest.contains(" in ")).then_some(ran);
        } else if let Some(ran) = self.ran
            && ["OK", "FAILED", "NO TESTS RAN"].iter().any(|verdict| line.starts_with(verdict))
        {
            self.ran = None;
            self.end(ran, line);
        } else if !self.in_failure {
            self.progress(line);
        } else if !line.starts_with(' ') {
            if self.in_traceback {
                self.cases.explain(line);
            }
            self.in_traceback = line.starts_with("Traceback (");
        }
    }

    fn state(&self) -> ParseState {
        self.state
    }

    fn running(&self, unfinished_line: &str) -> Option<TestId> {
        identify(unfinished_line).or_else(|| self.started.clone())
    }

    fn finish(self: Box<Self>, ending: Ending) -> RunnerReport {
        let open =
            (self.state != ParseState::Ended).then_some(RunnerReport::unfinished(self.cases));
        self.runs.one_per_start(ending).total(open)
    }
}
