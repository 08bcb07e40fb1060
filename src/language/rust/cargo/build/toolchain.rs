//! The project's compiler, and the few cargo settings that truekill has to stand in for.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use toml::{Table, Value};

use super::Recipe;
use super::config::Config;
use crate::language::rust::cargo::output::output_of;
use crate::process::{Spec, Supervisor, Variable};

#[derive(Clone, Debug)]
pub struct Toolchain {
    /// Where cargo is run, which decides its config and rustup's toolchain.
    pub cwd: PathBuf,
    /// The recipe's variables, which may name another toolchain.
    pub env: Vec<Variable>,
    pub rustc: OsString,
    pub rustdoc: OsString,
    /// The output of `rustc -vV`.
    pub version: String,
    /// The target that the config or the arguments name.
    pub target: Option<String>,
    /// The triple of `target`, or else of the host.
    pub triple: String,
    /// The user's own wrapper around rustc, and runner for test binaries.
    pub wrapper: Option<OsString>,
    pub runner: Vec<OsString>,
    /// The target's runner as a `--config` argument sets it. No variable can override that.
    pub runner_argument: Option<Value>,
    /// The environment, a config file or the manifest says how far to optimise tests.
    pub sets_opt_level: bool,
}

impl Toolchain {
    pub fn detect(cwd: &Path, recipe: &Recipe, supervisor: &mut Supervisor) -> Result<Self> {
        let config = Config::read(cwd, recipe);
        let env = Vec::from_iter(recipe.env.iter().map(|(k, v)| (k.into(), Some(v.into()))));
        let program = |name: &str, variable: &str| {
            config.variable(variable).or_else(|| config.program(&["build", name]))
        };
        let rustc = program("rustc", "RUSTC").unwrap_or_else(|| "rustc".into());
        let mut ask = |args: &[&str]| {
            let argv = [rustc.clone()].into_iter().chain(args.iter().map(OsString::from)).collect();
            let spec = Spec { argv, cwd: cwd.into(), env: env.clone(), ..Spec::default() };
            output_of(supervisor, &spec)
        };
        let version = ask(&["-vV"])?;
        let host = version.lines().find_map(|line| line.strip_prefix("host: "));
        let host = host.context("`rustc -vV` names no host")?;
        let target = (recipe.values("--target").next().map(String::from))
            .or_else(|| config.words(&["build", "target"])?.pop())
            .map(|target| if target == "host-tuple" { host.to_owned() } else { target });
        let triple = target.clone().unwrap_or_else(|| host.to_owned());

        let key = ["target", &triple, "runner"];
        let mut runner = config.command(&key);
        let conditional = conditional_runners(&config);
        if runner.is_none() && !conditional.is_empty() {
            let cfgs = ask(&["--print=cfg", "--target", &triple])?;
            let cfgs: Vec<Cfg> = cfgs.lines().filter_map(|line| line.parse().ok()).collect();
            let matching = conditional.into_iter().find(|(when, _)| when.matches(&triple, &cfgs));
            runner = matching.map(|(_, runner)| runner);
        }
        let runner_argument = config.get(&key).filter(|_| config.is_set_by_argument(&key));
        Ok(Self {
            cwd: cwd.into(),
            rustdoc: program("rustdoc", "RUSTDOC").unwrap_or_else(|| "rustdoc".into()),
            wrapper: program("rustc-wrapper", "RUSTC_WRAPPER").filter(|name| !name.is_empty()),
            runner: runner.unwrap_or_default(),
            runner_argument: runner_argument.map(|(value, _)| value),
            sets_opt_level: sets_opt_level(&config, cwd),
            env,
            rustc,
            target,
            triple,
            version,
        })
    }

    /// A command with no arguments yet, to be run where cargo is.
    pub fn spec(&self) -> Spec {
        Spec { cwd: self.cwd.clone(), env: self.env.clone(), ..Spec::default() }
    }
}

fn sets_opt_level(config: &Config, workspace: &Path) -> bool {
    let manifest = fs::read_to_string(workspace.join("Cargo.toml")).unwrap_or_default();
    let manifest: Table = manifest.parse().unwrap_or_default();
    ["dev", "test"].into_iter().any(|profile| {
        config.get(&["profile", profile, "opt-level"]).is_some()
            || manifest.get("profile").and_then(|it| it.get(profile)?.get("opt-level")).is_some()
    })
}

/// The runners of the `[target.'cfg(…)']` tables.
fn conditional_runners(config: &Config) -> Vec<(Platform, Vec<OsString>)> {
    let keys = config.keys("target").filter(|key| key.starts_with("cfg("));
    keys.filter_map(|key| Some((key.parse().ok()?, config.command(&["target", key, "runner"])?)))
        .collect()
}
