//! The headers of a mutant: `Expect:`, `Why:`, `Killed-by:` and, for a script, `Target:`.

use std::fmt;
use std::path::PathBuf;

use super::{Malformed, lines};
use crate::model::{Expectation, near_miss};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub expected: Option<Expectation>,
    pub why: Option<String>,
    pub killed_by: Vec<String>,
    pub target: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key {
    Expect,
    Why,
    KilledBy,
    Target,
}

const KEYS: [(&str, Key); 4] = [
    ("Expect", Key::Expect),
    ("Why", Key::Why),
    ("Killed-by", Key::KilledBy),
    ("Target", Key::Target),
];

const COMMENT_MARKS: [&str; 3] = ["#", "//", "--"];

impl Header {
    /// Reads the value of `Expect:`.
    pub fn expectation(value: &str) -> Result<Expectation, String> {
        expectation(value).ok_or_else(|| bad_expectation(value))
    }

    /// Reads the lines above a diff. In a commit message, other prose is passed over.
    pub(super) fn of_patch(lines: &[&[u8]], in_commit: bool) -> Result<Self, Malformed> {
        let mut header = Self::default();
        let mut in_why = false;
        for (index, line) in lines.iter().enumerate() {
            let line = String::from_utf8_lossy(line);
            let text = line.trim();
            if ends_why(text) {
                in_why = false;
            } else if let Some(key) = header.take(index, &line, text)? {
                in_why = key == Key::Why;
            } else if in_why && (line.starts_with([' ', '\t']) || !looks_like_header(text)) {
                header.add_why(text);
            } else if !in_commit {
                return Err(Malformed::at(index, not_a_header(text)));
            }
        }
        Ok(header)
    }

    /// Reads the comments that begin a line of a script.
    pub fn of_script(script: &[u8]) -> Result<Self, Malformed> {
        let mut header = Self::default();
        for (index, line) in lines::split(script).enumerate() {
            let line = String::from_utf8_lossy(line.text);
            if let Some((_, comment)) = split_comment(&line) {
                header.take(index, &line, comment)?;
            }
        }
        Ok(header)
    }

    /// If `text`, the tail of `line`, is a header, stores its value.
    fn take(&mut self, index: usize, line: &str, text: &str) -> Result<Option<Key>, Malformed> {
        let Some((name, value)) = text.split_once(':') else { return Ok(None) };
        let value = value.trim();
        let fault_at = |tail: &str, message: String| {
            let before = &line[..line.trim_end().len().saturating_sub(tail.len())];
            Malformed { column: before.chars().count() + 1, ..Malformed::at(index, message) }
        };
        let Some(key) = key_named(name) else {
            // A misspelt `Expect: survived` is an error. Ignored, it would reverse what is
            // expected.
            let meant = near_miss(name.trim(), ["Expect", "Expectation"]);
            return match meant.and(expectation(value)) {
                Some(_) => Err(fault_at(text, unknown_header(name, Some("Expect")))),
                None => Ok(None),
            };
        };
        match key {
            Key::Expect => {
                let expected = Self::expectation(value).map_err(|why| fault_at(value, why))?;
                if self.expected.replace(expected).is_some_and(|earlier| earlier != expected) {
                    return Err(fault_at(text, "this contradicts an earlier `Expect:`".into()));
                }
            }
            _ if value.is_empty() => {}
            Key::Why => self.add_why(value),
            Key::KilledBy => self.killed_by.push(value.to_owned()),
            Key::Target if self.target.is_some() => {
                return Err(fault_at(text, "a script has one `Target:`; this is a second".into()));
            }
            Key::Target => self.target = Some(value.into()),
        }
        Ok(Some(key))
    }

    fn add_why(&mut self, text: &str) {
        let earlier = self.why.take();
        self.why = Some(earlier.map_or_else(|| text.to_owned(), |why| format!("{why} {text}")));
    }
}

/// The header of a patch, with the blank line that follows it.
impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Expect: {}", self.expected.unwrap_or_default())?;
        for line in self.why.iter().flat_map(|why| why.lines()) {
            writeln!(f, "Why: {line}")?;
        }
        for test in self.killed_by.iter().flat_map(|test| test.lines()) {
            writeln!(f, "Killed-by: {test}")?;
        }
        writeln!(f)
    }
}

/// Splits a line that begins with a comment into its marker, such as `#`, and its text.
pub(super) fn split_comment(line: &str) -> Option<(&'static str, &str)> {
    COMMENT_MARKS.iter().find_map(|&mark| Some((mark, line.strip_prefix(mark)?.trim())))
}

pub(super) fn key_named(name: &str) -> Option<Key> {
    let plain = |name: &str| name.trim().replace(['-', '_', ' '], "").to_lowercase();
    KEYS.iter().find(|(known, _)| plain(known) == plain(name)).map(|&(_, key)| key)
}

fn expectation(value: &str) -> Option<Expectation> {
    let word = value.split('#').next()?.trim().trim_matches(['"', '\'', '.']);
    match word.to_lowercase().as_str() {
        "killed" => Some(Expectation::Killed),
        "survived" => Some(Expectation::Survived),
        _ => None,
    }
}

/// Whether a line above a diff is blank, a comment, or the end of a commit's message.
pub(super) fn ends_why(text: &str) -> bool {
    text.is_empty() || text.starts_with('#') || text == "---"
}

/// Whether a line after `Why:` is a malformed header, as opposed to more of the reason.
fn looks_like_header(text: &str) -> bool {
    let first_word = text.split([' ', ':', '=']).next().unwrap_or_default();
    let named = text.starts_with(char::is_uppercase) && text[first_word.len()..].starts_with(':');
    named || matches!(first_word, "Expect" | "Killed-by")
}

fn bad_expectation(value: &str) -> String {
    let hint = near_miss(value, ["killed", "survived"])
        .map_or_else(String::new, |word| format!(". Did you mean `{word}`?"));
    format!("`Expect:` is `killed` or `survived`, not `{value}`{hint}")
}

fn not_a_header(text: &str) -> String {
    match text.split_once(':').filter(|(name, _)| name.len() < 20) {
        Some((name, _)) => unknown_header(name, near_miss(name, KEYS.map(|(name, _)| name))),
        None => "this is neither a header such as `Expect: survived` nor the `--- a/FILE` that \
                 begins a diff. Begin a comment with `#`"
            .into(),
    }
}

fn unknown_header(name: &str, meant: Option<&str>) -> String {
    match meant {
        Some(meant) => format!("unknown header `{name}`. Did you mean `{meant}`?"),
        None => format!(
            "unknown header `{name}`. A patch takes `Expect:`, `Why:` and `Killed-by:`; \
             begin a comment with `#`"
        ),
    }
}
