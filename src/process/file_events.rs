//! Writes to the files under a directory, as the kernel reports them. Only Linux has this;
//! elsewhere `FileEvents::watch` is an error.

use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub enum Change {
    Created,
    Modified,
    /// Closed by a process that had it open for writing.
    Closed,
    /// Renamed to this path.
    MovedIn,
    /// Deleted or renamed away. It may be a directory.
    Removed,
    /// Already in a new directory when the watch on that began, so its first events were missed.
    Found,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEvent {
    /// Relative to the watched directory.
    pub path: PathBuf,
    pub change: Change,
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;

    use crate::process::FileEvents;

    fn drained(events: &mut FileEvents) -> Vec<String> {
        let events = events.drain().unwrap();
        events.iter().map(|event| format!("{:?} {}", event.change, event.path.display())).collect()
    }

    #[test]
    fn writes_and_renames_are_reported_in_order() {
        let dir = tempfile::tempdir().unwrap();
        let mut events = FileEvents::watch(dir.path(), |_| true).unwrap();
        fs::write(dir.path().join("a"), "1").unwrap();
        fs::rename(dir.path().join("a"), dir.path().join("b")).unwrap();
        let expected = ["Created a", "Modified a", "Closed a", "Removed a", "MovedIn b"];
        assert_eq!(drained(&mut events), expected);
    }

    #[test]
    fn a_new_directory_is_listed_and_then_watched_if_it_is_wanted() {
        let dir = tempfile::tempdir().unwrap();
        let mut events = FileEvents::watch(dir.path(), |path| path.starts_with("in")).unwrap();
        for directory in ["in/deep", "out"] {
            fs::create_dir_all(dir.path().join(directory)).unwrap();
            fs::write(dir.path().join(directory).join("a"), "1").unwrap();
        }
        assert_eq!(drained(&mut events), ["Found in/deep/a"]);
        fs::remove_file(dir.path().join("in/deep/a")).unwrap();
        assert_eq!(drained(&mut events), ["Removed in/deep/a"]);
    }
}
