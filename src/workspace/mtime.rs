//! The defence against stale builds: choosing a modification time that every build tool takes for
//! a change, though the file keeps its size and was last built within the same second.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Python, pytest and Bootsnap know a cached file by its size and the whole second of its mtime.
const CACHED_BY_SECOND: [&str; 2] = ["py", "rb"];
/// Mix and rebar compare whole seconds, and Mix resets an mtime that lies in the future.
const BUILT_BY_SECOND: [&str; 7] = ["ex", "eex", "heex", "erl", "hrl", "xrl", "yrl"];

/// The time to give these files when they are next written. Cargo and make compare nanoseconds,
/// so the present will do; only where nothing else works does this wait for the next second.
pub fn fresh<'a>(root: &Path, paths: impl IntoIterator<Item = &'a Path>) -> SystemTime {
    fresh_after(SystemTime::now(), root, paths)
}

/// The same where nothing has been built since `last_build`, which may spare the wait.
pub fn fresh_after<'a>(
    last_build: SystemTime,
    root: &Path,
    paths: impl IntoIterator<Item = &'a Path>,
) -> SystemTime {
    let mut earliest = UNIX_EPOCH;
    let mut wait = false;
    for path in paths {
        let is = |kinds: &[&str]| path.extension().is_some_and(|e| kinds.iter().any(|k| e == *k));
        wait |= is(&BUILT_BY_SECOND);
        let Ok(old) = fs::metadata(root.join(path)) else { continue };
        let counts_seconds = old.ctime_nsec() == 0;
        // Mix also compiles in any file that a module names as an external resource.
        wait |= counts_seconds || (!is(&["exs"]) && root.join("mix.exs").exists());
        if is(&CACHED_BY_SECOND) {
            earliest = earliest.max(old.modified().map_or(UNIX_EPOCH, next_second));
        }
    }
    if wait {
        let due = next_second(last_build);
        std::thread::sleep(due.duration_since(SystemTime::now()).unwrap_or_default());
        earliest = earliest.max(due);
    }
    earliest.max(SystemTime::now())
}

fn next_second(time: SystemTime) -> SystemTime {
    let seconds = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    UNIX_EPOCH + Duration::from_secs(seconds + 1)
}

pub fn set(path: &Path, time: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(time)
}

/// Removes a Python file's bytecode. A new mtime does not outdate the unchecked kind, and the
/// user's next edit could fall in the very second that the mutant's was stamped with.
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
