//! One named mutant, and the edits that it makes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::patch::{self, Hunk};
use super::script::{Confine, Script};
use super::target::{self, read_target};
use super::{Header, NotApplied, anchor, compose, killers, refresh};
use crate::model::text_file::decode_text;
use crate::model::{Expectation, FileEdit, Refusal, sha256_hex};

#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    /// The mutant's patch or script file: relative to the root, unless it lies outside.
    pub path: PathBuf,
    pub expected: Expectation,
    pub why: Option<String>,
    pub killed_by: Vec<String>,
    /// The text of the file at `path`.
    pub definition: String,
    body: Body,
}

#[derive(Clone, Debug)]
enum Body {
    Patch(Vec<(PathBuf, Vec<Hunk>)>),
    Script { script: Script, target: Option<PathBuf> },
}

impl Named {
    pub fn patch(root: &Path, name: String, path: PathBuf, bytes: &[u8]) -> Result<Self> {
        let text = decode_text(bytes).with_context(|| format!("cannot read {}", path.display()))?;
        let patch = patch::parse(&text).map_err(|fault| fault.in_file(&path))?;
        let mut files: Vec<(PathBuf, Vec<Hunk>)> = Vec::new();
        for mut file in patch.files {
            let target = target::of_patch(root, &file).map_err(|fault| fault.in_file(&path))?;
            match files.iter_mut().find(|(earlier, _)| *earlier == target) {
                Some((_, hunks)) => hunks.append(&mut file.hunks),
                None => files.push((target, file.hunks)),
            }
        }
        let definition = String::from_utf8_lossy(&text).into_owned();
        Ok(Self::new(name, path, patch.header, definition, Body::Patch(files)))
    }

    /// `header.target` is the script's target, whichever setting gave it.
    pub(super) fn script(
        root: &Path,
        name: String,
        path: PathBuf,
        bytes: &[u8],
        (script, header): (Script, Header),
    ) -> Self {
        let real = |path: PathBuf| target::locate(root, &path).unwrap_or(path);
        let body = Body::Script { script, target: header.target.clone().map(real) };
        let definition = if bytes.contains(&0) {
            format!("(a program with the SHA-256 {})", sha256_hex(bytes))
        } else {
            String::from_utf8_lossy(bytes).into_owned()
        };
        Self::new(name, path, header, definition, body)
    }

    fn new(name: String, path: PathBuf, header: Header, definition: String, body: Body) -> Self {
        let Header { expected, why, killed_by, .. } = header;
        Self {
            name,
            path,
            expected: expected.unwrap_or_default(),
            why,
            killed_by,
            definition,
            body,
        }
    }

    /// Empty for a script that has been given no target.
    pub fn targets(&self) -> Vec<PathBuf> {
        match &self.body {
            Body::Patch(files) => files.iter().map(|(path, _)| path.clone()).collect(),
            Body::Script { target, .. } => target.iter().cloned().collect(),
        }
    }

    /// Works out the edits, and writes nothing in the tree. A refused target is an error.
    pub fn edits(
        &self,
        root: &Path,
        confine: Confine,
    ) -> Result<Result<Vec<FileEdit>, NotApplied>> {
        let targets = self.read_targets(root)?;
        let mut edits = Vec::new();
        for (index, (path, pristine)) in targets.into_iter().enumerate() {
            let mutated = match &self.body {
                Body::Patch(files) => anchor::apply(&path, &pristine, &files[index].1),
                Body::Script { script, .. } => {
                    script.run(root, &self.path, &path, &pristine, confine)?
                }
            };
            match mutated {
                Ok(mutated) if mutated == pristine => {}
                Ok(mutated) => edits.push(FileEdit { path, pristine, mutated }),
                Err(why) => return Ok(Err(why)),
            }
        }
        if edits.is_empty() {
            return Ok(Err(NotApplied("its result is identical to the original".into())));
        }
        Ok(Ok(edits))
    }

    fn read_targets(&self, root: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        let (targets, own) = (self.targets(), self.path.display());
        if targets.is_empty() {
            bail!(
                "the script {own} has no target.\n  Give it a `# Target: FILE` line, pass \
                 --target, or set `target` in truekill.toml.\n  If it is no mutant, begin its \
                 name with `_`."
            );
        }
        let with_source = |error: anyhow::Error| match error.downcast::<Refusal>() {
            Ok(Refusal(why)) => Refusal(format!("{own}: {why}")).into(),
            Err(error) => error,
        };
        targets.iter().map(|path| read_target(root, path).map_err(with_source)).collect()
    }

    /// For a patch that no longer applies: the same change, anchored in the code as it is now.
    pub fn refreshed(&self, root: &Path) -> Option<Vec<u8>> {
        let Body::Patch(files) = &self.body else { return None };
        let mut edits = Vec::new();
        for (target, hunks) in files {
            let (path, pristine) = read_target(root, target).ok()?;
            let mutated = refresh::carry_over(&pristine, hunks).filter(|new| *new != pristine)?;
            edits.push(FileEdit { path, pristine, mutated });
        }
        let header_lines = patch::parse(self.definition.as_bytes()).ok()?.header_lines;
        let header = self.definition.lines().take(header_lines).flat_map(|line| [line, "\n"]);
        compose::below(header.collect(), &edits).ok()
    }

    /// Makes these tests the mutant's `Killed-by:` headers. True if its file changed.
    pub fn record_killers(&self, root: &Path, tests: &[String]) -> Result<bool> {
        killers::record(root, &self.path, matches!(self.body, Body::Patch(_)), tests)
    }
}
