//! `truekill import`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Status;
use super::checkout::repo_here;
use super::destination::DestinationArgs;
use super::live::Live;
use crate::config::Config;
use crate::measure::import::{self, Import};
use crate::repo::Repo;
use crate::runner::Format;

/// Make a rate archive from saved runner logs or JUnit files, one run each
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill import ci-logs/*.log --profile ci
  truekill import artifacts/run-*/ --out nightly")]
pub struct Args {
    /// The runs, oldest first. Each is a log, a JUnit file, or a folder of one run's JUnit files
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// The name that these runs go by in reports. It need not be in the config
    #[arg(long, value_name = "NAME", default_value = "ci")]
    profile: String,

    /// How to read logs: auto, a runner's name, or regex [default: as in the config]
    #[arg(long, value_name = "NAME")]
    format: Option<String>,

    /// Print one JSON document
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    destination: DestinationArgs,
}

pub fn run(args: Args) -> Result<Status> {
    ensure!(!args.profile.trim().is_empty(), "--profile needs a name, such as ci");
    let repo = repo_here().ok();
    let config = Config::load(repo.as_ref().map_or(Path::new("."), Repo::root))?;
    // JUnit files are known by their content, so no glob is needed to find them.
    let asked = args.format.map(|name| Format::named(&name, Some("."), config.patterns));
    let asked = asked.transpose()?;
    ensure!(
        !matches!(asked, Some(Format::Exit)),
        "a saved log has no exit status. Leave --format out, or name the runner"
    );
    let import = Import {
        runs: args.files,
        profile: args.profile,
        format: match asked.unwrap_or(config.format) {
            Format::Junit(_) | Format::Exit => Format::Auto,
            format => format,
        },
        repeats: config.repeats,
        flaky: config.flaky,
        to: args.destination.resolve(repo.as_ref())?,
    };
    let live = Live::new(args.json, false, false);
    let measured = import::run(&import, &live)?;
    live.finish(measured)
}
