//! Writes edits as a diff that `git apply` accepts.

use std::path::Path;

use memchr::{memchr_iter, memrchr_iter};
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::delta::common_ends;
use super::diff_syntax::{file_header, hunk_header, write_line};
use crate::model::FileEdit;

const CONTEXT: usize = 3;
/// How many lines before and after the changes are given to the diff algorithm.
const MARGIN: usize = 256;

/// The edits as a diff, with the targets' own bytes and line endings.
pub fn unified_diff(edits: &[FileEdit]) -> Vec<u8> {
    let mut diff = Vec::new();
    for edit in edits {
        let (skipped, sides) = around_the_changes(edit);
        let [old, new] = sides.map(whole_lines);
        diff.extend(file_header(&edit.path).bytes());
        for ops in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT) {
            let (old_start, new_start) = (ops[0].old_range().start, ops[0].new_range().start);
            let old_end = old_start + ops.iter().map(|op| op.old_range().len()).sum::<usize>();
            let new_end = new_start + ops.iter().map(|op| op.new_range().len()).sum::<usize>();
            diff.extend(
                hunk_header(
                    &(skipped + old_start..skipped + old_end),
                    &(skipped + new_start..skipped + new_end),
                )
                .bytes(),
            );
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

/// Trims most of the lines that both sides share at the start and the end, so that diffing costs
/// time for the change only. Also returns the number of lines trimmed at the start.
fn around_the_changes(FileEdit { pristine, mutated, .. }: &FileEdit) -> (usize, [&[u8]; 2]) {
    let (head, tail) = common_ends(pristine, mutated);
    let start = memrchr_iter(b'\n', &pristine[..head]).nth(MARGIN).map_or(0, |at| at + 1);
    let after = &pristine[pristine.len() - tail..];
    let rest = memchr_iter(b'\n', after).nth(MARGIN).map_or(0, |at| tail - at - 1);
    let skipped = memchr_iter(b'\n', &pristine[..start]).count();
    (skipped, [pristine, mutated].map(|side| &side[start..side.len() - rest]))
}

/// The diff of one change whose place is known, without a diff algorithm. Each part is whole lines,
/// and `before` starts at the line with the index `first`.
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
