//! Runs a probe: every variant once a round, in an order drawn from the seed.

mod files;
mod reading;

use std::ffi::OsString;
use std::time::Instant;

use anyhow::{Result, bail};

use super::recorder::Recorder;
use super::{Measured, Observer, TreeState, random_seed};
use crate::archive::Destination;
use crate::archive::event::probe::{KeptFile, Observed, ProbeEvent, ProbePlan, ProbeRun};
use crate::archive::event::{Event, Kind, ProfileRecord, Settings, Start};
use crate::config::{Probe, Profile};
use crate::execute::command::Log;
use crate::model::{derive_seed, sha256_hex};
use crate::process::{Ended, Flow, Spec, default_memory};
use crate::repo::Repo;
use crate::runner::TestCommand;
use crate::workspace::Workspace;
use files::Kept;
use reading::Reading;

pub struct Experiment {
    pub repo: Repo,
    pub probe: Probe,
    pub seed: Option<u64>,
    pub wait: bool,
    pub destination: Destination,
}

impl Experiment {
    pub fn run(&self, observer: &dyn Observer) -> Result<Measured> {
        let (started, probe) = (Instant::now(), &self.probe);
        let mut workspace = Workspace::open(&self.repo, self.wait, &|text| observer.notice(text))?;
        let kept = Kept::read(&self.repo, probe)?;
        let start = self.start(&kept)?;
        let mut recorder = Recorder::create(&self.destination, &start, None, started, observer)?;
        observer.begun(&start, &[], Some(probe.all_runs()));
        let ran = (self.record_plan(&kept, &mut recorder))
            .and_then(|()| self.rounds(&start.settings, &mut workspace, &mut recorder, observer))
            .and_then(|()| {
                kept.warnings(&self.repo).into_iter().try_for_each(|text| recorder.warn(text))
            });
        Ok(recorder.close(ran.and(workspace.close())))
    }

    fn start(&self, kept: &Kept) -> Result<Start> {
        let settings = Settings {
            command: self.probe.command.to_string(),
            seed: self.seed.unwrap_or_else(random_seed),
            jobs: 1,
            timeout: Some(self.probe.timeout.as_secs_f64()),
            profiles: self.probe.variants.iter().map(Profile::record).collect(),
            ..Settings::default()
        };
        let tree = TreeState::of(&self.repo, &settings.command, None)?;
        let hashes: Vec<String> = kept.files.iter().map(|(_, bytes)| sha256_hex(bytes)).collect();
        let fingerprint = tree.fingerprint(&settings, hashes.iter().map(String::as_str))?;
        Ok(Start::now(Kind::Probe, settings, Some(tree.record), fingerprint))
    }

    fn record_plan(&self, kept: &Kept, recorder: &mut Recorder) -> Result<()> {
        let mut files = Vec::new();
        for (path, bytes) in &kept.files {
            let text = String::from_utf8(bytes.clone()).ok();
            files.push(KeptFile {
                file: path.display().to_string(),
                text,
                copy: recorder.log(bytes)?,
            });
        }
        let Probe { name, about, runs, .. } = self.probe.clone();
        recorder.event(Event::Probe(ProbeEvent::Plan(ProbePlan { name, about, runs, files })))
    }

    fn rounds(
        &self,
        settings: &Settings,
        workspace: &mut Workspace,
        recorder: &mut Recorder,
        observer: &dyn Observer,
    ) -> Result<()> {
        for round in 1..=self.probe.runs {
            let seed = derive_seed(settings.seed, &[round.into()]);
            let mut order: Vec<&ProfileRecord> = settings.profiles.iter().collect();
            fastrand::Rng::with_seed(seed).shuffle(&mut order);
            for variant in order {
                let (mut run, log) = self.once(workspace, variant, round, seed)?;
                run.log = (!log.is_empty()).then(|| recorder.log(&log)).transpose()?;
                observer.probed(&run);
                recorder.event(Event::Probe(ProbeEvent::Run(run)))?;
            }
        }
        Ok(())
    }

    /// One run, and its output.
    fn once(
        &self,
        workspace: &mut Workspace,
        variant: &ProfileRecord,
        round: u32,
        seed: u64,
    ) -> Result<(ProbeRun, Vec<u8>)> {
        let probe = &self.probe;
        let seeded = [("TRUEKILL_SEED".to_owned(), seed.to_string())];
        let env = seeded.into_iter().chain(variant.env.clone());
        let spec = Spec {
            argv: argv(&probe.command, &variant.args).into_iter().map(OsString::from).collect(),
            cwd: workspace.root().to_owned(),
            env: env.map(|(name, value)| (name.into(), Some(value.into()))).collect(),
            timeout: Some(probe.timeout),
            memory: Some(probe.memory.unwrap_or_else(|| default_memory(1))),
            cpus: variant.cpus,
            load: variant.load,
            pauses: None,
        };
        let (mut reading, mut log) = (Reading::new(probe.outcome.as_ref()), Log::default());
        let finished = workspace.supervisor().run(&spec, &mut |stream, bytes| {
            reading.feed(stream, bytes);
            log.push(bytes);
            Flow::Continue
        })?;
        if let Some(why) = workspace.check(false)? {
            bail!(why);
        }
        let observed = match (finished.ended, reading.finish()) {
            (Ended::TimedOut, _) => Observed::Timeout,
            (Ended::OutOfMemory, _) => Observed::OutOfMemory,
            (_, Ok(outcome)) => Observed::Exited { outcome, exit: finished.exit.status() },
            (_, Err(why)) => Observed::NoResult { why: format!("{}, {why}", finished.exit) },
        };
        let (variant, seconds) = (variant.name.clone(), finished.elapsed.as_micros() as f64 / 1e6);
        let cpu_share = finished.cpu_share;
        Ok((
            ProbeRun { variant, round, seed, observed, seconds, cpu_share, log: None },
            log.into_bytes(),
        ))
    }
}

/// A variant's arguments go where the command has `{args}`, or else at its end.
fn argv(command: &TestCommand, args: &[String]) -> Vec<String> {
    const PLACE: &str = "{args}";
    match command {
        TestCommand::Shell(line) => {
            let words = shell_words::join(args);
            let line = match line.contains(PLACE) {
                true => line.replace(PLACE, &words),
                false => format!("{} {words}", line.trim_end()),
            };
            vec!["sh".into(), "-c".into(), line.trim_end().into()]
        }
        TestCommand::Argv(words) => {
            let at = words.iter().position(|word| word == PLACE).unwrap_or(words.len());
            [&words[..at], args, words.get(at + 1..).unwrap_or_default()].concat()
        }
    }
}
