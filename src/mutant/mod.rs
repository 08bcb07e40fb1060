//! Named mutants: anchored patches, scripts and their catalogue.

mod anchor;
mod canary;
mod catalogue;
mod changed;
mod compose;
mod describe;
mod diff_syntax;
mod header;
mod lines;
mod named;
mod nearest;
mod patch;
mod refresh;
mod replace;
mod script;
mod target;

#[cfg(test)]
mod tests;

pub use canary::canary;
pub use catalogue::{Catalogue, new_patch_path, select};
pub use changed::{ChangedFile, changed_files};
pub use compose::compose;
pub use describe::{describe, one_hunk_diff, unified_diff};
pub use header::Header;
pub use named::{Named, NotApplied};
pub use replace::replace_once;
pub use target::read_target;

/// A fault in a patch or in a script's headers. Its reader adds the file's name.
#[derive(Debug, thiserror::Error)]
#[error("{line}:{column}: {message}")]
struct Malformed {
    line: usize,
    column: usize,
    message: String,
}

impl Malformed {
    /// A fault that begins the line with this index.
    fn at(index: usize, message: impl Into<String>) -> Self {
        Self { line: index + 1, column: 1, message: message.into() }
    }
}
