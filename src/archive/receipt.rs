//! Reads a receipt of Agent Failure Lab as the events of a rehearsal.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::event::rehearsal::{Accounting, DrillVerdict, LeftOut, Requirement, Setting, Trial};
use crate::model::text_file;

const SCHEMA: &str = "agent-failure-lab/rehearsal-receipt/1";

#[derive(Debug)]
pub struct Receipt {
    pub tool: String,
    pub time: String,
    pub platform: String,
    pub setting: Setting,
    pub trials: Vec<Trial>,
}

#[derive(Deserialize)]
struct Head {
    schema: Option<String>,
}

#[derive(Deserialize)]
struct File {
    kit_version: Option<String>,
    label: Option<String>,
    saved_at: Option<String>,
    rehearsal: Option<Phases>,
    drills: Option<Drills>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Phases {
    command: String,
    resume_command: Option<String>,
    expect_outputs: Option<u64>,
    credentials_scrubbed: u64,
    credential_files_skipped: Vec<String>,
    symlinks_skipped: Vec<String>,
    runner: Runner,
    phases: Vec<Record>,
    watched_paths_unchanged: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Runner {
    platform: Option<String>,
}

#[derive(Default, Deserialize)]
struct Drills {
    expect_outputs: Option<u64>,
    records: Vec<Record>,
}

/// A phase or a drill.
#[derive(Deserialize)]
struct Record {
    #[serde(alias = "phase", alias = "drill")]
    name: String,
    verdict: String,
    recovery_seconds: Option<f64>,
    #[serde(default)]
    requirements: Vec<Requirement>,
    /// A phase has `detail` and `why` in place of requirements.
    detail: Option<String>,
    #[serde(default)]
    why: Vec<String>,
    accounting: Option<Accounting>,
    #[serde(default)]
    written_more_than_once: Vec<String>,
    #[serde(default)]
    notes: Vec<String>,
    watched_paths_unchanged: Option<bool>,
}

impl Receipt {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = text_file::read_limited(path, path, 256)?;
        let read = || Self::parse(&String::from_utf8_lossy(&text_file::decode_text(&bytes)?));
        read().with_context(|| format!("cannot read {} as a rehearsal receipt", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        match serde_json::from_str::<Head>(text)?.schema.as_deref() {
            Some(SCHEMA) => {}
            Some(ours) if ours.starts_with("truekill/") => {
                bail!("it is a report of truekill's. Give the directory in its \"archive\" field")
            }
            Some(other) => bail!("its schema is {other:?}, and only {SCHEMA:?} is known"),
            None => bail!("it has no \"schema\", where a receipt has {SCHEMA:?}"),
        }
        let file: File = serde_json::from_str(text)?;
        let (phases, drills) =
            (file.rehearsal.unwrap_or_default(), file.drills.unwrap_or_default());
        // A receipt has one `watched_paths_unchanged` for all its phases. Here each row has its
        // own.
        let phase =
            |record| Record { watched_paths_unchanged: phases.watched_paths_unchanged, ..record };
        let records = phases.phases.into_iter().map(phase).chain(drills.records);
        let trials = records.map(Record::into_trial).collect::<Result<Vec<_>>>()?;
        ensure!(!trials.is_empty(), "it holds no phase and no drill");
        let mut planned = Vec::new();
        for Trial { name, .. } in &trials {
            ensure!(!planned.contains(name), "it holds {name} twice");
            planned.push(name.clone());
        }
        let setting = Setting {
            label: file.label,
            command: phases.command,
            resume_command: phases.resume_command,
            expect_outputs: phases.expect_outputs.or(drills.expect_outputs).unwrap_or(0),
            planned,
            trials: 1,
            left_out: LeftOut {
                credential_files: phases.credential_files_skipped,
                symlinks: phases.symlinks_skipped,
                ..LeftOut::default()
            },
            scrubbed_variables: phases.credentials_scrubbed,
            ..Setting::default()
        };
        Ok(Self {
            tool: format!("Agent Failure Lab {}", file.kit_version.unwrap_or_default()),
            time: file.saved_at.unwrap_or_default(),
            platform: phases.runner.platform.unwrap_or_default(),
            setting,
            trials,
        })
    }
}

impl Record {
    fn into_trial(mut self) -> Result<Trial> {
        let (mut verdict, ok) = match self.verdict.trim().to_lowercase().as_str() {
            "pass" => (DrillVerdict::Pass, Some(true)),
            "fail" => (DrillVerdict::Fail, Some(false)),
            "unproven" => (DrillVerdict::Unproven, None),
            other => bail!("{} has the verdict {other:?}, not pass, fail or unproven", self.name),
        };
        let why = (!self.why.is_empty()).then(|| self.why.join("; "));
        if let Some(detail) = why.or(self.detail) {
            self.requirements.push(Requirement::new("the phase as a whole", ok, detail));
        }
        if self.watched_paths_unchanged == Some(false) {
            verdict = DrillVerdict::Fail;
            self.requirements.push(Requirement::new(
                "nothing watched changed",
                false,
                "a path did",
            ));
        }
        // A receipt lists an output that two copies of the job wrote as new. We call it rewritten.
        if let Some(outputs) = &mut self.accounting {
            let twice = outputs.new.extract_if(.., |new| self.written_more_than_once.contains(new));
            outputs.rewritten.extend(twice);
        }
        Ok(Trial {
            recovery_seconds: self.recovery_seconds,
            accounting: self.accounting,
            notes: self.notes,
            ..Trial::once(&self.name, verdict, self.requirements)
        })
    }
}
