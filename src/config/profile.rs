//! A set of conditions to measure under: a config's profile, or a probe's variant.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::Load;
use super::toml_file::in_file_order;
use super::value::{Checked, Count, Environment, Words};
use crate::archive::event::ProfileRecord;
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
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub load: Load,
    pub cpus: Option<u32>,
}

impl Profile {
    /// As it runs on this machine, and as the archive records it.
    pub fn record(&self) -> ProfileRecord {
        let cpus = self.cpus.map(|cpus| cpus.min(cores()));
        let mut record = ProfileRecord {
            name: self.name.clone(),
            args: self.args.clone(),
            env: self.env.clone(),
            cpus,
            cpus_asked: self.cpus.filter(|_| self.cpus != cpus),
            ..ProfileRecord::default()
        };
        self.load.apply(&mut record);
        record
    }
}

/// In the file's order. With no tables there is one, `default`.
pub(super) fn profiles(tables: BTreeMap<Spanned<String>, ProfileTable>) -> Vec<Profile> {
    let mut tables = in_file_order(tables);
    if tables.is_empty() {
        tables.push(("default".into(), ProfileTable::default()));
    }
    let profile = |(name, table): (String, ProfileTable)| Profile {
        name,
        args: table.args.0.0,
        env: table.env.0.0,
        load: table.load.0,
        cpus: table.cpus.map(|Checked(Count(cpus))| cpus),
    };
    tables.into_iter().map(profile).collect()
}
