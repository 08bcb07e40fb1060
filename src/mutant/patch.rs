//! Reads a patch: its header, and the hunks of each file.

use std::path::PathBuf;

use super::diff_syntax::{Counts, names_files, shared_tail, side_path};
use super::{Header, Malformed, lines};
use crate::model::text_file::BOM;

const MOST_HUNKS: usize = 1000;

/// Lines that diff tools write between files, which say nothing that a mutant needs.
const NOISE: [&str; 7] =
    ["diff ", "index ", "Index: ", "=====", "old mode ", "new mode ", "Only in "];

const UNSUPPORTED: [(&str, &str); 7] = [
    ("new file mode", "create a file"),
    ("deleted file mode", "delete a file"),
    ("similarity index", "rename or copy a file"),
    ("rename from", "rename a file"),
    ("Binary files ", "change a binary file"),
    ("GIT binary patch", "change a binary file"),
    ("@@@", "be the diff of a merge"),
];

#[derive(Clone, Debug)]
pub struct Patch {
    pub header: Header,
    /// How many lines stand above the diff.
    pub header_lines: usize,
    pub files: Vec<FilePatch>,
}

#[derive(Clone, Debug)]
pub struct FilePatch {
    /// The index of its `---` line.
    pub index: usize,
    pub old: PathBuf,
    pub new: PathBuf,
    pub hunks: Vec<Hunk>,
}

#[derive(Clone, Debug, Default)]
pub struct Hunk {
    /// The number of its `@@` line in the patch.
    pub line: usize,
    /// Its context and removed lines: the anchor.
    pub old: Vec<Vec<u8>>,
    pub splices: Vec<Splice>,
    /// Set when the hunk adds or removes the newline at the end of the file.
    pub final_newline: Option<bool>,
}

/// A run of removed and added lines. In a hunk, `at` counts from the top of the anchor.
#[derive(Clone, Debug, Default)]
pub struct Splice {
    pub at: usize,
    pub removed: usize,
    pub added: Vec<Vec<u8>>,
}

impl Hunk {
    pub fn anchor(&self) -> Vec<&[u8]> {
        self.old.iter().map(Vec::as_slice).collect()
    }

    /// The splice that the next removed or added line belongs to.
    fn open_splice(&mut self) -> &mut Splice {
        let at = self.old.len();
        if self.splices.last().is_none_or(|last| last.at + last.removed != at) {
            self.splices.push(Splice { at, ..Splice::default() });
        }
        let last = self.splices.len() - 1;
        &mut self.splices[last]
    }
}

/// `text` must already have been decoded by `saved::decode`.
pub fn parse(text: &[u8]) -> Result<Patch, Malformed> {
    let lines: Vec<&[u8]> = lines::split(text).map(|line| line.text).collect();
    if let Some(index) = lines.iter().position(|line| line.starts_with(b"\x1b[")) {
        return Err(Malformed::at(index, "this diff has colour codes. Make it with --no-color"));
    }
    let header_lines =
        (0..lines.len()).find(|&index| opens_diff(&lines[index..])).unwrap_or(lines.len());
    let in_commit = lines[..header_lines].iter().any(|line| opens_commit(line));
    let header = Header::of_patch(&lines[..header_lines], in_commit)?;

    let mut reader = Reader { lines: &lines, index: header_lines, in_commit };
    let files = reader.files()?;
    if files.is_empty() {
        let message = "there is no diff here. A patch needs `--- a/FILE`, `+++ b/FILE` and a hunk";
        return Err(Malformed::at(lines.len().saturating_sub(1), message));
    }
    Ok(Patch { header, header_lines, files })
}

fn opens_diff(lines: &[&[u8]]) -> bool {
    let openers: [&[u8]; 6] = [b"diff -", b"diff a", b"Index: ", b"@@", b"+++ ", b"Only in "];
    let names_old = lines[0].starts_with(b"--- ") && lines[0].trim_ascii_end() != b"---";
    names_old || openers.iter().any(|opener| lines[0].starts_with(opener))
}

