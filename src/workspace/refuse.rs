//! Targets that truekill declines to mutate.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::Access;

use crate::model::Refusal;
use crate::repo::Repo;

/// Call it with the lock held: until then a target may hold another run's mutant.
pub fn refuse_dirty(repo: &Repo, targets: &[PathBuf]) -> Result<()> {
    let dirty = repo.dirty_among(targets)?;
    let names: Vec<_> = dirty.iter().map(|path| path.display().to_string()).collect();
    let message = match &names[..] {
        [] => return Ok(()),
        [name] => format!(
            "{name} has uncommitted changes, so it may hold a leftover mutant.\n  \
             Commit or stash it, or pass --allow-dirty to score it as it is."
        ),
        names => format!(
            "{} have uncommitted changes, so they may hold a leftover mutant.\n  \
             Commit or stash them, or pass --allow-dirty to score them as they are.",
            names.join(", ")
        ),
    };
    Err(Refusal(message).into())
}

/// A target is replaced, not written to, so its mode alone would not protect it.
pub fn refuse_read_only(root: &Path, target: &Path) -> Result<(), Refusal> {
    let path = root.join(target);
    let denied = |path: &Path| rustix::fs::access(path, Access::WRITE_OK).is_err();
    let what = if fs::metadata(&path).is_ok_and(|m| m.permissions().readonly()) || denied(&path) {
        "is read-only"
    } else if path.parent().is_some_and(denied) {
        "is in a read-only directory"
    } else {
        return Ok(());
    };
    Err(Refusal(format!(
        "{} {what}.\n  Make it writable, or leave out --isolation in-place.",
        target.display()
    )))
}

/// The file that `target` names, from the root and with no link on the way.
pub fn resolve(root: &Path, target: &Path) -> Result<PathBuf> {
    let name = target.display();
    let real = root
        .join(target)
        .canonicalize()
        .with_context(|| format!("cannot find the target {name}"))?;
    let inner = real.strip_prefix(root).ok().filter(|path| !path.iter().any(|part| part == ".git"));
    let inner = inner.with_context(|| format!("the target {name} is outside the work tree"))?;
    ensure!(real.is_file(), "the target {name} is not a regular file");
    Ok(inner.into())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::workspace::tests::set_mode;

    #[test]
    fn a_writable_target_in_a_read_only_directory_is_refused() {
        let dir = tempfile::tempdir_in("/dev/shm").unwrap();
        let root = dir.path().to_owned();
        fs::write(root.join("a"), "").unwrap();
        set_mode(&root.join("a"), 0o666);
        set_mode(&root, 0o555);
        let refusing = std::thread::spawn(move || {
            // Root may write anywhere. Any other user is denied this, and needs no change.
            let _ = rustix::thread::set_thread_uid(rustix::process::Uid::from_raw(65_534));
            refuse_read_only(&root, "a".as_ref())
        });
        let refusal = refusing.join().unwrap().unwrap_err().0;
        set_mode(dir.path(), 0o700);
        assert!(refusal.starts_with("a is in a read-only directory."), "{refusal}");
    }
}
