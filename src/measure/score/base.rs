//! The base of a change. A mutant that survives on an unchanged line is a finding only if the tests
//! of the base detect it, so it is judged there too, under the config of the base.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, anyhow};

use super::choice::Gate;
use super::judging::{Carried, Judging};
use super::{Diff, Scoring};
use crate::archive::event::{MutantEvent, Start};
use crate::language::Tests;
use crate::measure::batch::{self, Batch, Entry, State};
use crate::measure::changes::{Change, Changes, MutantKey, Risk};
use crate::measure::generated::{self, Prepared, Request};
use crate::measure::recorder::Recorder;
use crate::measure::trees::Trees;
use crate::measure::{Observer, Setup, TreeState, named, pool};
use crate::model::{IsolationMode, Judgement, TestId, Verdict};
use crate::mutant::Named;
use crate::mutant::generated::{Filter, Mutant, Plan, SourceFile};
use crate::process::check_interrupt;
use crate::workspace::{Snapshot, SnapshotPlan};

/// The name of the snapshot in which the base's generated mutants are found.
const SOURCES: &str = "base-sources";

pub struct Base<'a> {
    setup: &'a Setup,
    scoring: &'a Scoring<'a>,
    diff: &'a Diff<'a>,
    tree: &'a TreeState,
    trees: &'a Trees<'a>,
    observer: &'a dyn Observer,
    /// The base's commit, or why there is none.
    commit: Result<String, String>,
    /// The place at the base of each generated mutant on an unchanged line, by its current name.
    places: HashMap<String, MutantKey>,
    built: Option<Built>,
}

/// Generated mutants, built at the base.
struct Built {
    setup: Setup,
    plan: Plan,
    prepared: Prepared,
    /// Each mutant's name in the work tree, by its id at the base.
    names: Vec<String>,
}

impl<'a> Base<'a> {
    /// `None` if no mutant can need judging at the base. The caller holds the lock.
    pub fn of(
        gate: &mut Gate,
        setup: &'a Setup,
        scoring: &'a Scoring,
        tree: &'a TreeState,
        trees: &'a Trees,
        observer: &'a dyn Observer,
    ) -> Option<Self> {
        let is_needed = gate.risk != Risk::None || !gate.unchanged.is_empty();
        let diff = scoring.diff.as_ref().filter(|_| is_needed)?;
        let commit = gate.changes.base_commit(tree).map_err(|error| format!("{error:#}"));
        let places = std::mem::take(&mut gate.places);
        Some(Self { setup, scoring, diff, tree, trees, observer, commit, places, built: None })
    }

    /// Drops from the plan the mutants that the changed tests cannot have killed. Returns the
    /// mutants that only the base has.
    pub fn revise(&mut self, gate: &Gate, plan: Option<&mut Plan>) -> Result<Batch> {
        if let Risk::Any(path) = &gate.risk {
            self.observer.notice(&format!(
                "the change to {} may bear on any test, so every mutant is judged",
                path.display()
            ));
        }
        let (Some(plan), Some(request)) = (plan, &self.scoring.generated) else {
            return Ok(Batch::default());
        };
        // Reach may differ from run to run, and every shard must choose the same mutants.
        if let (Risk::Tests(tests), None) = (&gate.risk, self.setup.shard)
            && let Some(reached) = self.reached_by(tests, request)?
        {
            plan.mutants.retain(|it| gate.nearby.contains(&it.name) || reached.contains(&it.name));
        }
        self.dropped_packages(plan, &gate.changes, request)
    }

