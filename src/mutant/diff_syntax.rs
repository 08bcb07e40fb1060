//! The pieces of unified-diff syntax that the readers and writers share.

use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

const ESCAPES: [(u8, u8); 9] = [
    (b'a', 7),
    (b'b', 8),
    (b't', b'\t'),
    (b'n', b'\n'),
    (b'v', 11),
    (b'f', 12),
    (b'r', b'\r'),
    (b'"', b'"'),
    (b'\\', b'\\'),
];

/// Whether `lines` open with `--- OLD` and `+++ NEW`.
pub fn names_files(lines: &[&[u8]]) -> bool {
    matches!(lines, [old, new, ..] if old.starts_with(b"--- ") && new.starts_with(b"+++ "))
}

/// The path on a `---` or `+++` line. `None` is `/dev/null`.
pub fn side_path(line: &[u8]) -> Option<PathBuf> {
    // An editor may have turned the tab before a timestamp into spaces.
    static STAMP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\t| +[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:").expect("a valid regex")
    });
    let field = line.get(4..)?.trim_ascii();
    let end = STAMP.find(field).map_or(field.len(), |stamp| stamp.start());
    Some(path_of(&field[..end])).filter(|path| path != Path::new("/dev/null"))
}

/// A path that git may have quoted.
pub fn path_of(field: &[u8]) -> PathBuf {
    OsString::from_vec(unquote(field).unwrap_or_else(|| field.to_vec())).into()
}

fn unquote(field: &[u8]) -> Option<Vec<u8>> {
    let mut rest = field.strip_prefix(b"\"")?.strip_suffix(b"\"")?;
    let mut path = Vec::new();
    loop {
        let (byte, used) = match *rest {
            [] => return Some(path),
            [b'\\', b'0'..=b'3', ..] => {
                (u8::from_str_radix(str::from_utf8(rest.get(1..4)?).ok()?, 8).ok()?, 4)
            }
            [b'\\', letter, ..] => (ESCAPES.iter().find(|escape| escape.0 == letter)?.1, 2),
            [byte, ..] => (byte, 1),
        };
        path.push(byte);
        rest = &rest[used..];
    }
}

/// The path without its first component, such as git's `a/`.
pub fn unprefixed(path: &Path) -> Option<&Path> {
    let mut components = path.components();
    components.next().filter(|_| path.is_relative())?;
    Some(components.as_path()).filter(|tail| !tail.as_os_str().is_empty())
}

/// The path that both sides name under different prefixes.
pub fn shared_tail<'a>(old: &'a Path, new: &Path) -> Option<&'a Path> {
    unprefixed(old).filter(|&tail| old != new && Some(tail) == unprefixed(new))
}

/// The path without a leading `a/` or `b/`.
pub fn without_git_prefix(path: &Path) -> &Path {
    path.strip_prefix("a").or_else(|_| path.strip_prefix("b")).unwrap_or(path)
}

/// The `---` and `+++` lines for a path, as git writes them.
pub fn file_header(path: &Path) -> String {
    let bytes = path.as_os_str().as_bytes();
    let special = |byte: u8| byte.is_ascii_control() || b"\"\\".contains(&byte);
    let plain = path.to_str().filter(|text| !text.bytes().any(special) && !text.ends_with(' '));
    if let Some(plain) = plain {
        let tab = if plain.contains(' ') { "\t" } else { "" };
        return format!("--- a/{plain}{tab}\n+++ b/{plain}{tab}\n");
    }
    let escape = |&byte: &u8| match ESCAPES.iter().find(|escape| escape.1 == byte) {
        Some(&(letter, _)) => format!("\\{}", char::from(letter)),
        None if special(byte) || !byte.is_ascii() => format!("\\{byte:03o}"),
        None => char::from(byte).to_string(),
    };
    let quoted: String = bytes.iter().map(escape).collect();
    format!("--- \"a/{quoted}\"\n+++ \"b/{quoted}\"\n")
}

/// The numbers of an `@@ -1,2 +3,4 @@` line.
#[derive(Clone, Copy)]
pub struct Counts {
    pub old: usize,
    pub new: usize,
    pub new_start: u32,
}

impl Counts {
    pub fn parse(line: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(line);
        let mut words = line.strip_prefix("@@")?.split_whitespace();
        let mut side = |sign: char| {
            let range = words.next()?.strip_prefix(sign)?;
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            Some((start.parse::<u32>().ok()?, count.parse::<usize>().ok()?))
        };
        let ((_, old), (new_start, new)) = (side('-')?, side('+')?);
        Some(Self { old, new, new_start })
    }
}

/// The `@@` line for these ranges of line indices.
pub fn hunk_header(old: &Range<usize>, new: &Range<usize>) -> String {
    // A range of no lines has the number of the line before it.
    let side =
        |range: &Range<usize>| format!("{},{}", range.start + range.len().min(1), range.len());
    format!("@@ -{} +{} @@\n", side(old), side(new))
}

/// Writes a line of a hunk. `is_ended` is whether it has a newline in its file.
pub fn write_line(diff: &mut Vec<u8>, sign: u8, text: &[u8], is_ended: bool) {
    diff.push(sign);
    diff.extend(text);
    diff.push(b'\n');
    if !is_ended {
        diff.extend(b"\\ No newline at end of file\n");
    }
}
