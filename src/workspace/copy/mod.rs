//! A scratch copy: the snapshot at another path, with a temporary directory of its own. Landlock
//! keeps writes inside the two, and in the tools' caches.

mod neighbours;
mod tracked;

use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};

use super::private::caches::{Caches, is_cargo_target};
use super::private::environment::{self, inherited};
use super::private::files::{make_empty, remove, set_mode};
use super::private::listing::Listing;
use super::private::sync::Mirror;
use super::private::{Access, Stored, tool_caches};
use crate::process::{Sandbox, Supervisor, Variable};
pub(super) use neighbours::Neighbours;
use tracked::Tracked;

/// One job's use of a copy.
pub struct Copy {
    snapshot: Arc<Stored>,
    root: PathBuf,
    /// Jobs that run the same prebuilt binaries share these.
    files: Arc<Mutex<Tracked>>,
    temporary: PathBuf,
    /// Stands in for build directories outside the tree.
    build_dir: PathBuf,
    outside_caches: Caches,
    writable: Vec<OsString>,
    env: Vec<Variable>,
}

impl Copy {
    pub fn open(snapshot: &Arc<Stored>, job: &str, access: Access) -> Result<Self> {
        // Landlock cannot make a folder writable without all that it holds.
        let Stored { isolation, original, .. } = &**snapshot;
        if let Some(wide) =
            isolation.writable.iter().find(|it| isolation.landlock && original.starts_with(it))
        {
            bail!(
                "the writable path {} holds the work tree, which a copy could then not protect. Name \
                 only the paths that passes share",
                wide.display()
            );
        }
        let neighbours = Neighbours::of(&snapshot.original, &snapshot.sources);
        let tree = snapshot.slot.tree(job, neighbours.place())?;
        neighbours.link(&tree)?;
        let root = tree.join(neighbours.place());
        let files = fill(snapshot, &root)
            .with_context(|| format!("cannot make a copy in {}", root.display()))?;
        Self::at(snapshot, root, Arc::new(files.into()), job, access)
    }

    /// Opens the same copy for another job.
    pub fn share(&self, job: &str, access: Access) -> Result<Self> {
        Self::at(&self.snapshot, self.root.clone(), Arc::clone(&self.files), job, access)
    }

