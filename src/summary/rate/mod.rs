//! The rows of a rate: how often the suite, and each test, was red under each profile.

mod contrast;
mod fold;
mod replay;
mod row;

use super::{Conclusion, Context};
use crate::archive::event::{Diagnosis, RatePlan};
use crate::model::counted;

pub use contrast::{Contrast, Difference, Varied};
pub(super) use fold::Fold;
pub use replay::replay_command;
pub use row::{MachineRate, RateRow, RedRun, TestRow};

#[derive(Debug)]
pub struct RateSummary {
    pub context: Context,
    pub plan: RatePlan,
    /// In the order of the profiles.
    pub rows: Vec<RateRow>,
    /// A revision against the working tree, or the lowest load against each higher one.
    pub contrasts: Vec<Contrast>,
    pub diagnoses: Vec<Diagnosis>,
}

impl RateSummary {
    /// Why the check fails, a phrase each. Another revision's runs never fail it.
    pub fn findings(&self) -> Vec<String> {
        let mut own = self.rows.iter().filter(|row| row.revision.is_none());
        if self.plan.expect_red {
            let measured = own.clone().any(|row| row.rate.is_some());
            let unmet = measured && self.context.complete() && own.all(|row| row.red == 0);
            return Vec::from_iter(unmet.then(|| "no run was red, though one was expected".into()));
        }
        own.filter(|row| row.red > row.tolerated)
            .map(|row| {
                format!("{} under {}", counted(row.red - row.tolerated, "red run"), row.profile)
            })
            .collect()
    }

    pub(super) fn conclusion(&self) -> Conclusion {
        if !self.findings().is_empty() {
            Conclusion::Finding
        } else if self.rows.iter().any(|row| row.no_result > 0) {
            Conclusion::NoVerdict
        } else {
            Conclusion::AsExpected
        }
    }
}
