//! Injects faults into a long-running job and judges its recovery. Every trial runs in a fresh copy
//! of the project, its testbed.

mod base_copy;
mod checkpoint;
mod clock;
mod control;
mod credentials;
mod drill;
mod environment;
mod findings;
mod job_run;
mod kill;
mod launch;
mod layout;
mod ledger;
mod likeness;
mod plan;
mod provider;
mod resume;
mod secret;
mod testbed;
mod tree;
mod trials;
mod trigger;
mod undisturbed;
mod watched_paths;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

use crate::archive::event::rehearsal::{RehearsalEvent, Setting, Trial};
use crate::archive::event::{Event, Kind, Settings, Start, Tree};
use crate::archive::{Destination, Writer};
use crate::measure;
use crate::model::counted;
use base_copy::BaseCopy;
use job_run::JobRun;
use testbed::Testbed;
use trials::Trials;
use undisturbed::Undisturbed;

pub use base_copy::Survey;
pub use drill::select_rows;
pub use layout::{Globs, Layout};
pub use plan::Plan;

pub enum Progress<'a> {
    Notice(&'a str),
    Trial(&'a Trial),
}

/// The settings that a rehearsal would have, worked out without running the job.
pub fn setting(plan: &Plan, survey: &Survey) -> Setting {
    Setting {
        label: plan.label.clone(),
        command: plan.command.to_string(),
        resume_command: plan.resume_command.as_ref().map(ToString::to_string),
        project: plan.project.display().to_string(),
        outputs: plan.layout.glob().to_owned(),
        expect_outputs: plan.expect_outputs.unwrap_or(0) as u64,
        planned: plan.rows.iter().map(ToString::to_string).collect(),
        trials: plan.trials,
        load: plan.load,
        left_out: survey.left_out.clone(),
        scrubbed_variables: environment::scrubbed().len() as u64,
        watched: tree::names(&plan.watch),
    }
}

/// Runs the rehearsal, and returns the directory of its archive. An interrupt or an error is
/// recorded there too.
pub fn run(
    plan: &Plan,
    survey: Survey,
    (destination, tree): (&Destination, Option<Tree>),
    progress: &mut dyn FnMut(Progress),
) -> Result<PathBuf> {
    let began = Instant::now();
    let mut setting = setting(plan, &survey);
    let base_copy = BaseCopy::prepare(plan, survey)?;
    let isolation = base_copy.confinement.isolation.record();
    progress(Progress::Notice(&format!("isolation: {isolation}")));
    let undisturbed = Undisturbed::default();
    let expected = match plan.expect_outputs {
        Some(expected) => expected,
        None => count_outputs(plan, &base_copy, &undisturbed, progress)?,
    };
    setting.expect_outputs = expected as u64;

    let settings = Settings {
        command: setting.command.clone(),
        format: "exit".into(),
        seed: plan.seed,
        jobs: plan.jobs,
        timeout: plan.timeout.map(|timeout| timeout.as_secs_f64()),
        ..Settings::default()
    };
    let start = Start::now(Kind::Rehearse, settings, tree, base_copy.fingerprint.clone());
    let start = Start { isolation: Some(isolation), ..start };
    let mut writer = Writer::create(destination, &start, &[])?;
    let ours = [writer.dir().canonicalize()?, base_copy.temporary.0.clone()];
    let trials =
        Trials { plan, base_copy: &base_copy, undisturbed: &undisturbed, expected, ours: &ours };
    let measured = writer.append(&Event::Rehearsal(RehearsalEvent::Setting(Box::new(setting))));
    let measured = measured.and_then(|()| {
        trials.run(&mut |mut trial, logs| {
            for (part, log) in logs {
                trial.logs.insert(part.clone(), writer.log(log)?);
            }
            progress(Progress::Trial(&trial));
            writer.append(&Event::Rehearsal(RehearsalEvent::Trial(Box::new(trial))))
        })
    });

    let end = measure::end(measured.err().as_ref(), began);
    if let Err(error) = writer.append(&Event::End(end)) {
        progress(Progress::Notice(&format!("{error:#}")));
    }
    Ok(writer.dir().to_owned())
}

/// Makes one undisturbed run, and counts its outputs.
fn count_outputs(
    plan: &Plan,
    base_copy: &BaseCopy,
    undisturbed: &Undisturbed,
    progress: &mut dyn FnMut(Progress),
) -> Result<usize> {
    const MOST: usize = 1_000_000;
    progress(Progress::Notice(
        "running the job once to count its outputs; --expect-outputs skips this",
    ));
    let testbed = Testbed::new(plan, base_copy, undisturbed, MOST, plan.seed)?;
    let work = JobRun::whole(&testbed, "run")?;
    for note in testbed.withheld()? {
        progress(Progress::Notice(&format!("note: {note}")));
    }
    if !work.ran.exit.success() {
        bail!(
            "the job fails with no fault injected ({}).\n  It ran in a copy of {}; --dry-run \
             lists what the copy lacks.",
            work.ending(),
            plan.project.display()
        );
    }
    ensure!(
        !work.outputs.is_empty(),
        "the job wrote no file that matches {}.\n  Name its outputs with --outputs.",
        plan.layout.glob()
    );
    control::adopt(&testbed)?;
    progress(Progress::Notice(&format!("it made {}", counted(work.outputs.len(), "output"))));
    Ok(work.outputs.len())
}
