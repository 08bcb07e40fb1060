//! Mutation testing and flake rates. The public surface is the command line,
//! the config and the file formats; this library only exists to be run.
//!
//! A module imports only from the layers above it in this list.
#![allow(dead_code, unused_imports)]

// Layer 0
mod model;
mod process;
mod stats;

// Layer 1
mod archive;
mod mutant;
mod repo;
mod runner;

// Layer 2
mod config;
mod generate;
mod schedule;
mod summary;
mod workspace;

// Layer 3
mod execute;
mod report;

// Layer 4
mod measure;
mod rehearse;
mod slice;

// Layer 5
mod cli;

pub use cli::main;
