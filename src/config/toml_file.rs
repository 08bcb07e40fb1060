//! Reads a user's TOML file. Errors give the line and column, and suggest the key that was meant.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow};
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::model::text_file::{decode_text, position_at, read_limited};
use crate::model::{Position, near_miss};

const LIMIT_MIB: u64 = 1;
pub(super) const NO_BREAK_SPACE: &str =
    "there is a no-break space here, as in text copied from a web page. Type a plain space";

pub struct TomlFile {
    shown: PathBuf,
    pub text: String,
}

impl TomlFile {
    /// `shown` is the path by which errors name the file.
    pub fn read(path: &Path, shown: &Path) -> Result<Self> {
        Self::new(shown, &read_limited(path, shown, LIMIT_MIB)?)
    }

    pub fn new(shown: &Path, bytes: &[u8]) -> Result<Self> {
        let bytes =
            decode_text(bytes).with_context(|| format!("cannot read {}", shown.display()))?;
        let file = Self { shown: shown.into(), text: String::from_utf8_lossy(&bytes).into_owned() };
        match str::from_utf8(&bytes) {
            Ok(_) => Ok(file),
            Err(error) => {
                Err(file.fault(error.valid_up_to(), "this is not UTF-8. Save the file as UTF-8"))
            }
        }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let (before, rest) = self.text.split_at_checked(offset).unwrap_or_default();
            let line = &self.text[before.rfind('\n').map_or(0, |end| end + 1)..];
            let pasted = match rest {
                _ if line.starts_with("```") => Some("this is a Markdown fence. Remove it"),
                rest if rest.starts_with('\u{a0}') => Some(NO_BREAK_SPACE),
                rest if rest.starts_with(['“', '‘']) => {
                    Some("this is a curly quote. Type \" or '")
                }
                _ => None,
            };
            let message = pasted.map_or_else(|| reworded(error.message().trim_end()), Into::into);
            self.fault(offset, message)
        })
    }

    /// An error at this byte offset, with the line quoted.
    pub fn fault(&self, offset: usize, message: impl Display) -> Error {
        let Position { line, column } = position_at(self.text.as_bytes(), offset);
        let text = self.text.lines().nth(line as usize - 1).unwrap_or_default();
        let excerpt: String = text.chars().take(120).collect();
        anyhow!("{}:{line}:{column}: {message}\n  {line} | {excerpt}", self.shown.display())
    }
}

/// A table's entries in the order that the file gives them.
pub fn in_file_order<T>(table: BTreeMap<Spanned<String>, T>) -> Vec<(String, T)> {
    let mut entries: Vec<_> = table.into_iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries.into_iter().map(|(key, value)| (key.into_inner(), value)).collect()
}

/// Turns serde's "unknown field `x`, expected one of `a`, `b`" into advice.
fn reworded(message: &str) -> String {
    let kinds = [("unknown field `", "key"), ("unknown variant `", "value")];
    let unknown = kinds.iter().find_map(|&(opening, kind)| {
        Some((kind, message.strip_prefix(opening)?.rsplit_once("`, expected ")?))
    });
    let Some((kind, (typed, expected))) = unknown else {
        return message
            .replace("missing field", "missing key")
            .replace("a sequence", "a list")
            .replace("a map", "a table");
    };
    let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    match near_miss(typed, known.iter().copied()) {
        Some(meant) => format!("unknown {kind} `{typed}`. Did you mean `{meant}`?"),
        None => format!("unknown {kind} `{typed}`. Here it can be: {}", known.join(", ")),
    }
}
