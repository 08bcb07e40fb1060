//! From chosen mutants to workers: the shared build, and a private tree for each job.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::build::{Binary, BuildMessages, Builder, CargoCommand, Linkage, Recipe, Toolchain};
use super::forks::Forks;
use super::hard_links::HardLinks;
use super::launch::{Launcher, Setting};
use super::own_build::{MutantBuilder, may_run_examples};
use super::rounds::{Compiled, Rounds};
use super::runtime::{Channel, Runtime};
use super::sources::Sources;
use super::worker::{CargoWorker, SharedBuild};
use super::{benchmarks, manifests};
use crate::execute::Conditions;
use crate::execute::switched::{Instrumented, LruCache, TestGroup};
use crate::language::InstrumentRequest;
use crate::language::rust::generate::SwitchPlan;
use crate::model::{normalised, sha256_hex};
use crate::process::{Supervisor, default_memory};
use crate::workspace::{Access, Reset, Workspace};

/// From this many mutants on, tests are run so often that a slower build of faster code pays.
const WORTH_OPTIMISING: usize = 200;
const TESTS_FOLDER: &str = "target/tmp";

pub fn instrument(plan: &SwitchPlan, request: &InstrumentRequest) -> Result<Instrumented> {
    let mut conditions = request.conditions.clone();
    let recipe = recipe(plan, request, &mut conditions)?;
    let instrumenter = Instrumenter { plan, request, recipe };
    let mut workspace = request.snapshot.workspace("build", Access::Build)?;
    let (mut builder, runtime) = instrumenter.builder(&mut workspace)?;
    let mut sources = Sources::open(request.snapshot, request.files, &runtime.key);
    let Compiled { build, fates, mut binaries } =
        instrumenter.compile(&mut workspace, &mut builder, &mut sources, &runtime)?;

    // Before any job's view is mounted, since one may not show what changes beneath it.
    let unlinked = fates.iter().any(|fate| fate.own_build().is_some()).then(|| binaries.clone());
    let base =
        unlinked.is_some().then(|| instrumenter.keep(&build.report, &mut binaries)).transpose()?;
    let tallies = plan.mutants.iter().map(|mutant| mutant.tally).collect();
    let launcher = |job| launcher(&workspace, &builder, &runtime, job, &tallies);
    let launchers = (1..=request.jobs).map(launcher).collect::<Result<Vec<_>>>()?;

    let cargo_folder = builder.workspace.clone();
    // Switches slow down code that is not optimised.
    let slowdown = if builder.optimise { 1 } else { 2 };
    let mutant_builder = base.zip(unlinked).map(|(base, binaries)| MutantBuilder {
        plan: Arc::clone(request.plan),
        disturbs: !base.companions().is_empty() || workspace.is_copy(),
        runs_early: plan.files.iter().map(|file| file.runs_early).collect(),
        needs_examples: may_run_examples(&build.report, request.snapshot.dir(), request.files),
        builder: Builder {
            linkage: Some(Linkage { instrumented: None, runtime: runtime.dir }),
            // `--memory` is sized for a test, and a compiler may need far more.
            memory: Some(default_memory(1).max(conditions.memory)),
            ..builder
        },
        site: Mutex::new((workspace, sources)),
        base,
        binaries,
        kept_dir: instrumenter.kept_dir(),
        variants: LruCache::new(request.jobs).into(),
        made: 0.into(),
    });
    let group = |it: &Binary| TestGroup {
        tests: it.tests.clone(),
        is_slow_to_build: it.harness.is_doctest(),
    };
    let groups = binaries.iter().map(group).collect();
    let settings = Setting::of_each_profile(&conditions);
    let shared = Arc::new(SharedBuild {
        binaries,
        settings,
        fates: fates.clone(),
        cargo_folder,
        mutant_builder,
    });
    let worker = |launcher| Box::new(CargoWorker::new(launcher, Arc::clone(&shared))) as Box<_>;
    Ok(Instrumented {
        fates,
        groups,
        workers: launchers.into_iter().map(worker).collect(),
        runs_groups_together: instrumenter.recipe.nextest.is_none(),
        slowdown,
        runner: super::RUNNER,
        warnings: Vec::new(),
    })
}

/// How to build the tests that the command would run. The profiles get its arguments.
fn recipe(
    plan: &SwitchPlan,
    &InstrumentRequest { command, detected, .. }: &InstrumentRequest,
    conditions: &mut Conditions,
) -> Result<Recipe> {
    let cargo = &plan.cargo;
    let followed = match detected {
        true => CargoCommand::unconfigured(cargo),
        false => CargoCommand::configured(command, &cargo.root)?,
    };
    followed.recipe(cargo, !detected, &mut conditions.profiles)
}

