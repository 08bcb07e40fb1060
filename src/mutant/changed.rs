//! Reads which files and lines any real diff changes. Unlike a mutant's, its numbers are trusted.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::diff_syntax::{
    Counts, names_files, path_of, shared_tail, side_path, without_git_prefix,
};
use super::lines;
use crate::model::saved::decode;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangedFile {
    /// `None` for a new file.
    pub old: Option<PathBuf>,
    /// `None` for a deleted file.
    pub new: Option<PathBuf>,
    /// On the new side: the added lines, and both neighbours of a deletion.
    pub lines: Vec<RangeInclusive<u32>>,
}

impl ChangedFile {
    fn mark(&mut self, first: u32, last: u32) {
        match self.lines.last_mut() {
            Some(run) if first <= run.end().saturating_add(1) && first >= *run.start() => {
                *run = *run.start()..=last.max(*run.end());
            }
            _ => self.lines.push(first..=last),
        }
    }
}

pub fn changed_files(diff: &[u8]) -> Result<Vec<ChangedFile>> {
    let diff = decode(diff);
    let lines: Vec<&[u8]> = lines::split(&diff).map(|line| line.text).collect();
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
            files.push(ChangedFile { old: path.clone(), new: path, lines: Vec::new() });
            in_git_header = true;
        } else if names_files(&lines[index..]) {
            let named = files.last().is_some_and(|file| file.old.is_some() || file.new.is_some());
            if !(in_git_header && named) {
                files.pop_if(|_| in_git_header);
                files.push(plain_file(side_path(line), side_path(lines[index + 1])));
            }
            in_git_header = false;
        } else if let Some(file) = files.last_mut() {
            if after("@@").is_some() {
                index += read_hunk(file, &lines[index..]).with_context(|| {
                    format!("cannot read the hunk at line {number} of the diff")
                })?;
            } else if in_git_header {
                read_git_header(file, line);
            }
        }
        index += 1;
    }
    // Taking a wrong file for an empty diff would let a gate pass with nothing judged.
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
    } else if after("deleted file mode").is_some() {
        file.new = None;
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
    ChangedFile { old: old.as_ref().map(tidy), new: new.as_ref().map(tidy), lines: Vec::new() }
}

/// Marks the lines of the hunk that opens `lines`, and returns the length of its body.
fn read_hunk(file: &mut ChangedFile, lines: &[&[u8]]) -> Result<usize> {
    let counts = Counts::parse(lines[0]).context("its `@@` line has no line numbers")?;
    let (mut old_left, mut new_left) = (counts.old, counts.new);
    // An empty side is numbered by the line before it.
    let mut next = counts.new_start.saturating_add(u32::from(counts.new == 0)).max(1);
    let mut deleting = false;
    let mut read = 0;
    loop {
        let over = old_left == 0 && new_left == 0;
        let sign = lines.get(read + 1).map(|line| line.first().copied().unwrap_or(b' '));
        if deleting && (over || sign == Some(b' ')) && file.new.is_some() {
            file.mark((next - 1).max(1), next);
        }
        let (old, new) = match sign {
            _ if over => return Ok(read),
            Some(b' ') => (1, 1),
            Some(b'-') => (1, 0),
            Some(b'+') => (0, 1),
            Some(b'\\') => (0, 0),
            // An editor has stripped blank context lines from the end of the file.
            None if old_left == new_left && old_left <= 3 && !deleting && read > 0 => {
                return Ok(read);
            }
            _ => bail!("it ends before the lines that its `@@` line counts. Was it cut short?"),
        };
        ensure!(old <= old_left && new <= new_left, "it has other lines than its `@@` line counts");
        (old_left, new_left) = (old_left - old, new_left - new);
        if sign == Some(b'+') {
            file.mark(next, next);
        }
        deleting = sign == Some(b'-') || (deleting && sign == Some(b'\\'));
        next = next.saturating_add(u32::from(new == 1));
        read += 1;
    }
}
