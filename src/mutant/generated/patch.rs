//! A generated mutant on its own: as a file's new bytes, and as a diff.

use std::ops::Range;

use super::{Plan, SourceFile};
use crate::model::FileEdit;
use crate::mutant::one_hunk_diff;

/// The lines of context that a diff has.
const CONTEXT: usize = 3;

impl Plan {
    pub fn edit(&self, id: usize) -> FileEdit {
        let (file, lines, new) = self.change(id);
        let [before, after] = [0..lines.start, lines.end..usize::MAX].map(|it| file.in_lines(it));
        let mutated = [before, &new, after].concat().into();
        FileEdit { path: file.path.clone(), pristine: file.text.as_bytes().into(), mutated }
    }

    /// The mutant as a diff for `git apply`. The cost depends on the lines shown, not the file.
    pub fn diff(&self, id: usize) -> String {
        let (file, lines, new) = self.change(id);
        let first = lines.start.saturating_sub(CONTEXT);
        let [before, after, old] =
            [first..lines.start, lines.end..lines.end + CONTEXT, lines].map(|it| file.in_lines(it));
        let parts = [before, old, &new, after].map(str::as_bytes);
        String::from_utf8_lossy(&one_hunk_diff(&file.path, first, parts)).into_owned()
    }

    /// The indices of the lines that the mutant changes, and their new text, dropped if blank.
    fn change(&self, id: usize) -> (&SourceFile, Range<usize>, String) {
        let mutant = &self.mutants[id];
        let (file, range) = (&self.files[mutant.file], &mutant.range);
        let lines = file.lines.index(range.start)..file.lines.index(range.end) + 1;
        let [start, end] = [lines.start, lines.end].map(|line| file.lines.start(line, &file.text));
        let (before, after) = (&file.text[start..range.start], &file.text[range.end..end]);
        let mut new = [before, &mutant.replacement, after].concat();
        if new.trim().is_empty() {
            new.clear();
        }
        (file, lines, new)
    }
}

impl SourceFile {
    fn in_lines(&self, lines: Range<usize>) -> &str {
        &self.text
            [self.lines.start(lines.start, &self.text)..self.lines.start(lines.end, &self.text)]
    }
}
