//! Hard links to built programs, so that the next build does not overwrite them.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::build::{Binary, BuildMessages};
use crate::workspace::Workspace;

const EXTENSION: &str = "truekill-kept";

/// Hard links to the programs of one build. Dropping this removes them.
pub struct HardLinks {
    label: String,
    /// The root of the file system as the build sees it.
    through: PathBuf,
    /// The folder for links to files whose own folder will not last.
    dir: PathBuf,
    links: HashMap<PathBuf, PathBuf>,
    /// The programs and libraries that tests find by the names that cargo gives them.
    companions: Vec<PathBuf>,
}

impl HardLinks {
    pub fn new(dir: &Path, label: impl ToString) -> Self {
        let (links, companions) = Default::default();
        Self { label: label.to_string(), through: "/".into(), dir: dir.into(), links, companions }
    }

    /// For a build whose target directory is in this workspace.
    pub fn inside(workspace: &Workspace, dir: &Path, label: impl ToString) -> Self {
        let mut kept = Self::new(dir, label);
        kept.through = workspace.reach("/".as_ref());
        kept
    }

    fn reach(&self, path: &Path) -> PathBuf {
        self.through.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Removes what a killed run left beside these binaries.
    pub fn sweep(dir: &Path, binaries: &[Binary]) -> Result<()> {
        let programs = binaries.iter().filter_map(|binary| binary.command.last());
        let mut dirs: Vec<_> = programs.filter_map(|it| Path::new(it).parent()).collect();
        dirs.dedup();
        for entry in dirs.into_iter().flat_map(fs::read_dir).flatten().flatten() {
            if entry.path().extension() == Some(EXTENSION.as_ref()) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(crate::workspace::make_empty(dir)?)
    }

    /// Makes the binary run by its link. A test binary stays in its folder, since tests
    /// look for other programs from there.
    pub fn keep_binary(&mut self, binary: &mut Binary) -> Result<()> {
        let beside = !binary.harness.is_doctest();
        if let Some(program) = binary.command.last_mut() {
            *program = self.keep(Path::new(program), beside)?.into();
        }
        Ok(())
    }

    pub fn keep_companions(&mut self, report: &BuildMessages) -> Result<()> {
        for file in report.artifacts.iter().flat_map(|artifact| artifact.companions()) {
            if file.is_file() && !self.companions.contains(file) {
                self.keep(file, false)?;
                self.companions.push(file.clone());
            }
        }
        Ok(())
    }

    pub fn companions(&self) -> Companions {
        Companions(self.companions.iter().map(|it| (self.links[it].clone(), it.clone())).collect())
    }

    fn keep(&mut self, file: &Path, beside: bool) -> Result<PathBuf> {
        if !self.links.contains_key(file) {
            let name = format!("{}-{}.{EXTENSION}", self.label, self.links.len());
            let kept = if beside { file.with_file_name(name) } else { self.dir.join(name) };
            link(&self.reach(file), &self.reach(&kept))?;
            self.links.insert(file.into(), kept);
        }
        Ok(self.links[file].clone())
    }
}

/// The programs and libraries of one build that tests start or load: each link, and its usual name.
pub struct Companions(Vec<(PathBuf, PathBuf)>);

impl Companions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Links each kept file under its usual name again.
    pub fn install(&self) -> Result<()> {
        self.0.iter().try_for_each(|(kept, usual)| link(kept, usual))
    }
}

impl Drop for HardLinks {
    fn drop(&mut self) {
        for kept in self.links.values() {
            let _ = fs::remove_file(self.reach(kept));
        }
    }
}

/// A linker removes its output before it writes, so a hard link keeps the old bytes.
fn link(from: &Path, to: &Path) -> Result<()> {
    // `to` is usually missing; any other failure shows in the next line.
    let _ = fs::remove_file(to);
    fs::hard_link(from, to)
        .or_else(|_| fs::copy(from, to).map(drop))
        .with_context(|| format!("cannot keep {} as {}", from.display(), to.display()))
}
