//! What all views of one snapshot share: the real directories that they cover or let through.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::drift::Drift;
use crate::process::{Mount, Variable, mount_points, socket_paths};
use crate::workspace::private::environment::{self, inherited};
use crate::workspace::private::listing::Kind;
use crate::workspace::private::sync::Mirror;
use crate::workspace::private::{Stored, tool_caches};

pub struct Backdrop {
    /// The directories outside the tree whose writes are thrown away.
    pub covered: Vec<PathBuf>,
    /// Build directories outside the tree.
    pub build_dirs: Vec<PathBuf>,
    pub env: Vec<Variable>,
    /// Each directory of git objects, and where the view shows it.
    objects: Vec<(PathBuf, PathBuf)>,
    /// Sockets to bind into the view, since a socket cannot be connected to through an overlay.
    sockets: Vec<PathBuf>,
    pub drift: Drift,
}

impl Backdrop {
    /// `watch_sources` says that the user's own builds show through.
    pub fn prepare(
        snapshot: &Stored,
        objects: Vec<(PathBuf, PathBuf)>,
        mirror: &Mirror,
        watch_sources: bool,
    ) -> Result<Self> {
        let root = &snapshot.original;
        let configured = environment::outside_build_dirs(root, &inherited);
        // An ignored link, such as `node_modules` or `target`, often leads to a cache.
        let links = mirror.wanted.iter().filter(|(path, entry)| {
            entry.stat.kind == Kind::Link
                && path.parent().is_some_and(|up| snapshot.sources.contains(up))
        });
        let linked: Vec<_> =
            links.filter_map(|(path, _)| root.join(path).canonicalize().ok()).collect();
        let more = configured.iter().map(|(_, dir)| dir).chain(&linked).cloned();
        let mut covered = covered(root, more);
        covered.retain(|dir| !snapshot.isolation.writable.iter().any(|it| dir.starts_with(it)));

        let is_covered =
            |path: &Path| covered.iter().chain([root]).any(|dir| path.starts_with(dir));
        let is_writable = |path: &Path| {
            is_covered(path) || snapshot.isolation.writable.iter().any(|it| path.starts_with(it))
        };
        let (mut env, mut build_dirs) = (Vec::new(), Vec::new());
        let mut temporary = tool_caches::real(&std::env::temp_dir());
        if !is_writable(&temporary) {
            temporary = snapshot.side_dir.join("tmp");
            fs::create_dir_all(&temporary)?;
            env.push(("TMPDIR".into(), Some(temporary.clone().into())));
        }
        env.extend(environment::for_private_tree(&temporary, &inherited));
        for (name, mut dir) in configured {
            if !is_writable(&dir) {
                dir = snapshot.side_dir.join(name.to_lowercase());
                env.push((name.into(), Some(dir.clone().into())));
            }
            build_dirs.push(dir);
        }
        build_dirs.extend(linked.into_iter().filter(|dir| dir.join("CACHEDIR.TAG").exists()));

        let sockets = sockets_where(&is_covered);
        let aliases = objects.iter().map(|(_, alias)| (alias, true));
        let real = sockets.iter().chain(&snapshot.isolation.writable).chain([&snapshot.side_dir]);
        for (path, is_dir) in aliases.chain(real.map(|path| (path, path.is_dir()))) {
            make_mount_point(snapshot, path, is_dir)
                .with_context(|| format!("cannot make a place for {}", path.display()))?;
        }
        let drift = Drift::watch(snapshot, mirror, watch_sources)?;
        Ok(Self { covered, build_dirs, env, objects, sockets, drift })
    }

    /// What is bound into each view, read-only.
    pub fn binds(&self) -> impl Iterator<Item = Mount> {
        let objects = self.objects.iter().map(|(from, at)| Mount::Bind {
            from: from.into(),
            at: at.into(),
            writable: false,
        });
        let sockets = self.sockets.iter().filter(|path| is_socket(path));
        objects.chain(sockets.map(|path| Mount::real(path, false)))
    }
}

pub fn sockets_where(wanted: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    let sockets = socket_paths().into_iter().collect::<BTreeSet<_>>().into_iter();
    let sockets = sockets.filter_map(|path| path.canonicalize().ok());
    sockets.filter(|path| wanted(path) && is_socket(path)).collect()
}

fn is_socket(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.file_type().is_socket())
}

/// The home and temporary directories, the tools' own, and `more`, outside the tree at `root`.
pub fn covered(root: &Path, more: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let temporary = ["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from).into_iter();
    let set = ["HOME", "TMPDIR", "XDG_CACHE_HOME"].into_iter().filter_map(inherited);
    let wanted = temporary.chain(set.map(PathBuf::from)).chain(tool_caches::homes()).chain(more);
    coverable(root, wanted)
}

/// The fewest directories outside `root` whose overlays cover as much of `wanted` as can be.
pub fn coverable(root: &Path, wanted: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut waiting: BTreeSet<_> = wanted.filter_map(|dir| dir.canonicalize().ok()).collect();
    let (mounts, mut covered) = (mount_points(), Vec::<PathBuf>::new());
    while let Some(dir) = waiting.pop_first() {
        // An ordinary user's overlay cannot write below a folder that is somebody else's.
        let serves = |overlay: &PathBuf| {
            dir.starts_with(overlay) && dir.ancestors().take_while(|up| up != overlay).all(is_ours)
        };
        let is_handled = dir.starts_with(root) || covered.iter().any(serves);
        if is_handled || dir.parent().is_none() || fs::read_dir(&dir).is_err() {
            continue;
        }
        // An overlay would hide a mount inside `dir`, so its other subdirectories get one each.
        if mounts.iter().any(|mount| mount.starts_with(&dir) && *mount != dir) {
            let entries = fs::read_dir(&dir).into_iter().flatten().flatten();
            let dirs = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            let dirs = dirs.map(|entry| entry.path()).filter(|dir| !mounts.contains(dir));
            waiting.extend(dirs.take(MOST_PARTS));
        } else {
            covered.push(dir);
        }
    }
    covered
}

fn is_ours(dir: &Path) -> bool {
    let ours = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    ours.0 == 0 || fs::metadata(dir).is_ok_and(|found| (found.uid(), found.gid()) == ours)
}

/// The most directories that are covered one by one in place of their parent.
const MOST_PARTS: usize = 64;

/// Gives the snapshot something to mount on, if `path` is in the tree and would not show.
fn make_mount_point(snapshot: &Stored, path: &Path, is_dir: bool) -> std::io::Result<()> {
    let Ok(inner) = path.strip_prefix(&snapshot.original) else { return Ok(()) };
    let place = snapshot.dir.join(inner);
    if place.exists() || snapshot.large.iter().any(|large| inner.starts_with(large)) {
        return Ok(());
    }
    fs::create_dir_all(if is_dir { &place } else { place.parent().unwrap_or(&place) })?;
    if is_dir { Ok(()) } else { File::create(place).map(drop) }
}
