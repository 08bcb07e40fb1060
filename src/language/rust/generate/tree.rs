//! Follows crates' module trees, a level at a time, reading the files of a level in parallel.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use cargo_metadata::{Package, Target};
use rayon::prelude::*;

use super::edition;
use super::mutants_toml::MutantsToml;
use super::noise::OwnNames;
use super::source::Source;
use super::walk::{Module, Walked, walk};

/// A crate: one target of a package.
#[derive(Clone, Copy)]
pub struct Crate<'m> {
    pub package: &'m Package,
    pub target: &'m Target,
}

pub struct File<'m> {
    /// Relative to the root, with no symlink in it.
    pub path: PathBuf,
    pub text: String,
    /// The first crate that was seen to hold it.
    pub of: Crate<'m>,
    pub walked: Walked,
}

#[derive(Default)]
pub struct Tree<'m> {
    /// In the order of their paths.
    pub files: Vec<File<'m>>,
    pub warnings: Vec<String>,
    /// The files that are not UTF-8 or do not parse, each with its warning.
    pub unreadable: Vec<(PathBuf, String)>,
}

/// `root` must be canonical.
pub fn read<'m>(root: &Path, crates: &[Crate<'m>], settings: &MutantsToml) -> Tree<'m> {
    let tree = read_with(root, crates, settings, &OwnNames::default());
    // A name may be defined after its uses, and few projects define any of these.
    let own = tree.files.iter().flat_map(|file| &file.walked.own_names.0).cloned();
    let own = OwnNames(own.collect());
    if own.0.is_empty() { tree } else { read_with(root, crates, settings, &own) }
}

fn read_with<'m>(
    root: &Path,
    crates: &[Crate<'m>],
    settings: &MutantsToml,
    own_names: &OwnNames,
) -> Tree<'m> {
    let start =
        |of: &Crate<'m>| (Module::owning_its_folder(of.target.src_path.clone().into(), false), *of);
    let mut level: Vec<_> = crates.iter().map(start).collect();
    let (mut tree, mut seen) = (Tree::default(), HashSet::new());
    while !level.is_empty() {
        let mut fresh = Vec::new();
        for (module, of) in level.drain(..) {
            match locate(root, &module) {
                Ok(Some(path)) if seen.insert(path.clone()) => fresh.push((path, module, of)),
                Ok(_) => {}
                Err(warning) => tree.warnings.push(warning),
            }
        }
        let read = |(path, module, of): (PathBuf, _, _)| {
            read_file(root, path.clone(), &module, of, settings, own_names)
                .map_err(|warning| (path, warning))
        };
        for outcome in fresh.into_par_iter().map(read).collect::<Vec<_>>() {
            match outcome {
                Ok(mut file) => {
                    level.extend(file.walked.modules.drain(..).map(|module| (module, file.of)));
                    tree.files.push(file);
                }
                Err(unreadable) => tree.unreadable.push(unreadable),
            }
        }
    }
    tree.files.sort_by(|a, b| a.path.cmp(&b.path));
    tree
}

fn locate(root: &Path, module: &Module) -> Result<Option<PathBuf>, String> {
    let shown = module.path.strip_prefix(root).unwrap_or(&module.path).display();
    match module.path.canonicalize() {
        Ok(real) => match real.strip_prefix(root) {
            Ok(path) => Ok(Some(path.into())),
            Err(_) => Err(format!("{shown} lies outside the repository, so it gets no mutants")),
        },
        Err(error) if error.kind() == ErrorKind::NotFound && module.optional => Ok(None),
        Err(error) => {
            Err(format!("cannot read the module {shown}, so it gets no mutants: {error}"))
        }
    }
}

fn read_file<'m>(
    root: &Path,
    path: PathBuf,
    module: &Module,
    of: Crate<'m>,
    settings: &MutantsToml,
    own_names: &OwnNames,
) -> Result<File<'m>, String> {
    let shown = path.display();
    let text = fs::read_to_string(root.join(&path))
        .map_err(|error| format!("cannot read {shown}, so it gets no mutants: {error}"))?;
    let source = Source::new(&text);
    let walked = match edition::parse(source.code(), of.target.edition) {
        Ok(syntax) => Ok(walk(&syntax, source, module, of.target.edition, settings, own_names)),
        Err(error) => {
            let at = error.span().start();
            let place = format!("{shown}:{}:{}", at.line, at.column + 1);
            Err(format!("{place}: {error}. The file and its modules get no mutants"))
        }
    };
    // The thread would otherwise keep a copy of every file that it has parsed.
    proc_macro2::extra::invalidate_current_thread_spans();
    Ok(File { walked: walked?, path, text, of })
}
