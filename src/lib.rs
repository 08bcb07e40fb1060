//! Mutation testing and flake rates. The public surface is the command line, the config and the
//! file formats; this library only exists to be run. docs/architecture.md has the modules' layers.

mod archive;
mod cli;
mod config;
mod conventions;
mod execute;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod language;
mod measure;
mod model;
mod mutant;
mod process;
mod rehearse;
mod repo;
mod report;
mod runner;
mod schedule;
mod slice;
mod stats;
mod summary;
mod workspace;

pub use cli::main;
