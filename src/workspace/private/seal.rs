//! Telling whether a slot is as the last run left it. If it is not, or the clock has been set back
//! since, a build tool could take a stale or damaged file there for a good one.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::workspace::mtime;

const SEAL: &str = "seal";

/// Records the state of the slot at `dir`, whose copies are in `trees`.
pub fn close(dir: &Path, trees: &Path) -> io::Result<()> {
    fs::write(dir.join(SEAL), serde_json::to_vec(&(seconds(mtime::now()), digest(dir, trees)))?)
}

/// Removes the seal, so that a run which dies leaves none. Returns whether the slot matched it.
pub fn open(dir: &Path, trees: &Path) -> bool {
    let seal = fs::read(dir.join(SEAL)).ok().filter(|_| fs::remove_file(dir.join(SEAL)).is_ok());
    let seal: Option<(f64, Vec<u8>)> = seal.and_then(|bytes| serde_json::from_slice(&bytes).ok());
    seal.is_some_and(|(time, sealed)| time <= seconds(mtime::now()) && sealed == digest(dir, trees))
}

fn seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

/// A hash of each file's name, size and time. Whole seconds survive the archive of a CI cache.
fn digest(dir: &Path, trees: &Path) -> Vec<u8> {
    let mut hasher = Sha256::new();
    let outside = (!trees.starts_with(dir)).then_some(trees);
    let walks = [dir].into_iter().chain(outside).map(|dir| WalkDir::new(dir).sort_by_file_name());
    for entry in walks.flatten().flatten().filter(|entry| entry.file_type().is_file()) {
        let found = entry.path().metadata().map(|found| [found.len() as i64, found.mtime()]);
        hasher.update(entry.path().as_os_str().as_bytes());
        found.into_iter().flatten().for_each(|number| hasher.update(number.to_le_bytes()));
    }
    hasher.finalize().to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::fixture::Fixture;
    use crate::workspace::tests::second;

    #[test]
    fn a_seal_holds_once_and_only_if_nothing_has_changed() {
        let holds_after = |meddle: &dyn Fn(&Fixture)| {
            let fixture = Fixture::without_git(&[("slot/side/lib", "built"), ("trees/a", "")]);
            let (dir, trees) = (fixture.path("slot"), fixture.path("trees"));
            close(&dir, &trees).unwrap();
            meddle(&fixture);
            let holds = open(&dir, &trees);
            assert!(!open(&dir, &trees));
            holds
        };
        assert!(holds_after(&|_| {}));
        assert!(!holds_after(&|it| it.write("slot/side/lib", "")));
        assert!(!holds_after(&|it| fs::remove_file(it.path("trees/a")).unwrap()));
        assert!(!holds_after(&|it| mtime::set(&it.path("trees/a"), second(1 << 32)).unwrap()));
        let sealed_tomorrow = |fixture: &Fixture| {
            let (time, digest): (f64, Vec<u8>) =
                serde_json::from_str(&fixture.read("slot/seal")).unwrap();
            fixture.write("slot/seal", &serde_json::json!([time + 86_400.0, digest]).to_string());
        };
        assert!(!holds_after(&sealed_tomorrow));
    }
}
