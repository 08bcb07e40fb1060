//! Which pass comes next, and the verdict. No I/O and no clock; docs/verdicts.md has the reasoning.
//!
//! The `Scheduler` gives each job a few *cases*, each one mutant under one profile. A test that
//! fails with the mutant becomes a *suspect*. A *trial* compares suspects with the *controls* on
//! the same selection of tests, until they are convicted or cleared. The *wide* trial runs
//! every test that can reach the mutant, and a *narrowed* one runs a few suspects alone.

mod canary;
mod case;
mod controls;
mod coverage;
mod history;
mod judgement;
mod narrowing;
mod nearest;
mod scheduler;
mod suspect;
mod test_results;
#[cfg(test)]
mod tests;
mod trial;

use std::sync::Arc;

use crate::model::{Judgement, Purpose, Request, Selection, Subject, TestId, derive_seed};

pub use scheduler::Scheduler;

/// After this many passes in a row that measure nothing, the mutant is left unproven.
const MAX_UNMEASURED: u32 = 3;

#[derive(Clone, Debug)]
pub struct Rules {
    /// The highest allowed chance of reporting a harmless mutant as detected.
    pub alpha: f64,
    /// Whole passes for every mutant. Unset: two for a survivor, and no more than a kill needs.
    pub passes: Option<u32>,
    /// The most passes with one mutant, narrowed ones included. `passes` raises it.
    pub max_passes: u32,
    /// Count the first failure as a kill, without confirming it.
    pub quick: bool,
    pub seed: u64,
    pub profiles: usize,
    pub jobs: usize,
    /// The names under `[flaky]`.
    pub tolerated: Vec<String>,
    /// There is a build step, so a build error cannot be mistaken for a kill.
    pub has_build: bool,
    /// Going from one mutant to another, or to a control, takes no build. This bears only on the
    /// order and number of passes.
    pub free_switching: bool,
    /// Each test runs in a process of its own, so its result does not depend on which other tests
    /// run, and its controls count for every selection. The executors must be able to select tests.
    pub process_per_test: bool,
}

/// A mutant to be judged.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// A hash of its name. Ids and seeds derive from it, never from its index or from timing.
    pub key: u64,
    /// Its `Killed-by` tests, or its last killer. An empty group matches any group.
    pub try_first: Vec<TestId>,
    /// `try_first` came from a `Killed-by` header, so the user is told when it no longer kills.
    pub declared: bool,
    /// The tests that reach it, best killer first. If known, no other test is run with it.
    pub reach: Option<Arc<[TestId]>>,
    /// A hash of the files it changes, if it needs a canary before it counts as a survivor.
    /// Mutants with the same hash share one canary.
    pub canary: Option<u64>,
    /// The name of the module that the mutant changes. Tests named after the module are tried
    /// early.
    pub module: String,
    /// The name of the function that it changes, if that is known.
    pub function: String,
    /// Putting the mutant in place takes a build, even with `free_switching`.
    pub own_build: bool,
}

impl Candidate {
    fn hints_at(&self, test: &TestId) -> bool {
        self.try_first.iter().any(|hint| matches(hint, test))
    }
}

fn matches(hint: &TestId, test: &TestId) -> bool {
    let mut readings = hint.readings();
    readings.any(|(name, group)| name == &*test.name && (group.is_empty() || group == &*test.group))
}

#[derive(Debug)]
pub enum Next {
    Run(Request),
    /// Nothing for this job, while others still have passes to make.
    Wait,
    /// Every mutant has its verdicts.
    Done,
}

/// The verdict on one mutant under one profile.
#[derive(Clone, Debug)]
pub struct Decided {
    pub mutant: usize,
    pub profile: usize,
    pub judgement: Judgement,
}

/// A request whose id and seed follow from the run's seed, the profile and `labels` alone.
fn request(
    rules: &Rules,
    profile: usize,
    labels: [u64; 4],
    subject: Subject,
    selection: Selection,
    purpose: Purpose,
) -> Request {
    let [a, b, c, d] = labels;
    let draw = |part| derive_seed(rules.seed, &[part, profile as u64, a, b, c, d]);
    // Ids have 53 bits, so that they stay exact where JSON numbers are read as floats.
    let id = (draw(0) << 22) ^ draw(1);
    Request { id, subject, profile, selection, purpose, seed: draw(2), stop_at_failure: false }
}
