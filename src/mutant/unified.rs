//! Writes edits as a diff that `git apply` accepts.

use std::path::Path;

use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::diff_syntax::{file_header, hunk_header, write_line};
use crate::model::FileEdit;

const CONTEXT: usize = 3;

/// The edits as a diff, with the targets' own bytes and line endings.
pub fn unified_diff(edits: &[FileEdit]) -> Vec<u8> {
    let mut diff = Vec::new();
    for edit in edits {
        let [old, new] = [&edit.pristine, &edit.mutated].map(|bytes| whole_lines(bytes));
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
pub fn one_hunk_diff(path: &Path, first: usize, parts: [&[u8]; 4]) -> Vec<u8> {
    let [before, old, new, after] = parts.map(whole_lines);
    let side = |changed: &[&[u8]]| first..first + before.len() + changed.len() + after.len();
    let mut diff = (file_header(path) + &hunk_header(&side(&old), &side(&new))).into_bytes();
    for (sign, lines) in [(b' ', &before), (b'-', &old), (b'+', &new), (b' ', &after)] {
        write_lines(&mut diff, sign, lines);
    }
    diff
}

/// The lines, each with its ending.
pub fn whole_lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

fn write_lines(diff: &mut Vec<u8>, sign: u8, lines: &[&[u8]]) {
    for &line in lines {
        let text = line.strip_suffix(b"\n");
        write_line(diff, sign, text.unwrap_or(line), text.is_some());
    }
}
