//! How the test command starts its runners, learnt by running it once with each runner held back.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::protocol::TestFile;
use super::runtime::Runtime;
use super::server::take_notes;
use crate::execute::log::Log;
use crate::execute::time_limit::UNMEASURED;
use crate::language::InstrumentRequest;
use crate::process::{Flow, Spec, Variable};
use crate::workspace::{Workspace, make_empty};

/// Variables not to pass on: they describe one process, or serve a tool that is not run again.
const PASSING_VARIABLES: [&str; 6] =
    ["_", "PWD", "OLDPWD", "SHLVL", "NODE_TEST_CONTEXT", "NODE_V8_COVERAGE"];
/// Node's options that report, measure coverage or watch, each with whether it takes a value.
const NODE_OPTIONS_LEFT_OUT: [(&str, bool); 6] = [
    ("--test-reporter", true),
    ("--test-reporter-destination", true),
    ("--experimental-test-coverage", false),
    ("--test-update-snapshots", false),
    ("--test", false),
    ("--watch", false),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Runner {
    Jest,
    Mocha,
    Node,
    Vitest,
}

impl Runner {
    pub fn name(self) -> &'static str {
        match self {
            Self::Jest => "jest",
            Self::Mocha => "mocha",
            Self::Node => "node",
            Self::Vitest => "vitest",
        }
    }
}

/// One start of a runner. Node's runner has one invocation for each test file.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Invocation {
    pub runner: Runner,
    exec_path: String,
    exec_argv: Vec<String>,
    script: String,
    args: Vec<String>,
    pub cwd: String,
    /// Only the variables that the test command has changed.
    env: BTreeMap<String, String>,
}

/// What a run of the test command showed.
pub struct Discovery {
    pub invocations: Vec<Invocation>,
    /// The mutants that something other than a runner has reached.
    pub outside: Vec<u32>,
    /// The command's output, if it failed.
    pub failure: Option<Vec<u8>>,
}

/// Runs the build, if there is one, and then the test command. Returns the output of a failure.
pub fn run_command(
    request: &InstrumentRequest,
    workspace: &mut Workspace,
    env: &[Variable],
) -> Result<Option<Vec<u8>>> {
    for command in request.build.into_iter().chain([request.command]) {
        let spec = Spec {
            argv: command.plain().iter().map(|word| workspace.redirect(word)).collect(),
            cwd: workspace.root().join(request.folder),
            env: env.to_vec(),
            timeout: Some(UNMEASURED),
            ..Spec::default()
        };
        let mut log = Log::default();
        let finished = workspace.supervisor().run(&spec, &mut |_, bytes| {
            log.push(bytes);
            Flow::Continue
        })?;
        if !finished.exit.success() {
            return Ok(Some(log.into_bytes()));
        }
    }
    Ok(None)
}

fn variable(name: &str, value: impl Into<OsString>) -> Variable {
    (name.into(), Some(value.into()))
}

/// What the workspace's commands find in a variable.
pub fn inherited(workspace: &Workspace, name: &str) -> Option<String> {
    let own = workspace.env().iter().rfind(|(known, _)| known == name);
    let value = own.map_or_else(|| std::env::var_os(name), |(_, value)| value.clone());
    value.map(|value| value.to_string_lossy().into())
}

/// `scratch` is a folder that the workspace can really write.
pub fn discover(
    request: &InstrumentRequest,
    workspace: &mut Workspace,
    runtime: &Runtime,
    scratch: &Path,
) -> Result<Discovery> {
    let channel = scratch.join("discovery");
    make_empty(&channel)?;
    let shims = format!("{}:", runtime.shims());
    let env = [
        variable(
            "NODE_OPTIONS",
            runtime.node_options(inherited(workspace, "NODE_OPTIONS").as_deref()),
        ),
        variable("PATH", shims.clone() + &inherited(workspace, "PATH").unwrap_or_default()),
        variable("TRUEKILL_CHANNEL", &channel),
        variable("TRUEKILL_ROLE", "discover"),
        variable("TRUEKILL_PRELOAD", runtime.preload()),
        variable("TRUEKILL_SHIMS", runtime.shims()),
    ];
    let failure = run_command(request, workspace, &env)?;
    let mut invocations: Vec<Invocation> = take_notes(&channel.join("invocations"))?;
    for Invocation { env: found, .. } in &mut invocations {
        found.entry("PATH".into()).and_modify(|path| *path = path.replace(&shims, ""));
        found.retain(|name, value| {
            let is_ours =
                name.starts_with("TRUEKILL_") && env.iter().any(|(ours, _)| **ours == **name);
            let is_changed = inherited(workspace, name).as_ref() != Some(value);
            is_changed && !is_ours && !PASSING_VARIABLES.contains(&name.as_str())
        });
    }
    // Node starts its files side by side.
    invocations.sort_by(|one, other| (&one.cwd, &one.script).cmp(&(&other.cwd, &other.script)));
    Ok(Discovery { invocations, outside: take_notes(&channel.join("outside"))?, failure })
}

