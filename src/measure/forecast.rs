//! What a run would do, for `--dry-run`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Setup, history};
use crate::archive::event::{Event, Kind};
use crate::config::Probe;

const SCHEMA: &str = "truekill/plan/1";

#[derive(Debug, Serialize, JsonSchema)]
pub struct Forecast {
    schema: &'static str,
    pub command: String,
    pub profiles: Vec<String>,
    /// The mutants that would be judged.
    pub mutants: Vec<String>,
    /// The fewest passes that it can take.
    pub passes: u64,
    /// The most. Null when the outcomes decide.
    pub most_passes: Option<u64>,
    /// The mean time of a whole pass in the latest archive of this command, if there is one.
    pub seconds_per_pass: Option<f64>,
}

impl Forecast {
    pub fn of_probe(probe: &Probe) -> Self {
        Self {
            schema: SCHEMA,
            command: probe.command.to_string(),
            profiles: probe.variants.iter().map(|variant| variant.name.clone()).collect(),
            mutants: Vec::new(),
            passes: probe.all_runs(),
            most_passes: Some(probe.all_runs()),
            seconds_per_pass: None,
        }
    }

    pub(super) fn new(setup: &Setup, mutants: Vec<String>, passes: u64, most: Option<u64>) -> Self {
        let command = setup.suite.command.to_string();
        let profiles = &setup.suite.conditions.profiles;
        Self {
            schema: SCHEMA,
            profiles: profiles.iter().map(|profile| profile.name.clone()).collect(),
            mutants,
            passes,
            most_passes: most,
            seconds_per_pass: seconds_per_pass(setup, &command),
            command,
        }
    }
}

fn seconds_per_pass(setup: &Setup, command: &str) -> Option<f64> {
    let of_command = |kind| {
        history::recent(setup, kind).find(|archive| archive.start().settings.command == command)
    };
    let archives = [Kind::Rate, Kind::Score].into_iter().filter_map(of_command);
    let (mut seconds, mut passes) = (0.0, 0.0);
    let latest = archives.max_by_key(|archive| archive.start().time)?;
    let read = latest.for_each(&mut |event| {
        if let Event::Pass(pass) = event
            && pass.only.is_none()
            && pass.outcome.red().is_some()
        {
            seconds += pass.seconds;
            passes += 1.0;
        }
        Ok(())
    });
    (read.is_ok() && passes > 0.0).then(|| seconds / passes)
}
