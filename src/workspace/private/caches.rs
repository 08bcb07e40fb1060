//! Which of the things that a pass writes are build caches, and so may outlast it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::conventions::{self, BuildCache, Built, has_extension};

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
    /// The marked folders that have been met so far.
    pub marked: Mutex<BTreeMap<PathBuf, &'static Built>>,
}

fn rules() -> impl Iterator<Item = &'static BuildCache> {
    conventions::all(|language| language.build_caches)
}

impl Caches {
    /// Whether `path`, as the suite sees it, is a build cache. `copies` are the places on disk that
    /// make it up. Ask about a folder before its contents.
    pub fn is_cache(&self, path: &Path, is_dir: bool, copies: &[&Path]) -> bool {
        let inner = path.strip_prefix(&self.root).ok().filter(|it| !it.starts_with(".git"));
        if inner.is_some_and(|inner| self.sources.contains(inner)) {
            return false;
        }
        let is_build = inner.is_some() || self.build_dirs.iter().any(|dir| path.starts_with(dir));
        let is_source = |path: PathBuf| self.sources.contains(&path);
        let holds = |rule: &'static BuildCache| match rule {
            BuildCache::Anywhere(end) => is_dir && path.ends_with(end),
            BuildCache::InProject(end, manifests) => {
                let has_one = |dir: &Path| manifests.iter().any(|name| is_source(dir.join(name)));
                let in_a_project = || inner.is_none_or(|inner| inner.ancestors().any(has_one));
                is_dir && is_build && path.ends_with(end) && in_a_project()
            }
            BuildCache::Environment(name) => {
                path.ends_with(name) && inner.is_some_and(|it| !self.original.join(it).exists())
            }
            BuildCache::Marked(marker, built) => {
                if is_dir && is_build && copies.iter().any(|dir| dir.join(marker).exists()) {
                    self.marked
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .insert(path.into(), built);
                }
                path.ends_with(marker) && self.built_around(path).is_some()
            }
            BuildCache::Note(name) => is_build && path.ends_with(name),
            BuildCache::Object(extension, of) => inner.is_some_and(|inner| {
                has_extension(inner, &[extension])
                    && of.iter().any(|it| is_source(inner.with_extension(it)))
            }),
        };
        let is_built = |Built { names, extensions }: &Built| {
            let is_program = |file: &&Path| {
                file.symlink_metadata().is_ok_and(|it| it.permissions().mode() & 0o100 != 0)
            };
            names.iter().any(|name| path.ends_with(name))
                || !is_dir && (has_extension(path, extensions) || copies.iter().any(is_program))
        };
        self.tools.iter().any(|cache| cache == path)
            || is_dir && is_jest_cache(path)
            || path.parent().and_then(|dir| self.built_around(dir)).is_some_and(is_built)
            || rules().any(holds)
    }

    /// What is built in the marked folder that is, or holds, this path.
    fn built_around(&self, path: &Path) -> Option<&'static Built> {
        let marked = self.marked.lock().unwrap_or_else(PoisonError::into_inner);
        marked.iter().rfind(|(dir, _)| path.starts_with(dir)).map(|(_, built)| *built)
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
            || self.built_around(dir).is_some()
            || self.tools.iter().chain(&self.build_dirs).any(|cache| cache.starts_with(dir))
    }

    /// Takes a file or folder that passes made at `on_disk`, and adds all but its caches to
    /// `leftovers`. Returns whether any of it stays.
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

/// Jest's cache is named `jest_` plus the user's id in base 36, in the temporary directory.
fn is_jest_cache(dir: &Path) -> bool {
    let id = dir.file_name().and_then(|name| name.to_str()?.strip_prefix("jest_"));
    id.and_then(|id| u32::from_str_radix(id, 36).ok()) == Some(rustix::process::getuid().as_raw())
}

pub fn is_cargo_target(dir: &Path) -> bool {
    let named = dir.file_name().is_some_and(|name| name.to_string_lossy().contains("target"));
    let marks = [".rustc_info.json", "CACHEDIR.TAG", "debug/.fingerprint"];
    named && marks.iter().any(|name| dir.join(name).exists())
}

/// Whether an ignored directory holds what was built from the tree's sources.
pub fn is_build_output(dir: &Path) -> bool {
    is_cargo_target(dir)
        || rules().any(|rule| match rule {
            BuildCache::InProject(path, _) => Path::new(path).iter().next() == dir.file_name(),
            BuildCache::Marked(marker, _) => dir.join(marker).exists(),
            _ => false,
        })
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
            "app/out/CMakeCache.txt",
            "app/out/lib/CMakeFiles/lib.dir/a.c.o",
            "elsewhere/debug/.cargo-lock",
            "home/.cache/go-build/00/a",
        ];
        let go = [
            "app/target/out.txt",
            "app/target/tmp/project/target/debug/.cargo-lock",
            "app/target/surefire-reports/a.xml",
            "app/build/report.txt",
            "app/target/debug/deps/saved",
            "app/out/saved.txt",
            "app/out/Testing/log",
            "app/saved.o",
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
            sources: sources(&["main.c", "pom.xml", "gradlew", "mix.exs", "_build/script"]).into(),
            tools: vec![fixture.path("home/.cache/go-build")],
            build_dirs: vec![fixture.path("elsewhere")],
            marked: Mutex::default(),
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
