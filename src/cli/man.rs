//! `truekill man`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;
use fs_err as fs;

use super::{Command, Status, output};

/// Print the man page, or write one for each command
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill man | man -l -
  truekill man --out ~/.local/share/man/man1")]
pub struct Args {
    /// Write truekill.1, truekill-score.1 and the rest to this directory
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Status> {
    let command = Command::command().disable_help_subcommand(true);
    if let Some(dir) = args.out {
        fs::create_dir_all(&dir)?;
        clap_mangen::generate_to(command, &dir)
            .with_context(|| format!("cannot write the man pages to {}", dir.display()))?;
        output::say(format_args!("wrote the man pages to {}", dir.display()));
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        output::print_bytes(&page)?;
    }
    Ok(Status::Ok)
}
