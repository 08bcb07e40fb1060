//! Node's own test runner, with its TAP and spec reporters.

use super::tap::{Directive, Point};
use super::{Ending, ParseState, Parser, Runner, TAP, names, parser};
use crate::model::{Stream, TestId};
use crate::runner::cases::Cases;
use crate::runner::command::{Call, Extras};
use crate::runner::diagnostics::{is_compile_error, is_import_error};
use crate::runner::messages::Messages;
use crate::runner::plugins;
use crate::runner::report::RunnerReport;
use crate::runner::scan::{any_of, clipped, indented, without_time};

pub static NODE: Runner = Runner {
    name: "node",
    aliases: &["node-test", "node:test"],
    parser: parser::<Output>,
    invoked: |program, args| matches!(program, "node" | "tsx") && args.contains(&"--test"),
    // Node runs the union of all patterns, and the project's own may select by the title of a
    // suite.
    may_filter: |call, _| !call.has(&["--test-name-pattern"]),
    arrange,
    wraps: Some("tap"),
    ..Runner::USUAL
};

/// Whatever follows a file is taken for another file, so options go first.
fn arrange(call: &mut Call, extras: &Extras) {
    if extras.args.first().is_some_and(|arg| arg.starts_with('-')) {
        call.put_after("--test", extras.args);
    } else {
        call.push(extras.args);
    }
    if let Some(tests) = extras.only {
        call.put_after("--test", [format!("--test-name-pattern={}", any_of(names(tests)))]);
    }
    let reports_unseen =
        std::env::var("NODE_OPTIONS").is_ok_and(|it| it.contains("--test-reporter"));
    if call.reads_events && !reports_unseen {
        // Reporters and destinations are paired in order, and a lone reporter writes to stdout.
        let own = match (call.has(&["--test-reporter"]), call.has(&["--test-reporter-destination"]))
        {
            (false, _) => &["--test-reporter=spec", "--test-reporter-destination=stdout"][..],
            (true, false) => &["--test-reporter-destination=stdout"],
            (true, true) => &[],
        };
        let ours = format!("--test-reporter={}", plugins::path(extras, plugins::NODE));
        call.put_after("--test", [&ours, "--test-reporter-destination=stdout"].iter().chain(own));
        call.events = Some(str::to_owned);
    }
}

/// A result whose details may still follow.
struct Pending {
    point: Point,
    is_parent: bool,
    is_suite: bool,
    /// The test failed only because a subtest did.
    is_blameless: bool,
    is_file: bool,
}

#[derive(Default)]
struct Output {
    state: ParseState,
    cases: Cases,
    tests: u64,
    skipped: u64,
    red: bool,
    pending: Option<Pending>,
    latest_indent: usize,
    /// The indent of the YAML block that is being read.
    yaml: Option<usize>,
    messages: Messages,
    wants_message: bool,
    /// Whether the spec reporter is listing the failures again, after the totals.
    in_recap: bool,
    /// Whether the latest line gave the place of such a failure.
    after_place: bool,
    /// The compile or import error that the running file printed.
    complaint: Option<String>,
    load_error: Option<String>,
    crash: Option<String>,
    silent_file: Option<String>,
}

/// Whether `name` is a file. Node reports a file that has no tests, or fails to report them.
fn is_file(name: &str, did_not_load: bool) -> bool {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    let is_path = ["/", "test", "spec"].iter().any(|part| name.contains(part));
    matches!(extension, Some("js" | "mjs" | "cjs" | "ts" | "mts" | "cts"))
        && (did_not_load || name.starts_with('/') || !name.contains(' ') && is_path)
}

const MARKS: [&str; 5] = ["✔ ", "✖ ", "﹣ ", "⚠ ", "▶ "];

/// `✖ rounds (1.33ms) # TODO`
fn spec_point(text: &str) -> Option<Point> {
    let (mark, rest) = MARKS.iter().find_map(|&mark| Some((mark, text.strip_prefix(mark)?)))?;
    let remarked = rest.rfind("ms) # ").filter(|_| without_time(rest).is_none());
    let name = without_time(remarked.map_or(rest, |at| &rest[..at + 3]))?;
    let directive = match mark {
        "﹣ " => Some(Directive::Skip),
        _ => remarked.map(|_| Directive::Todo),
    };
    Some(Point { ok: !matches!(mark, "✖ " | "⚠ "), number: None, name: name.into(), directive })
}

