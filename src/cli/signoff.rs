//! `truekill signoff`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::checkout::repo_here;
use super::{Status, output};
use crate::model::counted;
use crate::report::style::{BAD, DOUBT, GOOD, Lines, PLAIN};
use crate::slice::signoff::{self, Review, Standing};
use crate::slice::{Decision, Record, Slice};

const MOST_CHANGES_SHOWN: usize = 40;

/// Bind a review of a slice to the tree that was reviewed, or check that it still holds
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill signoff record limits 1 tests approve 'Reran the survivor under load'
  truekill signoff verify limits")]
pub struct Args {
    #[command(subcommand)]
    action: Action,

    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Write slices/SLICE/signoff/roundN.LANE.signoff. Needs a clean tree, and never overwrites
    #[command(after_help = "Example:\n  truekill signoff record limits 1 tests approve")]
    Record {
        slice: String,
        /// The round of review, from 1
        #[arg(value_parser = Record::round)]
        round: u32,
        /// Who or what reviewed, such as tests or security
        #[arg(value_parser = Record::lane)]
        lane: String,
        /// approve or changes-required
        verdict: Decision,
        note: Option<String>,
    },
    /// Exit 0 only if every record of the highest round approves today's tree
    #[command(after_help = "Example:\n  truekill signoff verify limits")]
    Verify { slice: String },
}

#[derive(Serialize, JsonSchema)]
pub struct RecordDocument {
    schema: &'static str,
    /// The record's file, from the root.
    path: String,
    #[serde(flatten)]
    record: Record,
}

#[derive(Serialize, JsonSchema)]
pub struct VerifyDocument<'a> {
    schema: &'static str,
    #[serde(flatten)]
    standing: &'a Standing,
}

pub fn run(args: Args) -> Result<Status> {
    let repo = repo_here()?;
    match args.action {
        Action::Record { slice, round, lane, verdict, note } => {
            let review = Review { round, lane, verdict, note: note.unwrap_or_default() };
            let slice = Slice::open(repo.root(), &slice)?;
            let (record, path) = signoff::record(&repo, &slice, review)?;
            let path = path.display().to_string();
            if args.json {
                output::print_json(&RecordDocument { schema: "truekill/signoff/1", path, record })?;
            } else {
                let tree = record.review_tree;
                output::print(format_args!("wrote {path}: {verdict}, review tree {tree}"))?;
            }
            Ok(Status::Ok)
        }
        Action::Verify { slice } => {
            let standing = &signoff::standing(&repo, &Slice::open(repo.root(), &slice)?)?;
            if args.json {
                let schema = "truekill/signoff-verify/1";
                output::print_json(&VerifyDocument { schema, standing })?;
            } else {
                output::print(render(standing))?;
            }
            Ok(if standing.signed_off { Status::Ok } else { Status::Finding })
        }
    }
}

fn render(standing: &Standing) -> String {
    let mut lines = Lines::default();
    let width = standing.records.iter().map(|record| record.lane.len()).max().unwrap_or(0);
    for Record { round, lane, verdict, commit, time, note, .. } in &standing.records {
        let row = format!("round {round}  {lane:width$}  {verdict}  {commit:.12}  {time}");
        lines.add(PLAIN, row);
        note.lines().for_each(|line| lines.add(PLAIN, format_args!("    {line}")));
    }
    for stale in &standing.stale {
        let (lanes, commit) = (stale.lanes.join(", "), &stale.commit);
        lines.add(
            BAD,
            format_args!("STALE: the tree has moved since {lanes} reviewed {commit:.12}"),
        );
        let Some(changed) = &stale.changed else {
            lines.add(PLAIN, "  This clone lacks that commit. Fetch it to see what changed.");
            continue;
        };
        for change in changed.iter().take(MOST_CHANGES_SHOWN) {
            lines.add(PLAIN, format_args!("  {change}"));
        }
        if changed.len() > MOST_CHANGES_SHOWN {
            let more = counted(changed.len() - MOST_CHANGES_SHOWN, "other file");
            lines.add(PLAIN, format_args!("  and {more}"));
        }
    }
    standing.faults.iter().for_each(|fault| lines.add(BAD, format_args!("FAIL: {fault}")));
    standing.notes.iter().for_each(|note| lines.add(DOUBT, format_args!("note: {note}")));
    let Standing { slice, review_tree, .. } = standing;
    match standing.round.filter(|_| standing.signed_off) {
        Some(round) => lines.add(
            GOOD,
            format_args!("== signoff {slice}: round {round} approves tree {review_tree:.12} =="),
        ),
        None => lines.add(BAD, format_args!("== signoff {slice}: not signed off ==")),
    }
    lines.finish()
}
