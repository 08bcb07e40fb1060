//! A view: the snapshot at the repository's own path, in a private mount namespace.
//!
//! Overlays catch the writes to the tree and to the home and temporary directories, and all else
//! is read-only. To reset it is to take the leftovers out of their upper layers and mount anew.

mod backdrop;
mod branch;
mod drift;
mod enclosure;
mod layer;

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use super::mtime;
use super::private::caches::Caches;
use super::private::files::{remove, rewrite};
use super::private::listing::Stat;
use super::private::{Access, Stored};
use crate::process::{Mount, Sandbox, Supervisor, mount_points, set_opaque};
use branch::Branch;
use layer::{Keep, Layer};

pub use backdrop::Backdrop;
pub use enclosure::{Confinement, Enclosure};

pub struct View {
    snapshot: Arc<Stored>,
    /// One layer for each overlay. The tree's layer comes first.
    layers: Vec<Layer>,
    writable: Vec<PathBuf>,
    /// A real directory that shows read-only, with no overlay to remember what it held.
    live: Option<PathBuf>,
    caches: Caches,
    /// The process id of the supervisor that owns the view's namespace.
    pid: u32,
    /// How many of the user's new entries and edited sources the view has dealt with.
    hidden: usize,
    edited: usize,
    /// The branch that is mounted, and the others.
    branch: Option<Branch>,
    parked: Vec<Branch>,
}

impl View {
    pub fn open(snapshot: &Arc<Stored>, job: &str, access: Access) -> Result<(Self, Supervisor)> {
        let Stored { original, dir, side_dir, large, .. } = &**snapshot;
        let (backdrop, job_dir) = (backdrop(snapshot), snapshot.slot.dir().join(job));
        let writable = snapshot.really_writable(access);
        let mut layers = vec![Layer::open(&job_dir, original, dir, large)?];
        for at in backdrop.covered.iter().chain([side_dir]).filter(|at| !writable.contains(at)) {
            layers.push(Layer::open(&job_dir, at, at, &[])?);
        }
        for entry in fs::read_dir(&job_dir)? {
            let dir = entry?.path();
            if layers.iter().all(|layer| layer.dir != dir) {
                remove(&dir)?;
            }
        }
        let caches = snapshot.caches(original, backdrop.build_dirs.clone());
        let snapshot = Arc::clone(snapshot);
        let live =
            if let Access::File(file) = access { file.parent().map(Into::into) } else { None };
        let mut view = Self {
            snapshot,
            layers,
            writable,
            live,
            caches,
            pid: 0,
            hidden: 0,
            edited: 0,
            branch: None,
            parked: Vec::new(),
        };
        view.clear(Keep::CurrentCaches)?;
        let mut supervisor = view.plain_supervisor()?;
        view.mount(&mut supervisor)?;
        Ok((view, supervisor))
    }

    pub fn env(&self) -> &[crate::process::Variable] {
        &backdrop(&self.snapshot).env
    }

    fn plain_supervisor(&self) -> Result<Supervisor> {
        Supervisor::start_with(self.snapshot.share_lock()?, self.env())
    }

    /// One more supervisor in this view. It must be gone before the view is reset.
    pub fn join(&self) -> Result<Supervisor> {
        let mut supervisor = self.plain_supervisor()?;
        supervisor.enter(Sandbox::MountsOf(self.pid)).map(|()| supervisor)
    }

    /// The path by which truekill reaches what the view has at `path`.
    pub fn reach(&self, path: &Path) -> PathBuf {
        through(self.pid, path)
    }

    fn mount(&mut self, supervisor: &mut Supervisor) -> Result<()> {
        self.hidden = self.hide_new_entries()?;
        let overlays = self.layers.iter().map(|layer| Ok(Mount::Overlay(layer.overlay()?)));
        let mut mounts = overlays.collect::<Result<Vec<_>>>()?;
        mounts.extend(backdrop(&self.snapshot).binds());
        mounts.extend(self.writable.iter().map(|path| Mount::real(path, true)));
        mounts.extend(self.live.iter().map(|dir| Mount::real(dir, false)));
        mounts.sort_by(|one, other| one.at().cmp(other.at()));
        self.pid = supervisor.pid();
        supervisor.enter(Sandbox::Mounts(mounts)).context("cannot make the view of the tree")
    }

