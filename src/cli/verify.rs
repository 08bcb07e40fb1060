//! `truekill verify`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Serialize;

use super::checkout::repo_here;
use super::{Status, archives, output};
use crate::archive::{has_lost_events, is_archive};
use crate::model::counted;
use crate::report::style::{BAD, GOOD, Lines, PLAIN};
use crate::slice::{Checked, Slice, check, check_archive};

const LIMITS: &str =
    "A hash chain catches accidents. It is not a signature: anyone can write a new chain.";

/// Check that an archive is as it was written, or that a slice holds to its evidence
///
/// Exits 2 if an archive was edited, was cut short or lost a log. In a slice, every cited log and
/// script must also be in the repository, and every quoted table must equal its archive. The hash
/// chain catches accidents; it is not a signature.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill verify limits
  truekill verify slices/limits/logs/20260131-093000-score")]
pub struct Args {
    /// Archives or slices [default: the latest archive, and every slice]
    #[arg(value_name = "ARCHIVE|SLICE")]
    subjects: Vec<PathBuf>,

    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct VerifyDocument {
    schema: &'static str,
    /// True when nothing has a fault.
    verified: bool,
    checked: Vec<Checked>,
}

pub fn run(args: Args) -> Result<Status> {
    let checked = match &args.subjects[..] {
        [] => check_latest_and_slices()?,
        typed => typed.iter().map(|typed| check_typed(typed)).collect::<Result<_>>()?,
    };
    let verified = checked.iter().all(|each| each.faults.is_empty());
    if args.json {
        output::print_json(&VerifyDocument { schema: "truekill/verify/1", verified, checked })?;
    } else {
        output::print(render(&checked))?;
    }
    Ok(if verified { Status::Ok } else { Status::Finding })
}

fn check_latest_and_slices() -> Result<Vec<Checked>> {
    let repo = repo_here()?;
    let mut checked = Vec::new();
    if let Some(latest) =
        archives::known(&repo)?.first().filter(|dir| !dir.starts_with(repo.root().join("slices")))
    {
        checked.push(check_archive(latest)?);
    }
    for slice in Slice::all(repo.root())? {
        checked.push(check(&repo, &slice)?);
    }
    ensure!(!checked.is_empty(), "there is no archive or slice to verify yet");
    Ok(checked)
}

fn check_typed(typed: &Path) -> Result<Checked> {
    let repo = repo_here().ok().filter(|_| !is_archive(typed));
    let slice = repo.as_ref().map(|repo| (repo, Slice::meant_by(repo.root(), typed)));
    match (slice, archives::locate(Some(typed))) {
        (Some((repo, Ok(slice))), _) => check(repo, &slice),
        (_, Ok(dir)) if is_archive(&dir) || has_lost_events(&dir) => check_archive(&dir),
        (Some((_, Err(no_slice))), Ok(_)) if typed.components().count() == 1 => {
            Err(no_slice.context(format!("{} is no archive", typed.display())))
        }
        (_, located) => check_archive(&located?),
    }
}

fn render(checked: &[Checked]) -> String {
    let mut lines = Lines::default();
    for each in checked {
        for fault in &each.faults {
            let mut said = fault.lines();
            lines.add(BAD, format_args!("FAIL: {}", said.next().unwrap_or_default()));
            said.for_each(|line| lines.add(PLAIN, line));
        }
        let (style, mut result) = match each.faults.len() {
            0 => (GOOD, "verified".to_owned()),
            faults => (BAD, counted(faults, "fault")),
        };
        if each.is_slice {
            let counts =
                [(each.archives, "archive"), (each.citations, "citation"), (each.quotes, "quote")];
            result +=
                &format!(" ({})", counts.map(|(count, noun)| counted(count, noun)).join(", "));
        }
        lines.add(style, format_args!("== verify {}: {result} ==", each.path));
    }
    lines.add(PLAIN, LIMITS);
    lines.finish()
}
