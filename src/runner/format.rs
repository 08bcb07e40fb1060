//! How a suite's results are to be read.

use std::fmt;

use anyhow::{Context, Result};

use super::known::{self, RUNNERS, Runner};
use super::{Invocation, Patterns, junit};
use crate::model::no_such;

/// The names of the formats that are not runners.
const AUTO: &str = "auto";
pub const JUNIT: &str = "junit";
pub const REGEX: &str = "regex";
pub const EXIT: &str = "exit";

#[derive(Clone, Debug, Default)]
pub enum Format {
    /// Whichever runners the output shows, or else the exit status.
    #[default]
    Auto,
    Runner(&'static Runner),
    /// JUnit XML, in the files that match.
    Junit(junit::Glob),
    Regex(Patterns),
    Exit,
}

impl Format {
    /// This format with its paths mapped by `reach`, for a suite whose files truekill sees at other
    /// paths.
    pub fn reached_by(&self, reach: &dyn Fn(&std::path::Path) -> std::path::PathBuf) -> Self {
        match self {
            Self::Junit(glob) => Self::Junit(glob.reached_by(reach)),
            other => other.clone(),
        }
    }

    /// The format called `name`, given the config's `junit` key and `[regex]` table.
    pub fn named(name: &str, junit: Option<&str>, patterns: Option<Patterns>) -> Result<Self> {
        let name = name.trim().to_lowercase();
        Ok(match name.as_str() {
            AUTO => Self::Auto,
            EXIT => Self::Exit,
            JUNIT => Self::Junit(junit::Glob::new(junit.context(
                "the junit format needs the reports' path. Set junit = \"reports/*.xml\" in \
                 truekill.toml",
            )?)?),
            REGEX => {
                let patterns = patterns.context(
                    "the regex format needs patterns. Add a [regex] table to truekill.toml, with \
                     failed = 'FAIL (.+)' for one",
                )?;
                patterns.check()?;
                Self::Regex(patterns)
            }
            _ => Self::Runner(known::named(&name).with_context(|| unknown(&name))?),
        })
    }

    /// The format to use: JUnit files if the invoked runner writes its results to those.
    pub(super) fn resolved(&self, invocation: &Invocation) -> Self {
        let runner = match self {
            Self::Auto => invocation.runner,
            Self::Runner(runner) => Some(*runner),
            _ => None,
        };
        let glob = runner.and_then(|runner| junit::Glob::new(runner.reports?).ok());
        glob.map_or_else(|| self.clone(), Self::Junit)
    }

    /// The name of the parser, if it is known before any output has been seen.
    pub fn seen(&self) -> Option<&'static str> {
        match self {
            Self::Auto => None,
            Self::Runner(runner) => Some(runner.name),
            Self::Junit(_) => Some(JUNIT),
            Self::Regex(_) => Some(REGEX),
            Self::Exit => Some(EXIT),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.seen().unwrap_or(AUTO))
    }
}

fn unknown(name: &str) -> String {
    let runners = RUNNERS.iter().map(|runner| runner.name);
    let names: Vec<&str> = [AUTO].into_iter().chain(runners).chain([JUNIT, REGEX, EXIT]).collect();
    no_such("format", name, &names)
}
