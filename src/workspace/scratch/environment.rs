//! The variables that would lead a command in a copy back to the original, or to a build
//! directory that other jobs are using.

use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::process::Variable;
use crate::repo::LOCATING_VARIABLES;

const SEARCH_PATHS: [&str; 5] = ["PATH", "PYTHONPATH", "NODE_PATH", "RUBYLIB", "PERL5LIB"];

/// Each variable that moves a build directory, and the key that does so in Cargo's config.
const BUILD_DIRS: [(&str, Option<&str>); 5] = [
    ("CARGO_TARGET_DIR", Some("target-dir")),
    ("CARGO_BUILD_TARGET_DIR", None),
    ("CARGO_BUILD_BUILD_DIR", Some("build-dir")),
    ("MIX_BUILD_PATH", None),
    ("MIX_BUILD_ROOT", None),
];

type Lookup<'a> = &'a dyn Fn(&str) -> Option<OsString>;

pub fn for_copy(original: &Path, copy: &Path, side_dir: &Path, lookup: Lookup) -> Vec<Variable> {
    let mut env: Vec<Variable> = LOCATING_VARIABLES.map(|name| (name.into(), None)).into();
    for name in SEARCH_PATHS {
        let Some(value) = lookup(name) else { continue };
        let moved = split_paths(&value).map(|dir| match dir.strip_prefix(original) {
            Ok(inner) if copy.join(inner).exists() => copy.join(inner),
            _ => dir,
        });
        env.extend(join_paths(moved).ok().map(|value| (name.into(), Some(value))));
    }
    let configs = cargo_configs(original, lookup);
    for (name, key) in BUILD_DIRS {
        let leaves = |dir: &Path| dir.is_absolute() || dir.starts_with("..");
        let shared = match lookup(name) {
            Some(dir) => leaves(dir.as_ref()),
            None => configs.iter().any(|(is_copied, config)| {
                let dir = key.and_then(|key| config.get("build")?.get(key)?.as_str());
                dir.is_some_and(|dir| !is_copied || leaves(dir.as_ref()))
            }),
        };
        if shared {
            env.push((name.into(), Some(side_dir.join(name.to_lowercase()).into())));
        }
    }
    env
}

/// The config files that Cargo reads in `root`, each with whether it is part of the tree.
fn cargo_configs(root: &Path, lookup: Lookup) -> Vec<(bool, toml::Table)> {
    let home = lookup("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(Path::new(&lookup("HOME")?).join(".cargo")));
    let dirs = root.ancestors().map(|dir| dir.join(".cargo")).chain(home);
    let files = dirs.flat_map(|dir| [dir.join("config.toml"), dir.join("config")]);
    let read = |file: PathBuf| {
        Some((file.starts_with(root), fs::read_to_string(file).ok()?.parse().ok()?))
    };
    files.filter_map(read).collect()
}
