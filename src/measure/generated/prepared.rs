//! Each project of a plan, instrumented if its language can do that, and with its reach recorded.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::suites::{self, ProjectSuite};
use crate::archive::event::{MutantEvent, Settings};
use crate::execute::Executor;
use crate::execute::command::Suite;
use crate::execute::switched::{Fate, SwitchedSuite};
use crate::language::{InstrumentRequest, Planned, Project, blaming};
use crate::measure::batch::{Batch, Entry, State, key, module_of};
use crate::measure::trees::{TreeSource, Trees};
use crate::measure::{Observer, Setup, TreeState, named};
use crate::model::{Judgement, TestId, Verdict};
use crate::mutant::Targets;
use crate::mutant::generated::Plan;
use crate::process::{default_jobs, default_memory};
use crate::schedule::Candidate;
use crate::workspace::{Snapshot, SnapshotPlan};

/// The prepared projects. Methods take a mutant's id in the whole plan, not in its project.
pub struct Prepared(Vec<Part>);

struct Part {
    /// The id of its first mutant in the whole plan.
    first: usize,
    plan: Arc<Plan>,
    fates: Vec<Fate>,
    /// `None` if every mutant is a plain patch.
    switched: Option<SwitchedSuite>,
    snapshot: Snapshot,
    /// The suite that judges this project's plain patches.
    suite: Suite,
}

impl Prepared {
    /// `revision` is the commit that was planned, if that was not the work tree. Mutants whose
    /// reach is not known by the `deadline` are left unproven.
    pub fn make(
        setup: &Setup,
        planned: &Planned,
        revision: Option<&str>,
        deadline: Option<Instant>,
        tree: &TreeState,
        trees: &Trees,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let mut parts = Vec::new();
        for (index, own) in suites::of_each(setup, planned)?.into_iter().enumerate() {
            let plan = Arc::new(planned.plan.part(index));
            if !plan.mutants.is_empty() {
                let side = if revision.is_some() { "base" } else { "generated" };
                let location = &planned.projects[index].0;
                let mut name = format!("{side}-{}", location.language.conventions().name);
                if let Some(folder) = location.folder.to_str().filter(|it| !it.is_empty()) {
                    name += &format!("-{:x}", key(folder));
                }
                let name = &name.to_lowercase();
                let targets = &Vec::from_iter(plan.files.iter().map(|file| file.path.clone()));
                let wanted = SnapshotPlan { name, revision, build_caches: false, targets };
                let rewritten = planned.projects[index].1.rewrites_snapshot().then(|| {
                    trees.snapshot(&SnapshotPlan { name: &format!("{name}-switched"), ..wanted })
                });
                parts.push((index, own, plan, trees.snapshot(&wanted)?, rewritten.transpose()?));
            }
        }
        // The base is prepared first, so keep the lock then: the work tree still needs its
        // snapshot.
        if revision.is_none() {
            trees.release();
        }
        let files: Vec<PathBuf> = match revision {
            _ if parts.is_empty() => Vec::new(),
            Some(commit) => setup.repo.files_at(commit)?,
            None => setup.repo.files()?.0,
        };
        let jobs = setup.jobs.unwrap_or_else(|| default_jobs(setup.memory));
        let seed = setup.seed.unwrap_or_else(|| fastrand::u64(..));

        let mut prepared = Vec::new();
        for (index, ProjectSuite { suite, detected }, plan, snapshot, rewritten) in parts {
            let (location, project) = &planned.projects[index];
            if suite.line() != setup.suite.line() && revision.is_none() {
                observer.notice(&format!("test command of {location}: {}", suite.command));
            }
            let mut conditions = suite.conditions.clone();
            conditions.memory = setup.memory.unwrap_or_else(|| default_memory(jobs));
            let names = plan.mutants.iter().map(|mutant| &*mutant.name);
            let request = InstrumentRequest {
                plan: &plan,
                snapshot: rewritten.as_ref().unwrap_or(&snapshot),
                files: &files,
                fingerprint: &tree.fingerprint(&Settings::default(), names)?,
                command: &suite.command,
                folder: &suite.folder,
                build: suite.build.as_ref(),
                detected,
                conditions: &conditions,
                takes_shortcuts: true,
                jobs: jobs as usize,
                announce: &|what| observer.preparing(what),
                notice: &|what| observer.notice(what),
            };
            let is_provoked = conditions.profiles.iter().any(|it| !it.conditions.is_empty());
            let switched = if is_provoked && !project.takes_conditions() {
                observer.notice("the conditions need the test command, so each mutant is a patch");
                Ok(None)
            } else {
                switched(project.as_ref(), request, seed, deadline)
            };
            let switched =
                blaming(switched, Some(location).filter(|_| planned.projects.len() > 1))?;
            let patches = || vec![Fate::Patch; plan.mutants.len()];
            let fates = switched.as_ref().map_or_else(patches, |it| it.fates().to_vec());
            let first = planned.plan.ids_of(index).start;
            prepared.push(Part { first, plan, fates, switched, snapshot, suite });
        }
        Ok(Self(prepared))
    }

    fn part(&self, id: usize) -> (&Part, usize) {
        let part = &self.0[self.0.partition_point(|part| part.first <= id) - 1];
        (part, id - part.first)
    }

    pub fn fate(&self, id: usize) -> &Fate {
        let (part, id) = self.part(id);
        &part.fates[id]
    }

    /// The tests to try on the mutant; `None` where any test of the command may kill it.
    pub fn reach(&self, id: usize) -> Option<&Arc<[TestId]>> {
        let (part, id) = self.part(id);
        part.reach(id)
    }