struct Instrumenter<'a> {
    plan: &'a SwitchPlan,
    request: &'a InstrumentRequest<'a>,
    recipe: Recipe,
}

impl Instrumenter<'_> {
    fn builder(&self, workspace: &mut Workspace) -> Result<(Builder, Runtime)> {
        let (root, side) = (workspace.root().to_owned(), self.request.snapshot.side_dir());
        let cwd = normalised(&root.join(&self.plan.cargo.folder));
        let toolchain = Toolchain::detect(&cwd, &self.recipe, workspace.supervisor())?;
        let runtime = Runtime::prepare(side, &toolchain, workspace.supervisor())?;
        let chosen = toolchain.sets_opt_level
            || self.recipe.env.iter().any(|(name, _)| name.ends_with("_OPT_LEVEL"));
        let builder = Builder {
            optimise: self.plan.mutants.len() >= WORTH_OPTIMISING && !chosen,
            merges_doctests: self.request.takes_shortcuts,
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

    /// Makes the shared build. Every test sees the files that the build writes to the tree.
    fn compile(
        &self,
        workspace: &mut Workspace,
        builder: &mut Builder,
        sources: &mut Sources,
        runtime: &Runtime,
    ) -> Result<Compiled> {
        let (plan, InstrumentRequest { snapshot, announce, .. }) = (self.plan, self.request);
        let members = plan.cargo.metadata.packages.iter().map(|it| it.manifest_path.clone().into());
        let manifests =
            members.chain([self.plan.cargo.root.join(&plan.cargo.folder).join("Cargo.toml")]);
        let inputs = format!("{}{}{:?}", self.request.fingerprint, runtime.key, self.recipe);
        let inputs = (!manifests::lead_outside(&self.plan.cargo.root, manifests))
            .then(|| sha256_hex(inputs.as_bytes()));

        // A project with no lock file would have its dependencies resolved anew in every run.
        let lock_file = workspace.reach(&builder.workspace.join("Cargo.lock"));
        let (saved, missing) = (builder.side.join("Cargo.lock"), !lock_file.exists());
        if missing && let Ok(bytes) = fs::read(&saved) {
            fs_err::write(&lock_file, &bytes)?;
        }
        if workspace.is_copy() {
            put_tests_folder_in_the_tree(builder)?;
        }
        builder.hollow = self.only_for_benchmarks(builder, &lock_file, workspace.supervisor())?;
        let compiled = Rounds { plan, builder, sources, workspace, announce, inputs }.compile()?;
        if missing {
            fs_err::write(&saved, &fs_err::read(&lock_file)?)?;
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
        self.request.snapshot.side_dir().join("kept")
    }

    /// Lets the shared build's programs outlast the builds of single mutants.
    fn keep(&self, report: &BuildMessages, binaries: &mut [Binary]) -> Result<HardLinks> {
        HardLinks::sweep(&self.kept_dir(), binaries)?;
        let mut base = HardLinks::new(&self.kept_dir(), "base");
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
        let files: Vec<_> =
            self.request.files.iter().map(|file| self.plan.cargo.root.join(file)).collect();
        let edges = benchmarks::dependencies(&self.plan.cargo.metadata.packages, &files);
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
    [&target, &folder].into_iter().try_for_each(fs_err::create_dir_all)?;
    let link = target.join("tmp");
    if !link.is_symlink() {
        std::os::unix::fs::symlink(folder, link)?;
    }
    Ok(())
}

/// The job's tree has the same path as `build`'s, since that path is compiled into the tests.
fn launcher(
    build: &Workspace,
    builder: &Builder,
    runtime: &Runtime,
    job: usize,
    tallies: &Arc<[Option<u32>]>,
) -> Result<Launcher> {
    let mut channel = Channel::create(&runtime.channels, job, tallies)?;
    let env = builder.watch_nested_cargo(channel.path())?;
    let access = Access::File(channel.path());
    let mut workspace = build.at_the_same_path(&format!("job-{job}"), access)?;
    // What a test's own cargo builds is seen only if it has not been built before.
    workspace.reset_as(Reset::CachesToo, &mut || {})?;
    channel.adopt(workspace.supervisor().mark())?;
    Ok(Launcher { forks: Forks::default(), workspace, channel: Some(channel), env, job })
}
