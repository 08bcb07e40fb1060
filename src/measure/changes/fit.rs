//! Checks that a diff given by the user fits the tree. Unchecked, a diff that does not fit would
//! select no mutant, and the gate would pass.

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::read;
use crate::model::{Refusal, some_of};
use crate::mutant::{ChangedFile, place};
use crate::repo::Repo;

/// How the diff's paths become paths from the root: `from` is cut off, and `to` put in its place.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Root {
    from: PathBuf,
    to: PathBuf,
}

/// The files with their paths from the root, and their hunks where they stand now. `here` is the
/// current folder, from the root.
pub fn fit(repo: &Repo, here: &Path, files: &[ChangedFile]) -> Result<Vec<ChangedFile>> {
    let misfit = |why: String| {
        Refusal(format!(
            "the diff does not fit this tree: {why}.\n  Give the diff that leads up to the files \
             as they are now, or use --since."
        ))
    };
    let mut seen = HashSet::new();
    if let Some(path) = files.iter().flat_map(|file| &file.new).find(|path| !seen.insert(*path)) {
        bail!(misfit(format!("it changes {} twice, as a series of patches does", path.display())));
    }
    let mut fault = match Root::default().fit(repo, files) {
        Ok(fitted) => return Ok(fitted),
        Err(fault) => fault,
    };
    if let Ok(fitted) = (Root { to: here.into(), ..Root::default() }).fit(repo, files) {
        return Ok(fitted);
    }
    let is_at_root = files.iter().flat_map(|it| &it.new).any(|it| repo.root().join(it).exists());
    let roots = other_roots(repo, files)?;
    let mut fitting = Vec::new();
    for root in &roots {
        match root.fit(repo, files) {
            Ok(fitted) => fitting.push((root, fitted)),
            Err(better) if roots.len() == 1 && !is_at_root => fault = better,
            Err(_) => {}
        }
    }
    let folders: Vec<_> = fitting.iter().map(|(root, _)| root.to.display().to_string()).collect();
    match fitting.pop() {
        Some((_, fitted)) if fitting.is_empty() => Ok(fitted),
        Some(_) => bail!(misfit(format!("its paths may start in any of {}", some_of(&folders)))),
        None => bail!(misfit(format!("{fault:#}"))),
    }
}

/// The folders above and below the root from which the diff's first remaining file is in the tree.
fn other_roots(repo: &Repo, files: &[ChangedFile]) -> Result<BTreeSet<Root>> {
    let Some(path) = files.iter().find_map(|file| file.new.as_ref()) else {
        return Ok(BTreeSet::new());
    };
    let root = |file: &PathBuf| {
        let shared = path.iter().rev().zip(file.iter().rev()).take_while(|(a, b)| a == b).count();
        let head = |path: &Path| Some(path.ancestors().nth(shared)?.to_owned());
        let root = Root { from: head(path)?, to: head(file)? };
        (root.from.as_os_str().is_empty() || root.to.as_os_str().is_empty()).then_some(root)
    };
    Ok(repo.files()?.0.iter().filter_map(root).collect())
}

impl Root {
    fn fit(&self, repo: &Repo, files: &[ChangedFile]) -> Result<Vec<ChangedFile>> {
        let mut files = files.to_vec();
        for path in files.iter_mut().flat_map(|file| file.old.iter_mut().chain(&mut file.new)) {
            let is_inside =
                |tail: &&Path| tail.components().all(|it| matches!(it, Component::Normal(_)));
            let tail = path.strip_prefix(&self.from).ok().filter(is_inside);
            let outside = || format!("{} lies outside the repository", path.display());
            *path = self.to.join(tail.with_context(outside)?);
        }
        for file in &mut files {
            place_in(repo, file)?;
        }
        let remaining: HashSet<_> = files.iter().flat_map(|file| &file.new).collect();
        for gone in files.iter().flat_map(|file| &file.old).filter(|it| !remaining.contains(it)) {
            let shown = gone.display();
            // `diff a.orig a` names a backup as the old side.
            let is_backup =
                |file: &ChangedFile| file.old.as_ref() == Some(gone) && file.new.is_some();
            ensure!(
                read(repo, gone).is_none() || files.iter().any(is_backup),
                "it deletes {shown}, which is still there"
            );
            // With no remaining file to check, a diff of only deletions would fit under any root.
            ensure!(
                !remaining.is_empty() || repo.may_have_had(gone)?,
                "it deletes {shown}, which this repository never had"
            );
        }
        Ok(files)
    }
}

fn place_in(repo: &Repo, file: &mut ChangedFile) -> Result<()> {
    let Some(path) = &file.new else { return Ok(()) };
    let Some(text) = read(repo, path) else {
        // A submodule has no text, and `diff -N` writes a deleted file as an emptied one.
        if !repo.root().join(path).is_dir() {
            ensure!(file.is_emptied(), "there is no {}", path.display());
            file.new = None;
        }
        return Ok(());
    };
    let mut hunks = file.hunks.clone();
    match place(&mut hunks, &text) {
        Ok(()) => file.hunks = hunks,
        // The file matches the blob id in the diff, so the diff's line numbers are right.
        Err(_) if file.blobs.as_ref().is_some_and(|(_, new)| repo.has_blob_id(path, new)) => {}
        Err(why) => bail!("in {}, {why}", path.display()),
    }
    Ok(())
}
