//! `truekill clean`.

use anyhow::Result;
use indicatif::HumanBytes;
use schemars::JsonSchema;
use serde::Serialize;

use super::checkout::repo_here;
use super::{Status, output};
use crate::measure::clean::Surplus;
use crate::model::counted;

/// Remove snapshots, build caches and old archives from the git dir. Slices are never touched
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill clean --dry-run
  truekill clean --keep 0")]
pub struct Args {
    /// How many of the newest archives to keep
    #[arg(long, value_name = "N", default_value_t = 10)]
    keep: usize,

    /// Say how much there is, and remove nothing
    #[arg(long)]
    dry_run: bool,

    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct CleanDocument {
    schema: &'static str,
    /// False for a dry run.
    removed: bool,
    copies: Vec<String>,
    archives: Vec<String>,
    bytes: u64,
}

pub fn run(args: Args) -> Result<Status> {
    let surplus = Surplus::find(&repo_here()?, args.keep)?;
    let in_copies: u64 = surplus.copies.iter().map(|copy| copy.bytes).sum();
    let in_archives: u64 = surplus.archives.iter().map(|(_, bytes)| bytes).sum();
    let document = CleanDocument {
        schema: "truekill/clean/1",
        removed: !args.dry_run,
        copies: surplus.copies.iter().map(|copy| copy.name.clone()).collect(),
        archives: surplus.archives.iter().map(|(dir, _)| dir.display().to_string()).collect(),
        bytes: in_copies + in_archives,
    };
    let copies = document.copies.len();
    let amount = format!(
        "{} {copies} scratch {} ({}) and {} ({}); up to {} newer archives stay",
        if args.dry_run { "would remove" } else { "removing" },
        if copies == 1 { "copy" } else { "copies" },
        HumanBytes(in_copies),
        counted(document.archives.len(), "old archive"),
        HumanBytes(in_archives),
        args.keep,
    );
    if args.json {
        output::say(amount);
    } else {
        output::print(amount)?;
    }
    if !args.dry_run {
        surplus.remove()?;
    }
    if args.json {
        output::print_json(&document)?;
    }
    Ok(Status::Ok)
}
