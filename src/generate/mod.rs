//! Rust source in, mutants and instrumented source out. Nothing here writes a file.
//!
//! `project` finds the crate roots and `tree` follows their modules. `walk` visits one file, asks
//! each `family` what it would change, and picks a place for each change's switch. `switch` splices
//! the switches into the text, and reads compiler errors back to the mutants that caused them.

mod attributes;
mod constness;
mod edition;
mod family;
mod filter;
mod mutant;
mod mutants_toml;
mod name;
mod omission;
mod patch;
mod plan;
mod project;
mod source;
mod switch;
mod test_outline;
mod tree;
mod walk;

#[cfg(test)]
mod tests;

pub use family::Family;
pub use filter::Filter;
pub use mutant::{Generated, Switch};
pub use name::looks_generated;
pub use plan::{Plan, SourceFile, plan};
pub use project::CargoSelection;
pub use switch::{Blame, instrument};
pub use test_outline::weakened;
