//! Generated mutants, made ready to be judged by prebuilt test binaries.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::batch::{Batch, Entry, State, key};
use super::changes::{Changes, unmutated};
use super::trees::Trees;
use super::{Observer, Setup, TreeState};
use crate::archive::event::{MutantEvent, Origin, Settings, Source};
use crate::execute::cargo::{CargoCommand, Fate, Order, Prepared};
use crate::generate::{self, CargoSelection, Filter, Plan, SourceFile};
use crate::model::{Expectation, Judgement, Refusal, TestId, Verdict, counted};
use crate::mutant::abridged;
use crate::process::{default_jobs, default_memory};
use crate::schedule::Candidate;
use crate::workspace::{Snapshot, SnapshotPlan};

/// The most tests that one warning names.
const NAMED_AT_MOST: usize = 5;

/// Which generated mutants to judge.
pub struct Request {
    pub selection: CargoSelection,
    pub filter: Filter,
    /// Survivors that the config accepts, each with its reason.
    pub accept: BTreeMap<String, String>,
}

/// A diff, and the named mutants of the same run.
#[derive(Clone, Copy)]
pub struct Since<'a> {
    pub changes: &'a Changes,
    pub named: &'a [MutantEvent],
}

pub fn batch(
    setup: &Setup,
    request: &Request,
    mut plan: Plan,
    since: Option<Since>,
    tree: &TreeState,
    trees: &Trees,
    observer: &dyn Observer,
) -> Result<Batch> {
    let mut batch = Batch {
        catalogue: plan.total as u64,
        free_switching: true,
        process_per_test: true,
        has_build: true,
        warnings: std::mem::take(&mut plan.warnings),
        ..Batch::default()
    };
    batch.warnings.extend(stale_acceptances(setup, request, &plan)?);
    let passed_over = |plan: &Plan, unusable: &dyn Fn(usize) -> Option<&'static str>| {
        let since = since.filter(|_| request.filter.names.is_empty());
        since.map_or_else(Vec::new, |it| unmutated(it.changes, it.named, Some((plan, unusable))))
    };
    if plan.mutants.is_empty() {
        ensure!(
            since.is_some(),
            "there is no generated mutant to judge. `truekill list --generated` shows which the \
             filters leave"
        );
        batch.warnings.extend(passed_over(&plan, &|_| None));
        return Ok(batch);
    }

    let targets = &targets(&plan);
    let wanted = SnapshotPlan { name: "generated", revision: None, build_caches: false, targets };
    let snapshot = trees.snapshot(&wanted)?;
    trees.release();
    let plan = Arc::new(plan);
    let files = (setup.repo.root(), setup.repo.files()?.0);
    let prepared = prepare(setup, &plan, tree, snapshot, files, &mut batch.warnings, observer)?;
    ensure!(
        prepared.has_tests(),
        "the test command runs no test here, so no mutant can be judged. Add one, or check the \
         packages, features and filters"
    );

    batch.warnings.extend(passed_over(&plan, &|id| match prepared.fate(id) {
        Fate::NotBuilt => Some("the tests are built without it; check the features"),
        Fate::Unviable(_) => Some("none of its mutants compiles"),
        _ => None,
    }));

    let ids: Vec<_> = (0..plan.mutants.len()).collect();
    let entry = |id: &usize| Entry {
        mutant: event(&plan, *id, request),
        state: state(&plan.mutants[*id].name, *id, &prepared),
    };
    batch.entries = ids.iter().map(entry).collect();
    let files: BTreeSet<_> = ids.iter().map(|id| plan.mutants[*id].file).collect();
    batch.sources = files.into_iter().map(|file| source(&plan.files[file])).collect();
    batch.executors = prepared.into_executors(ids);
    Ok(batch)
}

/// With `changes`, only the mutants on those lines or beside a deletion.
pub fn plan(setup: &Setup, request: &Request, changes: Option<&Changes>) -> Result<Plan> {
    configured_command(setup, setup.repo.root())?;
    let lines = changes.map(|changes| {
        let lines = changes.files.iter().filter_map(|file| {
            let lines = file.edits.iter().map(|edit| edit.lines());
            let lines = lines.map(|run| *run.start()..run.end().saturating_add(1));
            Some((file.new.clone()?, lines.collect()))
        });
        lines.collect()
    });
    let filter = Filter { lines, ..request.filter.clone() };
    let plan = generate::plan(setup.repo.root(), &request.selection, &filter)?;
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
    Ok(plan)
}

