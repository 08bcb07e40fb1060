//! The identity of a test.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A test, known by its file or binary and its name. Cheap to clone.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct TestId {
    /// The name in the form that its runner filters by.
    pub name: Arc<str>,
    /// Its file, binary or package. Empty where the runner does not say, or the name holds it.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub group: Arc<str>,
}

const WHOLE_SUITE: &str = "(all test binaries in turn)";
const TOGETHER: &str = "(all tests in one process)";
const SUITE: &str = "(suite)";

impl TestId {
    pub fn new(group: &str, name: &str) -> Self {
        Self { name: name.into(), group: group.into() }
    }

    pub fn named(name: &str) -> Self {
        Self::new("", name)
    }

    /// About how many bytes a command line needs to name `tests`.
    pub fn filter_length(tests: &[Self]) -> usize {
        tests.iter().map(|test| test.name.len() + test.group.len() + 16).sum()
    }

    /// A placeholder test, which takes the blame when a pass is red and names no failing test.
    pub fn suite() -> Self {
        Self::named(SUITE)
    }

    /// A placeholder test, which means all the tests of a binary run in one process.
    pub fn together(group: &str) -> Self {
        Self::new(group, TOGETHER)
    }

    /// A placeholder test, which means every binary, one after another in the same tree.
    pub fn all_groups() -> Self {
        Self::new("", WHOLE_SUITE)
    }

    pub fn is_together(&self) -> bool {
        [TOGETHER, WHOLE_SUITE].contains(&&*self.name)
    }

    /// The file or group that holds the test. With no group, that is the start of its name.
    pub fn file(&self) -> &str {
        if self.group.is_empty() { self.name.split("::").next().unwrap_or("") } else { &self.group }
    }

    pub fn is_suite(&self) -> bool {
        self.group.is_empty() && &*self.name == SUITE
    }

    /// Each way to split a name that a user typed into a test's name and its group. Tests that
    /// share a name are printed as `adds in cart.test.js`, and may be typed that way.
    pub fn readings(&self) -> impl Iterator<Item = (&str, &str)> {
        let split = self.name.rsplit_once(" in ").filter(|_| self.group.is_empty());
        let split = split.filter(|(_, group)| !group.ends_with([']', ')']));
        [(&*self.name, &*self.group)].into_iter().chain(split)
    }

    /// Whether a runner's filter for `typed` may have selected this test. Filters match part of a
    /// name, and differ in case and separators, so only the words are compared.
    pub fn answers_to(&self, typed: &str) -> bool {
        let known = format!("{} in {}", self.name, self.group).to_lowercase();
        typed == SUITE
            || typed
                .to_lowercase()
                .split(|c: char| !c.is_alphanumeric())
                .all(|it| known.contains(it))
    }
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
