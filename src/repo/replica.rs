//! A git dir of its own for a scratch copy.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Repo;
use super::export::Export;
use super::program::{answer, records, run};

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
        let listed = run(self.git().args(["config", "--list", "--show-scope", "-z"]))?;
        let fields: Vec<_> = records(&listed).map(String::from_utf8_lossy).collect();
        // `git sparse-checkout`, for one, keeps its settings in the work tree's own file.
        let own = fields
            .as_chunks()
            .0
            .iter()
            .filter(|[scope, _]| scope == "local" || scope == "worktree");
        let quoted =
            |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        let mut config = String::from("[core]\nrepositoryformatversion = 1\nbare = false\n");
        for [_, record] in own {
            let (key, value) = record.split_once('\n').unwrap_or((record, "true"));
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
        for (name, bytes) in &self.files {
            let path = git_dir.join(name);
            // Left by a git command that was killed with its pass.
            let _ = fs::remove_file(path.with_added_extension("lock"));
            if !fs::read(&path).is_ok_and(|present| present == *bytes) {
                fs::write(path, bytes)?;
            }
        }
        Ok(())
    }
}
