//! `truekill slice`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::checkout::repo_here;
use super::{Status, output};
use crate::slice::Slice;

const EXAMPLE: &str = "Example:
  truekill slice new limits
  truekill prove --slice limits
  truekill verify limits";

/// Keep the evidence of one unit of work under slices/
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    #[command(subcommand)]
    action: Action,

    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Start slices/NAME/ with PLAN.md, FINDINGS.md, logs/ and signoff/
    #[command(after_help = EXAMPLE)]
    New { name: String },
}

#[derive(Serialize, JsonSchema)]
pub struct SliceDocument {
    schema: &'static str,
    name: String,
    /// Its folder, from the root.
    path: String,
}

pub fn run(args: Args) -> Result<Status> {
    let Action::New { name } = args.action;
    let Slice { name, dir } = Slice::start(repo_here()?.root(), &name)?;
    let path = dir.display().to_string();
    if args.json {
        output::print_json(&SliceDocument { schema: "truekill/slice/1", name, path })?;
    } else {
        output::print(format_args!("started {path}"))?;
        output::say(format_args!(
            "Fill in its PLAN.md, then keep each run there with `--slice {name}`."
        ));
    }
    Ok(Status::Ok)
}
