//! Reads one pass's output as it arrives, and says what the pass showed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use regex::Regex;

use super::caches::Replays;
use super::diagnostics::Diagnostics;
use super::events::Events;
use super::format::{EXIT, JUNIT, REGEX};
use super::known::{Runner, go_output};
use super::lines::{Lines, plain};
use super::no_results::NoResults;
use super::parser::Ending;
use super::parser_set::ParserSet;
use super::repeats::Repeats;
use super::report::RunnerReport;
use super::scan::clipped;
use super::{Format, Invocation, junit};
use crate::model::{Exit, PassOutcome, Stream, TestId};

/// After this many copies of one line in a row, the test is taken to be looping, and further copies
/// are not parsed.
pub(super) const FLOOD: u64 = 100_000;

#[derive(Debug, PartialEq)]
pub struct Reading {
    pub outcome: PassOutcome,
    /// The parser that read the output: a runner's name, `junit`, `regex` or `exit`. `None` when
    /// the pass ended too early to tell.
    pub runner: Option<&'static str>,
    /// Counts by label, including the runner's own retries. `None` means the output cannot tell.
    pub repeats: BTreeMap<String, Option<u64>>,
    /// Why the pass measured nothing, or was cut short.
    pub detail: Option<String>,
}

impl Reading {
    pub(super) fn of(
        report: RunnerReport,
        exit: Exit,
        runner: Option<&'static str>,
        repeats: Repeats,
    ) -> Self {
        let repeats = repeats.counts(report.hid_output, &report.cases.retries);
        let (outcome, detail) = report.outcome(exit);
        Self { outcome, runner, repeats, detail }
    }
}

/// What was read from one pass, before the roster interprets it in the light of earlier passes.
pub(super) struct RawReading {
    pub report: RunnerReport,
    pub diagnostics: Diagnostics,
    /// Whether the command may build and run the suite in parts, as a wrapper or Gradle does.
    pub has_parts: bool,
    /// Whether the runner was given a filter.
    pub filtered: bool,
    runner: Option<&'static str>,
    repeats: Repeats,
}

impl RawReading {
    pub fn reading(self, exit: Exit) -> Reading {
        Reading::of(self.report, exit, self.runner, self.repeats)
    }
}

pub struct Reader {
    stdout: Lines,
    stderr: Lines,
    consumers: LineConsumers,
    /// Our plugin's events, if the runner has a plugin. The text counts only if no events come.
    events: Option<Events>,
    format: Format,
    /// The runner that the format, the command or an earlier pass leads us to expect.
    expected: Option<&'static Runner>,
    /// Whether the command is that runner and nothing else.
    direct: bool,
    filtered: bool,
    shows_output: Option<bool>,
    reports: Option<junit::Watch>,
}

/// All the consumers of the output's lines.
struct LineConsumers {
    parsers: ParserSet,
    repeats: Repeats,
    latest: Vec<u8>,
    copies: u64,
    diagnostics: Diagnostics,
    replays: Replays,
    last_error: Option<String>,
    /// If we asked go for JSON: the text decoded from that JSON since the latest `feed`.
    decoded: Option<Vec<u8>>,
}

impl LineConsumers {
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
        let mut text = &*text;
        if starts_line {
            text = self.replays.line(text);
            self.parsers.line(stream, text);
        }
        let Some(decoded) = self.decoded.as_mut().filter(|_| stream == Stream::Stdout) else {
            return self.text(stream, text, starts_line);
        };
        let printed = go_output(text).unwrap_or_else(|| format!("{text}\n"));
        decoded.extend(printed.as_bytes());
        printed.lines().for_each(|line| self.text(stream, line, starts_line));
    }

    fn text(&mut self, stream: Stream, text: &str, starts_line: bool) {
        if starts_line {
            self.diagnostics.line(text, self.parsers.in_mid_run());
            let settled = || self.last_error.as_ref().is_some_and(|line| line.contains("rror"));
            if stream == Stream::Stderr && !text.trim().is_empty() && !settled() {
                self.last_error = Some(clipped(text));
            }
        }
        self.repeats.piece(if self.parsers.quoting() { "" } else { text }, starts_line);
    }
}

