//! One job's test binaries, as the engine sees them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::build::Binary;
use super::launch::{Launch, Launcher, Setting};
use super::locate;
use super::own_build::{MutantBinary, MutantBuilder};
use crate::execute::switched::{
    Built, Fate, JobLock, LimitKind, Ran, Reached, Switched, TestRun, Worker,
};
use crate::workspace::{Reset, Workspace};

/// What the workers of a run share.
pub struct SharedBuild {
    /// One for each group of tests.
    pub binaries: Vec<Binary>,
    /// By profile.
    pub settings: Vec<Setting>,
    pub fates: Vec<Fate>,
    /// The Cargo workspace, where the tests find it.
    pub cargo_folder: PathBuf,
    /// `None` if every mutant has a switch.
    pub mutant_builder: Option<MutantBuilder>,
}

pub struct CargoWorker {
    launcher: Launcher,
    /// The binary that was last built for a mutant alone, and that mutant.
    own_binary: Option<(usize, MutantBinary)>,
    shared: Arc<SharedBuild>,
}

impl CargoWorker {
    pub fn new(launcher: Launcher, shared: Arc<SharedBuild>) -> Self {
        Self { launcher, own_binary: None, shared }
    }

    fn reached(&self) -> Result<Reached> {
        let Some(channel) = &self.launcher.channel else { return Ok(Reached::default()) };
        let (mut calls, root) = (channel.take_compiler_calls()?, self.launcher.workspace.root());
        // Only a cargo started without our variables writes this file, which shows just that it
        // ran.
        let trace = self.shared.cargo_folder.join("target/.rustc_info.json");
        if std::fs::remove_file(self.launcher.workspace.reach(&trace)).is_ok() {
            calls.push(self.shared.cargo_folder.clone());
        }
        let inside = calls.iter().filter_map(|folder| Some(folder.strip_prefix(root).ok()?.into()));
        Ok(Reached {
            mutants: channel.reach()?,
            builds: (!calls.is_empty()).then(|| inside.collect()),
            ..Reached::default()
        })
    }
}

impl Worker for CargoWorker {
    fn workspace(&mut self) -> &mut Workspace {
        &mut self.launcher.workspace
    }

    fn run(&mut self, run: &TestRun) -> Result<Ran> {
        let TestRun { group, tests, switched, limits, profile, seed, .. } = *run;
        let own = self.own_binary.as_ref().filter(|(mutant, _)| switched == Switched::On(*mutant));
        let binary = own.map_or(&self.shared.binaries[group], |(_, own)| &own.binary);
        let setting = &self.shared.settings[profile];
        let launch = Launch { binary, tests, switched, limits, setting, seed };
        if let Some(((_, own), builder)) = own.zip(self.shared.mutant_builder.as_ref())
            && !own.companions.is_empty()
        {
            // The programs that its tests start must be the mutant's, and a view would not notice.
            own.companions.install()?;
            self.launcher.reset(Reset::Afresh)?;
            let ran = self.launcher.run(&launch);
            builder.base.companions().install()?;
            return self.launcher.reset(Reset::Afresh).and(ran);
        }
        let mut ran = self.launcher.run(&launch)?;
        if switched == Switched::Recording && binary.harness.runs() {
            ran.reached = self.reached()?;
        }
        if let Some(channel) = self.launcher.channel.as_ref().filter(|_| binary.harness.runs()) {
            ran.reached.outcomes = channel.outcomes(switched)?;
        }
        Ok(ran)
    }

    fn locate(&self, group: usize, test: usize) -> Option<(PathBuf, Option<u32>)> {
        let (binary, workspace) = (&self.shared.binaries[group], &self.launcher.workspace);
        let root = workspace.root();
        let read = |file: &Path| std::fs::read_to_string(workspace.reach(&root.join(file))).ok();
        if binary.harness.is_doctest() {
            let folder = self.shared.cargo_folder.strip_prefix(root).ok()?;
            return locate::doctest(&binary.tests[test], folder, &read);
        }
        locate::test(&binary.tests[test], &read)
    }

    fn may_be_shortcut(&self, group: usize) -> bool {
        self.shared.binaries[group].harness.is_doctest()
    }

    fn reset(&mut self, reset: Reset) -> Result<()> {
        self.launcher.reset(reset)
    }

    fn check(&mut self) -> Result<Option<String>> {
        self.launcher.check()
    }

    fn build(
        &mut self,
        mutant: usize,
        group: usize,
        limit_kind: LimitKind,
        job_lock: &JobLock,
    ) -> Result<Built> {
        let SharedBuild { fates, mutant_builder, .. } = &*self.shared;
        let Some((owner, builder)) = fates[mutant].own_build().zip(mutant_builder.as_ref()) else {
            return Ok(Built::Ready { runs_alone: false });
        };
        Ok(match builder.binary(owner, group, limit_kind, job_lock)? {
            Ok(own) => {
                let runs_alone = !own.companions.is_empty();
                self.own_binary = Some((mutant, own));
                Built::Ready { runs_alone }
            }
            Err(failure) => failure,
        })
    }
}
