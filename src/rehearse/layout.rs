//! Where a job keeps its outputs and its state, relative to its working directory.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use regex::Regex;

/// Patterns over relative paths. `*` stays within a directory, and a pattern that matches a
/// directory matches everything in it.
#[derive(Clone, Debug)]
pub struct Globs {
    pub patterns: Vec<String>,
    set: GlobSet,
}

impl Globs {
    pub fn new(option: &str, patterns: &[String]) -> Result<Self> {
        let mut set = GlobSetBuilder::new();
        let mut cleaned = Vec::new();
        for pattern in patterns {
            let pattern = inside(option, pattern)?.to_string_lossy().into_owned();
            let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
            set.add(glob.with_context(|| format!("{option} is not a valid glob"))?);
            cleaned.push(pattern);
        }
        Ok(Self { patterns: cleaned, set: set.build()? })
    }

    pub fn matches(&self, path: &Path) -> bool {
        let mut ancestors = path.ancestors().filter(|part| !part.as_os_str().is_empty());
        ancestors.any(|part| self.set.is_match(part))
    }
}

#[derive(Clone, Debug)]
pub struct Layout {
    outputs: Globs,
    /// The leading directories of the outputs' glob, up to the first wildcard.
    pub base: PathBuf,
    pub checkpoint: PathBuf,
    pub lock: PathBuf,
    pub marker: PathBuf,
    pub log: PathBuf,
}

impl Layout {
    pub fn new(outputs: &str, [checkpoint, lock, marker, log]: [&str; 4]) -> Result<Self> {
        let outputs = Globs::new("--outputs", &[outputs.to_owned()])?;
        let directories = Path::new(&outputs.patterns[0]).parent().into_iter().flatten();
        let literal =
            |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[', '{']);
        Ok(Self {
            base: directories.take_while(literal).collect(),
            outputs,
            checkpoint: inside("--checkpoint", checkpoint)?,
            lock: inside("--lock", lock)?,
            marker: inside("--marker", marker)?,
            log: inside("--log", log)?,
        })
    }

    pub fn glob(&self) -> &str {
        &self.outputs.patterns[0]
    }

    fn state(&self) -> [&Path; 4] {
        [&self.checkpoint, &self.lock, &self.marker, &self.log]
    }

    pub fn is_state(&self, path: &Path) -> bool {
        self.state().iter().any(|state| path.starts_with(state))
    }

    /// Whether a path is an output. Hidden and temporary files never are.
    pub fn is_output(&self, path: &Path) -> bool {
        let mut below_base = path.strip_prefix(&self.base).unwrap_or(path).iter();
        self.outputs.matches(path)
            && !self.is_state(path)
            && !below_base.any(|part| is_temporary(&part.to_string_lossy()))
    }

    /// Whether the job is expected to write here: its outputs, its state, and their drafts.
    pub fn declares(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let drafts = |state: &&Path| {
            let stem = state.file_stem().unwrap_or_default().to_string_lossy();
            state.parent() == path.parent() && name.contains(&*stem) && is_temporary(&name)
        };
        self.outputs.matches(path) || self.is_state(path) || self.state().iter().any(drafts)
    }

    /// Whether a file that was created and then removed is harmless: a temporary file among the
    /// outputs, or a companion of a state file, such as a database's journal.
    pub fn excuses(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let accompanies = |state: &&Path| {
            path.as_os_str().as_encoded_bytes().starts_with(state.as_os_str().as_encoded_bytes())
        };
        (path.starts_with(&self.base) && is_temporary(&name))
            || self.state().iter().any(accompanies)
    }

    /// Whether an output or the checkpoint can lie under this directory.
    pub fn may_hold_work(&self, directory: &Path) -> bool {
        directory.starts_with(&self.base)
            || self.base.starts_with(directory)
            || self.checkpoint.starts_with(directory)
    }

    /// Whether this directory must exist for the job to write what it declares.
    pub fn needs_directory(&self, directory: &Path) -> bool {
        self.base.starts_with(directory) || self.state().iter().any(|s| s.starts_with(directory))
    }
}

fn is_temporary(name: &str) -> bool {
    static TEMPORARY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\.|~$|^tmp\.?[0-9A-Za-z_]{6,10}$|\.(tmp|temp|part|partial)$|\.te?mp[^a-z]")
            .expect("a fixed pattern")
    });
    TEMPORARY.is_match(name)
}

/// A path that stays inside the copy, without its `.` components.
fn inside(option: &str, text: &str) -> Result<PathBuf> {
    let text = text.strip_prefix("{workdir}/").unwrap_or(text);
    let parts = Path::new(text).components().filter(|part| *part != Component::CurDir);
    let path: PathBuf = parts.collect();
    if path.as_os_str().is_empty() || !path.components().all(|c| matches!(c, Component::Normal(_)))
    {
        bail!(
            "{option} must be a path inside the project, relative to it and without `..`: {text:?}"
        );
    }
    Ok(path)
}

#[cfg(test)]
impl Layout {
    pub fn usual() -> Self {
        Self::new("outputs/**", ["checkpoint.json", "worker.lock", "DONE", "run.log"]).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drafts_and_hidden_files_are_no_outputs() {
        let layout = Layout::usual();
        for path in
            ["outputs/a.txt", "outputs/x/part-0001", "outputs/page.tmpl", "outputs/a.part.1"]
        {
            assert!(layout.is_output(Path::new(path)), "{path}");
        }
        let drafts =
            ["a.txt.tmp", "a.tmp.41", ".gitkeep", ".work/a", "tmpk3j_x9ab", "a.part", "a~"];
        for name in drafts {
            assert!(!layout.is_output(&Path::new("outputs").join(name)), "{name}");
        }
        assert!(!layout.is_output(Path::new("inputs/a.txt")));
    }

    #[test]
    fn state_among_the_outputs_is_no_output() {
        let layout = Layout::new("./out/", ["out/state.json", "l", "m", "g"]).unwrap();
        assert!(layout.is_output(Path::new("out/1.json")));
        assert!(!layout.is_output(Path::new("out/state.json")));
    }

    #[test]
    fn a_draft_of_the_checkpoint_is_declared_and_other_drafts_are_not() {
        assert!(Layout::usual().declares(Path::new("checkpoint.json.tmp")));
        assert!(!Layout::usual().declares(Path::new("notes.tmp")));
    }

    #[test]
    fn a_name_that_leaves_the_copy_is_refused() {
        for name in ["../x", "/etc/x", "a/../../x", "", "."] {
            assert!(Layout::new("outputs/**", [name, "l", "m", "g"]).is_err(), "{name}");
        }
    }
}
