//! Where a `mod` item's file lies, by the rules of the Rust reference.

use std::mem;
use std::path::{Path, PathBuf};

use syn::ItemMod;
use syn::ext::IdentExt;

use super::Walker;
use crate::language::rust::generate::attributes;
use crate::mutant::generated::Omission;

/// A file of the module tree.
#[derive(Clone, Debug)]
pub struct Module {
    pub path: PathBuf,
    pub folders: Folders,
    /// Whether a `cfg` may leave it out, so that it need not exist.
    pub optional: bool,
}

#[derive(Clone, Debug)]
pub struct Folders {
    /// Where `mod name;` looks.
    children: PathBuf,
    /// What `#[path]` is relative to.
    base: PathBuf,
}

impl Folders {
    fn both(folder: PathBuf) -> Self {
        Self { children: folder.clone(), base: folder }
    }
}

impl Module {
    /// A crate root, a `mod.rs`, or a file given by its path: its children lie beside it.
    pub fn owning_its_folder(path: PathBuf, optional: bool) -> Self {
        let folders = Folders::both(path.parent().unwrap_or(Path::new("")).into());
        Self { path, folders, optional }
    }
}

impl Walker<'_> {
    pub(super) fn module(&mut self, module: &ItemMod) {
        let name = module.ident.unraw().to_string();
        let paths = attributes::module_paths(&module.attrs);
        let usual = self.folders.children.join(&name);
        if let Some((_, items)) = &module.content {
            let given = paths.into_iter().flatten().next();
            let folder = given.map_or(usual, |path| self.folders.base.join(path));
            let outer = mem::replace(&mut self.folders, Folders::both(folder));
            self.named(name, |walker| items.iter().for_each(|item| walker.item(item)));
            self.folders = outer;
            return;
        }
        self.omit(self.source.range(module), Omission::NOT_PRODUCT);
        let optional = paths.len() > 1 || self.is_conditional();
        for path in paths {
            let nested = usual.join("mod.rs");
            self.out.modules.push(match path {
                Some(path) => Module::owning_its_folder(self.folders.base.join(path), optional),
                None if nested.is_file() => Module::owning_its_folder(nested, optional),
                None => {
                    let base = self.folders.children.clone();
                    let path = base.join(format!("{name}.rs"));
                    Module { path, folders: Folders { children: usual.clone(), base }, optional }
                }
            });
        }
    }

    /// Follows `include!("path")` among items.
    pub(super) fn include(&mut self, path: &str) {
        let optional = self.is_conditional();
        self.out.modules.push(Module::owning_its_folder(self.path.with_file_name(path), optional));
    }

    fn is_conditional(&self) -> bool {
        !self.conditions.is_empty() || self.context.in_unknown_macro
    }
}
