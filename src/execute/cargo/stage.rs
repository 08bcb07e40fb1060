//! What the jobs of a run of generated mutants share, and how it is set up: build, then record.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::build::{Binary, Builder, Linkage, Recipe, Toolchain};
use super::forks::Forks;
use super::kept::Kept;
use super::launch::{Launcher, Setting};
use super::own::{Workshop, may_run_examples};
use super::reach::{Survey, Tracer};
use super::recent::Recent;
use super::roster::{Roster, Unit};
use super::rounds::{Compiled, Fate, Rounds};
use super::runtime::{Channel, Runtime};
use super::sources::Sources;
use super::switching::Switching;
use super::turns::Turns;
use super::{benchmarks, files, manifests};
use crate::execute::{Conditions, Executor};
use crate::generate::Plan;
use crate::model::{TestId, normalised, sha256_hex};
use crate::process::{Supervisor, default_memory};
use crate::workspace::Scratch;

/// From this many mutants on, tests are run so often that a slower build of faster code pays.
const WORTH_OPTIMISING: usize = 200;

/// What to set up.
pub struct Order<'a> {
    pub plan: Arc<Plan>,
    /// The root of the user's tree, and the copy of it.
    pub root: &'a Path,
    pub scratch: Scratch,
    /// The tree's files, and a hash of their bytes and of the mutants.
    pub files: Vec<PathBuf>,
    pub fingerprint: String,
    pub recipe: Recipe,
    pub conditions: Conditions,
    pub jobs: usize,
    pub seed: u64,
    pub announce: &'a dyn Fn(&str),
}

pub struct Stage {
    pub(super) binaries: Vec<Binary>,
    pub(super) roster: Roster,
    pub(super) settings: Vec<Setting>,
    pub(super) conditions: Conditions,
    /// By a mutant's id in the plan.
    pub(super) fates: Vec<Fate>,
    /// The id of each mutant that a request can name.
    pub(super) entries: Vec<usize>,
    pub(super) workshop: Option<Workshop>,
    pub(super) turns: Turns,
    lock_file: PathBuf,
    scratch: Scratch,
}

/// A stage whose mutants are built and whose reach is known.
pub struct Prepared {
    stage: Stage,
    launchers: Vec<Launcher>,
    /// By mutant: the tests to try on it.
    reach: Vec<Arc<[TestId]>>,
}

