//! The events of a hunt for flakes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{ConditionSet, FlakeCause, PassId, Tally, TestId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct HuntPlan {
    /// No pass starts after this long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The most passes that search for failures.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runs: Option<u64>,
    /// The tests that the search was narrowed to.
    pub tests: Vec<String>,
    /// The revision since which the tests in `tests` were added or altered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "step", rename_all = "kebab-case")]
pub enum HuntEvent {
    /// The conditions under which the pass with this id ran.
    Conditions {
        pass: PassId,
        conditions: ConditionSet,
    },
    Finding(Box<Finding>),
    /// A test that never passed, and so is not shown to be flaky.
    AlwaysFails {
        test: TestId,
    },
    Searched(Searched),
}

/// What the search covered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Searched {
    /// For each cause, how many passes looked for it and gave a result.
    pub tried: BTreeMap<FlakeCause, u64>,
    /// The conditions that the command or the machine cannot be given.
    pub not_tried: Vec<String>,
}

/// How a pass is made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Setting {
    /// If the conditions include no `seed`, each pass gets a different seed.
    pub conditions: ConditionSet,
    /// Empty for the whole suite.
    pub tests: Vec<TestId>,
}

/// A test that both failed and passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub test: TestId,
    pub cause: FlakeCause,
    /// The setting that makes the test fail, and the test's tally under that setting.
    pub setting: Setting,
    pub with: Tally,
    /// The same setting without the cause, and the test's tally under it.
    pub control: Setting,
    pub without: Tally,
    pub message: Option<String>,
    /// The run ended before the inquiry into this test was finished.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
}

impl Finding {
    /// The other tests that make this test fail when they run with it.
    pub fn polluters(&self) -> Vec<&TestId> {
        self.setting.tests_beyond(&self.control)
    }

    /// The tallies in words, such as `failed 5/5 alone under repeat=2, 0/5 alone`.
    pub fn counts(&self) -> String {
        let with = format!("failed {} {}", self.with, self.setting.words());
        let without = format!("{with}, {} {}", self.without, self.control.words());
        if self.setting == self.control { with } else { without }
    }

    /// The other tests that must run for this test to pass.
    pub fn needs(&self) -> Vec<&TestId> {
        self.control.tests_beyond(&self.setting)
    }
}

impl Setting {
    /// The setting in words, such as `alone under pause=100ms`.
    fn words(&self) -> String {
        let tests = match self.tests.len() {
            0 => "in the whole suite".to_owned(),
            1 => "alone".to_owned(),
            tests => format!("among {tests} tests"),
        };
        if self.conditions.is_empty() {
            tests
        } else {
            format!("{tests} under {}", self.conditions)
        }
    }

    fn tests_beyond(&self, other: &Self) -> Vec<&TestId> {
        let is_beyond = |test: &&TestId| !other.tests.is_empty() && !other.tests.contains(test);
        self.tests.iter().filter(is_beyond).collect()
    }
}
