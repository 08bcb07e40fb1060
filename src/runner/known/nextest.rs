//! `cargo nextest run`.

use std::collections::BTreeMap;

use super::cargo::{CARGO, subcommand};
use super::{Ending, ParseState, Parser, Runner, names, parser};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Call, Extras};
use crate::runner::messages::Messages;
use crate::runner::report::RunnerReport;
use crate::runner::runs::Runs;
use crate::runner::scan::{count, number};

pub static NEXTEST: Runner = Runner {
    name: "nextest",
    aliases: &["cargo-nextest"],
    parser: parser::<Output>,
    invoked: |program, args| {
        matches!(program, "cargo" | "cargo-nextest") && subcommand(args) == Some("nextest")
    },
    arrange,
    compiles: true,
    wraps: Some("cargo"),
    ..Runner::USUAL
};

const FILTERSETS: [&str; 3] = ["-E", "--filterset", "--filter-expr"];

fn arrange(call: &mut Call, extras: &Extras) {
    call.merge(extras.args);
    if extras.show_output {
        if !call.has(&["--no-capture", "--nocapture"]) {
            call.remove_option(&["--success-output"]);
            call.put_before("--", ["--success-output=immediate"]);
        }
        call.shows_output = Some(true);
    }
    if let Some(tests) = extras.only {
        let exactly = |name: &&str| {
            let escaped = name.replace('\\', r"\\").replace(')', r"\)").replace(',', r"\,");
            format!("test(={escaped})")
        };
        let filter: Vec<String> = names(tests).iter().map(exactly).collect();
        let mut filter = filter.join(" | ");
        if let own @ [_, ..] = &call.values(&FILTERSETS)[..] {
            filter = format!("(({})) & ({filter})", own.join(") | ("));
        }
        call.remove_option(&FILTERSETS);
        call.put_before("--", ["-E", &filter]);
    }
}

#[derive(Default)]
struct Output {
    state: ParseState,
    planned: u64,
    cases: Cases,
    /// The tests that have failed and not passed since, with the number of their latest try.
    failing: BTreeMap<TestId, u64>,
    messages: Messages,
    after_panic: bool,
    slow: Option<TestId>,
    uncaptured: bool,
    /// How many tests a stress run skips, once its first iteration has ended.
    skipped_in_stress: Option<u64>,
    runs: Runs,
}

/// The status and the rest of `        PASS [   0.008s] (1/3) shop tests::adds`. A test's own
/// output may be aligned like that by chance, but then has no time in its brackets.
fn status_line(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.split_once(" [")?;
    let aligned = status.len() == 12 || (status.len() > 12 && status.starts_with("TRY "));
    let (time, rest) = rest.split_once("] ")?;
    let time = time.trim_start_matches(['>', ' ']);
    let is_time = time.is_empty() || (number(time).is_some() && time.ends_with('s'));
    (aligned && is_time).then_some((status.trim_start(), rest))
}

impl Output {
    fn status(&mut self, status: &str, rest: &str) -> Option<()> {
        let iteration = rest.strip_prefix('[').and_then(|rest| rest.split_once("] "));
        let rest = iteration.map_or(rest, |(_, rest)| rest);
        let (place, rest) = match rest.strip_prefix('(') {
            Some(rest) => rest.split_once(") ")?,
            None => ("", rest),
        };
        if place.split_once('/').is_some_and(|(_, of)| of.parse() != Ok(self.planned)) {
            return None;
        }
        let (binary, name) = rest.trim().split_once(' ')?;
        let test = TestId::new(binary, name.trim_start());
        let (attempt, status) = status.strip_prefix("TRY ").and_then(number).unwrap_or((1, status));
        self.uncaptured |= status == "START";
        match status.trim_start().split(' ').next()? {
            "SLOW" | "START" | "TERMINATING" | "TRMNTG" => self.slow = Some(test),
            "SKIP" | "SETUP" | "RETRY" | "DELAY" => {}
            "PASS" | "LEAK" | "TIMEOUT-PASS" | "TMPASS" | "SLOW+TMPASS" => {
                self.slow.take_if(|slow| *slow == test);
                self.messages.about(None);
                self.failing.remove(&test);
                self.cases.retried(test.clone(), attempt.saturating_sub(1));
                if self.skipped_in_stress.is_none() {
                    self.cases.pass(test);
                }
            }
            word if word.starts_with(char::is_uppercase) && self.failing.len() < 10_000 => {
                self.slow.take_if(|slow| *slow == test);
                self.messages.about(Some(&test.name));
                self.messages.offer(0, word);
                self.failing.insert(test, attempt);
            }
            _ => {}
        }
        Some(())
    }

