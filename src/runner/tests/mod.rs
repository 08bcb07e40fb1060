//! Readers and commands, without processes.

mod commands;
mod corpus;
mod mangled;
mod reading;

use std::path::Path;

use super::*;
use crate::model::{Exit, PassOutcome, Stream, SuiteResult, TestId};

fn extras() -> Extras<'static> {
    let root = Path::new("/nonexistent");
    Extras { root, args: &[], seed: None, shuffle: false, only: None, show_output: false }
}

fn shell(line: &str) -> TestCommand {
    TestCommand::Shell(line.into())
}

/// The names of the failures, sorted.
fn failed(result: &SuiteResult) -> Vec<&str> {
    let mut names: Vec<&str> = result.failed.iter().map(|failure| &*failure.test.name).collect();
    names.sort_unstable();
    names
}
