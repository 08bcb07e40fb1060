//! Running `cargo test` so that it builds everything and runs nothing: truekill stands in as the
//! runner of each test binary, and so learns its exact arguments, directory and environment.

pub mod arguments;
mod command;
mod config;
mod depinfo;
mod doctests;
mod merge;
mod messages;
mod nextest;
mod options;
mod shim;
mod suite;
mod toolchain;

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::execute::log::Log;
use crate::model::Stream;
use crate::process::{Ended, Finished, Flow, Spec, Supervisor, Variable};
use crate::runner::Lines;

pub use arguments::Recipe;
pub use command::CargoCommand;
pub use depinfo::open_gates;
pub use messages::{BuildMessages, Diagnostic};
pub use shim::{Linkage, helper_main};
pub use suite::{Binary, Harness, Suite};
pub use toolchain::Toolchain;

/// Builds one tree's tests by one recipe.
#[derive(Clone)]
pub struct Builder {
    pub toolchain: Toolchain,
    pub recipe: Recipe,
    /// The root of the tree, and of the Cargo workspace in it.
    pub root: PathBuf,
    pub workspace: PathBuf,
    /// The folder for the shims, their records and the kept doctests.
    pub side: PathBuf,
    /// A target directory of truekill's own, built without debug information. `None` builds just
    /// as the user does.
    pub target_dir: Option<PathBuf>,
    /// Build at `opt-level = 1`, which keeps debug assertions and overflow checks.
    pub optimise: bool,
    /// Compile each crate's doctests as one program, where that works.
    pub merges_doctests: bool,
    /// Packages that no test uses, and that are built as empty crates.
    pub hollow: Vec<String>,
    pub linkage: Option<Linkage>,
    /// The limits of one call of cargo: its time, and its memory in bytes.
    pub timeout: Option<Duration>,
    pub memory: Option<u64>,
    /// The variables that the build's workspace sets. Each job's workspace has its own values.
    pub workspace_env: Vec<Variable>,
}

/// One call of cargo.
pub struct Build {
    pub report: BuildMessages,
    pub finished: Finished,
    records: PathBuf,
    /// The variables that were set for cargo's sake, and that no test should see.
    own_variables: Vec<OsString>,
    /// The tests that nextest would run, where it chooses them.
    listing: Option<nextest::Listing>,
}

impl Builder {
    /// Builds the targets that `selector` names, or all of them. Kept doctests last until the next
    /// call with the same selector.
    pub fn build(&self, supervisor: &mut Supervisor, selector: &[String]) -> Result<Build> {
        self.call(supervisor, selector, &self.recipe.filters, &|_| false)
    }

    /// Builds all targets, and gives up once `hopeless` is true of cargo's messages so far.
    pub fn build_unless(
        &self,
        supervisor: &mut Supervisor,
        hopeless: &dyn Fn(&BuildMessages) -> bool,
    ) -> Result<Build> {
        let mut build = self.call(supervisor, &[], &self.recipe.filters, hopeless)?;
        if let Some(selecting) = self.recipe.nextest.as_ref().filter(|_| build.report.compiled) {
            build.listing = Some(self.list_with_nextest(supervisor, selecting)?);
        }
        Ok(build)
    }

    /// Writes the workspace's lock file, as a build would. A failure is left for the build to meet.
    pub fn resolve(&self, supervisor: &mut Supervisor) -> Result<()> {
        let mut spec = self.toolchain.spec();
        spec.argv.extend(["cargo", "generate-lockfile", "--manifest-path"].map(OsString::from));
        spec.argv.push(self.workspace.join("Cargo.toml").into());
        let args = self.recipe.cargo_args.iter();
        let args = args.filter(|arg| arg.is("--config --frozen --locked --offline -Z"));
        spec.argv.extend(args.map(|arg| arg.word().into()));
        supervisor.run(&spec, &mut |_, _| Flow::Continue).map(drop)
    }

