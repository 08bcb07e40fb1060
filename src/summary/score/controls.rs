//! What one profile's controls showed.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::archive::event::{Outcome, PassEvent, ProfileRecord};
use crate::summary::{Mean, most_frequent, why_no_result};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Controls {
    pub profile: String,
    /// Busy loops.
    pub load: u32,
    /// Under load: the mean share of one core that a thread of the suite could get.
    pub cpu_share: Option<f64>,
    /// Whole-suite controls.
    pub runs: u64,
    pub red: u64,
    pub no_result: u64,
    /// Controls that were narrowed to some tests.
    pub narrowed: u64,
    /// The usual number of tests in a whole pass.
    pub tests: Option<u64>,
    /// How many whole controls each test failed in.
    pub failing: BTreeMap<String, u64>,
    /// Why a control measured nothing, for the last such control.
    pub detail: Option<String>,
    /// The mean time of a whole control.
    pub seconds: Option<f64>,
}

#[derive(Default)]
pub(super) struct Fold {
    runs: u64,
    red: u64,
    no_result: u64,
    narrowed: u64,
    populations: BTreeMap<u64, u64>,
    failing: BTreeMap<String, u64>,
    most_repeats: BTreeMap<String, u64>,
    detail: Option<String>,
    cpu_share: Mean,
    seconds: Mean,
}

impl Fold {
    pub fn take(&mut self, pass: &PassEvent) {
        self.cpu_share.add(pass.cpu_share);
        for (label, count) in &pass.repeats {
            let most = self.most_repeats.entry(label.clone()).or_default();
            *most = count.unwrap_or(0).max(*most);
        }
        if pass.only.is_some() {
            self.narrowed += 1;
            return;
        }
        self.runs += 1;
        self.seconds.add(Some(pass.seconds));
        match pass.outcome.red() {
            Some(red) => self.red += u64::from(red),
            None => {
                self.no_result += 1;
                self.detail = why_no_result(pass);
            }
        }
        if let (Outcome::Green | Outcome::Red, Some(tests)) = (pass.outcome, pass.tests) {
            *self.populations.entry(tests).or_default() += 1;
        }
        for failure in &pass.failing {
            *self.failing.entry(failure.test.name.to_string()).or_default() += 1;
        }
    }

    pub fn population(&self) -> Option<u64> {
        most_frequent(&self.populations)
    }

    /// The highest count of this repeat in any control.
    pub fn most_repeats(&self, label: &str) -> u64 {
        self.most_repeats.get(label).copied().unwrap_or(0)
    }

    pub fn finish(self, profile: &ProfileRecord) -> Controls {
        Controls {
            profile: profile.name.clone(),
            load: profile.load,
            cpu_share: self.cpu_share.value(),
            runs: self.runs,
            red: self.red,
            no_result: self.no_result,
            narrowed: self.narrowed,
            tests: self.population(),
            failing: self.failing,
            detail: self.detail,
            seconds: self.seconds.value(),
        }
    }
}
