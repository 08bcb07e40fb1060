//! A Cargo project's source files, parsed, with all that could be changed in them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use cargo_metadata::Edition;

use super::metadata::{self, CargoWorkspace};
use super::mutants_toml::{self, MutantsToml};
use super::tree::{self, Crate, File};
use super::walk::{Found, Layout};
use crate::language::ProjectOptions;
use crate::mutant::generated::{FileMutations, Mutation, Mutations, ProjectFilter};

/// syn recurses once for each link of a chain of calls or operators.
const STACK_BYTES: usize = 256 << 20;

pub struct RustProject {
    pub cargo: Arc<CargoWorkspace>,
    /// In the order of their paths.
    pub(super) files: Vec<ParsedFile>,
    filter: ProjectFilter,
    warnings: Vec<String>,
    unreadable: Vec<(PathBuf, String)>,
}

pub(super) struct ParsedFile {
    pub path: PathBuf,
    text: Arc<str>,
    pub edition: Edition,
    pub layout: Layout,
    pub found: Vec<Found>,
    /// Its code runs while the project builds, where no switch can be set.
    pub runs_early: bool,
}

pub(super) fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    Ok(pool.context("cannot start threads")?.install(work))
}

impl RustProject {
    /// `None` if there is no manifest.
    pub fn read(root: &Path, options: &ProjectOptions) -> Result<Option<Self>> {
        let Some((cargo, settings, options)) = CargoWorkspace::read(root, options)? else {
            return Ok(None);
        };
        with_deep_stack(|| Self::parse(cargo, &settings, &options))?.map(Some)
    }

    fn parse(
        cargo: CargoWorkspace,
        settings: &MutantsToml,
        options: &ProjectOptions,
    ) -> Result<Self> {
        let crates = metadata::members(&cargo.metadata, &options.packages)?.into_iter().flat_map(
            |package| package.targets.iter().map(move |target| Crate { package, target }),
        );
        let (products, mut scripts): (Vec<_>, Vec<_>) =
            crates.partition(|it| metadata::is_product(it.target));
        scripts.retain(|it| it.target.is_custom_build());
        let tree = tree::read(&cargo.root, &products, settings);
        let early_packages = metadata::run_while_building(&cargo.metadata);
        let early_files = tree::read(&cargo.root, &scripts, settings).files;
        let parsed = |File { path, text, of, walked }| {
            let runs_early = early_files.iter().any(|early| early.path == path)
                || (early_packages.contains(of.package.name.as_str()) && !of.target.is_bin());
            let (mut found, layout) = (walked.found, walked.layout);
            // Equal lines are numbered as they are named. Which code in a macro call parses may
            // change with the parser, and must not rename a mutant outside it.
            found.sort_by_key(|it| {
                (it.in_unknown_macro, it.mutation.range.start, it.mutation.family)
            });
            ParsedFile {
                path,
                text: text.into(),
                edition: of.target.edition,
                layout,
                found,
                runs_early,
            }
        };
        let (warnings, unreadable) = (tree.warnings, tree.unreadable);
        let files = tree.files.into_iter().map(parsed).collect();
        let filter = ProjectFilter {
            source: mutants_toml::PATH,
            folder: cargo.folder.clone(),
            files: settings.examine_globs.clone(),
            exclude: settings.exclude_globs.clone(),
            re: settings.examine_re.clone(),
            exclude_re: settings.exclude_re.clone(),
        };
        Ok(Self { cargo: cargo.into(), files, filter, warnings, unreadable })
    }

    pub fn offer(&self) -> Mutations {
        let offer = |file: &ParsedFile| {
            let package = self.cargo.package_of(&file.path);
            let mutation = |Found {
                                mutation, owner, gate, condition, in_cargo_mutants, ..
                            }: &Found| Mutation {
                family: mutation.family,
                range: mutation.range.clone(),
                replacement: mutation.replacement.clone(),
                description: mutation.description.clone(),
                function: owner.clone(),
                variant: file.layout.gates[*gate].predicate.clone(),
                in_cargo_mutants: *in_cargo_mutants,
                noise: mutation.noise,
                condition: condition.as_ref().map(|it| it.range.clone()),
            };
            FileMutations {
                path: file.path.clone(),
                text: Arc::clone(&file.text),
                package: package.map(|it| it.name.to_string()).unwrap_or_default(),
                for_tests: package.is_some_and(|it| self.cargo.is_for_tests(it)),
                omissions: file.layout.omissions.clone(),
                skipped: file.layout.skipped.clone(),
                mutations: file.found.iter().map(mutation).collect(),
            }
        };
        Mutations {
            files: self.files.iter().map(offer).collect(),
            filter: self.filter.clone(),
            warnings: self.warnings.clone(),
            unreadable: self.unreadable.clone(),
        }
    }
}
