//! The record of the job's runs with no fault, which all drills of a rehearsal share.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::likeness::Outputs;

#[derive(Default)]
pub struct Undisturbed(Mutex<Runs>);

#[derive(Default)]
pub struct Runs {
    pub complete: Vec<Run>,
    /// How an incomplete run ended. No further undisturbed run is made after such a run.
    pub failure: Option<String>,
}

pub struct Run {
    pub began: Instant,
    pub outputs: Outputs,
    /// The number of calls that the run made to the provider.
    pub calls: usize,
}

impl Undisturbed {
    pub fn runs(&self) -> MutexGuard<'_, Runs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a complete undisturbed run had begun by `time`.
    pub fn precedes(&self, time: Instant) -> bool {
        self.runs().complete.iter().any(|run| run.began <= time)
    }

    /// The fewest calls that a run made to the provider.
    pub fn fewest_calls(&self) -> Option<usize> {
        self.runs().complete.iter().map(|run| run.calls).min()
    }
}
