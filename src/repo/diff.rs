//! What has changed since a revision.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fs_err::{self as fs, File};

use super::Repo;
use super::program::{answer, as_path, records, run};

/// Overrides every setting that changes the shape of a diff.
const PLAIN_DIFF: [&str; 14] = [
    "-c",
    "diff.suppressBlankEmpty=false",
    "diff",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--no-relative",
    "--unified=3",
    "--full-index",
    "--find-renames",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--submodule=diff",
    "--ignore-submodules=untracked",
];

impl Repo {
    /// The latest common ancestor of HEAD and `revision`.
    pub fn merge_base(&self, revision: &str) -> Result<String> {
        let (theirs, ours) = (self.resolve(revision)?, self.head()?.commit);
        match answer(self.git().args(["merge-base", &theirs, &ours]))? {
            Some(base) => Ok(base),
            None if self.is_shallow() => bail!(
                "this shallow clone lacks the commit where HEAD left {revision}.\n  {}",
                how_to_fetch(revision)
            ),
            None => bail!(
                "{revision} and HEAD have no commit in common, so there is no base to compare with"
            ),
        }
    }

    /// The diff from the merge base of `revision` and HEAD to the working tree, with untracked
    /// files as new ones.
    pub fn diff_since(&self, revision: &str) -> Result<Vec<u8>> {
        let base = self.merge_base(revision)?;
        // `git diff` may rewrite the index, so it runs on a copy.
        let dir = tempfile::tempdir().context("cannot make a temporary directory")?;
        let index = dir.path().join("index");
        self.index_with_untracked(&index)?;
        run(self.git_with_index(&index).args(PLAIN_DIFF).args([&base, "--"]))
    }

    /// The files that differ between two commits, each with its status letter, such as `A` or `M`.
    pub fn changes_between(&self, old: &str, new: &str) -> Result<Vec<(char, PathBuf)>> {
        let flags = ["diff-tree", "-r", "-z", "--name-status", "--no-renames"];
        let listed = run(self.git().args(flags).args(["--ignore-submodules=none", old, new]))?;
        let fields: Vec<&[u8]> = records(&listed).collect();
        let change = |[how, path]: &[&[u8]; 2]| (char::from(how[0]), as_path(path).to_owned());
        Ok(fields.as_chunks().0.iter().map(change).collect())
    }

    pub fn blob(&self, id: &str) -> Result<Vec<u8>> {
        run(self.git().args(["cat-file", "blob", id]))
    }

    /// Whether git's id of the working file starts with `id`.
    pub fn has_blob_id(&self, path: &Path, id: &str) -> bool {
        let own = run(self.git().args(["hash-object", "--"]).arg(path));
        own.is_ok_and(|own| own.starts_with(id.as_bytes()))
    }

    /// Whether some commit before HEAD may have had the file. A shallow clone lacks that history,
    /// so there it is enough that the file's folder exists.
    pub fn may_have_had(&self, path: &Path) -> Result<bool> {
        let commit = run(self.git().args(["rev-list", "-1", "HEAD", "--"]).arg(path))?;
        let has_folder = || self.root.join(path).parent().is_some_and(Path::is_dir);
        Ok(!commit.is_empty() || (self.is_shallow() && has_folder()))
    }

    /// The lines of the working files that hold any of these words, each with its file.
    pub fn lines_with(&self, words: &BTreeSet<String>) -> Result<Vec<(PathBuf, String)>> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let mut grep = self.git();
        grep.args(["grep", "--untracked", "-I", "-F", "-z", "--full-name"]);
        grep.args(["--no-color", "--no-line-number", "--no-column"]);
        let found = answer(grep.args(words.iter().flat_map(|word| ["-e", word])))?;
        let lines =
            found.iter().flat_map(|found| found.lines()).filter_map(|it| it.split_once('\0'));
        Ok(lines.map(|(file, line)| (file.into(), line.into())).collect())
    }

    fn index_with_untracked(&self, index: &Path) -> Result<()> {
        let real = self.git_dir.join("index");
        if let Ok(metadata) = fs::metadata(&real) {
            // The copy keeps the mtime, because git rereads every file that is not older than the
            // index.
            fs::copy(&real, index)?;
            File::open(index)?.set_modified(metadata.modified()?)?;
        }
        let untracked = self.untracked()?;
        let files: Vec<_> = records(&untracked).filter(|path| !path.ends_with(b"/")).collect();
        if !files.is_empty() {
            let list = index.with_extension("list");
            fs::write(&list, files.join(&0))?;
            let mut add = self.git_with_index(index);
            add.args([
                "add",
                "--intent-to-add",
                "--sparse",
                "--pathspec-file-nul",
                "--pathspec-from-file",
            ]);
            run(add.arg(list))?;
        }
        Ok(())
    }
}

pub(super) fn how_to_fetch(revision: &str) -> String {
    let branch = revision.strip_prefix("origin/").filter(|name| !name.contains(['~', '^', '@']));
    let refspec =
        branch.map(|name| format!(" {name}:refs/remotes/origin/{name}")).unwrap_or_default();
    format!(
        "Run `git fetch --unshallow origin{refspec}`, or have CI check out with `fetch-depth: 0`."
    )
}
