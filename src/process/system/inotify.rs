//! Linux: the writes under a directory, from inotify.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use crate::process::file_events::{Change, FileEvent};

const CHANGES: [(ReadFlags, Change); 6] = [
    (ReadFlags::CREATE, Change::Created),
    (ReadFlags::MODIFY, Change::Modified),
    (ReadFlags::CLOSE_WRITE, Change::Closed),
    (ReadFlags::MOVED_TO, Change::MovedIn),
    (ReadFlags::MOVED_FROM, Change::Removed),
    (ReadFlags::DELETE, Change::Removed),
];

pub struct FileEvents {
    inotify: OwnedFd,
    root: PathBuf,
    directories: HashMap<i32, PathBuf>,
    wanted: Box<dyn Fn(&Path) -> bool + Send>,
}

impl FileEvents {
    /// Watches `root`, and the directories in it, present and future, that are `wanted`.
    pub fn watch(root: &Path, wanted: impl Fn(&Path) -> bool + Send + 'static) -> Result<Self> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)
            .context("cannot watch files; see the limit fs.inotify.max_user_instances")?;
        let (root, wanted) = (root.to_owned(), Box::new(wanted));
        let mut events = Self { inotify, root, directories: HashMap::new(), wanted };
        events.enter(Path::new(""), &mut Vec::new())?;
        Ok(events)
    }

    /// The events since the last call, in order. It does not block.
    pub fn drain(&mut self) -> Result<Vec<FileEvent>> {
        let mut events = Vec::new();
        for (watch, flags, name) in self.read()? {
            if flags.contains(ReadFlags::QUEUE_OVERFLOW) {
                bail!("the kernel dropped file events; raise fs.inotify.max_queued_events");
            }
            let change = CHANGES.iter().find(|(flag, _)| flags.contains(*flag));
            let (Some(directory), Some(&(_, change))) = (self.directories.get(&watch), change)
            else {
                continue;
            };
            let path = directory.join(name);
            if !flags.contains(ReadFlags::ISDIR) {
                events.push(FileEvent { path, change });
            } else if change == Change::Removed {
                self.directories.retain(|_, directory| !directory.starts_with(&path));
                events.push(FileEvent { path, change });
            } else if (self.wanted)(&path) {
                self.enter(&path, &mut events)?;
            }
        }
        Ok(events)
    }

    fn read(&self) -> Result<Vec<(i32, ReadFlags, PathBuf)>> {
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut reader = inotify::Reader::new(&self.inotify, &mut buffer);
        let mut raw = Vec::new();
        // Bounded, since a process may write faster than this reads.
        while raw.len() < 1 << 16 || !reader.is_buffer_empty() {
            match reader.next() {
                Ok(event) => {
                    let name = event.file_name().map_or(&[][..], |name| name.to_bytes());
                    raw.push((event.wd(), event.events(), OsStr::from_bytes(name).into()));
                }
                Err(Errno::AGAIN) => break,
                Err(Errno::INTR) => {}
                Err(error) => return Err(error).context("cannot read file events"),
            }
        }
        Ok(raw)
    }

    /// Watches before it lists, so that no file is missed by both.
    fn enter(&mut self, directory: &Path, found: &mut Vec<FileEvent>) -> Result<()> {
        let flags = WatchFlags::CREATE
            | WatchFlags::MODIFY
            | WatchFlags::CLOSE_WRITE
            | WatchFlags::MOVE
            | WatchFlags::DELETE
            | WatchFlags::ONLYDIR
            | WatchFlags::DONT_FOLLOW
            | WatchFlags::EXCL_UNLINK;
        let full = self.root.join(directory);
        let watch = match inotify::add_watch(&self.inotify, &full, flags) {
            Err(Errno::NOENT | Errno::NOTDIR) => return Ok(()),
            watch => watch.with_context(|| {
                let full = full.display();
                format!("cannot watch {full}; see the limit fs.inotify.max_user_watches")
            })?,
        };
        self.directories.insert(watch, directory.to_owned());
        for entry in fs::read_dir(&full).into_iter().flatten().flatten() {
            let path = directory.join(entry.file_name());
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                found.push(FileEvent { path, change: Change::Found });
            } else if (self.wanted)(&path) {
                self.enter(&path, found)?;
            }
        }
        Ok(())
    }
}
