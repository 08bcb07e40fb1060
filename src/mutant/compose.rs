//! Writes edits as a patch, with just enough context to anchor each hunk.

use std::ops::Range;

use anyhow::{Result, ensure};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

use super::diff_syntax::{file_header, hunk_header, write_line};
use super::lines::{Line, Text};
use super::{Header, anchor, patch};
use crate::model::FileEdit;

/// A patch that has been read back and shown to reproduce `edits` exactly.
pub fn compose(header: &Header, edits: &[FileEdit]) -> Result<Vec<u8>> {
    below(header.to_string(), edits)
}

/// Like `compose`, with a header that is already text.
pub(super) fn below(header: String, edits: &[FileEdit]) -> Result<Vec<u8>> {
    let mut patch = header.into_bytes();
    for edit in edits {
        patch.extend(file_diff(edit));
    }
    let files = patch::parse(&patch).map(|patch| patch.files);
    for (index, edit) in edits.iter().enumerate() {
        let file = files.as_ref().ok().and_then(|files| files.get(index));
        let result =
            file.and_then(|file| anchor::apply(&edit.path, &edit.pristine, &file.hunks).ok());
        ensure!(
            result.as_ref() == Some(&edit.mutated),
            "no patch reproduces the edit of {} exactly. A patch cannot change line endings or \
             a BOM, nor have over 1000 hunks; a script mutant can",
            edit.path.display()
        );
    }
    Ok(patch)
}

/// Some changes, and the lines of the pristine file that anchor them.
struct Group {
    anchor: Range<usize>,
    changes: Vec<(Range<usize>, Range<usize>)>,
}

fn file_diff(edit: &FileEdit) -> Vec<u8> {
    let (old, new) = (Text::new(&edit.pristine), Text::new(&edit.mutated));
    let texts = old.texts();
    let mut groups: Vec<Group> = Vec::new();
    for (removed, added) in changes(&old, &new) {
        let anchor = unique_anchor(&old, &texts, &removed);
        let mut group = Group { anchor, changes: vec![(removed, added)] };
        while let Some(mut earlier) = groups.pop_if(|last| last.anchor.end >= group.anchor.start) {
            earlier.anchor.start = earlier.anchor.start.min(group.anchor.start);
            earlier.anchor.end = earlier.anchor.end.max(group.anchor.end);
            earlier.changes.append(&mut group.changes);
            group = earlier;
        }
        groups.push(group);
    }

    let mut diff = file_header(&edit.path).into_bytes();
    let (mut removed_so_far, mut added_so_far) = (0, 0);
    for Group { anchor, changes } in groups {
        let new_start = anchor.start + added_so_far - removed_so_far;
        let mut body = Vec::new();
        let mut done = anchor.start;
        for (removed, added) in changes {
            write_lines(&mut body, b' ', &old.lines[done..removed.start]);
            done = removed.end;
            removed_so_far += removed.len();
            added_so_far += added.len();
            write_lines(&mut body, b'-', &old.lines[removed]);
            write_lines(&mut body, b'+', &new.lines[added]);
        }
        write_lines(&mut body, b' ', &old.lines[done..anchor.end]);
        let new_end = anchor.end + added_so_far - removed_so_far;
        diff.extend(hunk_header(&anchor, &(new_start..new_end)).bytes());
        diff.append(&mut body);
    }
    diff
}

/// The runs of lines that differ, as ranges of the old and of the new text.
fn changes(old: &Text, new: &Text) -> Vec<(Range<usize>, Range<usize>)> {
    fn keys<'a>(text: &Text<'a>) -> Vec<(&'a [u8], bool)> {
        text.lines.iter().map(|line| (line.text, line.is_ended())).collect()
    }
    let ops = capture_diff_slices(Algorithm::Myers, &keys(old), &keys(new));
    let (mut old_at, mut new_at) = (0, 0);
    let mut changes = Vec::new();
    for run in ops.chunk_by(|a, b| (a.tag() == DiffTag::Equal) == (b.tag() == DiffTag::Equal)) {
        let length =
            |side: fn(&DiffOp) -> Range<usize>| run.iter().map(|op| side(op).len()).sum::<usize>();
        let ends = (old_at + length(DiffOp::old_range), new_at + length(DiffOp::new_range));
        if run[0].tag() != DiffTag::Equal {
            changes.push((old_at..ends.0, new_at..ends.1));
        }
        (old_at, new_at) = ends;
    }
    changes
}

fn unique_anchor(text: &Text, lines: &[&[u8]], removed: &Range<usize>) -> Range<usize> {
    // Editors strip blank lines from the ends of a hunk, so an anchor must not depend on them.
    let solid = |index: usize| removed.contains(&index) || !lines[index].trim_ascii().is_empty();
    let mut context = 0;
    while context <= 2 * lines.len() {
        let splits = [(context, 0), (0, context), (context - context / 2, context / 2)];
        let anchors = splits.map(|(above, below)| {
            removed.start.saturating_sub(above)..lines.len().min(removed.end + below)
        });
        let found = anchors.into_iter().find(|anchor| {
            !anchor.is_empty()
                && solid(anchor.start)
                && solid(anchor.end - 1)
                && text.find(&lines[anchor.clone()], 2).len() == 1
        });
        if let Some(anchor) = found {
            return anchor;
        }
        // The context grows geometrically, or a very repetitive file would take quadratic time.
        context += 1 + context / 8;
    }
    0..lines.len()
}

fn write_lines(diff: &mut Vec<u8>, sign: u8, lines: &[Line]) {
    for line in lines {
        write_line(diff, sign, line.text, line.is_ended());
    }
}
