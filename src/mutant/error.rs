//! The errors of a named mutant: it is malformed, or it does not apply.

use std::path::Path;

/// A fault in a patch or in a script's headers.
#[derive(Debug)]
pub struct Malformed {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl Malformed {
    /// An error at the start of the line with this index.
    pub fn at(index: usize, message: impl Into<String>) -> Self {
        Self { line: index + 1, column: 1, message: message.into() }
    }

    pub fn in_file(self, path: &Path) -> anyhow::Error {
        let Self { line, column, message } = self;
        anyhow::anyhow!("{}:{line}:{column}: {message}", path.display())
    }
}

/// Why a mutant changes nothing in the tree as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotApplied(pub(super) String);
