//! `truekill hunt`.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::Status;
use super::checkout::Checkout;
use super::chosen_tests::TestArgs;
use super::live::Live;
use super::suite::SuiteArgs;
use super::timings::timed;
use crate::archive::event::hunt::HuntPlan;
use crate::config::parse_duration;
use crate::measure::hunt;

const USUAL_TIME: Duration = Duration::from_secs(120);

/// Make rare failures frequent, and name the cause of each
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill hunt
  truekill hunt --for 10m --test tests/test_cache.py
  truekill hunt --since origin/main -- go test ./...")]
pub struct Args {
    /// Start no pass after this long [default: 2m, or no limit with -n]
    #[arg(long = "for", value_name = "TIME", value_parser = parse_duration)]
    duration: Option<Duration>,

    /// Search with this many passes. Finding a cause takes more
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    runs: Option<u64>,

    #[command(flatten)]
    tests: TestArgs,

    #[command(flatten)]
    suite: SuiteArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let checkout = Checkout::here()?;
    let profiles = args.suite.profiles(&checkout, &[checkout.config.profiles[0].name.clone()])?;
    ensure!(profiles.len() == 1, "a hunt starts from one profile, and one load");
    let setup = args.suite.setup(checkout, profiles, None)?;
    ensure!(setup.resume.is_none(), "a hunt is not resumed: a new one tries other seeds");
    let duration = args.duration.or(args.runs.is_none().then_some(USUAL_TIME));
    let mut plan = HuntPlan {
        seconds: duration.map(|duration| duration.as_secs_f64()),
        runs: args.runs,
        tests: Vec::new(),
        since: args.tests.since.clone(),
    };
    if args.suite.dry_run {
        return args.suite.print_forecast(&hunt::forecast(&setup, &plan));
    }
    let live = Live::new(args.suite.json, false, false);
    plan.tests = args.tests.names(&setup, &live)?;
    let measured = timed(args.suite.timings, &live, |observer| hunt::run(&setup, &plan, observer))?;
    live.finish(measured)
}
