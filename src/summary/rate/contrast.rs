//! Whether two rows' rates are shown to differ.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::RateRow;
use crate::archive::event::ProfileRecord;
use crate::model::{Tally, TestId};
use crate::stats;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Contrast {
    pub varied: Varied,
    /// The two rows, by profile.
    pub before: String,
    pub after: String,
    pub suite: Difference,
    /// Each test that failed in either row.
    pub tests: Vec<Difference>,
}

/// What differs between the two rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Varied {
    Revision,
    Load,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Difference {
    #[serde(flatten)]
    pub test: TestId,
    pub before: Tally,
    pub after: Tally,
    /// Fisher's exact test, two-sided; for a test, Holm-corrected across the tests.
    pub p: f64,
    pub differs: bool,
    /// If no difference is shown: the runs per side that would settle the question at 80% power.
    pub runs_to_settle: Option<u64>,
}

impl Difference {
    fn new(test: TestId, before: Tally, after: Tally, p: f64) -> Self {
        let differs = p <= stats::LEVEL;
        let open = !differs && before.ran > 0 && after.ran > 0;
        // If only the correction for many tests hides the difference, twice the runs settle it.
        let made = before.ran.min(after.ran);
        let runs_to_settle = (open.then(|| stats::runs_to_settle(before, after)).flatten())
            .map(|runs| if runs > made { runs } else { 2 * made });
        Self { test, before, after, p, differs, runs_to_settle }
    }

    pub fn of_suites(before: &RateRow, after: &RateRow) -> Self {
        let (before, after) = (before.tally(), after.tally());
        Self::new(TestId::suite(), before, after, stats::fisher(before, after))
    }

    pub fn of_tests(before: &RateRow, after: &RateRow) -> Vec<Self> {
        let failed: BTreeSet<&TestId> =
            before.tests.iter().chain(&after.tests).map(|row| &row.test).collect();
        let tallies = |test: &TestId| (test.clone(), before.tally_of(test), after.tally_of(test));
        Self::corrected(failed.into_iter().map(tallies).collect())
    }

    /// Compares each pair of tallies, and corrects for their number.
    pub fn corrected(tallies: Vec<(TestId, Tally, Tally)>) -> Vec<Self> {
        let raw: Vec<f64> = tallies.iter().map(|(_, a, b)| stats::fisher(*a, *b)).collect();
        (tallies.into_iter().zip(stats::holm(&raw)))
            .map(|((test, before, after), p)| Self::new(test, before, after, p))
            .collect()
    }

    /// Whether the observed rate is higher after than before.
    pub fn rose(&self) -> bool {
        u128::from(self.after.failed) * u128::from(self.before.ran)
            > u128::from(self.before.failed) * u128::from(self.after.ran)
    }
}

/// The comparisons among the profiles of one run. `rows` are in the order of `profiles`.
pub(super) fn within(profiles: &[ProfileRecord], rows: &[RateRow]) -> Vec<Contrast> {
    let all = || profiles.iter().zip(rows);
    let contrast = |varied, before: &RateRow, after: &RateRow| Contrast {
        varied,
        before: before.profile.clone(),
        after: after.profile.clone(),
        suite: Difference::of_suites(before, after),
        tests: Difference::of_tests(before, after),
    };
    all()
        .filter_map(|(profile, row)| {
            let base = profile.base.as_ref()?;
            if profile.revision.is_some() {
                let (_, own) = all().find(|(other, _)| other.name == *base)?;
                return Some(contrast(Varied::Revision, row, own));
            }
            let (lightest, before) = all()
                .filter(|(other, _)| other.revision.is_none() && other.base == profile.base)
                .min_by_key(|(other, _)| other.load)?;
            (lightest.name != profile.name).then(|| contrast(Varied::Load, before, row))
        })
        .collect()
}
