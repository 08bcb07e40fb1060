//! Reads one pass's output as it arrives, and says what the pass showed.

use std::collections::BTreeMap;
use std::path::Path;

use regex::Regex;

use super::format::{EXIT, JUNIT, REGEX};
use super::known::Runner;
use super::lines::{Lines, plain};
use super::load_error::is_load_error;
use super::panel::Panel;
use super::parser::Ending;
use super::repeats::Repeats;
use super::report::Report;
use super::scan::clipped;
use super::silence::Silence;
use super::{Format, Invocation, junit};
use crate::model::{Exit, PassOutcome, Stream, TestId};

/// Past this many copies of one line in a row, it is a loop gone wild and no longer parsed.
pub(super) const FLOOD: u64 = 100_000;

#[derive(Debug, PartialEq)]
pub struct Reading {
    pub outcome: PassOutcome,
    /// What read the output: a runner's name, `junit`, `regex` or `exit`. `None` when the pass
    /// ended too early to tell.
    pub runner: Option<&'static str>,
    /// Counts by label, the runner's own retries among them. `None` is not observable.
    pub repeats: BTreeMap<String, Option<u64>>,
    /// Why the pass measured nothing, or was cut short.
    pub detail: Option<String>,
}

impl Reading {
    pub(super) fn of(
        report: Report,
        exit: Exit,
        runner: Option<&'static str>,
        repeats: Repeats,
    ) -> Self {
        let repeats = repeats.counts(report.hid_output, &report.cases.retries);
        let (outcome, detail) = report.outcome(exit);
        Self { outcome, runner, repeats, detail }
    }
}

pub struct Reader {
    stdout: Lines,
    stderr: Lines,
    listener: Listener,
    format: Format,
    /// The runner that the format, the command or an earlier pass leads us to expect.
    expected: Option<&'static Runner>,
    /// Whether the command is that runner and nothing else.
    direct: bool,
    shows_output: Option<bool>,
    reports: Option<junit::Watch>,
}

/// Everything that looks at lines.
struct Listener {
    panel: Panel,
    repeats: Repeats,
    latest: Vec<u8>,
    copies: u64,
    load_error: Option<String>,
    /// The best line to explain a command that never reached its tests.
    complaint: Option<String>,
}

impl Listener {
    fn piece(&mut self, stream: Stream, bytes: &[u8], starts_line: bool) {
        if starts_line && bytes == self.latest {
            self.copies += 1;
            if self.copies > FLOOD {
                return self.repeats.again();
            }
        } else {
            bytes.clone_into(&mut self.latest);
            self.copies = 0;
        }
        let text = plain(bytes);
        if starts_line {
            self.panel.line(stream, &text);
            if self.load_error.is_none() && is_load_error(&text) {
                self.load_error = Some(clipped(&text));
            }
            let settled = || self.complaint.as_ref().is_some_and(|line| line.contains("rror"));
            if stream == Stream::Stderr && !text.trim().is_empty() && !settled() {
                self.complaint = Some(clipped(&text));
            }
        }
        self.repeats.piece(if self.panel.quoting() { "" } else { &text }, starts_line);
    }
}

impl Reader {
    /// Call it before the command starts, so that it knows which JUnit files are old.
    pub fn new(
        format: &Format,
        root: &Path,
        repeats: &[(String, Regex)],
        invocation: &Invocation,
    ) -> Self {
        let (panel, expected) = match (format, invocation.direct) {
            (&Format::Runner(runner), _) | (Format::Auto, Some(runner)) => {
                (Panel::of(&runner.family()), Some(runner))
            }
            (Format::Auto, None) => (Panel::of_all(), invocation.runner),
            (Format::Regex(patterns), _) => (Panel::custom(REGEX, patterns.parser()), None),
            (Format::Junit(_) | Format::Exit, _) => (Panel::default(), None),
        };
        Self {
            stdout: Lines::default(),
            stderr: Lines::default(),
            listener: Listener {
                panel,
                repeats: Repeats::new(repeats),
                latest: Vec::new(),
                copies: 0,
                load_error: None,
                complaint: None,
            },
            format: format.clone(),
            expected,
            direct: invocation.direct.is_some(),
            shows_output: invocation.shows_output,
            reports: match format {
                Format::Junit(glob) => Some(junit::Watch::begin(glob, root)),
                _ => None,
            },
        }
    }

    pub fn feed(&mut self, stream: Stream, bytes: &[u8]) {
        let lines = match stream {
            Stream::Stdout => &mut self.stdout,
            Stream::Stderr => &mut self.stderr,
        };
        lines.feed(bytes, |piece, starts_line| self.listener.piece(stream, piece, starts_line));
    }

    /// Whether the runner is compiling, which no time limit on tests should count.
    pub fn building(&self) -> bool {
        let panel = &self.listener.panel;
        let compiles_first = self.direct && self.expected.is_some_and(|runner| runner.compiles);
        panel.building() || (compiles_first && panel.is_silent())
    }

    /// The test that is running, where the output tells.
    pub fn running(&self) -> Option<TestId> {
        let mut lines = [&self.stdout, &self.stderr].into_iter();
        lines.find_map(|lines| self.listener.panel.running(&lines.unfinished()))
    }

    pub fn finish(self, exit: Exit) -> Reading {
        let (runner, report, repeats) = self.report(exit, !exit.success());
        Reading::of(report, exit, runner, repeats)
    }

    /// Ends a log, which has no exit status. That its job `failed` may be any step's doing, so it
    /// counts only against a suite that did not reach its end.
    pub(super) fn finish_saved(self, failed: bool) -> Reading {
        let (mut runner, mut report, repeats) = self.report(Exit::Code(0), true);
        if runner.take_if(|runner| *runner == EXIT).is_some() {
            report.cut_short = Some("the log has no results from a known runner".into());
        }
        let crashed = failed && runner.is_some() && report.cut_short.is_some();
        Reading::of(report, Exit::Code(crashed.into()), runner, repeats)
    }

    /// `may_be_unbuilt` is whether a compiler's complaint can be why no test reported.
    fn report(
        mut self,
        exit: Exit,
        may_be_unbuilt: bool,
    ) -> (Option<&'static str>, Report, Repeats) {
        let in_mid_progress = [&self.stdout, &self.stderr].iter().any(|lines| {
            let marks = lines.unfinished();
            marks.contains('.') && marks.chars().all(|mark| ".FEsx*".contains(mark))
        });
        self.feed(Stream::Stdout, b"\n");
        self.feed(Stream::Stderr, b"\n");
        let Listener { panel, repeats, load_error, complaint, .. } = self.listener;
        let heard = match self.reports {
            Some(reports) => reports.read().map(|report| (JUNIT, report)),
            None => panel.finish(Ending { failed: !exit.success(), direct: self.direct }),
        };
        let load_error = load_error.filter(|_| may_be_unbuilt);
        let (runner, mut report) = match heard {
            Some((name, mut report)) => {
                if report.cases.len() == 0 && report.tests.unwrap_or(0) == 0 {
                    let unreached = report.cut_short.is_some() && name != REGEX;
                    let early = load_error.clone().filter(|_| unreached && !in_mid_progress);
                    report.build_error = report.build_error.or(early);
                }
                // The compiler's own words say more than the runner's "build failed".
                report.build_error = report.build_error.map(|line| load_error.unwrap_or(line));
                (Some(name), report)
            }
            None => {
                let silence = Silence { exit, in_mid_progress, load_error, complaint };
                silence.read(&self.format, self.expected)
            }
        };
        report.hid_output = self.shows_output.map_or(report.hid_output, |shown| !shown);
        (runner, report, repeats)
    }
}