    pub fn has_tests(&self) -> bool {
        self.0.iter().any(|part| part.switched.as_ref().is_none_or(|it| it.has_tests))
    }

    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|part| &part.switched).flat_map(|suite| &suite.warnings)
    }

    /// Batches of the mutants for which `event` gives an event. Each project's switched mutants are
    /// one batch, and its plain patches another.
    pub fn into_batches(
        self,
        setup: &Setup,
        event: &dyn Fn(usize) -> Option<MutantEvent>,
    ) -> Result<Vec<Batch>> {
        let mut batches = Vec::new();
        for part in self.0 {
            let wanted = (0..part.fates.len()).filter_map(|id| Some((id, event(part.first + id)?)));
            let (patches, others): (Vec<_>, Vec<_>) =
                wanted.partition(|(id, _)| part.fates[*id] == Fate::Patch);
            let (patch_ids, patches) = part.batch(patches);
            let is_at_load = |id| part.switched.as_ref().is_some_and(|it| it.is_at_load(id));
            let (fresh, warm) = others.into_iter().partition(|(id, _)| is_at_load(*id));
            let [(warm_ids, warm), (fresh_ids, fresh)] = [warm, fresh].map(|it| part.batch(it));
            let lanes = part.switched.map(|suite| suite.into_executors([warm_ids, fresh_ids]));
            for (executors, batch) in lanes.into_iter().flatten().zip([warm, fresh]) {
                batches.extend((!batch.entries.is_empty()).then(|| Batch {
                    executors,
                    free_switching: true,
                    process_per_test: true,
                    has_build: true,
                    ..batch
                }));
            }
            if !patch_ids.is_empty() {
                let mut targets = Targets::default();
                let edits =
                    patch_ids.iter().map(|id| targets.delta(vec![part.plan.edit(*id)])).collect();
                let source = TreeSource::Snapshot(part.snapshot);
                let jobs =
                    named::executors_of(&part.suite, setup, &source, edits, patch_ids.len())?;
                let executors =
                    jobs.into_iter().map(|job| Box::new(job) as Box<dyn Executor>).collect();
                batches.push(Batch { executors, has_build: part.suite.build.is_some(), ..patches });
            }
        }
        Ok(batches)
    }
}

/// Instruments a project and records its reach. `None` if its mutants are plain patches.
fn switched(
    project: &dyn Project,
    request: InstrumentRequest,
    seed: u64,
    deadline: Option<Instant>,
) -> Result<Option<SwitchedSuite>> {
    let Some(instrumented) = project.instrument(&request)? else { return Ok(None) };
    (request.announce)("recording which tests reach which mutants");
    let (plan, conditions) = (Arc::clone(request.plan), request.conditions.clone());
    let suite = SwitchedSuite::record(plan, instrumented, conditions, seed, deadline)?;
    if request.takes_shortcuts && suite.doubts_shortcuts() {
        drop(suite);
        return switched(
            project,
            InstrumentRequest { takes_shortcuts: false, ..request },
            seed,
            deadline,
        );
    }
    Ok(Some(suite))
}

/// A function's name without its type, module or arity.
fn own_name(function: &str) -> &str {
    function.split('/').next().and_then(|it| it.rsplit([':', '.']).next()).unwrap_or(function)
}

impl Part {
    fn reach(&self, id: usize) -> Option<&Arc<[TestId]>> {
        self.switched.as_ref().filter(|_| self.fates[id] != Fate::Patch).map(|it| &it.reach[id])
    }

    /// The mutants' ids, and a batch of them that lacks only its executors.
    fn batch(&self, mutants: Vec<(usize, MutantEvent)>) -> (Vec<usize>, Batch) {
        let ids: Vec<_> = mutants.iter().map(|(id, _)| *id).collect();
        let files: BTreeSet<_> = ids.iter().map(|id| self.plan.mutants[*id].file).collect();
        let sources = files.into_iter().map(|file| super::source(&self.plan.files[file])).collect();
        let entry = |(id, mutant)| Entry { state: self.state(id, &mutant), mutant };
        (
            ids,
            Batch {
                sources,
                entries: mutants.into_iter().map(entry).collect(),
                ..Batch::default()
            },
        )
    }

    fn state(&self, id: usize, mutant: &MutantEvent) -> State {
        let settled = |verdict, note: &str| State::Settled(Judgement::unmeasured(verdict, note));
        let candidate = Candidate { key: key(&mutant.name), ..Candidate::default() };
        match (&self.fates[id], self.reach(id)) {
            (Fate::Unviable(why), _) => settled(Verdict::Unviable, why),
            (Fate::NotBuilt, _) => {
                settled(Verdict::NotBuilt, "the tests are built without this code")
            }
            _ if self.switched.as_ref().is_some_and(|it| !it.is_recorded) => {
                settled(Verdict::Unproven, "the budget ran out before reach was recorded")
            }
            (_, None) => State::Open(Candidate {
                canary: Some(key(&mutant.file)),
                module: module_of(&mutant.file),
                function: own_name(mutant.function.as_deref().unwrap_or_default()).into(),
                ..candidate
            }),
            // The recording of reach ran the whole suite, so this verdict is confirmed.
            (_, Some(reach)) if reach.is_empty() => State::Settled(Judgement {
                confirmed: true,
                ..Judgement::unmeasured(Verdict::Uncovered, "no test reaches it")
            }),
            (fate, Some(reach)) => State::Open(Candidate {
                reach: Some(Arc::clone(reach)),
                own_build: fate.own_build().is_some(),
                ..candidate
            }),
        }
    }
}
