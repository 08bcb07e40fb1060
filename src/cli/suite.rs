//! The flags that `score`, `rate` and `prove` share: how the suite is run, and by how many jobs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::checkout::{Checkout, IsolationArgs, TreeArgs};
use super::destination::DestinationArgs;
use super::{Status, archives, forecast, output};
use crate::archive::Destination;
use crate::archive::event::{ProfileRecord, Shard};
use crate::config::{self, Load, Profile, detect_test_command, parse_duration};
use crate::execute::Conditions;
use crate::execute::command::Suite;
use crate::language::locate;
use crate::measure::generated::Request;
use crate::measure::{Forecast, Resume, Setup, shard};
use crate::model::Condition;
use crate::process::{self, parse_size};
use crate::runner::{Format, TestCommand};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Running the suite")]
pub struct SuiteArgs {
    /// A profile from the config. Repeat it to run several, interleaved
    #[arg(long, value_name = "NAME")]
    pub profile: Vec<String>,

    /// Busy loops beside the suite: a number, or 1x for one per core. List several to try each
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub load: Vec<Load>,

    /// Confine the suite and the load to this many cores
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cpus: Option<u32>,

    /// A condition for every pass: pause, order, repeat, timezone, locale, date or seed
    #[arg(long, value_name = "KEY=VALUE", value_parser = Condition::read_assignment)]
    with: Vec<(Condition, String)>,

    /// The time limit of one pass, such as 90s [default: derived from the controls]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,

    /// The memory limit of one pass, such as 2GiB [default: 3/4 of the machine's, over the jobs]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,

    /// How to read the output: auto, a runner's name, junit, regex or exit
    #[arg(long, value_name = "NAME")]
    format: Option<String>,

    #[command(flatten)]
    isolation: IsolationArgs,

    /// Run this many passes at once, each job in a tree of its own
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    jobs: Option<u32>,

    /// Do part K of N. `auto` reads K from Slurm, Kubernetes, GitLab, CircleCI or Buildkite
    #[arg(long, value_name = "K/N", value_parser = parse_shard)]
    shard: Option<Shard>,

    /// Go on from the latest matching archive, or from this one
    #[arg(long, value_name = "ARCHIVE", require_equals = true)]
    resume: Option<Option<PathBuf>>,

    /// What every pass's seed is derived from [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    #[command(flatten)]
    tree: TreeArgs,

    #[command(flatten, next_help_heading = "Output")]
    destination: DestinationArgs,

    /// Print one JSON document
    #[arg(long)]
    pub json: bool,

    /// Print the planned passes, and make none
    #[arg(long)]
    pub dry_run: bool,

    /// Say where the time went
    #[arg(long)]
    pub timings: bool,

    /// The test command, run from the repository root [default: from the config, or detected]
    #[arg(last = true, value_name = "COMMAND", help_heading = None)]
    command: Vec<String>,
}

fn parse_shard(text: &str) -> Result<Shard> {
    shard::parse(text, &|name| std::env::var(name).ok())
}

impl SuiteArgs {
    /// The profiles asked for, or else `otherwise`, with the flags applied to each.
    pub fn profiles(
        &self,
        checkout: &Checkout,
        otherwise: &[String],
    ) -> Result<Vec<ProfileRecord>> {
        let mut records: Vec<ProfileRecord> = Vec::new();
        for name in if self.profile.is_empty() { otherwise } else { &self.profile } {
            let profile = checkout.config.profile(name)?;
            let varied = match self.load.as_slice() {
                [] => vec![self.record(profile, profile.load)],
                [load] => vec![self.record(profile, *load)],
                loads => Vec::from_iter(loads.iter().map(|load| ProfileRecord {
                    name: format!("{name}@{load}"),
                    base: Some(name.clone()),
                    ..self.record(profile, *load)
                })),
            };
            for record in varied {
                if records.iter().all(|known| known.name != record.name) {
                    records.push(record);
                }
            }
        }
        Ok(records)
    }

