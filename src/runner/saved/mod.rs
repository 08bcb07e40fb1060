//! Reads a run that somebody else made and saved: a log, as CI services keep them, or JUnit XML.

mod service;

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use walkdir::WalkDir;

use super::format::JUNIT;
use super::lines::Lines;
use super::repeats::Repeats;
use super::report::RunnerReport;
use super::{Format, Invocation, Reader, Reading, junit};
use crate::model::text_file::BOM;
use crate::model::{Exit, Stream};
use service::Unstamper;

/// Whether a file that starts with these bytes is XML.
pub fn is_xml(start: &[u8]) -> bool {
    let start = start.strip_prefix(BOM).unwrap_or(start).trim_ascii_start();
    [&b"<?xml"[..], b"<testsuite", b"<!--"].iter().any(|opening| start.starts_with(opening))
}

/// When the run began, going by JUnit's `timestamp`, go's `Time` or the stamp that a CI service puts
/// before each line. A time with no zone is taken to be UTC.
pub fn time_of(text: &str) -> Option<Timestamp> {
    static STAMP: LazyLock<Regex> = LazyLock::new(|| {
        let before = r#"(?m)(?:\btimestamp=["']|"Time":"|^(?:[^\t\n]*\t){0,2}\u{feff}?\[?)"#;
        let time = r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)";
        Regex::new(&[before, time].concat()).expect("the pattern is valid")
    });
    let stamp = STAMP.captures(text)?.get(1)?.as_str();
    stamp.parse().or_else(|_| format!("{stamp}Z").parse()).ok()
}

/// The JUnit files in a folder, at any depth.
pub fn reports_in(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let paths = entries.map(walkdir::DirEntry::into_path);
    paths.filter(|path| path.is_file() && junit::is_named_xml(path)).collect()
}

/// The JUnit files of one run.
#[derive(Default)]
pub struct Reports {
    all: Option<RunnerReport>,
    any_readable: bool,
}

impl Reports {
    pub fn read(&mut self, file: impl BufRead) {
        match junit::parse(file) {
            Ok(None) => {}
            Ok(Some(report)) => {
                self.any_readable = true;
                report.add_to(&mut self.all);
            }
            Err(error) => RunnerReport::unreadable(format!("{error:#}")).add_to(&mut self.all),
        }
    }

    pub fn finish(self, repeats: &[(String, Regex)]) -> Reading {
        let none =
            || RunnerReport::unreadable("it is not a JUnit report: it has no <testsuite>".into());
        let report = RunnerReport { hid_output: true, ..self.all.unwrap_or_else(none) };
        let runner = self.any_readable.then_some(JUNIT);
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
    let (mut failed, mut started) = (false, false);
    let mut read = |piece: &[u8], starts_line: bool| {
        if starts_line && std::mem::replace(&mut started, true) {
            reader.feed(Stream::Stdout, b"\n");
        }
        failed |= service::says_the_job_failed(piece);
        // A log that was copied from a terminal has its lines padded.
        reader.feed(Stream::Stdout, if starts_line { piece.trim_ascii_end() } else { piece });
    };
    let (mut unstamper, mut lines) = (Unstamper::default(), Lines::default());
    while let chunk @ [_, ..] = log.fill_buf()? {
        let length = chunk.len();
        unstamper.feed(chunk, |text| lines.feed(text, &mut read));
        log.consume(length);
    }
    unstamper.feed(b"\n", |text| lines.feed(text, &mut read));
    lines.feed(b"\n", &mut read);
    Ok(reader.finish_saved(failed))
}
