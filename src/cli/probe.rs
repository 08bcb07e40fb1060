//! `truekill probe`.

use std::path::PathBuf;

use anyhow::Result;

use super::checkout::{Checkout, LockArgs};
use super::destination::DestinationArgs;
use super::live::Live;
use super::{Status, forecast};
use crate::config::Probe;
use crate::measure::Forecast;
use crate::measure::probe::Experiment;

/// Run a small experiment N times per variant, and tally its outcomes
#[derive(Debug, clap::Args)]
#[command(after_help = r#"Example:
  truekill probe closing -n 100

with this in probes/closing.toml:
  command = "sh probes/closing.sh"
  outcome = '\d+ closed'    # default: the last line of stdout

  [variant.A]
  args = ["--linger", "0"]

  [variant.B]
  env = { LINGER = "5" }
  load = "2x""#)]
pub struct Args {
    /// The probe probes/NAME.toml, or the path of one
    name: PathBuf,

    /// Runs of each variant [default: the probe's `n`, or 20]
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,

    /// What the order of the variants and each run's TRUEKILL_SEED are derived from [default:
    /// random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    #[command(flatten)]
    lock: LockArgs,

    #[command(flatten)]
    destination: DestinationArgs,

    /// Print one JSON document
    #[arg(long)]
    json: bool,

    /// Print the planned runs, and make none
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let checkout = Checkout::here()?;
    let mut probe = Probe::load(checkout.repo.root(), &checkout.path_from_root(&args.name))?;
    probe.runs = args.runs.unwrap_or(probe.runs);
    if args.dry_run {
        return forecast::print(&Forecast::of_probe(&probe), 1, args.json);
    }
    let destination = args.destination.resolve(Some(&checkout.repo))?;
    let (seed, wait) = (args.seed, args.lock.wait);
    let experiment = Experiment { repo: checkout.repo, probe, seed, wait, destination };
    let live = Live::new(args.json, false, false);
    let measured = experiment.run(&live)?;
    live.finish(measured)
}
