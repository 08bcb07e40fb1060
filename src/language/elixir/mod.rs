//! Elixir. It only offers mutations, so each is judged as a plain patch, by `mix test`.

mod generate;
mod noise;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::syntax::{self, SyntaxFile};
use super::{Language, Project, ProjectOptions};
use crate::config::{Detected, detect};
use crate::conventions::{self, Conventions};
use crate::mutant::generated::{FileMutations, Mutations};

pub struct Elixir;

struct MixProject {
    root: PathBuf,
    sources: Vec<PathBuf>,
}

impl Language for Elixir {
    fn conventions(&self) -> &'static Conventions {
        &conventions::ELIXIR
    }

    /// An umbrella project includes the applications in its `apps_path`.
    fn includes(&self, outer: &Path, inner: &Path) -> bool {
        let manifest = detect::read(outer, "mix.exs").unwrap_or_default();
        let apps = manifest.split_once("apps_path:").and_then(|(_, rest)| rest.split('"').nth(1));
        apps.is_some_and(|apps| inner.parent() == Some(&outer.join(apps)))
    }

    fn test_command(&self, folder: &Path) -> Option<Detected> {
        detect::mix(folder)
    }

    fn may_hold_tests(&self, file: &Path) -> bool {
        file.to_string_lossy().ends_with("_test.exs")
    }

    fn discover(&self, root: &Path, options: &ProjectOptions) -> Result<Option<Box<dyn Project>>> {
        let manifests = options.files.iter().filter(|file| file.ends_with("mix.exs"));
        let is_own = |app: &&Path| {
            *app == options.folder || self.includes(&root.join(&options.folder), &root.join(app))
        };
        let apps = manifests.filter_map(|file| file.parent()).filter(is_own);
        let libraries = Vec::from_iter(apps.map(|app| app.join("lib")));
        let is_source = |file: &&PathBuf| {
            conventions::has_extension(file, &["ex"])
                && libraries.iter().any(|it| file.starts_with(it))
        };
        let sources = options.files.iter().filter(is_source).cloned().collect();
        Ok(Some(Box::new(MixProject { root: root.into(), sources })))
    }
}

impl Project for MixProject {
    fn mutations(&self) -> Mutations {
        syntax::offer_each(&self.sources, |path| self.file(path))
    }
}

impl MixProject {
    fn file(&self, path: &Path) -> Result<FileMutations, String> {
        let grammar = tree_sitter_elixir::LANGUAGE.into();
        let file = SyntaxFile::read(&self.root, path, &grammar)?.without_errors()?;
        let app = path.ancestors().filter(|folder| folder.ends_with("lib")).last();
        let (mutations, omissions) = generate::find(&file);
        Ok(file.offer(&app.unwrap_or(path).to_string_lossy(), mutations, omissions))
    }
}
