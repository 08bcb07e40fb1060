//! `truekill merge`: join the shards of a run.

use std::path::PathBuf;

use anyhow::Result;

use super::{Status, archives, output};
use crate::archive::{self, Destination};
use crate::report::{json, terminal};
use crate::summary::Summary;

/// Join the shards of a run into one archive; exit 3 if one is missing or unfinished
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  truekill merge shards/* --out merged && truekill report merged --gate")]
pub struct Args {
    /// Archives made with --shard, or by an earlier merge
    #[arg(value_name = "ARCHIVE", required = true)]
    archives: Vec<PathBuf>,

    /// The new archive's directory, which must not exist
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Print the merged result as one JSON document
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let shards = args.archives.iter().map(|typed| archives::find(Some(typed)));
    let shards = shards.collect::<Result<Vec<_>>>()?;
    let summary = Summary::read(&archive::merge(&shards, &Destination::Exactly(args.out))?)?;
    if args.json {
        output::print_json(&json::document(&summary))?;
    } else {
        output::print(terminal::closing(&summary, None))?;
    }
    let Some(why) = summary.context().why_incomplete() else { return Ok(Status::Ok) };
    output::say(format_args!(
        "the merged archive is incomplete: {why}.\n  \
         Run or resume what is lacking, and merge again."
    ));
    Ok(Status::NoVerdict)
}