impl Order<'_> {
    pub fn prepare(self) -> Result<Prepared> {
        let Self { plan, scratch, conditions, announce, .. } = &self;
        let side = scratch.side_dir();
        let mut workspace = scratch.workspace()?;
        let supervisor = workspace.supervisor();
        let cwd = self.root.join(&plan.workspace);
        let toolchain = Toolchain::detect(&cwd, &self.recipe, supervisor)?;
        let runtime = Runtime::prepare(side, &toolchain, supervisor)?;
        let chosen = toolchain.sets_opt_level
            || self.recipe.env.iter().any(|(name, _)| name.ends_with("_OPT_LEVEL"));
        let linkage = |instrumented| Some(Linkage { instrumented, runtime: runtime.dir.clone() });
        let mut builder = Builder {
            optimise: plan.mutants.len() >= WORTH_OPTIMISING && !chosen,
            hollow: Vec::new(),
            toolchain,
            recipe: self.recipe.clone(),
            root: scratch.root().into(),
            workspace: normalised(&scratch.root().join(&plan.workspace)),
            side: side.into(),
            target_dir: Some(side.join("target")),
            linkage: linkage(Some(scratch.root().into())),
            timeout: None,
            memory: None,
        };
        let members = plan.metadata.packages.iter().map(|it| it.manifest_path.clone().into());
        let manifests = manifests::repointed(self.root, members.chain([cwd.join("Cargo.toml")]));
        // No fingerprint covers a dependency outside the tree.
        let inputs = format!("{}{}{:?}", self.fingerprint, runtime.key, self.recipe);
        let inputs = manifests.is_empty().then(|| sha256_hex(inputs.as_bytes()));
        let mut sources = Sources::open(scratch.root(), side, &self.files, &runtime.key, manifests);

        let lock_file = plan.workspace.join("Cargo.lock");
        let Compiled { build, texts, fates, binaries } =
            with_lock_file(&scratch.root().join(&lock_file), side, || {
                builder.hollow = self.only_for_benchmarks(&builder, supervisor)?;
                let (builder, sources) = (&mut builder, &mut sources);
                Rounds { plan, builder, sources, supervisor, announce, inputs }.compile()
            })?;
        let count = |wanted: Fate| fates.iter().filter(|fate| **fate == wanted).count();
        let own_builds = fates.iter().any(|fate| fate.own_build().is_some());

        announce("recording which tests reach which mutants");
        let others = (1..self.jobs).map(|_| scratch.workspace());
        let launchers = [Ok(workspace)].into_iter().chain(others).zip(1..);
        let mut launchers = launchers
            .map(|(workspace, job)| {
                let mut workspace = workspace?;
                let mark = workspace.supervisor().mark();
                let channel = Some(Channel::create(&runtime.channels, mark, fates.len())?);
                Ok(Launcher { workspace, channel, forks: Some(Forks::new(scratch.clone())), job })
            })
            .collect::<Result<Vec<_>>>()?;
        let settings = Setting::of_each_profile(conditions);
        let mut tracer = Tracer {
            binaries: &binaries,
            launchers: &mut launchers,
            settings: &settings,
            timeout: conditions.timeout,
            seed: self.seed,
            switchable: count(Fate::Switched),
            every_test: own_builds || count(Fate::Unchanged) > 0,
        };
        // Tests that pass with the instrumented text in place will not notice a build beside them.
        let blind = own_builds.then(|| sources.with(&texts, || tracer.survey()));
        let blind = blind.transpose()?.filter(Survey::all_passed);
        let reads_sources = blind.is_none();
        let survey = blind.map_or_else(|| tracer.survey(), Ok)?;
        let mut roster = tracer.record(survey)?;

        let mut kept_binaries = binaries.clone();
        let mut workshop = None;
        if own_builds {
            let kept_dir = side.join("kept");
            Kept::sweep(&kept_dir, &binaries)?;
            let mut base = Kept::new(&kept_dir, "base");
            base.keep_companions(&build.report)?;
            kept_binaries.iter_mut().try_for_each(|binary| base.keep_binary(binary))?;
            let disturbs = base.has_companions() || reads_sources;
            let (plan, sources) = (Arc::clone(plan), Mutex::new(sources));
            workshop = Some(Workshop {
                plan,
                builder: Builder {
                    linkage: linkage(None),
                    // `--memory` is sized for a test, and a compiler may need far more.
                    memory: Some(default_memory(1).max(conditions.memory)),
                    ..builder
                },
                sources,
                base,
                binaries,
                kept_dir,
                disturbs,
                needs_examples: may_run_examples(&build.report, self.root, &self.files),
                variants: Recent::new(self.jobs).into(),
            });
        }

        let reach = reach_of(plan, &fates, &mut roster, &kept_binaries);
        let stage = Stage {
            binaries: kept_binaries,
            roster,
            settings,
            conditions: self.conditions,
            fates,
            entries: Vec::new(),
            workshop,
            turns: Turns::default(),
            lock_file,
            scratch: self.scratch,
        };
        Ok(Prepared { stage, launchers, reach })
    }

    fn only_for_benchmarks(
        &self,
        builder: &Builder,
        supervisor: &mut Supervisor,
    ) -> Result<Vec<String>> {
        let files: Vec<_> = self.files.iter().map(|file| self.root.join(file)).collect();
        let edges = benchmarks::dependencies(&self.plan.metadata.packages, &files);
        if edges.is_empty() || self.recipe.builds_benchmarks() {
            return Ok(Vec::new());
        }
        let lock_file = builder.workspace.join("Cargo.lock");
        if !lock_file.exists() {
            builder.resolve(supervisor)?;
        }
        Ok(benchmarks::behind(&edges, &lock_file))
    }
}

