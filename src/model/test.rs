//! How a test is known.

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

const TOGETHER: &str = "(all tests in one process)";
const SUITE: &str = "(suite)";

impl TestId {
    pub fn new(group: &str, name: &str) -> Self {
        Self { name: name.into(), group: group.into() }
    }

    pub fn named(name: &str) -> Self {
        Self::new("", name)
    }

    /// Stands for a red pass that blames no test by name.
    pub fn suite() -> Self {
        Self::named(SUITE)
    }

    /// Stands for all the tests of a binary, run as its runner would run them.
    pub fn together(group: &str) -> Self {
        Self::new(group, TOGETHER)
    }

    pub fn is_together(&self) -> bool {
        &*self.name == TOGETHER
    }

    pub fn is_suite(&self) -> bool {
        self.group.is_empty() && &*self.name == SUITE
    }

    /// The names and groups that this may stand for, if somebody typed it. Tests that share a name
    /// are printed as `adds in cart.test.js`.
    pub fn readings(&self) -> impl Iterator<Item = (&str, &str)> {
        let split = self.name.rsplit_once(" in ").filter(|_| self.group.is_empty());
        let split = split.filter(|(_, group)| !group.ends_with([']', ')']));
        [(&*self.name, &*self.group)].into_iter().chain(split)
    }

    /// Whether a filter may have found it by `typed`. Filters take part of a name, and differ in
    /// case and separators, so only the words are compared.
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
