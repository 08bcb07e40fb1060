//! What a scratch copy needs from git: a git dir of its own, and the files of another revision.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Repo;
use super::dirty::GITLINK;
use super::program::{answer, entries, records, run};

/// Settings that describe the original's layout, or would let a command reach it.
const NOT_INHERITED: [&str; 9] = [
    "core.repositoryformatversion",
    "core.bare",
    "core.worktree",
    "core.fsmonitor",
    "core.hookspath",
    "extensions.refstorage",
    "extensions.worktreeconfig",
    "include.",
    "includeif.",
];

/// The files of a git dir that has a repository's refs, index and settings, and borrows its
/// objects. Git only reads borrowed objects, so nothing done there reaches the original.
pub struct Replica {
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl Repo {
    /// A replica of this work tree's git dir, or of one that has `export` checked out.
    pub fn replica(&self, export: Option<&Export>) -> Result<Replica> {
        let common = self.common_dir();
        let head = match export {
            Some(export) => export.commit.clone(),
            None => match answer(self.git().args(["symbolic-ref", "-q", "HEAD"]))? {
                Some(branch) => format!("ref: {branch}"),
                None => self.head()?.commit,
            },
        };
        let refs = run(self.git().args(["for-each-ref", "--format=%(objectname) %(refname)"]))?;
        let objects = [common.join("objects").as_os_str().as_bytes(), b"\n"].concat();
        let mut files = vec![
            ("HEAD".into(), format!("{head}\n").into_bytes()),
            ("packed-refs".into(), refs),
            ("config".into(), self.inherited_config()?),
            ("objects/info/alternates".into(), objects),
        ];
        let index = export.map_or(self.git_dir.join("index"), |export| export.index.clone());
        let mut verbatim = vec![("index".into(), index)];
        verbatim.extend(
            ["shallow", "info/exclude", "info/attributes"]
                .map(|name| (name.into(), common.join(name))),
        );
        for entry in fs::read_dir(&self.git_dir)?.flatten() {
            if entry.file_name().as_bytes().starts_with(b"sharedindex.") {
                verbatim.push((entry.file_name().into(), entry.path()));
            }
        }
        if export.is_none() {
            verbatim
                .push(("info/sparse-checkout".into(), self.git_dir.join("info/sparse-checkout")));
        }
        files.extend(
            verbatim.into_iter().filter_map(|(name, from)| Some((name, fs::read(from).ok()?))),
        );
        Ok(Replica { files })
    }

    fn inherited_config(&self) -> Result<Vec<u8>> {
        let listed = run(self.git().args(["config", "--local", "--includes", "--list", "-z"]))?;
        let quoted =
            |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        let mut config = String::from("[core]\nrepositoryformatversion = 1\nbare = false\n");
        for record in records(&listed).map(String::from_utf8_lossy) {
            let (key, value) = record.split_once('\n').unwrap_or((&record, "true"));
            let Some((section, name)) = key.rsplit_once('.') else { continue };
            if NOT_INHERITED.iter().any(|prefix| key.starts_with(prefix)) {
                continue;
            }
            config += &match section.split_once('.') {
                Some((section, subsection)) => format!("[{section} \"{}\"]\n", quoted(subsection)),
                None => format!("[{section}]\n"),
            };
            config += &format!("{name} = \"{}\"\n", quoted(value));
        }
        Ok(config.into_bytes())
    }

    /// Checks `revision` out into the empty directory `tree`, with those of its submodules that
    /// are checked out here, and keeps their indexes in `indexes`. This work tree comes first.
    pub fn export(&self, revision: &str, tree: &Path, indexes: &Path) -> Result<Vec<Export>> {
        let mut exports = Vec::new();
        let mut waiting = vec![(self.clone(), PathBuf::new(), self.resolve(revision)?)];
        while let Some((repo, path, commit)) = waiting.pop() {
            let (dir, index) = (tree.join(&path), indexes.join(format!("index-{}", exports.len())));
            fs::create_dir_all(&dir).with_context(|| format!("cannot make {}", dir.display()))?;
            let mut checkout = Self::at(&dir, &repo.git_dir)?.git_with_index(&index);
            checkout.args([
                "read-tree",
                "--reset",
                "-u",
                "--no-sparse-checkout",
                "--no-recurse-submodules",
            ]);
            run(checkout.arg(&commit))
                .with_context(|| format!("cannot check out {commit} of {}", repo.root.display()))?;
            let listing = run(repo.git().args(["ls-tree", "-r", "-z", &commit]))?;
            for (words, inner) in entries(&listing) {
                if let [GITLINK, _, commit] = words[..]
                    && let Some(nested) = repo.nested(inner)
                {
                    waiting.push((nested, path.join(inner), commit.to_owned()));
                }
            }
            exports.push(Export { repo, path, commit, index });
        }
        Ok(exports)
    }
}

/// One repository's part of an exported revision.
pub struct Export {
    pub repo: Repo,
    /// Where it is within the export.
    pub path: PathBuf,
    commit: String,
    index: PathBuf,
}

impl Replica {
    /// Makes `git_dir` this replica, undoing any commit made there. A file that is already right
    /// keeps its mtime, since build scripts watch HEAD.
    pub fn write(&self, git_dir: &Path) -> io::Result<()> {
        let loose_refs = git_dir.join("refs");
        if fs::read_dir(&loose_refs).is_ok_and(|mut entries| entries.next().is_some()) {
            fs::remove_dir_all(&loose_refs)?;
        }
        for dir in ["refs", "info", "objects/info"] {
            fs::create_dir_all(git_dir.join(dir))?;
        }
        // Left by a git command that was killed with its pass.
        let _ = fs::remove_file(git_dir.join("index.lock"));
        for (name, bytes) in &self.files {
            let path = git_dir.join(name);
            if !fs::read(&path).is_ok_and(|present| present == *bytes) {
                fs::write(path, bytes)?;
            }
        }
        Ok(())
    }
}
