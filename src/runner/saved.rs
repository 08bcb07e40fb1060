//! Reads a run that somebody else made and saved: a log, as CI services keep them, or JUnit XML.

use std::io::{self, BufRead};
use std::path::Path;

use regex::Regex;

use super::lines::Lines;
use super::repeats::Repeats;
use super::report::Report;
use super::scan::number;
use super::{Format, Invocation, Reader, Reading, junit};
use crate::model::{Exit, Stream};

/// Whether a file that starts with these bytes is XML.
pub fn is_xml(start: &[u8]) -> bool {
    let start = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start();
    [&b"<?xml"[..], b"<testsuite", b"<!--"].iter().any(|opening| start.starts_with(opening))
}

/// The JUnit files of one run.
#[derive(Default)]
pub struct Reports {
    all: Option<Report>,
    any_readable: bool,
}

impl Reports {
    pub fn read(&mut self, file: impl BufRead) {
        let report = junit::parse(file).inspect(|_| self.any_readable = true);
        let report = report.unwrap_or_else(|error| Report::unreadable(format!("{error:#}")));
        self.all = self.all.take().into_iter().chain([report]).reduce(Report::and);
    }

    pub fn finish(self, repeats: &[(String, Regex)]) -> Reading {
        let report = Report { hid_output: true, ..self.all.unwrap_or_default() };
        let runner = self.any_readable.then_some("junit");
        Reading::of(report, Exit::Code(0), runner, Repeats::new(repeats))
    }
}

/// Reads one log. `runner` is `None` in the result when nothing in the log was recognised.
pub fn read_log(
    mut log: impl BufRead,
    format: &Format,
    repeats: &[(String, Regex)],
) -> io::Result<Reading> {
    let mut reader = Reader::new(format, Path::new(""), repeats, &Invocation::default());
    let mut lines = Lines::default();
    let mut failed = false;
    let mut started = false;
    let mut take = |piece: &[u8], starts_line: bool| {
        // A log that was copied from a terminal has its lines padded.
        let piece = if starts_line { without_stamp(piece).trim_ascii_end() } else { piece };
        if starts_line && std::mem::replace(&mut started, true) {
            reader.feed(Stream::Stdout, b"\n");
        }
        failed |= piece.starts_with(b"##[error]Process completed with exit code");
        reader.feed(Stream::Stdout, piece);
    };
    while let chunk @ [_, ..] = log.fill_buf()? {
        let length = chunk.len();
        lines.feed(chunk, &mut take);
        log.consume(length);
    }
    lines.feed(b"\n", &mut take);
    Ok(reader.finish_saved(failed))
}

/// A line without the time that GitHub Actions, GitLab and Jenkins put in front of it, or the job
/// and step that `gh run view --log` puts in front of that.
fn without_stamp(line: &[u8]) -> &[u8] {
    let mut fields = line.splitn(3, |&byte| byte == b'\t');
    [line].into_iter().chain(fields.nth(2)).find_map(after_time).unwrap_or(line)
}

fn after_time(line: &[u8]) -> Option<&[u8]> {
    let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line);
    let end = line.iter().take(40).position(|byte| b" \r".contains(byte)).unwrap_or(line.len());
    let time = str::from_utf8(line.get(..end).filter(|_| end < 40)?).ok()?.trim_matches(['[', ']']);
    let is_time = number(time)?.1.starts_with('-') && time.contains('T') && time.ends_with('Z');
    let rest = line.get(end + 1..).unwrap_or_default();
    is_time.then_some(match rest {
        // GitLab adds the number and kind of the stream.
        [b'0', b'0'..=b'9', b'O' | b'E', b' ' | b'+', rest @ ..] => rest,
        _ => rest,
    })
}
