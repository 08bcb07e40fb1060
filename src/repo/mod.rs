//! Git: the root, dirtiness, trees and diffs.
//!
//! Whatever reads or writes a repository runs the git program, because libgit2 cannot open a
//! reftable or SHA-256 repository and misreads sparse indexes and filters. libgit2 computes the ids
//! of SHA-1 objects in memory, which needs no repository.

mod base_commit;
mod committed;
mod diff;
mod dirty;
mod export;
mod files;
mod program;
mod pruned;
mod replica;
mod stamp;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fs_err as fs;

pub use base_commit::OldFile;
pub use committed::Staged;
pub use program::LOCATING_VARIABLES;
pub use stamp::HeadStamp;

/// A git work tree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repo {
    root: PathBuf,
    git_dir: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    pub commit: String,
    pub tree: String,
}

impl Repo {
    /// The work tree that holds `from`.
    pub fn discover(from: &Path) -> Result<Self> {
        let ask =
            |what| program::run(program::git(from).args(["rev-parse", what])).map(program::path);
        match ask("--show-toplevel") {
            Ok(root) => Self::at(&root, &ask("--absolute-git-dir")?),
            Err(error) if error.to_string().contains("not a git repository") => bail!(
                "{} is not in a git repository.\n  Go to your project, or run `git init` and commit its files.",
                std::path::absolute(from)?.display()
            ),
            Err(error) => {
                Err(error.context(format!("cannot find a git work tree at {}", from.display())))
            }
        }
    }

    /// The work tree whose root is exactly `root`, such as a submodule's.
    pub fn rooted_at(root: &Path) -> Result<Self> {
        let dot_git = root.join(".git");
        if dot_git.is_dir() {
            return Self::at(root, &dot_git);
        }
        let link = fs::read(&dot_git)?;
        let git_dir = link.strip_prefix(b"gitdir: ");
        let git_dir = git_dir.with_context(|| format!("{} names no git dir", dot_git.display()))?;
        Self::at(root, &root.join(program::path(git_dir.trim_ascii_end().to_vec())))
    }

    pub fn at(root: &Path, git_dir: &Path) -> Result<Self> {
        Ok(Self { root: fs::canonicalize(root)?, git_dir: fs::canonicalize(git_dir)? })
    }

    /// The work tree's root: absolute, and free of symlinks.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// This work tree's own git dir, also when it is a linked one.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// Where truekill keeps its journal, archives and scratch copies. It may not exist yet.
    pub fn state_dir(&self) -> PathBuf {
        self.git_dir.join("truekill")
    }

    /// Where archives go unless the user says otherwise.
    pub fn runs_dir(&self) -> PathBuf {
        self.state_dir().join("runs")
    }

    pub fn head(&self) -> Result<Head> {
        // This prints `commit ID` and the tree's id, or nothing if there are no commits.
        let flags = ["rev-list", "-1", "--ignore-missing", "--format=%T", "HEAD", "--"];
        let printed = program::run(self.git().args(flags))?;
        match String::from_utf8_lossy(&printed).split_whitespace().collect::<Vec<_>>()[..] {
            ["commit", commit, tree] => Ok(Head { commit: commit.into(), tree: tree.into() }),
            _ => bail!(
                "the repository at {} has no commits.\n  Commit your files first.",
                self.root.display()
            ),
        }
    }

    /// The id of the commit that `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        match self.commit(revision)? {
            Some(commit) => Ok(commit),
            None if self.is_shallow() => bail!(
                "{revision:?} names no commit in this shallow clone.\n  {}",
                diff::how_to_fetch(revision)
            ),
            None => {
                bail!("{revision:?} names no commit.\n  Check its spelling, or `git fetch` it.")
            }
        }
    }

    fn commit(&self, revision: &str) -> Result<Option<String>> {
        let id_of = |name: &str| {
            program::answer(self.git().args([
                "rev-parse",
                "-q",
                "--verify",
                "--end-of-options",
                name,
            ]))
        };
        // Two steps, because a revision such as `:/text` would take the suffix for part of its text.
        let Some(object) = id_of(revision)? else { return Ok(None) };
        id_of(&format!("{object}^{{commit}}"))
    }

    /// The git dir that all linked work trees share.
    fn common_dir(&self) -> PathBuf {
        match fs::read(self.git_dir.join("commondir")) {
            Ok(text) => self.git_dir.join(program::path(text)),
            Err(_) => self.git_dir.clone(),
        }
    }

    fn is_shallow(&self) -> bool {
        self.common_dir().join("shallow").exists()
    }
}

#[cfg(test)]
pub mod fixture;
#[cfg(test)]
mod tests;
