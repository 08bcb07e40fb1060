//! A set of conditions to measure under: a config's profile, or a probe's variant.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::Load;
use super::toml_file::in_file_order;
use super::value::{Checked, ConditionValue, Count, Environment, Words};
use crate::archive::event::ProfileRecord;
use crate::model::{Condition, ConditionSet};
use crate::process::cores;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table such as [profile.NAME]")]
pub(super) struct ProfileTable {
    /// Arguments added to the command.
    args: Checked<Words>,
    /// Variables set for the command.
    env: Checked<Environment>,
    /// Busy loops: a number, or so many per core, such as "1x".
    load: Checked<Load>,
    /// Confines the command and the load to this many cores.
    cpus: Option<Checked<Count>>,
    /// Pauses the suite, a process or a thread at random, each time for up to this long.
    pause: Value<{ Condition::Pause as usize }>,
    /// The order of the tests: "declared", "reversed" or "shuffled".
    order: Value<{ Condition::Order as usize }>,
    /// Runs each test this many times in one process.
    repeat: Value<{ Condition::Repeat as usize }>,
    /// A time zone such as "Asia/Kathmandu", or "varied".
    timezone: Value<{ Condition::Timezone as usize }>,
    /// A locale such as "tr_TR.UTF-8", or "varied".
    locale: Value<{ Condition::Locale as usize }>,
    /// The time at which the suite's clock starts, or "varied".
    date: Value<{ Condition::Date as usize }>,
    /// Gives every pass exactly this seed.
    seed: Value<{ Condition::Seed as usize }>,
}

type Value<const CONDITION: usize> = Option<Checked<ConditionValue<CONDITION>>>;

impl ProfileTable {
    fn conditions(&self) -> ConditionSet {
        fn entry<const CONDITION: usize>(value: &Value<CONDITION>) -> Option<(Condition, &str)> {
            value.as_ref().map(|value| (Condition::ALL[CONDITION], value.0.0.as_str()))
        }
        let Self { pause, order, repeat, timezone, locale, date, seed, .. } = self;
        let run = [entry(pause), entry(order), entry(repeat), entry(seed)];
        run.into_iter().chain([entry(timezone), entry(locale), entry(date)]).flatten().collect()
    }
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub load: Load,
    pub cpus: Option<u32>,
    pub conditions: ConditionSet,
}

impl Profile {
    /// The profile as it runs on this machine, and as the archive records it.
    pub fn record(&self) -> ProfileRecord {
        let cpus = self.cpus.map(|cpus| cpus.min(cores()));
        let mut record = ProfileRecord {
            name: self.name.clone(),
            args: self.args.clone(),
            env: self.env.clone(),
            cpus,
            conditions: self.conditions.clone(),
            cpus_asked: self.cpus.filter(|_| self.cpus != cpus),
            ..ProfileRecord::default()
        };
        self.load.apply(&mut record);
        record
    }
}

/// The profiles in the file's order. With no tables, there is one profile, `default`.
pub(super) fn profiles(tables: BTreeMap<Spanned<String>, ProfileTable>) -> Vec<Profile> {
    let mut tables = in_file_order(tables);
    if tables.is_empty() {
        tables.push(("default".into(), ProfileTable::default()));
    }
    let profile = |(name, table): (String, ProfileTable)| Profile {
        name,
        conditions: table.conditions(),
        args: table.args.0.0,
        env: table.env.0.0,
        load: table.load.0,
        cpus: table.cpus.map(|Checked(Count(cpus))| cpus),
    };
    tables.into_iter().map(profile).collect()
}
