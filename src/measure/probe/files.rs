//! The files that a probe's archive keeps: its own, and the scripts that it names.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::config::Probe;
use crate::model::text_file::read_limited;
use crate::repo::Repo;

const LIMIT_MIB: u64 = 1;

pub struct Kept {
    /// Each file's path from the root, and its bytes.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// Why each other file that the command names is left out.
    left_out: Vec<String>,
}

impl Kept {
    pub fn read(repo: &Repo, probe: &Probe) -> Result<Self> {
        let read = |path: &Path| read_limited(&repo.root().join(path), path, LIMIT_MIB);
        let mut kept = Self { files: Vec::new(), left_out: Vec::new() };
        for path in [&probe.path].into_iter().chain(&probe.keep) {
            let bytes = read(path).with_context(|| format!("in {}", probe.path.display()))?;
            kept.files.push((path.clone(), bytes));
        }
        // An ignored file may be a build's output or a secret, and archives get committed.
        let (known, _) = repo.files()?;
        for path in named(repo.root(), probe) {
            if known.contains(&path) && kept.files.iter().all(|(have, _)| *have != path) {
                match read(&path) {
                    Ok(bytes) => kept.files.push((path, bytes)),
                    Err(_) => kept.left_out.push(format!(
                        "{} is not in the archive: it is unreadable, or over {LIMIT_MIB} MiB",
                        path.display()
                    )),
                }
            }
        }
        Ok(kept)
    }

    /// Warnings about files that the archive lacks, or that changed during the probe.
    pub fn warnings(&self, repo: &Repo) -> Vec<String> {
        let changed = self
            .files
            .iter()
            .filter(|(path, bytes)| fs::read(repo.root().join(path)).ok().as_ref() != Some(bytes));
        let changed = changed.map(|(path, _)| {
            format!("{} changed during the probe; the archive has it as it began", path.display())
        });
        self.left_out.iter().cloned().chain(changed).collect()
    }
}

/// The files in the work tree that a word of the command, or of a variant, names.
fn named(root: &Path, probe: &Probe) -> Vec<PathBuf> {
    let command = probe.command.to_string();
    let mut words = shell_words::split(&command).unwrap_or_default();
    words.extend(
        command.split(|c: char| c.is_whitespace() || "\"'`;&|<>()=".contains(c)).map(Into::into),
    );
    words.extend(probe.variants.iter().flat_map(|variant| variant.args.clone()));
    let real = |word: &String| root.join(word).canonicalize().ok().filter(|path| path.is_file());
    words.iter().filter_map(|word| Some(real(word)?.strip_prefix(root).ok()?.to_owned())).collect()
}
