//! A directory in which mutants come and go: the user's work tree, or a scratch copy of it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};

use super::guardian::Guardian;
use super::journal::Journal;
use super::refuse::{refuse_read_only, resolve};
use super::swap::{self, Content};
use super::tree_lock::TreeLock;
use super::watch::{Outset, Targets};
use super::{Notify, Recovery, Scratch, mtime};
use crate::model::FileEdit;
use crate::process::Supervisor;
use crate::repo::Repo;

/// Dropping it restores too, but only [`Workspace::close`] reports a failure to.
pub struct Workspace {
    root: PathBuf,
    // Before `site`, so that no process is left when the lock is released.
    supervisor: Supervisor,
    targets: Targets,
    placed: Vec<FileEdit>,
    /// A time since which no command has been run here.
    idle_since: Option<SystemTime>,
    site: Site,
}

enum Site {
    InPlace(Box<InPlace>),
    /// Nothing here needs a journal: the next run brings the copy up to date.
    Copy(Scratch),
}

struct InPlace {
    journal: Option<Journal>,
    outset: Outset,
    guardian: Guardian,
    held: TreeLock,
}

impl Workspace {
    /// Takes the user's work tree, restoring it first if a run died there.
    pub fn open(repo: &Repo, wait: bool, notify: Notify) -> Result<Self> {
        let held = TreeLock::take_for(repo, false, wait, notify)?;
        let (outset, guardian) = (Outset::of(repo)?, Guardian::start(&held)?);
        let supervisor = Supervisor::start_with(Some(held.lock.share()?), &[])?;
        let site = Site::InPlace(Box::new(InPlace { journal: None, outset, guardian, held }));
        Ok(Self::at(repo.root(), supervisor, site))
    }

    pub(super) fn in_copy(scratch: &Scratch, supervisor: Supervisor) -> Self {
        Self::at(scratch.root(), supervisor, Site::Copy(scratch.clone()))
    }

