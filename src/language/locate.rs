//! Which projects a repository holds, and which command runs the tests of each.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::{Language, Languages, ProjectOptions};
use crate::config::{self, Detected};
use crate::conventions;
use crate::model::no_such;
use crate::repo::Repo;
use crate::runner::TestCommand;

/// Folders that hold data for tests, or somebody else's code.
const FOREIGN_FOLDERS: [&str; 10] = [
    "deps",
    "fixture",
    "fixtures",
    "node_modules",
    "resources",
    "site-packages",
    "testdata",
    "third-party",
    "third_party",
    "vendor",
];
/// A project in one of these folders only supports the repository's other projects.
const SERVING_FOLDERS: [&str; 16] = [
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "demo",
    "demos",
    "doc",
    "docs",
    "example",
    "examples",
    "fuzz",
    "playground",
    "samples",
    "template",
    "templates",
    "website",
];

/// Where a project is. Paths are from the root.
pub struct Location {
    pub language: &'static dyn Language,
    pub folder: PathBuf,
    pub manifest: Option<PathBuf>,
    /// The project's files, sorted.
    pub files: Vec<PathBuf>,
    /// The test command detected for this project.
    pub detected: Option<Detected>,
}

impl Location {
    /// The project's detected test command, which runs in the project's folder.
    pub fn own_command(&self) -> Result<&Detected> {
        self.detected.as_ref().with_context(|| {
            format!(
                "found no tests in {self}.\n  Give their command after `--`, or set `test` in {}. \
                 For code in another language, write a mutant with `truekill new`.",
                config::FILE_NAME
            )
        })
    }

    pub fn is_run_by(&self, command: &TestCommand) -> bool {
        let name = self.language.conventions().name;
        conventions::run_by(&command.to_string()).any(|language| language.name == name)
    }

    fn is_in_language_of(&self, other: &Self) -> bool {
        self.language.conventions().name == other.language.conventions().name
    }

    /// Whether `other` is a part of this project, as a member is of a workspace.
    fn holds(&self, other: &Self) -> bool {
        self.is_in_language_of(other)
            && is_below(&other.folder, &self.folder)
            && other.manifest.as_ref().is_some_and(|it| self.files.binary_search(it).is_ok())
    }

    fn has_tests(&self) -> bool {
        let own = self.files.iter().filter_map(|file| file.strip_prefix(&self.folder).ok());
        let mut own = own.filter(|file| !is_foreign(file));
        self.detected.is_some() && own.any(|file| self.language.may_hold_tests(file))
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the {} project", self.language.conventions().name)?;
        match self.folder.to_string_lossy() {
            folder if folder.is_empty() => Ok(()),
            folder => write!(f, " in {folder}/"),
        }
    }
}

/// The projects that the options choose, the shallowest first. There is at least one.
pub fn projects(
    languages: Languages,
    root: &Path,
    options: &ProjectOptions,
) -> Result<Vec<Location>> {
    let found = search(languages, root, options)?;
    if found.is_empty() {
        let languages = chosen(languages, &options.languages)?;
        let names = Vec::from_iter(languages.iter().map(|it| it.conventions().name));
        let usual = Vec::from_iter(languages.iter().map(|it| it.manifests()[0]));
        let typed = options.manifest_path.as_ref().map(|it| it.display().to_string());
        bail!(
            "mutants are generated for {} projects only, and there is no {} here.\n  \
             Name a manifest with --manifest-path, or write a mutant with `truekill new`.",
            listed(&names, "and"),
            typed.filter(|it| !root.join(it).is_file()).unwrap_or(listed(&usual, "or"))
        );
    }
    Ok(found)
}

