//! Parses the diff of a change, for `--since` and `--in-diff`, into files and their hunks.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::diff_syntax::{
    Counts, names_files, path_of, shared_tail, side_path, without_git_prefix,
};
use super::hunk::DiffHunk;
use super::lines;
use super::unified::whole_lines;
use crate::model::text_file::decode_text;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangedFile {
    /// `None` for a new file.
    pub old: Option<PathBuf>,
    /// `None` for a deleted file.
    pub new: Option<PathBuf>,
    pub hunks: Vec<DiffHunk>,
    /// Git's ids of the old and the new contents, perhaps cut short.
    pub blobs: Option<(String, String)>,
    /// Whether the file's contents changed without the diff saying how.
    pub binary: bool,
    /// Git's old file mode, if the file was deleted or its mode changed.
    pub old_mode: Option<String>,
}

impl ChangedFile {
    /// Whether the diff removes every line of the file.
    pub fn is_emptied(&self) -> bool {
        matches!(&self.hunks[..], [hunk] if hunk.start == 0 && hunk.lines.iter().all(|it| it.0 == b'-'))
    }
}

pub fn changed_files(diff: &[u8]) -> Result<Vec<ChangedFile>> {
    let diff = decode_text(diff)?;
    let lines: Vec<&[u8]> = lines::split(&diff).map(|line| line.text).collect();
    let whole = whole_lines(&diff);
    let mut files: Vec<ChangedFile> = Vec::new();
    // Between `diff --git` and the first hunk, where git's own lines name the file.
    let mut in_git_header = false;
    let mut index = 0;
    while let Some(&line) = lines.get(index) {
        let number = index + 1;
        let after = |prefix: &str| line.strip_prefix(prefix.as_bytes());
        ensure!(
            after("\x1b[").is_none(),
            "line {number} of the diff has colour codes. Make the diff with --no-color"
        );
        ensure!(
            after("diff --cc ").or(after("diff --combined ")).is_none(),
            "line {number} begins the combined diff of a merge. Diff against one parent"
        );
        if let Some(names) = after("diff --git ") {
            let path = same_path_twice(names);
            files.push(ChangedFile { old: path.clone(), new: path, ..ChangedFile::default() });
            in_git_header = true;
        } else if names_files(&lines[index..]) {
            let named = files.last().is_some_and(|file| file.old.is_some() || file.new.is_some());
            if !(in_git_header && named) {
                files.pop_if(|_| in_git_header);
                files.push(plain_file(side_path(line), side_path(lines[index + 1])));
            }
            in_git_header = false;
        } else if let Some(file) = plain_binary(line).filter(|_| !in_git_header) {
            files.push(file);
        } else if let Some(file) = files.last_mut() {
            if after("@@").is_some() {
                let (hunk, length) = read_hunk(number, &whole[index..]).with_context(|| {
                    format!("cannot read the hunk at line {number} of the diff")
                })?;
                file.hunks.push(hunk);
                index += length;
            } else if in_git_header {
                read_git_header(file, line);
            }
        }
        index += 1;
    }
    // Reading a file that is not a diff as an empty diff would let a gate pass with nothing judged.
    ensure!(
        !files.is_empty() || diff.trim_ascii().is_empty(),
        "this is not a unified diff: no line names a file. Make one with `git diff`"
    );
    Ok(files)
}

fn read_git_header(file: &mut ChangedFile, line: &[u8]) {
    let after = |prefix: &str| line.strip_prefix(prefix.as_bytes());
    if let Some(path) = after("rename from ") {
        file.old = Some(path_of(path));
    } else if let Some(path) = after("rename to ").or(after("copy to ")) {
        file.new = Some(path_of(path));
    } else if after("new file mode").or(after("copy from ")).is_some() {
        file.old = None;
    } else if let Some(mode) = after("deleted file mode ") {
        (file.new, file.old_mode) = (None, Some(String::from_utf8_lossy(mode).into()));
    } else if let Some(mode) = after("old mode ") {
        file.old_mode = Some(String::from_utf8_lossy(mode).into());
    } else if let Some(ids) = after("index ").and_then(|ids| str::from_utf8(ids).ok()) {
        let is_id = |id: &str| id.len() >= 4 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let ids = ids.split(' ').next().and_then(|ids| ids.split_once(".."));
        let ids = ids.filter(|(old, new)| is_id(old) && is_id(new));
        file.blobs = ids.map(|(old, new)| (old.into(), new.into()));
    } else if after("Binary files ").or(after("GIT binary patch")).is_some() {
        file.binary = true;
    }
}

