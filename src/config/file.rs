//! The keys of `truekill.toml`, and the checks that span several of them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::profile::{ProfileTable, profiles};
use super::toml_file::{TomlFile, in_file_order};
use super::value::{Bytes, Checked, Count, Share};
use super::{Config, RehearseTable};
use crate::model::IsolationMode;
use crate::runner::{Format, Patterns, TestCommand};

/// The settings of truekill for one repository.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "truekill.toml")]
pub struct ConfigFile {
    /// The test command. A string runs through sh; a list runs as it is.
    test: Option<Checked<TestCommand>>,
    /// Runs before the tests. A mutant that fails here is unviable.
    build: Option<Checked<TestCommand>>,
    /// How to read the output: auto, a runner's name, junit, regex or exit.
    #[schemars(with = "Option<String>")]
    format: Option<Spanned<String>>,
    /// A glob for the JUnit files that the suite writes.
    junit: Option<String>,
    /// The time limit of one pass.
    timeout: Option<Checked<Duration>>,
    /// The memory limit of one pass.
    memory: Option<Checked<Bytes>>,
    /// How passes are kept away from your files.
    isolation: IsolationMode,
    /// Paths that passes really write, and share.
    writable: Vec<PathBuf>,
    /// The target of script mutants that name none.
    target: Option<PathBuf>,
    /// The folder of named mutants.
    #[schemars(with = "Option<PathBuf>")]
    mutants_dir: Option<Spanned<PathBuf>>,
    score: ScoreTable,
    generated: GeneratedTable,
    regex: Option<RegexTable>,
    /// Known flakes, and the rate that is tolerated of each.
    flaky: BTreeMap<String, Checked<Share<1>>>,
    /// Labels, and patterns for the lines that show the suite absorbed a fault.
    #[schemars(with = "BTreeMap<String, Checked<Regex>>")]
    repeats: BTreeMap<Spanned<String>, Checked<Regex>>,
    #[schemars(with = "BTreeMap<String, ProfileTable>")]
    profile: BTreeMap<Spanned<String>, ProfileTable>,
    rehearse: RehearseTable,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct ScoreTable {
    /// Whole-suite passes for every mutant.
    passes: Option<Checked<Count>>,
    /// The profiles to score under.
    #[schemars(with = "Option<Checked<Vec<String>>>")]
    profiles: Option<Spanned<Checked<Vec<String>>>>,
    mutants: Option<MutantKinds>,
    /// The highest allowed chance of a false kill.
    #[schemars(with = "Option<f64>")]
    alpha: Option<Spanned<f64>>,
    /// The most passes spent on one mutant.
    max_passes: Option<Checked<Count>>,
    /// The percentage of mutants that must be detected.
    min_score: Option<Checked<Share<100>>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct GeneratedTable {
    /// The languages in which to make mutants.
    languages: Checked<Vec<String>>,
    /// The families of mutation to make.
    families: Checked<Vec<String>>,
    /// Globs for the files to mutate.
    files: Checked<Vec<String>>,
    /// Globs for the files not to mutate.
    exclude: Checked<Vec<String>>,
    /// Survivors by name, each with the reason that it is accepted.
    #[schemars(with = "BTreeMap<String, String>")]
    accept: BTreeMap<String, Spanned<String>>,
}

/// Patterns that read the output of a runner that truekill does not know.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct RegexTable {
    /// Group 1 is the name of a test that failed.
    failed: Option<Checked<Regex>>,
    /// Group 1 is the name of a test that passed.
    passed: Option<Checked<Regex>>,
    /// Group 1 is the number of tests run.
    tests: Option<Checked<Regex>>,
    /// Matches when the code did not build.
    build_error: Option<Checked<Regex>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MutantKinds {
    Named,
    Generated,
    Both,
}

#[derive(Clone, Debug, Default)]
pub struct ScoreConfig {
    pub passes: Option<u32>,
    pub profiles: Vec<String>,
    pub mutants: Option<MutantKinds>,
    pub alpha: Option<f64>,
    pub max_passes: Option<u32>,
    /// A percentage.
    pub min_score: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct GeneratedConfig {
    pub languages: Vec<String>,
    pub families: Vec<String>,
    pub files: Vec<String>,
    pub exclude: Vec<String>,
    /// Each accepted survivor's name, and the reason for accepting it.
    pub accept: BTreeMap<String, String>,
}

pub(super) fn parse(source: &TomlFile) -> Result<Config> {
    let file: ConfigFile = source.parse()?;
    let patterns = file.regex.map(|table| Patterns {
        failed: table.failed.map(|pattern| pattern.0),
        passed: table.passed.map(|pattern| pattern.0),
        tests: table.tests.map(|pattern| pattern.0),
        build_error: table.build_error.map(|pattern| pattern.0),
    });
    // A `junit` key or a `[regex]` table with no `format` can only mean that format.
    let implied = file.junit.as_ref().map(|_| "junit").or(patterns.as_ref().map(|_| "regex"));
    let (name, offset) = match &file.format {
        Some(name) => (name.get_ref().as_str(), name.span().start),
        None => (implied.unwrap_or("auto"), source.text.find("[regex").unwrap_or(0)),
    };
    let format = Format::named(name, file.junit.as_deref(), patterns.clone())
        .map_err(|error| source.fault(offset, format_args!("{error:#}")))?;
    if let Some(dir) = &file.mutants_dir
        && dir.get_ref().components().all(|part| part == std::path::Component::CurDir)
    {
        return Err(source.fault(dir.span().start, "the mutants need a folder of their own"));
    }

    let named_profiles = file.score.profiles.as_ref().map(|names| names.span().start);
    let config = Config {
        test: file.test.map(|command| command.0),
        build: file.build.map(|command| command.0),
        format,
        junit: file.junit,
        patterns,
        timeout: file.timeout.map(|timeout| timeout.0),
        memory: file.memory.map(|Checked(Bytes(bytes))| bytes),
        isolation: file.isolation,
        writable: file.writable,
        target: file.target,
        mutants_dir: file.mutants_dir.map_or_else(|| "mutants".into(), Spanned::into_inner),
        score: file.score.checked(source)?,
        generated: file.generated.checked(source)?,
        flaky: file.flaky.into_iter().map(|(test, Checked(Share(rate)))| (test, rate)).collect(),
        repeats: in_file_order(file.repeats).into_iter().map(|(label, re)| (label, re.0)).collect(),
        profiles: profiles(file.profile),
        rehearse: file.rehearse,
    };
    for name in &config.score.profiles {
        config.profile(name).map_err(|error| source.fault(named_profiles.unwrap_or(0), error))?;
    }
    Ok(config)
}

impl ScoreTable {
    fn checked(self, source: &TomlFile) -> Result<ScoreConfig> {
        if let Some(alpha) = &self.alpha
            && !(*alpha.get_ref() > 0.0 && *alpha.get_ref() < 1.0)
        {
            return Err(source.fault(alpha.span().start, "alpha lies between 0 and 1, like 0.001"));
        }
        Ok(ScoreConfig {
            passes: self.passes.map(|Checked(Count(passes))| passes),
            profiles: self.profiles.map(|names| names.into_inner().0).unwrap_or_default(),
            mutants: self.mutants,
            alpha: self.alpha.map(Spanned::into_inner),
            max_passes: self.max_passes.map(|Checked(Count(passes))| passes),
            min_score: self.min_score.map(|Checked(Share(percent))| percent),
        })
    }
}

impl GeneratedTable {
    fn checked(self, source: &TomlFile) -> Result<GeneratedConfig> {
        if let Some(reason) = self.accept.values().find(|why| why.get_ref().trim().is_empty()) {
            return Err(source.fault(reason.span().start, "say why this survivor is accepted"));
        }
        Ok(GeneratedConfig {
            languages: self.languages.0,
            families: self.families.0,
            files: self.files.0,
            exclude: self.exclude.0,
            accept: self.accept.into_iter().map(|(name, why)| (name, why.into_inner())).collect(),
        })
    }
}
