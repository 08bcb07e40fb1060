//! `truekill rehearse`.

mod args;

use std::env;

use anyhow::{Context, Result};

use super::destination::DestinationArgs;
use super::{Status, output};
use crate::archive::Archive;
use crate::config::{self, Config};
use crate::measure::TreeState;
use crate::process::{Interrupted, catch_interrupts, check_interrupt};
use crate::rehearse::{self, Progress, Survey};
use crate::repo::Repo;
use crate::report::{describe, json, terminal};
use crate::summary::Summary;

/// The user is warned when the project to copy is larger than this, in bytes.
const LARGE: u64 = 200 << 20;

/// Inject faults into a long-running job and judge its recovery
///
/// Each drill runs the job in a fresh copy of the project, without credentials. It cannot change
/// your files, but it runs as you, with your network.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill rehearse --expect-outputs 8 -- ./my-job --workdir {workdir}
  truekill rehearse --drill hung-worker -n 20 --load 1x -- python3 job.py")]
pub struct Args {
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,

    /// Print the plan and what the copies would lack, and run nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    destination: DestinationArgs,

    #[command(flatten)]
    plan: args::PlanArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let here = env::current_dir().context("cannot find the current directory")?;
    let repo = Repo::discover(&here).ok();
    let own_config = args.plan.project.clone().filter(|dir| dir.join(config::FILE_NAME).exists());
    let home = own_config.or(repo.as_ref().map(|repo| repo.root().to_owned())).unwrap_or(here);
    let plan = args.plan.into_plan(Config::load(&home)?, &home)?;
    let survey = Survey::of(&plan)?;
    if args.dry_run {
        let setting = rehearse::setting(&plan, &survey);
        if args.json {
            output::print_json(&json::PlanDocument::new(setting))?;
        } else {
            output::print(describe::rehearsal::plan(&setting).terminal())?;
        }
        return Ok(Status::Ok);
    }
    let destination = args.destination.resolve(repo.as_ref())?;
    // A repository with no commit has no tree to record.
    let holder = repo.filter(|repo| plan.project.starts_with(repo.root()));
    let tree =
        holder.and_then(|repo| TreeState::of(&repo, "", None).ok()).map(|state| state.record);
    if survey.bytes() > LARGE {
        let size = survey.bytes() >> 20;
        output::say(format_args!(
            "note: each drill copies {size} MiB; --exclude leaves a path out"
        ));
    }

    catch_interrupts()?;
    let (mut done, total) = (0, plan.rows.len() * plan.trials as usize);
    let archive =
        rehearse::run(&plan, survey, (&destination, tree), &mut |progress| match progress {
            Progress::Notice(text) => output::say(text),
            Progress::Trial(trial) => {
                done += 1;
                output::say(format_args!("[{done}/{total}] {}: {}", trial.name, trial.verdict));
            }
        })?;
    let summary = Summary::read(&Archive::open(&archive)?)?;
    if args.json {
        output::print_json(&json::document(&summary))?;
    } else {
        output::print(terminal::render(&summary, false))?;
    }
    Ok(match check_interrupt() {
        Err(Interrupted(signal)) => Status::Interrupted(signal),
        Ok(()) => summary.conclusion().into(),
    })
}
