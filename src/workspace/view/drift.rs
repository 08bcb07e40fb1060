//! Keeping what the user does during a run out of the views.
//!
//! Large ignored directories show through from the real tree, and so would anything new beside
//! them. And a build that the user makes there from an edited source would pass for up to date.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Instant, SystemTime};

use crate::process::{make_whiteout, set_opaque};
use crate::workspace::private::Stored;
use crate::workspace::private::listing::{Kind, Stat};
use crate::workspace::private::sync::Mirror;

/// Checking the sources for edits may take at most one part in this many of the run's time.
const LOOKING_SHARE: u32 = 20;

pub struct Drift(Mutex<State>);

struct State {
    /// The directories in which the real tree shows, and when each had last changed.
    open_dirs: BTreeMap<PathBuf, Option<SystemTime>>,
    /// How many entries have been hidden in them.
    hidden: usize,
    /// The sources that the user has not touched yet, and those that they have.
    untouched: Vec<(PathBuf, Stat)>,
    edited: Vec<PathBuf>,
    next_look: Instant,
}

impl Drift {
    pub fn watch(snapshot: &Stored, mirror: &Mirror, watch_sources: bool) -> io::Result<Self> {
        let open: BTreeSet<_> =
            snapshot.large.iter().flat_map(|it| it.ancestors().skip(1)).collect();
        for dir in &open {
            for entry in fs::read_dir(snapshot.dir.join(dir))? {
                let entry = entry?;
                let inner = dir.join(entry.file_name());
                if entry.file_type()?.is_dir() {
                    let shows = open.contains(&*inner) || snapshot.large.contains(&inner);
                    set_opaque(&entry.path(), !shows)?;
                }
            }
        }
        let sources = mirror.wanted.iter().filter(|(path, entry)| {
            watch_sources && entry.stat.kind == Kind::File && snapshot.sources.contains(*path)
        });
        let drift = Self(Mutex::new(State {
            open_dirs: open.into_iter().map(|dir| (dir.to_owned(), None)).collect(),
            hidden: 0,
            untouched: sources.map(|(path, entry)| (path.clone(), entry.stat)).collect(),
            edited: Vec::new(),
            next_look: Instant::now(),
        }));
        drift.hide_new_entries(snapshot).map(|_| drift)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Hides the user's new entries, and returns the total. A view mounted with fewer may show
    /// some.
    pub fn hide_new_entries(&self, snapshot: &Stored) -> io::Result<usize> {
        let State { open_dirs, hidden, .. } = &mut *self.state();
        for (dir, known) in open_dirs {
            let real = snapshot.original.join(dir);
            let changed = fs::metadata(&real).and_then(|found| found.modified()).ok();
            if std::mem::replace(known, changed) == changed {
                continue;
            }
            for entry in fs::read_dir(real).into_iter().flatten().flatten() {
                let inner = dir.join(entry.file_name());
                let place = snapshot.dir.join(&inner);
                if place.symlink_metadata().is_err() && !snapshot.large.contains(&inner) {
                    make_whiteout(&place)?;
                    *hidden += 1;
                }
            }
        }
        Ok(*hidden)
    }

    /// The sources that the user has edited or removed, from the `known`th on.
    pub fn edited_sources(&self, root: &Path, known: usize) -> Vec<PathBuf> {
        let State { untouched, edited, next_look, .. } = &mut *self.state();
        let start = Instant::now();
        if *next_look <= start {
            let touched =
                untouched.extract_if(.., |(path, stat)| Stat::of(&root.join(path)) != Some(*stat));
            edited.extend(touched.map(|(path, _)| path));
            *next_look = start + start.elapsed() * LOOKING_SHARE;
        }
        edited[known..].to_vec()
    }
}
