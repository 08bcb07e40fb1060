//! The defence against stale builds: choosing a modification time that every build tool takes for
//! a change, though the file keeps its size and was last built within the same second.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use crate::conventions::{self, Conventions, has_extension};

/// The present, or what it would be if the clock had not been set back since this run began. A
/// file with that time is newer than all that the run has built.
pub fn now() -> SystemTime {
    static START: LazyLock<(SystemTime, Instant)> =
        LazyLock::new(|| (SystemTime::now(), Instant::now()));
    let (wall, steady) = *START;
    (wall + steady.elapsed()).max(SystemTime::now())
}

/// The time to give these files when they are next written. Cargo and make compare nanoseconds,
/// so the present will do; only where nothing else works does this wait for the next second.
pub fn fresh<'a>(root: &Path, paths: impl IntoIterator<Item = &'a Path>) -> SystemTime {
    fresh_after(now(), root, paths)
}

/// Like `fresh`, where nothing has been built since `last_build`, which may spare the wait.
pub fn fresh_after<'a>(
    last_build: SystemTime,
    root: &Path,
    paths: impl IntoIterator<Item = &'a Path>,
) -> SystemTime {
    let (mut earliest, mut wait) = (UNIX_EPOCH, false);
    for path in paths {
        wait |= is_built_by_second(root, path);
        if conventions::any(|it| has_extension(path, it.edits.cached_by_second))
            && let Ok(old) = fs::metadata(root.join(path)).and_then(|old| old.modified())
        {
            earliest = earliest.max(next_second(old));
        }
    }
    if wait {
        let due = next_second(last_build);
        std::thread::sleep(due.duration_since(now()).unwrap_or_default());
        earliest = earliest.max(due);
    }
    earliest.max(now())
}

/// Whether a build takes the file for unchanged until the next second.
fn is_built_by_second(root: &Path, path: &Path) -> bool {
    let is_resource = |Conventions { edits, manifests, .. }: &Conventions| {
        edits.resources_but.is_some_and(|others| !has_extension(path, others))
            && manifests.iter().any(|manifest| root.join(manifest).exists())
    };
    conventions::any(|it| has_extension(path, it.edits.built_by_second))
        || fs::metadata(root.join(path))
            .is_ok_and(|old| old.ctime_nsec() == 0 || conventions::any(is_resource))
}

fn next_second(time: SystemTime) -> SystemTime {
    let seconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    UNIX_EPOCH + Duration::from_secs(seconds + 1)
}

pub fn set(path: &Path, time: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(time)
}

/// Removes a Python file's bytecode. A new mtime does not outdate unchecked bytecode, and the
/// user's next edit could fall in the very second that the mutant's bytecode was stamped with.
pub fn forget_bytecode(source: &Path) {
    let Some(stem) = source.file_name().and_then(|name| name.as_bytes().strip_suffix(b".py"))
    else {
        return;
    };
    for entry in fs::read_dir(source.with_file_name("__pycache__")).into_iter().flatten().flatten()
    {
        let name = entry.file_name();
        let rest = name.as_bytes().strip_prefix(stem);
        if rest.is_some_and(|rest| rest.starts_with(b".") && rest.ends_with(b".pyc")) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::fixture::Fixture;
    use crate::workspace::tests::second;

    #[test]
    fn only_beam_sources_and_the_resources_of_a_mix_project_are_built_by_the_second() {
        let names = ["a.ex", "a.erl", "a.exs", "a.txt", "README"];
        let fixture = Fixture::without_git(&names.map(|name| (name, "")));
        let asked = || names.map(|name| is_built_by_second(&fixture.root, name.as_ref()));
        assert_eq!(asked(), [true, true, false, false, false]);
        fixture.write("mix.exs", "");
        assert_eq!(asked(), [true, true, false, true, true]);
    }

    #[test]
    fn a_python_file_gets_the_second_after_its_last_and_others_the_present_without_a_wait() {
        let fixture = Fixture::without_git(&[("a.py", ""), ("b.py", ""), ("c.rs", "")]);
        let ahead = second(4_000_000_000);
        set(&fixture.path("a.py"), ahead + Duration::from_millis(300)).unwrap();
        set(&fixture.path("b.py"), second(100)).unwrap();
        set(&fixture.path("c.rs"), ahead).unwrap();
        // A wait for the second after that build would never end.
        let time = |names: &[&str]| fresh_after(ahead, &fixture.root, names.iter().map(Path::new));
        assert_eq!(time(&["a.py", "b.py"]), second(4_000_000_001));
        let (before, time) = (SystemTime::now(), time(&["b.py", "c.rs", "new.py"]));
        assert!((before..=SystemTime::now()).contains(&time));
    }

    #[test]
    fn a_wait_for_the_next_second_does_not_undo_a_later_time() {
        let fixture = Fixture::without_git(&[("a.py", "")]);
        set(&fixture.path("a.py"), second(4_000_000_000)).unwrap();
        let time = fresh_after(second(100), &fixture.root, ["a.py", "b.ex"].map(Path::new));
        assert_eq!(time, second(4_000_000_001));
    }

    #[test]
    fn only_a_python_files_own_bytecode_is_removed() {
        let cached = ["a.cpython-313.pyc", "ab.cpython-313.pyc", "a.txt", "b.cpython-313.pyc"];
        let cached = cached.map(|name| format!("__pycache__/{name}"));
        let fixture = Fixture::without_git(&cached.each_ref().map(|path| (&**path, "")));
        forget_bytecode(&fixture.path("a.py"));
        forget_bytecode(&fixture.path("b.rb"));
        assert_eq!(cached.map(|path| fixture.path(&path).exists()), [false, true, true, true]);
    }
}
