//! Describes edits for a reader: the place and the replacement.

use std::ops::Range;

use super::delta::{common_ends, stretches};
use super::{abridged, unified_diff};
use crate::model::text_file::{BOM, position_at};
use crate::model::{FileEdit, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The first target.
    pub file: String,
    /// From the first change in `file` to the last change near that one.
    pub span: Span,
    pub replacement: String,
    /// Every target's change, with very long lines cut.
    pub diff: String,
}

pub fn describe(edits: &[FileEdit]) -> Change {
    let nothing = FileEdit { path: "".into(), pristine: Vec::new(), mutated: Vec::new() };
    let first = edits.first().unwrap_or(&nothing);
    let (old_end, new_end) = match &stretches(&first.pristine, &first.mutated)[..] {
        [(old, new), _, ..] => (old.end, new.end),
        _ => (first.pristine.len(), first.mutated.len()),
    };
    let (old, new) = differing(&first.pristine[..old_end], &first.mutated[..new_end]);
    let position = |offset| position_at(&first.pristine, offset);
    Change {
        file: first.path.to_string_lossy().into_owned(),
        span: Span { start: position(old.start), end: position(old.end) },
        replacement: String::from_utf8_lossy(&first.mutated[new]).into_owned(),
        diff: abridged(String::from_utf8_lossy(&unified_diff(edits)).into_owned()),
    }
}

/// The stretch of each side that differs, widened to whole words.
pub(super) fn differing(old: &[u8], new: &[u8]) -> (Range<usize>, Range<usize>) {
    // Counting every byte beyond ASCII as a letter also keeps characters whole.
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let splits_word = |text: &[u8], at: usize| {
        0 < at && at < text.len() && in_word(text[at - 1]) && in_word(text[at])
    };
    let (mut head, mut tail) = common_ends(old, new);
    let floor = if head >= BOM.len() && old.starts_with(BOM) { BOM.len() } else { 0 };
    // An insertion includes the character before it, so that it reads as `>` replaced by `>=`.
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
