//! `truekill score` and `truekill run`, and the flags that `prove` shares with them.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::archives;
use super::generated::GeneratedArgs;
use super::live::{Live, despite};
use super::place::{MutantArgs, Place};
use super::suite::SuiteArgs;
use super::{Status, output};
use crate::archive::event::ScorePlan;
use crate::config::{MutantKinds, ScoreConfig, detect_test_command, parse_duration};
use crate::execute::cargo::arguments::of_cargo_test;
use crate::measure::generated::Request;
use crate::measure::score::{self, Scoring};
use crate::measure::{DiffSource, Observer, Setup};
use crate::mutant::{self, Named};
use crate::runner::TestCommand;
use crate::summary::Summary;

const DEFAULT_ALPHA: f64 = 0.001;
const DEFAULT_MAX_PASSES: u32 = 40;

/// Judge mutants: the named ones if there are any, else generated ones
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill score
  truekill score off-by-one --load 1x -- pytest
  truekill score --since origin/main --budget 20m")]
pub struct Args {
    /// The mutants to judge [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// Judge the named mutants
    #[arg(long)]
    named: bool,

    /// Judge generated mutants, in a Cargo project
    #[arg(long)]
    generated: bool,

    /// Judge only the mutants that the changes since the merge base with REV bear on
    #[arg(long, value_name = "REV", conflicts_with = "in_diff")]
    since: Option<String>,

    /// The same, from a diff. - reads stdin
    #[arg(long, value_name = "FILE")]
    in_diff: Option<PathBuf>,

    /// Believe the first failure. A flaky test can then fake a kill
    #[arg(long, conflicts_with = "record_killers")]
    quick: bool,

    /// Write each killer into its mutant's file, to be tried first from then on
    #[arg(long)]
    record_killers: bool,

    /// Pass if at least this percentage of the mutants is detected
    #[arg(long, value_name = "P", value_parser = parse_percentage)]
    min_score: Option<f64>,

    /// Fail only on survivors that this archive does not have
    #[arg(long, value_name = "ARCHIVE")]
    baseline: Option<PathBuf>,

    #[command(flatten)]
    judging: JudgingArgs,

    #[command(flatten)]
    choosing: GeneratedArgs,

    #[command(flatten)]
    suite: SuiteArgs,
}

#[derive(Debug, clap::Args)]
pub struct JudgingArgs {
    /// Whole passes for every mutant [default: 2 for a survivor, and no more than a kill needs]
    #[arg(long, env = "PASSES", value_name = "N", value_parser = parse_passes)]
    passes: Option<Passes>,

    /// The most passes with one mutant [default: 40]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_passes: Option<u32>,

    /// The most that the chance may be of detecting a harmless mutant [default: 0.001]
    #[arg(long, value_name = "P", value_parser = parse_share)]
    alpha: Option<f64>,

    /// Start no pass after this long, such as 20m. What remains is unproven
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub budget: Option<Duration>,

