//! `truekill show`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::slice;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::checkout::{Checkout, MutantArgs};
use super::list::Listed;
use super::{Status, generated, output};
use crate::mutant::generated::looks_generated;
use crate::mutant::{select, unified_diff};
use crate::report::style::{BAD, BOLD, GOOD, Lines, PLAIN};

/// Print a mutant as a diff that `git apply` accepts
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill show off-by-one
  truekill show off-by-one | git apply    # leaves it in the tree, to debug it")]
pub struct Args {
    /// A named or a generated mutant, as `truekill list` calls it
    name: String,

    #[command(flatten)]
    mutants: MutantArgs,

    /// The manifest of a generated mutant's project, if that is not found from here
    #[arg(long, value_name = "FILE")]
    manifest_path: Option<PathBuf>,

    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ShowDocument {
    schema: &'static str,
    #[serde(flatten)]
    mutant: Listed,
    /// Empty when it does not apply.
    diff: String,
}

pub fn run(args: Args) -> Result<Status> {
    let checkout = Checkout::settled()?;
    let mutant = match select(&args.mutants.catalogue(&checkout)?, slice::from_ref(&args.name)) {
        Err(_) if looks_generated(&args.name) => {
            let (plan, id) = generated::find(&checkout, args.manifest_path.as_deref(), &args.name)?;
            return show(
                Listed::generated(&checkout, &plan, id),
                plan.diff(id).as_bytes(),
                args.json,
            );
        }
        named => named?.remove(0),
    };
    let edits = checkout.edits_of(&mutant)?;
    let listed = Listed::named(&mutant, edits.as_deref().map_err(ToString::to_string));
    show(listed, &unified_diff(&edits.unwrap_or_default()), args.json)
}

fn show(mutant: Listed, diff: &[u8], json: bool) -> Result<Status> {
    let status = if mutant.not_applied.is_some() { Status::NoVerdict } else { Status::Ok };
    if json {
        let diff = String::from_utf8_lossy(diff).into_owned();
        output::print_json(&ShowDocument { schema: "truekill/show/1", mutant, diff })?;
    } else if let Some(why) = &mutant.not_applied {
        output::say(format_args!("{} is not-applied: {why}", mutant.name));
    } else {
        print_diff(diff)?;
    }
    Ok(status)
}

/// Writes the exact bytes to a pipe or a file. For a terminal, adds colour and escapes control
/// characters.
fn print_diff(diff: &[u8]) -> Result<()> {
    if !io::stdout().is_terminal() {
        return output::print_bytes(diff);
    }
    let mut lines = Lines::default();
    for line in String::from_utf8_lossy(diff).lines() {
        let style = match line.as_bytes() {
            [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => BOLD,
            [b'-', ..] => BAD,
            [b'+', ..] => GOOD,
            _ => PLAIN,
        };
        lines.add(style, line);
    }
    output::print(lines.finish())
}
