//! Records a review together with the id of the reviewed tree, and checks whether a slice's reviews
//! match the current tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use jiff::{Timestamp, Unit};
use schemars::JsonSchema;
use serde::Serialize;

use super::folder::{SIGNOFF, SLICES, names_in};
use super::{Decision, Record, Slice};
use crate::model::text_file::read_limited;
use crate::model::{Refusal, some_of, write_new};
use crate::repo::Repo;

const LIMIT_MIB: u64 = 1;

/// What a reviewer has to say.
pub struct Review {
    pub round: u32,
    pub lane: String,
    pub verdict: Decision,
    pub note: String,
}

/// The current state of a slice's sign-offs.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Standing {
    pub slice: String,
    pub signed_off: bool,
    /// The id of the current tree, without the sign-offs.
    pub review_tree: String,
    /// The highest round that has a record.
    pub round: Option<u32>,
    /// The records of that round.
    pub records: Vec<Record>,
    pub stale: Vec<Stale>,
    /// Why the slice is not signed off, apart from staleness.
    pub faults: Vec<String>,
    /// What the sign-offs do not cover.
    pub notes: Vec<String>,
}

/// Reviews of one commit whose review tree differs from the current one.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Stale {
    pub lanes: Vec<String>,
    pub commit: String,
    /// Lines such as `M src/lib.rs`. Null when this clone lacks the commit.
    pub changed: Option<Vec<String>>,
}

/// Writes the record, and returns it with its path from the root.
pub fn record(repo: &Repo, slice: &Slice, review: Review) -> Result<(Record, PathBuf)> {
    let commit = repo.head()?.commit;
    let dirty: Vec<PathBuf> = repo.dirty()?.into_iter().filter(|path| is_reviewed(path)).collect();
    if !dirty.is_empty() {
        bail!(Refusal(format!(
            "a sign-off names a commit, so it needs a clean tree. Not committed: {}.\n  \
             Commit or stash the changes first.",
            listed(&dirty)
        )));
    }
    if !is_folder(&repo.root().join(slice.signoffs())) {
        bail!(Refusal(format!("{}.\n  Remove it.", not_a_folder(slice))));
    }
    let Review { round, lane, verdict, note } = review;
    let record = Record {
        slice: slice.name.clone(),
        round,
        lane,
        verdict,
        review_tree: review_tree(repo, &commit)?,
        commit,
        time: Timestamp::now().round(Unit::Second)?,
        note: note.trim().to_owned(),
    };
    let path = slice.signoffs().join(record.file_name());
    // A lane that differs only in case would be the same file in a checkout on macOS.
    let names = names_in(&repo.root().join(slice.signoffs()))?;
    if names.iter().any(|name| name.eq_ignore_ascii_case(&record.file_name()))
        || repo.committed(&path)?.is_some()
        || !write_new(&repo.root().join(&path), record.to_string().as_bytes())?
    {
        bail!(Refusal(format!(
            "{} is already recorded, and a sign-off is never overwritten.\n  Record the new \
             review in a later round.",
            path.display()
        )));
    }
    Ok((record, path))
}

pub fn standing(repo: &Repo, slice: &Slice) -> Result<Standing> {
    let head = repo.head()?.commit;
    let today = review_tree(repo, &head)?;
    let (all, mut faults) = records(repo.root(), slice)?;
    let round = all.iter().map(|record| record.round).max();
    let (records, earlier): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|record| Some(record.round) == round);
    if records.is_empty() {
        faults.push("there is no sign-off. `truekill signoff record` writes one".into());
    }

    let mut stale: Vec<Stale> = Vec::new();
    for record in &records {
        let Record { lane, commit, .. } = record;
        if record.verdict == Decision::ChangesRequired {
            faults.push(format!("{lane} requires changes"));
        }
        // After a squash, a rebase or a shallow clone the commit may be missing. The review is
        // still tied to its tree's id.
        let present = repo.resolve(commit).is_ok();
        if present && review_tree(repo, commit)? != record.review_tree {
            let file = record.file_name();
            faults.push(format!("{file} was edited: its review tree is not that of its commit"));
        } else if let Some(same) = stale.iter_mut().find(|stale| stale.commit == *commit) {
            same.lanes.push(lane.clone());
        } else if record.review_tree != today {
            let changed = present.then(|| changes(repo, commit, &head)).transpose()?;
            stale.push(Stale { lanes: vec![lane.clone()], commit: commit.clone(), changed });
        }
    }

    let dirty = repo.dirty()?;
    for path in dirty.iter().filter(|path| path.starts_with(slice.signoffs())) {
        if repo.committed(path)?.is_some() {
            faults.push(format!("{} was changed or deleted after its commit", path.display()));
        }
    }
    let notes = uncovered(&records, &earlier, dirty);
    let (slice, signed_off) = (slice.name.clone(), faults.is_empty() && stale.is_empty());
    Ok(Standing { slice, signed_off, review_tree: today, round, records, stale, faults, notes })
}

