//! Named mutants: anchored patches, scripts and their catalogue.

mod abridge;
mod anchor;
mod canary;
mod catalogue;
mod changed;
mod compose;
mod delta;
mod describe;
mod diff_syntax;
mod error;
mod folder;
pub mod generated;
mod header;
mod hunk;
mod killers;
mod lines;
mod named;
mod nearest;
mod patch;
mod refresh;
mod replace;
mod script;
mod target;
mod unified;

#[cfg(test)]
mod tests;

pub use abridge::abridged;
pub use canary::canary;
pub use catalogue::{Catalogue, new_patch_path, select};
pub use changed::{ChangedFile, changed_files};
pub use compose::compose;
pub use delta::{Delta, Targets};
pub use describe::describe;
use error::Malformed;
pub use error::NotApplied;
pub use header::Header;
pub use hunk::{LineEdit, place};
pub use named::Named;
pub use replace::replace_once;
pub use target::read_target;
pub use unified::{one_hunk_diff, unified_diff};

/// The parsing and applying steps, exposed so that the fuzzer can call them without files.
#[cfg(any(test, fuzzing))]
pub mod internals {
    pub use super::anchor::apply;
    pub use super::killers::with_killers;
    pub use super::patch::{Hunk, parse};
    pub use super::refresh::carry_over;
}
