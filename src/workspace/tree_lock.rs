//! The lock on the user's work tree. Whoever takes it first clears up after a run that died.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::journal::Journal;
use super::lock::{self, Lock, LockState};
use super::{Notify, Recovery, private};
use crate::model::Refusal;
use crate::process::{catch_interrupts, check_interrupt};
use crate::repo::Repo;

/// Longer than a guardian tries to end the processes of a run.
const CLEAN_UP: Duration = Duration::from_secs(45);
const POLL: Duration = Duration::from_millis(20);

/// While this lock is held, the work tree has no mutant of any other run in it.
pub struct TreeLock {
    pub(super) repo: Repo,
    pub(super) lock: Lock,
}

impl TreeLock {
    /// Takes the lock for a moment's reading or copying. Other commands wait even without `--wait`.
    pub fn take(repo: &Repo, wait: bool, notify: Notify) -> Result<Self> {
        Self::take_for(repo, true, wait, notify)
    }

    pub(super) fn take_for(repo: &Repo, brief: bool, wait: bool, notify: Notify) -> Result<Self> {
        let lock = acquire(repo, brief, wait, notify)?;
        let recovery = clear_up(repo, &lock, false)?;
        recovery.lines().iter().for_each(|line| notify(line));
        recovery.refuse_if_unresolved()?;
        Ok(Self { repo: repo.clone(), lock })
    }
}

pub fn lock_state(repo: &Repo) -> LockState {
    lock::state(&lock_dir(repo))
}

/// Clears up after a run that died. With `keep`, files that were edited since stay as they are.
pub fn recover(repo: &Repo, keep: bool, wait: bool, notify: Notify) -> Result<Recovery> {
    clear_up(repo, &acquire(repo, true, wait, notify)?, keep)
}

/// For commands that only read: clears up after a run that died, and else takes no lock.
pub fn recover_if_abandoned(repo: &Repo, notify: Notify) -> Result<()> {
    let abandoned = match lock_state(repo) {
        LockState::Held(_) => false,
        LockState::Stale(_) => true,
        LockState::Free | LockState::Changing => Journal::read(repo)?.is_some(),
    };
    if abandoned {
        let recovery = recover(repo, false, false, notify)?;
        recovery.lines().into_iter().chain(recovery.unresolved_message()).for_each(|l| notify(&l));
    }
    Ok(())
}

pub(super) fn lock_dir(repo: &Repo) -> PathBuf {
    repo.git_dir().join("truekill.lock")
}

fn acquire(repo: &Repo, brief: bool, wait: bool, notify: Notify) -> Result<Lock> {
    catch_interrupts()?;
    let dir = lock_dir(repo);
    let mut notify_once = Some(notify);
    let mut last_held = Instant::now();
    loop {
        check_interrupt()?;
        if let Some(lock) = Lock::try_take(&dir, brief)? {
            return Ok(lock);
        }
        let state = lock::state(&dir);
        if !wait {
            refuse_to_wait(&dir, &state, last_held.elapsed())?;
        }
        if let LockState::Held(holder) = state {
            last_held = Instant::now();
            if let Some(notify) = notify_once.take() {
                notify(&format!("waiting for {holder} to release the lock"));
            }
        }
        std::thread::sleep(POLL);
    }
}

/// Without `--wait`, only a brief holder and the clean-up after a dead one are waited for.
fn refuse_to_wait(dir: &Path, state: &LockState, since_held: Duration) -> Result<(), Refusal> {
    match state {
        LockState::Held(holder) if holder.brief => Ok(()),
        LockState::Held(holder) => Err(Refusal(format!(
            "{holder} holds the lock on this work tree.\n  \
             Let it finish, or pass --wait."
        ))),
        _ if since_held > CLEAN_UP => Err(Refusal(format!(
            "the lock {} is kept by a helper process of a run that died.\n  \
             Continue or end any stopped tk-guardian or tk-supervisor, or pass --wait.",
            dir.display()
        ))),
        _ => Ok(()),
    }
}

fn clear_up(repo: &Repo, lock: &Lock, keep: bool) -> Result<Recovery> {
    let ended = lock.ended + private::end_leftovers(repo)?;
    let Some(journal) = Journal::read(repo)? else {
        return Ok(Recovery { ended, ..Recovery::default() });
    };
    let mut recovery = Recovery { ended, ..Recovery::of(&journal)? };
    let edited: Vec<_> = recovery.unresolved.iter().map(|target| target.path.clone()).collect();
    // After a checkout, a stash or a commit, git has what the user wants the file to be.
    if !edited.is_empty() && (keep || repo.dirty_among(&edited)?.is_empty()) {
        let aside = journal.set_aside()?;
        for mut target in recovery.unresolved.drain(..) {
            target.pristine_copy = aside.join(target.pristine_copy.file_name().unwrap_or_default());
            recovery.kept.push(target);
        }
    }
    Ok(recovery)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_helpers_of_a_dead_run_are_waited_for_during_45_seconds() {
        let after = |seconds| {
            refuse_to_wait("dir".as_ref(), &LockState::Changing, Duration::from_secs(seconds))
        };
        assert!(after(0).is_ok() && after(45).is_ok());
        assert!(after(46).unwrap_err().0.starts_with("the lock dir is kept by a helper process"));
    }
}
