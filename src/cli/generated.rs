//! The flags that choose generated mutants.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::checkout::Checkout;
use super::output;
use crate::config::GeneratedConfig;
use crate::language::{self, Planned, ProjectOptions, locate};
use crate::measure::generated::Request;
use crate::model::near_miss;
use crate::mutant::generated::{Filter, Plan};

#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
#[command(next_help_heading = "Generated mutants")]
pub struct GeneratedArgs {
    /// Only the projects in these languages: rust, python, javascript, go, elixir [default: all]
    #[arg(long = "language", value_name = "NAME", value_delimiter = ',')]
    languages: Vec<String>,

    /// Only these families: body, binary, assignment, unary, arm, guard, field, boundary,
    /// condition, statement, call, literal, jump, method; or cargo-mutants, for just what that tool
    /// makes
    #[arg(long = "family", value_name = "NAME", value_delimiter = ',')]
    families: Vec<String>,

    /// Only in the files or folders that match (repeatable)
    #[arg(long = "file", value_name = "GLOB")]
    files: Vec<String>,

    /// Not in the files or folders that match (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Only those whose name, or `FILE:LINE:COLUMN: DESCRIPTION`, matches (repeatable)
    #[arg(long, value_name = "REGEX")]
    re: Vec<String>,

    /// Not those that match in the same way (repeatable)
    #[arg(long, value_name = "REGEX")]
    exclude_re: Vec<String>,

    /// Also in logging, metrics, debug assertions and output, capacity hints and messages
    #[arg(long)]
    include_noise: bool,

    /// Only this package of a Cargo workspace (repeatable) [default: all]
    #[arg(short, long = "package", value_name = "SPEC")]
    packages: Vec<String>,

    /// Cargo features to build with
    #[arg(long, value_name = "FEATURES", value_delimiter = ',')]
    features: Vec<String>,

    /// Build with every feature
    #[arg(long)]
    all_features: bool,

    /// Build without the default features
    #[arg(long)]
    no_default_features: bool,

    /// Only the project with this manifest [default: all under this folder, and the nearest above]
    #[arg(long, value_name = "FILE")]
    manifest_path: Option<PathBuf>,
}

impl GeneratedArgs {
    /// Whether any of the flags was typed.
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    pub fn selection(&self, checkout: &Checkout) -> ProjectOptions {
        let here = env::current_dir().unwrap_or_default();
        let languages = match &self.languages[..] {
            [] if !self.packages.is_empty() => vec!["rust".into()],
            [] if self.manifest_path.is_none() => checkout.config.generated.languages.clone(),
            typed => typed.into(),
        };
        ProjectOptions {
            languages,
            here: here.strip_prefix(checkout.repo.root()).unwrap_or(Path::new("")).into(),
            command: checkout.config.test.clone(),
            manifest_path: self
                .manifest_path
                .as_deref()
                .map(|typed| checkout.path_from_root(typed)),
            packages: self.packages.clone(),
            features: self.features.clone(),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            ..ProjectOptions::default()
        }
    }

    pub fn finds_a_project(&self, checkout: &Checkout) -> Result<bool> {
        Ok(!locate::search(language::ALL, checkout.repo.root(), &self.selection(checkout))?
            .is_empty())
    }

    /// Flags that select mutants replace the config's keys. Flags that exclude mutants add to them.
    pub fn filter(&self, checkout: &Checkout) -> Filter {
        self.filter_with(checkout, &checkout.config.generated)
    }

    pub fn filter_with(&self, checkout: &Checkout, config: &GeneratedConfig) -> Filter {
        let or =
            |typed: Vec<String>, set: &[String]| if typed.is_empty() { set.into() } else { typed };
        let from_root =
            |globs: &[String]| globs.iter().map(|glob| glob_from_root(checkout, glob)).collect();
        Filter {
            families: or(self.families.clone(), &config.families),
            files: or(from_root(&self.files), &config.files),
            exclude: [from_root(&self.exclude), config.exclude.clone()].concat(),
            re: self.re.clone(),
            exclude_re: self.exclude_re.clone(),
            include_noise: self.include_noise,
            accepted: config.accept.keys().cloned().collect(),
            ..Filter::default()
        }
    }

    /// What to score: the mutants with these names, or all that the flags and the config leave.
    pub fn request(&self, checkout: &Checkout, names: Vec<String>) -> Request {
        Request {
            languages: language::ALL,
            options: self.selection(checkout),
            filter: Filter { names, ..self.filter(checkout) },
            accept: checkout.config.generated.accept.clone(),
        }
    }

    /// Plans the mutants, and says what was passed over.
    pub fn plan(&self, checkout: &Checkout) -> Result<Plan> {
        let plan = Planned::make(
            language::ALL,
            checkout.repo.root(),
            &self.selection(checkout),
            &self.filter(checkout),
        )?
        .plan;
        plan.warnings.iter().for_each(|warning| output::say(format_args!("note: {warning}")));
        Ok(plan)
    }
}

/// A plan that holds the generated mutant of this name, and its id. The config's filters do not
/// hide it.
pub fn find(
    checkout: &Checkout,
    manifest_path: Option<&Path>,
    name: &str,
) -> Result<(Plan, usize)> {
    let args =
        GeneratedArgs { manifest_path: manifest_path.map(PathBuf::from), ..Default::default() };
    let plan = Planned::make(
        language::ALL,
        checkout.repo.root(),
        &args.selection(checkout),
        &Filter::everything(),
    )?
    .plan;
    let names = || plan.mutants.iter().map(|mutant| mutant.name.as_str());
    let Some(id) = names().position(|known| known == name) else {
        // Suggest only names within a few characters. Long names that differ only in their hash are
        // unrelated.
        let close = names().filter(|known| strsim::damerau_levenshtein(known, name) <= 2);
        let hint = near_miss(name, close).map_or_else(
            || "A name changes with its line; `truekill list --generated` shows them all.".into(),
            |meant| format!("Did you mean `{meant}`?"),
        );
        bail!("there is no generated mutant named `{name}`. {hint}");
    };
    Ok((plan, id))
}

/// A path that exists relative to the current directory means that path. Anything else is a glob
/// relative to the root.
fn glob_from_root(checkout: &Checkout, typed: &str) -> String {
    let path = Path::new(typed).canonicalize().ok();
    match path.as_deref().and_then(|path| path.strip_prefix(checkout.repo.root()).ok()?.to_str()) {
        Some("") => "**".into(),
        Some(path) => format!("./{}", globset::escape(path)),
        None => typed.into(),
    }
}
