//! `truekill rate`.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::Status;
use super::checkout::{Checkout, MutantArgs};
use super::chosen_tests::TestArgs;
use super::judging::parse_share;
use super::live::Live;
use super::suite::SuiteArgs;
use super::timings::timed;
use crate::archive::event::{ProfileRecord, RatePlan, Stop};
use crate::config::parse_duration;
use crate::measure::rate::{self, Rating};
use crate::{mutant, stats};

const MOST_RUNS: u64 = 100_000_000;

/// Run the suite many times, and report how often it and each test is red
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill rate -n 100 --load 0,1x,4x
  truekill rate --rule-out 0.02 --test 'refuses a 9 MB body'
  truekill rate -n 50 --against HEAD~1 -- pytest")]
pub struct Args {
    /// A test command that lacks its `--`, taken only to say so.
    #[arg(hide = true)]
    stray: Vec<String>,

    /// Runs per profile. With --until-red, the most [default: 20]
    #[arg(short = 'n', long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=MOST_RUNS))]
    runs: Option<u64>,

    /// Make as many runs as rule out this rate at 95%, if none is red
    #[arg(long, value_name = "RATE")]
    #[arg(value_parser = parse_share, conflicts_with = "runs", group = "stop")]
    rule_out: Option<f64>,

    /// Stop at the first red run
    #[arg(long, group = "stop")]
    until_red: bool,

    /// Start runs for this long, such as 10m
    #[arg(long = "for", value_name = "TIME")]
    #[arg(value_parser = parse_duration, conflicts_with = "runs", group = "stop")]
    duration: Option<Duration>,

    /// What should happen. With red, the check passes only if a run is red
    #[arg(long, value_name = "COLOUR", value_enum, default_value_t, ignore_case = true)]
    expect: Colour,

    #[command(flatten)]
    tests: TestArgs,

    /// Apply this named mutant during every run
    #[arg(long, value_name = "NAME")]
    mutant: Option<String>,

    /// Also measure this revision, in a private tree, and say which rates differ
    #[arg(long, value_name = "REV")]
    against: Option<String>,

    /// Vary the order of the tests with the seed
    #[arg(long)]
    shuffle: bool,

    /// Give every run this very seed. One run, unless -n says otherwise
    #[arg(long, value_name = "SEED", conflicts_with = "seed")]
    replay: Option<u64>,

    /// Rerun each test that failed, to find the cause as `hunt` does
    #[arg(long)]
    diagnose: bool,

    #[command(flatten)]
    mutants: MutantArgs,

    #[command(flatten)]
    suite: SuiteArgs,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum Colour {
    #[default]
    Green,
    Red,
}

impl Args {
    fn stop(&self) -> Result<Stop> {
        Ok(match (self.rule_out, self.duration) {
            (Some(rate), _) => {
                let runs = stats::runs_to_rule_out(rate);
                ensure!(runs <= MOST_RUNS, "ruling out {rate} takes over {MOST_RUNS} runs");
                Stop::RuleOut { rate, runs }
            }
            (_, Some(duration)) => Stop::For { seconds: duration.as_secs_f64() },
            _ if self.until_red => Stop::UntilRed { at_most: self.runs },
            _ => (self.runs.or(self.replay.map(|_| 1)))
                .map_or_else(Stop::default, |runs| Stop::Runs { runs }),
        })
    }
}

pub fn run(args: Args) -> Result<Status> {
    ensure!(
        args.stray.is_empty(),
        "a test command goes after `--`, and a test's name after --test:\n  truekill rate -- {}",
        shell_words::join(&args.stray)
    );
    let checkout = Checkout::here()?;
    let mutant = match &args.mutant {
        None => None,
        Some(name) => {
            mutant::select(&args.mutants.catalogue(&checkout)?, std::slice::from_ref(name))?.pop()
        }
    };
    let plan = RatePlan {
        stop: args.stop()?,
        expect_red: args.expect == Colour::Red,
        tests: Vec::new(),
        since: args.tests.since.clone(),
        mutant: mutant.as_ref().map(|named| named.name.clone()),
        shuffle: args.shuffle,
    };
    let mut rating = Rating { plan, mutant, replay: args.replay, diagnose: args.diagnose };

    let all: Vec<String> =
        checkout.config.profiles.iter().map(|known| known.name.clone()).collect();
    let mut profiles = args.suite.profiles(&checkout, &all)?;
    if let Some(revision) = &args.against {
        let commit = checkout.repo.resolve(revision)?;
        let pair = |own: ProfileRecord| {
            let (name, base) = (format!("{} at {revision}", own.name), Some(own.name.clone()));
            [ProfileRecord { name, base, revision: Some(commit.clone()), ..own.clone() }, own]
        };
        profiles = profiles.into_iter().flat_map(pair).collect();
    }
    let mut setup = args.suite.setup(checkout, profiles, None)?;
    setup.suite.conditions.shuffle = args.shuffle;
    if args.suite.dry_run {
        return args.suite.print_forecast(&rate::forecast(&setup, &rating));
    }
    let live = Live::new(args.suite.json, false, false);
    rating.plan.tests = args.tests.names(&setup, &live)?;
    if rating.plan.since.is_some() && rating.plan.tests.is_empty() {
        rating.plan.stop = Stop::Runs { runs: 0 };
    }
    let measured =
        timed(args.suite.timings, &live, |observer| rate::run(&setup, &rating, observer))?;
    live.finish(measured)
}
