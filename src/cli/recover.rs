//! `truekill recover`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::checkout::{LockArgs, repo_here};
use super::{Status, output};
use crate::model::printable;
use crate::workspace::{self, Recovery};

/// Restore the tree and end leftover processes after a crash
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  truekill recover\n  truekill recover --keep")]
pub struct Args {
    /// Accept a target that was edited while it held a mutant as it is now
    #[arg(long)]
    keep: bool,

    #[command(flatten)]
    lock: LockArgs,

    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct RecoverDocument {
    schema: &'static str,
    #[serde(flatten)]
    recovery: Recovery,
}

pub fn run(args: Args) -> Result<Status> {
    let recovery =
        workspace::recover(&repo_here()?, args.keep, args.lock.wait, &|text| output::say(text))?;
    let (lines, resolved) = (recovery.lines(), recovery.refuse_if_unresolved());
    if args.json {
        output::print_json(&RecoverDocument { schema: "truekill/recover/1", recovery })?;
    } else if lines.is_empty() && resolved.is_ok() {
        output::print("nothing to recover")?;
    } else {
        lines.iter().try_for_each(|line| output::print(printable(line)))?;
    }
    resolved?;
    Ok(Status::Ok)
}
