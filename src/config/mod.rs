//! The config file, profiles, and detection of the test command.

pub mod detect;
mod file;
mod load;
mod probe;
mod profile;
mod rehearse;
mod starter;
pub mod toml_file;
pub mod value;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use regex::Regex;

use crate::model::{IsolationMode, no_such};
use crate::runner::{Format, Patterns, TestCommand};

pub use detect::{Detected, detect_test_command};
pub use file::{ConfigFile, GeneratedConfig, MutantKinds, ScoreConfig};
pub use load::Load;
pub use probe::{Probe, ProbeFile};
pub use profile::Profile;
pub use rehearse::RehearseTable;
pub use starter::starter;
pub use value::parse_duration;

pub const FILE_NAME: &str = "truekill.toml";

#[derive(Clone, Debug)]
pub struct Config {
    pub test: Option<TestCommand>,
    pub build: Option<TestCommand>,
    pub format: Format,
    pub junit: Option<String>,
    pub patterns: Option<Patterns>,
    pub timeout: Option<Duration>,
    pub memory: Option<u64>,
    pub isolation: IsolationMode,
    pub writable: Vec<PathBuf>,
    /// The target of script mutants that name none.
    pub target: Option<PathBuf>,
    pub mutants_dir: PathBuf,
    pub score: ScoreConfig,
    pub generated: GeneratedConfig,
    pub flaky: BTreeMap<String, f64>,
    pub repeats: Vec<(String, Regex)>,
    /// In the file's order, and never empty.
    pub profiles: Vec<Profile>,
    pub rehearse: RehearseTable,
}

impl Config {
    /// Reads the config at the root. With no file, everything has its default.
    pub fn load(root: &Path) -> Result<Self> {
        let path = root.join(FILE_NAME);
        if path.symlink_metadata().is_ok() {
            return file::parse(&toml_file::TomlFile::read(&path, Path::new(FILE_NAME))?);
        }
        // Carrying on with the defaults would measure something other than what was asked for.
        for misnamed in [".truekill.toml", "Truekill.toml", "truekill.TOML", "truekill.toml.txt"] {
            if root.join(misnamed).exists() {
                bail!("found {misnamed}, but the config must be named {FILE_NAME}. Rename it");
            }
        }
        file::parse(&toml_file::TomlFile::new(Path::new(FILE_NAME), b"")?)
    }

    pub fn profile(&self, name: &str) -> Result<&Profile> {
        self.profiles.iter().find(|profile| profile.name == name).ok_or_else(|| {
            let names: Vec<&str> = self.profiles.iter().map(|known| known.name.as_str()).collect();
            anyhow!(no_such("profile", name, &names))
        })
    }
}