    /// The generated mutants that these tests reached at the base, and so the only ones that they
    /// can have killed. `None` if that is not known.
    fn reached_by(
        &mut self,
        tests: &BTreeSet<Tests>,
        request: &Request,
    ) -> Result<Option<HashSet<String>>> {
        let built = self.build(request, &|_| true);
        check_interrupt()?;
        self.built = built.ok().flatten();
        let Some(Built { prepared, names, .. }) = &self.built else { return Ok(None) };
        let mut unseen: BTreeSet<_> = tests.iter().collect();
        // Many mutants share one list of tests.
        let mut known = HashMap::<*const [TestId], bool>::new();
        let mut is_reached = |id: usize| {
            let Some(reach) = prepared.reach(id) else { return true };
            *known.entry(Arc::as_ptr(reach)).or_insert_with(|| {
                let reaches = |it: &Tests| reach.iter().any(|test| it.include(test));
                unseen.retain(|it| !reaches(it));
                // A whole suite in one process holds every test.
                tests.iter().any(reaches) || reach.contains(&TestId::together(""))
            })
        };
        let reached = (0..names.len()).filter(|id| is_reached(*id));
        let reached = reached.map(|id| names[id].clone()).collect();
        // A test that was never seen may have been renamed by a macro, so its reach is unknown.
        Ok(unseen.is_empty().then_some(reached))
    }

    /// The mutants of the packages that the base tests and `today` does not, in files that are still
    /// there. Today's tests are built without them.
    fn dropped_packages(
        &mut self,
        today: &Plan,
        changes: &Changes,
        request: &Request,
    ) -> Result<Batch> {
        let mut batch = Batch::default();
        let manifests = || request.languages.iter().flat_map(|it| it.conventions().manifests);
        let has_manifest = |change: &Change| {
            change.old.as_ref().is_some_and(|path| manifests().any(|name| path.ends_with(name)))
        };
        if !request.filter.names.is_empty() || !changes.files.iter().any(has_manifest) {
            return Ok(batch);
        }
        let snapshot = self.snapshot(SOURCES, false, &[]);
        let plan = snapshot.and_then(|it| Ok(request.plan_with(it.dir(), &request.filter)?.plan));
        check_interrupt()?;
        // A base that cannot be planned has no kills.
        let Ok(plan) = plan else { return Ok(batch) };
        let package = |file: &SourceFile| (file.project, file.package.clone());
        let kept = plan.files.iter().filter(|file| today.is_source(&file.path));
        let kept: HashSet<_> = kept.map(package).collect();
        let is_dropped = |file: &SourceFile| {
            let remains = self.setup.repo.root().join(&file.path).is_file();
            !kept.contains(&package(file)) && remains && !changes.touches(&file.path)
        };
        let dropped: Vec<bool> = plan.files.iter().map(is_dropped).collect();
        for (id, mutant) in plan.mutants.iter().enumerate().filter(|(_, it)| dropped[it.file]) {
            self.places
                .insert(mutant.name.clone(), MutantKey::of(&plan.files[mutant.file].path, mutant));
            let why = Judgement::unmeasured(Verdict::NotBuilt, "its package is no longer tested");
            let mutant = MutantEvent { unchanged: true, ..generated::event(&plan, id, request) };
            batch.entries.push(Entry { mutant, state: State::Settled(why) });
        }
        let files = plan.files.iter().zip(dropped).filter(|(_, dropped)| *dropped);
        batch.sources = files.map(|(file, _)| generated::source(file)).collect();
        batch.catalogue = batch.entries.len() as u64;
        Ok(batch)
    }

    /// Judges the undetected mutants at the base. `number` is the next free batch number.
    pub fn compare(
        mut self,
        start: &Start,
        mut number: usize,
        deadline: Option<Instant>,
        recorder: &mut Recorder,
    ) -> Result<()> {
        let waiting = recorder.turn_to_the_base();
        let (generated, named): (BTreeSet<_>, BTreeSet<_>) =
            waiting.into_iter().partition(|name| self.places.contains_key(name));
        for (offset, names) in [named, generated].into_iter().enumerate() {
            if names.is_empty() {
                continue;
            }
            let made = match (offset, &self.scoring.generated) {
                _ if deadline.is_some_and(|deadline| deadline <= Instant::now()) => {
                    Err(anyhow!("the budget ran out; --resume goes on"))
                }
                (1, Some(request)) => self.generated(&names, request),
                _ => self.named(&names),
            };
            check_interrupt()?;
            let (mut start, mut rest) = (start.clone(), names);
            let lacking = match made {
                Ok(Some((setup, batches))) => {
                    start.settings.flaky = setup.flaky;
                    for mut batch in batches {
                        for entry in &batch.entries {
                            rest.remove(&entry.mutant.name);
                        }
                        batch::deal(std::slice::from_mut(&mut batch), None);
                        let mut jobs = std::mem::take(&mut batch.executors);
                        let mut judging = Judging::new(&start, number, batch, jobs.len(), deadline);
                        let mode = start.isolation.as_ref().map(|isolation| isolation.mode);
                        if offset == 0 && mode == Some(IsolationMode::InPlace) {
                            judging.doubt_not_built(
                                "the suite is run in place, and may not see a checkout of the base",
                            );
                        }
                        let ran = judging.run(&Carried::default(), &mut jobs, recorder);
                        pool::close(jobs, ran, recorder)?;
                        number += 1;
                    }
                    Judgement::unmeasured(Verdict::NotBuilt, "it has no such mutant")
                }
                Ok(None) => {
                    Judgement::unmeasured(Verdict::Uncovered, "it has no test of this code")
                }
                Err(error) => Judgement::unmeasured(Verdict::Unproven, format!("{error:#}")),
            };
            for name in rest {
                for profile in 0..start.settings.profiles.len() {
                    recorder.verdict(&name, profile, lacking.clone())?;
                }
            }
        }
        Ok(())
    }

