//! Asking the go tool: for the packages, and for their test binaries.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::command::GoTest;
use crate::execute::time_limit::UNMEASURED;
use crate::model::{Exit, Stream};
use crate::process::{Ended, Flow, Spec, Supervisor, Variable, default_memory};

/// Stands in for each test binary: it keeps the binary, and how go would have called it.
const KEEP: &str = r#"-exec=sh -c 'd=$(mktemp -d "$TRUEKILL_KEEP/XXXXXX") && cp "$0" "$d" && printf "%s\000" "$PWD" "$PATH" "$0" "$@" > "$d/call"'"#;

pub struct Tool {
    pub test: GoTest,
    pub cwd: PathBuf,
    pub env: Vec<Variable>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Package {
    /// A test binary's path ends in `.test`. A package built for one has that path in brackets.
    pub import_path: String,
    pub dir: PathBuf,
    pub standard: bool,
    pub for_test: String,
    /// The command's patterns that match this package.
    pub r#match: Vec<String>,
    pub go_files: Vec<PathBuf>,
    pub cgo_files: Vec<PathBuf>,
    pub test_go_files: Vec<PathBuf>,
    pub x_test_go_files: Vec<PathBuf>,
    pub deps: Vec<String>,
}

/// A package's tests, as `go test` would start them.
#[derive(Clone)]
pub struct Binary {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    /// The tests' PATH, with the toolchain in front.
    pub search_path: OsString,
}

pub struct Build {
    /// The test binaries, by the folders of their packages.
    pub binaries: BTreeMap<PathBuf, Binary>,
    /// What go said, if any package did not build.
    pub failure: Option<String>,
}

struct Answer {
    succeeded: bool,
    stdout: Vec<u8>,
    stderr: String,
}

impl Tool {
    fn ask(
        &self,
        supervisor: &mut Supervisor,
        args: Vec<String>,
        env: &[Variable],
    ) -> Result<Answer> {
        let spec = Spec {
            argv: [&self.test.program].into_iter().chain(&args).map(OsString::from).collect(),
            cwd: self.cwd.clone(),
            env: [&self.env, env].concat(),
            timeout: Some(UNMEASURED),
            memory: Some(default_memory(1)),
            ..Spec::default()
        };
        let mut output = [Vec::new(), Vec::new()];
        let finished = supervisor.run(&spec, &mut |stream, bytes| {
            output[usize::from(stream == Stream::Stderr)].extend_from_slice(bytes);
            Flow::Continue
        });
        let finished = finished.context("cannot run `go`. Is it installed, and on the PATH?")?;
        ensure!(finished.ended == Ended::Exited, "`go {}` ran out of time or memory", args[0]);
        ensure!(
            finished.exit != Exit::Code(127),
            "cannot run `go`. Is it installed, and on the PATH?"
        );
        let [stdout, stderr] = output;
        Ok(Answer {
            succeeded: finished.exit.success(),
            stdout,
            stderr: String::from_utf8_lossy(&stderr).into(),
        })
    }

    fn query(&self, supervisor: &mut Supervisor, args: Vec<String>) -> Result<Vec<u8>> {
        let what = args[0].clone();
        let answer = self.ask(supervisor, args, &[])?;
        if !answer.succeeded {
            bail!("`go {what}` failed:\n{}", answer.stderr.trim_end());
        }
        Ok(answer.stdout)
    }

    /// GOFLAGS, as the environment or `go env -w` has set it.
    pub fn flags(&self, supervisor: &mut Supervisor) -> Result<String> {
        let printed = self.query(supervisor, words(&["env", "GOFLAGS"]))?;
        Ok(String::from_utf8_lossy(&printed).trim().into())
    }

    /// The command's packages, their test binaries and their imports, without the standard library.
    pub fn packages(&self, supervisor: &mut Supervisor) -> Result<Vec<Package>> {
        let own = words(&["list", "-e", "-json", "-deps", "-test"]);
        let args = [own, self.test.build_flags.clone(), self.test.packages.clone()].concat();
        let printed = self.query(supervisor, args)?;
        let all = serde_json::Deserializer::from_slice(&printed).into_iter::<Package>();
        let own = all.filter(|it| !it.as_ref().is_ok_and(|it| it.standard));
        own.collect::<Result<_, _>>().context("cannot read what `go list` printed")
    }

    /// Builds the packages as the command would, and keeps their test binaries in a new folder.
    pub fn build(
        &self,
        supervisor: &mut Supervisor,
        packages: &[String],
        flags: &[String],
        into: &Path,
    ) -> Result<Build> {
        fs_err::create_dir_all(into)?;
        let own = words(&["test", "-count=1", "-cover=false", "-json=false", "-vet=off", KEEP]);
        let args = [&own, &self.test.build_flags, flags, packages, &self.test.test_args].concat();
        let answer = self.ask(supervisor, args, &[("TRUEKILL_KEEP".into(), Some(into.into()))])?;
        let mut binaries = BTreeMap::new();
        for kept in fs_err::read_dir(into)? {
            let binary = Binary::kept_in(&kept?.path())?;
            binaries.insert(binary.cwd.clone(), binary);
        }
        let failure = (!answer.succeeded).then(|| {
            let stdout = String::from_utf8_lossy(&answer.stdout);
            let told =
                stdout.lines().filter(|line| !line.starts_with(['?', 'o']) && *line != "FAIL");
            Vec::from_iter(answer.stderr.lines().chain(told)).join("\n")
        });
        Ok(Build { binaries, failure })
    }
}

impl Binary {
    fn kept_in(folder: &Path) -> Result<Self> {
        let call = fs_err::read(folder.join("call"))?;
        let call = Vec::from_iter(call.split(|byte| *byte == 0).map(OsStr::from_bytes));
        let [cwd, search_path, program, args @ .., _] = &call[..] else {
            bail!("cannot read how go calls the tests in {}", folder.display());
        };
        Ok(Self {
            program: folder.join(Path::new(program).file_name().unwrap_or_default()),
            args: args.iter().map(|arg| arg.to_string_lossy().into()).collect(),
            cwd: cwd.into(),
            search_path: search_path.into(),
        })
    }

    /// The value of one of the flags of package `testing`.
    pub fn flag(&self, name: &str) -> Option<&str> {
        self.args.iter().rev().find_map(|arg| arg.strip_prefix(&format!("-test.{name}=")))
    }
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}
