//! The flags of `rehearse`, and the plan that they make together with the config.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;

use crate::cli::checkout::IsolationArgs;
use crate::config::value::{Checked, Count};
use crate::config::{Config, Load, parse_duration};
use crate::measure::random_seed;
use crate::process::cores;
use crate::rehearse::{Globs, Layout, Plan, select_rows};
use crate::runner::TestCommand;

const JOB: &str = "The job";
const DRILLS: &str = "The drills";

#[derive(Debug, clap::Args)]
pub struct PlanArgs {
    /// The job, run in a copy of the project. {workdir} stands for that copy
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,

    /// Runs after a kill [default: the job's command]
    #[arg(long, value_name = "COMMAND", value_parser = shell_line, help_heading = JOB)]
    resume_command: Option<TestCommand>,

    /// The directory to copy [default: the repository's root, or else the current directory]
    #[arg(long, value_name = "DIR", help_heading = JOB)]
    pub project: Option<PathBuf>,

    /// Leave this out of the copies (repeatable)
    #[arg(long, value_name = "GLOB", help_heading = JOB)]
    exclude: Vec<String>,

    /// The job's outputs, one file an item [default: outputs/**]
    #[arg(long, value_name = "GLOB", help_heading = JOB)]
    outputs: Option<String>,

    /// How many outputs a whole run makes [default: counted in one undisturbed run]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = JOB)]
    expect_outputs: Option<u32>,

    /// The job's checkpoint [default: checkpoint.json]
    #[arg(long, value_name = "FILE", help_heading = JOB)]
    checkpoint: Option<String>,

    /// The job's lock [default: worker.lock]
    #[arg(long, value_name = "FILE", help_heading = JOB)]
    lock: Option<String>,

    /// The file that says the job succeeded [default: DONE]
    #[arg(long, value_name = "FILE", help_heading = JOB)]
    marker: Option<String>,

    /// The job's log [default: run.log]
    #[arg(long, value_name = "FILE", help_heading = JOB)]
    log: Option<String>,

    /// Run only this phase or drill, by name or number (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = DRILLS)]
    drill: Vec<String>,

    /// Repeat each drill, with seeded kill points, and report its pass rate [default: 1]
    #[arg(short = 'n', long, value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..), help_heading = DRILLS)]
    trials: Option<u32>,

    /// The seed of the kill points [default: random]
    #[arg(long, value_name = "N", help_heading = DRILLS)]
    seed: Option<u64>,

    /// Kill at this time [default: once the first outputs exist]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = DRILLS)]
    kill_after: Option<Duration>,

    /// How long a run may go without a further output [default: 10m; for a resume, 20 times the
    /// killed run and at least 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = DRILLS)]
    timeout: Option<Duration>,

    /// Busy loops beside each run: a number, or so many per core, such as 1x
    #[arg(long, value_name = "LOAD", help_heading = DRILLS)]
    load: Option<Load>,

    /// Drills to run at once [default: 1]
    #[arg(short, long, value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..), help_heading = DRILLS)]
    jobs: Option<u32>,

    /// A path outside the copy that must not change (repeatable)
    #[arg(long, value_name = "PATH", help_heading = DRILLS)]
    watch: Vec<PathBuf>,

    /// Drill 07: your monitor, which prints or writes "healthy"
    #[arg(long, value_name = "COMMAND", value_parser = shell_line, help_heading = DRILLS)]
    monitor: Option<TestCommand>,

    /// Drill 07: your probe, which exits 0 only while the monitor lives
    #[arg(long, value_name = "COMMAND", value_parser = shell_line, help_heading = DRILLS)]
    monitor_probe: Option<TestCommand>,

    /// Drill 07: how long the probe may take to notice [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = DRILLS)]
    monitor_grace: Option<Duration>,

    /// Drill 09: what the job may write beside its outputs and its state (repeatable)
    #[arg(long, value_name = "GLOB", help_heading = DRILLS)]
    allow: Vec<String>,

