//! Mutants of one kind, made ready to be judged.

use super::shard;
use crate::archive::event::{MutantEvent, Shard, Source};
use crate::execute::Executor;
use crate::model::Judgement;
use crate::schedule::Candidate;

#[derive(Default)]
pub struct Batch {
    pub sources: Vec<Source>,
    /// The executors know a mutant by its index here.
    pub entries: Vec<Entry>,
    /// The indexes of the entries that this shard judges, in order. `deal` fills it in.
    pub share: Vec<usize>,
    /// How many mutants there were before names or a diff selected these.
    pub catalogue: u64,
    /// One executor per job. May be empty if every entry is settled.
    pub executors: Vec<Box<dyn Executor>>,
    /// Going from one mutant to another, or to a control, takes no build.
    pub free_switching: bool,
    /// Each test runs in a process of its own.
    pub process_per_test: bool,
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
    /// The mutant's verdict is known without a pass.
    Settled(Judgement),
}

impl Batch {
    /// The mutants that this shard judges.
    pub fn ours(&self) -> impl Iterator<Item = &MutantEvent> {
        self.share.iter().map(|index| &self.entries[*index].mutant)
    }
}

/// Gives the shard its share of each batch, numbering the mutants across them all.
pub fn deal(batches: &mut [Batch], shard: Option<Shard>) {
    let places =
        |(number, batch): (usize, &Batch)| (0..batch.entries.len()).map(move |i| (number, i));
    let all: Vec<_> = batches.iter().enumerate().flat_map(places).collect();
    for (number, index) in shard::share(shard, all.into_iter()) {
        batches[number].share.push(index);
    }
}

/// The name by which tests would refer to this file: its own, or else its folder's.
pub fn module_of(file: &str) -> String {
    let mut names = file.rsplit('/').map(|name| name.split('.').next().unwrap_or(name));
    let is_telling =
        |name: &&str| !["__init__", "index", "lib", "main", "mod", "src"].contains(name);
    names.find(is_telling).unwrap_or_default().into()
}

/// The key of a name, for `Candidate`.
pub fn key(name: &str) -> u64 {
    u64::from_str_radix(&crate::model::sha256_hex(name.as_bytes())[..16], 16).unwrap_or_default()
}
