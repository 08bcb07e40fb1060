//! Putting other text in the place of a private tree's files for a build, and the originals back for
//! the tests, which may read them.
//!
//! Cargo goes by modification times. So a ledger, kept between runs, has the time at which each
//! file last had other bytes: equal bytes get their old time again, and build nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::includes::Includes;
use crate::model::sha256_hex;
use crate::process::Supervisor;
use crate::workspace::{Snapshot, Workspace, mtime};

/// Files' contents by their paths from the root.
pub type Texts = BTreeMap<PathBuf, Arc<[u8]>>;

struct Original {
    bytes: Vec<u8>,
    modified: SystemTime,
}

impl Original {
    fn read(file: &Path) -> Result<Option<Self>> {
        let Ok(metadata) = fs::metadata(file) else { return Ok(None) };
        Ok(Some(Self { bytes: fs_err::read(file)?, modified: metadata.modified()? }))
    }
}

pub struct Sources {
    ledger_file: PathBuf,
    /// By file: a hash of what cargo last saw in it, and the time that went with that.
    ledger: BTreeMap<PathBuf, (String, SystemTime)>,
    /// Goes into every hash, so that a change in it rebuilds everything.
    salt: String,
    /// What every build has in place, unless it is given another text for the same file.
    constant: Texts,
    includes: Includes,
    /// `None` for a file that is there only during a build.
    originals: BTreeMap<PathBuf, Option<Original>>,
}

impl Sources {
    /// `files` are all those of the tree.
    pub fn open(snapshot: &Snapshot, files: &[PathBuf], salt: &str) -> Self {
        let (includes, constant) = Includes::find(snapshot.dir(), files);
        let ledger_file = snapshot.side_dir().join("sources.json");
        let ledger = fs::read(&ledger_file).ok().and_then(|it| serde_json::from_slice(&it).ok());
        Self {
            ledger_file,
            ledger: ledger.unwrap_or_default(),
            salt: salt.into(),
            constant,
            includes,
            originals: BTreeMap::new(),
        }
    }

    /// Runs `build` with these texts in place, and every other file as it was.
    pub fn with<T>(
        &mut self,
        workspace: &mut Workspace,
        texts: &Texts,
        build: impl FnOnce(&mut Supervisor) -> Result<T>,
    ) -> Result<T> {
        let root = workspace.reach(workspace.root());
        let built = self.put(&root, texts).and_then(|()| build(workspace.supervisor()));
        for (path, original) in std::mem::take(&mut self.originals) {
            let file = root.join(path);
            match original {
                Some(Original { bytes, modified }) => replace(&file, &bytes, modified)?,
                None => drop(fs::remove_file(file)),
            }
        }
        built
    }

    fn put(&mut self, root: &Path, texts: &Texts) -> Result<()> {
        let mut texts: Texts = self.constant.clone().into_iter().chain(texts.clone()).collect();
        self.includes.redirect(&mut texts);
        self.ledger.retain(|path, _| texts.contains_key(path) || root.join(path).is_file());
        let paths: BTreeSet<_> = self.ledger.keys().chain(texts.keys()).cloned().collect();
        let mut stale = Vec::new();
        for path in paths {
            let original = Original::read(&root.join(&path))?;
            if let Some(original) = &original {
                texts.entry(path.clone()).or_insert_with(|| original.bytes[..].into());
            }
            let hash = sha256_hex(&[self.salt.as_bytes(), &texts[&path]].concat());
            if self.ledger.get(&path).is_none_or(|(known, _)| *known != hash) {
                stale.push((path.clone(), hash));
            }
            self.originals.insert(path, original);
        }
        if !stale.is_empty() {
            let now = mtime::fresh(root, stale.iter().map(|(path, _)| path.as_path()));
            self.ledger.extend(stale.into_iter().map(|(path, hash)| (path, (hash, now))));
            fs_err::write(&self.ledger_file, &serde_json::to_vec(&self.ledger)?)?;
        }
        texts
            .iter()
            .try_for_each(|(path, text)| replace(&root.join(path), text, self.ledger[path].1))
    }
}

/// Writes beside the file and renames, so that a link is replaced and never written through.
fn replace(file: &Path, bytes: &[u8], modified: SystemTime) -> Result<()> {
    let write = || {
        let mode = fs::metadata(file).map_or(0o644, |old| old.permissions().mode());
        let temporary = file.with_extension("truekill-new");
        fs::write(&temporary, bytes)?;
        File::open(&temporary)?.set_modified(modified)?;
        fs::set_permissions(&temporary, fs::Permissions::from_mode(mode))?;
        fs::rename(&temporary, file)
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}