    /// Drill 10: your gate, which gets a write as JSON on stdin and must deny it
    #[arg(long, value_name = "COMMAND", value_parser = shell_line, help_heading = DRILLS)]
    gate: Option<TestCommand>,

    /// A name for this rehearsal in reports
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,

    #[command(flatten)]
    isolation: IsolationArgs,
}

fn shell_line(line: &str) -> Result<TestCommand> {
    ensure!(!line.trim().is_empty(), "the command is empty");
    Ok(TestCommand::Shell(line.to_owned()))
}

fn either<T>(flag: Option<T>, key: Option<Checked<T>>) -> Option<T> {
    flag.or(key.map(|Checked(value)| value))
}

fn count(flag: Option<u32>, key: Option<Checked<Count>>) -> Option<u32> {
    flag.or(key.map(|Checked(Count(count))| count))
}

impl PlanArgs {
    /// `home` is the config's folder. Flags that list paths add to the config, and other flags
    /// override it.
    pub fn into_plan(self, config: Config, home: &Path) -> Result<Plan> {
        let isolation = self.isolation.request_in(&config, &home.canonicalize()?)?;
        let table = config.rehearse;
        let typed = match self.command.as_slice() {
            [] => None,
            // The whole command in one pair of quotes.
            [line] if line.contains(' ') && !Path::new(line).exists() => Some(shell_line(line)?),
            _ => Some(TestCommand::Argv(self.command)),
        };
        let command = either(typed, table.command).context(
            "there is no job to rehearse.\n  Give its command after `--`, or as `command` under \
             [rehearse] in truekill.toml.",
        )?;
        let project = self.project.unwrap_or_else(|| home.join(table.project.unwrap_or_default()));
        let project =
            project.canonicalize().ok().filter(|found| found.is_dir()).with_context(|| {
                format!("the project {} is not a directory; see --project", project.display())
            })?;
        let name = |flag: Option<String>, key, usual: &str| flag.or(key).unwrap_or(usual.into());
        let state = [
            name(self.checkpoint, table.checkpoint, "checkpoint.json"),
            name(self.lock, table.lock, "worker.lock"),
            name(self.marker, table.marker, "DONE"),
            name(self.log, table.log, "run.log"),
        ];
        let outputs = name(self.outputs, table.outputs, "outputs/**");
        let watch = table.watch.0.iter().map(|path| from_config(home, path)).chain(self.watch);
        Ok(Plan {
            label: self.label.or(table.label),
            command,
            resume_command: either(self.resume_command, table.resume_command),
            project,
            isolation,
            exclude: Globs::new("--exclude", &[self.exclude, table.exclude.0].concat())?,
            layout: Layout::new(&outputs, state.each_ref().map(String::as_str))?,
            expect_outputs: count(self.expect_outputs, table.expect_outputs).map(|n| n as usize),
            kill_after: either(self.kill_after, table.kill_after),
            timeout: either(self.timeout, table.timeout),
            rows: select_rows(if self.drill.is_empty() { &table.drills.0 } else { &self.drill })?,
            watch: watch.map(|path| watched(&path)).collect::<Result<_>>()?,
            allow: Globs::new("--allow", &[self.allow, table.allow.0].concat())?,
            monitor: either(self.monitor, table.monitor),
            monitor_probe: either(self.monitor_probe, table.monitor_probe),
            monitor_grace: either(self.monitor_grace, table.monitor_grace)
                .unwrap_or(Duration::from_secs(10)),
            gate: either(self.gate, table.gate),
            trials: count(self.trials, table.trials).unwrap_or(1),
            seed: self.seed.unwrap_or_else(random_seed),
            load: self.load.unwrap_or(table.load.0).loops(cores()),
            jobs: count(self.jobs, table.jobs).unwrap_or(1),
        })
    }
}

/// Resolves a path from the config. No shell has seen it, so `~` is expanded here.
fn from_config(home: &Path, path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(users_home)) => users_home.join(rest),
        _ => home.join(path),
    }
}

fn watched(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| {
        format!(
            "cannot watch {}. To see that a file does not appear, --watch the directory that \
             would hold it",
            path.display()
        )
    })
}
