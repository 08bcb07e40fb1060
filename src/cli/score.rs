//! `truekill score` and `truekill run`.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::checkout::Checkout;
use super::generated::GeneratedArgs;
use super::judging::{JudgingArgs, default_profiles, judge};
use super::kinds::Kinds;
use super::suite::SuiteArgs;
use super::survivors::Survivors;
use super::{Status, archives, output};
use crate::archive::event::ScorePlan;
use crate::config::{Config, MutantKinds, detect_test_command};
use crate::measure::generated::Request;
use crate::measure::score::{Diff, Scoring};
use crate::measure::{DiffSource, Setup};
use crate::mutant::generated::looks_generated;
use crate::mutant::{self, Named};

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

    /// Judge generated mutants
    #[arg(long)]
    generated: bool,

    /// Judge only the mutants that the changes since the merge base with REV bear on
    #[arg(long, value_name = "REV", conflicts_with = "in_diff")]
    since: Option<String>,

    /// The same, from a diff. - reads stdin
    #[arg(long, value_name = "FILE")]
    in_diff: Option<PathBuf>,

    /// Judge again only what survived the last score
    #[arg(long, conflicts_with_all = ["names", "named", "generated", "since", "in_diff", "min_score"])]
    survivors: bool,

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

    /// Print every row, file and finding, with the counts of each pass
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    judging: JudgingArgs,

    #[command(flatten)]
    choosing: GeneratedArgs,

    #[command(flatten)]
    suite: SuiteArgs,
}

fn parse_percentage(text: &str) -> Result<f64> {
    let percent = text.trim().trim_end_matches('%').parse().ok();
    let percent = percent.filter(|percent| (0.0..=100.0).contains(percent));
    let percent = percent.context("give a percentage from 0 to 100, such as 80")?;
    // 0.8 would mean 0.8%, which almost nothing fails. The user probably meant 80.
    ensure!(
        percent == 0.0 || percent >= 1.0 || text.contains('%'),
        "this is a percentage: write {}, or {text}% if you mean that little",
        percent * 100.0
    );
    Ok(percent)
}

pub fn run(args: Args, echo: bool) -> Result<Status> {
    let checkout = Checkout::here()?;
    let catalogue = args.judging.mutants.catalogue(&checkout)?;
    let survivors = args.survivors.then(|| Survivors::last(&checkout)).transpose()?;
    let (named, generated) = match &survivors {
        Some(last) => last.choose(
            &checkout,
            &catalogue,
            &args.choosing,
            request(&args, &checkout, Vec::new()),
        )?,
        None => choose(&args, &checkout, &catalogue)?,
    };
    let source = match (&args.since, &args.in_diff) {
        (Some(revision), _) => Some(DiffSource::Since(revision.clone())),
        (None, Some(file)) => Some(DiffSource::Given(read_diff(file)?, here(&checkout)?)),
        (None, None) => None,
    };
    let config = checkout.config.score.clone();
    let only_generated = generated.clone().filter(|_| named.is_empty());
    let only_generated = only_generated.as_ref();
    let profiles = args.suite.profiles(&checkout, &default_profiles(&checkout))?;
    let mut setup = args.suite.setup(checkout, profiles, only_generated)?;
    if echo {
        setup.suite.echo = Some(|bytes| drop(std::io::stderr().write_all(bytes)));
    }
    let setup_at = &|root: &Path| setup_at(root, &setup, &args.suite, only_generated);
    // A share of the survivors says nothing of the whole.
    let floor = config.min_score.filter(|_| !args.survivors);
    let scoring = Scoring {
        named_total: if named.is_empty() { 0 } else { catalogue.len() },
        named,
        generated,
        diff: source.map(|source| Diff { source, setup_at }),
        plan: ScorePlan {
            quick: args.quick,
            min_score: args.min_score.or(floor).map(|percent| percent / 100.0),
            survivors_of: survivors.map(|last| last.of),
            ..args.judging.plan(&config)
        },
        baseline: args.baseline.as_deref().map(|typed| archives::find(Some(typed))).transpose()?,
        budget: args.judging.budget,
    };
    judge(&setup, &scoring, &args.suite, args.verbose, args.record_killers)
}

/// The setup for the base of a change: the same flags, with the config found at `root`. Each
/// current profile is matched with the base's profile of that name, or else with its first.
fn setup_at(
    root: &Path,
    today: &Setup,
    args: &SuiteArgs,
    only_generated: Option<&Request>,
) -> Result<Setup> {
    let mut checkout = Checkout { repo: today.repo.clone(), config: Config::load(root)? };
    if only_generated.is_none() && detect_test_command(root).is_none() {
        checkout.config.test.get_or_insert_with(|| today.suite.command.clone());
    }
    let own = args.profiles(&checkout, &default_profiles(&checkout)).unwrap_or_default();
    let profiles = today.suite.conditions.profiles.iter().map(|now| {
        own.iter().find(|then| then.name == now.name).or(own.first()).unwrap_or(now).clone()
    });
    args.setup_of(root, checkout, profiles.collect(), only_generated, today.destination.clone())
}

/// The named mutants to judge, and which generated ones if any.
fn choose(
    args: &Args,
    checkout: &Checkout,
    catalogue: &[Named],
) -> Result<(Vec<Named>, Option<Request>)> {
    let dir = args.judging.mutants.dir(checkout);
    let may_matter = catalogue.is_empty()
        || args.names.iter().any(|it| mutant::select(catalogue, std::slice::from_ref(it)).is_err());
    let has_project = may_matter && args.choosing.finds_a_project(checkout)?;
    let asked = Kinds { named: args.named, generated: args.generated || args.choosing.is_given() };
    // Mutants that are asked for by name may be of a kind that the config leaves out.
    let by_name = (!args.names.is_empty() && has_project).then_some(MutantKinds::Both);
    let set = if args.names.is_empty() { checkout.config.score.mutants } else { by_name };
    let Kinds { named, generated } = asked.or_default(set, !catalogue.is_empty(), has_project);
    let none_generated = if has_project { "" } else { "; no project here gets generated ones" };
    ensure!(
        !named || !catalogue.is_empty(),
        "{}{none_generated}",
        args.judging.mutants.none_yet(checkout)
    );

    // An unknown name is treated as a named mutant, whose error suggests a near miss.
    let is_generated = |name: &String| {
        let known = || mutant::select(catalogue, std::slice::from_ref(name)).is_ok();
        generated && (!named || (looks_generated(name) && !known()))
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
        chosen.1 = Some(request(args, checkout, of_generated));
        output::say("scoring generated mutants");
    }
    Ok(chosen)
}

fn request(args: &Args, checkout: &Checkout, names: Vec<String>) -> Request {
    let mut request = args.choosing.request(checkout, names);
    request.options.command = args.suite.typed_command().or(request.options.command);
    request
}

/// The current folder, from the root.
fn here(checkout: &Checkout) -> Result<PathBuf> {
    let here = std::env::current_dir().context("cannot find the current directory")?;
    Ok(here.strip_prefix(checkout.repo.root()).unwrap_or(Path::new("")).into())
}

fn read_diff(file: &Path) -> Result<Vec<u8>> {
    if file != Path::new("-") {
        return Ok(fs_err::read(file)?);
    }
    let mut diff = Vec::new();
    std::io::stdin().read_to_end(&mut diff).context("cannot read the diff from stdin")?;
    Ok(diff)
}
