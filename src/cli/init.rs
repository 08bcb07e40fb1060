//! `truekill init`.

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Serialize;

use super::checkout::repo_here;
use super::{Status, output};
use crate::config::{FILE_NAME, detect_test_command, starter};
use crate::model::Refusal;
use crate::model::write_new;

/// Write a commented truekill.toml, with the test command that is detected
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  truekill init")]
pub struct Args {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct InitDocument {
    schema: &'static str,
    /// The config, from the root.
    path: &'static str,
    /// The test command, if one was detected.
    test: Option<String>,
}

pub fn run(args: Args) -> Result<Status> {
    let repo = repo_here()?;
    let detected = detect_test_command(repo.root());
    if !write_new(&repo.root().join(FILE_NAME), starter(detected.as_ref()).as_bytes())? {
        bail!(Refusal(format!("{FILE_NAME} already exists.\n  Edit it, or delete it first.")));
    }
    let test = detected.map(|detected| detected.command.to_string());
    if args.json {
        output::print_json(&InitDocument { schema: "truekill/init/1", path: FILE_NAME, test })?;
        return Ok(Status::Ok);
    }
    output::print(format_args!("wrote {FILE_NAME}"))?;
    match test {
        Some(test) => output::say(format_args!(
            "The test command is `{test}`.\nNext, `truekill rate` measures how often it fails, and \
             `truekill new` writes a mutant."
        )),
        None => output::say("No test command was detected. Set `test` in that file."),
    }
    Ok(Status::Ok)
}
