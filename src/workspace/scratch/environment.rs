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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repo::fixture::Fixture;

    /// The variables that are set for a copy, where `@` stands for the directory that holds all.
    fn set_for(fixture: &Fixture, outer: &[(&str, &str)]) -> Vec<String> {
        let base = fixture.root.to_str().unwrap();
        let lookup = |wanted: &str| {
            let (_, value) = outer.iter().find(|(name, _)| *name == wanted)?;
            Some(value.replace('@', base).into())
        };
        let env = for_copy(&fixture.path("app"), &fixture.path("copy"), "/side".as_ref(), &lookup);
        assert!(env.contains(&("GIT_DIR".into(), None)));
        let shown =
            |(name, value): Variable| Some(format!("{}={}", name.display(), value?.display()));
        env.into_iter().filter_map(shown).map(|line| line.replace(base, "@")).collect()
    }

    #[test]
    fn search_paths_lead_into_the_copy_where_it_has_them() {
        let fixture = Fixture::without_git(&[("copy/src/a.py", "")]);
        let set = set_for(&fixture, &[("PYTHONPATH", "@/app/src:@/app/target/bin:/lib")]);
        assert_eq!(set, ["PYTHONPATH=@/copy/src:@/app/target/bin:/lib"]);
    }

    #[test]
    fn a_build_directory_is_replaced_if_a_variable_puts_it_outside_the_tree() {
        let fixture = Fixture::without_git(&[]);
        for (dir, replaced) in [("/shared", true), ("../shared", true), ("inside", false)] {
            let set = set_for(&fixture, &[("MIX_BUILD_ROOT", dir)]);
            assert_eq!(set, replaced.then_some("MIX_BUILD_ROOT=/side/mix_build_root").as_slice());
        }
    }

    #[test]
    fn a_build_directory_is_replaced_if_a_cargo_config_puts_it_outside_the_tree() {
        for (config, dir, outer, replaced) in [
            ("app/.cargo/config.toml", "inside", ("HOME", "@/home"), false),
            ("app/.cargo/config.toml", "../shared", ("HOME", "@/home"), true),
            (".cargo/config", "beside", ("HOME", "@/home"), true),
            ("home/.cargo/config.toml", "beside", ("HOME", "@/home"), true),
            ("cargo/config.toml", "beside", ("CARGO_HOME", "@/cargo"), true),
            ("cargo/config.toml", "beside", ("HOME", "@/home"), false),
        ] {
            let fixture =
                Fixture::without_git(&[(config, &format!("[build]\ntarget-dir = '{dir}'"))]);
            let expected = replaced.then_some("CARGO_TARGET_DIR=/side/cargo_target_dir");
            assert_eq!(set_for(&fixture, &[outer]), expected.as_slice(), "{config}");
        }
    }
}
