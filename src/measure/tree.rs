//! The tree and toolchain that a run measures, and the fingerprint made of them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use globset::Glob;

use super::Setup;
use crate::archive::event::{Settings, Tree};
use crate::archive::is_archive;
use crate::conventions;
use crate::model::sha256_hex;
use crate::repo::Repo;

/// Of a larger file, only the size and this much of each end are hashed.
const SAMPLE: u64 = 8 << 20;

pub struct TreeState {
    pub record: Tree,
    /// The hash of each dirty file that is no by-product of a run.
    dirty: BTreeMap<PathBuf, String>,
    toolchain: String,
}

impl TreeState {
    /// The caller holds the lock, so that another run's mutant is not taken for the user's edit.
    pub fn of(repo: &Repo, command: &str, junit: Option<&str>) -> Result<Self> {
        let (toolchain, dirty) = std::thread::scope(|scope| {
            let toolchain = scope.spawn(|| toolchain(repo.root(), command));
            let dirty = dirty_files(repo, junit);
            (toolchain.join().unwrap_or_default(), dirty)
        });
        let (head, dirty) = (repo.head()?, dirty?);
        let names = dirty.keys().map(|path| path.to_string_lossy().into_owned()).collect();
        let record = Tree { commit: head.commit, tree: head.tree, dirty: names };
        Ok(Self { record, dirty, toolchain })
    }

    pub(super) fn for_suite(setup: &Setup) -> Result<Self> {
        Self::of(&setup.repo, &setup.suite.command.to_string(), setup.junit.as_deref())
    }

    /// A clean checkout of another commit, with the same toolchain.
    pub(super) fn at(&self, commit: &str) -> Self {
        let record = Tree { commit: commit.into(), tree: commit.into(), dirty: Vec::new() };
        Self { record, dirty: BTreeMap::new(), toolchain: self.toolchain.clone() }
    }

    /// `more` is whatever else the results rest on, such as each mutant.
    pub fn fingerprint<'a>(
        &self,
        settings: &Settings,
        more: impl IntoIterator<Item = &'a str>,
    ) -> Result<String> {
        let dirty: Vec<_> = self.record.dirty.iter().zip(self.dirty.values()).collect();
        let more = more.into_iter().map(|part| sha256_hex(part.as_bytes())).collect::<String>();
        let tool = env!("CARGO_PKG_VERSION");
        let parts = (tool, &self.record.tree, dirty, &self.toolchain, comparable(settings), more);
        Ok(sha256_hex(&serde_json::to_vec(&parts)?))
    }
}

/// The settings without those that affect no result. The seed is left out so that shards, which
/// each draw their own, can be merged. So is all that depends on the machine's size.
pub fn comparable(settings: &Settings) -> Settings {
    let mut settings = Settings { seed: 0, ..settings.on_any_machine() };
    if let Some(plan) = &mut settings.score {
        (plan.min_score, plan.baseline) = (None, None);
    }
    settings
}

fn dirty_files(repo: &Repo, junit: Option<&str>) -> Result<BTreeMap<PathBuf, String>> {
    let mut is_left_behind = left_behind(repo, junit);
    let dirty = repo.dirty()?.into_iter().filter(|path| !is_left_behind(path));
    Ok(dirty
        .map(|path| (path.clone(), hash(&repo.root().join(path)).unwrap_or_default()))
        .collect())
}

/// Tells whether a file is a by-product of a run: a cache, a report or an archive.
pub fn left_behind(repo: &Repo, junit: Option<&str>) -> impl FnMut(&Path) -> bool {
    let reports = junit.and_then(|glob| Glob::new(glob).ok()).map(|glob| glob.compile_matcher());
    let mut known = BTreeMap::<PathBuf, bool>::new();
    move |path| {
        let mut above = path.ancestors().filter(|dir| !dir.as_os_str().is_empty());
        reports.as_ref().is_some_and(|reports| reports.is_match(path))
            || above.any(|dir| {
                *known.entry(dir.to_owned()).or_insert_with(|| is_by_product(repo.root(), dir))
            })
    }
}

fn is_by_product(root: &Path, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let path = root.join(path);
    conventions::any(|it| it.by_products.contains(&&*name))
        || name.starts_with(".truekill-")
        || path.join("CACHEDIR.TAG").exists()
        || is_archive(&path)
}

fn hash(path: &Path) -> std::io::Result<String> {
    let metadata = path.symlink_metadata()?;
    if metadata.is_symlink() {
        return Ok(sha256_hex(fs::read_link(path)?.as_os_str().as_encoded_bytes()));
    }
    let mut bytes = metadata.len().to_le_bytes().to_vec();
    if metadata.is_file() {
        let mut file = File::open(path)?;
        (&mut file).take(SAMPLE).read_to_end(&mut bytes)?;
        file.seek(SeekFrom::Start(metadata.len().saturating_sub(SAMPLE).max(SAMPLE)))?;
        file.take(SAMPLE).read_to_end(&mut bytes)?;
    }
    Ok(sha256_hex(&bytes))
}

fn toolchain(root: &Path, command: &str) -> String {
    let words: Vec<&str> = command.split([' ', '/', ';', '&', '(', '\'', '"']).collect();
    let mut versions = String::new();
    for toolchain in conventions::ALL.iter().filter_map(|it| it.toolchain.as_ref()) {
        if toolchain.commands.iter().any(|command| words.contains(command)) {
            versions.extend(toolchain.variables.iter().filter_map(|name| std::env::var(name).ok()));
            let version = toolchain.version;
            let mut command = Command::new(version[0]);
            command.args(&version[1..]).current_dir(root).stdin(Stdio::null());
            let printed = command.output().map(|output| output.stdout).unwrap_or_default();
            versions += &String::from_utf8_lossy(&printed);
        }
    }
    versions
}
