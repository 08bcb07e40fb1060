//! `truekill list`.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::place::{MutantArgs, Place};
use super::{Status, output};
use crate::archive::event::Origin;
use crate::model::{Expectation, FileEdit};
use crate::mutant::{Named, describe};
use crate::process::Interrupted;
use crate::report::terminal::{Lines, PLAIN};

/// List the mutants, with the place that each one changes
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  truekill list\n  truekill list --json")]
pub struct Args {
    #[command(flatten)]
    mutants: MutantArgs,

    /// Print one JSON document
    #[arg(long)]
    json: bool,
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
        }
    }

    /// `FILE:LINE`, or as much of it as is known.
    pub fn place(&self) -> String {
        let file = self.file.as_deref().unwrap_or("(no target)");
        self.line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
    }

    fn remark(&self) -> String {
        match (&self.not_applied, self.expected, &self.why) {
            (Some(_), ..) => "does not apply: `truekill check` says why".into(),
            (None, Expectation::Survived, Some(why)) => format!("known survivor: {why}"),
            (None, Expectation::Survived, None) => "known survivor".into(),
            (None, Expectation::Killed, why) => why.clone().unwrap_or_default(),
        }
    }
}

pub fn run(args: Args) -> Result<Status> {
    let place = Place::settled()?;
    let catalogue = args.mutants.catalogue(&place)?;
    let mutants: Vec<Listed> =
        catalogue.iter().map(|mutant| listed(&place, mutant)).collect::<Result<_>>()?;
    if args.json {
        output::print_json(&ListDocument { schema: "truekill/list/1", mutants })?;
    } else if mutants.is_empty() {
        output::say(args.mutants.none_yet(&place));
    } else {
        output::print(table(&mutants))?;
    }
    Ok(Status::Ok)
}

/// A mutant whose target is refused is still listed, or one moved file would hide all the others.
fn listed(place: &Place, mutant: &Named) -> Result<Listed> {
    Ok(match mutant.edits(place.repo.root()) {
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
