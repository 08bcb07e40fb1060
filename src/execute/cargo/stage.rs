//! What the jobs of a run of generated mutants share, and how it is set up: build, then record.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;

use super::build::{Binary, Builder, Linkage, Recipe, Report, Toolchain};
use super::forks::Forks;
use super::kept::Kept;
use super::launch::{Launcher, Setting};
use super::own::{Workshop, may_run_examples};
use super::reach::Tracer;
use super::recent::Recent;
use super::roster::Roster;
use super::rounds::{Compiled, Fate, Rounds};
use super::runtime::{Channel, Runtime};
use super::sources::Sources;
use super::switching::Switching;
use super::turns::Turns;
use super::{benchmarks, files, limits, manifests};
use crate::execute::{Conditions, Executor};
use crate::generate::Plan;
use crate::model::{TestId, normalised, sha256_hex};
use crate::process::{Supervisor, default_memory};
use crate::workspace::{Access, Reset, Snapshot, Workspace};

/// From this many mutants on, tests are run so often that a slower build of faster code pays.
const WORTH_OPTIMISING: usize = 200;
const TESTS_FOLDER: &str = "target/tmp";

/// What to set up.
pub struct Order<'a> {
    pub plan: Arc<Plan>,
    /// The root of the user's tree, and the snapshot of it.
    pub root: &'a Path,
    pub snapshot: Snapshot,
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
    pub(super) plan: Arc<Plan>,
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
    /// The CPU time after which a test that loops is taken to hang.
    pub(super) allowance: Duration,
}

/// A stage whose mutants are built and whose reach is known.
pub struct Prepared {
    stage: Stage,
    launchers: Vec<Launcher>,
    /// By mutant: the tests to try on it.
    reach: Vec<Arc<[TestId]>>,
    denial: Option<String>,
}

impl Order<'_> {
    pub fn prepare(self) -> Result<Prepared> {
        let mut workspace = self.snapshot.workspace("build", Access::Build)?;
        let (mut builder, runtime) = self.builder(&mut workspace)?;
        let mut sources = Sources::open(&self.snapshot, &self.files, &runtime.key);
        let Compiled { build, fates, binaries } =
            self.compile(&mut workspace, &mut builder, &mut sources, &runtime)?;
        let own_builds = fates.iter().any(|fate| fate.own_build().is_some());
        // Before any job's view is mounted, since one may not show what changes beneath it.
        let mut kept_binaries = binaries.clone();
        let base = own_builds.then(|| self.keep(&build.report, &mut kept_binaries)).transpose()?;

        (self.announce)("recording which tests reach which mutants");
        let launcher = |job| launcher(&workspace, &builder, &runtime, job, fates.len());
        let mut launchers = (1..=self.jobs).map(launcher).collect::<Result<Vec<_>>>()?;
        let (plan, settings) = (&self.plan, Setting::of_each_profile(&self.conditions));
        let files = Vec::from_iter(plan.files.iter().map(|file| builder.root.join(&file.path)));
        let (mut roster, denial) = Tracer {
            binaries: &kept_binaries,
            launchers: &mut launchers,
            settings: &settings,
            timeout: self.conditions.timeout,
            seed: self.seed,
            switchable: fates.iter().filter(|fate| **fate == Fate::Switched).count(),
            every_test: own_builds || fates.contains(&Fate::Unchanged),
            together: self.recipe.nextest.is_none(),
            files: &Vec::from_iter(plan.mutants.iter().map(|it| files[it.file].as_path())),
        }
        .record()?;

        let allowance = limits::allowance(builder.optimise);
        let workshop = base.map(|base| Workshop {
            plan: Arc::clone(plan),
            disturbs: base.has_companions() || workspace.is_copy(),
            needs_examples: may_run_examples(&build.report, self.snapshot.dir(), &self.files),
            builder: Builder {
                linkage: Some(Linkage { instrumented: None, runtime: runtime.dir }),
                // `--memory` is sized for a test, and a compiler may need far more.
                memory: Some(default_memory(1).max(self.conditions.memory)),
                ..builder
            },
            site: Mutex::new((workspace, sources)),
            base,
            binaries,
            kept_dir: self.kept_dir(),
            variants: Recent::new(self.jobs).into(),
            made: 0.into(),
        });
        let reach = reach_of(plan, &fates, &mut roster, &kept_binaries);
        let stage = Stage {
            plan: self.plan,
            binaries: kept_binaries,
            roster,
            settings,
            conditions: self.conditions,
            fates,
            entries: Vec::new(),
            workshop,
            turns: Turns::default(),
            allowance,
        };
        Ok(Prepared { stage, launchers, reach, denial })
    }

    fn builder(&self, workspace: &mut Workspace) -> Result<(Builder, Runtime)> {
        let (root, side) = (workspace.root().to_owned(), self.snapshot.side_dir());
        let cwd = normalised(&root.join(&self.plan.workspace));
        let toolchain = Toolchain::detect(&cwd, &self.recipe, workspace.supervisor())?;
        let runtime = Runtime::prepare(side, &toolchain, workspace.supervisor())?;
        let chosen = toolchain.sets_opt_level
            || self.recipe.env.iter().any(|(name, _)| name.ends_with("_OPT_LEVEL"));
        let builder = Builder {
            optimise: self.plan.mutants.len() >= WORTH_OPTIMISING && !chosen,
            hollow: Vec::new(),
            toolchain,
            recipe: self.recipe.clone(),
            workspace: cwd,
            side: side.into(),
            target_dir: Some(side.join("target")),
            linkage: Some(Linkage {
                instrumented: Some(root.clone()),
                runtime: runtime.dir.clone(),
            }),
            timeout: None,
            memory: None,
            workspace_env: workspace.env().to_vec(),
            root,
        };
        Ok((builder, runtime))
    }

    /// Makes the shared build. What that writes to the tree, every test finds there.
    fn compile(
        &self,
        workspace: &mut Workspace,
        builder: &mut Builder,
        sources: &mut Sources,
        runtime: &Runtime,
    ) -> Result<Compiled> {
        let Self { plan, snapshot, announce, .. } = self;
        let members = plan.metadata.packages.iter().map(|it| it.manifest_path.clone().into());
        let manifests = members.chain([self.root.join(&plan.workspace).join("Cargo.toml")]);
        let inputs = format!("{}{}{:?}", self.fingerprint, runtime.key, self.recipe);
        let inputs =
            (!manifests::lead_outside(self.root, manifests)).then(|| sha256_hex(inputs.as_bytes()));

        // A project with no lock file would have its dependencies resolved anew in every run.
        let lock_file = workspace.reach(&builder.workspace.join("Cargo.lock"));
        let (saved, missing) = (builder.side.join("Cargo.lock"), !lock_file.exists());
        if missing && let Ok(bytes) = fs::read(&saved) {
            files::write(&lock_file, &bytes)?;
        }
        if workspace.is_copy() {
            put_tests_folder_in_the_tree(builder)?;
        }
        builder.hollow = self.only_for_benchmarks(builder, &lock_file, workspace.supervisor())?;
        let compiled = Rounds { plan, builder, sources, workspace, announce, inputs }.compile()?;
        if missing {
            files::write(&saved, &files::read(&lock_file)?)?;
        }
        // The next snapshot will lack these files, and only a build from nothing makes them again.
        let is_ours = |path: &PathBuf| {
            path.ends_with("Cargo.lock") || Path::new(TESTS_FOLDER).starts_with(path)
        };
        if !workspace.keep_written_files()?.iter().all(is_ours) {
            snapshot.forget_builds();
        }
        Ok(compiled)
    }

    fn kept_dir(&self) -> PathBuf {
        self.snapshot.side_dir().join("kept")
    }

    /// Lets the shared build's programs outlast the builds of single mutants.
    fn keep(&self, report: &Report, binaries: &mut [Binary]) -> Result<Kept> {
        Kept::sweep(&self.kept_dir(), binaries)?;
        let mut base = Kept::new(&self.kept_dir(), "base");
        base.keep_companions(report)?;
        binaries.iter_mut().try_for_each(|binary| base.keep_binary(binary))?;
        Ok(base)
    }

    fn only_for_benchmarks(
        &self,
        builder: &Builder,
        lock_file: &Path,
        supervisor: &mut Supervisor,
    ) -> Result<Vec<String>> {
        let files: Vec<_> = self.files.iter().map(|file| self.root.join(file)).collect();
        let edges = benchmarks::dependencies(&self.plan.metadata.packages, &files);
        if edges.is_empty() || self.recipe.builds_benchmarks() {
            return Ok(Vec::new());
        }
        if !lock_file.exists() {
            builder.resolve(supervisor)?;
        }
        Ok(benchmarks::behind(&edges, lock_file))
    }
}

