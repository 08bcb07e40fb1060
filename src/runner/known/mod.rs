//! The runners that truekill knows, one file each, and what each must provide.

mod ava;
mod bazel;
mod cargo;
mod ctest;
mod exunit;
mod go;
mod gradle;
mod jest;
mod maven;
mod mocha;
mod nextest;
mod node;
mod prove;
mod pytest;
mod rspec;
mod tap;
mod unittest;
mod vitest;

use std::fmt;

use super::command::{Abilities, Call, Extras};
use super::parser::{Ending, ParseState, Parser};
use crate::model::TestId;

pub use cargo::CARGO;
pub use go::{GO, is_project as is_go_project, output as go_output};
pub use tap::TAP;
pub use vitest::full_name as vitest_name;

/// If the output could be from several runners, the first in this list wins.
pub static RUNNERS: [&Runner; 18] = [
    &bazel::BAZEL,
    &nextest::NEXTEST,
    &CARGO,
    &pytest::PYTEST,
    &unittest::UNITTEST,
    &GO,
    &vitest::VITEST,
    &jest::JEST,
    &exunit::EXUNIT,
    &rspec::RSPEC,
    &ctest::CTEST,
    &node::NODE,
    &prove::PROVE,
    &TAP,
    &mocha::MOCHA,
    &ava::AVA,
    &gradle::GRADLE,
    &maven::MAVEN,
];

pub fn named(name: &str) -> Option<&'static Runner> {
    RUNNERS.iter().copied().find(|runner| runner.name == name || runner.aliases.contains(&name))
}

pub struct Runner {
    pub name: &'static str,
    pub(super) aliases: &'static [&'static str],
    pub(super) parser: fn() -> Box<dyn Parser>,
    /// Whether this program with these arguments is the runner.
    pub(super) invoked: fn(&str, &[&str]) -> bool,
    pub(super) abilities: fn(&Call) -> Abilities,
    /// Whether a filter for `Extras::only` is sure to run no test that the project excludes.
    pub(super) may_filter: fn(&Call, &Extras) -> bool,
    /// Adds what a pass asks for to the runner's arguments.
    pub(super) arrange: fn(&mut Call, &Extras),
    /// Sets environment variables, which work even when a wrapper hides the runner's arguments.
    pub(super) set_variables: fn(&mut Call),
    /// The runner prints nothing of its own until the code is compiled.
    pub(super) compiles: bool,
    /// The runner whose output may appear in the midst of this one's.
    pub(super) wraps: Option<&'static str>,
    /// A glob for its JUnit files, if its results are read from those.
    pub(super) reports: Option<&'static str>,
}

impl Runner {
    /// What most runners have in common.
    const USUAL: Self = Self {
        name: "",
        aliases: &[],
        parser: parser::<tap::Output>,
        invoked: |_, _| false,
        abilities: |_| NARROWS,
        may_filter: |_, _| true,
        arrange: |call, extras| call.push(extras.args),
        set_variables: |_| {},
        compiles: false,
        wraps: None,
        reports: None,
    };

    /// The runners whose output may come under this one's name.
    pub(super) fn family(&'static self) -> Vec<&'static Self> {
        if self.name == TAP.name { vec![&prove::PROVE, self] } else { vec![self] }
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

const NARROWS: Abilities = Abilities {
    args: true,
    narrow: true,
    shuffle: false,
    order: false,
    declared: false,
    reverse: false,
    repeat: false,
    sweep: false,
    date: false,
    random: false,
    any_locale: false,
};
const SHUFFLES: Abilities = Abilities { shuffle: true, ..NARROWS };

/// The abilities of a JavaScript runner to which our reporter adds a setup file.
fn with_setup_file(call: &Call) -> Abilities {
    let has_it = call.reads_events && !call.has(&["--"]);
    Abilities { date: has_it, random: has_it, any_locale: true, ..SHUFFLES }
}

fn parser<P: Parser + Default + 'static>() -> Box<dyn Parser> {
    Box::<P>::default()
}

/// The names of `tests`, each once and in order.
fn names(tests: &[TestId]) -> Vec<&str> {
    let mut met = std::collections::HashSet::new();
    tests.iter().map(|test| &*test.name).filter(|name| met.insert(*name)).collect()
}

/// The seed of a pass, within the range that every runner accepts.
fn seed(extras: &Extras) -> Option<u64> {
    extras.seed.map(|seed| seed % (1 << 31))
}

/// The text of a file of the project. Empty if it cannot be read.
fn project_file(extras: &Extras, path: &str) -> String {
    std::fs::read_to_string(extras.root.join(path)).unwrap_or_default()
}

/// Whether one of the files at the root whose names start with `names` holds one of `words`.
fn settings_mention(extras: &Extras, names: &[&str], words: &[&str]) -> bool {
    let files = std::fs::read_dir(extras.root).into_iter().flatten().flatten();
    let files = files.filter_map(|file| file.file_name().into_string().ok());
    let mut settings = files.filter(|file| names.iter().any(|name| file.starts_with(name)));
    settings.any(|file| {
        let text = project_file(extras, &file);
        words.iter().any(|word| text.contains(word))
    })
}

/// The method that a test of a JUnit report stands for, unless it has a display name.
fn java_method(test: &TestId) -> Option<&str> {
    let method = test.name.split(['(', '[', '{']).next()?;
    let is_identifier = method.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$');
    Some(method).filter(|method| is_identifier && !method.is_empty())
}

/// The files that hold `tests`, if each is known and there.
fn files<'a>(extras: &Extras, tests: &'a [TestId]) -> Option<std::collections::BTreeSet<&'a str>> {
    let files = tests.iter().map(|test| super::cases::group_of(&test.group));
    files.map(|file| extras.root.join(file).is_file().then_some(file)).collect()
}