impl Output {
    fn result(&mut self, indent: usize, point: Point, is_spec: bool) {
        self.settle();
        let is_parent = std::mem::replace(&mut self.latest_indent, indent) > indent;
        let did_not_load = !point.ok && self.complaint.is_some();
        let is_file = indent == 0 && !is_parent && is_file(&point.name, did_not_load);
        self.messages.about(Some(&*point.name).filter(|_| !point.ok));
        // The spec reporter does not say why a parent failed.
        let is_blameless = is_parent && is_spec;
        self.pending = Some(Pending { point, is_parent, is_suite: false, is_blameless, is_file });
        if is_file {
            self.settle();
        }
        self.complaint = None;
    }

    fn settle(&mut self) {
        let Some(Pending { point, is_parent, is_suite, is_blameless, is_file }) =
            self.pending.take()
        else {
            return;
        };
        let failed = !point.ok && point.directive.is_none();
        self.red |= failed;
        let is_leaf = !is_parent && !is_suite;
        if is_file {
            let file = clipped(&point.name);
            match self.complaint.take() {
                _ if !failed => self.silent_file = Some(format!("{file} reported no tests")),
                Some(line) => self.load_error = Some(line),
                None => self.crash = Some(format!("{file} died")),
            }
        } else if point.directive == Some(Directive::Skip) || point.ok && point.directive.is_some()
        {
            self.skipped += u64::from(is_leaf);
        } else if !is_suite {
            self.tests += u64::from(is_leaf);
            if !failed {
                self.cases.pass(TestId::named(&point.name));
            } else if !is_blameless {
                self.cases.fail(TestId::named(&point.name), None);
            }
        }
    }

    fn detail(&mut self, text: &str) {
        let Some(pending) = &mut self.pending else { return };
        pending.is_suite |= text == "type: 'suite'";
        pending.is_blameless |= text == "failureType: 'subtestsFailed'";
        match text.strip_prefix("error: ") {
            Some("|-") => self.wants_message = true,
            Some(message) => self.messages.offer(0, message.trim_matches(['\'', '"'])),
            None => {}
        }
    }
}

impl Parser for Output {
    fn line(&mut self, stream: Stream, line: &str) {
        if stream == Stream::Stderr {
            return;
        }
        let (indent, text) = indented(line);
        if std::mem::take(&mut self.wants_message) {
            self.messages.offer(0, text);
        }
        let after_place = std::mem::replace(&mut self.after_place, line.starts_with("test at "));
        // A result with no `test at` line above it starts the command's next run.
        self.in_recap &= after_place || !MARKS.iter().any(|mark| line.starts_with(mark));
        if let Some(block) = self.yaml {
            self.yaml = self.yaml.filter(|_| (indent, text) != (block, "..."));
            if indent == block {
                self.detail(text);
            }
        } else if text == "---" && self.pending.is_some() && indent == self.latest_indent + 2 {
            self.yaml = Some(indent);
        } else if line.starts_with("# duration_ms ") || line.starts_with("ℹ duration_ms ") {
            self.settle();
            self.state = ParseState::Ended;
        } else if line == "✖ failing tests:" {
            self.in_recap = true;
        } else if let Some(point) = spec_point(text) {
            self.wants_message = self.in_recap;
            if self.in_recap {
                self.messages.about(Some(&point.name));
            } else {
                self.result(indent, point, true);
            }
        } else if let Some(point) = Point::parse(text).filter(|point| point.number.is_some()) {
            self.result(indent, point, false);
        } else if self.complaint.is_none() && (is_compile_error(line) || is_import_error(line)) {
            self.complaint = Some(clipped(line.trim_start_matches('#')));
        }
    }

    fn state(&self) -> ParseState {
        self.state
    }

    fn relayed(&self) -> Option<&'static str> {
        Some(TAP.name)
    }

    fn finish(mut self: Box<Self>, _: Ending) -> RunnerReport {
        self.settle();
        self.messages.explain(&mut self.cases);
        // If other files have tests, a file that reported none is probably a helper.
        let silent = self.silent_file.filter(|_| self.tests + self.skipped == 0);
        RunnerReport {
            red: self.red,
            load_error: self.load_error,
            cut_short: self.crash.or(silent),
            ..RunnerReport::counted(self.cases, self.tests, self.skipped)
        }
    }
}
