//! Perl's `prove`, which runs TAP scripts and reports on each file.

use std::collections::HashSet;

use super::{Ending, NARROWS, ParseState, Parser, Runner, TAP, names, parser};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Abilities, Call, Extras};
use crate::runner::diagnostics::{is_compile_error, is_import_error};
use crate::runner::report::RunnerReport;
use crate::runner::scan::{clipped, number};

pub static PROVE: Runner = Runner {
    name: "prove",
    parser: parser::<Output>,
    invoked: |program, _| program == "prove",
    abilities: |call| Abilities { order: call.is_direct, ..NARROWS },
    // prove runs any file that we name, even one that the project's own command leaves out.
    may_filter: |call, extras| extras.vetted && !call.has(&["::"]),
    arrange,
    wraps: Some("tap"),
    ..Runner::USUAL
};

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    if extras.show_output {
        // prove refuses to be both quiet and verbose.
        let is_quiet = call.args().take_while(|arg| *arg != "::").any(|arg| {
            matches!(arg, "--quiet" | "--QUIET") || (is_switch(arg) && arg.contains(['q', 'Q']))
        });
        if !is_quiet {
            call.put_before("::", ["-v"]);
        }
        call.shows_output = Some(!is_quiet);
    }
    if let Some(tests) = extras.only {
        call.remove_operands(is_switch);
        call.push(names(tests));
    }
}

fn is_switch(arg: &str) -> bool {
    arg.strip_prefix('-').is_some_and(|rest| rest.chars().all(|letter| "lbrvqQw".contains(letter)))
}

#[derive(Default)]
struct Output {
    started: Cases,
    in_summary: bool,
    /// The latest file in the summary, and whether it failed before its first test.
    file: Option<(String, bool)>,
    troubled: HashSet<String>,
    /// A file that ran no test. The summary does not say whether it died or did not compile.
    file_without_tests: Option<String>,
    failed_to_load: bool,
    report: RunnerReport,
}

/// The number after `label` in a line of the summary.
fn field(line: &str, label: &str) -> Option<u64> {
    Some(number(line.rsplit_once(label)?.1)?.0)
}

impl Output {
    /// `t/cart.t (Wstat: 256 (exited 1) Tests: 3 Failed: 1)`, and the lines under it.
    fn summary_line(&mut self, line: &str) {
        if let Some((file, rest)) = line.split_once(" (Wstat: ") {
            let file = file.trim_end();
            let exited = !rest.starts_with('0') && !rest.contains("Signal");
            if field(rest, "Failed: ") > Some(0) {
                self.report.cases.fail(TestId::named(file), None);
            }
            // A file is also listed for a TODO test that passed.
            if !(rest.starts_with('0') && rest.ends_with(" 0)")) && self.troubled.len() < 4096 {
                self.troubled.insert(clipped(file));
            }
            self.file = Some((clipped(file), exited && field(rest, "Tests: ") == Some(0)));
        } else if let Some(why) = line.strip_prefix("  Parse errors: ")
            && let Some((file, file_without_tests)) = self.file.take()
        {
            self.report.cut_short = Some(format!("{file}: {why}"));
            if file_without_tests {
                self.file_without_tests.clone_from(&self.report.cut_short);
            }
            self.started.passed.retain(|test| *test.name != *file);
        }
    }
}

impl Parser for Output {
    fn line(&mut self, stream: Stream, line: &str) {
        self.failed_to_load |= line.starts_with("BEGIN failed--compilation aborted")
            || line.ends_with(" aborted due to compilation errors.")
            || is_compile_error(line)
            || is_import_error(line);
        if stream == Stream::Stderr {
            return;
        }
        if line.starts_with("Files=") && line.contains(" wallclock secs") {
            *self.report.tests.get_or_insert(0) += field(line, "Tests=").unwrap_or(0);
            self.in_summary = false;
        } else if line == "Test Summary Report" {
            self.in_summary = true;
        } else if line == "Result: FAIL" {
            self.report.red |= self.report.tests.is_some();
        } else if self.in_summary {
            self.summary_line(line);
        } else if let Some((file, rest)) = line.split_once(' ')
            && rest.starts_with("..")
            && file.contains('.')
            && !rest.contains("skipped: ")
        {
            self.started.pass(TestId::named(file));
        }
    }

    fn state(&self) -> ParseState {
        if self.report.tests.is_some() { ParseState::Ended } else { ParseState::Unseen }
    }

    fn relayed(&self) -> Option<&'static str> {
        Some(TAP.name)
    }

    fn finish(mut self: Box<Self>, _: Ending) -> RunnerReport {
        self.started.passed.retain(|test| !self.troubled.contains(&*test.name));
        let names_all = self.started.len() > 0;
        self.report.cases.append(self.started);
        let load_error = self.file_without_tests.filter(|_| self.failed_to_load);
        RunnerReport { skipped: Some(0), names_all, load_error, hid_output: true, ..self.report }
    }
}
