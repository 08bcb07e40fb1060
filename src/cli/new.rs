//! `truekill new`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::Serialize;

use super::checkout::{Checkout, LockArgs, MutantArgs};
use super::list::Listed;
use super::{Status, generated, output};
use crate::model::write_new;
use crate::model::{Expectation, FileEdit, Refusal, printable};
use crate::mutant::{Header, Named, compose, new_patch_path, read_target, replace_once};
use crate::repo::Staged;
use crate::workspace::Workspace;

/// Write a named mutant: from a text to replace, an edit that you have not committed, or a
/// generated mutant
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill new off-by-one src/limit.rs --find 'size > MAX' --replace 'size >= MAX'
  truekill new no-retry --file src/client.rs    # saves your edit of it, then reverts the edit
  truekill new empty-list --from parse-boundary-3fa2c1d0")]
pub struct Args {
    /// The mutant is written to mutants/NAME.patch
    name: String,

    /// The target
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,

    /// The text to replace. It must occur once in FILE
    #[arg(long, value_name = "TEXT", requires = "replace", allow_hyphen_values = true)]
    find: Option<String>,

    /// What replaces it. May be empty
    #[arg(long, value_name = "TEXT", requires = "find", allow_hyphen_values = true)]
    replace: Option<String>,

    /// Of several occurrences, take the one that begins on this line
    #[arg(long, value_name = "N", requires = "find")]
    line: Option<u32>,

    /// Take the uncommitted edit of this file, and revert it once it is saved (repeatable)
    #[arg(long = "file", value_name = "FILE", num_args = 1..)]
    files: Vec<PathBuf>,

    /// Keep this generated mutant as a named one
    #[arg(long, value_name = "GENERATED", conflicts_with_all = ["file", "files", "find"])]
    from: Option<String>,

    /// The manifest of a generated mutant's project, if that is not found from here
    #[arg(long, value_name = "FILE", requires = "from")]
    manifest_path: Option<PathBuf>,

    /// killed, or survived for a known survivor
    #[arg(long, value_name = "VERDICT", default_value = "killed")]
    #[arg(value_parser = Header::expectation)]
    expect: Expectation,

    /// What the mutant stands for, or why it survives
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,

    /// A test to try first (repeatable)
    #[arg(long, value_name = "TEST")]
    killed_by: Vec<String>,

    #[command(flatten)]
    mutants: MutantArgs,

