//! The small programs that run inside a runner: they send its events and select its tests.

use std::path::Path;
use std::{fs, io};

use serde::Serialize;
use serde_json::json;

use super::command::{Call, Extras};
use crate::model::{Condition, Order};

pub const PYTEST: &str = "truekill_pytest";
pub const JEST: &str = "jest.cjs";
pub const VITEST: &str = "vitest.mjs";
pub const VITEST_SETUP: &str = "vitest_setup.cjs";
pub const MOCHA: &str = "mocha.cjs";
pub const NODE: &str = "node.cjs";
pub const RSPEC: &str = "rspec.rb";
pub const EXUNIT: &str = "exunit.exs";
pub const EXUNIT_LOADER: &str = "exunit.script";
pub const LIBTEST: &str = "libtest.sh";
pub const GRADLE: &str = "init.gradle";

const FILES: [(&str, &str); 15] = [
    ("truekill_pytest.py", include_str!("truekill_pytest.py")),
    ("truekill_clock.py", include_str!("truekill_clock.py")),
    (LIBTEST, include_str!("libtest.sh")),
    ("conditions.cjs", include_str!("conditions.cjs")),
    ("jest_setup.cjs", include_str!("jest_setup.cjs")),
    (VITEST_SETUP, include_str!("vitest_setup.cjs")),
    ("channel.cjs", include_str!("channel.cjs")),
    (JEST, include_str!("jest.cjs")),
    (VITEST, include_str!("vitest.mjs")),
    (MOCHA, include_str!("mocha.cjs")),
    (NODE, include_str!("node.cjs")),
    (RSPEC, include_str!("rspec.rb")),
    (EXUNIT, include_str!("exunit.exs")),
    (EXUNIT_LOADER, include_str!("exunit.script")),
    (GRADLE, include_str!("init.gradle")),
];

/// Writes the plugins to a directory that the suite can read, for `Extras::plugins`.
pub fn write_plugins(directory: &Path) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    FILES.iter().try_for_each(|(name, text)| fs::write(directory.join(name), text))
}

pub fn path(extras: &Extras, plugin: &str) -> String {
    extras.plugins.join(plugin).to_string_lossy().into_owned()
}

/// What a plugin is to do besides reporting.
#[derive(Default, Serialize)]
pub struct PluginOptions<'a> {
    /// Regexes for the tests to run, in order.
    pub only: Option<Vec<String>>,
    /// The files that hold those tests, where that is known.
    pub files: Option<Vec<&'a str>>,
    pub shuffle: Option<u64>,
    /// See `Extras::sweep`.
    pub sweep: bool,
    /// No events are wanted.
    pub silent: bool,
    #[serde(flatten)]
    pub conditions: Conditions,
}

/// The conditions that are brought about from inside the runner.
#[derive(Default, Serialize)]
pub struct Conditions {
    /// For the language's default random generator.
    seed: Option<u64>,
    order: Option<Order>,
    repeat: Option<u32>,
    /// In seconds since 1970.
    date: Option<i64>,
}

impl Conditions {
    pub fn of(Extras { seed, conditions, .. }: &Extras) -> Self {
        Self {
            seed: *seed,
            order: conditions.order(),
            repeat: conditions.get(Condition::Repeat),
            date: conditions.get(Condition::Date).map(jiff::Timestamp::as_second),
        }
    }
}

impl PluginOptions<'_> {
    pub fn of_conditions(extras: &Extras) -> Self {
        Self { conditions: Conditions::of(extras), ..Self::default() }
    }

    pub fn give(self, call: &mut Call) {
        call.set_variable("TRUEKILL_PLUGIN", &json!(self).to_string());
    }
}
