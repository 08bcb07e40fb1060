//! `truekill status`.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::checkout::repo_here;
use super::{Status, output};
use crate::config::{Config, FILE_NAME, detect_test_command};
use crate::repo::Repo;
use crate::report::document::{Block, Document, Tone};
use crate::workspace::{Found, Journal, LockState, Target, lock_state};

/// Show the lock, the journal and the settings. It changes nothing
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  truekill status\n  truekill status --json")]
pub struct Args {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct StatusDocument {
    schema: &'static str,
    root: PathBuf,
    lock: LockState,
    /// The targets that may hold a mutant.
    journal: Vec<Target>,
    /// Null when the config cannot be read.
    settings: Option<Settings>,
    /// Why the journal or the config cannot be read.
    errors: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Settings {
    /// Null when none is set or detected.
    test: Option<String>,
    /// The config, or the file from which the test command was detected.
    test_from: Option<&'static str>,
    build: Option<String>,
    format: String,
    /// Null when it is derived from the controls.
    timeout: Option<String>,
    mutants_dir: PathBuf,
    profiles: Vec<String>,
}

pub fn run(args: Args) -> Result<Status> {
    let repo = repo_here()?;
    let (journal, settings) = (Journal::read(&repo), Settings::of(&repo));
    let errors = [journal.as_ref().err(), settings.as_ref().err()];
    let status = StatusDocument {
        schema: "truekill/status/1",
        root: repo.root().into(),
        lock: lock_state(&repo),
        errors: errors.into_iter().flatten().map(|error| format!("{error:#}")).collect(),
        journal: journal.ok().flatten().map(|journal| journal.targets()).unwrap_or_default(),
        settings: settings.ok(),
    };
    if args.json {
        output::print_json(&status)?;
    } else {
        output::print(status.document().terminal())?;
    }
    status.errors.iter().for_each(|error| output::say(format_args!("error: {error}")));
    Ok(if status.errors.is_empty() { Status::Ok } else { Status::Refused })
}

impl Settings {
    fn of(repo: &Repo) -> Result<Self> {
        let config = Config::load(repo.root())?;
        let detected = || detect_test_command(repo.root()).map(|found| (found.command, found.from));
        let (test, test_from) = config.test.map(|test| (test, FILE_NAME)).or_else(detected).unzip();
        Ok(Self {
            test: test.map(|command| command.to_string()),
            test_from,
            build: config.build.map(|command| command.to_string()),
            format: config.format.to_string(),
            timeout: config.timeout.map(|limit| humantime::format_duration(limit).to_string()),
            mutants_dir: config.mutants_dir,
            profiles: config.profiles.into_iter().map(|profile| profile.name).collect(),
        })
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let test = match self.test.as_ref().zip(self.test_from) {
            Some((test, from)) => format!("{test} (from {from})"),
            None => format!("none found; set `test` in {FILE_NAME}"),
        };
        let mut facts = vec![("test", test)];
        facts.extend(self.build.clone().map(|build| ("build", build)));
        facts.extend([
            ("format", self.format.clone()),
            ("timeout", self.timeout.clone().unwrap_or_else(|| "derived from the controls".into())),
            ("mutants", self.mutants_dir.display().to_string()),
            ("profiles", self.profiles.join(", ")),
        ]);
        facts
    }
}

impl StatusDocument {
    fn document(&self) -> Document {
        let (title, tone) = match self.lock {
            LockState::Held(_) | LockState::Changing => ("a command is running", Tone::Doubt),
            _ if !self.errors.is_empty() => ("see the error below", Tone::Bad),
            LockState::Free if self.journal.is_empty() => ("ready", Tone::Good),
            _ => ("a run broke off; run `truekill recover`", Tone::Bad),
        };
        let lock = match &self.lock {
            LockState::Free => "free".into(),
            LockState::Held(holder) => format!("held by {holder}"),
            LockState::Changing => "being taken or released".into(),
            LockState::Stale(Some(holder)) => format!("left by {holder}, which died"),
            LockState::Stale(None) => "left by a run that died".into(),
        };
        let mut facts = vec![("work tree", self.root.display().to_string()), ("lock", lock)];
        facts.extend(self.journal.iter().map(|target| ("journal", describe(target))));
        if self.journal.is_empty() && self.errors.is_empty() {
            facts.push(("journal", "empty".into()));
        }
        facts.extend(self.settings.iter().flat_map(Settings::facts));
        let mut document = Document::new(format!("status: {title}"), tone);
        document.push(Block::Facts(facts.into_iter().map(|(k, v)| (k.into(), v)).collect()));
        document
    }
}

fn describe(target: &Target) -> String {
    let (path, copy) = (target.path.display(), target.pristine_copy.display());
    match target.found {
        Found::Pristine => format!("{path} is pristine"),
        Found::Mutant => format!("{path} holds a mutant"),
        Found::Edited => format!("{path} was edited and may hold a mutant; it was {copy}"),
    }
}
