//! The guardian: a detached process that sees truekill die, ends what it started, and restores.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, ExitCode, Stdio};

use anyhow::{Context, Result};

use super::journal::Journal;
use super::tree_lock::{TreeLock, lock_dir};
use super::{Recovery, lock};
use crate::model::printable;
use crate::process::{Mark, helper_arguments, helper_command};
use crate::repo::Repo;

const ROLE: &str = "guardian";

/// Dropping it dismisses the guardian.
pub struct Guardian(Child);

impl Guardian {
    pub fn start(held: &TreeLock) -> Result<Self> {
        let lock = held.lock.share()?;
        let start = || {
            let mut command = helper_command(ROLE)?;
            command.args([held.repo.root(), held.repo.git_dir()]);
            command.arg(Mark::of_this_run().0.to_string());
            // With stderr open, whoever reads truekill's output to its end has waited for the restore.
            command.stdin(Stdio::piped()).stdout(lock).stderr(Stdio::inherit()).spawn()
        };
        start().map(Self).context("cannot start the guardian process")
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(None))
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        // Before its stdin closes, which it would take for truekill's death.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Serves as a guardian, if this process was started as one.
pub fn guardian_main() -> Option<ExitCode> {
    let arguments = helper_arguments(ROLE)?;
    let [root, git_dir, mark] = &arguments[..] else { return Some(ExitCode::FAILURE) };
    let Some(mark) = mark.to_str().and_then(|mark| mark.parse().ok()) else {
        return Some(ExitCode::FAILURE);
    };
    // Nothing is ever sent: this returns when the kernel closes truekill's end.
    let _ = io::stdin().read_to_end(&mut Vec::new());
    let lines = clear_up(Path::new(root), Path::new(git_dir), Mark(mark));
    let text = lines.unwrap_or_else(|error| vec![format!("{error:#}")]);
    for line in text.iter().flat_map(|text| text.lines()) {
        let _ = writeln!(io::stderr(), "truekill: {}", printable(line));
    }
    Some(ExitCode::SUCCESS)
}

fn clear_up(root: &Path, git_dir: &Path, mark: Mark) -> Result<Vec<String>> {
    // First, or a compiler that is still running could stamp the mutant's build as the newer.
    let ended = mark.end_processes();
    let repo = Repo::at(root, git_dir)?;
    let recovery =
        Journal::read(&repo)?.as_ref().map(Recovery::of).transpose()?.unwrap_or_default();
    ended?;
    lock::release(&lock_dir(&repo));
    Ok(recovery.lines().into_iter().chain(recovery.unresolved_message()).collect())
}