/// Like [`projects`], but the list may be empty.
pub fn search(
    languages: Languages,
    root: &Path,
    options: &ProjectOptions,
) -> Result<Vec<Location>> {
    let (languages, files) = (chosen(languages, &options.languages)?, own_files(root)?);
    let at = |language: &'static dyn Language, folder: &Path, manifest, nested: &[&Path]| {
        let is_own = |file: &&PathBuf| {
            file.starts_with(folder) && !nested.iter().any(|inner| file.starts_with(inner))
        };
        let files = files.iter().filter(is_own).cloned().collect();
        let detected = language.test_command(&root.join(folder));
        Location { language, folder: folder.into(), manifest, files, detected }
    };
    let mut found = Vec::new();
    for &language in &languages {
        let manifests = manifests(language, root, &files, options);
        let folders = Vec::from_iter(manifests.iter().filter_map(|it| it.parent()));
        for (manifest, &folder) in manifests.iter().zip(&folders) {
            let is_apart = |inner: &&Path| {
                is_below(inner, folder) && !language.includes(&root.join(folder), &root.join(inner))
            };
            let nested = Vec::from_iter(folders.iter().copied().filter(is_apart));
            found.push(at(language, folder, Some(manifest.clone()), &nested));
        }
    }
    if found.is_empty() && options.manifest_path.is_none() {
        let bare = languages.iter().map(|language| at(*language, "".as_ref(), None, &[]));
        found.extend(bare.filter(Location::has_tests));
    }
    let is_named = |it: &Location| options.command.as_ref().is_some_and(|by| it.is_run_by(by));
    // A manifest with no tests of its own is mostly there for tools.
    narrow(&mut found, |all, it| {
        let is_outdone =
            || all.iter().any(|other| other.is_in_language_of(it) && other.has_tests());
        it.has_tests() || (is_named(it) && !is_outdone())
    });
    narrow(&mut found, |all, it| !all.iter().any(|outer| outer.holds(it)));
    let around = found.iter().map(|it| &it.folder).filter(|it| options.here.starts_with(it));
    let nearest = around.max_by_key(|folder| folder.iter().count()).cloned();
    narrow(&mut found, |_, it| {
        it.folder.starts_with(&options.here) || Some(&it.folder) == nearest.as_ref()
    });
    found.sort_by_key(|it| it.folder.iter().count());
    Ok(found)
}

/// Keeps only the wanted locations, or all of them if none is wanted.
fn narrow(found: &mut Vec<Location>, is_wanted: impl Fn(&[Location], &Location) -> bool) {
    let wanted = Vec::from_iter(found.iter().map(|it| is_wanted(found, it)));
    if wanted.contains(&true) {
        let mut wanted = wanted.into_iter();
        found.retain(|_| wanted.next() == Some(true));
    }
}

fn chosen(languages: Languages, typed: &[String]) -> Result<Vec<&'static dyn Language>> {
    let is_called = |language: &dyn Language, name: &String| {
        language.conventions().names.contains(&name.trim().to_lowercase().as_str())
    };
    if let Some(name) = typed.iter().find(|name| !languages.iter().any(|it| is_called(*it, name))) {
        let known = languages.iter().flat_map(|it| it.conventions().names.first().copied());
        bail!(no_such("language", name, &Vec::from_iter(known)));
    }
    let is_chosen =
        |it: &&dyn Language| typed.is_empty() || typed.iter().any(|name| is_called(*it, name));
    Ok(languages.iter().copied().filter(is_chosen).collect())
}

/// The regular files that git does not ignore, less those of nested repositories.
fn own_files(root: &Path) -> Result<Vec<PathBuf>> {
    let (files, nested) = Repo::rooted_at(root)?.files()?;
    let is_own = |file: &PathBuf| {
        !nested.iter().any(|inner| file.starts_with(inner))
            && root.join(file).symlink_metadata().is_ok_and(|it| it.is_file())
    };
    Ok(BTreeSet::from_iter(files).into_iter().filter(is_own).collect())
}

/// One manifest for each folder that may be a project, outer folders first. The current folder and
/// its ancestors are never skipped.
fn manifests(
    language: &dyn Language,
    root: &Path,
    files: &[PathBuf],
    options: &ProjectOptions,
) -> Vec<PathBuf> {
    let is_manifest = |path: &&PathBuf| language.manifests().iter().any(|it| path.ends_with(it));
    if let Some(typed) = &options.manifest_path {
        let found = Some(typed).filter(is_manifest).filter(|it| root.join(it).is_file());
        return Vec::from_iter(found.cloned());
    }
    let is_passed_over = |manifest: &Path| {
        let shared = manifest.iter().zip(&options.here).take_while(|(own, here)| own == here);
        let rest = PathBuf::from_iter(manifest.iter().skip(shared.count()));
        is_foreign(&rest)
            || conventions::is_test_file(&rest)
            || folders_of(&rest).any(|name| SERVING_FOLDERS.contains(&&*name))
    };
    let listed = files.iter().filter(is_manifest).filter(|it| !is_passed_over(it));
    let folders = listed.filter_map(|it| it.parent()).chain(options.here.ancestors());
    let first_in = |folder: &Path| {
        language.manifests().iter().map(|name| folder.join(name)).find(|it| root.join(it).is_file())
    };
    BTreeSet::from_iter(folders).into_iter().filter_map(first_in).collect()
}

