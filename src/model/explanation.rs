//! Why a mutant survived: the tests that reach it, and what they lack.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What is missing for a survivor to be killed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Needs {
    /// No test runs the mutated code.
    Test,
    /// Tests run the mutant, and its result never differed from the original's.
    Input,
    /// The mutant's result differed, and no test noticed.
    Assertion,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Explanation {
    /// The closest of the tests that reach the mutant, the closest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reached_by: Vec<ReachingTest>,
    /// How many tests reach the mutant in all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reaching_tests: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<Needs>,
    /// What was seen, as a sentence with code in backticks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcomes: Option<Observed>,
}

impl Explanation {
    pub fn of_uncovered() -> Self {
        Self {
            reaching_tests: Some(0),
            needs: Some(Needs::Test),
            advice: Some("No test runs it.".into()),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReachingTest {
    pub name: Arc<str>,
    /// Its file, binary or package, as its runner has it.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub group: Arc<str>,
    /// The file that defines the test, from the root.
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// The results of the condition that a mutant changes: in all the tests for `input`, and in the
/// closest for `assertion`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Observed {
    pub condition: String,
    pub original: Truths,
    pub mutant: Truths,
}

/// How often a condition was true, and how often false.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Truths {
    pub yes: u64,
    pub no: u64,
}

impl Truths {
    pub fn total(self) -> u64 {
        self.yes.saturating_add(self.no)
    }
}
