//! `truekill completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Command, Status, output};

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  truekill completions bash > ~/.local/share/bash-completion/completions/truekill")]
pub struct Args {
    /// The shell to complete in
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: Args) -> Result<Status> {
    // Into memory first, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "truekill", &mut script);
    output::print_bytes(&script)?;
    Ok(Status::Ok)
}
