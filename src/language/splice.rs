//! Inserts text into a file, and remembers what came from where.

use std::ops::Range;

/// Decides among insertions at one offset: what ends there comes before what starts there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Inner switches first.
    Close(Nesting),
    Between,
    /// Outer switches first.
    Open(std::cmp::Reverse<Nesting>),
}

/// Larger for a switch around another: its site's order, then its first mutant.
pub type Nesting = (usize, usize);

pub struct Insertion {
    at: usize,
    rank: Rank,
    text: String,
    /// The mutants' own ranges in `text`, each with its mutant's id.
    arms: Vec<(Range<usize>, usize)>,
}

impl Insertion {
    pub fn new(at: usize, rank: Rank, text: impl Into<String>) -> Self {
        Self { at, rank, text: text.into(), arms: Vec::new() }
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn push_arm(&mut self, id: usize, text: &str) {
        self.arms.push((self.text.len()..self.text.len() + text.len(), id));
        self.push(text);
    }
}

pub struct Spliced {
    pub text: String,
    /// In order, and disjoint.
    arms: Vec<(Range<usize>, usize)>,
    /// Each inserted stretch, with the offset in the original at which it went in.
    inserted: Vec<(Range<usize>, usize)>,
}

impl Spliced {
    pub fn new(original: &str, mut insertions: Vec<Insertion>) -> Self {
        insertions.sort_by_key(|insertion| (insertion.at, insertion.rank));
        let mut spliced = Self { text: String::new(), arms: Vec::new(), inserted: Vec::new() };
        let mut done = 0;
        for Insertion { at, text, arms, .. } in insertions {
            spliced.text.push_str(&original[done..at]);
            let start = spliced.text.len();
            let moved = |(arm, id): (Range<usize>, _)| (start + arm.start..start + arm.end, id);
            spliced.arms.extend(arms.into_iter().map(moved));
            spliced.inserted.push((start..start + text.len(), at));
            spliced.text.push_str(&text);
            done = at;
        }
        spliced.text.push_str(&original[done..]);
        spliced
    }

    /// The mutant whose own text holds all of `span`, and that text's range.
    pub fn arm_around(&self, span: &Range<usize>) -> Option<&(Range<usize>, usize)> {
        let before = &self.arms[..self.arms.partition_point(|(arm, _)| arm.start <= span.start)];
        before.last().filter(|(arm, _)| span.end <= arm.end)
    }

    /// Maps an offset back to the original. Inserted text maps to the place where it went in.
    pub fn original(&self, offset: usize) -> usize {
        let passed = self.inserted.partition_point(|(stretch, _)| stretch.start <= offset);
        let last = self.inserted[..passed].last();
        last.map_or(offset, |(stretch, at)| at + offset.saturating_sub(stretch.end))
    }
}