/// A project with no lock file would have its dependencies resolved anew in every run.
fn with_lock_file<T>(file: &Path, side: &Path, build: impl FnOnce() -> Result<T>) -> Result<T> {
    let (saved, missing) = (side.join("Cargo.lock"), !file.exists());
    if missing && let Ok(bytes) = fs::read(&saved) {
        files::write(file, &bytes)?;
    }
    let built = build()?;
    if missing {
        files::write(&saved, &files::read(file)?)?;
    }
    Ok(built)
}

/// Any test may kill a mutant with a build of its own. Each further binary costs a build, so the
/// tests go binary by binary, first those that reach most of the mutants in the same file.
fn reach_of(
    plan: &Plan,
    fates: &[Fate],
    roster: &mut Roster,
    binaries: &[Binary],
) -> Vec<Arc<[TestId]>> {
    let file_of = |mutant: usize| plan.mutants[mutant].file;
    let has_no_switch = |id: &usize| matches!(fates[*id], Fate::OwnBuild(_) | Fate::Unchanged);
    let own: Vec<_> = (0..fates.len()).filter(has_no_switch).collect();
    let mut lists = Vec::new();
    for own in own.chunk_by(|one, next| file_of(*one) == file_of(*next)) {
        let neighbours = (0..fates.len()).filter(|id| file_of(*id) == file_of(own[0]));
        let reached = roster.reached_per_binary(neighbours, binaries.len());
        let mut units: Vec<_> = roster.units.iter().collect();
        units.sort_by_key(|unit| {
            let is_doctest = binaries[unit.binary].harness.is_doctest();
            (is_doctest, usize::MAX - reached[unit.binary], unit.binary)
        });
        lists.push((own, units.into_iter().map(|unit| unit.id.clone()).collect::<Arc<[_]>>()));
    }
    let mut reach = roster.take_reach(fates.len());
    for (own, tests) in lists {
        own.iter().for_each(|id| reach[*id] = Arc::clone(&tests));
    }
    reach
}

impl Prepared {
    pub fn fate(&self, mutant: usize) -> &Fate {
        &self.stage.fates[mutant]
    }

    pub fn reach(&self, mutant: usize) -> &Arc<[TestId]> {
        &self.reach[mutant]
    }

    pub fn has_tests(&self) -> bool {
        !self.stage.binaries.is_empty()
    }

    /// The tests that failed with no mutant on.
    pub fn unsteady_tests(&self) -> impl Iterator<Item = &TestId> {
        let units = self.stage.roster.units.iter();
        units.filter(|unit| unit.solitary.load(Relaxed)).map(|unit| &unit.id)
    }

    /// One executor per job. A request's mutant is an index into `entries`, which holds ids.
    pub fn into_executors(self, entries: Vec<usize>) -> Vec<Box<dyn Executor>> {
        let stage = Arc::new(Stage { entries, ..self.stage });
        let executor = |launcher| Box::new(Switching::new(Arc::clone(&stage), launcher)) as Box<_>;
        self.launchers.into_iter().map(executor).collect()
    }
}

impl Stage {
    /// A test failed with no mutant on. Another job's test may have been in its way, or a mutant
    /// may have damaged a file that it reads.
    pub(super) fn control_failed(&self, unit: &Unit) -> Result<()> {
        unit.solitary.store(true, Relaxed);
        if unit.flaky {
            return Ok(());
        }
        let sources = self.workshop.as_ref().map(|workshop| &workshop.sources);
        let _no_build = sources.map(|it| it.lock().unwrap_or_else(PoisonError::into_inner));
        let _turn = self.turns.take(true);
        self.scratch.reset(std::slice::from_ref(&self.lock_file))
    }
}
