//! One file as HEAD and the index hold it.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use super::Repo;
use super::program::{entries, run};

/// What is staged for a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staged {
    Nothing,
    TheWorkingFile,
    /// A third version, which exists nowhere else.
    SomethingElse,
}

impl Repo {
    /// HEAD's bytes of a file, as a checkout would write them and as they are stored. The two
    /// differ under a filter or a line-ending rule. `None` if HEAD has no such file.
    pub fn committed(&self, path: &Path) -> Result<Option<[Vec<u8>; 2]>> {
        let (repo, path) = self.owner_of(path);
        let Some(id) = repo.committed_id(&path)? else { return Ok(None) };
        let mut named = OsString::from("--path=");
        named.push(&path);
        let checked_out = run(repo.git().args(["cat-file", "--filters"]).arg(named).arg(&id))?;
        Ok(Some([checked_out, run(repo.git().args(["cat-file", "blob", &id]))?]))
    }

    pub fn staged(&self, path: &Path) -> Result<Staged> {
        let (repo, path) = self.owner_of(path);
        let listed = run(repo.git().args(["ls-files", "-z", "--stage", "--"]).arg(&path))?;
        let staged = entries(&listed).find_map(|(words, _)| Some((*words.get(1)?).to_owned()));
        if staged == repo.committed_id(&path)? {
            return Ok(Staged::Nothing);
        }
        let working = run(repo.git().args(["hash-object", "--"]).arg(&path))?;
        let same = staged.is_some_and(|id| id.as_bytes() == working.trim_ascii_end());
        Ok(if same { Staged::TheWorkingFile } else { Staged::SomethingElse })
    }

    /// Resets a file in the index to its version in HEAD.
    pub fn unstage(&self, path: &Path) -> Result<()> {
        let (repo, path) = self.owner_of(path);
        run(repo.git().args(["reset", "-q", "HEAD", "--"]).arg(path)).map(drop)
    }

    fn committed_id(&self, path: &Path) -> Result<Option<String>> {
        let listed = run(self.git().args(["ls-tree", "-z", &self.head()?.tree, "--"]).arg(path))?;
        Ok(entries(&listed).find_map(|(words, _)| match words[..] {
            [_, "blob", id] => Some(id.to_owned()),
            _ => None,
        }))
    }
}
