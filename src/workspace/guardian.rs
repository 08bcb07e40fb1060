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

/// A handle to the guardian process. Dropping it ends that process.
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
        // Kill the guardian before its stdin closes, which it would take for truekill's death.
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
    // End processes first, or a running compiler could stamp the mutant's build as the newer.
    let ended = mark.end_processes();
    let repo = Repo::at(root, git_dir)?;
    let recovery =
        Journal::read(&repo)?.as_ref().map(Recovery::of).transpose()?.unwrap_or_default();
    ended?;
    lock::release(&lock_dir(&repo));
    Ok(recovery.lines().into_iter().chain(recovery.unresolved_message()).collect())
}

#[cfg(test)]
impl Guardian {
    pub fn pid(&self) -> rustix::process::Pid {
        rustix::process::Pid::from_child(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use rustix::process::test_kill_process;

    use super::*;
    use crate::process::fixture::Leftover;
    use crate::repo::fixture::Fixture;
    use crate::workspace::tests::{NO_RUN, abandon_lock, mutate};

    /// A guardian whose truekill has died already. Returns whether it succeeded, and what it said.
    fn orphaned(fixture: &Fixture, mark: &[&str]) -> (bool, String) {
        let mut command = helper_command(ROLE).unwrap();
        command.arg(&fixture.root).arg(fixture.path(".git")).args(mark);
        let output = command.stderr(Stdio::piped()).output().unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    }

    #[test]
    fn it_ends_the_run_restores_releases_the_lock_and_says_what_is_left_to_do() {
        let fixture = Fixture::without_git(&[("a", "old"), ("b", "old")]);
        let (mut leftover, lock) = (Leftover::start(), lock_dir(&fixture.repo()));
        abandon_lock(&lock, leftover.mark);
        mutate(&fixture, &["a", "b"]);
        fixture.write("b", "edited");
        let (succeeded, said) = orphaned(&fixture, &[&leftover.mark.0.to_string()]);
        assert!(succeeded && said.starts_with("truekill: restored a, "), "{said}");
        assert!(said.contains("\ntruekill: b was edited while it held a mutant"), "{said}");
        assert_eq!([fixture.read("a"), fixture.read("b")], ["old", "edited"]);
        assert!(!leftover.is_running() && !lock.exists());
    }

    #[test]
    fn it_reports_a_journal_that_it_cannot_use_and_does_nothing_without_a_mark() {
        let fixture = Fixture::without_git(&[(".git/truekill/journal/journal.json", "{")]);
        let (_, said) = orphaned(&fixture, &[&NO_RUN.0.to_string()]);
        assert!(said.starts_with("truekill: cannot use the journal"), "{said}");
        for mark in [&[][..], &["many"]] {
            assert_eq!(orphaned(&fixture, mark), (false, String::new()));
        }
    }

    #[test]
    fn one_that_is_dismissed_is_gone_and_has_touched_nothing() {
        let fixture = Fixture::without_git(&[("a", "old")]);
        let held = TreeLock::take(&fixture.repo(), false, &|_| {}).unwrap();
        let guardian = Guardian::start(&held).unwrap();
        mutate(&fixture, &["a"]);
        let pid = guardian.pid();
        drop(guardian);
        assert!(test_kill_process(pid).is_err());
        assert_eq!(fixture.read("a"), "new");
    }
}
