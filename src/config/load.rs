//! How many busy loops compete with the suite.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, ensure};

use crate::archive::event::ProfileRecord;
use crate::process::cores;

/// A load above these limits is probably a typo, and would bring the machine down.
const MOST_LOOPS: u32 = 4096;
const MOST_PER_CORE: f64 = 256.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load {
    Loops(u32),
    PerCore(f64),
}

impl Default for Load {
    fn default() -> Self {
        Self::Loops(0)
    }
}

impl Load {
    /// A fraction of a loop counts as a whole one.
    pub fn loops(self, cores: u32) -> u32 {
        match self {
            Self::Loops(loops) => loops,
            Self::PerCore(multiple) => (multiple * f64::from(cores)).ceil() as u32,
        }
    }

    /// Makes this the profile's load, on the cores that the profile has.
    pub fn apply(self, profile: &mut ProfileRecord) {
        profile.load = self.loops(profile.cpus.unwrap_or_else(cores));
        profile.load_per_core = match self {
            Self::PerCore(multiple) if multiple > 0.0 => Some(multiple),
            _ => None,
        };
    }
}

impl FromStr for Load {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let load = match text.trim().strip_suffix(['x', 'X', '×']) {
            Some(multiple) => multiple.trim().parse().ok().filter(|n| *n >= 0.0).map(Self::PerCore),
            None => text.trim().parse().ok().map(Self::Loops),
        };
        let load = load.ok_or_else(|| {
            anyhow::anyhow!(
                "`{text}` is not a load. Give a number of busy loops, such as 8, or loops per \
                 core, such as 1x"
            )
        })?;
        let sane = match load {
            Self::Loops(loops) => loops <= MOST_LOOPS,
            Self::PerCore(multiple) => multiple <= MOST_PER_CORE,
        };
        ensure!(
            sane,
            "a load of {text} is over the limit: {MOST_LOOPS} loops, or {MOST_PER_CORE}x"
        );
        Ok(load)
    }
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loops(loops) => write!(f, "{loops}"),
            Self::PerCore(multiple) => write!(f, "{multiple}x"),
        }
    }
}
