//! The outputs that one run has written so far, from file events.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::layout::Layout;
use crate::process::{Change, FileEvents};

#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    /// How often the output was closed after a write, or renamed into place.
    pub writes: u32,
    /// Whether the output's first events came before its directory was watched.
    pub found_late: bool,
    modified: u32,
}

pub struct Ledger<'a> {
    events: FileEvents,
    root: &'a Path,
    layout: &'a Layout,
    /// Every output that the run has touched, even if it is gone again.
    pub entries: BTreeMap<PathBuf, Entry>,
    pub finished: BTreeSet<PathBuf>,
    /// Outputs that were written to and not yet closed.
    writing: BTreeSet<PathBuf>,
    /// Outputs that appeared with no write seen: just opened, or linked into place.
    appeared: BTreeSet<PathBuf>,
    /// Outputs closed or first found in the latest update. They may have been open until then.
    pub just_ended: BTreeSet<PathBuf>,
    pub checkpoint_writes: u64,
    /// The checkpoint was written after the latest output, and is not being written now.
    pub checkpoint_is_current: bool,
}

impl<'a> Ledger<'a> {
    /// Starts watching. Files that already exist are not recorded.
    pub fn open(root: &'a Path, layout: &'a Layout) -> Result<Self> {
        let watched = layout.clone();
        Ok(Self {
            events: FileEvents::watch(root, move |directory| watched.may_hold_work(directory))?,
            root,
            layout,
            entries: BTreeMap::new(),
            finished: BTreeSet::new(),
            writing: BTreeSet::new(),
            appeared: BTreeSet::new(),
            just_ended: BTreeSet::new(),
            checkpoint_writes: 0,
            checkpoint_is_current: false,
        })
    }

    pub fn update(&mut self) -> Result<()> {
        let earlier = self.checkpoint_writes;
        self.just_ended.clear();
        for event in self.events.drain()? {
            if event.change == Change::Removed {
                for set in [&mut self.finished, &mut self.writing, &mut self.appeared] {
                    let under = set.range(event.path.clone()..).cloned();
                    let gone: Vec<_> = under.take_while(|p| p.starts_with(&event.path)).collect();
                    for path in gone {
                        set.remove(&path);
                    }
                }
            } else if event.path == self.layout.checkpoint {
                self.take_checkpoint(event.change);
            } else if self.layout.is_output(&event.path) {
                self.take_output(event.path, event.change);
            }
        }
        // A file that is linked into place is never closed under its new name.
        let has_bytes = |path: &PathBuf| {
            fs::symlink_metadata(self.root.join(path)).is_ok_and(|m| m.is_file() && m.len() > 0)
        };
        let linked: Vec<_> = self.appeared.extract_if(.., has_bytes).collect();
        self.checkpoint_is_current &= linked.is_empty() || self.checkpoint_writes > earlier;
        self.finished.extend(linked);
        Ok(())
    }

    /// The outputs that are begun and not finished.
    pub fn open_outputs(&self) -> BTreeSet<PathBuf> {
        &self.writing | &self.appeared
    }

    fn take_checkpoint(&mut self, change: Change) {
        // A job may keep its checkpoint open and append to it, so a write counts before its close.
        let emptied =
            || fs::metadata(self.root.join(&self.layout.checkpoint)).is_ok_and(|m| m.len() == 0);
        self.checkpoint_is_current = change != Change::Created && !emptied();
        self.checkpoint_writes += u64::from(change != Change::Closed);
    }

    fn take_output(&mut self, path: PathBuf, change: Change) {
        if matches!(change, Change::Closed | Change::Found) {
            self.just_ended.insert(path.clone());
        }
        let entry = self.entries.entry(path.clone()).or_default();
        match change {
            Change::Created | Change::Found => {
                entry.found_late |= change == Change::Found;
                self.appeared.insert(path);
            }
            Change::Modified => {
                entry.modified += 1;
                self.appeared.remove(&path);
                self.finished.remove(&path);
                self.writing.insert(path);
            }
            Change::Closed | Change::MovedIn => {
                // Opening a file for writing, for example to lock it, does not count as a write.
                if change == Change::MovedIn || entry.modified > 0 {
                    entry.modified = entry.modified.saturating_sub(1);
                    entry.writes += 1;
                }
                self.checkpoint_is_current = false;
                self.appeared.remove(&path);
                self.writing.remove(&path);
                self.finished.insert(path);
            }
            Change::Removed => {}
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs::File;
    use std::io::Write;

    use super::*;

    fn in_a_copy(test: impl FnOnce(&Path, &mut Ledger)) {
        let (root, layout) = (tempfile::tempdir().unwrap(), Layout::usual());
        fs::create_dir(root.path().join("outputs")).unwrap();
        test(root.path(), &mut Ledger::open(root.path(), &layout).unwrap());
    }

    #[test]
    fn an_output_is_finished_once_it_is_closed_renamed_or_linked_into_place() {
        in_a_copy(|root, ledger| {
            let mut open = File::create(root.join("outputs/open")).unwrap();
            open.write_all(b"half").unwrap();
            fs::write(root.join("outputs/draft.tmp"), "whole").unwrap();
            fs::hard_link(root.join("outputs/draft.tmp"), root.join("outputs/linked")).unwrap();
            fs::rename(root.join("outputs/draft.tmp"), root.join("outputs/renamed")).unwrap();
            ledger.update().unwrap();
            assert_eq!(
                ledger.finished,
                ["outputs/linked", "outputs/renamed"].map(PathBuf::from).into()
            );
            assert_eq!(ledger.open_outputs(), [PathBuf::from("outputs/open")].into());
        });
    }

    #[test]
    fn two_writes_between_two_looks_are_both_counted() {
        in_a_copy(|root, ledger| {
            for _ in 0..2 {
                fs::write(root.join("outputs/a.tmp"), "same").unwrap();
                fs::rename(root.join("outputs/a.tmp"), root.join("outputs/a")).unwrap();
            }
            ledger.update().unwrap();
            assert_eq!(ledger.entries[Path::new("outputs/a")].writes, 2);
        });
    }
}
