//! Reads a run's outcome from its output, in any chunks and in bounded memory.

use regex::Regex;

use crate::model::Stream;

/// The rest of a longer line is not read.
const LONGEST_LINE: usize = 64 << 10;
const LONGEST_OUTCOME: usize = 1000;

pub struct Reading<'a> {
    pattern: Option<&'a Regex>,
    stdout: Lines,
    stderr: Lines,
}

#[derive(Default)]
struct Lines {
    open: Vec<u8>,
    /// The last line that is not blank.
    last: Option<String>,
    matched: Option<String>,
}

impl<'a> Reading<'a> {
    pub fn new(pattern: Option<&'a Regex>) -> Self {
        Self { pattern, stdout: Lines::default(), stderr: Lines::default() }
    }

    pub fn feed(&mut self, stream: Stream, bytes: &[u8]) {
        let lines = if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr };
        for piece in bytes.split_inclusive(|byte| b"\r\n".contains(byte)) {
            lines.open.extend(&piece[..piece.len().min(LONGEST_LINE - lines.open.len())]);
            if piece.ends_with(b"\n") || piece.ends_with(b"\r") {
                lines.end_line(self.pattern);
            }
        }
    }

    /// The outcome, or why there is none.
    pub fn finish(mut self) -> Result<String, String> {
        self.stdout.end_line(self.pattern);
        self.stderr.end_line(self.pattern);
        let Self { stdout, stderr, pattern } = self;
        // The order of lines across two pipes is a race, so stdout always wins.
        let (outcome, lacking) = match pattern {
            Some(_) => (stdout.matched.or(stderr.matched), "no line matches `outcome`"),
            None => (stdout.last, "nothing on stdout"),
        };
        let shortened = |text: String| text.chars().take(LONGEST_OUTCOME).collect::<String>();
        outcome.map(shortened).ok_or_else(|| match stderr.last.map(shortened) {
            Some(said) => format!("{lacking}; stderr ends: {said}"),
            None => lacking.to_owned(),
        })
    }
}

impl Lines {
    fn end_line(&mut self, pattern: Option<&Regex>) {
        let bytes = anstream::adapter::strip_bytes(&self.open).into_vec();
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{feff}').trim_end();
        if !line.is_empty() {
            if let Some(found) = pattern.and_then(|pattern| pattern.captures(line)) {
                let groups = found.iter().skip(1).flatten().map(|group| group.as_str());
                let groups: Vec<&str> = groups.collect();
                self.matched =
                    Some(if groups.is_empty() { found[0].into() } else { groups.join(" ") });
            }
            self.last = Some(line.trim_start().to_owned());
        }
        self.open.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pattern: Option<&str>, stdout: &str, stderr: &str) -> Result<String, String> {
        let pattern = pattern.map(|pattern| Regex::new(pattern).unwrap());
        let [whole, bytewise] = [usize::MAX, 1].map(|size| {
            let mut reading = Reading::new(pattern.as_ref());
            stdout.as_bytes().chunks(size).for_each(|chunk| reading.feed(Stream::Stdout, chunk));
            stderr.as_bytes().chunks(size).for_each(|chunk| reading.feed(Stream::Stderr, chunk));
            reading.finish()
        });
        assert_eq!(whole, bytewise);
        whole
    }

    #[test]
    fn the_outcome_is_the_last_line_of_stdout() {
        assert_eq!(read(None, "start\r\n\x1b[1m größe\x1b[0m \r\n\n", "noise").unwrap(), "größe");
        assert_eq!(read(None, &("x".repeat(70_000) + "\nend"), "").unwrap(), "end");
        assert_eq!(
            read(None, "\n", "a\nboom\n").unwrap_err(),
            "nothing on stdout; stderr ends: boom"
        );
    }

    #[test]
    fn a_pattern_takes_its_groups_from_the_last_line_that_it_matches() {
        let stdout = "1 closed\n297 closed, 3 open\ndone\n";
        assert_eq!(read(Some(r"\d+ closed"), stdout, "5 closed").unwrap(), "297 closed");
        assert_eq!(read(Some(r"(\d+) closed, (\d+) open$"), stdout, "").unwrap(), "297 3");
        assert_eq!(read(Some(r"(\d+) lost"), stdout, "5 lost").unwrap(), "5");
        assert_eq!(read(Some("lost"), stdout, "").unwrap_err(), "no line matches `outcome`");
    }
}