/// What one job adds to an invocation.
pub struct Start<'a> {
    pub runtime: &'a Runtime,
    /// The root of the tree in which the invocation was found, and of the job's.
    pub roots: [&'a str; 2],
    pub args: &'a [String],
    pub env: Vec<Variable>,
    pub node_options: Option<String>,
    /// For Node's runner, the names of the tests to run.
    pub names: Option<Vec<&'a str>>,
}

impl Invocation {
    /// The files that this invocation runs, if they are known without asking the runner.
    pub fn files(&self) -> Option<Vec<TestFile>> {
        let file = |path: &str| vec![TestFile { path: path.into(), ..TestFile::default() }];
        match self.runner {
            Runner::Node => Some(file(&self.script)),
            Runner::Mocha => Some(file(&self.cwd)),
            Runner::Jest | Runner::Vitest => None,
        }
    }

    pub fn variable(&self, name: &str) -> Option<&String> {
        self.env.get(name)
    }

    pub fn spec(&self, start: Start) -> Spec {
        let Start { runtime, roots: [found, own], .. } = start;
        let moved = |text: &str| OsString::from(text.replace(found, own));
        let mut args = [&self.args, start.args].concat();
        args.retain(|arg| {
            !["--watch", "--watchAll", "-w"].contains(&arg.as_str())
                || (arg == "-w" && self.runner == Runner::Jest)
        });
        let mut options = self.exec_argv.clone();
        match self.runner {
            Runner::Jest => args.push("--watchman=false".into()),
            Runner::Mocha => args.extend(["--no-parallel", "--no-watch"].map(String::from)),
            Runner::Vitest => {
                args.retain(|arg| !arg.starts_with("--coverage"));
                args.extend(["--watch=false", "--coverage.enabled=false"].map(String::from));
                args.push(format!("--reporter={}", runtime.file("vitest.cjs")));
            }
            Runner::Node => {
                args.clone_from(&self.args);
                options = node_options([&options, start.args].concat(), start.names.is_some());
                options.push(format!("--test-reporter={}", runtime.file("node.cjs")));
                let pattern =
                    |name: &&str| format!("--test-name-pattern=^{}$", regex::escape(name.trim()));
                options.extend(start.names.iter().flatten().map(pattern));
            }
        }
        let words =
            [&self.exec_path].into_iter().chain(&options).chain([&self.script]).chain(&args);
        let mut env =
            Vec::from_iter(self.env.iter().map(|(name, value)| variable(name, moved(value))));
        env.extend(start.env);
        let own_options = start.node_options.as_ref().or(self.env.get("NODE_OPTIONS"));
        let own_options =
            own_options.map(|it| it.replace(&runtime.preload(), "").replace(found, own));
        env.push(variable("NODE_OPTIONS", runtime.node_options(own_options.as_deref())));
        env.push(variable("TRUEKILL_ROLE", self.runner.name()));
        let keep_ours = |word: &String| {
            if word.contains(&runtime.file("")) { word.into() } else { moved(word) }
        };
        Spec {
            argv: words.map(keep_ours).collect(),
            cwd: PathBuf::from(moved(&self.cwd)),
            env,
            ..Spec::default()
        }
    }
}

fn node_options(given: Vec<String>, chooses_tests: bool) -> Vec<String> {
    let pattern = chooses_tests.then_some(("--test-name-pattern", true));
    let (mut given, mut kept) = (given.into_iter(), Vec::new());
    while let Some(option) = given.next() {
        let name = option.split('=').next().unwrap_or_default();
        match NODE_OPTIONS_LEFT_OUT.into_iter().chain(pattern).find(|(known, _)| *known == name) {
            Some((_, true)) if name == option => drop(given.next()),
            Some(_) => {}
            None => kept.push(option),
        }
    }
    kept
}
