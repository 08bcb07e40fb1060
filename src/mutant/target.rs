//! Finds the file that a mutant targets, and checks that the mutant may change it.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use fs_err as fs;

use super::Malformed;
use super::diff_syntax::{shared_tail, without_git_prefix};
use super::patch::FilePatch;
use crate::model::Refusal;

/// The file that a `---` and `+++` pair names, however the diff was made.
pub(super) fn of_patch(root: &Path, file: &FilePatch) -> Result<PathBuf, Malformed> {
    let (old, new) = (file.old.as_path(), file.new.as_path());
    let exists = |path: &Path| locate(root, path).is_ok();
    let by_git = old.starts_with("a") && new.starts_with("b");
    let is_backup = |copy: &Path, of: &Path| {
        copy.as_os_str().as_encoded_bytes().starts_with(of.as_os_str().as_encoded_bytes())
    };
    let readings = match shared_tail(old, new) {
        Some(tail) if by_git => vec![tail],
        Some(tail) => vec![tail, old, new],
        None if old == new => vec![old, without_git_prefix(old)],
        None => {
            let [old, new] =
                [old, new].map(|path| if by_git { without_git_prefix(path) } else { path });
            if is_backup(old, new) {
                vec![new]
            } else if is_backup(new, old) {
                vec![old]
            } else if exists(old) && exists(new) {
                let (old, new) = (old.display(), new.display());
                let message =
                    format!("`---` names {old} and `+++` names {new}. Name the target in both");
                return Err(Malformed { column: 5, ..Malformed::at(file.index, message) });
            } else {
                vec![old, new]
            }
        }
    };
    let from_windows = |path: &Path| PathBuf::from(path.to_string_lossy().replace('\\', "/"));
    let found = readings.iter().find_map(|path| locate(root, path).ok()).or_else(|| {
        readings
            .iter()
            .find_map(|path| locate(root, without_git_prefix(&from_windows(path))).ok())
            .filter(|_| old.to_string_lossy().contains('\\'))
    });
    Ok(found.unwrap_or_else(|| readings[0].to_owned()))
}

/// The real file's path from the root, so that a link and its file count as one target.
pub(super) fn locate(root: &Path, path: &Path) -> Result<PathBuf> {
    let refuse = |why: &str| Refusal(format!("the target {} {why}", path.display()));
    let outside = || refuse("is outside the work tree. A mutant may only change files inside it.");
    let in_git = |path: &Path| path.iter().any(|part| part.eq_ignore_ascii_case(".git"));
    let inside_git = || refuse("is inside .git. A mutant may only change the work tree.");
    if path.is_relative() && in_git(path) {
        return Err(inside_git().into());
    }
    let root = fs::canonicalize(root)?;
    let real = match root.join(path).canonicalize() {
        Ok(real) => real,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            let climbs = path.components().any(|part| part == Component::ParentDir);
            return Err(if climbs || !root.join(path).starts_with(&root) {
                outside().into()
            } else {
                refuse("does not exist. If it has moved, change its path in the mutant.").into()
            });
        }
        Err(error) => return Err(refuse(&format!("cannot be reached: {error}.")).into()),
    };
    let relative = real.strip_prefix(&root).map_err(|_| outside())?;
    if in_git(relative) {
        return Err(inside_git().into());
    }
    if !real.is_file() {
        return Err(refuse("is not a file.").into());
    }
    Ok(relative.to_owned())
}

/// A target's real path from the root, and its bytes. Refuses one that a mutant may not change.
pub fn read_target(root: &Path, path: &Path) -> Result<(PathBuf, Vec<u8>)> {
    let path = locate(root, path)?;
    let shown = path.display();
    let bytes = fs::read(root.join(&path))?;
    // Like git, take a file for binary if it has a NUL in its first 8000 bytes.
    if bytes[..bytes.len().min(8000)].contains(&0) {
        let why = format!("the target {shown} is binary, or UTF-16. A mutant changes text files.");
        return Err(Refusal(why).into());
    }
    Ok((path, bytes))
}
