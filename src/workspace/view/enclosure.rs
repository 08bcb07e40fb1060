//! Confinement for commands that work in a scratch directory, and need no repository.
//!
//! In a view, overlays take the writes outside that directory, and their upper layers list them.
//! In a copy, Landlock denies those writes and leaves no trace of them.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};

use super::backdrop::{coverable, covered, sockets_where};
use super::layer::Layer;
use crate::model::IsolationMode;
use crate::process::{Mount, Sandbox, Supervisor};
use crate::workspace::private::files::{Temporary, set_mode};
use crate::workspace::{Isolation, IsolationRequest, mtime, walk};

/// What all enclosures of a run share.
pub struct Confinement {
    pub isolation: Isolation,
    covered: BTreeSet<PathBuf>,
    /// Holds the enclosures.
    scratch: PathBuf,
}

/// A scratch directory, and the supervisors whose commands can change nothing else.
pub struct Enclosure<'a> {
    confinement: &'a Confinement,
    view: Option<Mounted>,
    dir: Temporary,
}

struct Mounted {
    /// Runs nothing, and keeps the namespace that the others join.
    holder: Supervisor,
    layers: Vec<Layer>,
    _store: Temporary,
}

impl Confinement {
    /// Each of the `guarded` paths gets an overlay of its own, on whatever file system it is.
    pub fn decide(request: &IsolationRequest, scratch: &Path, guarded: &[PathBuf]) -> Result<Self> {
        let holder = |path: &PathBuf| path.ancestors().find(|it| it.is_dir()).map(Path::to_owned);
        let more = guarded.iter().filter_map(holder).chain(top_level());
        let mut covered = BTreeSet::from_iter(covered(scratch, std::iter::empty()));
        covered.extend(more.flat_map(|dir| coverable(scratch, std::iter::once(dir))));
        covered.retain(|dir| !request.writable.iter().any(|it| dir.starts_with(it)));
        let try_view = || Mounted::new(scratch, &covered, &request.writable).map(drop);
        let isolation = request.decide_by("the job", &try_view)?;
        Ok(Self { isolation, covered, scratch: scratch.into() })
    }

    pub fn enclose(&self) -> Result<Enclosure<'_>> {
        let dir = Temporary::inside(&self.scratch)?;
        let mount = || Mounted::new(&self.scratch, &self.covered, &self.writable_with(&dir.0));
        let view = (self.isolation.mode == IsolationMode::View).then(mount).transpose();
        Ok(Enclosure { confinement: self, view: view.context("cannot make the view")?, dir })
    }

    /// Whether a write at `path` would be denied, and so leave no trace.
    pub fn denies(&self, path: &Path) -> bool {
        let holds = |dir: &PathBuf| path.starts_with(dir);
        let is_view = self.isolation.mode == IsolationMode::View;
        (self.denies_all() || (is_view && !self.covered.iter().any(holds)))
            && !self.isolation.writable.iter().any(holds)
    }

    /// Whether a write is denied at every path that is not writable.
    pub fn denies_all(&self) -> bool {
        self.isolation.landlock
    }

    fn writable_with(&self, dir: &Path) -> Vec<PathBuf> {
        self.isolation.writable.iter().cloned().chain([dir.into()]).collect()
    }
}

/// The directories in `/` that are on its file system.
fn top_level() -> impl Iterator<Item = PathBuf> {
    let device = fs::metadata("/").map(|root| root.dev()).ok();
    let entries = fs::read_dir("/").into_iter().flatten().flatten();
    let is_own = move |found: fs::Metadata| found.is_dir() && Some(found.dev()) == device;
    entries.filter(move |entry| entry.metadata().is_ok_and(is_own)).map(|entry| entry.path())
}

impl Mounted {
    fn new(scratch: &Path, covered: &BTreeSet<PathBuf>, writable: &[PathBuf]) -> Result<Self> {
        let store = Temporary::inside(scratch)?;
        let (mut layers, mut mounts) = (Vec::new(), Vec::new());
        for at in covered.iter().filter(|at| at.is_dir()) {
            let layer = Layer::open(&store.0, at, at, &[])?;
            set_mode(&layer.upper, layer.mode)?;
            // A file that comes and goes leaves nothing but a new time on its directory.
            mtime::set(&layer.upper, UNIX_EPOCH)?;
            mounts.push(Mount::Overlay(layer.overlay()?));
            layers.push(layer);
        }
        let sockets = sockets_where(&|path| covered.iter().any(|dir| path.starts_with(dir)));
        mounts.extend(sockets.iter().map(|path| Mount::real(path, false)));
        mounts.extend(writable.iter().map(|path| Mount::real(path, true)));
        mounts.sort_by(|one, other| one.at().cmp(other.at()));
        let mut holder = Supervisor::start()?;
        holder.enter(Sandbox::Mounts(mounts))?;
        Ok(Self { holder, layers, _store: store })
    }
}

impl Enclosure<'_> {
    /// The scratch directory. It is at the same path for truekill and for the commands.
    pub fn dir(&self) -> &Path {
        &self.dir.0
    }

    /// A supervisor in the enclosure. Any number can run at once, and each sees the others' writes.
    pub fn supervisor(&self) -> Result<Supervisor> {
        let mut supervisor = Supervisor::start()?;
        let sandbox = match &self.view {
            Some(view) => Sandbox::MountsOf(view.holder.pid()),
            None if self.confinement.denies_all() => {
                let writable = self.confinement.writable_with(self.dir()).into_iter();
                let system = ["/dev", "/proc"].map(PathBuf::from);
                Sandbox::WriteOnly(writable.chain(system).map(Into::into).collect())
            }
            None => return Ok(supervisor),
        };
        supervisor.enter(sandbox).context("cannot confine the job")?;
        Ok(supervisor)
    }

    /// The paths outside that commands have written or removed, to no effect on the real ones. A
    /// directory stands for a file that came and went in it.
    pub fn discarded_writes(&self) -> Result<BTreeSet<PathBuf>> {
        let mut written = BTreeSet::new();
        for Layer { at, upper, .. } in self.view.iter().flat_map(|view| &view.layers) {
            // Semaphores and shared memory come and go there.
            if fs::metadata(upper)?.modified()? != UNIX_EPOCH && at != Path::new("/dev/shm") {
                written.insert(at.clone());
            }
            walk(upper, Path::new(""), &mut |inner, _| {
                let path = at.join(inner);
                path.parent().map(|parent| written.remove(parent));
                written.insert(path);
                true
            })?;
        }
        Ok(written)
    }
}