    fn call(
        &self,
        supervisor: &mut Supervisor,
        selector: &[String],
        test_args: &[String],
        hopeless: &dyn Fn(&BuildMessages) -> bool,
    ) -> Result<Build> {
        let key = crate::model::sha256_hex(format!("{selector:?}{test_args:?}").as_bytes());
        let records = self.side.join("records").join(&key[..12]);
        crate::workspace::make_empty(&records)?;

        // A merged program does its own filtering, and so would count as one test.
        let merges = self.merges_doctests && test_args.is_empty() && !self.recipe.filters_tests();
        let words = "test --no-fail-fast --color=never --message-format=json-diagnostic-short";
        let mut spec = self.cargo(words, merges)?;
        let args: Vec<_> = self.recipe.cargo_args.iter().map(options::Arg::word).collect();
        let selector = selector.iter().filter(|arg| !args.contains(arg));
        spec.argv.extend(args.iter().chain(selector).map(OsString::from));
        self.replace_runner(&mut spec, &records)?;
        let own_variables = spec.env[self.toolchain.env.len()..].iter().chain(&self.workspace_env);
        let own_variables = own_variables.map(|(name, _)| name.clone());
        let own_variables = own_variables.chain(merges.then(|| merge::UNSTABLE.into())).collect();
        spec.argv.push("--".into());
        spec.argv.extend(test_args.iter().map(OsString::from));

        let (mut report, mut stderr) = (BuildMessages::default(), Log::default());
        let mut lines = Lines::whole();
        let finished = supervisor.run(&spec, &mut |stream, bytes| {
            match stream {
                Stream::Stdout => lines.feed(bytes, |line, _| report.read(line)),
                Stream::Stderr => stderr.push(bytes),
            }
            if hopeless(&report) { Flow::Stop } else { Flow::Continue }
        })?;
        report.compiled &= finished.ended == Ended::Exited;
        report.stderr = stderr.into_text();
        Ok(Build { report, finished, records, own_variables, listing: None })
    }

    /// A call of cargo that starts with these words, with the shims in the place of its compilers.
    fn cargo(&self, words: &str, merges_doctests: bool) -> Result<Spec> {
        let Self { timeout, memory, .. } = *self;
        let mut spec = Spec { timeout, memory, ..self.toolchain.spec() };
        spec.argv.extend(["cargo"].into_iter().chain(words.split(' ')).map(OsString::from));
        spec.argv.extend(["--manifest-path".into(), self.workspace.join("Cargo.toml").into()]);
        let config = shim::ShimConfig {
            doctests: self.recipe.nextest.is_none(),
            merging: merges_doctests.then(|| self.link(shim::DOCTEST_RUSTC)).transpose()?,
            linkage: self.linkage.clone(),
            lean: self.target_dir.is_some(),
            empty_crate: self.side.join("empty.rs"),
            wrapper: self.toolchain.wrapper.clone(),
            rustdoc: self.toolchain.rustdoc.clone(),
            inherited: env::vars_os().map(|variable| shim::hash_of(&variable)).collect(),
        };
        // Cargo would take a newer file for a changed one.
        if !config.empty_crate.exists() {
            fs_err::write(&config.empty_crate, b"fn main() {}\n")?;
        }
        let hollow = |name| format!("--config=profile.dev.package.{name}.{}", shim::HOLLOW);
        spec.argv.extend(self.hollow.iter().map(hollow).map(OsString::from));
        // With this variable set, rustdoc would not say which output is which doctest's.
        spec.env.push(("RUST_TEST_NOCAPTURE".into(), None));
        let mut set = |name: &str, value: OsString| spec.env.push((name.into(), Some(value)));
        set(shim::CONFIG, serde_json::to_string(&config)?.into());
        // Cargo would pass `--quiet` on, and rustdoc would name no doctest that passes.
        set("CARGO_TERM_QUIET", "false".into());
        set("RUSTDOC", self.link(shim::RUSTDOC)?.into());
        if self.linkage.is_some() {
            set("RUSTC_WRAPPER", self.link(shim::RUSTC)?.into());
        }
        if let Some(dir) = &self.target_dir {
            set("CARGO_TARGET_DIR", dir.into());
            set("CARGO_BUILD_BUILD_DIR", dir.into());
            set("CARGO_PROFILE_DEV_DEBUG", "0".into());
            set("CARGO_PROFILE_TEST_DEBUG", "0".into());
        }
        if self.optimise {
            set("CARGO_PROFILE_DEV_OPT_LEVEL", "1".into());
            // Optimising across codegen units takes a sixth of the build, and speeds up no test.
            set("CARGO_PROFILE_DEV_LTO", "off".into());
        }
        Ok(spec)
    }

