//! Mutants in the user's own work tree, with a journal and a guardian to bring the files back.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use anyhow::{Result, bail};

use super::guardian::Guardian;
use super::journal::Journal;
use super::private::environment::{for_any_tree, inherited};
use super::tree_lock::TreeLock;
use super::watch::Outset;
use super::{Notify, Recovery};
use crate::model::FileEdit;
use crate::process::Supervisor;
use crate::repo::Repo;

/// The lock on the work tree, for a whole run. If truekill dies, a guardian releases it.
#[derive(Clone)]
pub struct RunLock(Arc<(Mutex<Guardian>, TreeLock)>);

impl RunLock {
    pub fn take(repo: &Repo, wait: bool, notify: Notify) -> Result<Self> {
        let held = TreeLock::take_for(repo, false, wait, notify)?;
        Ok(Self(Arc::new((Guardian::start(&held)?.into(), held))))
    }

    pub fn held(&self) -> &TreeLock {
        &self.0.1
    }

    pub(super) fn guardian(&self) -> MutexGuard<'_, Guardian> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct InPlace {
    journal: Option<Journal>,
    outset: Outset,
    pub lock: RunLock,
}

impl InPlace {
    pub fn open(lock: RunLock) -> Result<(Self, Supervisor)> {
        let outset = Outset::of(&lock.held().repo)?;
        let shared = Some(lock.held().lock.share()?);
        let supervisor = Supervisor::start_with(shared, &for_any_tree(&inherited))?;
        Ok((Self { journal: None, outset, lock }, supervisor))
    }

    pub fn apply(&mut self, edits: &[FileEdit], time: SystemTime) -> Result<()> {
        let (mut guardian, held) = (self.lock.guardian(), self.lock.held());
        if !guardian.is_alive() {
            *guardian = Guardian::start(held)?;
        }
        self.journal.insert(Journal::write(&held.repo, edits)?).apply(edits, time)
    }

    pub fn restore(&mut self, time: SystemTime) -> Result<()> {
        if let Some(journal) = &self.journal
            && let Some(message) =
                Recovery::from_targets(journal.restore(time)?).unresolved_message()
        {
            bail!(message);
        }
        self.journal = None;
        Ok(())
    }

    pub fn head_moved(&mut self) -> bool {
        self.outset.head_moved(&self.lock.held().repo)
    }

    pub fn changed_files(&self) -> Result<Vec<PathBuf>> {
        self.outset.changed_files(&self.lock.held().repo)
    }
}