impl Reader {
    /// Call this before the command starts, so that the reader knows which JUnit files are old.
    pub fn new(
        format: &Format,
        root: &Path,
        repeats: &[(String, Regex)],
        invocation: &Invocation,
    ) -> Self {
        let format = &format.resolved(invocation);
        let (parsers, expected) = match (format, invocation.direct) {
            (&Format::Runner(runner), _) | (Format::Auto, Some(runner)) => {
                (ParserSet::of(&runner.family()), Some(runner))
            }
            (Format::Auto, None) => (ParserSet::of_all(), invocation.runner),
            (Format::Regex(patterns), _) => (ParserSet::custom(REGEX, patterns.parser()), None),
            (Format::Junit(_) | Format::Exit, _) => (ParserSet::default(), None),
        };
        Self {
            stdout: Lines::default(),
            stderr: Lines::default(),
            consumers: LineConsumers {
                parsers,
                repeats: Repeats::new(repeats),
                latest: Vec::new(),
                copies: 0,
                diagnostics: Diagnostics::default(),
                replays: Replays::default(),
                last_error: None,
                decoded: invocation.asks_for_json.then(Vec::new),
            },
            events: invocation.events.map(Events::new),
            filtered: invocation.filtered,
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

    /// Returns the output as a person would have seen it, for the log.
    pub fn feed<'a>(&mut self, stream: Stream, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let events = self.events.as_mut();
        let bytes = events.map_or(Cow::Borrowed(bytes), |events| events.feed(stream, bytes).into());
        let lines = match stream {
            Stream::Stdout => &mut self.stdout,
            Stream::Stderr => &mut self.stderr,
        };
        lines.feed(&bytes, |piece, starts_line| self.consumers.piece(stream, piece, starts_line));
        let decoded = self.consumers.decoded.as_mut().filter(|_| stream == Stream::Stdout);
        decoded.map_or(bytes, |decoded| std::mem::take(decoded).into())
    }

    /// Whether the runner is compiling, which no time limit on tests should count.
    pub fn building(&self) -> bool {
        let parsers = &self.consumers.parsers;
        let compiles_first = self.direct && self.expected.is_some_and(|runner| runner.compiles);
        parsers.building() || (compiles_first && parsers.recognised_nothing())
    }

    /// The test that is running, where the output tells.
    pub fn running(&self) -> Option<TestId> {
        if let Some(events) = &self.events {
            return events.running();
        }
        let mut lines = [&self.stdout, &self.stderr].into_iter();
        lines.find_map(|lines| self.consumers.parsers.running(&lines.unfinished()))
    }

    /// Ends a pass that stands alone. `Roster::settle` ends one of a series.
    #[cfg(any(test, fuzzing))]
    pub fn finish(self, exit: Exit) -> Reading {
        self.finish_raw(exit, !exit.success()).reading(exit)
    }

    /// Ends a saved log, which has no exit status. `failed` says that the CI job failed. Any step
    /// may have caused that, so it counts only if the suite did not reach its end.
    pub(super) fn finish_saved(self, failed: bool) -> Reading {
        let mut raw = self.finish_raw(Exit::Code(0), true);
        if raw.runner.take_if(|runner| *runner == EXIT).is_some() {
            let unknown = || "the log has no results from a known runner".into();
            raw.report.cut_short.get_or_insert_with(unknown);
        }
        let is_unended = raw.report.cut_short.is_some() && !raw.report.replayed;
        let crashed = failed && raw.runner.is_some() && is_unended;
        raw.reading(Exit::Code(crashed.into()))
    }

    /// `may_be_unbuilt` is whether a compile error can explain why no test reported.
    pub(super) fn finish_raw(mut self, exit: Exit, may_be_unbuilt: bool) -> RawReading {
        let in_mid_progress = [&self.stdout, &self.stderr].iter().any(|lines| {
            let marks = lines.unfinished();
            marks.contains('.') && marks.chars().all(|mark| ".FEsx*".contains(mark))
        });
        let sent = self.events.take().and_then(Events::finish).zip(self.expected);
        self.feed(Stream::Stdout, b"\n");
        self.feed(Stream::Stderr, b"\n");
        let LineConsumers { parsers, repeats, mut diagnostics, replays, last_error, .. } =
            self.consumers;
        let read = match self.reports {
            Some(reports) => reports.read().map(|report| (JUNIT, report)),
            None => parsers.finish(Ending { failed: !exit.success(), direct: self.direct }),
        };
        let has_failures = read.as_ref().is_some_and(|(_, it)| !it.cases.failed.is_empty());
        if !may_be_unbuilt && !has_failures || matches!(self.format, Format::Exit) {
            diagnostics = Diagnostics::default();
        }
        let (runner, mut report) = match (sent, read) {
            (Some((report, runner)), read) => {
                let hid_output = read.is_some_and(|(_, report)| report.hid_output);
                (Some(runner.name), RunnerReport { hid_output, ..report })
            }
            (None, Some((name, mut report))) => {
                let is_empty = report.cases.len() == 0 && report.tests.unwrap_or(0) == 0;
                let unreached = report.cut_short.is_some() && name != REGEX && !in_mid_progress;
                diagnostics.explain(&mut report, is_empty && unreached);
                (Some(name), report)
            }
            (None, None) => {
                let no_results =
                    NoResults { exit, in_mid_progress, diagnostics: &diagnostics, last_error };
                no_results.read(&self.format, self.expected)
            }
        };
        if let Some(why) = replays.seen.filter(|_| exit.success() && report.cases.failed.is_empty())
        {
            report = RunnerReport { replayed: true, ..RunnerReport::unreadable(why) };
        }
        report.hid_output = self.shows_output.map_or(report.hid_output, |shown| !shown);
        let has_parts = !self.direct || runner == Some(JUNIT);
        RawReading { report, diagnostics, has_parts, filtered: self.filtered, runner, repeats }
    }
}
