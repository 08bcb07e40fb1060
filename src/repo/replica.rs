//! A private git dir for a snapshot, so that git commands in a test cannot change the real one.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;

use super::Repo;
use super::dirty::BATCH;
use super::export::Export;
use super::program::{answer, entries, records, run};

/// Settings that describe the original's layout, or would let a command reach it.
const NOT_INHERITED: [&str; 11] = [
    "core.checkstat",
    "core.trustctime",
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

/// A snapshot's copies have other inodes and ctimes. These settings stop git from taking that for a
/// change.
const LAX_STAT: [(&str, &str); 2] = [("checkstat", "minimal"), ("trustctime", "false")];
const ALTERNATES: &str = "objects/info/alternates";
const ALIAS: &str = "borrowed";

/// The files of a git dir that has a repository's refs, index and settings, and borrows its
/// objects. Git only reads borrowed objects, so nothing done there reaches the original.
pub struct Replica {
    files: BTreeMap<PathBuf, Vec<u8>>,
    objects: PathBuf,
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
        let objects = common.join("objects");
        let mut files = BTreeMap::from([
            ("HEAD".into(), format!("{head}\n").into_bytes()),
            ("packed-refs".into(), refs),
            ("config".into(), self.inherited_config()?),
            (ALTERNATES.into(), [objects.as_os_str().as_bytes(), b"\n"].concat()),
        ]);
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
        Ok(Replica { files, objects })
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
        config.extend(LAX_STAT.map(|(name, value)| format!("{name} = {value}\n")));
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
    /// Refreshes the replica's index for the files in `tree`, and marks the `hidden` files as
    /// `assume-unchanged`. `spare` is a path for a temporary copy of the index.
    pub fn index_for<'a>(
        &mut self,
        repo: &Repo,
        tree: &Path,
        spare: &Path,
        hidden: impl Iterator<Item = &'a Path>,
    ) -> Result<()> {
        let Some(index) = self.files.get_mut(Path::new("index")) else { return Ok(()) };
        fs::write(spare, &index)?;
        let repo = Repo::at(tree, &repo.git_dir)?;
        let git = |arguments: &[&str]| {
            let mut git = repo.git_with_index(spare);
            git.args(
                LAX_STAT.iter().flat_map(|(key, to)| ["-c".into(), format!("core.{key}={to}")]),
            );
            git.args(arguments);
            git
        };
        run(&mut git(&["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]))?;
        for batch in Vec::from_iter(hidden).chunks(BATCH) {
            let tracked = run(git(&["ls-files", "-z", "--stage", "--"]).args(batch))?;
            let merged = entries(&tracked).filter(|(words, _)| words.get(2) == Some(&"0"));
            let paths = merged.map(|(_, path)| path);
            run(git(&["update-index", "--assume-unchanged", "--"]).args(paths))?;
        }
        *index = fs::read(spare)?;
        Ok(fs::remove_file(spare)?)
    }

    /// Points the replica's alternates at a folder inside its own git dir. Returns the real objects
    /// directory and that folder's name. The caller must mount the one on the other.
    pub fn borrow_through_alias(&mut self) -> (PathBuf, &'static str) {
        self.files.insert(ALTERNATES.into(), format!("../{ALIAS}\n").into_bytes());
        (self.objects.clone(), ALIAS)
    }

    /// Writes only the files that differ, since a new mtime on HEAD would make build scripts run
    /// again.
    pub fn write(&self, git_dir: &Path) -> io::Result<()> {
        for dir in ["refs", "info", "objects/info"] {
            fs::create_dir_all(git_dir.join(dir))?;
        }
        for (name, bytes) in &self.files {
            let path = git_dir.join(name);
            if !fs::read(&path).is_ok_and(|present| present == *bytes) {
                fs::write(path, bytes)?;
            }
        }
        Ok(())
    }
}
