//! `truekill schema`.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use fs_err as fs;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use super::{Status, check, clean, init, list, new, output, recover, show, signoff, slice};
use super::{status, verify};
use crate::archive::event::Event;
use crate::config::{ConfigFile, ProbeFile};
use crate::measure::Forecast;
use crate::report::{json, listing};
use crate::summary::compare::Comparison;
use crate::summary::history::History;

type Make = fn(&str) -> Schema;

/// Each schema by name. A document's name is the middle of its `schema` field: `score` for
/// `truekill/score/1`.
const SCHEMAS: &[(&str, Make)] = &[
    ("config", input::<ConfigFile>),
    ("probe-config", input::<ProbeFile>),
    ("event", input::<Event>),
    ("archives", document::<listing::Listing>),
    ("check", document::<check::CheckDocument>),
    ("clean", document::<clean::CleanDocument>),
    ("compare", document::<Comparison>),
    ("history", document::<History>),
    ("hunt", document::<json::HuntDocument>),
    ("init", document::<init::InitDocument>),
    ("list", document::<list::ListDocument>),
    ("new", document::<new::NewDocument>),
    ("plan", document::<Forecast>),
    ("probe", document::<json::ProbeDocument>),
    ("rate", document::<json::RateDocument>),
    ("recover", document::<recover::RecoverDocument>),
    ("rehearse", document::<json::RehearsalDocument>),
    ("rehearse-plan", document::<json::PlanDocument>),
    ("score", document::<json::ScoreDocument>),
    ("show", document::<show::ShowDocument>),
    ("signoff", document::<signoff::RecordDocument>),
    ("signoff-verify", document::<signoff::VerifyDocument>),
    ("slice", document::<slice::SliceDocument>),
    ("status", document::<status::StatusDocument>),
    ("verify", document::<verify::VerifyDocument>),
];

/// Print the JSON Schema of the config, of an archive's events, or of a --json document
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  truekill schema config > truekill.schema.json
  truekill schema --out schemas")]
pub struct Args {
    /// `score` stands for the document truekill/score/1, and so on [default: list the names]
    #[arg(value_parser = PossibleValuesParser::new(SCHEMAS.iter().map(|(name, _)| name)))]
    name: Option<String>,

    /// Write NAME.json to this directory, for one name or for all
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Status> {
    let wanted = |name: &str| args.name.as_deref().is_none_or(|typed| typed == name);
    for (name, make) in SCHEMAS.iter().filter(|(name, _)| wanted(name)) {
        let text = || format!("{:#}\n", make(name).as_value());
        match (&args.out, &args.name) {
            (Some(dir), _) => {
                fs::create_dir_all(dir)?;
                fs::write(dir.join(format!("{name}.json")), text())?;
            }
            (None, Some(_)) => output::print_bytes(text().as_bytes())?,
            (None, None) => output::print(name)?,
        }
    }
    Ok(Status::Ok)
}

/// What truekill accepts. Draft 7 is the one that TOML editors support best.
fn input<T: JsonSchema>(_: &str) -> Schema {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<T>()
}

/// What truekill prints, in which a field that is always there is required.
fn document<T: JsonSchema>(name: &str) -> Schema {
    let generator = SchemaSettings::draft07().for_serialize().into_generator();
    let (mut schema, id) = (generator.into_root_schema_for::<T>(), format!("truekill/{name}/1"));
    if let Some(field) = schema.pointer_mut("/properties/schema") {
        *field = serde_json::json!({"const": id});
    }
    schema.insert("title".into(), id.into());
    schema
}
