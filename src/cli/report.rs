//! `truekill report`: render an archive, list the archives, or show each test's history.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use fs_err::File;

use super::checkout::repo_here;
use super::sink::{self, Sink, SinkArgs};
use super::{Status, archives, output};
use crate::archive::Archive;
use crate::report::listing::Listing;
use crate::report::{describe, github, html, json, junit, quote, sarif, stryker, terminal};
use crate::summary::Summary;
use crate::summary::history::History;

/// Render an archive. Nothing is run again
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  truekill report                      # the latest run, as it was printed
  truekill report -v                   # with every finding
  truekill report -o report.html       # one page that works offline
  truekill report --format markdown    # for a pull-request comment
  truekill report merged --gate        # exit as the run did
  truekill report --history            # each test's flake rate in all archives")]
pub struct Args {
    /// A directory, a name or id from --list, or latest~N [default: latest]
    ///
    /// --list and --history take several, and by default read every archive of the repository.
    #[arg(value_name = "ARCHIVE")]
    archives: Vec<PathBuf>,

    #[command(flatten)]
    sink: SinkArgs<Format>,

    /// List the archives, newest first
    #[arg(long, group = "mode")]
    list: bool,

    /// Show each test's flake rate across the archives
    #[arg(long, group = "mode")]
    history: bool,

    /// Exit as the run did: 2 for a finding, 3 for a missing verdict
    #[arg(long, group = "mode")]
    gate: bool,

    /// In a terminal, give every row, file and finding of a score, with the counts of each pass
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Text, as the run printed it
    Terminal,
    /// The document that the run prints with --json
    Json,
    /// Fits a pull-request comment
    #[value(alias = "md")]
    Markdown,
    /// One file that works offline
    Html,
    /// JUnit XML
    Junit,
    /// Stryker's mutation-testing-report-schema
    Stryker,
    /// SARIF 2.1.0
    Sarif,
    /// Annotations, and a job summary appended to $GITHUB_STEP_SUMMARY
    Github,
}

pub fn run(args: Args) -> Result<Status> {
    let (format, sink) = args.sink.resolve();
    let format = format.unwrap_or(Format::Terminal);
    if args.list || args.history {
        return survey(&args.archives, args.list, format, &sink);
    }
    if args.archives.len() > 1 {
        bail!("report renders one archive.\n  `merge` joins shards, and `compare` takes two runs.");
    }
    let archive = archives::find(args.archives.first().map(PathBuf::as_path))?;
    if args.archives.is_empty() && format != Format::Terminal {
        output::say(format_args!("archive: {}", archive.dir().display()));
    }
    let summary = Summary::read(&archive)?;
    render(&archive, &summary, format, args.verbose, &sink)?;
    Ok(if args.gate { summary.conclusion().into() } else { Status::Ok })
}

fn render(
    archive: &Archive,
    summary: &Summary,
    format: Format,
    verbose: bool,
    sink: &Sink,
) -> Result<()> {
    let markdown = || quote::marked(&describe(summary), archive.id());
    match format {
        Format::Terminal => sink.styled(&terminal::render(summary, verbose)),
        Format::Json => sink.json(&json::document(summary)),
        Format::Markdown => sink.text(&markdown()),
        Format::Html => sink.text(&html::render(summary)?),
        Format::Junit => sink.text(&junit::render(summary)?),
        Format::Stryker => sink.json(&stryker::report(summary)?),
        Format::Sarif => sink.json(&sarif::log(summary)?),
        Format::Github => {
            sink.text(&github::annotations(summary))?;
            add_to_job_summary(&markdown())
        }
    }
}

fn add_to_job_summary(markdown: &str) -> Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        output::say("note: no job summary was written, since GITHUB_STEP_SUMMARY is not set");
        return Ok(());
    };
    let mut file = File::options().append(true).create(true).open(path)?;
    Ok(writeln!(file, "\n{markdown}")?)
}

/// `--list`, or else `--history`.
fn survey(typed: &[PathBuf], list: bool, format: Format, sink: &Sink) -> Result<Status> {
    let format = match format {
        Format::Terminal => sink::Format::Terminal,
        Format::Json => sink::Format::Json,
        Format::Markdown => sink::Format::Markdown,
        Format::Html => sink::Format::Html,
        _ => bail!("--list and --history have the formats terminal, json, markdown and html"),
    };
    let dirs = if typed.is_empty() {
        archives::known(&repo_here()?)?
    } else {
        let dir = |typed: &PathBuf| Ok(archives::find(Some(typed))?.dir().to_owned());
        typed.iter().map(dir).collect::<Result<_>>()?
    };
    if list {
        let listing = Listing::read(&dirs);
        sink.document(format, &listing.describe(), &listing)?;
    } else {
        let history = History::read(&dirs);
        sink.document(format, &describe::history::describe(&history), &history)?;
    }
    Ok(Status::Ok)
}
