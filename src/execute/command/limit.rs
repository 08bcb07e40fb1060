//! Time limits, derived from how long the suite takes without a mutant.

use std::collections::HashMap;
use std::time::Duration;

use crate::execute::time_limit::TimeLimit;
use crate::model::{Purpose, Request, Selection, Subject};

/// The limit for a pass that judges a mutant, based on the slowest control.
const JUDGING: TimeLimit = TimeLimit::times(5).at_least_seconds(5);
/// The limit for a control or a run of a rate. It is wide, so that a slow control ends and raises
/// the limit for the mutants.
const MEASURING: TimeLimit = TimeLimit::times(10).at_least_seconds(60);

#[derive(Default)]
pub struct Limits {
    /// The slowest pass that ran to its end, by profile and selection.
    slowest: HashMap<(usize, Selection), Duration>,
}

impl Limits {
    pub fn of(&self, request: &Request) -> Duration {
        let slowest = |selection| self.slowest.get(&(request.profile, selection));
        let limit = if sets_the_pace(request) { MEASURING } else { JUDGING };
        limit.after_any(
            slowest(request.selection.clone()).or_else(|| slowest(Selection::Whole)).copied(),
        )
    }

    /// Takes the time of a pass that ran to its end, without its build.
    pub fn learn(&mut self, request: &Request, took: Duration) {
        if sets_the_pace(request) {
            let slowest = self.slowest.entry((request.profile, request.selection.clone()));
            let slowest = slowest.or_default();
            *slowest = took.max(*slowest);
        }
    }
}

fn sets_the_pace(request: &Request) -> bool {
    request.subject == Subject::Control
        || matches!(request.purpose, Purpose::Rate | Purpose::Diagnose)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TestId;

    fn request(subject: Subject, profile: usize, selection: Selection) -> Request {
        let purpose = Purpose::Search;
        Request { id: 0, subject, profile, selection, purpose, seed: 1, stop_at_failure: false }
    }

    #[test]
    fn a_mutants_limit_follows_the_slowest_control_of_its_profile() {
        let mut limits = Limits::default();
        let seconds = Duration::from_secs;
        let mutant = |profile| request(Subject::Mutant(0), profile, Selection::Whole);
        for (profile, took) in [(0, 2), (0, 8), (0, 3), (1, 0)] {
            limits.learn(&request(Subject::Control, profile, Selection::Whole), seconds(took));
        }
        limits.learn(&mutant(0), seconds(30));
        assert_eq!([0, 1, 2].map(|profile| limits.of(&mutant(profile)).as_secs()), [40, 5, 1800]);
        assert_eq!(limits.of(&request(Subject::Control, 0, Selection::Whole)), seconds(80));

        let only = || Selection::Only([TestId::named("one")].into());
        assert_eq!(limits.of(&request(Subject::Mutant(0), 0, only())), seconds(40));
        limits.learn(&request(Subject::Control, 0, only()), seconds(2));
        assert_eq!(limits.of(&request(Subject::Mutant(0), 0, only())), seconds(10));
    }
}
