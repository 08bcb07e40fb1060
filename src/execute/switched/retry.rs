//! How a test is run again once it has failed with a mutant.

use super::{Ending, LimitKind};

#[derive(Clone, Copy)]
pub struct RetryPolicy {
    pub limit_kind: LimitKind,
    interference: Interference,
}

/// Whether another job's test may be what makes a unit fail with a mutant. Its controls run beside
/// other jobs all the same, which can only count against a kill.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Interference {
    Unsuspected,
    /// The unit has both failed and passed, so it runs alone.
    Suspected,
    /// The unit has failed alone too.
    Cleared,
}

impl RetryPolicy {
    pub const FIRST: Self =
        Self { limit_kind: LimitKind::Long, interference: Interference::Unsuspected };
    pub const CONTROL: Self = Self { limit_kind: LimitKind::Short, ..Self::FIRST };

    pub fn runs_alone(self) -> bool {
        self.interference == Interference::Suspected
    }

    pub fn after(self, ending: &Ending) -> Self {
        let interference = match (self.interference, *ending == Ending::Passed) {
            (Interference::Unsuspected, true) => Interference::Suspected,
            (Interference::Suspected, false) => Interference::Cleared,
            (interference, _) => interference,
        };
        let hung = matches!(ending, Ending::Hung(_));
        Self { limit_kind: if hung { LimitKind::Short } else { LimitKind::Long }, interference }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_that_fails_only_at_times_runs_alone_until_it_has_failed_alone() {
        let is_alone_after = |runs: &str| {
            let ending = |run| if run == 'x' { Ending::Failed(None) } else { Ending::Passed };
            let policy =
                runs.chars().fold(RetryPolicy::FIRST, |policy, run| policy.after(&ending(run)));
            policy.runs_alone()
        };
        let runs = ["xx", "x.", "x..", "x.x", "x.x."];
        assert_eq!(runs.map(is_alone_after), [false, true, true, false, false]);
    }
}
