//! Following `cargo nextest run`: Cargo builds the tests, and nextest says which of them it runs.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::options::{Arg, Syntax};
use super::{Binary, Builder, Harness, Suite};
use crate::language::rust::cargo::output::output_of;
use crate::model::TestId;
use crate::process::{Supervisor, Variable};

const SYNTAX: Syntax = Syntax {
    short: &[
        ("-E", "--filterset"),
        ("-F", "--features"),
        ("-P", "--profile"),
        ("-R", "--rerun"),
        ("-j", "--test-threads"),
        ("-p", "--package"),
        ("-r", "--release"),
        ("-v", "--verbose"),
    ],
    valued: "--archive-file --bench --bin --binaries-metadata --build-jobs --cargo-message-format \
             --cargo-profile --color --config --config-file --debugger --example --exclude \
             --failure-output --features --filter-expr --filterset --final-status-level \
             --flaky-result --jobs --manifest-path --max-fail --max-progress-running \
             --message-format --message-format-version --no-tests --package --partition \
             --platform-filter --profile --rerun --retries --run-ignored --show-progress \
             --status-level --stress-count --stress-duration --success-output --target \
             --target-dir --test --test-threads --tool-config-file --tracer --user-config-file -Z",
};
/// The options that nextest hands to Cargo as they are.
const BUILDING: &str = "--all --all-features --all-targets --bench --benches --bin --bins --config \
    --example --examples --exclude --features --frozen --ignore-rust-version --lib --locked \
    --manifest-path --no-default-features --offline --package --release --target --target-dir \
    --test --tests --workspace -Z";
const SELECTING: &str = "--config-file --filter-expr --filterset --ignore-default-filter \
    --override-version-check --partition --platform-filter --profile --run-ignored \
    --tool-config-file --user-config-file";
/// The options that affect only the output, or how often and how many at a time tests are run.
const RUNNING: &str = "--cargo-message-format --cargo-quiet --cargo-verbose --color --fail-fast \
    --failure-output --ff --final-status-level --flaky-result --future-incompat-report \
    --hide-progress-bar --jobs --max-fail --max-progress-running --message-format \
    --message-format-version --nff --no-capture --no-fail-fast --no-input-handler \
    --no-output-indent --no-pager --no-tests --nocapture --retries --show-progress --status-level \
    --stress-count --stress-duration --success-output --test-threads --timings --verbose";

/// Sorts the arguments before `--` into Cargo's, and those of `cargo nextest list`.
pub fn sort(words: &[String]) -> Result<(Vec<Arg>, Vec<String>)> {
    let (mut building, mut selecting) = (Vec::new(), Vec::new());
    for arg in SYNTAX.parse(words) {
        match &*arg.name {
            "--cargo-profile" => building.push(Arg { name: "--profile".into(), ..arg }),
            "--build-jobs" => building.push(Arg { name: "--jobs".into(), ..arg }),
            _ if arg.is(BUILDING) => building.push(arg),
            _ if arg.is(SELECTING) || arg.is_positional() => selecting.push(arg.word()),
            name => ensure!(
                arg.is(RUNNING),
                "generated mutants cannot follow nextest's option {name}.\n  Give the command \
                 without it: truekill score --generated -- cargo nextest run"
            ),
        }
    }
    Ok((building, selecting))
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Listing {
    /// By binary id.
    rust_suites: BTreeMap<String, Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Listed {
    binary_path: PathBuf,
    #[serde(default)]
    testcases: BTreeMap<String, Case>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Case {
    ignored: bool,
    filter_match: FilterMatch,
}

#[derive(Deserialize)]
struct FilterMatch {
    status: String,
}

impl Builder {
    /// Asks nextest which tests it would run. It finds the build done, so long as the sources are
    /// still those of that build.
    pub(super) fn list_with_nextest(
        &self,
        supervisor: &mut Supervisor,
        selecting: &[String],
    ) -> Result<Listing> {
        let mut spec = self.cargo("nextest list --color=never --message-format=json", false)?;
        let args = self.recipe.cargo_args.iter().filter_map(|arg| match &*arg.name {
            "--profile" => Some(Arg { name: "--cargo-profile".into(), ..arg.clone() }.word()),
            _ => arg.is(BUILDING).then(|| arg.word()),
        });
        spec.argv.extend(args.chain(selecting.iter().cloned()).map(OsString::from));
        let listing = output_of(supervisor, &spec).context("`cargo nextest list` failed")?;
        serde_json::from_str(&listing).context("cannot read the output of `cargo nextest list`")
    }
}

impl Listing {
    /// Adds the tests that nextest would run in `program`. Each stands as a binary of its own, since
    /// nextest never runs two in one process.
    pub(super) fn add_tests(&self, suite: &mut Suite, program: &PathBuf, mut binary: Binary) {
        let found = self.rust_suites.iter().find(|(_, listed)| listed.binary_path == *program);
        let Some((id, listed)) = found else { return };
        binary.env.extend(variables(&binary.env));
        for (name, case) in &listed.testcases {
            if case.filter_match.status != "matches" {
                suite.ignored += 1;
                continue;
            }
            let mut args = vec!["--exact".into(), name.clone()];
            args.extend(case.ignored.then(|| "--ignored".into()));
            args.extend((binary.harness == Harness::Custom).then(|| "--nocapture".into()));
            suite.add(Binary { tests: vec![TestId::new(id, name)], args, ..binary.clone() });
        }
    }

    /// A binary that nextest built for itself would hold no mutant of ours to switch on.
    pub(super) fn check_built(&self, programs: &[&PathBuf]) -> Result<()> {
        for (id, listed) in &self.rust_suites {
            ensure!(
                listed.testcases.is_empty() || programs.contains(&&listed.binary_path),
                "nextest runs the tests of {id}, but `cargo test` does not with the same arguments"
            );
        }
        Ok(())
    }
}

/// What nextest sets for a test, beyond Cargo's variables.
fn variables(cargos: &[Variable]) -> Vec<Variable> {
    let programs = cargos
        .iter()
        .filter_map(|(name, path)| Some((name.to_str()?.strip_prefix("CARGO_BIN_EXE_")?, path)));
    let programs = programs.flat_map(|(name, path)| {
        [name.to_owned(), name.replace('-', "_")]
            .map(|name| (format!("NEXTEST_BIN_EXE_{name}").into(), path.clone()))
    });
    let fixed = [("NEXTEST", "1"), ("NEXTEST_EXECUTION_MODE", "process-per-test")];
    programs.chain(fixed.map(|(name, value)| (name.into(), Some(value.into())))).collect()
}
