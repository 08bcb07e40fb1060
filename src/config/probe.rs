//! The keys of a probe, `probes/NAME.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::Profile;
use super::profile::{ProfileTable, profiles};
use super::toml_file::TomlFile;
use super::value::{Bytes, Checked, Count};
use crate::model::near_miss;
use crate::runner::TestCommand;

const FOLDER: &str = "probes";
const RUNS: u32 = 20;
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// A small experiment.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "probes/NAME.toml")]
pub struct ProbeFile {
    /// The question that the probe answers.
    about: Option<String>,
    /// Run from the root. A string runs through sh; a list runs as it is.
    command: Checked<TestCommand>,
    /// Runs of each variant.
    #[serde(alias = "runs", alias = "N")]
    n: Option<Checked<Count>>,
    /// A pattern for the outcome: its groups on the last matching line, or else the whole match.
    outcome: Option<Checked<Regex>>,
    /// The time limit of one run.
    timeout: Option<Checked<Duration>>,
    /// The memory limit of one run.
    memory: Option<Checked<Bytes>>,
    /// Files for the archive to keep, besides those that the command names.
    #[serde(default)]
    keep: Checked<Vec<String>>,
    #[serde(default, alias = "variants")]
    #[schemars(with = "BTreeMap<String, ProfileTable>")]
    variant: BTreeMap<Spanned<String>, ProfileTable>,
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub name: String,
    /// Relative to the root.
    pub path: PathBuf,
    pub about: Option<String>,
    pub command: TestCommand,
    pub runs: u32,
    pub outcome: Option<Regex>,
    pub timeout: Duration,
    pub memory: Option<u64>,
    pub keep: Vec<PathBuf>,
    /// In the file's order, and never empty.
    pub variants: Vec<Profile>,
}

impl Probe {
    /// The number of runs of all variants together.
    pub fn all_runs(&self) -> u64 {
        u64::from(self.runs) * self.variants.len() as u64
    }

    /// `typed` is a name, or the path of a probe's file from the root.
    pub fn load(root: &Path, typed: &Path) -> Result<Self> {
        let path = find(root, typed)?;
        let source = TomlFile::read(&root.join(&path), &path)?;
        let file: ProbeFile = source.parse()?;
        let variants = profiles(file.variant);
        if let Some(Profile { name, conditions, .. }) =
            variants.iter().find(|variant| !variant.conditions.is_empty())
        {
            bail!(
                "{}: variant {name} has {conditions}, which only a suite's profile takes",
                path.display()
            );
        }
        Ok(Self {
            name: stem(&path),
            path,
            about: file.about,
            command: file.command.0,
            runs: file.n.map_or(RUNS, |Checked(Count(runs))| runs),
            outcome: file.outcome.map(|pattern| pattern.0),
            timeout: file.timeout.map_or(TIME_LIMIT, |limit| limit.0),
            memory: file.memory.map(|Checked(Bytes(bytes))| bytes),
            keep: file.keep.0.into_iter().map(PathBuf::from).collect(),
            variants,
        })
    }
}

fn find(root: &Path, typed: &Path) -> Result<PathBuf> {
    if is_toml(typed) && root.join(typed).exists() {
        return Ok(typed.to_owned());
    }
    let entries = fs::read_dir(root.join(FOLDER)).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.file_name().into()).collect();
    files.retain(|file| is_toml(file));
    files.sort();
    let names: Vec<String> = files.iter().map(|file| stem(file)).collect();
    let name = if is_toml(typed) { stem(typed) } else { typed.display().to_string() };
    if let Some(index) = names.iter().position(|known| *known == name) {
        return Ok(Path::new(FOLDER).join(&files[index]));
    }
    match near_miss(&name, names.iter().map(String::as_str)) {
        Some(meant) => bail!("there is no probe `{name}`. Did you mean `{meant}`?"),
        None if names.is_empty() => bail!(
            "there is no probe `{name}`. Write {FOLDER}/{name}.toml: `truekill probe --help` has \
             an example"
        ),
        None => bail!("there is no probe `{name}`. There are: {}", names.join(", ")),
    }
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
