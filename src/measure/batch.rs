//! Mutants of one kind, made ready to be judged.

use crate::archive::event::{MutantEvent, Source};
use crate::execute::Executor;
use crate::model::Judgement;
use crate::schedule::Candidate;

#[derive(Default)]
pub struct Batch {
    pub sources: Vec<Source>,
    /// The executors know a mutant by its index here.
    pub entries: Vec<Entry>,
    /// How many mutants there were before names or a diff selected these.
    pub catalogue: u64,
    /// One per job. There need be none if every entry is settled.
    pub executors: Vec<Box<dyn Executor>>,
    /// Mutants are switched at run time, and each test runs in a process of its own.
    pub cheap_swaps: bool,
    /// A mutant that does not build is told apart from one that is killed.
    pub has_build: bool,
    pub warnings: Vec<String>,
}

pub struct Entry {
    pub mutant: MutantEvent,
    pub state: State,
}

pub enum State {
    Open(Candidate),
    /// Its verdict needs no pass.
    Settled(Judgement),
}

/// The key of a name, for `Candidate`.
pub fn key(name: &str) -> u64 {
    u64::from_str_radix(&crate::model::sha256_hex(name.as_bytes())[..16], 16).unwrap_or_default()
}
