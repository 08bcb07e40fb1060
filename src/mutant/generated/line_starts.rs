//! From offsets in a text to lines and columns.

use crate::model::Position;

pub const BOM: &str = "\u{feff}";

/// Where each line of a text starts.
#[derive(Clone, Debug)]
pub struct LineStarts(Vec<usize>);

impl LineStarts {
    pub fn new(text: &str) -> Self {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Self([0].into_iter().chain(breaks).collect())
    }

    /// The index of the line that holds this byte.
    pub fn index(&self, offset: usize) -> usize {
        self.0.partition_point(|&start| start <= offset) - 1
    }

    /// Where the line starts, or the text's end for a line beyond it.
    pub fn start(&self, index: usize, text: &str) -> usize {
        self.0.get(index).copied().unwrap_or(text.len())
    }

    pub fn position(&self, offset: usize, text: &str) -> Position {
        let index = self.index(offset);
        let before = text[self.0[index]..offset].trim_start_matches(BOM);
        Position { line: index as u32 + 1, column: before.chars().count() as u32 + 1 }
    }
}
