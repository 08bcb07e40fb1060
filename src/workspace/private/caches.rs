//! Which of the things that a pass writes are build caches, and so may outlast it.
//!
//! The rules are narrow on purpose. A cache that is missed costs a rebuild, while a test's output
//! that is taken for a cache could hide a kill.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Directories that a tool owns wherever they are.
const ANYWHERE: [&str; 2] = ["__pycache__", "node-compile-cache"];
/// Those that it owns in the tree.
const IN_THE_TREE: [&str; 7] =
    ["_build", ".build", ".gradle", ".stack-work", ".vite", ".zig-cache", "dist-newstyle"];
/// Environments that a test command makes when it finds none.
const ENVIRONMENTS: [&str; 3] = [".nox", ".tox", ".venv"];
/// By its parent's name, what Node's tools, Maven, sbt and Gradle compile into a directory.
const COMPILED: [(&str, &[&str]); 3] = [
    ("node_modules", &[".cache", ".vite"]),
    ("target", &["classes", "generated-sources", "maven-status", "streams", "test-classes"]),
    ("build", &["classes", "generated", "intermediates", "kotlin", "resources"]),
];
/// Files that mark the directory of one of Cargo's profiles, or of a CMake or Meson build.
const MARKERS: [&str; 3] = [".cargo-lock", "CMakeCache.txt", "build.ninja"];
const CARGO_NOTES: [&str; 2] = [".rustc_info.json", "CACHEDIR.TAG"];

#[derive(Clone)]
pub struct Caches {
    /// The user's tree, and the path at which the suite finds it.
    pub original: PathBuf,
    pub root: PathBuf,
    /// The files that git does not ignore, and the directories above them.
    pub sources: Arc<BTreeSet<PathBuf>>,
    /// The tools' own caches.
    pub tools: Vec<PathBuf>,
    /// Build directories that a setting has moved.
    pub build_dirs: Vec<PathBuf>,
}

impl Caches {
    /// `path` is as the suite sees it. `copies` are the places on disk that make it up.
    pub fn is_cache(&self, path: &Path, is_dir: bool, copies: &[&Path]) -> bool {
        let inner = path.strip_prefix(&self.root).ok();
        if inner.is_some_and(|inner| self.sources.contains(inner)) {
            return false;
        }
        let is_named = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
        let is_build = inner.is_some() || self.build_dirs.iter().any(|dir| path.starts_with(dir));
        if self.tools.iter().any(|cache| cache == path) {
            return true;
        }
        if !is_dir {
            let is_object = path.extension().is_some_and(|it| it == "o" || it == "d");
            let by_make = || self.sources.contains(Path::new("Makefile"));
            return is_build && (is_named(&CARGO_NOTES) || (is_object && by_make()));
        }
        let is_compiled = |(parent, names): &(&str, &[&str])| {
            is_named(names) && path.parent().is_some_and(|up| up.ends_with(parent))
        };
        let is_marked = |dir: &&Path| MARKERS.iter().any(|marker| dir.join(marker).exists());
        let is_new = |inner: &Path| !self.original.join(inner).exists();
        is_named(&ANYWHERE)
            || is_jest_cache(path)
            || is_compiled(&COMPILED[0])
            || (is_named(&ENVIRONMENTS) && inner.is_some_and(is_new))
            || is_build
                && (is_named(&IN_THE_TREE)
                    || COMPILED.iter().any(is_compiled)
                    || copies.iter().any(is_marked))
    }

    /// Whether a directory that a pass made may have a cache somewhere in it.
    fn may_hold_one(&self, dir: &Path) -> bool {
        let is_build = |name: &str| name.contains("target") || name == "build" || name == "out";
        let in_the_tree = dir
            .strip_prefix(&self.root)
            .is_ok_and(|inner| inner.iter().any(|name| name.to_str().is_some_and(is_build)));
        let configured = self.build_dirs.iter().any(|build| dir.starts_with(build));
        // Cargo's `target/tmp` is for tests, which may build whole projects there.
        (in_the_tree || configured) && !dir.ends_with("tmp")
            || self.tools.iter().chain(&self.build_dirs).any(|cache| cache.starts_with(dir))
    }