/// The first line from `git format-patch` or `git show`, or a mail's own header.
fn opens_commit(line: &[u8]) -> bool {
    let hash = line.strip_prefix(b"From ").or_else(|| line.strip_prefix(b"commit "));
    let has_hash = hash.and_then(|rest| rest.get(..7));
    has_hash.is_some_and(|hash| hash.iter().all(u8::is_ascii_hexdigit))
        || line.starts_with(b"Subject: ")
}

struct Reader<'a> {
    lines: &'a [&'a [u8]],
    index: usize,
    in_commit: bool,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a [&'a [u8]] {
        &self.lines[self.index..]
    }

    fn fault(&self, message: impl Into<String>) -> Malformed {
        Malformed::at(self.index, message)
    }

    fn files(&mut self) -> Result<Vec<FilePatch>, Malformed> {
        let mut files: Vec<FilePatch> = Vec::new();
        let mut hunks = 0;
        while let Some(&line) = self.rest().first() {
            let starts = |prefix: &str| line.starts_with(prefix.as_bytes());
            if let Some((_, what)) = UNSUPPORTED.iter().find(|(prefix, _)| starts(prefix)) {
                return Err(self.fault(only_edits(what)));
            } else if names_files(self.rest()) {
                files.push(self.file()?);
            } else if let Some(file) = files.last_mut().filter(|_| starts("@@")) {
                hunks += 1;
                if hunks > MOST_HUNKS {
                    return Err(self.fault(format!("a patch may have {MOST_HUNKS} hunks at most")));
                }
                file.hunks.push(self.hunk()?);
            } else if self.at_signature() {
                self.pass_signature()?;
            } else if line.trim_ascii().is_empty() || starts("#") || NOISE.into_iter().any(starts) {
                self.index += 1;
            } else if starts("--- ") {
                return Err(Malformed::at(self.index + 1, "`+++ b/FILE` must follow `--- a/FILE`"));
            } else {
                return Err(self.fault("expected `--- a/FILE` and `+++ b/FILE`, then a hunk"));
            }
        }
        Ok(files)
    }

    fn file(&mut self) -> Result<FilePatch, Malformed> {
        let index = self.index;
        let (Some(old), Some(new)) = (side_path(self.rest()[0]), side_path(self.rest()[1])) else {
            return Err(self.fault(only_edits("create or delete a file")));
        };
        if old.as_os_str().is_empty() || new.as_os_str().is_empty() {
            return Err(Malformed { column: 5, ..self.fault("the file's path is missing") });
        }
        self.index += 2;
        if !at_hunk(self.rest()) {
            return Err(self.fault("expected `@@` here, to begin a hunk"));
        }
        Ok(FilePatch { index, old, new, hunks: Vec::new() })
    }

    fn hunk(&mut self) -> Result<Hunk, Malformed> {
        let counts = Counts::parse(self.rest()[0]);
        self.index += 1;
        let mut hunk = Hunk { line: self.index, ..Hunk::default() };
        let (mut new_lines, mut bare_blanks, mut previous) = (0, 0, b' ');
        let (mut old_unended, mut new_unended, mut overran) = (false, false, false);
        while let Some(&line) = self.rest().first() {
            let last_pair = counts.is_some_and(|counts| {
                (hunk.old.len() + 1, new_lines + 1) == (counts.old, counts.new)
            });
            let is_whole = counts
                .is_some_and(|counts| (hunk.old.len(), new_lines) == (counts.old, counts.new));
            if is_whole && !line.starts_with(b"\\") && !std::mem::replace(&mut overran, true) {
                self.pass_trailer();
            }
            let Some(&line) = self.rest().first() else { break };
            if self.ends_hunk(last_pair) {
                break;
            }
            let (&sign, text) = line.split_first().unwrap_or((&b' ', &[]));
            // Git shows a BOM as part of the first line. It is dropped here, and the target keeps
            // its own.
            let first = if sign == b'+' { new_lines == 0 } else { hunk.old.is_empty() };
            let text = text.strip_prefix(BOM).filter(|_| first).unwrap_or(text).to_vec();
            match sign {
                b' ' => hunk.old.push(text),
                b'-' => {
                    hunk.open_splice().removed += 1;
                    hunk.old.push(text);
                }
                b'+' => hunk.open_splice().added.push(text),
                b'\\' => {
                    old_unended |= previous != b'+';
                    new_unended |= previous != b'-';
                }
                b'#' => {}
                _ => {
                    let message = "a line of a hunk begins with a space, `-` or `+`. \
                                   Has a context line lost its space?";
                    return Err(self.fault(message));
                }
            }
            if b" -+".contains(&sign) {
                new_lines += usize::from(sign != b'-');
                bare_blanks = if line.is_empty() { bare_blanks + 1 } else { 0 };
                previous = sign;
            }
            self.index += 1;
        }
        // Trailing empty lines are ignored, unless the `@@` counts include them. Then they are
        // context lines whose leading space an editor has stripped.
        let solid = hunk.old.len() - bare_blanks;
        let counted = counts.filter(|counts| {
            (solid..=hunk.old.len()).contains(&counts.old)
                && counts.new == new_lines - (hunk.old.len() - counts.old)
        });
        hunk.old.truncate(counted.map_or(solid, |counts| counts.old));
        if hunk.old.is_empty() && hunk.splices.is_empty() {
            return Err(Malformed::at(hunk.line - 1, "this hunk is empty"));
        }
        hunk.final_newline = (old_unended != new_unended).then_some(old_unended);
        Ok(hunk)
    }

    /// Skips the text after the lines that a hunk's `@@` counts cover, as git does. It stops if
    /// that text looks like more of the hunk, added by hand without updating the counts.
    fn pass_trailer(&mut self) {
        let start = self.index;
        while !self.rest().is_empty() && !self.ends_hunk(false) {
            self.index += 1;
        }
        let trailer = &self.lines[start..self.index];
        let signature = trailer.iter().position(|line| *line == b"-- ");
        let signature = signature.filter(|at| trailer.get(at + 1).is_some_and(|it| opens_word(it)));
        let trailer = &trailer[..signature.unwrap_or(trailer.len())];
        let mut solid = trailer.iter().filter(|line| !line.trim_ascii().is_empty());
        let has_changes = solid.clone().any(|line| b"+-".contains(&line[0]));
        let is_context =
            solid.clone().any(|line| line[0] == b' ') && solid.all(|line| b" #".contains(&line[0]));
        if has_changes || is_context {
            self.index = start;
        }
    }

    /// Whether the hunk ends here. `last_pair` means that its counts leave one removed and one
    /// added line.
    fn ends_hunk(&self, last_pair: bool) -> bool {
        let rest = self.rest();
        if names_files(rest) && at_hunk(&rest[2..]) {
            // Removing the SQL comment `-- a` and adding `++ b` looks just like naming a file.
            let one_file = match (side_path(rest[0]), side_path(rest[1])) {
                (Some(old), Some(new)) => old == new || shared_tail(&old, &new).is_some(),
                _ => true,
            };
            return one_file || !last_pair;
        }
        let enders = ["@@", "diff ", "Index: ", "Only in ", "Binary files "];
        enders.iter().any(|ender| rest[0].starts_with(ender.as_bytes())) || self.at_signature()
    }

    /// A mail ends in `-- ` and git's version.
    fn at_signature(&self) -> bool {
        let [dashes, next, ..] = self.rest() else { return false };
        self.in_commit
            && dashes.trim_ascii_end() == b"--"
            && opens_word(next)
            && !next.starts_with(b"diff ")
    }

    fn pass_signature(&mut self) -> Result<(), Malformed> {
        while let Some(line) = self.rest().first() {
            if opens_commit(line) {
                return Err(self.fault("a second commit begins here. A mutant is one diff"));
            }
            self.index += 1;
        }
        Ok(())
    }
}

fn opens_word(line: &[u8]) -> bool {
    line.first().is_some_and(u8::is_ascii_alphanumeric)
}

fn at_hunk(lines: &[&[u8]]) -> bool {
    let next = lines.iter().find(|line| !line.is_empty() && !line.starts_with(b"#"));
    next.is_some_and(|line| line.starts_with(b"@@"))
}

fn only_edits(what: &str) -> String {
    format!("a mutant edits text files that exist, so it cannot {what}")
}