fn is_foreign(file: &Path) -> bool {
    folders_of(file).any(|name| name.starts_with(['.', '_']) && name != "__tests__")
        || folders_of(file).any(|name| FOREIGN_FOLDERS.contains(&&*name))
}

fn folders_of(file: &Path) -> impl Iterator<Item = String> {
    file.parent().into_iter().flatten().map(|name| name.to_string_lossy().to_lowercase())
}

fn is_below(inner: &Path, outer: &Path) -> bool {
    inner != outer && inner.starts_with(outer)
}

/// `a, b and c`.
fn listed(words: &[&str], last: &str) -> String {
    match words {
        [most @ .., final_word] if !most.is_empty() => {
            format!("{} {last} {final_word}", most.join(", "))
        }
        _ => words.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conventions::Conventions;
    use crate::language::Project;
    use crate::language::rust::Rust;
    use crate::repo::fixture::Fixture;

    /// A language of which only the conventions matter.
    struct Known(&'static str, fn(&Path) -> Option<Detected>);

    impl Language for Known {
        fn conventions(&self) -> &'static Conventions {
            conventions::ALL.into_iter().find(|it| it.name == self.0).unwrap()
        }

        fn test_command(&self, folder: &Path) -> Option<Detected> {
            self.1(folder)
        }

        fn discover(&self, _: &Path, _: &ProjectOptions) -> Result<Option<Box<dyn Project>>> {
            Ok(None)
        }
    }

    const LANGUAGES: Languages = &[
        &Rust,
        &Known("Python", config::detect::python),
        &Known("JavaScript", config::detect::node),
    ];

    /// Each project as `LANGUAGE:FOLDER`.
    fn found(paths: &str, choose: impl Fn(&mut ProjectOptions)) -> String {
        let text = |path: &str| match path.ends_with("package.json") {
            true => r#"{"scripts": {"test": "node --test"}}"#,
            false => "",
        };
        let fixture = Fixture::with(&Vec::from_iter(paths.split(' ').map(|it| (it, text(it)))));
        let mut options = ProjectOptions::default();
        choose(&mut options);
        let found = search(LANGUAGES, &fixture.root, &options).unwrap();
        let show = |it: &Location| {
            format!("{}:{}", it.language.conventions().names[0], it.folder.display())
        };
        Vec::from_iter(found.iter().map(show)).join(" ")
    }

    #[test]
    fn a_manifest_without_tests_counts_only_if_it_is_alone_or_asked_for() {
        let stray = "Cargo.toml package.json lint.js pyproject.toml tests/fixtures/test_input.py";
        assert_eq!(found(stray, |_| {}), "rust:");
        assert_eq!(found(stray, |it| it.languages = vec!["Python".into()]), "python:");
        let run =
            |line: &str| found(stray, |it| it.command = Some(TestCommand::Shell(line.into())));
        assert_eq!(run("cargo test -p node"), "rust:");
        assert_eq!(run("cd node && A=go .venv/bin/python3.12 check.py"), "rust: python:");
        assert_eq!(found("pyproject.toml lib.py", |_| {}), "python:");
        assert_eq!(found("lib.py test_lib.py", |_| {}), "python:");
        assert_eq!(found("lib.py", |_| {}), "");
    }

    #[test]
    fn projects_are_found_in_subfolders_but_not_members_examples_or_fixtures() {
        let paths = "core/Cargo.toml core/member/Cargo.toml web/package.json web/a.test.js \
                     examples/one/Cargo.toml tests/two/Cargo.toml vendor/three/Cargo.toml";
        assert_eq!(found(paths, |_| {}), "rust:core javascript:web");
        let from = |here: &str| found(paths, |it| it.here = here.into());
        assert_eq!(from("core/member/src"), "rust:core");
        assert_eq!(from("examples/one"), "rust:examples/one");
        assert_eq!(from("docs"), "rust:core javascript:web");
        let typed =
            |it: &mut ProjectOptions| it.manifest_path = Some("tests/two/Cargo.toml".into());
        assert_eq!(found(paths, typed), "rust:tests/two");
    }
}
