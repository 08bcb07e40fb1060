//! A change to a file, and a place in one.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One target's bytes without and with a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEdit {
    /// Relative to the root of the work tree.
    pub path: PathBuf,
    pub pristine: Vec<u8>,
    pub mutated: Vec<u8>,
}

/// Line and column count from 1; a column counts characters.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A stretch of a file. The end is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub start: Position,
    pub end: Position,
}
