//! Moves a hunk that no longer applies onto the code as it is now. The result is a guess, so it is
//! offered to the user and never applied unasked.

use std::ops::Range;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::describe::differing;
use super::lines::Text;
use super::patch::{Hunk, Splice};
use super::{anchor, nearest};

/// How many lines around the nearest candidate may hold part of the anchor.
const SLACK: usize = 10;
/// How alike an edited line must be to count as the same line.
const SAME_LINE: f64 = 0.5;

/// The target with the hunks applied where they now seem to belong.
pub fn carry_over(pristine: &[u8], hunks: &[Hunk]) -> Option<Vec<u8>> {
    let text = Text::new(pristine);
    let mut splices = Vec::new();
    for hunk in hunks {
        match text.find(&hunk.anchor(), 2)[..] {
            [start] => splices.extend(anchor::placed(hunk, start)),
            [] => {
                let places = align(&text, hunk)?;
                for splice in &hunk.splices {
                    splices.push(moved(&text, hunk, splice, &places)?);
                }
            }
            _ => return None,
        }
    }
    anchor::splice(&text, splices, text.ends_in_newline()).ok()
}

/// For each line of the anchor, the line of the file that it has become.
fn align(text: &Text, hunk: &Hunk) -> Option<Vec<Option<usize>>> {
    let start = nearest::of_hunk(text, hunk)?;
    let from = start.saturating_sub(SLACK);
    let window = &text.lines[from..text.lines.len().min(start + hunk.old.len() + SLACK)];
    let now: Vec<&[u8]> = window.iter().map(|line| line.text.trim_ascii()).collect();
    let then: Vec<&[u8]> = hunk.old.iter().map(|line| line.trim_ascii()).collect();
    let mut places = vec![None; then.len()];
    for op in capture_diff_slices(Algorithm::Myers, &then, &now) {
        for (offset, old) in op.old_range().enumerate() {
            let likeness = |new: &usize| nearest::likeness(then[old], now[*new]);
            let distance = |new: &usize| (from + new).abs_diff(start + old);
            let new = match op {
                DiffOp::Equal { new_index, .. } => Some(new_index + offset),
                _ => op.new_range().filter(|new| likeness(new) >= SAME_LINE).max_by(|a, b| {
                    likeness(a).total_cmp(&likeness(b)).then(distance(b).cmp(&distance(a)))
                }),
            };
            places[old] = new.map(|new| from + new);
        }
    }
    Some(places)
}

fn moved(text: &Text, hunk: &Hunk, splice: &Splice, places: &[Option<usize>]) -> Option<Splice> {
    let place = |index: usize| places.get(index).copied().flatten();
    if splice.removed == 0 {
        let after = splice.at.checked_sub(1).and_then(place).map(|at| at + 1);
        return Some(Splice { at: after.or(place(splice.at))?, ..splice.clone() });
    }
    let at = place(splice.at)?;
    if (0..splice.removed).any(|offset| place(splice.at + offset) != Some(at + offset)) {
        return None;
    }
    let then = &hunk.old[splice.at..][..splice.removed];
    let now = &text.lines[at..][..splice.removed];
    let added = if splice.added.len() == splice.removed {
        let triples = then.iter().zip(&splice.added).zip(now);
        triples.map(|((then, new), now)| transplant(then, new, now.text)).collect::<Option<_>>()?
    } else {
        let (old_indent, new_indent) = (indent(&then[0]), indent(now[0].text));
        let reindent = |line: &Vec<u8>| match line.strip_prefix(old_indent) {
            Some(rest) => [new_indent, rest].concat(),
            None => line.clone(),
        };
        splice.added.iter().map(reindent).collect()
    };
    Some(Splice { at, removed: splice.removed, added })
}

fn indent(line: &[u8]) -> &[u8] {
    &line[..line.len() - line.trim_ascii_start().len()]
}

/// Applies the difference between `then` and `mutated` to `now`, if the changed text is still
/// there.
fn transplant(then: &[u8], mutated: &[u8], now: &[u8]) -> Option<Vec<u8>> {
    let (old, new) = differing(then, mutated);
    let holds = |kept: Range<usize>| kept.start <= old.start && old.end <= kept.end;
    let start =
        capture_diff_slices(Algorithm::Myers, then, now).iter().find_map(|op| match *op {
            DiffOp::Equal { old_index, new_index, .. } if holds(op.old_range()) => {
                Some(new_index + old.start - old_index)
            }
            _ => None,
        })?;
    Some([&now[..start], &mutated[new], &now[start + old.len()..]].concat())
}
