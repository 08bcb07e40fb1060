//! Running the git program.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, anyhow};

use super::Repo;

/// Git sets these for hooks. Left set, they would send a git command to the wrong repository.
pub const LOCATING_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
];

/// These would change what a path matches, the shape of a diff, or what `git config` lists.
const MEDDLING_VARIABLES: [&str; 5] = [
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_DIFF_OPTS",
    "GIT_CONFIG",
];

impl Repo {
    /// The git program, bound to this work tree.
    pub(super) fn git(&self) -> Command {
        let mut command = git(&self.root);
        for name in LOCATING_VARIABLES {
            command.env_remove(name);
        }
        command.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.root);
        command
    }

    /// Like `git`, but with a separate index file. It leaves no shared index in the git dir.
    pub(super) fn git_with_index(&self, index: &Path) -> Command {
        let mut git = self.git();
        git.env("GIT_INDEX_FILE", index);
        git.args(["-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"]);
        git
    }
}

pub fn git(dir: &Path) -> Command {
    let mut command = Command::new("git");
    // Without optional locks, our queries never block the user's own git commands. In its own
    // process group git does not receive Ctrl-C, so an interrupt is not reported as a git error.
    command.args(["--no-optional-locks", "--literal-pathspecs"]).process_group(0);
    command.current_dir(dir).stdin(Stdio::null()).env("LC_ALL", "C");
    for name in MEDDLING_VARIABLES {
        command.env_remove(name);
    }
    command
}

/// The output of a command that must succeed.
pub fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = output(command)?;
    if output.status.success() { Ok(output.stdout) } else { Err(failure(&output)) }
}

/// What a command prints, or `None` if it exits with status 1, which is how git says "not found".
pub fn answer(command: &mut Command) -> Result<Option<String>> {
    let output = output(command)?;
    match output.status.code() {
        Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())),
        Some(1) => Ok(None),
        _ => Err(failure(&output)),
    }
}

fn output(command: &mut Command) -> Result<Output> {
    let output = command.output().context("cannot run git; is it installed and on PATH?")?;
    crate::process::check_interrupt()?;
    Ok(output)
}

fn failure(output: &Output) -> anyhow::Error {
    anyhow!(
        "git failed ({}): {}",
        output.status,
        String::from_utf8_lossy(&output.stderr).trim_end()
    )
}

/// Reads a path from one line of git's output.
pub fn path(mut line: Vec<u8>) -> PathBuf {
    line.pop_if(|last| *last == b'\n');
    OsString::from_vec(line).into()
}

/// The records of output made with `-z`.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The words before the tab and the path after it, in the records of `ls-tree` and `ls-files -s`.
pub fn entries(output: &[u8]) -> impl Iterator<Item = (Vec<&str>, &Path)> {
    records(output).filter_map(|record| {
        let tab = memchr::memchr(b'\t', record)?;
        let words = std::str::from_utf8(&record[..tab]).ok()?.split(' ').collect();
        Some((words, as_path(&record[tab + 1..])))
    })
}