/// Tests may write to `CARGO_TARGET_TMPDIR`, but in a copy not to the target directory.
fn put_tests_folder_in_the_tree(builder: &Builder) -> Result<()> {
    let (target, folder) = (builder.side.join("target"), builder.root.join(TESTS_FOLDER));
    [&target, &folder].into_iter().try_for_each(|dir| files::create_dir(dir))?;
    let link = target.join("tmp");
    if !link.is_symlink() {
        std::os::unix::fs::symlink(folder, link)?;
    }
    Ok(())
}

/// Its tree is at the path of the `build`'s, which is compiled into the tests.
fn launcher(
    build: &Workspace,
    builder: &Builder,
    runtime: &Runtime,
    job: usize,
    mutants: usize,
) -> Result<Launcher> {
    let mut channel = Channel::create(&runtime.channels, job, mutants)?;
    let env = builder.watch_nested_cargo(channel.path())?;
    let access = Access::File(channel.path());
    let mut workspace = build.at_the_same_path(&format!("job-{job}"), access)?;
    // What a test's own cargo builds is seen only if it has not been built before.
    workspace.reset_as(Reset::CachesToo, &mut || {})?;
    channel.adopt(workspace.supervisor().mark())?;
    Ok(Launcher { forks: Forks::default(), workspace, channel: Some(channel), env, job })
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
            (
                unit.is_red,
                unit.runs_cargo,
                is_doctest,
                usize::MAX - reached[unit.binary],
                unit.binary,
            )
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

    /// What the isolation refused a test that never passed, and what would allow it.
    pub fn denial(&self) -> Option<String> {
        self.denial.clone()
    }

    /// One executor per job. A request's mutant is an index into `entries`, which holds ids.
    pub fn into_executors(self, entries: Vec<usize>) -> Vec<Box<dyn Executor>> {
        let stage = Arc::new(Stage { entries, ..self.stage });
        let executor = |launcher| Box::new(Switching::new(Arc::clone(&stage), launcher)) as Box<_>;
        self.launchers.into_iter().map(executor).collect()
    }
}
