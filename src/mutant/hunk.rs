//! The hunks of a change's diff: where they are in the file, and the edits that they make.

use std::ops::{Range, RangeInclusive};

use anyhow::{Result, bail, ensure};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::unified::whole_lines;
use crate::model::text_file::BOM;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffHunk {
    /// The number of its `@@` line in the diff.
    pub header: usize,
    /// The index of its first line in the new file.
    pub start: usize,
    /// Each line's sign, and its text with the line ending.
    pub lines: Vec<(u8, Vec<u8>)>,
}

/// A run of removed lines, and the lines that replace them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineEdit {
    pub removed: Vec<Vec<u8>>,
    /// Indices in the new file.
    pub added: Range<usize>,
}

impl DiffHunk {
    /// The old side's lines for `-`, and the new side's for `+`.
    fn side(&self, sign: u8) -> Vec<&[u8]> {
        let lines = self.lines.iter().filter(|line| [sign, b' '].contains(&line.0));
        lines.map(|(_, text)| bare(text)).collect()
    }

    pub fn edits(&self) -> Vec<LineEdit> {
        let (mut edits, mut next) = (Vec::new(), self.start);
        for run in self.lines.chunk_by(|one, other| (one.0 == b' ') == (other.0 == b' ')) {
            let removed = run.iter().filter(|line| line.0 == b'-').map(|line| line.1.clone());
            let removed: Vec<_> = removed.collect();
            let added = next..next + run.len() - removed.len();
            next = added.end;
            edits.extend((run[0].0 != b' ').then_some(LineEdit { removed, added }));
        }
        edits
    }
}

impl LineEdit {
    pub fn between(old: &[u8], new: &[u8]) -> Vec<Self> {
        let (old, new) = (whole_lines(old), whole_lines(new));
        let (mut edits, mut next) = (Vec::new(), 0);
        for op in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let added = next..next + op.new_range().len();
            next = added.end;
            if op.tag() != DiffTag::Equal {
                let removed = old[op.old_range()].iter().map(|line| line.to_vec()).collect();
                edits.push(Self { removed, added });
            }
        }
        edits
    }

    /// Reverses the edits, which must be in order, and returns the old text.
    pub fn undo(edits: &[Self], new: &[u8]) -> Vec<u8> {
        let (lines, mut old, mut done) = (whole_lines(new), Vec::new(), 0);
        for edit in edits {
            old.extend(lines.get(done..edit.added.start).unwrap_or_default().concat());
            old.extend(edit.removed.concat());
            done = edit.added.end;
        }
        old.extend(lines.get(done..).unwrap_or_default().concat());
        old
    }

    /// Counted from 1: the added lines, or both neighbours of a deletion.
    pub fn lines(&self) -> RangeInclusive<u32> {
        let Range { start, end } = self.added;
        let (first, last) = if start == end { (start.max(1), end + 1) } else { (start + 1, end) };
        let number = |line| u32::try_from(line).unwrap_or(u32::MAX);
        number(first)..=number(last)
    }
}

/// The line without a BOM or trailing white space, which an editor or a checkout may change.
fn bare(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line).trim_ascii_end()
}

/// Moves each hunk to where its new lines are in `text`. A hunk's own line numbers only break a tie
/// between several matches.
pub fn place(hunks: &mut [DiffHunk], text: &[u8]) -> Result<()> {
    let lines: Vec<&[u8]> = whole_lines(text).into_iter().map(bare).collect();
    let (mut shift, mut floor) = (0, 0);
    for hunk in hunks {
        let (old, new) = (hunk.side(b'-'), hunk.side(b'+'));
        let which = format!("the hunk at line {} of the diff", hunk.header);
        ensure!(
            !new.is_empty() || lines.is_empty(),
            "{which} has no context, so its place cannot be checked"
        );
        let fits = |at: &usize| lines.get(*at..).is_some_and(|rest| rest.starts_with(&new));
        let stated = hunk.start.checked_add_signed(shift).filter(|at| *at >= floor && fits(at));
        let mut places = (floor..=lines.len()).filter(fits);
        let Some(at) = stated.or_else(|| places.next()) else { bail!("{which} matches nothing") };
        ensure!(
            stated.is_some() || places.next().is_none(),
            "{which} matches in several places, and not at its own line numbers"
        );
        // A deletion at the start or end of a file has context on one side only. The deletion has
        // been applied only if that context now touches that end of the file.
        let removes = |line: Option<&(u8, _)>| line.is_some_and(|line| line.0 == b'-');
        let remains = (removes(hunk.lines.last()) && lines[at..].starts_with(&old))
            || (removes(hunk.lines.first()) && lines[..at + new.len()].ends_with(&old));
        ensure!(!remains || old.len() <= new.len(), "{which} deletes lines that are still there");
        (shift, floor) = (at as isize - hunk.start as isize, at + new.len());
        hunk.start = at;
    }
    Ok(())
}