fn uncovered(records: &[Record], earlier: &[Record], mut dirty: Vec<PathBuf>) -> Vec<String> {
    let absent = earlier.iter().filter(|old| records.iter().all(|new| new.lane != old.lane));
    let absent: BTreeSet<&str> = absent.map(|record| record.lane.as_str()).collect();
    let mut notes: Vec<String> =
        absent.iter().map(|lane| format!("{lane} reviewed an earlier round only")).collect();
    dirty.retain(|path| is_reviewed(path));
    if !dirty.is_empty() {
        notes.push(format!("no sign-off covers what is not committed: {}", listed(&dirty)));
    }
    notes
}

/// The valid records, and a fault for every other file in the folder.
fn records(root: &Path, slice: &Slice) -> Result<(Vec<Record>, Vec<String>)> {
    let dir = root.join(slice.signoffs());
    if !is_folder(&dir) {
        return Ok((Vec::new(), vec![not_a_folder(slice)]));
    }
    let (mut records, mut faults) = (Vec::new(), Vec::new());
    for name in names_in(&dir)? {
        match read(&dir, &name, slice) {
            Ok(record) => records.push(record),
            Err(error) => faults.push(format!("{}/{error:#}", slice.signoffs().display())),
        }
    }
    Ok((records, faults))
}

/// Errors begin with `name`.
fn read(dir: &Path, name: &str, slice: &Slice) -> Result<Record> {
    let path = dir.join(name);
    ensure!(!path.is_symlink(), "{name} is a symlink, and a sign-off must be a file");
    ensure!(
        name.starts_with("round") && name.ends_with(".signoff") && path.is_file(),
        "{name} is a stray file: only roundN.LANE.signoff belongs there"
    );
    let record = read_limited(&path, Path::new("it"), LIMIT_MIB)
        .and_then(|bytes| Record::parse(&bytes))
        .map_err(|error| error.context(format!("{name} is malformed")))?;
    ensure!(
        record.file_name() == name && record.slice == slice.name,
        "{name} was copied or renamed: it is the record {} of the slice {}",
        record.file_name(),
        record.slice
    );
    Ok(record)
}

fn review_tree(repo: &Repo, commit: &str) -> Result<String> {
    repo.tree_without(commit, &[SLICES, "*", SIGNOFF])
}

/// Whether a file is part of the review tree.
fn is_reviewed(path: &Path) -> bool {
    let parts: Vec<_> = path.iter().collect();
    !matches!(parts[..], [slices, _, signoff, _, ..] if slices == SLICES && signoff == SIGNOFF)
}

fn changes(repo: &Repo, old: &str, new: &str) -> Result<Vec<String>> {
    let changes = repo.changes_between(old, new)?.into_iter().filter(|(_, path)| is_reviewed(path));
    Ok(changes.map(|(how, path)| format!("{how} {}", path.display())).collect())
}

/// Whether the path is a folder and no symlink, or does not exist yet.
fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().ok().is_none_or(|found| found.is_dir())
}

fn not_a_folder(slice: &Slice) -> String {
    format!("{} is a symlink or a file, and must be a folder", slice.signoffs().display())
}

fn listed(paths: &[PathBuf]) -> String {
    some_of(&Vec::from_iter(paths.iter().map(|path| path.display().to_string())))
}
