//! The seam between the engine and each language.
//!
//! A language finds a project, says what could be changed in it, and if it can, builds it with
//! those changes behind switches. Names, filters, reach, order, limits, confirmation and the gate
//! are the engine's, and the same for all. CONTRIBUTING.md says how to add one.

mod elixir;
mod go;
mod javascript;
pub mod locate;
pub mod python;
pub mod rust;
pub mod splice;
pub mod syntax;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::config::Detected;
use crate::conventions::{Conventions, is_test_file};
use crate::execute::Conditions;
use crate::execute::switched::Instrumented;
use crate::model::TestId;
use crate::mutant::generated::{Filter, Mutant, Mutations, Plan};
use crate::runner::TestCommand;
use crate::workspace::Snapshot;
use locate::Location;

pub type Languages = &'static [&'static dyn Language];

/// The languages for which mutants are generated.
pub const ALL: Languages =
    &[&rust::Rust, &python::Python, &javascript::JavaScript, &go::Go, &elixir::Elixir];

pub trait Language: Sync {
    fn conventions(&self) -> &'static Conventions;

    /// The files that mark a folder as a project, the usual one first.
    fn manifests(&self) -> &'static [&'static str] {
        self.conventions().manifests
    }

    /// Whether the project in the folder `inner` is a part of the one in `outer`.
    fn includes(&self, _outer: &Path, _inner: &Path) -> bool {
        true
    }

    /// The command that runs the tests of the project in `folder`, when started there.
    fn test_command(&self, folder: &Path) -> Option<Detected>;

    /// `file` is relative to the project's folder.
    fn may_hold_tests(&self, file: &Path) -> bool {
        self.conventions().has_file(file) && is_test_file(file)
    }

    /// The project in `options.folder` of the tree at `root`, if there is one.
    fn discover(&self, root: &Path, options: &ProjectOptions) -> Result<Option<Box<dyn Project>>>;

    /// The tests that a change to a file in this language may have weakened; `None` stands for any
    /// test. If `product` is false, all code in the file serves tests.
    fn weakened(&self, _path: &Path, _old: &str, _new: &str, product: bool) -> Option<Vec<Tests>> {
        product.then(Vec::new)
    }
}

pub trait Project {
    fn mutations(&self) -> Mutations;

    /// Refuses a test command that the project's instrumented tests could not follow.
    fn check_command(&self, _command: &TestCommand) -> Result<()> {
        Ok(())
    }

    /// The arguments that choose packages and features. Runs with different ones do not compare.
    fn build_args(&self) -> Vec<String> {
        Vec::new()
    }

    /// Omits from the plan what is too costly to build. `project` is this project's index in the
    /// plan, and the mutants that `first` picks are the last to be omitted.
    fn limit(&self, _plan: &mut Plan, _project: usize, _first: &dyn Fn(&Mutant) -> bool) {}

    /// Whether its workers give each test a profile's pauses, time zone, locale and seed. If not, its
    /// mutants are judged as plain patches under a profile that has such conditions.
    fn takes_conditions(&self) -> bool {
        false
    }

    /// Whether the switches are written into the snapshot. Plain patches then get another snapshot.
    fn rewrites_snapshot(&self) -> bool {
        false
    }

    /// Builds the mutants behind switches. With `None`, each is judged as a plain patch.
    fn instrument(&self, _request: &InstrumentRequest) -> Result<Option<Instrumented>> {
        Ok(None)
    }
}

/// What chooses the projects, and what of them to build. Paths are from the root.
#[derive(Clone, Debug, Default)]
pub struct ProjectOptions {
    /// The chosen languages. Empty means all.
    pub languages: Vec<String>,
    /// The current folder. The projects below it are chosen, and the nearest around it.
    pub here: PathBuf,
    /// The test command that the user chose.
    pub command: Option<TestCommand>,
    /// Chooses one project. For `discover`, this is the manifest of the project to read.
    pub manifest_path: Option<PathBuf>,
    /// For `discover`: the project's folder, and its files that git does not ignore.
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
    /// The chosen packages, as the build tool takes them. Empty means all.
    pub packages: Vec<String>,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
}

#[derive(Clone, Copy)]
pub struct InstrumentRequest<'a> {
    /// The chosen mutants of this project alone.
    pub plan: &'a Arc<Plan>,
    /// A snapshot of the tree in which the project was found. No other project uses it.
    pub snapshot: &'a Snapshot,
    /// The tree's files, and a hash of their bytes and of the mutants.
    pub files: &'a [PathBuf],
    pub fingerprint: &'a str,
    /// The project's test command, and the folder in which it runs, from the root.
    pub command: &'a TestCommand,
    pub folder: &'a Path,
    /// The config's build command, which runs before the test command.
    pub build: Option<&'a TestCommand>,
    /// Whether the test command was detected, rather than chosen by the user.
    pub detected: bool,
    pub conditions: &'a Conditions,
    /// Tests may be built in a quicker way than the command's, which a few could notice. If one of
    /// those then fails with no mutant, the project is instrumented again without this.
    pub takes_shortcuts: bool,
    /// How many workers to make.
    pub jobs: usize,
    /// Says what is taking time.
    pub announce: &'a dyn Fn(&str),
    /// Says what the user should know.
    pub notice: &'a dyn Fn(&str),
}

/// Some tests, by their names.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tests {
    /// The tests whose names have this as a whole `::`-separated part.
    WithPart(String),
    Containing(String),
}

impl Tests {
    pub fn include(&self, test: &TestId) -> bool {
        match self {
            Self::WithPart(name) => test.name.split("::").any(|part| part == name),
            Self::Containing(text) => test.name.contains(text),
        }
    }
}

/// Where one project of several fails, says which, and how to go on without it.
pub fn blaming<T>(result: Result<T>, project: Option<&Location>) -> Result<T> {
    let Some(project) = project else { return result };
    result.with_context(|| {
        format!("cannot go on with {project} (--language or --manifest-path chooses others)")
    })
}

/// The projects of a tree, and their mutants.
pub struct Planned {
    pub projects: Vec<(Location, Box<dyn Project>)>,
    pub plan: Plan,
}

impl Planned {
    pub fn make(
        languages: Languages,
        root: &Path,
        options: &ProjectOptions,
        filter: &Filter,
    ) -> Result<Self> {
        let mut projects = Vec::new();
        let locations = locate::projects(languages, root, options)?;
        let is_among_others = locations.len() > 1;
        for mut location in locations {
            let own = ProjectOptions {
                manifest_path: location.manifest.clone(),
                folder: location.folder.clone(),
                files: std::mem::take(&mut location.files),
                ..options.clone()
            };
            let found = location.language.discover(root, &own);
            let found = blaming(found, Some(&location).filter(|_| is_among_others))?;
            projects.extend(found.map(|project| (location, project)));
        }
        let plan = Plan::make(projects.iter().map(|(_, it)| it.mutations()).collect(), filter)?;
        Ok(Self { projects, plan })
    }

    /// See [`Project::limit`].
    pub fn limit(&mut self, first: &dyn Fn(&Mutant) -> bool) {
        for (index, (_, project)) in self.projects.iter().enumerate() {
            project.limit(&mut self.plan, index, first);
        }
    }

    pub fn build_args(&self) -> Vec<String> {
        self.projects.iter().flat_map(|(_, project)| project.build_args()).collect()
    }
}