    fn record(&self, profile: &Profile, load: Load) -> ProfileRecord {
        let conditions = profile.conditions.and(&self.with.iter().cloned().collect());
        Profile { load, cpus: self.cpus.or(profile.cpus), conditions, ..profile.clone() }.record()
    }

    /// Where only generated mutants are judged, the default command is that of their first project.
    pub fn setup(
        &self,
        checkout: Checkout,
        profiles: Vec<ProfileRecord>,
        only_generated: Option<&Request>,
    ) -> Result<Setup> {
        let root = checkout.repo.root().to_owned();
        let destination = self.destination.resolve(Some(&checkout.repo))?;
        self.setup_of(&root, checkout, profiles, only_generated, destination)
    }

    /// For the tree at `root`, whose config `checkout` holds.
    pub fn setup_of(
        &self,
        root: &Path,
        checkout: Checkout,
        profiles: Vec<ProfileRecord>,
        only_generated: Option<&Request>,
        destination: Destination,
    ) -> Result<Setup> {
        let isolation = self.isolation.request(&checkout)?;
        let Checkout { repo, config } = checkout;
        repo.head()?;
        let chosen = self.typed_command().or(config.test);
        let detected = chosen.is_none();
        let (command, folder) = match chosen {
            Some(command) => (command, PathBuf::new()),
            None => detect(root, only_generated)?,
        };
        let format = match &self.format {
            Some(name) => Format::named(name, config.junit.as_deref(), config.patterns)?,
            None => config.format,
        };
        let memory = self.memory.or(config.memory);
        let conditions = Conditions {
            profiles,
            timeout: self.timeout.or(config.timeout),
            memory: memory.unwrap_or_else(|| process::default_memory(self.jobs.unwrap_or(1))),
            repeats: config.repeats,
            shuffle: false,
        };
        let suite = Suite {
            command,
            folder,
            build: config.build,
            format,
            conditions,
            roster: Default::default(),
            echo: None,
        };
        suite.check()?;
        process::catch_interrupts()?;
        Ok(Setup {
            destination,
            repo,
            suite,
            detected,
            junit: config.junit,
            flaky: config.flaky,
            seed: self.seed,
            jobs: self.jobs,
            isolation,
            always_private: self.isolation.is_given(),
            memory,
            // Shards are expected to overlap, so in one checkout they wait for the lock instead of
            // failing.
            wait: self.tree.lock.wait || self.shard.is_some(),
            allow_dirty: self.tree.allow_dirty,
            shard: self.shard,
            resume: match &self.resume {
                None => None,
                Some(None) => Some(Resume::Latest),
                Some(Some(typed)) => Some(Resume::From(archives::locate(Some(typed))?)),
            },
        })
    }

    pub fn typed_command(&self) -> Option<TestCommand> {
        (!self.command.is_empty()).then(|| TestCommand::Argv(self.command.clone()))
    }

    pub fn print_forecast(&self, forecast: &Forecast) -> Result<Status> {
        forecast::print(forecast, self.jobs.unwrap_or(1), self.json)
    }
}

/// The command, and the folder in which it runs.
fn detect(root: &Path, only_generated: Option<&Request>) -> Result<(TestCommand, PathBuf)> {
    let (detected, folder) = if let Some(request) = only_generated {
        let first = locate::projects(request.languages, root, &request.options)?.remove(0);
        (first.own_command()?.clone(), first.folder)
    } else {
        let detected = detect_test_command(root).with_context(|| {
            format!(
                "found no test command for this project. Give one after `--`, or set `test` in {}",
                config::FILE_NAME
            )
        })?;
        (detected, PathBuf::new())
    };
    let from = folder.join(detected.from);
    output::say(format_args!("test command: {} (from {})", detected.command, from.display()));
    Ok((detected.command, folder))
}