    fn at(root: &Path, supervisor: Supervisor, site: Site) -> Self {
        Self {
            root: root.into(),
            supervisor,
            targets: Targets::default(),
            placed: Vec::new(),
            idle_since: None,
            site,
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_copy(&self) -> bool {
        matches!(self.site, Site::Copy(_))
    }

    /// What it runs is ended before the tree is restored, even if truekill is killed.
    pub fn supervisor(&mut self) -> &mut Supervisor {
        self.idle_since = None;
        &mut self.supervisor
    }

    /// Has [`Self::check`] look at these targets from now on, and refuses any that cannot be mutated.
    pub fn watch(&mut self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            let path = self.admit(path)?;
            let bytes = fs::read(self.root.join(&path))
                .with_context(|| format!("cannot read {}", path.display()))?;
            self.targets.add(&path, &bytes);
        }
        Ok(())
    }

    fn admit(&self, target: &Path) -> Result<PathBuf> {
        let path = resolve(&self.root, target)?;
        if let Site::InPlace(_) = self.site {
            refuse_read_only(&self.root, &path)?;
        }
        Ok(path)
    }

    /// Makes exactly these edits the ones in the tree. With none, the tree is pristine.
    pub fn put(&mut self, edits: &[FileEdit]) -> Result<()> {
        let resolved =
            |edit: &FileEdit| Ok(FileEdit { path: self.admit(&edit.path)?, ..edit.clone() });
        let edits = edits.iter().map(resolved).collect::<Result<Vec<_>>>()?;
        if edits == self.placed {
            return Ok(());
        }
        let written = self.placed.iter().chain(&edits).map(|edit| edit.path.as_path());
        let last_build = *self.idle_since.get_or_insert_with(SystemTime::now);
        let time = mtime::fresh_after(last_build, &self.root, written);
        self.restore(time)?;
        if edits.is_empty() {
            return Ok(());
        }
        for edit in &edits {
            let present = swap::read_regular(&self.root.join(&edit.path));
            ensure!(present.as_ref() == Some(&edit.pristine), swap::changed_since_read(&edit.path));
            self.targets.add(&edit.path, &edit.pristine);
        }
        self.placed = edits;
        let applied = self.apply(time);
        if applied.is_err() {
            self.restore(time)?;
        }
        applied
    }

    fn apply(&mut self, time: SystemTime) -> Result<()> {
        match &mut self.site {
            Site::InPlace(site) => {
                if !site.guardian.is_alive() {
                    site.guardian = Guardian::start(&site.held)?;
                }
                let journal = Journal::write(&site.held.repo, &self.placed)?;
                site.journal.insert(journal).apply(&self.placed, time)
            }
            Site::Copy(scratch) => self
                .placed
                .iter()
                .try_for_each(|edit| scratch.write(&edit.path, &edit.mutated, time)),
        }
    }

    fn restore(&mut self, time: SystemTime) -> Result<()> {
        match &mut self.site {
            Site::InPlace(site) => {
                if let Some(journal) = &site.journal {
                    let recovery = Recovery::from_targets(journal.restore(time)?);
                    if let Some(message) = recovery.unresolved_message() {
                        bail!(message);
                    }
                }
                site.journal = None;
            }
            Site::Copy(scratch) => {
                for edit in &self.placed {
                    scratch.write(&edit.path, &edit.pristine, time)?;
                }
            }
        }
        self.placed.clear();
        Ok(())
    }

    /// Why the pass that has just ended is void, if it is.
    pub fn check(&mut self) -> Result<Option<String>> {
        let target = self.targets.moved(&self.root, &self.placed).map(Path::display);
        let mut reason = target.map(|path| format!("{path} changed during the pass"));
        if let Site::InPlace(site) = &mut self.site {
            if site.outset.head_moved(&site.held.repo) {
                reason = Some("HEAD moved during the pass (a commit, checkout or stash)".into());
            }
            if let Some(reason) = reason.as_mut().filter(|_| !self.placed.is_empty()) {
                reason.push_str("; a commit or stash made meanwhile may hold the mutant");
            }
        }
        // An interrupt also stops git from saying where HEAD is.
        crate::process::check_interrupt()?;
        Ok(reason)
    }

    /// Tracked files, other than targets, that changed since the work tree was taken. It costs a
    /// `git status`.
    pub fn changed_meanwhile(&self) -> Result<Vec<PathBuf>> {
        let Site::InPlace(site) = &self.site else { return Ok(Vec::new()) };
        let (mut changed, targets) =
            (site.outset.changed_files(&site.held.repo)?, self.targets.paths());
        changed.retain(|path| !targets.contains(path));
        Ok(changed)
    }

    /// In a scratch copy, undoes what passes have written, targets and build caches apart.
    pub fn reset(&mut self) -> Result<()> {
        match &self.site {
            Site::InPlace(_) => Ok(()),
            Site::Copy(scratch) => scratch.reset(&self.targets.paths()),
        }
    }

    /// Undoes edits that the user made: each file must hold `mutated`, and gets `pristine` for good.
    pub fn revert(&mut self, edits: &[FileEdit]) -> Result<()> {
        let time = mtime::fresh(&self.root, edits.iter().map(|edit| edit.path.as_path()));
        for edit in edits {
            let target = self.root.join(self.admit(&edit.path)?);
            let mode = fs::metadata(&target)?.mode() & 0o7777;
            let content = Content { bytes: &edit.pristine, mode, time };
            let expected = |bytes: &[u8]| bytes == edit.mutated;
            let done = swap::replace(&target, &swap::beside(&target), &content, &expected)
                .with_context(|| format!("cannot write {}", edit.path.display()))?;
            ensure!(done, swap::changed_since_read(&edit.path));
        }
        Ok(())
    }

    /// Restores the tree and releases the lock.
    pub fn close(mut self) -> Result<()> {
        let restored = self.put(&[]);
        self.placed.clear();
        restored
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = self.put(&[]);
    }
}

#[cfg(test)]
mod tests {
    use rustix::process::{Signal, WaitId, WaitIdOptions, kill_process, waitid};

    use super::*;
    use crate::repo::fixture::Fixture;
    use crate::workspace::tests::edit;

    #[test]
    fn a_guardian_is_replaced_before_the_next_mutant_only_if_it_has_died() {
        let fixture = Fixture::with(&[("a", "old")]);
        let mut workspace = Workspace::open(&fixture.repo(), false, &|_| {}).unwrap();
        let mut guardian_of = |mutant| {
            workspace.put(&[edit("a", "old", mutant)]).unwrap();
            let Site::InPlace(site) = &workspace.site else { panic!("it is a copy") };
            site.guardian.pid()
        };
        let first = guardian_of("1");
        assert_eq!(guardian_of("2"), first);
        kill_process(first, Signal::KILL).unwrap();
        let dead = || waitid(WaitId::Pid(first), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        rustix::io::retry_on_intr(dead).unwrap();
        assert_ne!(guardian_of("3"), first);
    }
}
