//! The files that go is told to read in place of the project's own. The tree stays as it is, so a
//! test that reads its sources finds them unchanged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::language::go::modules::{Module, Modules};

/// Each module gets the runtime as a package of this name, so that it needs no new dependency.
const PACKAGE: &str = "truekillrt";

#[derive(Clone)]
pub struct Overlay {
    /// Where the commands find the tree.
    root: PathBuf,
    dir: PathBuf,
    replaced: BTreeMap<PathBuf, PathBuf>,
}

impl Overlay {
    /// An overlay that adds the runtime.
    pub fn new(
        root: &Path,
        dir: PathBuf,
        modules: &Modules,
        channels: &Path,
        mutants: usize,
    ) -> Result<Self> {
        fs_err::create_dir_all(&dir)?;
        let (file, channels) = (dir.join("runtime.go"), json!(channels));
        let source = include_str!("runtime.go");
        fs_err::write(
            &file,
            format!("{source}\nconst channels, mutants = {channels}, {mutants}\n"),
        )?;
        let place = |module: &Module| root.join(&module.folder).join(PACKAGE).join("runtime.go");
        let replaced = modules.all.iter().map(|module| (place(module), file.clone())).collect();
        Ok(Self { root: root.into(), dir, replaced })
    }

    /// A copy of this overlay that writes its further files to `dir`.
    pub fn continued_in(&self, dir: PathBuf) -> Result<Self> {
        fs_err::create_dir_all(&dir)?;
        Ok(Self { dir, ..self.clone() })
    }

    /// The compiler's errors name the file by its `number`.
    pub fn put(&mut self, path: &Path, number: usize, text: &[u8]) -> Result<()> {
        let file = self.dir.join(format!("truekill-{number}.go"));
        fs_err::write(&file, text)?;
        self.replaced.insert(self.root.join(path), file);
        Ok(())
    }

    /// Writes the overlay's JSON file, and returns the flag that makes go use it.
    pub fn write(&self) -> Result<String> {
        let file = self.dir.join("overlay.json");
        fs_err::write(&file, serde_json::to_vec(&json!({ "Replace": self.replaced }))?)?;
        Ok(format!("-overlay={}", file.display()))
    }
}

/// The path by which the files of a module import the runtime.
pub fn runtime_path(module: &Module) -> String {
    format!("{}/{PACKAGE}", module.path)
}
