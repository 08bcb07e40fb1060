//! What `score` and `prove` share: the flags of the verdict rule, their defaults, and the run.

use std::time::Duration;

use anyhow::{Context, Result};

use super::Status;
use super::checkout::{Checkout, MutantArgs};
use super::live::{Live, despite};
use super::suite::SuiteArgs;
use super::timings::timed;
use crate::archive::event::ScorePlan;
use crate::config::{ScoreConfig, parse_duration};
use crate::measure::score::{self, Scoring};
use crate::measure::{Observer, Setup};
use crate::summary::Summary;

const DEFAULT_ALPHA: f64 = 0.001;
const DEFAULT_MAX_PASSES: u32 = 40;

#[derive(Debug, clap::Args)]
pub struct JudgingArgs {
    /// Whole-suite passes for every mutant [default: 2 for a survivor, and no more than a kill
    /// needs. `prove` makes at least 4]
    #[arg(long, env = "PASSES", value_name = "N", value_parser = parse_passes)]
    passes: Option<Passes>,

    /// The most passes with one mutant [default: 40]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_passes: Option<u32>,

    /// The highest chance allowed that a harmless mutant is reported as detected [default: 0.001]
    #[arg(long, value_name = "P", value_parser = parse_share)]
    alpha: Option<f64>,

    /// Start no pass after this long, such as 20m. What remains is unproven
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub budget: Option<Duration>,

    #[command(flatten)]
    pub mutants: MutantArgs,
}

impl JudgingArgs {
    pub fn plan(&self, config: &ScoreConfig) -> ScorePlan {
        ScorePlan {
            alpha: self.alpha.or(config.alpha).unwrap_or(DEFAULT_ALPHA),
            passes: self.passes.flatten().or(config.passes),
            max_passes: self.max_passes.or(config.max_passes).unwrap_or(DEFAULT_MAX_PASSES),
            ..ScorePlan::default()
        }
    }
}

/// `None` for an empty value, which is how a shell harness leaves `$PASSES` unset.
type Passes = Option<u32>;

fn parse_passes(text: &str) -> Result<Passes> {
    let number = |text: &str| text.parse().ok().filter(|passes| *passes > 0);
    let given = Some(text.trim()).filter(|text| !text.is_empty());
    given.map(|text| number(text).context("give a whole number, 1 or more")).transpose()
}

/// A chance, as `0.02` or `2%`.
pub fn parse_share(text: &str) -> Result<f64> {
    let share = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().map(|percent| percent / 100.0),
        None => text.trim().parse(),
    };
    let share = share.ok().filter(|share| *share > 0.0 && *share < 1.0);
    share.context("give a number above 0 and below 1, such as 0.02, or a percentage, such as 2%")
}

/// The profiles to score under when no flag names any.
pub fn default_profiles(checkout: &Checkout) -> Vec<String> {
    match &checkout.config.score.profiles {
        listed if listed.is_empty() => vec![checkout.config.profiles[0].name.clone()],
        listed => listed.clone(),
    }
}

pub fn judge(
    setup: &Setup,
    scoring: &Scoring,
    args: &SuiteArgs,
    verbose: bool,
    record_killers: bool,
) -> Result<Status> {
    let live = Live::new(args.json, verbose, setup.suite.echo.is_some());
    if args.dry_run {
        let forecast = score::forecast(setup, scoring, &live)?;
        drop(live);
        return args.print_forecast(&forecast);
    }
    let measured = timed(args.timings, &live, |observer| score::run(setup, scoring, observer))?;
    let mut recorded = Ok(());
    if let (true, Summary::Score(summary)) = (record_killers, &measured.summary) {
        recorded = score::record_killers(setup, scoring, summary).map(|changed| {
            for named in changed {
                live.notice(&format!("recorded the killer in {}", named.path.display()));
            }
        });
    }
    Ok(despite(recorded, live.finish(measured)?))
}