    /// Of something that passes made, at `on_disk`, adds all but its caches to `leftovers`. Says
    /// whether any of it stays.
    pub fn sift(&self, path: &Path, on_disk: &Path, leftovers: &mut Vec<PathBuf>) -> bool {
        let is_dir = on_disk.symlink_metadata().is_ok_and(|found| found.is_dir());
        if self.is_cache(path, is_dir, &[on_disk]) {
            return true;
        }
        let (before, mut stays) = (leftovers.len(), false);
        if is_dir && self.may_hold_one(path) {
            for entry in fs::read_dir(on_disk).into_iter().flatten().flatten() {
                stays |= self.sift(&path.join(entry.file_name()), &entry.path(), leftovers);
            }
        }
        if !stays {
            leftovers.truncate(before);
            leftovers.push(on_disk.into());
        }
        stays
    }
}

/// Jest's is `jest_` and the user's id in base 36, in the temporary directory.
fn is_jest_cache(dir: &Path) -> bool {
    let id = dir.file_name().and_then(|name| name.to_str()?.strip_prefix("jest_"));
    id.and_then(|id| u32::from_str_radix(id, 36).ok()) == Some(rustix::process::getuid().as_raw())
}

pub fn is_cargo_target(dir: &Path) -> bool {
    let named = dir.file_name().is_some_and(|name| name.to_string_lossy().contains("target"));
    let has = |name: &str| dir.join(name).exists();
    named && (CARGO_NOTES.into_iter().any(has) || has("debug/.fingerprint"))
}

/// Whether an ignored directory holds what was built from the tree's sources.
pub fn is_build_output(dir: &Path) -> bool {
    is_cargo_target(dir)
        || IN_THE_TREE.iter().chain(&["build", "target"]).any(|name| dir.ends_with(name))
        || MARKERS.iter().any(|marker| dir.join(marker).exists())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::fixture::Fixture;
    use crate::workspace::private::tests::sources;

    #[test]
    fn only_what_tools_compile_outlasts_a_pass() {
        let stay = [
            "app/target/.rustc_info.json",
            "app/target/debug/.cargo-lock",
            "app/target/debug/deps/lib.rlib",
            "app/target/wasm32-wasip1/release/.cargo-lock",
            "app/target/classes/A.class",
            "app/build/classes/A.class",
            "app/__pycache__/a.pyc",
            "app/.venv/pyvenv.cfg",
            "app/main.o",
            "elsewhere/debug/.cargo-lock",
            "home/.cache/go-build/00/a",
        ];
        let go = [
            "app/target/out.txt",
            "app/target/tmp/project/target/debug/.cargo-lock",
            "app/target/surefire-reports/a.xml",
            "app/build/report.txt",
            "app/.cache/answer",
            "app/made/__pycache__/a.pyc",
            "app/_build/stray",
            "elsewhere/tmp/a",
            "home/.cache/mine",
            "temp/target/debug/.cargo-lock",
        ];
        let files = Vec::from_iter(stay.iter().chain(&go).map(|path| (*path, "")));
        let fixture = Fixture::without_git(&files);
        let caches = Caches {
            original: fixture.path("original"),
            root: fixture.path("app"),
            sources: sources(&["Makefile", "_build/script"]).into(),
            tools: vec![fixture.path("home/.cache/go-build")],
            build_dirs: vec![fixture.path("elsewhere")],
        };
        let in_the_tree = fs::read_dir(fixture.path("app")).unwrap().map(|it| it.unwrap().path());
        let mut leftovers = Vec::new();
        for path in in_the_tree.chain(["elsewhere", "home", "temp"].map(|it| fixture.path(it))) {
            caches.sift(&path, &path, &mut leftovers);
        }
        let goes = |file: &&str| leftovers.iter().any(|it| fixture.path(file).starts_with(it));
        assert_eq!(Vec::from_iter(stay.into_iter().chain(go).filter(goes)), go);
    }
}
