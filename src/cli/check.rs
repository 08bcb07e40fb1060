//! `truekill check`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use fs_err as fs;
use schemars::JsonSchema;
use serde::Serialize;

use super::checkout::{Checkout, MutantArgs, TreeArgs};
use super::list::Listed;
use super::{Status, output};
use crate::model::{FileEdit, counted};
use crate::mutant::{Named, Targets, select};
use crate::process::check_interrupt;
use crate::report::style::{BAD, GOOD, Lines, PLAIN};
use crate::workspace::{Workspace, refuse_dirty};

/// Apply and restore each named mutant, without running a suite. Exits 2 if one does not apply
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  truekill check\n  truekill check --refresh off-by-one")]
pub struct Args {
    /// The mutants to check [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// Offer a new anchor for each patch whose code has changed. No patch is overwritten
    #[arg(long)]
    refresh: bool,

    #[command(flatten)]
    mutants: MutantArgs,

    #[command(flatten)]
    tree: TreeArgs,

    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct CheckDocument {
    schema: &'static str,
    mutants: Vec<Row>,
}

#[derive(Serialize, JsonSchema)]
struct Row {
    #[serde(flatten)]
    mutant: Listed,
    applies: bool,
    /// With --refresh: the same change, anchored in the code as it is now.
    offer: Option<Offer>,
}

#[derive(Serialize, JsonSchema)]
struct Offer {
    patch: String,
    /// Where it is saved, outside the work tree.
    path: String,
}

pub fn run(args: Args) -> Result<Status> {
    let checkout = Checkout::here()?;
    let mut workspace = args.tree.lock.take(&checkout.repo)?;
    let checked = check_all(&args, &checkout, &mut workspace);
    workspace.close()?;
    let rows = checked?;
    let status = if rows.iter().all(|row| row.applies) { Status::Ok } else { Status::Finding };
    if args.json {
        output::print_json(&CheckDocument { schema: "truekill/check/1", mutants: rows })?;
    } else {
        output::print(render(&checkout, &rows, args.refresh))?;
    }
    Ok(status)
}

fn check_all(args: &Args, checkout: &Checkout, workspace: &mut Workspace) -> Result<Vec<Row>> {
    let mutants = select(&args.mutants.catalogue(checkout)?, &args.names)?;
    ensure!(!mutants.is_empty(), args.mutants.none_yet(checkout));
    // Work out every edit first, so that a refusal comes before any file is written.
    let mut shared = Targets::default();
    let delta = |mutant: &Named| Ok(checkout.edits_of(mutant)?.map(|e| shared.delta(e)));
    let deltas: Vec<_> = mutants.iter().map(delta).collect::<Result<_>>()?;
    let targets: Vec<PathBuf> = mutants.iter().flat_map(Named::targets).collect();
    if !args.tree.allow_dirty {
        refuse_dirty(&checkout.repo, &targets)?;
    }
    workspace.watch(&targets)?;
    let mut rows = Vec::new();
    for (mutant, delta) in mutants.iter().zip(deltas) {
        let edits = delta.map(|delta| delta.edits());
        let offer = match &edits {
            Ok(edits) => apply_and_restore(workspace, edits).map(|()| None)?,
            Err(_) if args.refresh => offer(checkout, mutant)?,
            Err(_) => None,
        };
        let mutant = Listed::named(mutant, edits.as_deref().map_err(ToString::to_string));
        rows.push(Row { mutant, applies: edits.is_ok(), offer });
    }
    Ok(rows)
}

fn apply_and_restore(workspace: &mut Workspace, edits: &[FileEdit]) -> Result<()> {
    let mut paths = Vec::new();
    for edits in [edits, &[]] {
        check_interrupt()?;
        workspace.put(edits)?;
        paths.extend(workspace.placed_paths());
        if let Some(why) = workspace.check_files(&paths, false)? {
            bail!(why);
        }
    }
    Ok(())
}

fn offer(checkout: &Checkout, mutant: &Named) -> Result<Option<Offer>> {
    let Some(patch) = mutant.refreshed(checkout.repo.root()) else { return Ok(None) };
    let path = checkout.repo.state_dir().join("offers").join(format!("{}.patch", mutant.name));
    fs::create_dir_all(path.parent().unwrap_or(&path))?;
    fs::write(&path, &patch)?;
    let patch = String::from_utf8_lossy(&patch).into_owned();
    Ok(Some(Offer { patch, path: path.display().to_string() }))
}

fn render(checkout: &Checkout, rows: &[Row], refresh: bool) -> String {
    let width = rows.iter().map(|row| row.mutant.name.chars().count()).max().unwrap_or(0);
    let mut lines = Lines::default();
    for Row { mutant, applies, offer } in rows {
        let (style, word) = if *applies { (PLAIN, "applies") } else { (BAD, "not-applied") };
        lines.add(style, format_args!("{:width$}  {word:11}  {}", mutant.name, mutant.place()));
        let mut said = mutant.not_applied.clone().unwrap_or_default();
        if let Some((offer, own)) = offer.as_ref().zip(mutant.path.as_ref()) {
            let diff = offer.patch.lines().skip_while(|line| !line.starts_with("--- "));
            said += "\nAnchored in the code as it is now, it would be:";
            said.extend(diff.flat_map(|line| ["\n  ", line]));
            let [from, to] = [&offer.path, own].map(|path| checkout.path_to_type(path.as_ref()));
            said += &format!("\nIf that is the same mutant: mv {from} {to}");
        } else if refresh && !applies {
            said +=
                "\nThere is no new anchor to offer. Write the mutant again with `truekill new`.";
        }
        said.lines().for_each(|line| lines.add(PLAIN, format_args!("    {line}")));
    }
    let applying = rows.iter().filter(|row| row.applies).count();
    if applying < rows.len() && !refresh {
        lines.add(PLAIN, "`truekill check --refresh` offers new anchors.");
    }
    let style = if applying == rows.len() { GOOD } else { BAD };
    let all = counted(rows.len(), "mutant");
    lines.add(style, format_args!("== check: {applying} of {all} applied and restored =="));
    lines.finish()
}
