//! Git: the root, dirtiness, trees and diffs.
//!
//! libgit2 finds the repository and reads revisions without starting a process. The git program
//! does so where libgit2 cannot (reftable, SHA-256), and does all that involves the index: it
//! knows sparse and split indexes and filters, and is faster in a large tree.

mod committed;
mod diff;
mod dirty;
mod earlier;
mod export;
mod files;
mod program;
mod pruned;
mod replica;
mod stamp;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use git2::{Repository, RepositoryOpenFlags};

pub use committed::Staged;
pub use earlier::OldFile;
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
        let redirected =
            ["GIT_DIR", "GIT_WORK_TREE"].iter().any(|name| std::env::var_os(name).is_some());
        let no_ceilings: [&Path; 0] = [];
        if !redirected
            && let Ok(found) =
                Repository::open_ext(from, RepositoryOpenFlags::FROM_ENV, no_ceilings)
            && let Some(root) = found.workdir()
            && let Ok(repo) = Self::at(root, found.path())
            && from.canonicalize().is_ok_and(|from| from.starts_with(&repo.root))
        {
            return Ok(repo);
        }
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
        let link = std::fs::read(&dot_git)
            .with_context(|| format!("cannot read {}", dot_git.display()))?;
        let git_dir = link.strip_prefix(b"gitdir: ");
        let git_dir = git_dir.with_context(|| format!("{} names no git dir", dot_git.display()))?;
        Self::at(root, &root.join(program::path(git_dir.trim_ascii_end().to_vec())))
    }

    pub fn at(root: &Path, git_dir: &Path) -> Result<Self> {
        let real = |path: &Path| {
            path.canonicalize().with_context(|| format!("cannot find {}", path.display()))
        };
        Ok(Self { root: real(root)?, git_dir: real(git_dir)? })
    }

    /// Absolute, and free of symlinks.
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
        self.commit("HEAD")?.ok_or_else(|| {
            anyhow!(
                "the repository at {} has no commits.\n  Commit your files first.",
                self.root.display()
            )
        })
    }

    /// The id of the commit that `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        match self.commit(revision)? {
            Some(found) => Ok(found.commit),
            None if self.is_shallow() => bail!(
                "{revision:?} names no commit in this shallow clone.\n  {}",
                diff::how_to_fetch(revision)
            ),
            None => {
                bail!("{revision:?} names no commit.\n  Check its spelling, or `git fetch` it.")
            }
        }
    }

    fn commit(&self, revision: &str) -> Result<Option<Head>> {
        let by_library = || -> Result<Head, git2::Error> {
            let repository = Repository::open(&self.git_dir)?;
            let commit = repository.revparse_single(revision)?.peel_to_commit()?;
            Ok(Head { commit: commit.id().to_string(), tree: commit.tree_id().to_string() })
        };
        if let Ok(head) = by_library() {
            return Ok(Some(head));
        }
        let peel = |revision: &str, kind: &str| {
            let name = format!("{revision}^{{{kind}}}");
            program::answer(self.git().args([
                "rev-parse",
                "-q",
                "--verify",
                "--end-of-options",
                &name,
            ]))
        };
        let Some(commit) = peel(revision, "commit")? else { return Ok(None) };
        Ok(peel(&commit, "tree")?.map(|tree| Head { commit, tree }))
    }

    /// The git dir that all linked work trees share.
    fn common_dir(&self) -> PathBuf {
        match std::fs::read(self.git_dir.join("commondir")) {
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
