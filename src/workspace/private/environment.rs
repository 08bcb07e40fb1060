//! The variables that would lead a pass back to the user's files, or to a build directory that
//! other jobs are using.

use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::tool_caches::real;
use crate::conventions;
use crate::model::normalised;
use crate::process::Variable;
use crate::repo::LOCATING_VARIABLES;

/// Variables that move a build directory, each with the key of Cargo's config that does the same.
const CARGO_KEYS: [(&str, &str); 2] =
    [("CARGO_TARGET_DIR", "target-dir"), ("CARGO_BUILD_BUILD_DIR", "build-dir")];

/// Variables that name the files through which a step of a CI job reports.
const CI_FILES: [&str; 5] =
    ["GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"];

pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<OsString>;

pub fn inherited(name: &str) -> Option<OsString> {
    std::env::var_os(name)
}

/// The variables that every pass gets, in the work tree too.
pub fn for_any_tree(lookup: Lookup) -> Vec<Variable> {
    let set = CI_FILES.into_iter().filter(|name| lookup(name).is_some());
    set.map(|name| (name.into(), Some("/dev/null".into()))).collect()
}

/// A build server that is already running would read and write the real files, so each tool is
/// told to start none, or one of its own in `temporary`.
pub fn for_private_tree(temporary: &Path, lookup: Lookup) -> Vec<Variable> {
    let mut env = for_any_tree(lookup);
    env.extend(LOCATING_VARIABLES.map(|name| (name.into(), None)));
    env.extend(["NX_DAEMON", "TURBO_DAEMON"].map(|name| (name.into(), Some("false".into()))));
    env.push(("SCCACHE_SERVER_UDS".into(), Some(temporary.join("truekill-sccache").into())));
    env.push(with_option("GRADLE_OPTS", "-Dorg.gradle.daemon=false".into(), lookup));
    env
}

/// The variable, with one more option after those that it has.
pub fn with_option(name: &str, option: OsString, lookup: Lookup) -> Variable {
    let options = Vec::from_iter(lookup(name).into_iter().chain([option]));
    (name.into(), Some(options.join(" ".as_ref())))
}

/// Each variable that a setting has pointed out of the tree at `root`, and where it leads.
pub fn outside_build_dirs(root: &Path, lookup: Lookup) -> Vec<(&'static str, PathBuf)> {
    let configs = cargo_configs(root, lookup);
    let place = |name, key: Option<&str>| match lookup(name) {
        Some(dir) => Some((root.to_owned(), PathBuf::from(dir))),
        None => configs.iter().find_map(|(file, config)| {
            let dir = config.get("build")?.get(key?)?.as_str()?;
            Some((file.parent()?.parent()?.to_owned(), dir.into()))
        }),
    };
    let outside = |&name| {
        let key = CARGO_KEYS.iter().find(|(variable, _)| *variable == name).map(|(_, key)| *key);
        let (base, dir) = place(name, key)?;
        let moves_along = base == root && dir.is_relative() && !normalised(&dir).starts_with("..");
        (!moves_along).then(|| (name, real(&normalised(&base.join(dir)))))
    };
    conventions::all(|it| it.build_dir_variables).filter_map(outside).collect()
}

/// A copy's variables: search paths lead into it, and shared build directories move into `own`.
pub fn for_copy(original: &Path, copy: &Path, own: &Path, lookup: Lookup) -> Vec<Variable> {
    let mut env = Vec::new();
    for &name in conventions::all(|it| it.search_paths) {
        let Some(value) = lookup(name) else { continue };
        let moved = split_paths(&value).map(|dir| match dir.strip_prefix(original) {
            Ok(inner) if copy.join(inner).exists() => copy.join(inner),
            _ => dir,
        });
        env.extend(join_paths(moved).ok().map(|value| (name.into(), Some(value))));
    }
    let shared = outside_build_dirs(original, lookup).into_iter();
    env.extend(shared.map(|(name, _)| (name.into(), Some(own.join(name.to_lowercase()).into()))));
    env
}

/// The config files that Cargo reads in `root`, nearest first.
fn cargo_configs(root: &Path, lookup: Lookup) -> Vec<(PathBuf, toml::Table)> {
    let home = lookup("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(Path::new(&lookup("HOME")?).join(".cargo")));
    let dirs = root.ancestors().map(|dir| dir.join(".cargo")).chain(home);
    let files = dirs.flat_map(|dir| [dir.join("config.toml"), dir.join("config")]);
    let read = |file: PathBuf| Some((file.clone(), fs::read_to_string(file).ok()?.parse().ok()?));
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
