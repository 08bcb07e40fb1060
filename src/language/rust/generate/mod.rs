//! Rust source in, mutations and instrumented source out. Nothing here writes a file.
//!
//! `metadata` finds the crate roots and `tree` follows their modules. `walk` visits one file, asks
//! each `family` what it would change, and picks a place for each change's switch. `switch` splices
//! the switches into the text, and reads compiler errors back to the mutants that caused them.

mod attributes;
mod constant_uses;
mod constness;
mod edition;
mod equivalent;
mod family;
mod metadata;
mod mutant;
mod mutants_toml;
mod noise;
mod omission;
mod plan;
mod project;
mod purity;
mod skip;
mod source;
mod switch;
mod test_outline;
mod tree;
mod walk;

#[cfg(test)]
mod tests;

pub use family::Family;
pub use metadata::CargoWorkspace;
pub use mutant::{RustMutant, Switch};
pub use plan::{RustFile, SwitchPlan};
pub use project::RustProject;
pub use switch::{Blame, instrument};
pub use test_outline::weakened;
