//! `bazel test`, which reports on each target.

use super::{Ending, ParseState, Parser, Runner, parser};
use crate::model::{Stream, TestId};
use crate::runner::command::{Call, Extras};
use crate::runner::report::RunnerReport;
use crate::runner::scan::{clipped, number};

const UNCACHED: &str = "--nocache_test_results";

pub static BAZEL: Runner = Runner {
    name: "bazel",
    parser: parser::<Output>,
    invoked: |program, args| matches!(program, "bazel" | "bazelisk") && args.contains(&"test"),
    // A target that is named runs even if it is tagged `manual`.
    may_filter: |call, extras| call.is_direct && extras.vetted,
    arrange,
    ..Runner::USUAL
};

fn arrange(call: &mut Call, extras: &Extras) {
    call.merge(extras.args);
    call.put_before("--", [UNCACHED]);
    if let Some(tests) = extras.only {
        call.remove_where(|arg| {
            arg.trim_start_matches('-').starts_with("//")
                || arg.starts_with(':')
                || arg.ends_with("...")
        });
        call.push(tests.iter().map(|test| &*test.name));
    }
}

#[derive(Default)]
struct Output {
    report: RunnerReport,
}

impl Output {
    /// `//shop:cart_test    (cached) PASSED in 0.1s`
    fn target(&mut self, line: &str) -> Option<()> {
        let (label, status) = line.split_once(' ').filter(|(label, _)| label.contains("//"))?;
        let (report, test, status) = (&mut self.report, TestId::named(label), status.trim_start());
        // With `--runs_per_test`, `(2/3 cached)`.
        let cached = status.split_once("cached) ").filter(|_| status.starts_with('('));
        report.replayed |= cached.is_some();
        match cached.map_or(status, |(_, status)| status).split([' ', ',']).next()? {
            "FAILED" if status.contains("TO BUILD") => report.build_error = Some(clipped(line)),
            "PASSED" => report.cases.pass(test),
            "FLAKY" => {
                let failed = status.split_once("failed in ").and_then(|(_, rest)| number(rest));
                report.cases.retried(test.clone(), failed.map_or(1, |(times, _)| times));
                report.cases.pass(test);
            }
            word @ ("FAILED" | "TIMEOUT") => report.cases.fail(test, Some(word)),
            _ => {}
        }
        Some(())
    }
}

impl Parser for Output {
    fn line(&mut self, _: Stream, line: &str) {
        if line.starts_with(['/', '@']) {
            self.target(line);
        } else if let Some((executed, rest)) = line.strip_prefix("Executed ").and_then(number)
            && rest.starts_with(" out of ")
            && rest.contains(" test")
        {
            *self.report.tests.get_or_insert(0) += executed;
        }
    }

    fn state(&self) -> ParseState {
        if self.report.tests.is_some() { ParseState::Ended } else { ParseState::Unseen }
    }

    fn finish(self: Box<Self>, _: Ending) -> RunnerReport {
        let Self { mut report } = *self;
        if report.replayed && report.cases.failed.is_empty() {
            report.cut_short = Some(format!("bazel replayed cached results; give it {UNCACHED}"));
        }
        RunnerReport { hid_output: true, ..report }
    }
}
