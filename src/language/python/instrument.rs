//! From chosen mutants to workers: the runtime and its plan, and the list of tests.
//!
//! No file of the project is changed. The runtime compiles each with probes as it is imported.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde_json::json;

use super::command::PythonCommand;
use super::generate;
use super::worker::{Listing, PythonWorker, Suite};
use crate::execute::switched::{Fate, Instrumented, TestGroup, Worker};
use crate::language::InstrumentRequest;
use crate::model::TestId;
use crate::mutant::generated::Plan;
use crate::workspace::{Access, Workspace};

macro_rules! runtime {
    ($($name:literal),*) => {
        [$((concat!("truekill_runtime/", $name), include_str!(concat!("runtime/truekill_runtime/", $name)))),*]
    };
}

const RUNTIME: [(&str, &str); 13] = runtime![
    "__init__.py",
    "children.py",
    "deadlock.py",
    "for_pytest.py",
    "for_unittest.py",
    "forking.py",
    "probes.py",
    "series.py",
    "server.py",
    "sources.py",
    "state.py",
    "swap.py",
    "warm.py"
];

pub fn instrument(request: &InstrumentRequest) -> Result<Option<Instrumented>> {
    let InstrumentRequest { plan, snapshot, announce, .. } = *request;
    let as_patches = || {
        announce(&format!(
            "`{}` does not call pytest or unittest itself, so it runs once for each mutant. Such a \
             command, given after --, is many times faster",
            request.command
        ));
        Ok(None)
    };
    let Some(command) = PythonCommand::of(request.command) else { return as_patches() };
    announce("collecting the tests");
    let home = snapshot.side_dir().join("python-jobs");
    let workspaces = workspaces(request, &home)?;
    let (files, lasting) = write_plan(plan, workspaces[0].root(), &home.join("plan"))?;
    let (runner, folder) = (command.runner, request.folder.to_owned());
    let suite = Arc::new(Suite::new(command, folder, request.conditions.clone(), files, lasting));
    let worker = |(workspace, job)| PythonWorker::new(workspace, &home, job, Arc::clone(&suite));
    let mut workers = Vec::from_iter(workspaces.into_iter().zip(1..).map(worker));

    let Some(Listing { tests, unseen, mut warnings }) = PythonWorker::list(&mut workers)? else {
        return as_patches();
    };
    fs_err::write(home.join("plan/tests.json"), serde_json::to_vec(&tests)?)?;
    if !unseen.is_empty() {
        let paths = Vec::from_iter(unseen.iter().map(|path| path.display().to_string()));
        warnings.push(format!(
            "the mutants of {} are judged as plain patches, which is slower: the suite does not \
             load that code by an ordinary import, or fails to load it once instrumented",
            paths.join(", ")
        ));
    }
    let fate = |file: usize| match unseen.contains(&plan.files[file].path) {
        true => Fate::Patch,
        false => Fate::Switched,
    };
    let fates = Vec::from_iter(plan.mutants.iter().map(|mutant| fate(mutant.file)));
    if !fates.contains(&Fate::Switched) {
        warnings.iter().for_each(|warning| announce(warning));
        return Ok(None);
    }
    let mut seen = std::collections::HashMap::new();
    // unittest may hold one test twice.
    let ids = tests.iter().map(|test| {
        match *seen.entry(&test.name).and_modify(|it| *it += 1).or_insert(1) {
            1 => TestId::named(&test.name),
            count => TestId::named(&format!("{} #{count}", test.name)),
        }
    });
    let group = TestGroup { tests: ids.collect(), is_slow_to_build: false };
    Ok(Some(Instrumented {
        fates,
        groups: Vec::from_iter((!tests.is_empty()).then_some(group)),
        workers: workers.into_iter().map(|it| Box::new(it) as Box<dyn Worker>).collect(),
        runs_groups_together: true,
        slowdown: 1,
        runner,
        warnings,
    }))
}

/// Each job gets a writable folder in `home`, which holds the runtime. All jobs see the tree at the
/// same path, since the path may be part of a test's name.
fn workspaces(request: &InstrumentRequest, home: &Path) -> Result<Vec<Workspace>> {
    let _ = std::fs::remove_dir_all(home);
    fs_err::create_dir_all(home.join("plan"))?;
    let mut workspaces: Vec<Workspace> = Vec::new();
    for job in 1..=request.jobs {
        let (own, name) = (home.join(job.to_string()), format!("job-{job}"));
        fs_err::create_dir_all(own.join("truekill_runtime"))?;
        let startup = ("sitecustomize.py", include_str!("runtime/startup.py"));
        for (path, text) in RUNTIME.iter().chain([&startup]) {
            fs_err::write(own.join(path), text)?;
        }
        workspaces.push(match workspaces.first() {
            Some(first) => first.at_the_same_path(&name, Access::File(&own))?,
            None => request.snapshot.workspace(&name, Access::File(&own))?,
        });
    }
    Ok(workspaces)
}

/// Writes an index of the files that have mutants, and each one's text and mutants. Returns those
/// files, and by mutant whether its effect may outlast a test.
fn write_plan(plan: &Plan, root: &Path, folder: &Path) -> Result<(Vec<PathBuf>, Vec<bool>)> {
    let (mut index, mut files, mut lasting) = (Vec::new(), Vec::new(), Vec::new());
    let conditions = plan.condition_numbers();
    for mutants in plan.mutants.chunk_by(|one, next| one.file == next.file) {
        let (file, first) = (&plan.files[mutants[0].file], lasting.len());
        let parsed = generate::parse(&file.path, &file.text);
        let details = generate::details(&parsed.map_err(|why| anyhow!(why))?);
        let described = mutants.iter().zip(&conditions[first..]).map(|(mutant, id)| {
            let is_tested = details[mutant.mutation].is_tested;
            let condition = mutant.condition.as_ref().map(
                |it| json!({"id": id, "start": it.start, "end": it.end, "is_tested": is_tested}),
            );
            let (range, replacement) = (&mutant.range, &mutant.replacement);
            json!({"start": range.start, "end": range.end, "replacement": replacement, "condition": condition})
        });
        let planned = folder.join(files.len().to_string());
        fs_err::write(
            planned.with_extension("json"),
            serde_json::to_vec(&Vec::from_iter(described))?,
        )?;
        fs_err::write(planned.with_extension("txt"), file.text.as_bytes())?;
        lasting.extend(mutants.iter().map(|mutant| details[mutant.mutation].is_lasting));
        index.push(root.join(&file.path).into_os_string().into_encoded_bytes());
        index.extend([first, lasting.len()].map(|id| id.to_string().into_bytes()));
        files.push(file.path.clone());
    }
    fs_err::write(folder.join("index"), index.join(&0))?;
    Ok((files, lasting))
}
