//! Real runners, commands that misbehave, and saved logs.

mod blame;
mod import;
mod misbehaving;
mod narrowing;
mod projects;
mod real;

use serde_json::Value;

use crate::support::Project;

/// The first row of `truekill ARGS --json`, which must exit with `code`.
#[track_caller]
fn first_row(project: &Project, args: &[&str], code: i32) -> Value {
    let args = [&args[..1], &["--json"], &args[1..]].concat();
    project.truekill(&args).exits(code).json()["rows"][0].take()
}
