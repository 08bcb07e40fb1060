//! `truekill prove`.

use anyhow::{Result, bail, ensure};

use super::Status;
use super::checkout::Checkout;
use super::generated::GeneratedArgs;
use super::judging::{JudgingArgs, default_profiles, judge};
use super::suite::SuiteArgs;
use crate::archive::event::ScorePlan;
use crate::config::Load;
use crate::measure::score::Scoring;
use crate::model::Expectation;
use crate::mutant;

const FEWEST_PASSES: u32 = 4;

/// Show that known survivors still survive, under load
///
/// The load is 1x unless a flag or the profile sets one, and each mutant gets at least 4 passes.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill prove
  truekill prove empty-list-guard --load 4x --passes 10")]
pub struct Args {
    /// The known survivors to prove [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    #[command(flatten)]
    judging: JudgingArgs,

    #[command(flatten)]
    suite: SuiteArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let checkout = Checkout::here()?;
    let catalogue = args.judging.mutants.catalogue(&checkout)?;
    let accepted = &checkout.config.generated.accept;
    let (mut generated, names): (Vec<_>, Vec<_>) =
        args.names.iter().cloned().partition(|name| accepted.contains_key(name));
    if args.names.is_empty() {
        generated.extend(accepted.keys().cloned());
    }
    let only_generated = names.is_empty() && !args.names.is_empty();
    let selected = if only_generated { Vec::new() } else { mutant::select(&catalogue, &names)? };
    let (named, others): (Vec<_>, Vec<_>) =
        selected.into_iter().partition(|named| named.expected == Expectation::Survived);
    if let Some(other) = others.first().filter(|_| !args.names.is_empty()) {
        bail!(
            "nothing to prove of {}: it is no known survivor.\n  If it should survive, give {} the \
             header `Expect: survived`.",
            other.name,
            other.path.display()
        );
    }
    ensure!(
        !named.is_empty() || !generated.is_empty(),
        "nothing to prove: no mutant has the header `Expect: survived`.\n  `truekill new --expect \
         survived` writes one that has."
    );

    let plan = args.judging.plan(&checkout.config.score);
    let passes = plan.passes.unwrap_or(0).max(FEWEST_PASSES);
    let known = catalogue.iter().filter(|named| named.expected == Expectation::Survived);
    let scoring = Scoring {
        named,
        named_total: known.count(),
        generated: (!generated.is_empty())
            .then(|| GeneratedArgs::default().request(&checkout, generated)),
        diff: None,
        plan: ScorePlan { passes: Some(passes), prove: true, ..plan },
        baseline: None,
        budget: args.judging.budget,
    };
    let mut profiles = args.suite.profiles(&checkout, &default_profiles(&checkout))?;
    for idle in profiles.iter_mut().filter(|p| p.load == 0 && args.suite.load.is_empty()) {
        Load::PerCore(1.0).apply(idle);
    }
    let setup = args.suite.setup(
        checkout,
        profiles,
        scoring.generated.as_ref().filter(|_| scoring.named.is_empty()),
    )?;
    judge(&setup, &scoring, &args.suite, true, false)
}