    /// Records the tests that are still failing as failed, once no more retries can come.
    fn settle(&mut self) {
        for (test, attempt) in std::mem::take(&mut self.failing) {
            self.cases.retried(test.clone(), attempt.saturating_sub(1));
            self.cases.fail(test, None);
        }
    }

    fn take_cases(&mut self) -> Cases {
        self.settle();
        let mut cases = std::mem::take(&mut self.cases);
        if self.skipped_in_stress.is_some() {
            cases.merge_mentions();
        }
        self.messages.explain(&mut cases);
        cases
    }

    /// `2/7 tests run: 1 passed, 1 failed, 0 skipped`, or `2/3 stress run iterations: 1 passed`
    fn summary(&mut self, summary: &str) -> Option<()> {
        let (ran, rest) = number(summary)?;
        let planned = rest.strip_prefix('/').and_then(number).map_or(ran, |(planned, _)| planned);
        let stress = self.skipped_in_stress.filter(|_| rest.contains(" stress run "));
        let counts =
            rest.split_once(": ").filter(|_| stress.is_some() || planned == self.planned)?.1;
        let mut cases = self.take_cases();
        // Below `--status-level retry`, only the summary mentions retries.
        if cases.retries.is_empty() {
            cases.retried(TestId::suite(), count(counts, &["flaky"]));
        }
        let report = match stress {
            Some(skipped) => RunnerReport::counted(cases, self.planned, skipped),
            None => RunnerReport::counted(cases, ran, count(counts, &["skipped"])),
        };
        let red = count(counts, &["passed"]) < planned;
        self.runs.replace(RunnerReport { red, ..report });
        self.runs.close();
        (self.state, self.skipped_in_stress) = (ParseState::Ended, None);
        Some(())
    }
}

impl Parser for Output {
    fn line(&mut self, _: Stream, line: &str) {
        if self.state != ParseState::Running {
            if let Some((planned, rest)) = line.strip_prefix("    Starting ").and_then(number)
                && rest.contains(" across ")
            {
                (self.state, self.planned) = (ParseState::Running, planned);
            }
            return;
        }
        match status_line(line) {
            Some(("Summary", summary)) => _ = self.summary(summary),
            Some(("Stress test", counts)) => {
                self.settle();
                self.skipped_in_stress = Some(count(counts, &["skipped"]));
            }
            Some((status, rest)) => _ = self.status(status, rest),
            None if self.after_panic || line.starts_with("    Error: ") => {
                self.messages.offer(1, line);
            }
            None => {}
        }
        self.after_panic = line.contains("' ") && line.contains(" panicked at ");
    }

    fn state(&self) -> ParseState {
        self.state
    }

    fn relayed(&self) -> Option<&'static str> {
        self.uncaptured.then_some(CARGO.name)
    }

    fn running(&self, _: &str) -> Option<TestId> {
        self.slow.clone()
    }

    fn finish(mut self: Box<Self>, _: Ending) -> RunnerReport {
        let open = (self.state == ParseState::Running)
            .then(|| RunnerReport::unfinished(self.take_cases()));
        RunnerReport { hid_output: true, ..self.runs.total(open) }
    }
}
