//! The flags with which `rate` and `hunt` choose their tests.

use anyhow::Result;

use crate::measure::{Observer, Setup, chosen_tests};

#[derive(Debug, clap::Args)]
pub struct TestArgs {
    /// Run only this test, or those of this file, folder or glob. It can be repeated
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,

    /// Run only the tests that were added or altered since the merge base with this revision
    #[arg(long, value_name = "REV", conflicts_with = "test")]
    pub since: Option<String>,
}

impl TestArgs {
    /// Empty for the whole suite, or with `--since` for no test.
    pub fn names(&self, setup: &Setup, observer: &dyn Observer) -> Result<Vec<String>> {
        match &self.since {
            Some(revision) => chosen_tests::changed_since(setup, revision, observer),
            None => chosen_tests::expanded(setup, &self.test, observer),
        }
    }
}
