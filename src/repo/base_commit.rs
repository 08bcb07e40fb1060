//! Builds the base commit for `--in-diff`: the work tree with the given diff undone.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;

use super::Repo;
use super::program::{as_path, records, run};

/// A file to put into a commit.
pub struct OldFile<'a> {
    pub path: &'a Path,
    /// Git's file mode, such as `100644`.
    pub mode: &'a str,
    pub bytes: Vec<u8>,
}

impl Repo {
    /// Makes a commit on top of HEAD that has the `dirty` files as they are now, lacks the `added`
    /// files, and has the `old` contents. No ref points to it, so `git gc` will remove it.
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
            fs::write(&copy, bytes)?;
            let blob = id(run(git().args(["hash-object", "-w", "--path"]).arg(path).arg(copy))?);
            let mut entry = OsString::from(format!("{mode},{blob},"));
            entry.push(path);
            run(git().args(["update-index", "--add", "--replace", "--cacheinfo"]).arg(entry))?;
        }
        let tree = id(run(git().arg("write-tree"))?);
        let mut commit = git();
        // With a fixed author and date, the same tree gets the same commit id, so its builds are
        // reused.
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
