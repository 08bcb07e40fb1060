//! A tree in which mutants come and go: a view, a scratch copy, or the user's work tree.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};

use super::copy::Copy;
use super::in_place::{InPlace, RunLock};
use super::private::redirect::redirected;
use super::refuse::{refuse_read_only, resolve};
use super::swap::{self, Content};
use super::view::View;
use super::watch::Targets;
use super::{Access, Notify, Snapshot, mtime};
use crate::conventions;
use crate::model::FileEdit;
use crate::process::{Supervisor, Variable};
use crate::repo::Repo;

/// Dropping a workspace restores its tree, but only [`Workspace::close`] reports a failure.
pub struct Workspace {
    root: PathBuf,
    // Dropped before `site`, so that no process is left when the site is cleared or unlocked.
    supervisor: Supervisor,
    targets: Targets,
    placed: Vec<FileEdit>,
    /// A time since which no command has been run here.
    idle_since: Option<SystemTime>,
    site: Site,
    /// What a private tree is made from.
    snapshot: Option<Snapshot>,
}

enum Site {
    InPlace(Box<InPlace>),
    View(Box<View>),
    Copy(Box<Copy>),
}

impl Site {
    /// In a private tree, writes a file that resets will leave.
    fn write(&mut self, path: &Path, bytes: &[u8], time: SystemTime) -> Result<()> {
        match self {
            Self::InPlace(_) => Ok(()),
            Self::View(view) => view.write(path, bytes, time),
            Self::Copy(copy) => copy.write(path, bytes, time),
        }
    }
}

impl Workspace {
    /// Takes the user's work tree, restoring it first if a run died there.
    pub fn open(repo: &Repo, wait: bool, notify: Notify) -> Result<Self> {
        Self::in_place(repo, RunLock::take(repo, wait, notify)?)
    }

    pub fn in_place(repo: &Repo, lock: RunLock) -> Result<Self> {
        let (site, supervisor) = InPlace::open(lock)?;
        Ok(Self::at(repo.root(), supervisor, Site::InPlace(site.into()), None))
    }

    pub(super) fn private(snapshot: &Snapshot, job: &str, access: Access) -> Result<Self> {
        if snapshot.0.backdrop.is_none() {
            return Self::in_copy(snapshot, Copy::open(&snapshot.0, job, access)?);
        }
        let (view, supervisor) = View::open(&snapshot.0, job, access)?;
        Ok(Self::at(&snapshot.0.original, supervisor, Site::View(view.into()), Some(snapshot)))
    }

    fn in_copy(snapshot: &Snapshot, copy: Copy) -> Result<Self> {
        let (root, supervisor) = (copy.root().to_owned(), copy.supervisor()?);
        Ok(Self::at(&root, supervisor, Site::Copy(copy.into()), Some(snapshot)))
    }

    fn at(root: &Path, supervisor: Supervisor, site: Site, snapshot: Option<&Snapshot>) -> Self {
        Self {
            root: root.into(),
            supervisor,
            targets: Targets::default(),
            placed: Vec::new(),
            idle_since: None,
            site,
            snapshot: snapshot.cloned(),
        }
    }

    /// A private tree for another job, at the same path as this one. Copies can only do that by
    /// sharing their files.
    pub fn at_the_same_path(&self, job: &str, access: Access) -> Result<Self> {
        match (&self.site, &self.snapshot) {
            (Site::Copy(copy), Some(snapshot)) => Self::in_copy(snapshot, copy.share(job, access)?),
            (_, Some(snapshot)) => Self::private(snapshot, job, access),
            (_, None) => bail!("the work tree takes one job"),
        }
    }

    /// The path at which the workspace's commands find the tree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The path by which truekill itself reaches what commands find at `path`, until the next reset.
    pub fn reach(&self, path: &Path) -> PathBuf {
        if let Site::View(view) = &self.site { view.reach(path) } else { path.into() }
    }

