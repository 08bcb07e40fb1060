//! One job's test binaries, as the engine sees them.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::launch::{Launch, Launcher};
use super::own_build::{OwnBuilder, Variant};
use super::packages::Tested;
use super::tool::Binary;
use crate::execute::switched::{
    Built, Ending, Fate, JobLock, LimitKind, Ran, Reached, Switched, TestRun, Tests, Worker,
};
use crate::process::Supervisor;
use crate::workspace::{Reset, Workspace};

/// How often in a row a test must fail with the switches, and pass without, to be run without.
const TRIES: usize = 3;
/// About what a build costs. A test that needs one for each mutant is tried after the others.
const BUILD: Duration = Duration::from_millis(500);

pub struct Group {
    pub package: Tested,
    pub binary: Binary,
    pub tests: Vec<String>,
    /// The file and line of each test.
    pub places: HashMap<String, (PathBuf, u32)>,
    /// The tests that notice the switches, as one that counts allocations may.
    pub needs_plain_build: Mutex<BTreeSet<usize>>,
}

/// What the workers of a run share.
pub struct SharedBuild {
    pub groups: Vec<Group>,
    pub fates: Vec<Fate>,
    /// The flag for the overlay with the switches.
    pub overlay: String,
    pub builder: OwnBuilder,
    /// The tree in which the workers build.
    pub _site: Mutex<Workspace>,
}

pub struct GoWorker {
    launcher: Launcher,
    /// Runs builds. Declared before `shared`, whose tree must have no process left when dropped.
    supervisor: Supervisor,
    /// The builds with no mutant, and with the latest mutant that needed one.
    variants: [Option<Variant>; 2],
    shared: Arc<SharedBuild>,
}

impl Group {
    fn plain_tests(&self) -> MutexGuard<'_, BTreeSet<usize>> {
        self.needs_plain_build.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl GoWorker {
    pub fn new(launcher: Launcher, supervisor: Supervisor, shared: Arc<SharedBuild>) -> Self {
        Self { launcher, supervisor, variants: [None, None], shared }
    }

    /// The binary without switches and its overlay flag, or else the compiler's error.
    fn plain(
        &mut self,
        mutant: Option<usize>,
        group: usize,
    ) -> Result<Result<(Binary, Option<String>), String>> {
        let SharedBuild { builder, groups, .. } = &*self.shared;
        let variant = match &mut self.variants[usize::from(mutant.is_some())] {
            Some(variant) if variant.mutant == mutant => variant,
            other => other.insert(builder.variant(mutant)?),
        };
        let built = builder.binary(variant, &groups[group].package, &mut self.supervisor)?;
        Ok(built.map(|binary| (binary, variant.overlay.clone())))
    }

    /// Runs the tests, and also returns the names of those that failed.
    fn launch(
        &mut self,
        run: &TestRun,
        tests: &[usize],
        is_plain: bool,
    ) -> Result<(Ran, Vec<String>)> {
        let shared = Arc::clone(&self.shared);
        let group = &shared.groups[run.group];
        let mutant = if let Switched::On(mutant) = run.switched { Some(mutant) } else { None };
        let (binary, overlay) = if is_plain {
            let built = self.plain(mutant, run.group)?;
            built.map_err(|why| {
                anyhow!("cannot build the tests of {}: {why}", group.package.import_path)
            })?
        } else {
            (group.binary.clone(), Some(shared.overlay.clone()))
        };
        self.launcher.run(&Launch {
            binary: &binary,
            tests: &Vec::from_iter(tests.iter().map(|test| group.tests[*test].as_str())),
            left_out: group.tests.len() - tests.len(),
            overlay: overlay.as_deref().filter(|_| group.package.starts_programs),
            run,
        })
    }

    fn notices_the_switches(&mut self, run: &TestRun, test: usize) -> Result<bool> {
        for is_plain in [false, true].repeat(TRIES) {
            self.reset(Reset::Unshared)?;
            if (self.launch(run, &[test], is_plain)?.0.ending == Ending::Passed) != is_plain {
                return Ok(false);
            }
        }
        self.reset(Reset::Unshared).map(|()| true)
    }

    /// The test's reach comes from the build with switches, and all else from the one without.
    fn run_plain_test(&mut self, run: &TestRun, test: usize) -> Result<Ran> {
        let mut ran = self.launch(run, &[test], true)?.0;
        if run.switched == Switched::Recording {
            self.reset(Reset::Unshared)?;
            let mutants = self.launch(run, &[test], false)?.0.reached.mutants;
            ran.reached = Reached { mutants, ..Reached::default() };
            ran.cost.cpu += BUILD;
        }
        Ok(ran)
    }
}

impl Worker for GoWorker {
    fn workspace(&mut self) -> &mut Workspace {
        &mut self.launcher.workspace
    }

    fn run(&mut self, run: &TestRun) -> Result<Ran> {
        let shared = Arc::clone(&self.shared);
        let group = &shared.groups[run.group];
        let plain = group.plain_tests().clone();
        let tests = match run.tests {
            Tests::One(test) if plain.contains(&test) => return self.run_plain_test(run, test),
            Tests::One(test) => vec![test],
            Tests::Series(_) => unreachable!("this worker runs no series"),
            Tests::AllBut(left_out) => Vec::from_iter(
                (0..group.tests.len()).filter(|it| !left_out.contains(it) && !plain.contains(it)),
            ),
        };
        if tests.is_empty() {
            return self.run_plain_test(run, plain.first().copied().unwrap_or_default());
        }
        let has_own_build =
            matches!(run.switched, Switched::On(id) if shared.fates[id].own_build().is_some());
        let (ran, failed) = self.launch(run, &tests, has_own_build)?;
        if run.switched == Switched::Recording {
            for test in tests.into_iter().filter(|test| failed.contains(&group.tests[*test])) {
                if self.notices_the_switches(run, test)? {
                    group.plain_tests().insert(test);
                    return self.run(run);
                }
            }
        }
        Ok(ran)
    }

    fn check(&mut self) -> Result<Option<String>> {
        Ok(self.launcher.workspace.check(true)?.or(self.launcher.channel.loss()))
    }

    fn locate(&self, group: usize, test: usize) -> Option<(PathBuf, Option<u32>)> {
        let group = &self.shared.groups[group];
        group.places.get(&group.tests[test]).map(|(file, line)| (file.clone(), Some(*line)))
    }

    fn build(&mut self, mutant: usize, group: usize, _: LimitKind, _: &JobLock) -> Result<Built> {
        let (plan, package) = (&self.shared.builder.plan, &self.shared.groups[group].package);
        if !package.starts_programs && !package.imports(&plan.files[plan.mutants[mutant].file].path)
        {
            return Ok(Built::Ended(Ending::Passed));
        }
        let built = self.plain(Some(mutant), group)?;
        Ok(built.map_or_else(Built::Rejected, |_| Built::Ready { runs_alone: false }))
    }
}