    fn hide_new_entries(&self) -> Result<usize> {
        let hidden = backdrop(&self.snapshot).drift.hide_new_entries(&self.snapshot);
        hidden.context("cannot hide a new file of the work tree from the passes")
    }

    /// Whether the view may have shown a file that the user has made since the view was mounted.
    pub fn was_intruded_on(&self) -> Result<bool> {
        Ok(self.hide_new_entries()? != self.hidden)
    }

    pub fn is_dirty(&self) -> Result<bool> {
        let written = |layer: &Layer| !layer.leftovers(&self.caches, Keep::AllCaches).is_empty();
        Ok(self.layers.iter().any(written) || self.was_intruded_on()?)
    }

    /// Removes what passes have only added. That needs no new mount, so processes that wait in the
    /// view can stay. Returns whether the view is clean now.
    pub fn tidy(&self) -> Result<bool> {
        let tidy = |layer: &Layer| {
            let leftovers = || layer.leftovers(&self.caches, Keep::AllCaches);
            let found = leftovers();
            found.is_empty()
                || layer.remove_new(&found, &self.reach(&layer.at)) && leftovers().is_empty()
        };
        Ok(self.layers.iter().all(tidy) && !self.was_intruded_on()?)
    }

    /// Mounts the view anew, with nothing left in it but the placed files and, if asked, the
    /// caches.
    pub fn remount(&mut self, supervisor: &mut Supervisor, keep_caches: bool) -> Result<()> {
        supervisor.stop();
        let mut stale = self.clear(if keep_caches { Keep::AllCaches } else { Keep::NoCache })?;
        let Layer { placed, upper, .. } = &mut self.layers[0];
        let lost = placed.extract_if(.., |path, stat| Stat::of(&upper.join(path)) != Some(*stat));
        stale.extend(lost.map(|(path, _)| path));
        supervisor.restart(self.snapshot.share_lock()?, self.env())?;
        self.mount(supervisor)?;
        self.renew(stale)
    }

    pub fn branch(&self) -> Option<u64> {
        self.branch.as_ref().map(|branch| branch.name)
    }

    /// Mounts the branch of this name, or with `None` the controls' layers. The view must have just
    /// been reset. Branches that are not `wanted` are dropped. Returns whether the branch existed.
    pub fn turn_to(
        &mut self,
        supervisor: &mut Supervisor,
        name: Option<u64>,
        wanted: &[u64],
    ) -> Result<bool> {
        supervisor.stop();
        self.leave_branch();
        self.parked.retain(|branch| wanted.contains(&branch.name));
        let known = self.parked.extract_if(.., |branch| Some(branch.name) == name).next();
        let was_there = known.is_some();
        let new = name.filter(|_| !was_there).map(|it| Branch::new(it, &self.layers, self.edited));
        self.branch = known.or(new.transpose().context("cannot make a layer for the mutant")?);
        self.swap_layers();
        supervisor.restart(self.snapshot.share_lock()?, self.env())?;
        self.mount(supervisor).and_then(|()| self.follow_edits()).map(|()| was_there)
    }

    fn leave_branch(&mut self) {
        self.swap_layers();
        self.parked.extend(self.branch.take());
    }

    fn swap_layers(&mut self) {
        if let Some(branch) = &mut self.branch {
            std::mem::swap(&mut self.layers, &mut branch.layers);
            std::mem::swap(&mut self.edited, &mut branch.edited);
        }
    }

    /// Removes the leftovers, and returns the sources that were among them.
    fn clear(&self, keep: Keep) -> Result<BTreeSet<PathBuf>> {
        let clear = |layer: &Layer| {
            let cleared = layer.clear(&layer.leftovers(&self.caches, keep));
            cleared.with_context(|| format!("cannot undo the writes to {}", layer.at.display()))
        };
        let mut rewritten = self.layers.iter().map(clear).collect::<Result<Vec<_>>>()?;
        let in_the_tree = rewritten.swap_remove(0).into_iter();
        Ok(in_the_tree.filter(|path| self.snapshot.sources.contains(path)).collect())
    }

    /// Outdates any build that the user has made from a source which they edited during the run.
    pub fn follow_edits(&mut self) -> Result<()> {
        let drift = &backdrop(&self.snapshot).drift;
        let edited = drift.edited_sources(&self.snapshot.original, self.edited);
        self.edited += edited.len();
        let placed = &self.layers[0].placed;
        self.renew(edited.into_iter().filter(|path| !placed.contains_key(path)).collect())
    }