/// An entry is stale only if no mutant of the whole workspace has its name.
fn stale_acceptances(setup: &Setup, request: &Request, plan: &Plan) -> Result<Vec<String>> {
    let mut missing: BTreeSet<_> = request.accept.keys().cloned().collect();
    let mut strike = |plan: &Plan| {
        for mutant in &plan.mutants {
            missing.remove(&mutant.name);
        }
        missing.is_empty()
    };
    if !strike(plan) {
        let everything = CargoSelection { packages: Vec::new(), ..request.selection.clone() };
        strike(&generate::plan(setup.repo.root(), &everything, &Filter::default())?);
    }
    let warning =
        |name| format!("the accepted survivor {name} matches no mutant; remove its entry");
    Ok(missing.into_iter().map(warning).collect())
}

fn targets(plan: &Plan) -> Vec<PathBuf> {
    plan.files.iter().map(|file| file.path.clone()).collect()
}

/// The command that the user chose, if there is one. No other may take its place.
fn configured_command(setup: &Setup, root: &Path) -> Result<Option<CargoCommand>> {
    let command = &setup.suite.command;
    match CargoCommand::of(command, root) {
        _ if setup.detected => Ok(None),
        Some(followed) => Ok(Some(followed)),
        None => bail!(
            "generated mutants are judged by `cargo test` or `cargo nextest run`, and the test \
             command is `{command}`.\n  \
             To judge them by Cargo's tests: truekill score --generated -- cargo test\n  \
             To judge one by your command, make it a named mutant: truekill new NAME --from MUTANT"
        ),
    }
}

/// `root` and `files` are those of the tree that was planned.
pub fn prepare(
    setup: &Setup,
    plan: &Arc<Plan>,
    tree: &TreeState,
    snapshot: Snapshot,
    (root, files): (&Path, Vec<PathBuf>),
    warnings: &mut Vec<String>,
    observer: &dyn Observer,
) -> Result<Prepared> {
    let jobs = setup.jobs.unwrap_or_else(|| default_jobs(setup.memory));
    let mut conditions = setup.suite.conditions.clone();
    conditions.memory = setup.memory.unwrap_or_else(|| default_memory(jobs));
    let command = &setup.suite.command;
    let followed =
        configured_command(setup, root)?.unwrap_or_else(|| CargoCommand::unconfigured(plan));
    if CargoCommand::of(command, root).is_none() {
        conditions.profiles.iter_mut().for_each(|profile| profile.args.clear());
        warnings.push(format!(
            "generated mutants are judged by Cargo's tests, not by the detected `{command}` or a \
             profile's arguments for it"
        ));
    }
    let recipe = followed.recipe(plan, root, !setup.detected, &mut conditions.profiles)?;
    let order = Order {
        plan: Arc::clone(plan),
        root,
        snapshot,
        files,
        fingerprint: tree
            .fingerprint(&Settings::default(), plan.mutants.iter().map(|it| &*it.name))?,
        recipe,
        conditions,
        jobs: jobs as usize,
        seed: setup.seed.unwrap_or_else(|| fastrand::u64(..)),
        announce: &|what| observer.preparing(what),
    };
    let prepared = order.prepare()?;
    let unsteady: Vec<_> = prepared.unsteady_tests().map(TestId::to_string).collect();
    if !unsteady.is_empty() {
        let more = if unsteady.len() > NAMED_AT_MOST { ", …" } else { "" };
        warnings.push(format!(
            "{} failed with no mutant, and will run with no other job beside: {}{more}",
            counted(unsteady.len(), "test"),
            unsteady[..unsteady.len().min(NAMED_AT_MOST)].join(", ")
        ));
    }
    warnings.extend(prepared.denial());
    Ok(prepared)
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
        expected: if why.is_some() { Expectation::Survived } else { Expectation::Killed },
        why,
        unchanged: false,
    }
}

pub fn state(name: &str, id: usize, prepared: &Prepared) -> State {
    let settled = |verdict, note: &str| State::Settled(Judgement::unmeasured(verdict, note));
    let reach = prepared.reach(id);
    match prepared.fate(id) {
        Fate::Unviable(why) => settled(Verdict::Unviable, why),
        Fate::NotBuilt => settled(Verdict::NotBuilt, "the tests are built without this code"),
        // Recording has confirmed this against the whole suite.
        _ if reach.is_empty() => State::Settled(Judgement {
            confirmed: true,
            ..Judgement::unmeasured(Verdict::Uncovered, "no test reaches it")
        }),
        Fate::Switched | Fate::Unchanged | Fate::OwnBuild(_) => State::Open(Candidate {
            key: key(name),
            reach: Some(Arc::clone(reach)),
            own_build: prepared.fate(id).own_build().is_some(),
            ..Candidate::default()
        }),
    }
}
