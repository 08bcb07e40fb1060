//! The rows of a rate: how often the suite, and each test, was red under each profile.

mod contrast;
mod fold;
mod replay;
mod row;

use std::collections::BTreeSet;

use super::{Conclusion, Context};
use crate::archive::event::{Diagnosis, RatePlan};
use crate::model::{TestId, counted};

pub use contrast::{Contrast, Difference, Varied};
pub(super) use fold::Fold;
pub use replay::{Rerun, replay_command};
pub use row::{MachineRate, RateRow, RedRun, ReplayRecord, TestRow};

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
    /// Why the check fails, a phrase for each reason. The runs of an `--against` revision never
    /// fail it.
    pub fn findings(&self) -> Vec<String> {
        let mut own = self.rows.iter().filter(|row| row.revision.is_none());
        if self.plan.expect_red {
            let measured = own.clone().any(|row| row.rate.is_some());
            let unmet = measured && self.context.complete() && own.all(|row| row.red == 0);
            let beside_another = self.rows.iter().any(|row| row.revision.is_some());
            let whose = if beside_another { " of the working tree" } else { "" };
            let finding = format!("no run{whose} was red, though one was expected");
            return Vec::from_iter(unmet.then_some(finding));
        }
        own.filter(|row| row.red > row.tolerated)
            .map(|row| {
                format!("{} under {}", counted(row.red - row.tolerated, "red run"), row.profile)
            })
            .collect()
    }

    /// A message if fewer tests ran than `--test` named. A filter that matches nothing shows as
    /// runs with no result, but one that matches too few tests would otherwise look green.
    pub fn unmeasured_tests(&self) -> Option<String> {
        let asked: BTreeSet<&String> = self.plan.tests.iter().collect();
        let own = self.rows.iter().filter(|row| row.revision.is_none() && row.rate.is_some());
        own.filter(|_| asked.len() > 1).find_map(|row| {
            if row.ran.is_empty() {
                let ran = row.population.filter(|ran| *ran < asked.len() as u64)?;
                let ran = counted(ran, "test");
                return Some(format!("--test names {}, but only {ran} ran", asked.len()));
            }
            let is_seen = |name: &str| {
                let likeliest = row.ran.range(TestId::named(name)..).take(1);
                likeliest.chain(&row.ran).any(|(test, _)| test.answers_to(name))
            };
            let unseen = asked.iter().filter(|name| !is_seen(name));
            let unseen: Vec<&str> = unseen.map(|name| name.as_str()).collect();
            (!unseen.is_empty())
                .then(|| format!("no test that ran is named {}", unseen.join(", or ")))
        })
    }

    /// Whether the run stopped, at a known flake, before some profile had its first turn.
    fn left_a_profile_out(&self) -> bool {
        let is_of_no_test = self.plan.since.is_some() && self.plan.tests.is_empty();
        let promised_each =
            !self.plan.expect_red && self.context.start.shard.is_none() && !is_of_no_test;
        promised_each && self.rows.iter().any(|row| row.runs == 0)
    }

    pub(super) fn conclusion(&self) -> Conclusion {
        if !self.findings().is_empty() {
            Conclusion::Finding
        } else if self.rows.iter().any(|row| row.no_result > 0)
            || self.left_a_profile_out()
            || self.unmeasured_tests().is_some()
        {
            Conclusion::NoVerdict
        } else {
            Conclusion::AsExpected
        }
    }
}
