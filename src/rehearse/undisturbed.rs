//! The record of the job's runs with no fault, which all drills of a rehearsal share.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::likeness::Outputs;

#[derive(Default)]
pub struct Undisturbed(Mutex<Runs>);

#[derive(Default)]
pub struct Runs {
    pub complete: Vec<Run>,
    /// How a run that did not complete ended. None is made after it.
    pub failure: Option<String>,
}

pub struct Run {
    pub began: Instant,
    pub outputs: Outputs,
    /// Its calls to the provider.
    pub calls: usize,
}

impl Undisturbed {
    pub fn runs(&self) -> MutexGuard<'_, Runs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a run had begun by then.
    pub fn precedes(&self, time: Instant) -> bool {
        self.runs().complete.iter().any(|run| run.began <= time)
    }

    /// The fewest calls that a run made to the provider.
    pub fn fewest_calls(&self) -> Option<usize> {
        self.runs().complete.iter().map(|run| run.calls).min()
    }
}
