//! RSpec.

use super::{Ending, ParseState, Parser, Runner, SHUFFLES, names, parser, project_file, seed};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Call, Extras};
use crate::runner::messages::Messages;
use crate::runner::plugins::{self, PluginOptions};
use crate::runner::report::RunnerReport;
use crate::runner::runs::Runs;
use crate::runner::scan::{clipped, count, leading, literal, numbered};

pub static RSPEC: Runner = Runner {
    name: "rspec",
    parser: parser::<Output>,
    invoked: |program, _| program == "rspec",
    abilities: |_| SHUFFLES,
    may_filter,
    arrange,
    ..Runner::USUAL
};

/// `--example` overrides the project's exclusions, and the project's own `--example` overrides ours.
fn may_filter(call: &Call, extras: &Extras) -> bool {
    let files = [".rspec", "spec/spec_helper.rb", "spec/rails_helper.rb"];
    let settings = files.map(|file| project_file(extras, file)).concat();
    let excludes = call.has(&["-t", "--tag"])
        || ["--tag", "_excluding"].iter().any(|it| settings.contains(it));
    !call.has(&["-e", "--example", "-E", "--example-matches"]) && (call.takes_plugins || !excludes)
}

fn arrange(call: &mut Call, extras: &Extras) {
    call.push(extras.args);
    let pinned = call.has(&["--seed"]) || call.args().any(|arg| arg.contains("rand:"));
    // `--seed` also turns random order on, so it is for suites that have that anyway.
    if let Some(seed) = seed(extras).filter(|_| !pinned)
        && (extras.shuffle || runs_in_random_order(call, extras))
    {
        call.push(["--seed", &seed.to_string()]);
    }
    let Some(names) = extras.only.map(names) else { return };
    if call.takes_plugins {
        PluginOptions {
            only: Some(names.into_iter().map(literal).collect()),
            ..PluginOptions::default()
        }
        .give(call);
        call.push(["--require", &plugins::path(extras, plugins::RSPEC)]);
    } else {
        call.push(names.into_iter().map(|name| format!("--example={name}")));
    }
}

fn runs_in_random_order(call: &Call, extras: &Extras) -> bool {
    if call.has(&["--order"]) {
        return call.args().any(|arg| arg.trim_start_matches("--order=").starts_with("rand"));
    }
    let settings =
        project_file(extras, ".rspec") + "\n" + &project_file(extras, "spec/spec_helper.rb");
    // The helper that RSpec generates has the setting inside a block comment.
    let mut commented = false;
    settings.lines().any(|line| {
        commented = line.starts_with("=begin") || commented && !line.starts_with("=end");
        let code = line.split('#').next().unwrap_or_default();
        !commented && (code.contains("--order") || code.contains(".order")) && code.contains("rand")
    })
}

#[derive(Default)]
struct Output {
    state: ParseState,
    messages: Messages,
    after_time: bool,
    load_error: Option<String>,
    /// Results printed since the latest summary.
    marks: u64,
    in_details: bool,
    runs: Runs,
}

/// The test in `rspec ./spec/cart_spec.rb:5 # cart rounds`.
fn rerun_line(line: &str) -> Option<TestId> {
    let (place, name) = line.strip_prefix("rspec ")?.split_once(" # ")?;
    let file = place.trim_matches(['\'', '"']).split([':', '[']).next()?;
    Some(TestId::new(file.trim_start_matches("./"), name))
}

impl Output {
    /// `5 examples, 1 failure, 2 pending`
    fn summary(&mut self, line: &str) {
        let pending = count(line, &["pending"]);
        let tests = count(line, &["example"]).saturating_sub(pending);
        let red = count(line, &["failure", "error"]) > 0;
        let load_error = self.load_error.take().filter(|_| red);
        let counted = RunnerReport::counted(Cases::default(), tests, pending);
        self.runs
            .follow(RunnerReport { red, load_error, ..counted }, std::mem::take(&mut self.marks));
        (self.state, self.in_details) = (ParseState::Ended, false);
    }
}

impl Parser for Output {
    fn line(&mut self, _: Stream, line: &str) {
        if std::mem::take(&mut self.after_time) && line.contains(" example") {
            self.summary(line);
        } else if line.starts_with("Finished in ") {
            self.after_time = line.contains("(files took ");
            self.messages.about(None);
        } else if line.starts_with("An error occurred while loading ")
            || line.starts_with("While loading ")
        {
            self.load_error = Some(clipped(line));
        } else if let Some(report) = self.runs.latest()
            && let Some(test) = rerun_line(line)
        {
            report.cases.fail(test, None);
        } else if let Some(name) = numbered(line) {
            self.messages.about(Some(name));
        } else if let Some(code) = line.strip_prefix("     Failure/Error:") {
            self.messages.offer(0, code);
        } else if line == "Failures:" {
            self.in_details = true;
        } else if !self.in_details && line != "Failed examples:" {
            // The documentation format gives each example an indented line.
            self.marks += leading(line, ".F*") + u64::from(line.starts_with("  "));
        }
    }

    fn state(&self) -> ParseState {
        self.state
    }

    fn finish(self: Box<Self>, ending: Ending) -> RunnerReport {
        let mut report = self.runs.one_per_start(ending).total(None);
        self.messages.explain(&mut report.cases);
        report
    }
}
