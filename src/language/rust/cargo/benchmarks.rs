//! The packages that only benchmarks use. `cargo test` builds them all the same, and they are often
//! most of a cold build.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Package};
use regex::Regex;
use serde::Deserialize;

#[derive(Deserialize)]
struct LockFile {
    package: Vec<Locked>,
}

#[derive(Deserialize)]
struct Locked {
    name: String,
    /// `None` for a package that is found by its path.
    source: Option<String>,
    /// Each is a name, and perhaps a version after it.
    #[serde(default)]
    dependencies: Vec<String>,
}

/// A member's name, and the name of a dependency that only its benchmarks use.
pub type Edge = (String, String);

/// The dependencies that only benchmarks use, judged by the text of `files`, doctests included. A
/// dependency that no benchmark names is left out, since a macro may name it.
pub fn dependencies(members: &[Package], files: &[PathBuf]) -> HashSet<Edge> {
    members.iter().flat_map(|member| dependencies_of(member, files)).collect()
}

fn dependencies_of(member: &Package, files: &[PathBuf]) -> Vec<Edge> {
    let benches = || member.targets.iter().filter(|target| target.is_bench());
    let Some(dir) = member.manifest_path.parent() else { return Vec::new() };
    if benches().next().is_none() || benches().any(|bench| bench.test) {
        return Vec::new();
    }
    let is_text = |file: &&PathBuf| file.extension().is_some_and(|it| it == "rs" || it == "md");
    let is_bench = |file: &&PathBuf| {
        file.starts_with(dir.join("benches")) || benches().any(|bench| bench.src_path == **file)
    };
    let own = files.iter().filter(|file| file.starts_with(dir)).filter(is_text);
    let (in_benches, elsewhere): (Vec<_>, Vec<_>) = own.partition(is_bench);
    let read = |files: Vec<&PathBuf>| -> String {
        files.into_iter().flat_map(fs::read_to_string).collect::<Vec<_>>().join("\n")
    };
    let (in_benches, elsewhere) = (read(in_benches), read(elsewhere));

    let is_for_benchmarks = |name: &str| {
        member.dependencies.iter().filter(|it| it.name == name).all(|dependency| {
            let called = dependency.rename.as_deref().unwrap_or(name).replace('-', "_");
            let used = format!(r"(?-u)\b{called}\s*::|\b(crate|use)\s+(::)?{called}\b");
            dependency.kind == DependencyKind::Development
                && Regex::new(&used)
                    .is_ok_and(|used| used.is_match(&in_benches) && !used.is_match(&elsewhere))
        })
    };
    let names = member.dependencies.iter().map(|dependency| &dependency.name);
    let names = names.filter(|name| is_for_benchmarks(name));
    names.map(|name| (member.name.to_string(), name.clone())).collect()
}

/// The packages from outside that are reached only along `edges`. A lock file has the dependencies
/// of every feature and platform, and versions are not told apart, so this errs towards none.
pub fn behind(edges: &HashSet<Edge>, lock_file: &Path) -> Vec<String> {
    let text = fs::read_to_string(lock_file).unwrap_or_default();
    let packages = toml::from_str(&text).map_or(Vec::new(), |it: LockFile| it.package);
    let mut pending: Vec<&str> =
        packages.iter().filter(|it| it.source.is_none()).map(|it| &*it.name).collect();
    let mut needed: HashSet<&str> = pending.iter().copied().collect();
    while let Some(name) = pending.pop() {
        for package in packages.iter().filter(|package| package.name == name) {
            let is_cut = |to: &str| {
                package.source.is_none() && edges.contains(&(name.to_owned(), to.to_owned()))
            };
            let names = package.dependencies.iter().filter_map(|it| it.split(' ').next());
            pending.extend(names.filter(|to| !is_cut(to) && needed.insert(to)));
        }
    }
    let mut names: Vec<_> = packages.iter().map(|it| it.name.clone()).collect();
    names.retain(|name| !needed.contains(&**name));
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_that_the_tests_reach_by_another_way_is_needed() {
        let package = |name: &str, dependencies: &str| {
            let source = if name == "subject" { "" } else { "source = 'registry'" };
            format!("[[package]]\nname = '{name}'\n{source}\ndependencies = [{dependencies}]\n")
        };
        let lock = [
            package("clock", ""),
            package("plots", ""),
            package("random", "'shared 1.0.0', 'clock'"),
            package("shared", ""),
            package("subject", "'clock', 'random', 'timer'"),
            package("timer", "'plots', 'shared 1.0.0'"),
        ];
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, lock.concat()).unwrap();
        let edges = ["clock", "timer"].map(|to| ("subject".into(), to.into())).into();
        assert_eq!(behind(&edges, file.path()), ["plots", "timer"]);
    }
}
