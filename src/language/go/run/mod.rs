//! Building a Go project's tests once, and running them. docs/go.md has the reasoning.

mod command;
mod launch;
mod overlay;
mod own_build;
mod packages;
mod rounds;
mod tool;
mod worker;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};

use super::modules::Modules;
use crate::archive::event::ProfileRecord;
use crate::execute::switched::{Fate, Instrumented, TestGroup, Worker};
use crate::language::InstrumentRequest;
use crate::language::rust::cargo::Channel;
use crate::model::{TestId, normalised};
use crate::process::Variable;
use crate::workspace::{Access, Reset, make_empty};
use command::GoTest;
use launch::Launcher;
use overlay::{Overlay, runtime_path};
use own_build::OwnBuilder;
use packages::Packages;
use rounds::Rounds;
use tool::Tool;
use worker::{GoWorker, Group, SharedBuild};

/// The variables of a profile that can change what is built.
const BUILD_VARIABLES: [&str; 4] = ["CGO_ENABLED", "GOARCH", "GOEXPERIMENT", "GOFLAGS"];

/// `None` under a command that is not plain `go test`.
pub fn instrument(modules: &Modules, request: &InstrumentRequest) -> Result<Option<Instrumented>> {
    let InstrumentRequest { plan, snapshot, conditions, .. } = *request;
    let profile = common_profile(&conditions.profiles)?;
    let Some(test) = GoTest::of(request.command, &profile.args) else { return Ok(None) };
    let mut site = snapshot.workspace("build", Access::Build)?;
    let (root, side) = (site.root().to_owned(), snapshot.side_dir().join("go"));
    let cwd =
        normalised(&root.join(request.folder).join(site.redirect(&test.folder.to_string_lossy())));
    let own_env = Vec::from_iter(test.env.iter().map(variable));
    let mut env = vec![("PWD".into(), Some(cwd.clone().into()))];
    env.extend(profile.env.iter().map(|(name, value)| variable(&(name.clone(), value.clone()))));
    env.extend(own_env.iter().cloned());
    let tool = Tool { test, cwd, env };

    (request.announce)("building the tests");
    let channels = side.join("channels");
    make_empty(&side)?;
    fs_err::create_dir(&channels)?;
    let packages = Packages::new(&tool.packages(site.supervisor())?, &root, plan);
    let runtime =
        Overlay::new(&root, side.join("sources"), modules, &channels, plan.mutants.len())?;
    let (mut rounds, mut overlay) = (Rounds::new(plan, modules, &packages)?, runtime.clone());
    let mut binaries =
        rounds.build(&tool, site.supervisor(), &packages, &mut overlay, &side.join("tests"))?;
    let go_flags = tool.flags(site.supervisor())?;
    let imports = rounds
        .headers()
        .into_iter()
        .map(|(file, header)| (file, (header, runtime_path(modules.of(&plan.files[file].path)))));
    let imports = imports.collect();
    let Rounds { mut fates, tallies, .. } = rounds;

    let (tallies, mut launchers) = (tallies.into(), Vec::new());
    for job in 1..=request.jobs {
        let mut channel = Channel::create(&channels, job, &tallies)?;
        let mut workspace =
            site.at_the_same_path(&format!("job-{job}"), Access::File(channel.path()))?;
        channel.adopt(workspace.supervisor().mark())?;
        let (conditions, env, go_flags) = (conditions.clone(), own_env.clone(), go_flags.clone());
        launchers.push(Launcher { workspace, channel, conditions, env, go_flags, job });
    }
    let mut groups = Vec::new();
    for package in packages.tested {
        let binary = binaries.remove(&package.dir);
        let binary =
            binary.with_context(|| format!("go built no tests of {}", package.import_path))?;
        let tests = launchers[0].list(&binary, &package.import_path)?;
        launchers[0].workspace.reset_as(Reset::Leftovers, &mut || {})?;
        if !tests.is_empty() {
            let places = places_of_functions(snapshot.dir(), &package.test_files);
            groups.push(Group {
                package,
                binary,
                tests,
                places,
                needs_plain_build: Mutex::default(),
            });
        }
    }
    for (id, fate) in fates.iter_mut().enumerate().filter(|(_, fate)| fate.own_build().is_some()) {
        let file = &plan.files[plan.mutants[id].file].path;
        // No test can reach the mutant, so it needs no switch to be found uncovered.
        if !groups.iter().any(|it| it.package.starts_programs || it.package.imports(file)) {
            *fate = Fate::Switched;
        }
    }

    let named = |group: &Group| TestGroup {
        tests: group.tests.iter().map(|it| TestId::new(&group.package.import_path, it)).collect(),
        is_slow_to_build: false,
    };
    let named = groups.iter().map(named).collect();
    let supervisors =
        (0..request.jobs).map(|_| site.another_supervisor()).collect::<Result<Vec<_>>>()?;
    let builder = OwnBuilder { plan: Arc::clone(plan), tool, runtime, imports, dir: channels };
    let (overlay, _site) = (overlay.write()?, Mutex::new(site));
    let shared = Arc::new(SharedBuild { groups, fates: fates.clone(), overlay, builder, _site });
    let worker = |(launcher, supervisor)| {
        Box::new(GoWorker::new(launcher, supervisor, Arc::clone(&shared))) as Box<dyn Worker>
    };
    Ok(Some(Instrumented {
        fates,
        groups: named,
        workers: launchers.into_iter().zip(supervisors).map(worker).collect(),
        runs_groups_together: true,
        slowdown: 1,
        runner: "go",
        warnings: Vec::new(),
    }))
}

/// The first profile, if all profiles need the same build.
fn common_profile(profiles: &[ProfileRecord]) -> Result<&ProfileRecord> {
    let build = |it: &ProfileRecord| {
        (it.args.clone(), BUILD_VARIABLES.map(|name| it.env.get(name).cloned()))
    };
    ensure!(
        profiles.iter().all(|profile| build(profile) == build(&profiles[0])),
        "these profiles give go different flags, and generated mutants are built once. Score them \
         one --profile at a time"
    );
    Ok(&profiles[0])
}

fn variable((name, value): &(String, String)) -> Variable {
    (name.into(), Some(value.into()))
}

/// The file and the line of each plain function in these files.
fn places_of_functions(root: &Path, files: &[PathBuf]) -> HashMap<String, (PathBuf, u32)> {
    let mut places = HashMap::new();
    for file in files {
        let text = std::fs::read_to_string(root.join(file)).unwrap_or_default();
        for (line, number) in text.lines().zip(1..) {
            let name = line.strip_prefix("func ").and_then(|rest| rest.split('(').next());
            places.extend(name.map(|name| (name.to_owned(), (file.clone(), number))));
        }
    }
    places
}