    /// Gives these files their original bytes and a new time, so that they are built again.
    fn renew(&mut self, paths: BTreeSet<PathBuf>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        // What the controls build next would be newer than the mutants.
        if self.branch.is_none() {
            self.parked.clear();
        }
        let root = self.reach(&self.snapshot.original);
        let time = mtime::fresh(&root, paths.iter().map(PathBuf::as_path));
        for path in paths {
            if let Some((file, _)) = self.layers[0].below(&path) {
                let bytes =
                    fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
                self.write(&path, &bytes, time)?;
            }
        }
        Ok(())
    }

    /// Writes a file that resets will leave.
    pub fn write(&mut self, path: &Path, bytes: &[u8], time: SystemTime) -> Result<()> {
        rewrite(&self.reach(&self.snapshot.original.join(path)), bytes, time)
            .with_context(|| format!("cannot write {} in the view", path.display()))?;
        let tree = &mut self.layers[0];
        tree.placed.extend(Stat::of(&tree.upper.join(path)).map(|stat| (path.into(), stat)));
        Ok(())
    }
}

/// The view's supervisor is gone by now. Only the caches are left for the next run.
impl Drop for View {
    fn drop(&mut self) {
        self.leave_branch();
        let placed = std::mem::take(&mut self.layers[0].placed).into_keys();
        let work_is_gone = self.layers.iter().all(|layer| remove(&layer.dir.join("work")).is_ok());
        match self.clear(Keep::AllCaches) {
            Ok(rewritten) if work_is_gone => {
                let outdated = self.snapshot.outdated.lock();
                outdated.unwrap_or_else(PoisonError::into_inner).extend(placed.chain(rewritten));
            }
            _ => self.snapshot.slot.spoil(),
        }
    }
}

fn backdrop(snapshot: &Stored) -> &Backdrop {
    snapshot.backdrop.as_ref().expect("the snapshot was taken for views")
}

fn through(pid: u32, path: &Path) -> PathBuf {
    Path::new(&format!("/proc/{pid}/root")).join(path.strip_prefix("/").unwrap_or(path))
}

/// Fails, with the reason, unless a view of `root` can be mounted from layers in `store`.
pub fn try_mounting(root: &Path, store: &Path) -> Result<()> {
    let inside = mount_points().into_iter().find(|mount| mount.starts_with(root) && mount != root);
    if let Some(mount) = inside {
        anyhow::bail!("{} is a mount inside the tree", mount.display());
    }
    let trial = tempfile::Builder::new().prefix("trial-").tempdir_in(store)?.keep();
    let mounted = mount_trial(root, &trial);
    remove(&trial)?;
    mounted
}

fn mount_trial(root: &Path, trial: &Path) -> Result<()> {
    let lower = trial.join("lower");
    fs::create_dir(&lower)?;
    let mut layers = vec![Layer::open(trial, root, &lower, &[PathBuf::new()])?];
    for dir in backdrop::covered(root, std::iter::empty()) {
        layers.push(Layer::open(trial, &dir, &dir, &[])?);
    }
    layers.sort_by(|one, other| one.at.cmp(&other.at));
    let mounts = layers.iter().map(|layer| Ok(Mount::Overlay(layer.overlay()?)));
    let mut supervisor = Supervisor::start()?;
    supervisor.enter(Sandbox::Mounts(mounts.collect::<Result<_>>()?))?;
    set_opaque(trial, true).context("the git dir's file system has no extended attributes")?;
    let seen = through(supervisor.pid(), root);
    fs::create_dir(seen.join(".truekill-trial")).context("an overlay cannot be written to")?;
    // In a user namespace, a file of another user or group cannot be copied to the upper layer.
    let namespace =
        |pid: &str| fs::metadata(format!("/proc/{pid}/ns/user")).map(|found| found.ino());
    let ours = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    let owner = fs::metadata(root).map(|found| (found.uid(), found.gid()))?;
    ensure!(
        owner == ours || namespace("self")? == namespace(&supervisor.pid().to_string())?,
        "the tree belongs to another user or group"
    );
    Ok(())
}
