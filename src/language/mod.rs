//! The seam between the engine and each language.
//!
//! A language finds a project, says what could be changed in it, and if it can, builds it with
//! those changes behind switches. Names, filters, reach, order, limits, confirmation and the gate
//! are the engine's, and the same for all. CONTRIBUTING.md says how to add one.

pub mod rust;
pub mod splice;
#[allow(dead_code)]
pub mod syntax;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use crate::conventions::Conventions;
use crate::execute::Conditions;
use crate::execute::switched::Instrumented;
use crate::model::TestId;
use crate::mutant::generated::{Filter, Mutant, Mutations, Plan};
use crate::runner::TestCommand;
use crate::workspace::Snapshot;

pub type Languages = &'static [&'static dyn Language];

/// Those for which mutants are generated.
pub const ALL: Languages = &[&rust::Rust];

pub trait Language: Sync {
    fn conventions(&self) -> &'static Conventions;

    /// Its project in the tree at `root`, if there is one.
    fn discover(&self, root: &Path, options: &ProjectOptions) -> Result<Option<Box<dyn Project>>>;

    /// The tests that a change to one of its files may have weakened; `None` stands for any test.
    /// In a file that is no `product`, all code serves tests.
    fn weakened(&self, _path: &Path, _old: &str, _new: &str, product: bool) -> Option<Vec<Tests>> {
        product.then(Vec::new)
    }
}

pub trait Project {
    fn mutations(&self) -> Mutations;

    /// Refuses a test command that its instrumented tests could not follow.
    fn check_command(&self, _command: &TestCommand) -> Result<()> {
        Ok(())
    }

    /// What chooses the packages and features. Runs that differ in it are not comparable.
    fn build_args(&self) -> Vec<String> {
        Vec::new()
    }

    /// Omits from the plan what is too costly to build. `project` is its own index there, and the
    /// mutants that `first` picks are the last to go.
    fn limit(&self, _plan: &mut Plan, _project: usize, _first: &dyn Fn(&Mutant) -> bool) {}

    /// Builds the mutants behind switches. With `None`, each is judged as a plain patch.
    fn instrument(&self, _request: &InstrumentRequest) -> Result<Option<Instrumented>> {
        Ok(None)
    }
}

/// The flags that choose a project, and what of it to build.
#[derive(Clone, Debug, Default)]
pub struct ProjectOptions {
    /// By default the one at the root.
    pub manifest_path: Option<PathBuf>,
    /// As the build tool takes them. By default all.
    pub packages: Vec<String>,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
}

pub struct InstrumentRequest<'a> {
    /// The chosen mutants of this project alone.
    pub plan: &'a Arc<Plan>,
    /// Of the tree in which the project was found. It is this project's alone.
    pub snapshot: &'a Snapshot,
    /// The tree's files, and a hash of their bytes and of the mutants.
    pub files: &'a [PathBuf],
    pub fingerprint: &'a str,
    pub command: &'a TestCommand,
    /// Nobody chose that command.
    pub detected: bool,
    pub conditions: &'a Conditions,
    /// How many workers to make.
    pub jobs: usize,
    /// Says what is taking time.
    pub announce: &'a dyn Fn(&str),
}

/// Some tests, by their names.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tests {
    /// Those with this between two `::` of the name, or at an end of it.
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

/// The projects of a tree, and their mutants.
pub struct Planned {
    pub projects: Vec<(&'static dyn Language, Box<dyn Project>)>,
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
        for language in languages {
            projects.extend(language.discover(root, options)?.map(|found| (*language, found)));
        }
        if projects.is_empty() {
            let usual = languages.iter().filter_map(|it| it.conventions().manifests.first());
            let usual = Vec::from_iter(usual.map(|name| root.join(name).display().to_string()));
            let typed =
                options.manifest_path.as_ref().map(|it| root.join(it).display().to_string());
            bail!(
                "mutants are generated for {} projects only, and there is no {}.\n  \
                 Name another manifest with --manifest-path, or write a mutant with `truekill new`.",
                Vec::from_iter(languages.iter().map(|it| it.conventions().name)).join(" and "),
                typed.unwrap_or(usual.join(" or "))
            );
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
