//! The rows of a hunt: one for each flaky test.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::rate::Rerun;
use super::{Conclusion, Context};
use crate::archive::event::hunt::{Finding, HuntEvent, HuntPlan, Searched};
use crate::archive::event::{Event, Start};
use crate::model::{Condition, ConditionSet, FlakeCause, Tally, TestId};
use crate::stats;

#[derive(Debug)]
pub struct HuntSummary {
    pub context: Context,
    pub plan: HuntPlan,
    /// Rows with a known cause come first. Rows confirmed by the same passes are neighbours.
    pub rows: Vec<HuntRow>,
    pub always_failing: Vec<TestId>,
    pub searched: Searched,
    pub passes: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct HuntRow {
    pub test: String,
    /// The test's file, binary or package, if its name does not include that.
    pub group: Option<String>,
    pub cause: FlakeCause,
    /// The cause is unknown because the hunt ended first.
    pub unfinished: bool,
    /// The conditions that make the test fail, named by the keys of a profile.
    pub conditions: ConditionSet,
    /// The test's rate under `conditions`, and its rate without the cause.
    pub with: Rate,
    pub without: Rate,
    /// The other tests that make this test fail when they run with it.
    pub polluters: Vec<String>,
    /// The other tests that must run for this test to pass.
    pub needs: Vec<String>,
    pub message: Option<String>,
    /// The conditions as a profile for truekill.toml. Null if the failure needs no condition.
    pub profile: Option<String>,
    /// The command that compares a fix with the commit that was hunted.
    pub prove: String,
    #[serde(skip)]
    pub finding: Finding,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Rate {
    #[serde(flatten)]
    pub tally: Tally,
    /// The 95% interval. Null where the cause is unknown, since then the runs were not planned.
    pub interval: Option<[f64; 2]>,
}

impl HuntRow {
    pub fn new(start: &Start, profile: &str, finding: Finding) -> Self {
        let is_planned = finding.cause != FlakeCause::Unknown;
        let rate = |tally| Rate {
            tally,
            interval: stats::interval_after_looks(tally).filter(|_| is_planned),
        };
        let names = |tests: Vec<&TestId>| tests.iter().map(ToString::to_string).collect();
        let Finding { test, setting, .. } = &finding;
        Self {
            test: test.to_string(),
            group: Some(test.group.to_string()).filter(|group| !group.is_empty()),
            cause: finding.cause,
            unfinished: finding.unfinished,
            conditions: setting.conditions.clone(),
            with: rate(finding.with),
            without: rate(finding.without),
            polluters: names(finding.polluters()),
            needs: names(finding.needs()),
            message: finding.message.clone(),
            profile: (!setting.conditions.is_empty()).then(|| profile_of(&finding)),
            prove: proof(start, profile, &finding),
            finding,
        }
    }
}

fn profile_of(Finding { cause, setting, .. }: &Finding) -> String {
    let line = |(condition, value): (Condition, &str)| match value.parse::<i64>() {
        Ok(number) => format!("\n{} = {number}", condition.key()),
        Err(_) => format!("\n{} = {}", condition.key(), toml::Value::from(value)),
    };
    format!("[profile.{cause}]{}", String::from_iter(setting.conditions.iter().map(line)))
}

fn proof(start: &Start, profile: &str, Finding { setting, with, .. }: &Finding) -> String {
    // The observed rate is a little too high, since the test was picked for failing. Also, `rate`
    // corrects for the number of tests that fail.
    let modest = Tally { failed: with.failed.max(1), ran: with.ran.max(1) + with.ran / 4 };
    let runs = stats::runs_to_settle(modest, Tally { failed: 0, ran: modest.ran }).unwrap_or(5);
    let mut rerun = Rerun::of(start, profile);
    rerun.option("-n", runs + u64::from(setting.tests.len().max(1).ilog(4)));
    let commit = start.tree.as_ref().map_or("HEAD", |tree| &tree.commit);
    rerun.option("--against", format_args!("{commit:.12}"));
    setting.tests.iter().for_each(|test| rerun.option("--test", test));
    for (condition, value) in setting.conditions.iter() {
        match condition {
            Condition::Cpus | Condition::Load => {
                rerun.option(&format!("--{}", condition.key()), value)
            }
            _ => rerun.option("--with", format_args!("{}={value}", condition.key())),
        }
    }
    rerun.finish()
}

impl HuntSummary {
    /// The causes for which no pass gave a result.
    pub fn unsearched(&self) -> Vec<FlakeCause> {
        let tried = self.searched.tried.iter();
        tried.filter(|(_, passes)| **passes == 0).map(|(cause, _)| *cause).collect()
    }

    pub(super) fn conclusion(&self) -> Conclusion {
        if !self.rows.is_empty() {
            Conclusion::Finding
        } else if !self.always_failing.is_empty() || !self.unsearched().is_empty() {
            Conclusion::NoVerdict
        } else {
            Conclusion::AsExpected
        }
    }
}

#[derive(Default)]
pub(super) struct Fold {
    findings: BTreeMap<TestId, Finding>,
    always_failing: BTreeSet<TestId>,
    searched: Searched,
    passes: u64,
}

impl Fold {
    pub fn take(&mut self, event: Event) {
        match event {
            Event::Pass(_) => self.passes += 1,
            // Of several shards' findings for one test, the first with a known cause is kept.
            Event::Hunt(HuntEvent::Finding(finding)) => {
                let known = self.findings.get(&finding.test);
                if known.is_none_or(|known| known.cause == FlakeCause::Unknown) {
                    self.findings.insert(finding.test.clone(), *finding);
                }
            }
            Event::Hunt(HuntEvent::AlwaysFails { test }) => drop(self.always_failing.insert(test)),
            Event::Hunt(HuntEvent::Searched(Searched { tried, mut not_tried })) => {
                for (cause, passes) in tried {
                    *self.searched.tried.entry(cause).or_default() += passes;
                }
                not_tried.retain(|what| !self.searched.not_tried.contains(what));
                self.searched.not_tried.append(&mut not_tried);
            }
            _ => {}
        }
    }

    pub fn finish(mut self, context: Context) -> HuntSummary {
        self.always_failing.retain(|test| !self.findings.contains_key(test));
        let mut findings = Vec::from_iter(self.findings.into_values());
        findings.sort_by_cached_key(|Finding { cause, setting, .. }| {
            (*cause, setting.conditions.to_string(), setting.tests.clone())
        });
        let start = context.asked();
        let profile = start.settings.profiles.first().map_or("", |profile| &profile.name);
        HuntSummary {
            plan: start.settings.hunt.clone().unwrap_or_default(),
            rows: findings.into_iter().map(|it| HuntRow::new(start, profile, it)).collect(),
            always_failing: self.always_failing.into_iter().collect(),
            searched: self.searched,
            passes: self.passes,
            context,
        }
    }
}
