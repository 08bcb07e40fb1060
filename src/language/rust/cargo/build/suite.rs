//! The test binaries of a build, and the tests in each.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::messages::Artifact;
use super::shim::{Kind, Record};
use super::{Build, Builder, arguments};
use crate::language::rust::cargo::output::output_of;
use crate::model::{TestId, normalised};
use crate::process::{Spec, Supervisor};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Harness {
    Libtest,
    /// `harness = false`: the binary is one test.
    Custom,
    Doctest {
        should_panic: bool,
    },
    /// A doctest that is only compiled. There is nothing to run, and the build gave its result.
    Compiled {
        failure: Option<String>,
    },
}

impl Harness {
    pub fn runs(&self) -> bool {
        !matches!(self, Self::Compiled { .. })
    }

    pub fn is_doctest(&self) -> bool {
        matches!(self, Self::Doctest { .. } | Self::Compiled { .. })
    }
}

/// A program that runs tests. Each doctest is one.
#[derive(Clone, Debug)]
pub struct Binary {
    pub harness: Harness,
    /// The tests that run, so without ignored ones.
    pub tests: Vec<TestId>,
    /// The program, after the user's runner if there is one.
    pub command: Vec<OsString>,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// What cargo adds to the environment.
    pub env: Vec<(OsString, Option<OsString>)>,
    /// The options that make cargo build it.
    pub selector: Vec<String>,
}

/// A binary's index in its suite, and a test's in that binary.
pub type TestIndex = (usize, usize);

#[derive(Debug, Default)]
pub struct Suite {
    pub binaries: Vec<Binary>,
    pub ignored: u64,
    places: HashMap<TestId, TestIndex>,
}

impl Suite {
    pub fn place(&self, test: &TestId) -> Option<TestIndex> {
        self.places.get(test).copied()
    }

    pub(super) fn add(&mut self, mut binary: Binary) {
        for (at, test) in binary.tests.iter_mut().enumerate() {
            // A macro can give two doctests one name, and libtest's own names are never changed.
            let name = test.name.clone();
            for copy in 2.. {
                if binary.harness == Harness::Libtest || !self.places.contains_key(test) {
                    break;
                }
                test.name = format!("{name} #{copy}").into();
            }
            self.places.insert(test.clone(), (self.binaries.len(), at));
        }
        if !binary.tests.is_empty() {
            self.binaries.push(binary);
        }
    }
}

impl Builder {
    /// Lists the tests of a build that compiled.
    pub fn suite(&self, supervisor: &mut Supervisor, build: &Build) -> Result<Suite> {
        let mut suite = Suite::default();
        let (tests, doctests): (Vec<_>, _) =
            build.records()?.into_iter().partition(|(_, it)| matches!(it.kind, Kind::Tests));
        if let Some(listing) = &build.listing {
            listing.check_built(&Vec::from_iter(tests.iter().map(|(_, it)| &it.program)))?;
        }
        for (_, record) in tests {
            let mut artifacts = build.report.artifacts.iter();
            let artifact = artifacts.find(|it| it.executable.as_ref() == Some(&record.program));
            let artifact = artifact.with_context(|| {
                format!("cargo ran {}, which it had not built", record.program.display())
            })?;
            let binary = Binary {
                harness: if has_harness(artifact) { Harness::Libtest } else { Harness::Custom },
                selector: vec![match artifact.target.table() {
                    "lib" => "--lib".into(),
                    table => format!("--{table}={}", artifact.target.name),
                }],
                ..self.binary(build, &record)
            };
            match &build.listing {
                Some(listing) => listing.add_tests(&mut suite, &record.program, binary),
                None => self.add_tests(supervisor, &mut suite, artifact, binary)?,
            }
        }
        self.add_doctests(supervisor, &mut suite, build, doctests)?;
        Ok(suite)
    }

