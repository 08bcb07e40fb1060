//! The project's compiler, and the few cargo settings that truekill has to stand in for.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use toml::{Table, Value};

use crate::execute::cargo::output::output_of;
use crate::process::{Spec, Supervisor};

#[derive(Clone, Debug)]
pub struct Toolchain {
    /// Where cargo is run, so that it finds the user's config and rustup the user's toolchain.
    pub cwd: PathBuf,
    pub rustc: OsString,
    pub rustdoc: OsString,
    /// The output of `rustc -vV`.
    pub version: String,
    /// The target that the config or the arguments name.
    pub target: Option<String>,
    /// That target, or else the host.
    pub triple: String,
    /// The user's own wrapper around rustc, and runner for test binaries.
    pub wrapper: Option<OsString>,
    pub runner: Vec<OsString>,
    /// The environment, a config file or the manifest says how far to optimise tests.
    pub sets_opt_level: bool,
}

impl Toolchain {
    pub fn detect(cwd: &Path, cargo_args: &[String], supervisor: &mut Supervisor) -> Result<Self> {
        let config = Config::read(cwd);
        let program = |name: &str, variable: &str| {
            let set = env::var_os(variable).map(|program| vec![program]);
            set.or_else(|| config.command(&["build", name], false))?.into_iter().next()
        };
        let rustc = program("rustc", "RUSTC").unwrap_or_else(|| "rustc".into());
        let mut ask = |args: &[&str]| {
            let argv = [rustc.clone()].into_iter().chain(args.iter().map(OsString::from));
            output_of(
                supervisor,
                &Spec { argv: argv.collect(), cwd: cwd.into(), ..Spec::default() },
            )
        };
        let version = ask(&["-vV"])?;
        let host = version.lines().find_map(|line| line.strip_prefix("host: "));
        let host = host.context("`rustc -vV` names no host")?;
        let target = option(cargo_args, "--target")
            .or_else(|| config.command(&["build", "target"], false)?.pop()?.into_string().ok())
            .map(|target| if target == "host-tuple" { host.to_owned() } else { target });
        let triple = target.clone().unwrap_or_else(|| host.to_owned());

        let mut runner = config.command(&["target", &triple, "runner"], true);
        let conditional = config.conditional_runners();
        if runner.is_none() && !conditional.is_empty() {
            let cfgs = ask(&["--print=cfg", "--target", &triple])?;
            let cfgs: Vec<Cfg> = cfgs.lines().filter_map(|line| line.parse().ok()).collect();
            let matching = conditional.iter().find(|(_, when)| when.matches(&triple, &cfgs));
            runner = matching.and_then(|(key, _)| config.command(&["target", key, "runner"], true));
        }
        Ok(Self {
            cwd: cwd.into(),
            rustdoc: program("rustdoc", "RUSTDOC").unwrap_or_else(|| "rustdoc".into()),
            wrapper: program("rustc-wrapper", "RUSTC_WRAPPER").filter(|name| !name.is_empty()),
            runner: runner.unwrap_or_default(),
            sets_opt_level: config.sets_opt_level(cwd),
            rustc,
            target,
            triple,
            version,
        })
    }
}

/// The environment variable that sets a config key.
pub fn variable_for(key: &[&str]) -> String {
    format!("CARGO_{}", key.join("_").to_uppercase().replace(['-', '.'], "_"))
}

fn option(args: &[String], name: &str) -> Option<String> {
    args.iter().enumerate().find_map(|(at, arg)| match arg.strip_prefix(name)? {
        "" => args.get(at + 1).cloned(),
        rest => rest.strip_prefix('=').map(str::to_owned),
    })
}

/// Cargo's config files, nearest first. A malformed one is left for cargo to complain of.
struct Config {
    files: Vec<(PathBuf, Table)>,
}

impl Config {
    fn read(cwd: &Path) -> Self {
        let home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
        let dirs = cwd.ancestors().map(|dir| dir.join(".cargo")).chain(home);
        let files = dirs.filter_map(|dir| {
            let path = ["config", "config.toml"].map(|name| dir.join(name));
            let path = path.into_iter().find(|path| path.is_file())?;
            let table = fs::read_to_string(&path).ok()?.parse().ok()?;
            Some((path, table))
        });
        Self { files: files.collect() }
    }

    /// A setting that is a string or a list of them. A program's path counts from the folder
    /// that holds `.cargo`.
    fn command(&self, key: &[&str], has_arguments: bool) -> Option<Vec<OsString>> {
        let words = |text: &str| match has_arguments {
            true => text.split_whitespace().map(OsString::from).collect(),
            false => vec![OsString::from(text)],
        };
        if let Ok(text) = env::var(variable_for(key)) {
            return Some(words(&text));
        }
        self.files.iter().find_map(|(path, table)| {
            let (first, rest) = key.split_first()?;
            let value = rest.iter().try_fold(table.get(*first)?, |value, key| value.get(key))?;
            let mut command: Vec<OsString> = match value {
                Value::String(text) => words(text),
                list => list.as_array()?.iter().filter_map(Value::as_str).map(Into::into).collect(),
            };
            let program = command.first_mut()?;
            if program.as_encoded_bytes().contains(&b'/') {
                *program = path.parent()?.parent()?.join(&*program).into();
            }
            Some(command)
        })
    }

    fn sets_opt_level(&self, workspace: &Path) -> bool {
        let manifest = fs::read_to_string(workspace.join("Cargo.toml")).unwrap_or_default();
        let manifest: Table = manifest.parse().unwrap_or_default();
        ["dev", "test"].into_iter().any(|profile| {
            let level =
                |table: &Table| table.get("profile")?.get(profile)?.get("opt-level").cloned();
            env::var_os(variable_for(&["profile", profile, "opt-level"])).is_some()
                || level(&manifest).is_some()
                || self.files.iter().any(|(_, table)| level(table).is_some())
        })
    }

    /// The keys of `[target.'cfg(…)']` tables that set a runner.
    fn conditional_runners(&self) -> Vec<(&str, Platform)> {
        let targets = self.files.iter().filter_map(|(_, table)| table.get("target")?.as_table());
        targets
            .flatten()
            .filter(|(key, table)| key.starts_with("cfg(") && table.get("runner").is_some())
            .filter_map(|(key, _)| Some((key.as_str(), key.parse().ok()?)))
            .collect()
    }
}
