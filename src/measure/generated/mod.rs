//! Generated mutants: which there are, and the batches in which they are judged.

mod prepared;
mod suites;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

use super::batch::Batch;
use super::changes::{Changes, unmutated};
use super::trees::Trees;
use super::{Observer, Setup, TreeState};
use crate::archive::event::{MutantEvent, Origin, Source};
use crate::execute::switched::Fate;
use crate::language::{Languages, Planned, ProjectOptions};
use crate::model::{Expectation, Refusal};
use crate::mutant::abridged;
use crate::mutant::generated::{Filter, Plan, SourceFile, noise};
use crate::process::check_interrupt;

pub use prepared::Prepared;
pub use suites::command_line;

/// Which generated mutants to judge.
#[derive(Clone)]
pub struct Request {
    pub languages: Languages,
    pub options: ProjectOptions,
    pub filter: Filter,
    /// Survivors that the config accepts, each with its reason.
    pub accept: BTreeMap<String, String>,
}

impl Request {
    /// Plans the mutants of the tree at `root`, with `filter` in place of the request's own.
    pub fn plan_with(&self, root: &Path, filter: &Filter) -> Result<Planned> {
        Planned::make(self.languages, root, &self.options, filter)
    }
}

/// A diff, and the named mutants of the same run.
#[derive(Clone, Copy)]
pub struct Since<'a> {
    pub changes: &'a Changes,
    pub named: &'a [MutantEvent],
}

/// What limits a score, beside its filters.
pub struct Bounds<'a> {
    pub since: Option<Since<'a>>,
    pub deadline: Option<Instant>,
}

/// The batches of generated mutants. There is at least one, and the first has the warnings.
pub fn batches(
    setup: &Setup,
    request: &Request,
    mut planned: Planned,
    Bounds { since, deadline }: Bounds,
    tree: &TreeState,
    trees: &Trees,
    observer: &dyn Observer,
) -> Result<Vec<Batch>> {
    let mut warnings = std::mem::take(&mut planned.plan.warnings);
    warnings.extend(stale_acceptances(setup, request, &planned.plan)?);
    ensure!(
        !planned.plan.mutants.is_empty() || since.is_some(),
        "there is no generated mutant to judge. `truekill list --generated` shows which the \
         filters leave{}",
        if planned.plan.noise.is_empty() { "" } else { ", and --include-noise makes more" }
    );
    let prepared = Prepared::make(setup, &planned, None, deadline, tree, trees, observer)?;
    ensure!(
        planned.plan.mutants.is_empty() || prepared.has_tests(),
        "the test command runs no test here, so no mutant can be judged. Add one, or check the \
         packages, features and filters"
    );
    warnings.extend(prepared.warnings().cloned());
    let plan = planned.plan;
    // If the build shows that a mutant leaves the program unchanged, no test could kill it.
    let is_idle =
        |id: usize| *prepared.fate(id) == Fate::Unchanged && !plan.mutants[id].is_demanded;
    let idle: HashSet<usize> = (0..plan.mutants.len()).filter(|id| is_idle(*id)).collect();
    if let Some(Since { changes, named }) = since.filter(|_| request.filter.names.is_empty()) {
        let unusable = |id| match prepared.fate(id) {
            Fate::NotBuilt => Some("the tests are built without it; check the features"),
            Fate::Unviable(_) => Some("none of its mutants compiles"),
            _ => idle.contains(&id).then_some(noise::CHANGES_NOTHING),
        };
        warnings.extend(unmutated(changes, named, Some((&plan, &unusable))));
    }
    let event = |id| (!idle.contains(&id)).then(|| event(&plan, id, request));
    let mut batches = prepared.into_batches(setup, &event)?;
    batches.extend(batches.is_empty().then(Batch::default));
    (batches[0].catalogue, batches[0].warnings) = ((plan.total - idle.len()) as u64, warnings);
    Ok(batches)
}

/// Plans the mutants: with `changes`, only those on changed lines or beside a deletion.
pub fn plan(setup: &Setup, request: &Request, changes: Option<&Changes>) -> Result<Planned> {
    let lines = changes.map(|changes| {
        let lines = changes.files.iter().filter_map(|file| {
            let lines = file.edits.iter().map(|edit| edit.lines());
            let lines = lines.map(|run| *run.start()..run.end().saturating_add(1));
            Some((file.new.clone()?, lines.collect()))
        });
        lines.collect()
    });
    let filter = Filter { lines, ..request.filter.clone() };
    let planned = request.plan_with(setup.repo.root(), &filter)?;
    for ((_, project), own) in planned.projects.iter().zip(suites::of_each(setup, &planned)?) {
        if !own.detected {
            project.check_command(&own.suite.command)?;
        }
    }
    let plan = &planned.plan;
    let is_changed = |path| changes.is_some_and(|changes| changes.touches(path));
    if let Some((path, why)) = plan.unreadable.iter().find(|(path, _)| is_changed(path)) {
        bail!(Refusal(format!(
            "the change to {} cannot be judged: {why}.\n  Mend the file, or leave it out with \
             --exclude.",
            path.display()
        )));
    }
    // An accepted survivor that is gone gets a warning of its own.
    if let Some(name) = plan.unmatched.iter().find(|name| !request.accept.contains_key(*name)) {
        bail!("there is no mutant named `{name}`. `truekill list --generated` shows them all");
    }
    Ok(planned)
}

/// An accepted survivor is stale only if no mutant of the whole repository has its name.
fn stale_acceptances(setup: &Setup, request: &Request, plan: &Plan) -> Result<Vec<String>> {
    let strike = |missing: &mut BTreeSet<String>, plan: &Plan| {
        for mutant in &plan.mutants {
            missing.remove(&mutant.name);
        }
    };
    let mut missing = request.accept.keys().cloned().collect();
    strike(&mut missing, plan);
    // With no manifest, the projects are those that a plain score would find.
    let manifests = request.options.manifest_path.iter().cloned().map(Some).chain([None]);
    for manifest_path in manifests {
        if missing.is_empty() {
            break;
        }
        let (languages, here, packages) = Default::default();
        let everything =
            ProjectOptions { languages, here, packages, manifest_path, ..request.options.clone() };
        let root = setup.repo.root();
        // A project that was left out may be one that cannot be read here.
        match Planned::make(request.languages, root, &everything, &Filter::everything()) {
            Ok(planned) => strike(&mut missing, &planned.plan),
            Err(_) => return Ok(check_interrupt().map(|()| Vec::new())?),
        }
    }
    let warning =
        |name| format!("the accepted survivor {name} matches no mutant; remove its entry");
    Ok(missing.into_iter().map(warning).collect())
}

pub fn source(file: &SourceFile) -> Source {
    Source { file: file.path.display().to_string(), text: file.text.to_string() }
}

pub fn event(plan: &Plan, id: usize, request: &Request) -> MutantEvent {
    let mutant = &plan.mutants[id];
    let why = request.accept.get(&mutant.name).cloned();
    MutantEvent {
        name: mutant.name.clone(),
        origin: Origin::Generated,
        file: plan.files[mutant.file].path.display().to_string(),
        span: Some(mutant.span),
        replacement: Some(mutant.replacement.clone()),
        diff: abridged(plan.diff(id)),
        definition: None,
        family: Some(mutant.family.name().into()),
        description: Some(mutant.description.clone()),
        function: Some(mutant.function.clone()).filter(|it| !it.is_empty()),
        expected: if why.is_some() { Expectation::Survived } else { Expectation::Killed },
        why,
        unchanged: false,
    }
}