    /// How to run the binary that the record describes. The caller fills in its tests.
    pub(super) fn binary(&self, build: &Build, record: &Record) -> Binary {
        let added = |(name, _): &&(OsString, OsString)| !build.own_variables.contains(name);
        let env = record.env.iter().filter(added).cloned();
        let runner = self.toolchain.runner.iter().cloned();
        Binary {
            command: runner.chain([record.program.clone().into()]).collect(),
            args: record.args.clone(),
            cwd: record.cwd.clone(),
            env: env.map(|(name, value)| (name, Some(value))).collect(),
            ..Binary::doctest()
        }
    }

    fn add_tests(
        &self,
        supervisor: &mut Supervisor,
        suite: &mut Suite,
        artifact: &Artifact,
        mut binary: Binary,
    ) -> Result<()> {
        let relative = |path: &Path| path.strip_prefix(&self.root).unwrap_or(path).to_owned();
        let target = &artifact.target;
        let source = normalised(&target.src_path);
        let source = relative(&source).to_string_lossy().into_owned();
        // Named as the reader of cargo's output names it, so that archives of both kinds compare.
        let group = match target.table() {
            "test" | "bench" => source,
            _ => format!("{} {source}", target.name.replace('-', "_")),
        };
        if binary.harness == Harness::Libtest {
            let (names, ignored) = list(supervisor, &binary)
                .with_context(|| format!("cannot list the tests of {group}"))?;
            let group = TestId::new(&group, "").group;
            let test = |name: String| TestId { name: name.into(), group: group.clone() };
            binary.tests = names.into_iter().map(test).collect();
            suite.ignored += ignored;
        } else {
            binary.tests = vec![TestId::new(&group, &target.name)];
        }
        suite.add(binary);
        Ok(())
    }
}

impl Binary {
    pub(super) fn doctest() -> Self {
        Self {
            harness: Harness::Doctest { should_panic: false },
            tests: Vec::new(),
            command: Vec::new(),
            args: Vec::new(),
            cwd: PathBuf::new(),
            env: Vec::new(),
            selector: vec!["--doc".into()],
        }
    }

    pub fn spec(&self, args: Vec<String>) -> Spec {
        let argv = self.command.iter().cloned().chain(args.into_iter().map(OsString::from));
        Spec {
            argv: argv.collect(),
            cwd: self.cwd.clone(),
            env: self.env.clone(),
            ..Spec::default()
        }
    }
}

/// Only the manifest tells: cargo's messages and metadata leave `harness` out.
fn has_harness(artifact: &Artifact) -> bool {
    let declared = || {
        let manifest: toml::Table =
            fs::read_to_string(&artifact.manifest_path).ok()?.parse().ok()?;
        let name = Some(artifact.target.name.as_str());
        let target = match manifest.get(artifact.target.table())? {
            toml::Value::Array(targets) => {
                targets.iter().find(|it| it.get("name").and_then(toml::Value::as_str) == name)?
            }
            library => library,
        };
        target.get("harness")?.as_bool()
    };
    declared().unwrap_or(true)
}

/// The names of the tests that a libtest binary would run, and how many it would ignore.
fn list(supervisor: &mut Supervisor, binary: &Binary) -> Result<(Vec<String>, u64)> {
    let mut names = |extra: &[&str]| {
        let mut args = arguments::keep(&binary.args, |option| option != Some("--quiet"));
        args.extend(extra.iter().map(|arg| arg.to_string()));
        let listing = output_of(supervisor, &binary.spec(args))?;
        let names = listing.lines().filter_map(|line| {
            line.strip_suffix(": test").or_else(|| line.strip_suffix(": benchmark"))
        });
        anyhow::Ok(names.map(String::from).collect::<Vec<_>>())
    };
    let mut all = names(&["--list"])?;
    if all.is_empty() || binary.args.iter().any(|arg| arg.ends_with("-ignored")) {
        return Ok((all, 0));
    }
    let ignored: std::collections::HashSet<_> =
        names(&["--list", "--ignored"])?.into_iter().collect();
    all.retain(|name| !ignored.contains(name));
    Ok((all, ignored.len() as u64))
}
