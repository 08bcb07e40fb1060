//! What a worker keeps of a test's output.

use regex::Regex;

use crate::execute::log::Log;
use crate::model::Stream;
use crate::runner::Lines;

/// A process's output, and the lines in it that match each pattern.
pub struct CapturedOutput<'a> {
    output: Log,
    lines: [Lines; 2],
    patterns: &'a [Regex],
    repeats: Vec<u64>,
}

impl<'a> CapturedOutput<'a> {
    pub fn new(patterns: &'a [Regex]) -> Self {
        let lines = Default::default();
        Self { output: Log::default(), lines, patterns, repeats: vec![0; patterns.len()] }
    }

    pub fn take(&mut self, stream: Stream, bytes: &[u8]) {
        self.output.push(bytes);
        if self.patterns.is_empty() {
            return;
        }
        self.lines[stream as usize].feed(bytes, |line, _| {
            let line = String::from_utf8_lossy(line);
            for (pattern, count) in self.patterns.iter().zip(&mut self.repeats) {
                *count += u64::from(pattern.is_match(line.trim_end()));
            }
        });
    }

    /// The output, and the count for each pattern.
    pub fn finish(self) -> (Vec<u8>, Vec<u64>) {
        (self.output.into_bytes(), self.repeats)
    }
}
