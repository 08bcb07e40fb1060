//! What a phase or a drill found, before it becomes a verdict.

use std::time::Duration;

use crate::archive::event::rehearsal::{Accounting, Requirement};

/// The results of one phase or drill.
#[derive(Default)]
pub struct Findings {
    pub requirements: Vec<Requirement>,
    pub recovery: Option<Duration>,
    pub accounting: Option<Accounting>,
    pub notes: Vec<String>,
    /// The outputs differ from undisturbed ones only in their numbers, as a time stamp would.
    pub clock_may_differ: bool,
}

impl Findings {
    pub fn of(requirements: impl IntoIterator<Item = Requirement>) -> Self {
        Self { requirements: requirements.into_iter().collect(), ..Self::default() }
    }

    pub fn require(&mut self, requirement: Requirement) {
        self.requirements.push(requirement);
    }

    pub fn has_failed(&self) -> bool {
        self.requirements.iter().any(|requirement| requirement.ok == Some(false))
    }
}
