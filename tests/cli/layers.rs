//! Imports run one way: down the table in the page on the architecture, and within a folder.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use regex::Regex;
use syn::visit::{self, Visit};

use crate::support::Project;

/// The folders of `src/` in which no files may import each other in a circle.
const WITHOUT_CIRCLES: [&str; 2] = ["report", "rehearse"];

#[test]
fn a_module_imports_only_from_lower_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let mut layers = HashMap::new();
    for row in Regex::new(r"(?m)^\| (\d) \| ([^|]+)").unwrap().captures_iter(&page) {
        for module in row.get(2).unwrap().as_str().split(',') {
            layers.insert(module.trim_matches([' ', '`', '/']), row[1].parse::<u8>().unwrap());
        }
    }
    let import = Regex::new(r"\bcrate::(?:\{([^;]+)|(\w+))").unwrap();
    for file in walkdir::WalkDir::new(root.join("src")).min_depth(2) {
        let path = file.unwrap().into_path();
        let module = path.strip_prefix(root).unwrap().iter().nth(1).unwrap().to_str().unwrap();
        if module == "bin" || path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        for found in import.captures_iter(&text) {
            let named = found.get(1).or(found.get(2)).unwrap().as_str();
            for other in named.split(|c: char| !c.is_alphanumeric()).filter(|name| *name != module)
            {
                let is_lower = layers.get(other).is_none_or(|layer| *layer < layers[module]);
                assert!(is_lower, "{} imports {other}", path.display());
            }
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for folder in WITHOUT_CIRCLES {
        assert_eq!(circle_in(&src, folder), None);
    }
}

#[test]
fn a_circle_is_found_however_its_imports_are_written() {
    let circle = |files: &[(&str, &str)]| {
        let project = Project::bare_directory();
        for (path, text) in files {
            project.write(&format!("m/{path}"), text);
        }
        circle_in(&project.path(""), "m")
    };
    let a = ("a.rs", "use super::{b::{self, B}, c};");
    assert_eq!(circle(&[a, ("b.rs", "mod tests { use super::*; }")]), None);
    assert_eq!(
        circle(&[a, ("b.rs", "fn f() { crate::m::a::g() }")]).unwrap(),
        "m::a → m::b → m::a"
    );
    let parent = ("mod.rs", "mod a; pub use a::A; struct Shared;");
    assert_eq!(circle(&[parent, ("a.rs", "use super::Shared;")]).unwrap(), "m → m::a → m");
    let (first, second) = (("b/one.rs", ""), ("b/two.rs", "use crate::m::a::A;"));
    let a = ("a.rs", "use super::b::one::*;");
    assert_eq!(circle(&[a, first, second]).unwrap(), "m::a → m::b → m::a");
}

/// A module's path from the root of the crate, such as `["report", "html"]`.
type Module = Vec<String>;

/// A circle of imports among the files and subfolders of any folder at or below `folder`.
fn circle_in(src: &Path, folder: &str) -> Option<String> {
    let files = parsed_files(src, folder);
    let mut imports = BTreeMap::<&[String], BTreeSet<&[String]>>::new();
    for (from, file) in &files {
        let mut finder = PathFinder { module: from.clone(), found: Vec::new() };
        finder.visit_file(file);
        for path in finder.found {
            // The path leads to an item, in the file that its longest prefix names.
            let Some(to) = files.keys().filter(|file| path.starts_with(file)).max() else {
                continue;
            };
            // Seen from the folder that holds both files, a subfolder counts as one module.
            let depth = from.iter().zip(to).take_while(|(a, b)| a == b).count() + 1;
            let [from, to] = [from, to].map(|module| &module[..depth.min(module.len())]);
            if from != to {
                imports.entry(from).or_default().insert(to);
            }
        }
    }
    // Drop the modules that import nothing that is left. Each one that remains leads to a circle.
    while let Some(&leaf) =
        imports.keys().find(|from| imports[*from].iter().all(|to| !imports.contains_key(to)))
    {
        imports.remove(leaf);
    }
    let mut walk = vec![*imports.keys().next()?];
    loop {
        let next = *imports[walk.last()?].iter().find(|to| imports.contains_key(*to))?;
        let seen = walk.iter().position(|&module| module == next);
        walk.push(next);
        if let Some(start) = seen {
            return Some(Vec::from_iter(walk[start..].iter().map(|it| it.join("::"))).join(" → "));
        }
    }
}

fn parsed_files(src: &Path, folder: &str) -> BTreeMap<Module, syn::File> {
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(src.join(folder)) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(src).unwrap().with_extension("");
            let parts = name.iter().map(|part| part.to_str().unwrap().to_owned());
            let file = syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap();
            files.insert(parts.filter(|part| part != "mod").collect(), file);
        }
    }
    files
}

/// Collects the paths that a file names, in `use` or in its code, from the root of the crate.
struct PathFinder {
    module: Module,
    found: Vec<Module>,
}

impl PathFinder {
    fn add_tree(&mut self, base: Module, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(path) => self.add_tree(step(base, &path.ident), &path.tree),
            syn::UseTree::Group(group) => {
                group.items.iter().for_each(|item| self.add_tree(base.clone(), item));
            }
            syn::UseTree::Name(syn::UseName { ident })
            | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                self.found.push(step(base, ident))
            }
            syn::UseTree::Glob(_) => self.found.push(base),
        }
    }
}

fn step(mut path: Module, segment: &syn::Ident) -> Module {
    match segment.to_string().as_str() {
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        "self" => {}
        name => path.push(name.to_owned()),
    }
    path
}

impl Visit<'_> for PathFinder {
    fn visit_use_tree(&mut self, tree: &syn::UseTree) {
        self.add_tree(self.module.clone(), tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A path of one segment is a local name, or one that a `use` brought in.
        if path.segments.len() > 1 {
            let segments = path.segments.iter().map(|segment| &segment.ident);
            self.found.push(segments.fold(self.module.clone(), step));
        }
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, inner: &syn::ItemMod) {
        self.module.push(inner.ident.to_string());
        visit::visit_item_mod(self, inner);
        self.module.pop();
    }
}
