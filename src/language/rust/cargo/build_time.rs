//! The time limit of a mutant's own build.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use crate::execute::switched::LimitKind;
use crate::execute::time_limit::TimeLimit;

/// The longest that a shared build has taken. It is kept with the build, since a run that finds
/// everything compiled learns nothing of what compiling costs.
pub struct LongestBuild(PathBuf);

impl LongestBuild {
    pub fn kept_in(side: &Path) -> Self {
        Self(side.join("longest-build-ms"))
    }

    fn get(&self) -> Duration {
        let millis = fs::read_to_string(&self.0).ok().and_then(|text| text.parse().ok());
        Duration::from_millis(millis.unwrap_or(0))
    }

    pub fn note(&self, elapsed: Duration) -> Result<()> {
        Ok(fs_err::write(&self.0, self.get().max(elapsed).as_millis().to_string())?)
    }

    /// The limit of a mutant's own build, where the mutant may run in a proc macro or build script.
    pub fn limit(&self, limit_kind: LimitKind) -> Duration {
        match limit_kind {
            LimitKind::Long => TimeLimit::times(5).plus_millis(10_000).after(self.get()),
            LimitKind::Short => TimeLimit::times(2).plus_millis(2000).after(self.get()),
        }
    }
}
