//! A project's modules, and the source files in them. Reading these needs no toolchain.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::config::detect;
use crate::model::normalised;

/// Folders with no product code. Go ignores `testdata`; the others only serve tests or readers.
const NO_PRODUCT: [&str; 12] = [
    "testdata",
    "e2e",
    "example",
    "examples",
    "mocks",
    "test",
    "testhelper",
    "testhelpers",
    "tests",
    "testutil",
    "testutils",
    "third_party",
];

pub struct Module {
    /// From the root.
    pub folder: PathBuf,
    /// The module's import path.
    pub path: String,
}

pub struct Modules {
    pub all: Vec<Module>,
    /// From the root.
    pub sources: Vec<PathBuf>,
    /// How many files there are of other people's modules.
    pub vendored: usize,
}

impl Modules {
    /// The module in `folder`, and those that a `go.work` there uses.
    pub fn read(root: &Path, folder: &Path, files: &[PathBuf]) -> Result<Self> {
        let manifests = files.iter().filter(|file| file.ends_with("go.mod"));
        let folders: HashSet<&Path> = manifests.filter_map(|file| file.parent()).collect();
        let used = used_in(&root.join(folder));
        let mut all = Vec::new();
        for own in folders.iter().filter(|it| **it == folder || used.contains(&root.join(it))) {
            let text = detect::read(&root.join(own), "go.mod").unwrap_or_default();
            let path = module_path(&text).with_context(|| {
                format!(
                    "{} names no module. `go mod init` writes one that does",
                    own.join("go.mod").display()
                )
            })?;
            all.push(Module { folder: own.into(), path });
        }
        all.sort_by(|one, other| other.folder.cmp(&one.folder));

        let (mut sources, mut vendored) = (Vec::new(), 0);
        for file in files.iter().filter(|it| it.extension() == Some("go".as_ref()) && !is_test(it))
        {
            let nearest = file.ancestors().find(|dir| folders.contains(dir));
            let own = nearest.filter(|dir| all.iter().any(|module| module.folder == *dir));
            let Some(inner) = own.and_then(|dir| file.strip_prefix(dir).ok()) else { continue };
            let mut names = inner.iter().map(|name| name.to_string_lossy());
            if inner.starts_with("vendor") {
                vendored += 1;
            } else if !names.any(|it| it.starts_with(['.', '_']) || NO_PRODUCT.contains(&&*it)) {
                sources.push(file.clone());
            }
        }
        Ok(Self { all, sources, vendored })
    }

    /// The module that holds `source`, which must be one of `sources`.
    pub fn of(&self, source: &Path) -> &Module {
        let innermost = self.all.iter().find(|module| source.starts_with(&module.folder));
        innermost.expect("every source is in a module")
    }
}

/// The folders of the modules that a `go.work` in this folder uses.
pub fn used_in(folder: &Path) -> Vec<PathBuf> {
    let used = detect::go_modules(&detect::read(folder, "go.work").unwrap_or_default());
    used.iter().map(|module| normalised(&folder.join(module))).collect()
}

pub fn is_test(file: &Path) -> bool {
    file.to_string_lossy().ends_with("_test.go")
}

fn module_path(manifest: &str) -> Option<String> {
    let code = manifest.lines().filter_map(|line| line.split("//").next());
    let mut words = code.flat_map(str::split_whitespace).skip_while(|word| *word != "module");
    words.find(|word| !matches!(*word, "module" | "(")).map(|it| it.trim_matches(['"', '`']).into())
}
