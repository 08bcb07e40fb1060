//! Which mutants are generated, what they are called, and whether their switches are faithful.

mod families;
mod filters;
mod macros;
mod modules;
mod noise;
mod patches;
mod python;
mod switches;

use serde_json::Value;

use crate::support::Project;

fn manifest(name: &str, edition: u32, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nedition = \"{edition}\"\n{rest}")
}

/// A committed crate with this `src/lib.rs`.
fn library(code: &str) -> Project {
    let manifest = manifest("subject", 2024, "");
    Project::with(&[("Cargo.toml", &manifest), ("src/lib.rs", code)])
}

#[track_caller]
fn listed(project: &Project, args: &[&str]) -> Vec<Value> {
    let ran = project.truekill(&[&["list", "--generated", "--json"], args].concat()).exits(0);
    ran.json()["mutants"].as_array().unwrap().clone()
}

/// One field of each listed mutant.
#[track_caller]
fn each(field: &str, project: &Project, args: &[&str]) -> Vec<String> {
    listed(project, args).iter().map(|mutant| mutant[field].as_str().unwrap().into()).collect()
}

/// The files that have mutants.
#[track_caller]
fn files(project: &Project, args: &[&str]) -> Vec<String> {
    let mut files = each("file", project, args);
    files.dedup();
    files
}
