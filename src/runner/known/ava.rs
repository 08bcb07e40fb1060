//! AVA. It has no plugin, so only its output is read.

use std::collections::VecDeque;

use super::{Ending, ParseState, Parser, Runner, parser};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::Abilities;
use crate::runner::report::RunnerReport;
use crate::runner::scan::{clipped, number, without_time};

pub static AVA: Runner = Runner {
    name: "ava",
    parser: parser::<Output>,
    abilities: |_| Abilities::default(),
    ..Runner::USUAL
};

const MOST_UNLISTED: usize = 10_000;

#[derive(Default)]
struct Output {
    report: RunnerReport,
    tests: u64,
    skipped: u64,
    /// Result lines of failed tests. Where the title ends is known only from the list of failures
    /// that AVA prints later.
    unlisted: VecDeque<String>,
    has_results: bool,
    /// Whether the latest run's results have ended, with the `─` line below them.
    below_rule: bool,
    has_ended: bool,
}

fn is_hook(title: &str) -> bool {
    let own = title.rsplit(" › ").next().unwrap_or(title);
    own.split_once(" hook").is_some_and(|(kind, _)| {
        matches!(kind.trim_end_matches(".always"), "before" | "after" | "beforeEach" | "afterEach")
    })
}

impl Output {
    fn result(&mut self, mark: &str, text: &str) {
        let RunnerReport { cases, cut_short, .. } = &mut self.report;
        let is_trouble = ["Exiting due to", "Timed out while", "Internal error"]
            .iter()
            .any(|words| text.starts_with(words))
            || number(text).is_some_and(|(_, rest)| rest.contains(" remaining in "))
            || text.contains(" exited with a non-zero exit code")
            || text.contains(" exited due to ");
        match (mark, text.strip_prefix("[fail]: ")) {
            ("✔", _) => {
                let title = text.strip_prefix("[expected fail] ").unwrap_or(text);
                cases.pass(TestId::named(without_time(title).unwrap_or(title)));
                self.tests += 1;
            }
            (_, None) if is_trouble => _ = cut_short.get_or_insert_with(|| clipped(text)),
            ("✘", None) => {}
            (_, failure) if self.unlisted.len() < MOST_UNLISTED => {
                self.unlisted.push_back(clipped(failure.unwrap_or(text)));
            }
            _ => cases.overflowed = true,
        }
    }

    /// Failures are listed in the order of their results.
    fn heading(&mut self, title: &str) {
        let Some(rest) = self.unlisted.front().and_then(|it| it.strip_prefix(&clipped(title)))
        else {
            return;
        };
        if !rest.is_empty() && !rest.starts_with(' ') {
            return;
        }
        if !is_hook(title) {
            self.report.cases.fail(TestId::named(title), Some(rest));
            self.tests += 1;
        }
        self.report.red = true;
        self.unlisted.pop_front();
    }
}

impl Parser for Output {
    fn line(&mut self, stream: Stream, line: &str) {
        let text = line.strip_prefix("  ").filter(|it| stream == Stream::Stdout && !it.is_empty());
        let Some(text) = text else { return };
        match text.split_once(' ') {
            Some((mark @ ("✔" | "✘" | "✖"), rest)) => {
                (self.has_results, self.below_rule) = (true, false);
                self.result(mark, rest);
            }
            Some(("-", rest)) if rest.starts_with("[skip] ") || rest.starts_with("[todo] ") => {
                self.skipped += 1;
            }
            _ if text == "─" && self.has_results => {
                (self.below_rule, self.has_ended) = (true, true)
            }
            _ if text.starts_with("Uncaught exception in ") => {
                self.report.load_error.get_or_insert_with(|| clipped(text));
            }
            _ if text.starts_with("Unhandled rejection in ") => self.report.red = true,
            _ if self.below_rule => self.heading(text),
            _ => {}
        }
    }

    fn state(&self) -> ParseState {
        if self.has_ended { ParseState::Ended } else { ParseState::Unseen }
    }

    fn finish(self: Box<Self>, _: Ending) -> RunnerReport {
        if !self.has_ended {
            return RunnerReport::unfinished(Cases::default());
        }
        let red = self.report.red || !self.unlisted.is_empty();
        RunnerReport { tests: Some(self.tests), skipped: Some(self.skipped), red, ..self.report }
    }
}
