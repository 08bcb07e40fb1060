//! A commit of the tree as it was before a diff, where only the diff tells that.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Repo;
use super::program::{as_path, records, run};

/// A file to put into a commit.
pub struct OldFile<'a> {
    pub path: &'a Path,
    /// As git writes it.
    pub mode: &'a str,
    pub bytes: Vec<u8>,
}

impl Repo {
    /// Commits HEAD with the `dirty` files as they are, less those `added`, and with the `old` ones.
    /// No branch leads to the commit, so git drops it in time.
    pub fn commit_earlier(
        &self,
        dirty: &[String],
        added: &[&Path],
        old: &[OldFile],
    ) -> Result<String> {
        let dir = tempfile::tempdir().context("cannot make a temporary directory")?;
        let git = || self.git_with_index(&dir.path().join("index"));
        let id = |printed: Vec<u8>| String::from_utf8_lossy(&printed).trim_end().to_owned();
        run(git().args(["read-tree", "HEAD"]))?;
        let dirty: Vec<_> = dirty.iter().filter(|path| !self.root.join(path).is_dir()).collect();
        for paths in dirty.chunks(256) {
            run(git().args(["update-index", "--add", "--remove", "--replace", "--"]).args(paths))?;
        }
        for paths in added.chunks(256) {
            run(git().args(["update-index", "--force-remove", "--"]).args(paths))?;
        }
        for OldFile { path, mode, bytes } in old {
            let copy = dir.path().join("file");
            fs::write(&copy, bytes).with_context(|| format!("cannot write {}", copy.display()))?;
            let blob = id(run(git().args(["hash-object", "-w", "--path"]).arg(path).arg(copy))?);
            let mut entry = OsString::from(format!("{mode},{blob},"));
            entry.push(path);
            run(git().args(["update-index", "--add", "--replace", "--cacheinfo"]).arg(entry))?;
        }
        let tree = id(run(git().arg("write-tree"))?);
        let mut commit = git();
        // The same tree always gets the same commit, and so keeps its builds.
        for role in ["AUTHOR", "COMMITTER"] {
            let fields = [("NAME", "truekill"), ("EMAIL", ""), ("DATE", "2000-01-01T00:00:00Z")];
            commit.envs(fields.map(|(field, value)| (format!("GIT_{role}_{field}"), value)));
        }
        commit.args(["commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "Before the diff", &tree]);
        run(&mut commit).map(id)
    }

    pub fn files_at(&self, commit: &str) -> Result<Vec<PathBuf>> {
        let listed = run(self.git().args(["ls-tree", "-r", "-z", "--name-only", commit]))?;
        Ok(records(&listed).map(|path| as_path(path).to_owned()).collect())
    }
}
