//! `truekill list`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::checkout::{Checkout, MutantArgs};
use super::generated::GeneratedArgs;
use super::kinds::Kinds;
use super::{Status, output};
use crate::archive::event::Origin;
use crate::model::{Expectation, FileEdit};
use crate::mutant::generated::Plan;
use crate::mutant::{Named, describe};
use crate::process::Interrupted;
use crate::report::style::{Lines, PLAIN};

/// List the mutants that `score` would judge, with the place that each one changes
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill list
  truekill list --generated --file src/parse.rs --family boundary,condition")]
pub struct Args {
    /// List the named mutants
    #[arg(long)]
    named: bool,

    /// List generated mutants
    #[arg(long)]
    generated: bool,

    #[command(flatten)]
    mutants: MutantArgs,

    /// Print one JSON document
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    choice: GeneratedArgs,
}

#[derive(Serialize, JsonSchema)]
pub struct ListDocument {
    schema: &'static str,
    mutants: Vec<Listed>,
}

/// A mutant as `list`, `show`, `check` and `new` describe it.
#[derive(Serialize, JsonSchema)]
pub struct Listed {
    pub name: String,
    pub origin: Origin,
    /// Its first target, from the root. Null for a script that has none.
    pub file: Option<String>,
    /// The first line that it changes. Null when it does not apply.
    pub line: Option<u32>,
    pub expected: Expectation,
    pub why: Option<String>,
    pub killed_by: Vec<String>,
    /// A named mutant's patch or script.
    pub path: Option<String>,
    /// Why it does not apply. Null when it does.
    pub not_applied: Option<String>,
    /// A generated mutant's family, and what it does in words.
    pub family: Option<&'static str>,
    pub description: Option<String>,
}

impl Listed {
    pub fn named(mutant: &Named, edits: Result<&[FileEdit], String>) -> Self {
        let change = edits.as_ref().ok().map(|edits| describe(edits));
        let target = || Some(mutant.targets().first()?.display().to_string());
        Self {
            name: mutant.name.clone(),
            origin: Origin::Named,
            line: change.as_ref().map(|change| change.span.start.line),
            file: change.map(|change| change.file).or_else(target),
            expected: mutant.expected,
            why: mutant.why.clone(),
            killed_by: mutant.killed_by.clone(),
            path: Some(mutant.path.display().to_string()),
            not_applied: edits.err(),
            family: None,
            description: None,
        }
    }

    pub fn generated(checkout: &Checkout, plan: &Plan, id: usize) -> Self {
        let mutant = &plan.mutants[id];
        let why = checkout.config.generated.accept.get(&mutant.name).cloned();
        Self {
            name: mutant.name.clone(),
            origin: Origin::Generated,
            file: Some(plan.files[mutant.file].path.display().to_string()),
            line: Some(mutant.span.start.line),
            expected: if why.is_some() { Expectation::Survived } else { Expectation::Killed },
            why,
            killed_by: Vec::new(),
            path: None,
            not_applied: None,
            family: Some(mutant.family.name()),
            description: Some(mutant.description.clone()),
        }
    }

    /// `FILE:LINE`, or as much of it as is known.
    pub fn place(&self) -> String {
        let file = self.file.as_deref().unwrap_or("(no target)");
        self.line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
    }

    fn remark(&self) -> String {
        let state = match (&self.not_applied, self.expected, &self.why) {
            (Some(_), ..) => "does not apply: `truekill check` says why".into(),
            (None, Expectation::Survived, Some(why)) => format!("known survivor: {why}"),
            (None, Expectation::Survived, None) => "known survivor".into(),
            (None, Expectation::Killed, why) => why.clone().unwrap_or_default(),
        };
        match &self.description {
            Some(description) if state.is_empty() => description.clone(),
            Some(description) => format!("{description} ({state})"),
            None => state,
        }
    }
}

pub fn run(args: Args) -> Result<Status> {
    let checkout = Checkout::settled()?;
    let catalogue = args.mutants.catalogue(&checkout)?;
    let asked = Kinds { named: args.named, generated: args.generated || args.choice.is_given() };
    let has_project = catalogue.is_empty() && args.choice.finds_a_project(&checkout)?;
    let Kinds { named, generated } =
        asked.or_default(checkout.config.score.mutants, !catalogue.is_empty(), has_project);
    let named = catalogue.iter().filter(|_| named).map(|mutant| listed(&checkout, mutant));
    let mut mutants: Vec<Listed> = named.collect::<Result<_>>()?;
    if generated {
        let plan = args.choice.plan(&checkout)?;
        mutants.extend((0..plan.mutants.len()).map(|id| Listed::generated(&checkout, &plan, id)));
    }
    if args.json {
        output::print_json(&ListDocument { schema: "truekill/list/1", mutants })?;
    } else if mutants.is_empty() && generated {
        output::say("no mutant is generated: the code has none, or the filters leave none");
    } else if mutants.is_empty() {
        output::say(args.mutants.none_yet(&checkout));
    } else {
        output::print(table(&mutants))?;
    }
    Ok(Status::Ok)
}

/// A mutant whose target is refused is listed with the reason, so that one moved file does not fail
/// the whole list.
fn listed(checkout: &Checkout, mutant: &Named) -> Result<Listed> {
    Ok(match checkout.edits_of(mutant) {
        Ok(edits) => Listed::named(mutant, edits.as_deref().map_err(ToString::to_string)),
        Err(error) if error.is::<Interrupted>() => return Err(error),
        Err(error) => Listed::named(mutant, Err(format!("{error:#}"))),
    })
}

fn table(mutants: &[Listed]) -> String {
    let names = mutants.iter().map(|mutant| mutant.name.chars().count()).max().unwrap_or(0);
    let places = mutants.iter().map(|mutant| mutant.place().chars().count()).max().unwrap_or(0);
    let mut lines = Lines::default();
    for mutant in mutants {
        let row =
            format!("{:names$}  {:places$}  {}", mutant.name, mutant.place(), mutant.remark());
        lines.add(PLAIN, row.trim_end());
    }
    lines.finish()
}