    fn at(
        snapshot: &Arc<Stored>,
        root: PathBuf,
        files: Arc<Mutex<Tracked>>,
        job: &str,
        access: Access,
    ) -> Result<Self> {
        let (original, temporary) = (&snapshot.original, snapshot.temporary.join(job));
        let build_dir = snapshot.slot.dir().join(format!("{job}.build"));
        make_empty(&temporary)?;
        fs::create_dir_all(&build_dir)?;
        let mut env = environment::for_private_tree(&temporary, &inherited);
        env.extend(environment::for_copy(original, &root, &build_dir, &inherited));
        env.push(("TMPDIR".into(), Some(temporary.clone().into())));
        let has = |extension: &str| {
            snapshot.sources.iter().any(|it| it.extension() == Some(extension.as_ref()))
        };
        if has("py") {
            env.extend(redirect_python(snapshot, &root, &env)?);
        }
        // The JVM takes no notice of TMPDIR.
        if ["java", "kt", "scala"].into_iter().any(has) {
            let option = format!("-Djava.io.tmpdir={}", temporary.display());
            env.push(environment::with_option("JAVA_TOOL_OPTIONS", option.into(), &inherited));
        }
        let mut writable = snapshot.really_writable(access);
        writable.extend(tool_caches::used_by(&snapshot.sources));
        writable.extend([root.clone(), temporary.clone(), build_dir.clone()]);
        writable.extend(["/dev", "/proc"].map(PathBuf::from));
        let mut outside_caches = snapshot.caches(&root, vec![build_dir.clone()]);
        outside_caches.tools = vec![build_dir.join("uv_project_environment")];
        let (snapshot, writable) =
            (Arc::clone(snapshot), writable.into_iter().map(Into::into).collect());
        Ok(Self { snapshot, root, files, temporary, build_dir, outside_caches, writable, env })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn env(&self) -> &[Variable] {
        &self.env
    }

    pub fn supervisor(&self) -> Result<Supervisor> {
        let mut supervisor = Supervisor::start_with(self.snapshot.share_lock()?, &self.env)?;
        if self.snapshot.isolation.landlock {
            let sandbox = Sandbox::WriteOnly(self.writable.clone());
            supervisor.enter(sandbox).context("cannot confine the copy")?;
        }
        Ok(supervisor)
    }

    fn files(&self) -> MutexGuard<'_, Tracked> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether any job may have written to the tree since it was last reset.
    pub fn is_tree_dirty(&self) -> bool {
        self.files().is_dirty()
    }

    pub fn has_leftovers(&self) -> bool {
        let has_entries = fs::read_dir(&self.temporary).is_ok_and(|mut it| it.next().is_some());
        has_entries || self.files().has_leftovers()
    }

    pub fn reset_tree(&self, keep_caches: bool) -> Result<()> {
        self.files().reset(keep_caches)
    }

    /// Empties the directories that are this job's alone.
    pub fn reset_own_dirs(&self, keep_caches: bool) -> Result<()> {
        let mut leftovers = Vec::new();
        for dir in [&self.temporary, &self.build_dir] {
            let entries = fs::read_dir(dir)
                .or_else(|_| set_mode(dir, 0o700).and_then(|()| fs::read_dir(dir)));
            for entry in entries.with_context(|| format!("cannot read {}", dir.display()))? {
                let path = entry?.path();
                if keep_caches {
                    self.outside_caches.sift(&path, &path, &mut leftovers);
                } else {
                    leftovers.push(path);
                }
            }
        }
        let remove = |path: &PathBuf| {
            remove(path).with_context(|| format!("cannot remove {}", path.display()))
        };
        leftovers.iter().try_for_each(remove)
    }

    /// Starts over from the snapshot, which has changed.
    pub fn refill(&self) -> Result<()> {
        *self.files() = fill(&self.snapshot, &self.root)?;
        Ok(())
    }

    pub fn write(&self, path: &Path, bytes: &[u8], time: SystemTime) -> Result<()> {
        self.files().write(path, bytes, time)
    }
}

/// Makes `root` hold the snapshot and the large ignored files, and links to the writable paths.
fn fill(snapshot: &Stored, root: &Path) -> Result<Tracked> {
    let Stored { original, dir, sources, .. } = snapshot;
    let (theirs, ours) = (snapshot.caches(original, Vec::new()), snapshot.caches(root, Vec::new()));
    let is_cargo_profile = |path: &Path| path.join(".cargo-lock").exists();
    let is_cache = |path: &Path| theirs.is_cache(path, true, &[path]) || is_cargo_profile(path);
    // A `target` that is a link would be shared, with the original and between jobs.
    let mut wanted = Listing::of(dir, &|path| path.is_symlink() && is_cargo_target(path))?;
    wanted.skipped.clear();
    for path in &snapshot.large {
        if is_cache(&original.join(path)) {
            wanted.skipped.push(path.clone());
        } else {
            wanted.add_whole(original, path, &is_cache)?;
        }
    }
    // The user's caches are copied once, and are then the copy's own. Python's bytecode and Rust's
    // incremental state are tied to the path that they were made in.
    let is_tied = |path: &Path| path.ends_with("__pycache__") || path.ends_with("incremental");
    let mut seeds = Listing::default();
    for cache in wanted.skipped.iter().filter(|it| !is_tied(it) && !root.join(it).exists()) {
        if !original.join(cache).is_symlink() {
            seeds.add_whole(original, cache, &is_tied)?;
        }
    }
    let links = snapshot.slot.fresh_dir("links")?;
    for shared in &snapshot.isolation.writable {
        if let Ok(inner) = shared.strip_prefix(original) {
            wanted.entries.retain(|path, _| !path.starts_with(inner));
            fs::create_dir_all(links.join(inner).with_file_name(""))?;
            symlink(shared, links.join(inner))?;
            wanted.add_alone(&links, inner);
        }
    }
    let kept = snapshot.isolation.writable.clone();
    let mirror = Mirror::exact(root, wanted, Arc::clone(sources)).moved_from(original, kept);
    let is_own = |path: &Path| {
        let inner = path.strip_prefix(root).unwrap_or(path);
        let holds_a_cache =
            is_cargo_target(path) || is_cargo_profile(path) || ours.is_cache(path, true, &[path]);
        holds_a_cache && !mirror.wanted.contains_key(inner)
    };
    mirror.sync(&is_own)?;
    Mirror::exact(root, seeds, Arc::default()).add()?;
    Tracked::new(mirror, ours)
}

/// The variables that have Python run truekill's `sitecustomize.py` at its start.
fn redirect_python(snapshot: &Stored, root: &Path, env: &[Variable]) -> Result<[Variable; 3]> {
    let dir = snapshot.side_dir.join("python");
    fs::create_dir_all(&dir)?;
    fs::write(dir.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
    let earlier = env.iter().find(|(name, _)| name == "PYTHONPATH").and_then(|(_, it)| it.as_ref());
    let earlier = earlier.into_iter().filter(|it| !it.is_empty()).flat_map(split_paths);
    let path = join_paths([dir].into_iter().chain(earlier))?;
    let values = [path, snapshot.original.clone().into(), root.into()];
    let mut values = values.into_iter();
    Ok(["PYTHONPATH", "TRUEKILL_ORIGINAL", "TRUEKILL_COPY"]
        .map(|name| (name.into(), values.next())))
}
