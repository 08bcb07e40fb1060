//! JavaScript and TypeScript. `generate` finds mutations and `switch` writes them into the sources.
//! `invocation` learns how the test command starts its runners, and `worker` keeps them running.

mod generate;
mod group;
mod instrument;
mod invocation;
mod job;
mod noise;
mod protocol;
mod runtime;
mod server;
mod sources;
mod stryker;
mod switch;
mod worker;
mod workspaces;

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use super::{InstrumentRequest, Language, Project, ProjectOptions};
use crate::config::{self, Detected};
use crate::conventions::{Conventions, JAVASCRIPT};
use crate::execute::switched::Instrumented;
use crate::mutant::generated::{FileMutations, Mutations, Omission, ProjectFilter};
use switch::{Switch, SwitchPlan};

const DISABLED: Omission = Omission::because("a Stryker comment disables its mutants");
const GENERATED: Omission = Omission::because("a tool has written it").counted_as("generated file");

pub struct JavaScript;

struct NodeProject {
    files: Vec<FileMutations>,
    switches: HashMap<PathBuf, Vec<Placement>>,
    unreadable: Vec<(PathBuf, String)>,
    filter: ProjectFilter,
    warnings: Vec<String>,
    /// Whether a compiler checks the types of its JavaScript too.
    checks_javascript: bool,
}

/// What instrumenting needs to know of a mutation.
struct Placement {
    switch: Switch,
    condition: Option<Range<usize>>,
    function: String,
}

impl Language for JavaScript {
    fn conventions(&self) -> &'static Conventions {
        &JAVASCRIPT
    }

    fn includes(&self, outer: &Path, inner: &Path) -> bool {
        workspaces::includes(outer, inner)
    }

    fn test_command(&self, folder: &Path) -> Option<Detected> {
        config::detect::node(folder)
    }

    fn may_hold_tests(&self, file: &Path) -> bool {
        JAVASCRIPT.has_file(file) && sources::is_test(file)
    }

    fn discover(&self, root: &Path, options: &ProjectOptions) -> Result<Option<Box<dyn Project>>> {
        let packages = workspaces::packages(root, options)?;
        let wanted = options.files.iter().filter_map(|path| {
            let package = packages.iter().find(|it| path.starts_with(&it.folder))?;
            let is_product = sources::is_product(path.strip_prefix(&package.folder).ok()?);
            let is_file = || root.join(path).symlink_metadata().is_ok_and(|it| it.is_file());
            (package.is_chosen && is_product && is_file()).then_some((path, &package.name))
        });
        let read = |(path, package): (&PathBuf, &String)| {
            read(root, path, package).map_err(|why| (path.clone(), why))
        };
        let read: Vec<_> = Vec::from_iter(wanted).into_par_iter().map(read).collect();
        let mut warnings = Vec::new();
        let settings =
            ["tsconfig.json", "jsconfig.json"].map(|it| root.join(&options.folder).join(it));
        let mut project = NodeProject {
            files: Vec::new(),
            switches: HashMap::new(),
            unreadable: Vec::new(),
            filter: stryker::filter(root, &options.folder, &mut warnings)?,
            warnings,
            checks_javascript: settings
                .iter()
                .any(|it| std::fs::read_to_string(it).is_ok_and(|it| it.contains("checkJs"))),
        };
        for result in read {
            match result {
                Ok((file, placements)) => {
                    project.switches.insert(file.path.clone(), placements);
                    project.files.push(file);
                }
                Err(unreadable) => project.unreadable.push(unreadable),
            }
        }
        Ok(Some(Box::new(project)))
    }
}

fn read(
    root: &Path,
    path: &Path,
    package: &str,
) -> Result<(FileMutations, Vec<Placement>), String> {
    Ok(offer(&sources::read(root, path)?, package))
}

fn offer(file: &super::syntax::SyntaxFile, package: &str) -> (FileMutations, Vec<Placement>) {
    if sources::is_generated(&file.text) {
        return (
            file.offer(package, Vec::new(), vec![(0..file.text.len(), GENERATED)]),
            Vec::new(),
        );
    }
    let ((mut found, mut omissions), comments) =
        (generate::mutations(file), stryker::Comments::of(file));
    let disabled = found.extract_if(.., |it| comments.disable(it.mutator, it.mutation.range.start));
    omissions.extend(disabled.map(|it| (it.mutation.range, DISABLED)));
    let apart = found.into_iter().map(|generate::Found { mutation, switch, .. }| {
        let (condition, function) = (mutation.condition.clone(), mutation.function.clone());
        (mutation, Placement { switch, condition, function })
    });
    let (mutations, placements) = apart.unzip();
    (file.offer(package, mutations, omissions), placements)
}

impl Project for NodeProject {
    fn mutations(&self) -> Mutations {
        Mutations {
            files: self.files.clone(),
            filter: self.filter.clone(),
            warnings: self.warnings.clone(),
            unreadable: self.unreadable.clone(),
        }
    }

    fn rewrites_snapshot(&self) -> bool {
        true
    }

    fn instrument(&self, request: &InstrumentRequest) -> Result<Option<Instrumented>> {
        let plan = SwitchPlan::new(request.plan, &self.switches, self.checks_javascript);
        instrument::instrument(&plan, request)
    }
}
