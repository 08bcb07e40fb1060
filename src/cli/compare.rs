//! `truekill compare`: two archives side by side.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::sink::{Format, Sink};
use super::{Status, archives};
use crate::report::describe;
use crate::summary::Summary;
use crate::summary::compare::Comparison;

/// Set two archives side by side; exit 2 on a regression
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  truekill compare latest~1 latest
  truekill compare before/ after/ --format markdown")]
pub struct Args {
    /// A directory, a name or id from `report --list`, latest, or latest~N
    before: PathBuf,

    /// An archive of the same kind
    after: PathBuf,

    /// [default: terminal]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,

    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,

    #[command(flatten)]
    sink: Sink,
}

pub fn run(args: Args) -> Result<Status> {
    let read = |typed: &Path| Summary::read(&archives::find(Some(typed))?);
    let comparison = Comparison::of(&read(&args.before)?, &read(&args.after)?)?;
    let format = args.sink.format(args.format, args.json).unwrap_or(Format::Terminal);
    args.sink.document(format, &describe::compare::describe(&comparison), &comparison)?;
    Ok(comparison.conclusion().into())
}
