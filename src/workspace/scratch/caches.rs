//! Which directories are build caches.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::listing::{Entry, Listing, Stat};

/// Unless they hold sources, these keep what a pass writes to them.
const BUILD_DIRS: [&str; 7] = ["_build", "build", ".build", ".gradle", "target", ".vite", ".cache"];

/// What a copy keeps to itself. Cargo's cache is too large to compare, and Python's bytecode names
/// the original's paths. The git dir of an ignored directory is synced, as Mix reads a dependency's.
pub fn is_never_synced(root: &Path, sources: &BTreeSet<PathBuf>, dir: &Path) -> bool {
    let is_own_git_dir =
        dir.ends_with(".git") && dir.parent().is_some_and(|up| holds_sources(root, sources, up));
    is_own_git_dir || dir.ends_with("__pycache__") || is_cargo_target(dir)
}

pub fn is_never_reset(root: &Path, sources: &BTreeSet<PathBuf>, dir: &Path) -> bool {
    let is_build =
        BUILD_DIRS.iter().any(|name| dir.ends_with(name)) && !holds_sources(root, sources, dir);
    is_build || is_never_synced(root, sources, dir)
}

fn holds_sources(root: &Path, sources: &BTreeSet<PathBuf>, dir: &Path) -> bool {
    dir == root || dir.strip_prefix(root).is_ok_and(|dir| sources.contains(dir))
}

fn is_cargo_target(dir: &Path) -> bool {
    let named = dir.file_name().is_some_and(|name| name.to_string_lossy().contains("target"));
    let has = |name: &str| dir.join(name).exists();
    named && (has(".rustc_info.json") || has("CACHEDIR.TAG") || has("debug/.fingerprint"))
}

/// Adds to `wanted` each of Cargo's directories that the copy does not have yet.
pub fn add_cargo_seeds(wanted: &mut Listing, original: &Path, copy: &Path) -> Result<()> {
    for dir in wanted.skipped.clone() {
        // One that is a link would be shared, with the original and between jobs.
        if let Some(stat) = Stat::of(&original.join(&dir))
            && is_cargo_target(&original.join(&dir))
            && !original.join(&dir).is_symlink()
            && !copy.join(&dir).exists()
            && dir.parent().is_some_and(|up| up.as_os_str().is_empty() || wanted.stat(up).is_some())
        {
            wanted.entries.insert(dir.clone(), Entry { base: original.into(), stat });
            // Incremental state is tied to the path that it was built in.
            wanted.add(original, &dir, &|inner| inner.ends_with("incremental"))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::repo::fixture::Fixture;
    use crate::workspace::scratch::tests::sources;

    #[test]
    fn caches_are_known_by_name_and_by_what_they_hold() {
        let tags = [
            "target/CACHEDIR.TAG",
            "a-target/.rustc_info.json",
            "b-target/debug/.fingerprint",
            "tagged/CACHEDIR.TAG",
        ];
        let fixture = Fixture::without_git(&tags.map(|path| (path, "")));
        let sources = sources(&["sub/file", "build/script"]);
        for (dir, never_synced, never_reset) in [
            (".git", true, true),
            ("sub/.git", true, true),
            ("deps/one/.git", false, false),
            ("sub/__pycache__", true, true),
            ("target", true, true),
            ("a-target", true, true),
            ("b-target", true, true),
            ("tagged", false, false),
            ("sub/target", false, true),
            ("sub/build", false, true),
            ("build", false, false),
        ] {
            let found = [is_never_synced, is_never_reset]
                .map(|is| is(&fixture.root, &sources, &fixture.path(dir)));
            assert_eq!(found, [never_synced, never_reset], "{dir}");
        }
        assert!(is_never_synced(&fixture.root, &BTreeSet::new(), &fixture.path(".git")));
    }

    #[test]
    fn a_copy_is_seeded_only_with_real_cargo_directories_that_it_lacks_and_has_a_place_for() {
        let dirs = ["target", "sub/target", "has/target", "dropped/target", "__pycache__"];
        let fixture =
            Fixture::without_git(&[("app/target/incremental/x", ""), ("copy/has/target/x", "")]);
        dirs.iter().for_each(|dir| fixture.write(&format!("app/{dir}/CACHEDIR.TAG"), ""));
        symlink("target", fixture.path("app/linked-target")).unwrap();
        let original = fixture.path("app");
        let skip = |dir: &Path| is_never_synced(&original, &BTreeSet::new(), dir);
        let mut wanted = Listing::of(&original, &skip).unwrap();
        wanted.entries.remove(Path::new("dropped"));
        add_cargo_seeds(&mut wanted, &original, &fixture.path("copy")).unwrap();
        let expected = [
            "has",
            "sub",
            "sub/target",
            "sub/target/CACHEDIR.TAG",
            "target",
            "target/CACHEDIR.TAG",
        ];
        assert_eq!(Vec::from_iter(wanted.paths()), expected.map(Path::new));
    }
}
