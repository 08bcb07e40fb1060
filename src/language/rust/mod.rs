//! Rust: `generate` reads and instruments the source, and `cargo` builds and runs the tests.

pub mod cargo;
mod generate;

use std::path::Path;

use anyhow::Result;

use super::{InstrumentRequest, Language, Project, ProjectOptions, Tests};
use crate::config::{Detected, detect};
use crate::conventions::{self, Conventions};
use crate::execute::switched::Instrumented;
use crate::mutant::generated::{Mutant, Mutations, Plan};
use crate::runner::TestCommand;
use cargo::CargoCommand;
use generate::RustProject;

pub struct Rust;

impl Language for Rust {
    fn conventions(&self) -> &'static Conventions {
        &conventions::RUST
    }

    fn test_command(&self, folder: &Path) -> Option<Detected> {
        detect::cargo(folder)
    }

    fn may_hold_tests(&self, _: &Path) -> bool {
        true
    }

    fn discover(&self, root: &Path, options: &ProjectOptions) -> Result<Option<Box<dyn Project>>> {
        Ok(RustProject::read(root, options)?.map(|project| Box::new(project) as Box<_>))
    }

    fn weakened(&self, path: &Path, old: &str, new: &str, product: bool) -> Option<Vec<Tests>> {
        // Cargo runs a new build script unasked, so `build.rs` may weaken any test.
        let name = path.file_name()?.to_str().filter(|name| *name != "build.rs")?;
        let found = generate::weakened(old, new, product)?;
        let doctests = found.doctests.then(|| Tests::Containing(format!("{name} - ")));
        // A function with cases becomes a module of tests.
        Some(found.functions.into_iter().map(Tests::WithPart).chain(doctests).collect())
    }
}

impl Project for RustProject {
    fn mutations(&self) -> Mutations {
        self.offer()
    }

    fn check_command(&self, command: &TestCommand) -> Result<()> {
        CargoCommand::configured(command, &self.cargo.root).map(drop)
    }

    fn takes_conditions(&self) -> bool {
        true
    }

    fn build_args(&self) -> Vec<String> {
        self.cargo.selection.clone()
    }

    fn limit(&self, plan: &mut Plan, project: usize, first: &dyn Fn(&Mutant) -> bool) {
        self.placed(&plan.part(project)).limit_copies(plan, plan.ids_of(project).start, first);
    }

    fn instrument(&self, request: &InstrumentRequest) -> Result<Option<Instrumented>> {
        cargo::instrument(&self.switch_plan(request.plan), request).map(Some)
    }
}