    /// Print a row for every generated mutant, not only for those that need attention
    #[arg(short, long)]
    pub verbose: bool,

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

fn parse_percentage(text: &str) -> Result<f64> {
    let percent = text.trim().trim_end_matches('%').parse().ok();
    let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
    let percent = percent.context("give a percentage from 0 to 100, such as 80")?;
    // Taken as written, 0.8 would be a gate that nothing fails.
    ensure!(
        percent == 0.0 || percent >= 1.0 || text.contains('%'),
        "this is a percentage: write {}, or {text}% if you mean that little",
        percent * 100.0
    );
    Ok(percent)
}

/// The profiles to score under when no flag names any.
pub fn default_profiles(place: &Place) -> Vec<String> {
    match &place.config.score.profiles {
        listed if listed.is_empty() => vec![place.config.profiles[0].name.clone()],
        listed => listed.clone(),
    }
}

pub fn run(args: Args, echo: bool) -> Result<Status> {
    let mut place = Place::here()?;
    let catalogue = args.judging.mutants.catalogue(&place)?;
    let (named, generated) = choose(&args, &place, &catalogue)?;
    if named.is_empty() {
        default_to_cargo(&mut place);
    }
    let config = &place.config.score;
    let scoring = Scoring {
        named_total: if named.is_empty() { 0 } else { catalogue.len() },
        named,
        generated,
        diff: match (&args.since, &args.in_diff) {
            (Some(revision), _) => Some(DiffSource::Since(revision.clone())),
            (None, file) => file.as_deref().map(read_diff).transpose()?.map(DiffSource::Given),
        },
        plan: ScorePlan {
            quick: args.quick,
            min_score: args.min_score.or(config.min_score).map(|percent| percent / 100.0),
            ..args.judging.plan(config)
        },
        baseline: args.baseline.as_deref().map(|typed| archives::find(Some(typed))).transpose()?,
        budget: args.judging.budget,
    };
    let profiles = args.suite.profiles(&place, &default_profiles(&place))?;
    let mut setup = args.suite.setup(place, profiles)?;
    if echo {
        setup.suite.echo = Some(|bytes| drop(std::io::stderr().write_all(bytes)));
    }
    judge(&setup, &scoring, &args.suite, args.judging.verbose, args.record_killers)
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
    let measured = score::run(setup, scoring, &live)?;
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

/// The named mutants to judge, and which generated ones if any.
fn choose(
    args: &Args,
    place: &Place,
    catalogue: &[Named],
) -> Result<(Vec<Named>, Option<Request>)> {
    let dir = args.judging.mutants.dir(place);
    let is_cargo = args.choosing.selection(place).manifest_path.is_some();
    let asked = (args.named, args.generated || args.choosing.is_given());
    let (named, generated) = match (asked, &place.config.score.mutants) {
        ((true, _) | (_, true), _) => asked,
        _ if !args.names.is_empty() => (!catalogue.is_empty() || !is_cargo, is_cargo),
        (_, Some(MutantKinds::Both)) => (!catalogue.is_empty(), true),
        (_, Some(MutantKinds::Named)) => (true, false),
        (_, Some(MutantKinds::Generated)) => (false, true),
        (_, None) => (!catalogue.is_empty() || !is_cargo, catalogue.is_empty() && is_cargo),
    };
    ensure!(
        !named || !catalogue.is_empty(),
        "there is no mutant in {}. `truekill new` writes one",
        dir.display()
    );
    ensure!(
        !generated || is_cargo,
        "mutants are generated only for a Cargo project, and there is no Cargo.toml here. \
         Name one with --manifest-path, or write a mutant with `truekill new`"
    );

    // A name that is neither kind is left for the named ones, which suggest the near miss.
    let is_generated = |name: &String| {
        let known = || mutant::select(catalogue, std::slice::from_ref(name)).is_ok();
        generated && (!named || (has_generated_form(name) && !known()))
    };
    let (of_generated, of_named): (Vec<_>, Vec<_>) =
        args.names.iter().cloned().partition(is_generated);
    let wanted =
        |kind: bool, names: &[String]| kind && (args.names.is_empty() || !names.is_empty());
    let mut chosen = (Vec::new(), None);
    if wanted(named, &of_named) {
        chosen.0 = mutant::select(catalogue, &of_named)?;
        output::say(format_args!("scoring named mutants from {}", dir.join("").display()));
    }
    if wanted(generated, &of_generated) {
        chosen.1 = Some(args.choosing.request(place, of_generated));
        output::say("scoring generated mutants");
    }
    Ok(chosen)
}

/// A generated mutant's name ends in a hash.
fn has_generated_form(name: &str) -> bool {
    let hash = name.rsplit('-').next().unwrap_or_default();
    hash.len() == 8 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// For generated mutants alone, whatever other language the root suggests is beside the point.
pub fn default_to_cargo(place: &mut Place) {
    let detected = detect_test_command(place.repo.root());
    if detected.is_none_or(|detected| of_cargo_test(&detected.command.to_string()).is_none()) {
        place.config.test.get_or_insert_with(|| TestCommand::Shell("cargo test".into()));
    }
}

fn read_diff(file: &Path) -> Result<Vec<u8>> {
    let mut diff = Vec::new();
    let read = if file == Path::new("-") {
        std::io::stdin().read_to_end(&mut diff).map(drop)
    } else {
        std::fs::read(file).map(|bytes| diff = bytes)
    };
    read.with_context(|| format!("cannot read the diff {}", file.display()))?;
    Ok(diff)
}