    #[command(flatten)]
    lock: LockArgs,

    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct NewDocument {
    schema: &'static str,
    #[serde(flatten)]
    mutant: Listed,
    /// The files whose edit went into the mutant and was reverted.
    reverted: Vec<String>,
}

pub fn run(args: Args) -> Result<Status> {
    let checkout = Checkout::here()?;
    // Take the lock first, or another run's mutant could be mistaken for the user's edit.
    let mut workspace = args.lock.take(&checkout.repo)?;
    let written = write(&args, &checkout, &mut workspace);
    workspace.close()?;
    let document = written?;
    if args.json {
        return output::print_json(&document).map(|()| Status::Ok);
    }
    let NewDocument { mutant, reverted, .. } = &document;
    let path = mutant.path.as_deref().unwrap_or_default();
    output::print(printable(&format!("wrote {path}, which changes {}", mutant.place())))?;
    for file in reverted {
        output::print(printable(&format!("reverted {file}")))?;
    }
    output::say(format_args!("`truekill score {}` judges it.", shell_words::quote(&mutant.name)));
    Ok(Status::Ok)
}

fn write(args: &Args, checkout: &Checkout, workspace: &mut Workspace) -> Result<NewDocument> {
    let root = checkout.repo.root();
    let (name, path) = new_patch_path(root, &args.mutants.dir(checkout), &args.name)?;
    let mut targets = Vec::new();
    for typed in args.file.iter().chain(&args.files) {
        let target = read_target(root, &checkout.path_from_root(typed))?;
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    let edits = match args.find.as_ref().zip(args.replace.as_ref()) {
        Some((find, replace)) => {
            ensure!(targets.len() == 1, "--find needs one file: truekill new NAME FILE --find …");
            vec![replace_once(targets.remove(0), find, replace, args.line)?]
        }
        None if let Some(from) = &args.from => {
            let (plan, id) = generated::find(checkout, args.manifest_path.as_deref(), from)?;
            vec![plan.edit(id)]
        }
        None if targets.is_empty() => bail!(what_to_name(checkout, &args.name)?),
        None => targets.into_iter().map(|to| uncommitted(checkout, to)).collect::<Result<_>>()?,
    };

    let (why, killed_by) = (args.why.clone(), args.killed_by.clone());
    let header = Header { expected: Some(args.expect), why, killed_by, target: None };
    let patch = compose(&header, &edits)?;
    let mutant = Named::patch(root, name, path.clone(), &patch)?;
    if !write_new(&root.join(&path), &patch)? {
        bail!(Refusal(format!("{} already exists.\n  Choose another name.", path.display())));
    }
    let mut reverted = Vec::new();
    if args.find.is_none() && args.from.is_none() {
        revert(checkout, workspace, &edits)
            .with_context(|| format!("wrote {}, but cannot revert the edit", path.display()))?;
        reverted.extend(edits.iter().map(|edit| edit.path.display().to_string()));
    }
    let mutant = Listed::named(&mutant, Ok(&edits));
    Ok(NewDocument { schema: "truekill/new/1", mutant, reverted })
}

/// The edit from HEAD's bytes of a target to its working bytes.
fn uncommitted(checkout: &Checkout, (path, mutated): (PathBuf, Vec<u8>)) -> Result<FileEdit> {
    let shown = path.display();
    let Some(committed) = checkout.repo.committed(&path)? else {
        bail!("{shown} is not committed, so there is nothing to compare it with. Commit it first");
    };
    ensure!(
        !committed.contains(&mutated),
        "{shown} has no uncommitted edit. Edit it first, or give --find and --replace"
    );
    if checkout.repo.staged(&path)? == Staged::SomethingElse {
        bail!(Refusal(format!(
            "{shown} has staged changes, and others on top of them.\n  Commit what is to stay, \
             or unstage it to make all of it the mutant."
        )));
    }
    // With a line-ending rule, the unedited file may have had either its checked-out or its stored
    // endings.
    let [checked_out, stored] = committed.map(|pristine| FileEdit {
        path: path.clone(),
        pristine,
        mutated: mutated.clone(),
    });
    let fits = compose(&Header::default(), std::slice::from_ref(&checked_out)).is_ok();
    Ok(if fits { checked_out } else { stored })
}

fn revert(checkout: &Checkout, workspace: &mut Workspace, edits: &[FileEdit]) -> Result<()> {
    // Unstage first. If it stayed in the index alone, the mutant would slip into the next commit.
    for edit in edits {
        if checkout.repo.staged(&edit.path)? == Staged::TheWorkingFile {
            checkout.repo.unstage(&edit.path)?;
        }
    }
    workspace.revert(edits)
}

/// The error that asks which files to use. They are never guessed, because their edits get
/// reverted.
fn what_to_name(checkout: &Checkout, name: &str) -> Result<String> {
    let dirty = checkout.repo.dirty()?;
    let is_edited = |path: &&PathBuf| matches!(checkout.repo.committed(path), Ok(Some(_)));
    let flag = |path: &Path| format!(" --file {}", checkout.path_to_type(path));
    let flags: String = dirty.iter().take(200).filter(is_edited).map(|path| flag(path)).collect();
    let flags = if flags.is_empty() { " --file FILE" } else { &flags };
    Ok(format!(
        "say what the mutant changes: a text, or files whose edit is to be saved and reverted.\n  \
         truekill new {name} FILE --find TEXT --replace TEXT\n  truekill new {name}{flags}"
    ))
}
