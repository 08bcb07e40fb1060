//! The packages of an npm, pnpm or Yarn workspace.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use globset::{Glob, GlobBuilder};
use serde_json::Value;

use crate::language::ProjectOptions;
use crate::model::no_such;
use crate::mutant::generated::BOM;

const MANIFEST: &str = "package.json";

pub struct Package {
    /// From the root.
    pub folder: PathBuf,
    pub name: String,
    pub is_chosen: bool,
}

fn manifest(folder: &Path) -> Value {
    let text = std::fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches(BOM)).unwrap_or_default()
}

/// The globs of a workspace's members.
fn members(folder: &Path) -> Vec<String> {
    let listed = &manifest(folder)["workspaces"];
    let listed = listed.as_array().or(listed["packages"].as_array());
    let mut globs =
        Vec::from_iter(listed.into_iter().flatten().filter_map(|it| Some(it.as_str()?.to_owned())));
    let pnpm = std::fs::read_to_string(folder.join("pnpm-workspace.yaml")).unwrap_or_default();
    let items = pnpm.lines().filter_map(|line| line.trim().strip_prefix("- "));
    globs.extend(
        items.filter_map(|item| {
            Some(item.split(" #").next()?.trim().trim_matches(['"', '\'']).into())
        }),
    );
    globs
}

/// Whether the tests of the package in `outer` are also those of the one in `inner`.
pub fn includes(outer: &Path, inner: &Path) -> bool {
    let has_tests = |folder| crate::config::detect::node(folder).is_some();
    let is_member = |glob: &String| {
        let glob = GlobBuilder::new(glob.trim_start_matches("./").trim_end_matches('/'))
            .literal_separator(true)
            .build();
        glob.is_ok_and(|it| {
            inner.strip_prefix(outer).is_ok_and(|path| it.compile_matcher().is_match(path))
        })
    };
    !has_tests(inner) || (has_tests(outer) && members(outer).iter().any(is_member))
}

/// The project's packages, the innermost first. The project's own folder is among them.
pub fn packages(root: &Path, options: &ProjectOptions) -> Result<Vec<Package>> {
    let manifests = options.files.iter().filter(|file| file.ends_with(MANIFEST));
    let inner = manifests.filter_map(|file| file.parent()).filter(|it| *it != options.folder);
    let mut packages = Vec::<Package>::new();
    for folder in inner.chain([&*options.folder]) {
        let name = manifest(&root.join(folder))["name"].as_str().map(String::from);
        let from_project = folder.strip_prefix(&options.folder).unwrap_or(folder);
        // A manifest with no name only sets a folder's module type, and examples are not product.
        let is_package =
            name.is_some() && super::sources::is_product(&from_project.join("index.js"));
        if is_package || folder == options.folder {
            let is_chosen = options.packages.is_empty();
            packages.push(Package {
                folder: folder.into(),
                name: name.unwrap_or_default(),
                is_chosen,
            });
        }
    }
    for typed in &options.packages {
        let glob = Glob::new(typed)?.compile_matcher();
        let chosen = packages.iter_mut().filter(|package| glob.is_match(&package.name));
        if chosen.map(|package| package.is_chosen = true).count() == 0 {
            bail!(no_such(
                "package",
                typed,
                &Vec::from_iter(packages.iter().map(|it| it.name.as_str()))
            ));
        }
    }
    packages.sort_by_key(|package| std::cmp::Reverse(package.folder.components().count()));
    Ok(packages)
}
