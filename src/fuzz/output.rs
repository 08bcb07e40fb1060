//! The output of test runners: live, in a saved log, and as JUnit XML.

use std::collections::HashSet;
use std::io::BufReader;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::halves;
use crate::model::{Exit, Stream};
use crate::runner::{Format, Invocation, Patterns, Reader, Reading, saved};

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| Patterns {
    failed: Regex::new("FAIL (.+)").ok(),
    passed: Regex::new("ok (.+)").ok(),
    tests: Regex::new(r"(\S+) tests").ok(),
    build_error: Regex::new("^error").ok(),
});

static REPEATS: LazyLock<[(String, Regex); 1]> =
    LazyLock::new(|| [("again".into(), Regex::new("again").unwrap())]);

pub fn check(input: &[u8]) {
    let (first, output) = input.split_at(memchr::memchr(b'\n', input).map_or(0, |at| at + 1));
    let first = String::from_utf8_lossy(first);
    let Some((name, status)) = first.trim_end().split_once(' ') else { return };
    let Ok(status) = status.parse::<u8>() else { return };
    // The same input must take the same path, so its length stands in for a random choice.
    let small = 1 + input.len() % 61;
    let in_any_chunks = |status: u8, read: &dyn Fn(usize) -> Reading| {
        let whole = read(input.len());
        assert_eq!(read(small), whole);
        check_reading(&whole, status);
    };

    if name == "junit" {
        return in_any_chunks(0, &|chunk| {
            let mut reports = saved::Reports::default();
            reports.read(BufReader::with_capacity(chunk, output));
            reports.finish(&*REPEATS)
        });
    }
    // `Auto` tries every runner on every line, so it gets fewer of the inputs.
    let named = Format::named(name, None, Some(PATTERNS.clone())).ok();
    let format = named.filter(|_| !input.len().is_multiple_of(4)).unwrap_or(Format::Auto);
    if input.len().is_multiple_of(5) {
        return in_any_chunks(0, &|chunk| {
            saved::read_log(BufReader::with_capacity(chunk, output), &format, &*REPEATS).unwrap()
        });
    }
    in_any_chunks(status, &|chunk| {
        let mut reader = Reader::new(&format, Path::new(""), &*REPEATS, &Invocation::default());
        let (stdout, stderr) = halves(output);
        for (stream, bytes) in [(Stream::Stdout, stdout), (Stream::Stderr, stderr.unwrap_or(&[]))] {
            bytes.chunks(chunk).for_each(|bytes| drop(reader.feed(stream, bytes)));
            let _ = (reader.building(), reader.running());
        }
        reader.finish(Exit::Code(status.into()))
    });
}

fn check_reading(reading: &Reading, status: u8) {
    let Some(result) = reading.outcome.result() else { return };
    let mut seen = HashSet::new();
    for test in result.failed.iter().map(|failure| &failure.test).chain(&result.passed) {
        assert!(seen.insert(test), "{test:?} is listed twice");
    }
    if reading.outcome.red() == Some(false) {
        assert!(status == 0 && result.failed.is_empty() && result.tests != Some(0), "{result:?}");
    }
}