    /// `None` in the work tree.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    pub fn is_copy(&self) -> bool {
        matches!(self.site, Site::Copy(_))
    }

    /// The variables that the workspace sets or unsets to keep its commands inside it.
    pub fn env(&self) -> &[Variable] {
        match &self.site {
            Site::InPlace(_) => &[],
            Site::View(view) => view.env(),
            Site::Copy(copy) => copy.env(),
        }
    }

    /// The supervisor. What it runs is ended before the tree is restored, even if truekill is
    /// killed.
    pub fn supervisor(&mut self) -> &mut Supervisor {
        self.idle_since = None;
        &mut self.supervisor
    }

    /// A supervisor for a command that runs beside others in a private tree, until the next reset.
    pub fn another_supervisor(&self) -> Result<Supervisor> {
        match &self.site {
            Site::InPlace(_) => bail!("the work tree takes one command at a time"),
            Site::View(view) => view.join(),
            Site::Copy(copy) => copy.supervisor(),
        }
    }

    /// Has [`Self::check`] look at these targets from now on, and refuses any that cannot be mutated.
    pub fn watch(&mut self, paths: &[PathBuf]) -> Result<()> {
        paths.iter().try_for_each(|path| self.read_and_watch(path).map(drop))
    }

    /// Like [`Self::watch`], and refuses a target that was saved after its mutants were made.
    pub fn watch_unchanged(&mut self, target: &Path, pristine: &[u8]) -> Result<()> {
        ensure!(self.read_and_watch(target)? == pristine, swap::changed_since_read(target));
        Ok(())
    }

    fn read_and_watch(&mut self, target: &Path) -> Result<Vec<u8>> {
        let path = self.admit(target)?;
        let bytes = fs::read(self.reach(&self.root).join(&path))
            .with_context(|| format!("cannot read {}", path.display()))?;
        self.targets.add(&path, &bytes);
        Ok(bytes)
    }

    fn admit(&self, target: &Path) -> Result<PathBuf> {
        let Some(Snapshot(stored)) = &self.snapshot else {
            let path = resolve(&self.root, target)?;
            refuse_read_only(&self.root, &path)?;
            return Ok(path);
        };
        let resolved = resolve(&stored.dir, target);
        // A link may lead into the tree by its own path, or to a large ignored file.
        let path = resolved.or_else(|_| resolve(&stored.original, target))?;
        let is_shared = |shared: &&PathBuf| {
            shared.starts_with(&stored.original) && stored.original.join(&path).starts_with(shared)
        };
        if let Some(shared) = stored.isolation.writable.iter().find(is_shared) {
            bail!(
                "the target {} is in the writable path {}, so a mutant would be written to your \
                 own file. Make less of the tree writable",
                path.display(),
                shared.display()
            );
        }
        Ok(path)
    }

    fn admit_all(&self, edits: &[FileEdit]) -> Result<Vec<FileEdit>> {
        let admit =
            |edit: &FileEdit| Ok(FileEdit { path: self.admit(&edit.path)?, ..edit.clone() });
        edits.iter().map(admit).collect()
    }

    /// In a view, goes to the branch of this name, which keeps these edits and what is built from
    /// them apart from the pristine tree. `None` is that tree. Only the `wanted` branches are kept.
    pub fn turn_to(&mut self, name: Option<u64>, edits: &[FileEdit], wanted: &[u64]) -> Result<()> {
        let Site::View(view) = &self.site else { return Ok(()) };
        let from = view.branch();
        if from == name {
            return Ok(());
        }
        self.reset()?;
        if from.is_none() {
            self.put(&[])?;
        }
        let edits = self.admit_all(edits)?;
        if let Site::View(view) = &mut self.site {
            let has_them = view.turn_to(&mut self.supervisor, name, wanted)?;
            self.placed = if has_them { edits } else { Vec::new() };
        }
        Ok(())
    }

    /// Makes exactly these edits the ones in the tree. With none, the tree is pristine. A private
    /// tree must have been reset since its last command.
    pub fn put(&mut self, edits: &[FileEdit]) -> Result<()> {
        let edits = self.admit_all(edits)?;
        if edits == self.placed {
            return Ok(());
        }
        let files = self.reach(&self.root);
        let written = self.placed.iter().chain(&edits).map(|edit| edit.path.as_path());
        let last_build = *self.idle_since.get_or_insert_with(mtime::now);
        let time = mtime::fresh_after(last_build, &files, written);
        self.restore(time)?;
        if edits.is_empty() {
            return Ok(());
        }
        for edit in &edits {
            let present = swap::read_regular(&files.join(&edit.path));
            ensure!(present.as_ref() == Some(&edit.pristine), swap::changed_since_read(&edit.path));
            self.targets.add(&edit.path, &edit.pristine);
        }
        self.placed = edits;
        let applied = match &mut self.site {
            Site::InPlace(site) => site.apply(&self.placed, time),
            _ => self.write_placed(|edit| &edit.mutated, time),
        };
        if applied.is_err() {
            self.restore(time)?;
        }
        applied
    }

    fn restore(&mut self, time: SystemTime) -> Result<()> {
        match &mut self.site {
            Site::InPlace(site) => site.restore(time)?,
            _ => self.write_placed(|edit| &edit.pristine, time)?,
        }
        self.placed.clear();
        Ok(())
    }

    fn write_placed(&mut self, bytes: fn(&FileEdit) -> &[u8], time: SystemTime) -> Result<()> {
        self.placed.iter().try_for_each(|edit| self.site.write(&edit.path, bytes(edit), time))
    }

    /// Why the pass that has just ended is void, if it is.
    pub fn check(&mut self, is_red: bool) -> Result<Option<String>> {
        // The user cannot edit a private tree, so there only the mutant's own files matter.
        let paths =
            if self.snapshot.is_some() { self.placed_paths() } else { self.targets.paths() };
        self.check_files(&paths, is_red)
    }

    /// The files that hold a mutant now.
    pub fn placed_paths(&self) -> Vec<PathBuf> {
        self.placed.iter().map(|edit| edit.path.clone()).collect()
    }

    /// Like `check`, but of these targets only.
    pub fn check_files(&mut self, paths: &[PathBuf], is_red: bool) -> Result<Option<String>> {
        let files = self.reach(&self.root);
        let moved = self.targets.moved(paths, &files, &self.placed);
        let changed = |path: &Path| format!("{} changed during the pass", path.display());
        let reason = match (&mut self.site, &self.snapshot) {
            (Site::InPlace(site), _) => {
                let mut reason = moved.map(changed);
                if site.head_moved() {
                    reason =
                        Some("HEAD moved during the pass (a commit, checkout or stash)".into());
                }
                if let Some(reason) = reason.as_mut().filter(|_| !self.placed.is_empty()) {
                    reason.push_str("; a commit or stash made meanwhile may hold the mutant");
                }
                reason
            }
            (_, Some(snapshot)) if !snapshot.0.slot.is_intact() => {
                Some(format!("{} was removed during the pass", snapshot.0.slot.dir().display()))
            }
            // A mutant may well remove its own file. But where a green suite has written other
            // bytes over it, there is no telling which of the two it ran.
            _ => moved.filter(|it| !is_red && files.join(it).exists()).map(changed),
        };
        // An interrupt also stops git from saying where HEAD is.
        crate::process::check_interrupt()?;
        Ok(reason)
    }

    /// Whether the pass that has just ended may have seen a file that the user made during it.
    /// After a reset, no pass will.
    pub fn was_intruded_on(&self) -> Result<bool> {
        if let Site::View(view) = &self.site { view.was_intruded_on() } else { Ok(false) }
    }

    /// Checks a red pass's output for a refusal that a copy would not have met. Finding one is the
    /// error [`NeedsCopy`] where the mode was left to `auto`, and otherwise gives a warning.
    pub fn blame_the_view(&self, output: &[u8]) -> Result<Option<String>> {
        self.snapshot().map_or(Ok(None), |snapshot| snapshot.isolation().blame_the_view(output))
    }

    /// A word of a command, with the work tree's path leading into a copy.
    pub fn redirect(&self, word: &str) -> OsString {
        match (&self.site, &self.snapshot) {
            (Site::Copy(_), Some(Snapshot(stored))) => {
                OsString::from_vec(redirected(word.as_bytes(), &stored.original, &self.root))
            }
            _ => word.into(),
        }
    }

    /// In a private tree, makes the next build run the project's build scripts again.
    pub fn touch_build_scripts(&mut self) -> Result<()> {
        let Some(Snapshot(stored)) = self.snapshot.clone() else { return Ok(()) };
        let is_script =
            |path: &&PathBuf| conventions::all(|it| it.build_scripts).any(|it| path.ends_with(it));
        for path in stored.sources.iter().filter(is_script) {
            if let Some(bytes) = swap::read_regular(&self.reach(&self.root).join(path)) {
                self.site.write(path, &bytes, mtime::now())?;
            }
        }
        Ok(())
    }

    /// Takes the result of a pass with no mutant, for [`Self::advice`].
    pub fn note_control(&self, is_green: bool, output: &[u8]) {
        let Some(Snapshot(stored)) = &self.snapshot else { return };
        if is_green {
            stored.was_green.store(true, Relaxed);
        } else {
            stored.advice.get_or_init(|| stored.isolation.advice_on_red_suite(output));
        }
    }

    /// What the isolation may be withholding, if no job has had a green control.
    pub fn advice(&self) -> Option<String> {
        let Snapshot(stored) = self.snapshot.as_ref()?;
        stored.advice.get().filter(|_| !stored.was_green.load(Relaxed))?.clone()
    }

    /// Tracked files, other than targets, that changed since the work tree was taken. It costs a
    /// `git status`.
    pub fn changed_meanwhile(&self) -> Result<Vec<PathBuf>> {
        let Site::InPlace(site) = &self.site else { return Ok(Vec::new()) };
        let (mut changed, targets) = (site.changed_files()?, self.targets.paths());
        changed.retain(|path| !targets.contains(path));
        Ok(changed)
    }

    /// In a private tree, undoes all that commands have written but build caches.
    pub fn reset(&mut self) -> Result<()> {
        self.reset_as(Reset::Leftovers, &mut || {})
    }

    /// `unmounting` is called before a view is mounted anew, to end its other supervisors.
    pub fn reset_as(&mut self, reset: Reset, unmounting: &mut dyn FnMut()) -> Result<()> {
        let keep_caches = reset != Reset::CachesToo;
        match &mut self.site {
            Site::InPlace(_) => return Ok(()),
            Site::View(view) => {
                if matches!(reset, Reset::Afresh | Reset::CachesToo) || !view.tidy()? {
                    unmounting();
                    view.remount(&mut self.supervisor, keep_caches)?;
                }
                view.follow_edits()?;
            }
            Site::Copy(copy) => {
                copy.reset_own_dirs(keep_caches)?;
                if reset != Reset::Unshared {
                    copy.reset_tree(keep_caches)?;
                }
            }
        }
        // A pass may have damaged the mutant, which then came back pristine.
        let files = self.reach(&self.root);
        if self.targets.moved(&self.placed_paths(), &files, &self.placed).is_some() {
            let time = mtime::fresh(&files, self.placed.iter().map(|edit| edit.path.as_path()));
            self.write_placed(|edit| &edit.mutated, time)?;
        }
        Ok(())
    }

    /// Whether the last command left anything that the next could find.
    pub fn has_leftovers(&self) -> Result<bool> {
        match &self.site {
            Site::InPlace(_) => Ok(false),
            Site::View(view) => view.is_dirty(),
            Site::Copy(copy) => Ok(copy.has_leftovers()),
        }
    }

    /// Whether any job may have written to the copy that jobs share, since its last reset.
    pub fn is_shared_tree_dirty(&self) -> bool {
        matches!(&self.site, Site::Copy(copy) if copy.is_tree_dirty())
    }

    /// Adds the files that commands have written in the tree to the snapshot, and returns them. No
    /// other workspace may have been made from the snapshot yet.
    pub fn keep_written_files(&mut self) -> Result<Vec<PathBuf>> {
        let Some(Snapshot(stored)) = &self.snapshot else { return Ok(Vec::new()) };
        let written = stored.absorb(&self.reach(&self.root))?;
        match &self.site {
            Site::Copy(copy) if !written.is_empty() => copy.refill()?,
            _ => self.reset()?,
        }
        Ok(written)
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
        let restored = self.leave();
        self.placed.clear();
        restored
    }

    /// A view is cleared when it is dropped.
    fn leave(&mut self) -> Result<()> {
        let left = match &self.site {
            Site::InPlace(_) => self.put(&[]),
            Site::View(_) => Ok(()),
            Site::Copy(_) => self.reset().and_then(|()| self.put(&[])),
        };
        left.inspect_err(|_| self.snapshot.iter().for_each(Snapshot::forget_builds))
    }
}

/// How much a reset undoes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reset {
    /// Only the leftovers outside any tree that other jobs may be using.
    Unshared,
    Leftovers,
    /// The leftovers, and all that a view remembers of replaced files in the side directory.
    Afresh,
    CachesToo,
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let _ = self.leave();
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
            let Site::InPlace(site) = &workspace.site else { panic!("it is private") };
            site.lock.guardian().pid()
        };
        let first = guardian_of("1");
        assert_eq!(guardian_of("2"), first);
        kill_process(first, Signal::KILL).unwrap();
        let dead = || waitid(WaitId::Pid(first), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        rustix::io::retry_on_intr(dead).unwrap();
        assert_ne!(guardian_of("3"), first);
    }
}
