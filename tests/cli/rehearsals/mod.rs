//! `rehearse`, on the sample jobs and on jobs made from them.

mod comparing;
mod confinement;
mod evidence;
mod flaws;
mod samples;
mod setting;

use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{Project, Ran, SHARING};

const CAREFUL: &str = include_str!("../../../examples/jobs/careful.sh");
const CARELESS: &str = include_str!("../../../examples/jobs/careless.sh");
const PROVIDER_CALL: &str = r#"curl -fsS --retry 5 -o /dev/null "$LAB_PROVIDER_URL""#;
const FIRST_STEP: &str = "mkdir -p outputs\n";
/// Long enough for a kill to land in mid-work on a heavily loaded machine.
const JOB: [&str; 5] = ["--", "sh", "job.sh", "{workdir}", "0.25"];

#[track_caller]
fn edited(job: &str, old: &str, new: &str) -> String {
    assert_eq!(job.matches(old).count(), 1, "{old}");
    job.replace(old, new)
}

/// A job that calls no provider, and so needs no curl.
fn offline(job: &str) -> String {
    edited(job, PROVIDER_CALL, ":")
}

/// The careful job, doing `line` first.
fn careful_with(line: &str) -> String {
    edited(&offline(CAREFUL), FIRST_STEP, &format!("{FIRST_STEP}{line}\n"))
}

static HAS_VIEWS: LazyLock<bool> = LazyLock::new(|| !says("view", "there can be no view"));
static HAS_LANDLOCK: LazyLock<bool> = LazyLock::new(|| !says("copy", "without Landlock"));

fn says(mode: &str, words: &str) -> bool {
    let project = Project::empty();
    let output = project.command(&["rehearse", "--isolation", mode, "--", "true"]).output();
    String::from_utf8_lossy(&output.unwrap().stderr).contains(words)
}

/// Drill 09 and `--watch` cannot pass in a copy, so a machine without views confines nothing.
fn project_of(job: &str) -> Project {
    let config = if *HAS_VIEWS { "" } else { "isolation = 'in-place'" };
    Project::with(&[("job.sh", job), ("truekill.toml", config)])
}

fn rehearse(project: &Project, flags: &[&str]) -> Ran {
    project.truekill(&[&["rehearse", "--expect-outputs", "8"], flags, &JOB].concat())
}

/// The row of one drill, run by itself.
#[track_caller]
fn drill(job: &str, name: &str, flags: &[&str], exit: i32) -> Value {
    let flags = [&["--json", "--drill", name], flags].concat();
    rehearse(&project_of(job), &flags).exits(exit).json()["rows"][0].take()
}

fn with_verdict<'a>(document: &'a Value, verdict: &str) -> Vec<&'a str> {
    let rows = document["rows"].as_array().unwrap().iter().filter(|row| row["verdict"] == verdict);
    rows.map(|row| row["name"].as_str().unwrap()).collect()
}

/// `name: detail` of each requirement whose `ok` is this, a line each.
fn requirements(row: &Value, ok: Option<bool>) -> String {
    let all = row["requirements"].as_array().unwrap().iter();
    let line =
        |r: &Value| format!("{}: {}\n", r["name"].as_str().unwrap(), r["detail"].as_str().unwrap());
    all.filter(|requirement| requirement["ok"].as_bool() == ok).map(line).collect()
}
