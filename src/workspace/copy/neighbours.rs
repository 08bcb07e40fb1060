//! What manifests reach outside the tree by a relative path. A copy is nested in as many stand-ins
//! for the original's parent directories as those paths climb, with a link for each thing named.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::conventions;
use crate::model::normalised;
use crate::workspace::private::files::remove;

/// Cargo's config, which can also name a dependency. Its paths count from the parent of `.cargo`.
const CARGO_CONFIG: &str = ".cargo/config.toml";

fn manifests() -> impl Iterator<Item = &'static &'static str> {
    conventions::all(|language| language.manifests)
}

pub struct Neighbours<'a> {
    original: &'a Path,
    /// The highest directory that a path climbs to, and at least the original's parent.
    top: &'a Path,
    /// Entries of the original's parent directories.
    named: BTreeSet<PathBuf>,
}

impl<'a> Neighbours<'a> {
    /// Reads the manifests among `files`, and those of the dependencies that they lead to.
    pub fn of(original: &'a Path, files: &BTreeSet<PathBuf>) -> Self {
        let top = original.parent().unwrap_or(original);
        let mut found = Self { original, top, named: BTreeSet::new() };
        let own = files
            .iter()
            .filter(|file| manifests().chain([&CARGO_CONFIG]).any(|name| file.ends_with(name)));
        let mut waiting: Vec<_> = own.map(|file| original.join(file)).collect();
        let mut seen = BTreeSet::new();
        while let Some(manifest) = waiting.pop() {
            let text = fs::read_to_string(&manifest).unwrap_or_default();
            let manifest = match manifest.parent() {
                Some(dir) if manifest.ends_with(CARGO_CONFIG) => dir.to_owned(),
                _ => manifest,
            };
            let words = text.split(|c: char| c.is_whitespace() || "\"':".contains(c));
            for word in words.filter(|word| word.starts_with("../")) {
                if let Some(dependency) = found.follow(&manifest, &normalised(word.as_ref()))
                    && seen.insert(dependency.clone())
                {
                    waiting.extend(manifests().map(|name| dependency.join(name)));
                }
            }
        }
        found
    }

    /// Makes room for one relative path, and returns where it leads if that is outside the tree.
    fn follow(&mut self, manifest: &Path, path: &Path) -> Option<PathBuf> {
        let climbs = path.iter().take_while(|part| *part == "..").count();
        let turn = manifest.parent()?.ancestors().nth(climbs)?;
        let target = normalised(&manifest.with_file_name(path));
        let inside = target.starts_with(self.original);
        if !inside {
            let aside = target.ancestors().take_while(|dir| !self.original.starts_with(dir));
            self.named.insert(aside.last().filter(|neighbour| neighbour.exists())?.into());
        }
        self.top = self.top.ancestors().find(|dir| turn.starts_with(dir))?;
        (!inside).then_some(target)
    }

    /// The last components of the original's path, in which the copy's path must end too. Some
    /// builds depend on the name of the root directory, whatever the manifests say.
    pub fn place(&self) -> &Path {
        self.original.strip_prefix(self.top).unwrap_or(Path::new(""))
    }

    /// Makes the links around the copy that is at [`Self::place`] in `top`.
    pub fn link(&self, top: &Path) -> io::Result<()> {
        for neighbour in &self.named {
            if let Ok(link) = neighbour.strip_prefix(self.top).map(|path| top.join(path))
                && !fs::read_link(&link).is_ok_and(|target| target == *neighbour)
            {
                remove(&link)?;
                symlink(neighbour, link)?;
            }
        }
        Ok(())
    }
}
