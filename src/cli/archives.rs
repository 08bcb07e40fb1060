//! Finding the archives that a command line means.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::checkout::repo_here;
use crate::archive::{self, Archive, is_archive};
use crate::repo::Repo;

/// The archives in the git dir and in the slices, newest first.
pub fn known(repo: &Repo) -> Result<Vec<PathBuf>> {
    let mut all = archive::list(&repo.runs_dir())?;
    for slice in repo.root().join("slices").read_dir().into_iter().flatten().flatten() {
        let logs = slice.path().join("logs");
        if logs.is_dir() {
            all.extend(archive::list(&logs)?);
        }
    }
    archive::newest_first(&mut all);
    Ok(all)
}

/// Takes a path; a known archive's name or id; `latest`, the default; or `latest~N`.
pub fn find(typed: Option<&Path>) -> Result<Archive> {
    Archive::open(&locate(typed)?)
}

/// The directory that `find` would open, for a caller that must also handle a damaged archive.
pub fn locate(typed: Option<&Path>) -> Result<PathBuf> {
    let typed = typed.unwrap_or(Path::new("latest"));
    let text = typed.to_string_lossy();
    let back = match text.strip_prefix("latest") {
        Some("") => Some(0),
        rest => rest.and_then(|rest| rest.strip_prefix('~')?.parse::<usize>().ok()),
    };
    if is_archive(typed) || (typed.exists() && back.is_none()) {
        return Ok(typed.to_owned());
    }
    let repo = match repo_here() {
        Err(_) if back.is_none() => return Ok(typed.to_owned()),
        repo => repo.context("outside a repository, name an archive's directory")?,
    };
    let known = known(&repo)?;
    let dir = match back.map(|back| known.get(back)) {
        Some(Some(dir)) => dir.clone(),
        Some(None) if known.is_empty() => bail!(
            "this repository has no archive yet.\n  Run `truekill score` or `truekill rate`, or \
             name the directory that was given to --out."
        ),
        Some(None) => bail!("there is no {text}: the oldest archive is latest~{}", known.len() - 1),
        None if is_archive(&repo.root().join(typed)) => repo.root().join(typed),
        None => {
            let has_id = |dir: &&PathBuf| Archive::open(dir).is_ok_and(|found| found.id() == text);
            let named = known.iter().find(|dir| dir.file_name() == Some(typed.as_os_str()));
            named.or_else(|| known.iter().find(has_id)).map_or(typed, |dir| dir).to_owned()
        }
    };
    Ok(dir)
}
