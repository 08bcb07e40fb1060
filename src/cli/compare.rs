//! `truekill compare`: two archives side by side.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::sink::{Format, SinkArgs};
use super::{Status, archives};
use crate::archive::Receipt;
use crate::report::describe;
use crate::summary::Summary;
use crate::summary::compare::{Comparison, Rehearsed};

/// Set two archives side by side; exit 2 on a regression
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  truekill compare latest~1 latest
  truekill compare before/ after/ --format markdown")]
pub struct Args {
    /// A directory, a name or id from `report --list`, latest, or latest~N
    before: PathBuf,

    /// An archive of the same kind. A receipt of Agent Failure Lab may stand for either rehearsal
    after: PathBuf,

    #[command(flatten)]
    sink: SinkArgs<Format>,
}

pub fn run(args: Args) -> Result<Status> {
    let comparison = if is_receipt(&args.before) || is_receipt(&args.after) {
        rehearsed(&args.before)?.against(rehearsed(&args.after)?)
    } else {
        Comparison::of(&read(&args.before)?, &read(&args.after)?)?
    };
    let (format, sink) = args.sink.resolve();
    let document = describe::compare::describe(&comparison);
    sink.document(format.unwrap_or(Format::Terminal), &document, &comparison)?;
    Ok(comparison.conclusion().into())
}

fn read(typed: &Path) -> Result<Summary> {
    Summary::read(&archives::find(Some(typed))?)
}

/// An archive is a directory, or is named by its `events.jsonl`.
fn is_receipt(typed: &Path) -> bool {
    typed.is_file() && !typed.ends_with("events.jsonl")
}

fn rehearsed(typed: &Path) -> Result<Rehearsed> {
    if is_receipt(typed) {
        Ok(Rehearsed::in_receipt(typed, Receipt::read(typed)?))
    } else {
        Rehearsed::in_archive(&read(typed)?)
    }
}
