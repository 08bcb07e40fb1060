//! A project's generated mutants.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::{DependencyKind, Edition, Metadata, Package};
use rayon::prelude::*;

use super::filter::Scope;
use super::mutant::{Body, Constant};
use super::mutants_toml::MutantsToml;
use super::name::Namer;
use super::omission::{self, Omission};
use super::project::{self, CargoSelection, TestDefaults};
use super::source::LineStarts;
use super::tree::{self, Crate, File};
use super::walk::Layout;
use super::{Family, Filter, Generated, Switch, constness};
use crate::model::Span;

/// syn recurses once for each link of a chain of calls or operators.
const STACK_BYTES: usize = 256 << 20;

/// A mutant's id is its index. They are in the order of their files and places.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Of the members alone, with the paths of the tree that was read.
    pub metadata: Metadata,
    /// The Cargo workspace, relative to the root.
    pub workspace: PathBuf,
    /// The arguments of `cargo test` that choose the packages and features.
    pub selection: Vec<String>,
    pub defaults: TestDefaults,
    pub files: Vec<SourceFile>,
    pub mutants: Vec<Generated>,
    /// How many mutants there were before names and lines chose among them.
    pub total: usize,
    /// The filter's names that chose nothing.
    pub unmatched: Vec<String>,
    /// Code that gets no mutants though nobody excluded it, and why.
    pub warnings: Vec<String>,
    /// The files that the filters leave out.
    pub(super) excluded: Vec<PathBuf>,
    /// The chosen files that cannot be read as Rust, each with its warning.
    pub unreadable: Vec<(PathBuf, String)>,
    pub(super) root: PathBuf,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Relative to the root.
    pub path: PathBuf,
    pub text: String,

    pub(super) edition: Edition,
    pub(super) lines: LineStarts,
    pub(super) layout: Layout,
    /// The number of the first of its layout's gates, among all files'.
    pub(super) first_gate: usize,
}

pub fn plan(root: &Path, selection: &CargoSelection, filter: &Filter) -> Result<Plan> {
    let root = root.canonicalize().with_context(|| format!("cannot read {}", root.display()))?;
    let metadata = project::read(&root, selection)?;
    with_deep_stack(|| make(root, metadata, selection.clone(), filter))?
}

pub(super) fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    Ok(pool.context("cannot start threads")?.install(work))
}

fn make(
    root: PathBuf,
    metadata: Metadata,
    mut selection: CargoSelection,
    filter: &Filter,
) -> Result<Plan> {
    let workspace = metadata.workspace_root.canonicalize()?;
    let settings = MutantsToml::read(&workspace)?;
    let workspace = workspace.strip_prefix(&root).map(PathBuf::from).ok().with_context(|| {
        format!("the Cargo workspace {} is not inside the repository", workspace.display())
    })?;
    let scope = Scope::new(filter, &settings, &workspace)?;
    selection.complete(&root, &metadata, &settings);

    let crates = selection
        .chosen(&metadata)?
        .into_iter()
        .flat_map(|package| package.targets.iter().map(move |target| Crate { package, target }));
    let (products, mut scripts): (Vec<_>, Vec<_>) =
        crates.partition(|it| project::is_product(it.target));
    scripts.retain(|it| it.target.is_custom_build());
    let mut tree = tree::read(&root, &products, &settings);
    filter.check_files(&tree.files.iter().map(|file| file.path.as_path()).collect::<Vec<_>>())?;
    let excluded = tree.files.extract_if(.., |file| !scope.has_file(&file.path));
    let excluded = excluded.map(|file| file.path).collect();
    let (mut warnings, mut unreadable) = (tree.warnings, tree.unreadable);
    unreadable.retain(|(path, _)| scope.has_file(path));
    warnings.extend(unreadable.iter().map(|(_, warning)| warning.clone()));
    warnings.extend(omission::warning(tree.files.iter().map(|file| &file.walked.layout.omissions)));

    let early_packages = project::run_while_building(&metadata);
    let early_files = tree::read(&root, &scripts, &settings).files;
    let list = |file: File| {
        let runs_early = early_files.iter().any(|early| early.path == file.path)
            || (early_packages.contains(file.of.package.name.as_str()) && !file.of.target.is_bin());
        mutants_of(file, &scope, runs_early)
    };
    let (mut files, mut mutants, mut first_gate) = (Vec::new(), Vec::new(), 0);
    for (file, found) in tree.files.into_par_iter().map(list).collect::<Vec<_>>() {
        let number =
            |it: Generated| Generated { file: files.len(), gate: first_gate + it.gate, ..it };
        mutants.extend(found.into_iter().map(number));
        let gates = file.layout.gates.len();
        files.push(SourceFile { first_gate, ..file });
        first_gate += gates;
    }

    let total = mutants.len();
    let unmatched = filter.keep_named(&mut mutants);
    mutants.retain(|mutant| filter.has_lines(mutant, &files[mutant.file].path));
    settle_const_fns(&mut files, &mut mutants, &root, &metadata);
    let selection = selection.args(&metadata, &settings)?;
    let defaults = TestDefaults::new(&metadata, &settings)?;
    Ok(Plan {
        metadata,
        workspace,
        selection,
        defaults,
        files,
        mutants,
        total,
        unmatched,
        warnings,
        excluded,
        unreadable,
        root,
    })
}