    fn commit(&self) -> Result<&str> {
        self.commit.as_deref().map_err(|why| anyhow!("{why}"))
    }

    fn snapshot(&self, name: &str, build_caches: bool, targets: &[PathBuf]) -> Result<Snapshot> {
        let commit = self.commit()?;
        self.observer.preparing(&format!("checking out the base, {commit:.12}"));
        self.trees.snapshot(&SnapshotPlan { name, revision: Some(commit), build_caches, targets })
    }

    fn named(&self, names: &BTreeSet<String>) -> Result<Option<(Setup, Vec<Batch>)>> {
        let mutants = self.scoring.named.iter().filter(|named| names.contains(&named.name));
        let snapshot =
            self.snapshot("base", true, &Vec::from_iter(mutants.clone().flat_map(Named::targets)))?;
        let setup = (self.diff.setup_at)(snapshot.dir())?;
        let mutants = named::anchor_in(self.setup, snapshot.dir(), mutants)?;
        let batch = named::batch_in(&setup, mutants, snapshot)?;
        Ok(Some((setup, vec![batch])))
    }

    fn generated(
        &mut self,
        wanted: &BTreeSet<String>,
        request: &Request,
    ) -> Result<Option<(Setup, Vec<Batch>)>> {
        if self.built.is_none() {
            self.built = self.build(request, &|name| wanted.contains(name))?;
        }
        let Some(Built { setup, plan, prepared, names }) = self.built.take() else {
            return Ok(None);
        };
        let event = |id: usize| {
            let name = wanted.get(&names[id])?.clone();
            Some(MutantEvent { name, ..generated::event(&plan, id, request) })
        };
        let batches = prepared.into_batches(&setup, &event)?;
        Ok(Some((setup, batches)))
    }

    /// `None` if the base has none of the `wanted` mutants, or no tests.
    fn build(&self, request: &Request, wanted: &dyn Fn(&str) -> bool) -> Result<Option<Built>> {
        let (sources, commit) = (self.snapshot(SOURCES, false, &[])?, self.commit()?);
        let setup = (self.diff.setup_at)(sources.dir())?;
        let mut planned = request.plan_with(sources.dir(), &Filter::everything())?;
        let places = self.places.iter().filter(|(name, _)| wanted(name));
        let today: HashMap<&MutantKey, &String> =
            places.map(|(name, place)| (place, name)).collect();
        let place = |files: &[SourceFile], it: &Mutant| MutantKey::of(&files[it.file].path, it);
        let Plan { files, mutants, .. } = &mut planned.plan;
        mutants.retain(|mutant| today.contains_key(&place(files, mutant)));
        planned.limit(&|_| false);
        let tree = self.tree.at(commit);
        let prepared =
            Prepared::make(&setup, &planned, Some(commit), None, &tree, self.trees, self.observer)?;
        let plan = planned.plan;
        let names = plan.mutants.iter().map(|it| today[&place(&plan.files, it)].clone()).collect();
        Ok(prepared.has_tests().then_some(Built { setup, plan, prepared, names }))
    }
}
