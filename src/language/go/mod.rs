//! Go: `generate` reads and instruments the source, and `run` builds and runs the tests.

mod generate;
mod modules;
mod run;
mod weakened;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::syntax::{self, SyntaxFile};
use super::{InstrumentRequest, Language, Project, ProjectOptions, Tests};
use crate::config::{Detected, detect};
use crate::conventions::{self, Conventions};
use crate::execute::switched::Instrumented;
use crate::model::counted;
use crate::mutant::generated::{FileMutations, Mutations, Omission};
use modules::Modules;

const GENERATED: Omission = Omission::because("the file is generated").counted_as("generated file");

pub struct Go;

struct GoProject {
    root: PathBuf,
    modules: Modules,
}

impl Language for Go {
    fn conventions(&self) -> &'static Conventions {
        &conventions::GO
    }

    fn includes(&self, outer: &Path, inner: &Path) -> bool {
        modules::used_in(outer).iter().any(|used| used == inner)
    }

    fn test_command(&self, folder: &Path) -> Option<Detected> {
        detect::go(folder)
    }

    fn may_hold_tests(&self, file: &Path) -> bool {
        modules::is_test(file)
    }

    fn discover(&self, root: &Path, options: &ProjectOptions) -> Result<Option<Box<dyn Project>>> {
        let modules = Modules::read(root, &options.folder, &options.files)?;
        Ok(Some(Box::new(GoProject { root: root.into(), modules })))
    }

    fn weakened(&self, path: &Path, old: &str, new: &str, product: bool) -> Option<Vec<Tests>> {
        if modules::is_test(path) { weakened::tests(old, new) } else { product.then(Vec::new) }
    }
}

impl Project for GoProject {
    fn mutations(&self) -> Mutations {
        let mutations = syntax::offer_each(&self.modules.sources, |path| self.file(path));
        let vendored = Some(self.modules.vendored).filter(|count| *count > 0);
        let warnings =
            vendored.map(|count| format!("not mutated: {}", counted(count, "vendored file")));
        Mutations { warnings: Vec::from_iter(warnings), ..mutations }
    }

    fn instrument(&self, request: &InstrumentRequest) -> Result<Option<Instrumented>> {
        run::instrument(&self.modules, request)
    }
}

impl GoProject {
    fn file(&self, path: &Path) -> Result<FileMutations, String> {
        let file = SyntaxFile::read(&self.root, path, &tree_sitter_go::LANGUAGE.into())?;
        let package = &self.modules.of(path).path;
        if let Some(why) = passed_over(&file.text) {
            return Ok(file.offer(package, Vec::new(), vec![(0..file.text.len(), why)]));
        }
        let file = file.without_errors()?;
        let found = generate::find(&file);
        Ok(file.offer(package, found.mutations, found.omissions))
    }
}

/// Why a whole file gets no mutants.
fn passed_over(text: &str) -> Option<Omission> {
    let lines = || text.trim_start_matches('\u{feff}').lines();
    let mut header = lines().take_while(|line| !line.starts_with("package "));
    let is_marked =
        |line: &str| line.starts_with("// Code generated ") && line.ends_with("DO NOT EDIT.");
    if header.clone().any(is_marked) || lines().any(|line| line.starts_with("//line ")) {
        return Some(GENERATED);
    }
    header
        .any(|line| matches!(line, "//go:build ignore" | "// +build ignore"))
        .then_some(Omission::NOT_PRODUCT)
}

fn parse(text: &str) -> Result<SyntaxFile, String> {
    SyntaxFile::parse("".as_ref(), text, &tree_sitter_go::LANGUAGE.into())?.without_errors()
}
