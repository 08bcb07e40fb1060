//! Linux: which of some directories have had an entry made, written or removed, from inotify.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

pub struct ChangedDirs {
    inotify: OwnedFd,
    dirs: HashMap<i32, PathBuf>,
}

impl ChangedDirs {
    pub fn new() -> io::Result<Self> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        Ok(Self { inotify, dirs: HashMap::new() })
    }

    /// Watches `dir` in `root`, and none of the directories in it.
    pub fn watch(&mut self, root: &Path, dir: &Path) -> io::Result<()> {
        // A write through a mapping shows only as the close of the file.
        let flags = WatchFlags::CREATE
            | WatchFlags::MODIFY
            | WatchFlags::ATTRIB
            | WatchFlags::CLOSE_WRITE
            | WatchFlags::MOVE
            | WatchFlags::DELETE
            | WatchFlags::ONLYDIR;
        self.dirs.insert(inotify::add_watch(&self.inotify, root.join(dir), flags)?, dir.into());
        Ok(())
    }

    pub fn any(&self) -> bool {
        rustix::io::ioctl_fionread(&self.inotify) != Ok(0)
    }

    /// The directories that changed since the last call; `None` if the kernel lost count.
    pub fn take(&mut self) -> Option<BTreeSet<PathBuf>> {
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut reader = inotify::Reader::new(&self.inotify, &mut buffer);
        let (mut changed, mut whole) = (BTreeSet::new(), true);
        loop {
            match reader.next() {
                Ok(event) => {
                    whole &= !event.events().contains(ReadFlags::QUEUE_OVERFLOW);
                    changed.extend(self.dirs.get(&event.wd()).cloned());
                }
                Err(Errno::INTR) => {}
                Err(error) => return (whole && error == Errno::AGAIN).then_some(changed),
            }
        }
    }
}