/// The path in `a/PATH b/PATH`, with any prefixes or none. A path may hold spaces.
fn same_path_twice(names: &[u8]) -> Option<PathBuf> {
    // No path is this long, and trying each space in such a line would take quadratic time.
    let names = names.get(..names.len().min(1 << 15))?;
    memchr::memchr_iter(b' ', names).find_map(|space| {
        let (old, new) = (path_of(&names[..space]), path_of(&names[space + 1..]));
        shared_tail(&old, &new).map(PathBuf::from).or((old == new).then_some(new))
    })
}

fn plain_file(old: Option<PathBuf>, new: Option<PathBuf>) -> ChangedFile {
    let tail = old.as_ref().zip(new.as_ref()).and_then(|(old, new)| shared_tail(old, new));
    let tidy = |path: &PathBuf| {
        let path = tail.unwrap_or(if old == new { path } else { without_git_prefix(path) });
        path.strip_prefix(".").unwrap_or(path).to_owned()
    };
    ChangedFile {
        old: old.as_ref().map(tidy),
        new: new.as_ref().map(tidy),
        ..ChangedFile::default()
    }
}

/// Parses `Binary files OLD and NEW differ`, which is all that `diff` says of a binary file.
fn plain_binary(line: &[u8]) -> Option<ChangedFile> {
    let names = line.strip_prefix(b"Binary files ")?.strip_suffix(b" differ")?;
    let (old, new) = names.split_at(memchr::memmem::find(names, b" and ")?);
    let file = plain_file(Some(path_of(old)), Some(path_of(&new[" and ".len()..])));
    Some(ChangedFile { binary: true, ..file })
}

/// The hunk that opens `lines`, which have their endings, and the length of its body.
fn read_hunk(header: usize, lines: &[&[u8]]) -> Result<(DiffHunk, usize)> {
    let counts = Counts::parse(lines[0]).context("its `@@` line has no line numbers")?;
    let (mut old_left, mut new_left) = (counts.old, counts.new);
    // A range of no lines has the number of the line before it.
    let start = (counts.new_start as usize).saturating_sub(usize::from(counts.new > 0));
    let mut hunk = DiffHunk { header, start, lines: Vec::new() };
    // The diff itself was saved with CRLF.
    let was_converted = lines[0].ends_with(b"\r\n");
    let mut read = 0;
    loop {
        let line = lines.get(read + 1).map(|line| match line {
            [b'\r' | b'\n', ..] => (b' ', *line),
            _ => (line[0], &line[1..]),
        });
        let deleting = hunk.lines.last().is_some_and(|line| line.0 == b'-');
        let (sign, text, old, new) = match line {
            Some((b'\\', _)) => {
                if let Some((_, last)) = hunk.lines.last_mut() {
                    last.pop_if(|byte| *byte == b'\n');
                }
                read += 1;
                continue;
            }
            _ if old_left == 0 && new_left == 0 => return Ok((hunk, read)),
            Some((sign @ b' ', text)) => (sign, text, 1, 1),
            Some((sign @ b'-', text)) => (sign, text, 1, 0),
            Some((sign @ b'+', text)) => (sign, text, 0, 1),
            // An editor has stripped blank context lines from the end of the file.
            None if old_left == new_left && old_left <= 3 && !deleting && read > 0 => {
                return Ok((hunk, read));
            }
            _ => bail!("it ends before the lines that its `@@` line counts. Was it cut short?"),
        };
        ensure!(old <= old_left && new <= new_left, "it has other lines than its `@@` line counts");
        (old_left, new_left) = (old_left - old, new_left - new);
        let text = match text.strip_suffix(b"\r\n").filter(|_| was_converted) {
            Some(text) => [text, b"\n"].concat(),
            None => text.to_vec(),
        };
        hunk.lines.push((sign, text));
        read += 1;
    }
}
