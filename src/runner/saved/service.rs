//! What CI services add to the logs that they keep.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::runner::lines::Lines;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) ^ (?:\xef\xbb\xbf)?
        (?: (?: [^\t]* \t [^\t]* \t (?:\xef\xbb\xbf)? )??  # the job and step of `gh run view --log`
            \[? \d{4}-\d\d-\d\dT[\d:.]+Z \]? (?: \x20 | \r?$ )
            (?: (?<stream> [0-9a-f]{2} [OE] ) (?: (?<continues> \+ ) | \x20 | \r?$ ) )?  # GitLab
          | \d\d:\d\d:\d\d (?: \x20\x20 | \s*$ )  # Jenkins' console page
        )",
    )
});

/// Buildkite's timestamp is an escape sequence that ends in BEL. `plain` does not stop there, and
/// would drop the rest of the line.
static BUILDKITE_STAMP: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b_bk;[a-z]=\d+\x07"));

static FAILED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) ^ (?: .* \r )? (?: \x1b \[ [\d;]* [mK] )*
        (?: \#\#\[error\] Process\ completed\ with\ exit\ code  # GitHub Actions
          | \#\#\[error\] \S+ \ exited\ with\ code  # Azure Pipelines
          | ERROR:\ Job\ failed:\ [a-z\ ]* exit\ (?: code | status )  # GitLab
          | ERROR:\ script\ returned\ exit\ code  # Jenkins
          | \S+ \ Error:\ The\ command\ exited\ with\ status  # Buildkite
        )",
    )
});

/// Whether a line without its stamp reports a step's status other than 0.
pub fn says_the_job_failed(line: &[u8]) -> bool {
    FAILED.is_match(line)
}

/// Gives back the text of a log as the job printed it.
#[derive(Default)]
pub struct Unstamper {
    lines: Lines,
    /// The stream that GitLab gave for the latest line. `None` before the first line.
    stream: Option<Vec<u8>>,
}

impl Unstamper {
    /// Calls `take` with the text. A newline is held back until the next line shows that it is no
    /// continuation.
    pub fn feed(&mut self, bytes: &[u8], mut take: impl FnMut(&[u8])) {
        self.lines.feed(bytes, |piece, starts_line| {
            let piece = BUILDKITE_STAMP.replace_all(piece, &b""[..]);
            let mut text = &*piece;
            if starts_line {
                let stamp = STAMP.captures(text);
                let group = |name| stamp.as_ref().and_then(|stamp| stamp.name(name));
                let stream = group("stream").map(|id| id.as_bytes().to_vec()).unwrap_or_default();
                let continues = group("continues").is_some();
                if self.stream.as_ref().is_some_and(|latest| !continues || *latest != stream) {
                    take(b"\n");
                }
                self.stream = Some(stream);
                text = &text[stamp.map_or(0, |stamp| stamp[0].len())..];
            }
            take(text);
        });
    }
}
