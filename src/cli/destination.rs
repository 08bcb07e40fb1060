//! The flags that say where a command's archive goes.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::archive::Destination;
use crate::repo::Repo;
use crate::slice::Slice;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct DestinationArgs {
    /// Write the archive to this new directory [default: a new one in the git dir]
    #[arg(long, value_name = "DIR", conflicts_with = "slice")]
    out: Option<PathBuf>,

    /// Write the archive under slices/NAME/logs
    #[arg(long, value_name = "NAME")]
    slice: Option<String>,
}

impl DestinationArgs {
    /// Checks now what would otherwise fail only after a long build.
    pub fn resolve(&self, repo: Option<&Repo>) -> Result<Destination> {
        match (&self.out, &self.slice, repo) {
            (Some(dir), ..) => Destination::exactly(std::path::absolute(dir)?),
            (None, Some(name), Some(repo)) => {
                Ok(Destination::Under(Slice::open(repo.root(), name)?.logs()))
            }
            (None, None, Some(repo)) => Ok(Destination::Under(repo.runs_dir())),
            (None, _, None) => {
                bail!("outside a git repository, say where to archive with --out DIR")
            }
        }
    }
}
