//! What a language says could be changed in a project, before any name or filter.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Family, Omission, ProjectFilter};

#[derive(Default)]
pub struct Mutations {
    /// In the order of their paths. Test code is not among them.
    pub files: Vec<FileMutations>,
    pub filter: ProjectFilter,
    pub warnings: Vec<String>,
    /// The files that cannot be parsed, each with its warning.
    pub unreadable: Vec<(PathBuf, String)>,
}

#[derive(Clone)]
pub struct FileMutations {
    /// Relative to the root.
    pub path: PathBuf,
    pub text: Arc<str>,
    /// The package that the file is part of.
    pub package: String,
    /// Whether the file's package only serves the tests of other packages.
    pub for_tests: bool,
    pub omissions: Vec<(Range<usize>, Omission)>,
    /// The byte ranges that comments ask to skip. A mutation that starts in one is dropped.
    pub skipped: Vec<Range<usize>>,
    /// Mutations that would get the same name are numbered in this order.
    pub mutations: Vec<Mutation>,
}

#[derive(Clone)]
pub struct Mutation {
    pub family: Family,
    /// The bytes that the mutation replaces.
    pub range: Range<usize>,
    pub replacement: String,
    /// What the mutation does, in words.
    pub description: String,
    /// The enclosing function, or else item, as a path with `::` between its parts.
    pub function: String,
    /// What tells `function` from others of the same name, such as a `cfg` condition.
    pub variant: String,
    /// Whether `--family cargo-mutants` chooses this mutation.
    pub in_cargo_mutants: bool,
    /// The kind of noise, such as `noise::LOGGING`, if nobody should have to test this code.
    pub noise: Option<&'static str>,
    /// The innermost boolean expression around the mutation, if the mutation acts only through that
    /// value. Workers report the expression's results as `Reached::outcomes`.
    pub condition: Option<Range<usize>>,
}

/// Code on one line and cut short, for a description.
pub fn excerpt(code: &str) -> String {
    let words = code.split_whitespace().enumerate();
    let mut line =
        words.flat_map(|(at, word)| (at > 0).then_some(' ').into_iter().chain(word.chars()));
    let start: String = line.by_ref().take(60).collect();
    if line.next().is_some() { start + "…" } else { start }
}