    /// Makes the shim the runner of every test binary. It leaves its records in `records`.
    fn replace_runner(&self, spec: &mut Spec, records: &Path) -> Result<()> {
        spec.env.push((shim::RECORDS.into(), Some(records.into())));
        let runner = self.link(shim::RUNNER)?;
        let Toolchain { triple, runner_argument, .. } = &self.toolchain;
        let path = toml::Value::from(runner.to_string_lossy().as_ref());
        // The variable overrides a file's runner of any form, but is split at spaces. An argument
        // has to have the form of the value that it overrides.
        let value = match runner_argument {
            Some(toml::Value::String(_)) => path,
            None if !runner.to_string_lossy().contains(char::is_whitespace) => {
                let name = config::variable_for(&["target", triple, "runner"]);
                spec.env.push((name.into(), Some(runner.into())));
                return Ok(());
            }
            _ => vec![path].into(),
        };
        spec.argv.push(format!("--config=target.{triple:?}.runner={value}").into());
        Ok(())
    }

    /// The variables that make any cargo started by a test append its compiler calls to `log`.
    pub fn watch_nested_cargo(&self, log: &Path) -> Result<Vec<Variable>> {
        Ok(vec![
            ("RUSTC_WRAPPER".into(), Some(self.link(shim::NESTED)?.into())),
            (shim::NESTED_LOG.into(), Some(log.into())),
            (shim::NESTED_WRAPPER.into(), self.toolchain.wrapper.clone()),
            // Without this, a cargo that has nothing to build would not call the compiler at all.
            ("CARGO_CACHE_RUSTC_INFO".into(), Some("0".into())),
        ])
    }

    fn link(&self, role: &str) -> Result<PathBuf> {
        let link = self.side.join(role);
        let mut truekill = env::current_exe().context("cannot find truekill's own program")?;
        // A view shows none of the user's builds, and this program may be one.
        if self.target_dir.is_some() && truekill.starts_with(&self.root) {
            let twin = self.side.join("truekill");
            let modified = |file| fs::metadata(file).and_then(|found| found.modified()).ok();
            if modified(&twin) < modified(&truekill) {
                fs::copy(&truekill, &twin).context("cannot copy truekill's own program")?;
            }
            truekill = twin;
        }
        if fs::read_link(&link).ok().as_ref() != Some(&truekill) {
            // The link is usually missing; any other failure shows in the next line.
            let _ = fs::remove_file(&link);
            symlink(truekill, &link).with_context(|| format!("cannot link {}", link.display()))?;
        }
        Ok(link)
    }
}

impl Build {
    /// Takes the runner's records with their names, in the order of the runner's calls.
    fn records(&self) -> Result<Vec<(String, shim::Record)>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.records)? {
            let name = entry?.file_name();
            names.extend(name.to_str().and_then(|it| it.strip_suffix(".json")).map(String::from));
        }
        names.sort();
        let read = |name: String| {
            let file = self.records.join(format!("{name}.json"));
            let bytes = fs_err::read(&file)?;
            fs::remove_file(file)?;
            Ok((name, serde_json::from_slice(&bytes)?))
        };
        names.into_iter().map(read).collect()
    }
}
