//! Describes edits for a reader: the place, the replacement, and a diff that `git apply` accepts.

use std::ops::Range;
use std::path::Path;

use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::diff_syntax::{NO_NEWLINE, file_header, hunk_header};
use crate::model::saved::{BOM, position_at};
use crate::model::{FileEdit, Span};

const CONTEXT: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The first target.
    pub file: String,
    /// From the first change in that file to its last.
    pub span: Span,
    pub replacement: String,
    /// Every target's change.
    pub diff: String,
}

pub fn describe(edits: &[FileEdit]) -> Change {
    let nothing = FileEdit { path: "".into(), pristine: Vec::new(), mutated: Vec::new() };
    let first = edits.first().unwrap_or(&nothing);
    let (old, new) = differing(&first.pristine, &first.mutated);
    let position = |offset| position_at(&first.pristine, offset);
    Change {
        file: first.path.to_string_lossy().into_owned(),
        span: Span { start: position(old.start), end: position(old.end) },
        replacement: String::from_utf8_lossy(&first.mutated[new]).into_owned(),
        diff: String::from_utf8_lossy(&unified_diff(edits)).into_owned(),
    }
}

/// The stretch of each side that differs, widened to whole words.
pub(super) fn differing(old: &[u8], new: &[u8]) -> (Range<usize>, Range<usize>) {
    // Counting every byte beyond ASCII as a letter also keeps characters whole.
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let splits_word = |text: &[u8], at: usize| {
        0 < at && at < text.len() && in_word(text[at - 1]) && in_word(text[at])
    };
    let mut head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let ends = old[head..].iter().rev().zip(new[head..].iter().rev());
    let mut tail = ends.take_while(|(a, b)| a == b).count();
    let floor = if head >= BOM.len() && old.starts_with(BOM) { BOM.len() } else { 0 };
    // An insertion takes in the character before it, so that `>` to `>=` has something to show.
    if head + tail == old.len() && head > floor && !old[head - 1].is_ascii_whitespace() {
        head -= 1;
    }
    while head > floor && (splits_word(old, head) || splits_word(new, head)) {
        head -= 1;
    }
    while tail > 0 && (splits_word(old, old.len() - tail) || splits_word(new, new.len() - tail)) {
        tail -= 1;
    }
    (head..old.len() - tail, head..new.len() - tail)
}

/// The edits as a diff, with the targets' own bytes and line endings.
pub fn unified_diff(edits: &[FileEdit]) -> Vec<u8> {
    let mut diff = Vec::new();
    for edit in edits {
        let [old, new] = [&edit.pristine, &edit.mutated]
            .map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
        diff.extend(file_header(&edit.path).bytes());
        for ops in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT) {
            let (old_start, new_start) = (ops[0].old_range().start, ops[0].new_range().start);
            let old_end = old_start + ops.iter().map(|op| op.old_range().len()).sum::<usize>();
            let new_end = new_start + ops.iter().map(|op| op.new_range().len()).sum::<usize>();
            diff.extend(hunk_header(&(old_start..old_end), &(new_start..new_end)).bytes());
            for op in ops {
                if op.tag() == DiffTag::Equal {
                    write_lines(&mut diff, b' ', &old[op.old_range()]);
                } else {
                    write_lines(&mut diff, b'-', &old[op.old_range()]);
                    write_lines(&mut diff, b'+', &new[op.new_range()]);
                }
            }
        }
    }
    diff
}

/// The diff of one known change, which takes no search. Each part is whole lines, and `before`
/// starts at the line with the index `first`.
pub fn one_hunk_diff(path: &Path, first: usize, [before, old, new, after]: [&[u8]; 4]) -> Vec<u8> {
    let [before, old, new, after] = [before, old, new, after]
        .map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let side = |changed: &[&[u8]]| first..first + before.len() + changed.len() + after.len();
    let mut diff = (file_header(path) + &hunk_header(&side(&old), &side(&new))).into_bytes();
    for (sign, lines) in [(b' ', &before), (b'-', &old), (b'+', &new), (b' ', &after)] {
        write_lines(&mut diff, sign, lines);
    }
    diff
}

fn write_lines(diff: &mut Vec<u8>, sign: u8, lines: &[&[u8]]) {
    for &line in lines {
        diff.push(sign);
        diff.extend(line);
        if !line.ends_with(b"\n") {
            diff.push(b'\n');
            diff.extend(NO_NEWLINE);
        }
    }
}