/// Their `file` and `gate` count from this file.
fn mutants_of(file: File, scope: &Scope, runs_early: bool) -> (SourceFile, Vec<Generated>) {
    let File { path, text, of, mut walked } = file;
    let mut found = walked.found;
    // Equal lines are numbered as they are named. Which code in a macro call parses may change with
    // the parser, and must not rename a mutant outside it.
    found.sort_by_key(|it| (it.in_unknown_macro, it.mutation.range.start, it.mutation.family));
    let (lines, mut namer) = (LineStarts::new(&text), Namer::new(&path, &text));
    let (mut mutants, mut edits) = (Vec::new(), HashSet::new());
    for found in found {
        // Two families can arrive at the same text, as for a body that is just `true`.
        if !edits.insert((found.mutation.range.clone(), found.mutation.replacement.clone())) {
            continue;
        }
        let name = namer.name(&found, &walked.layout.gates[found.gate].predicate);
        let mutation = found.mutation;
        let holds = |it: &Constant| it.value.contains(&mutation.range.start);
        let constant = walked.layout.constants.iter().rposition(holds);
        let switch = match (&found.site, found.body) {
            _ if mutation.unviable.is_some() => Switch::Off,
            (Some(_), _) if !runs_early => Switch::Narrow,
            (None, Some(body)) if !runs_early => {
                let copies = mutation.family != Family::Body;
                if copies && !walked.layout.bodies[body].can_copy {
                    Switch::Off
                } else {
                    Switch::Wide
                }
            }
            _ => unshared(constant),
        };
        let [start, end] =
            [mutation.range.start, mutation.range.end].map(|at| lines.position(at, &text));
        let mutant = Generated {
            name,
            file: 0,
            span: Span { start, end },
            family: mutation.family,
            description: mutation.description,
            replacement: mutation.replacement,
            unviable: mutation.unviable,
            switch,
            gate: found.gate,
            range: mutation.range,
            site: found.site,
            body: found.body,
            constant,
            alters_flow: mutation.alters_flow,
            in_unknown_macro: found.in_unknown_macro,
        };
        if scope.has(&mutant, &path, found.in_cargo_mutants) {
            mutants.push(mutant);
        } else {
            walked.layout.omissions.push((mutant.range, Omission::Filtered));
        }
    }
    mutants.sort_by_key(|it| (it.range.start, it.family));
    let (edition, layout) = (of.target.edition, walked.layout);
    (SourceFile { path, text, edition, lines, layout, first_gate: 0 }, mutants)
}

fn unshared(constant: Option<usize>) -> Switch {
    if constant.is_some() { Switch::Computed } else { Switch::Off }
}

/// Takes the mutants of each function that must stay `const` out of the shared build.
fn settle_const_fns(
    files: &mut [SourceFile],
    mutants: &mut [Generated],
    root: &Path,
    metadata: &Metadata,
) {
    let is_in_const_fn = |mutant: &&Generated| {
        mutant.switch.is_shared()
            && files[mutant.file].body_of(mutant).is_some_and(|it| it.constant.is_some())
    };
    let concerned: HashSet<usize> =
        mutants.iter().filter(is_in_const_fn).map(|it| it.file).collect();
    let numbered = files.iter_mut().enumerate().filter(|(index, _)| concerned.contains(index));
    constness::release(&mut numbered.map(|(_, file)| file).collect::<Vec<_>>(), root, metadata);
    for mutant in mutants.iter_mut().filter(|mutant| mutant.switch.is_shared()) {
        if files[mutant.file].body_of(mutant).is_some_and(|body| !body.can_switch()) {
            mutant.switch = unshared(mutant.constant);
        }
    }
}

impl Plan {
    /// Whether the file is part of a chosen library or program.
    pub fn is_source(&self, path: &Path) -> bool {
        self.files.iter().map(|file| &file.path).chain(&self.excluded).any(|known| known == path)
    }

    /// The member in whose folder the file lies.
    pub fn package_of(&self, path: &Path) -> Option<&Package> {
        let path = self.root.join(path);
        let folders =
            self.metadata.packages.iter().filter_map(|it| Some((it.manifest_path.parent()?, it)));
        let folders = folders.filter(|(folder, _)| path.starts_with(folder));
        Some(folders.max_by_key(|(folder, _)| folder.as_str().len())?.1)
    }

    /// Whether the file is in an unpublished member that only the tests of others depend on.
    pub fn is_for_tests(&self, path: &Path) -> bool {
        let members = &self.metadata.packages;
        self.package_of(path).is_some_and(|package| {
            let others = members.iter().filter(|other| other.name != package.name);
            let edges = others.flat_map(|it| &it.dependencies);
            let mut edges = edges.filter(|it| it.name == *package.name).peekable();
            package.publish.as_ref().is_some_and(Vec::is_empty)
                && edges.peek().is_some()
                && edges.all(|it| it.kind == DependencyKind::Development)
        })
    }
}

impl SourceFile {
    pub(super) fn body_of(&self, mutant: &Generated) -> Option<&Body> {
        Some(&self.layout.bodies[mutant.body?])
    }
}
