//! What truekill asks of a runner's process, and what it answers. `runtime/channel.cjs` and
//! `runtime/session.cjs` are the other end.

use serde::{Deserialize, Serialize};

/// How much of a test's environment is new.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Freshness {
    /// Nothing is new: the file is loaded, and tests have run.
    Warm,
    /// The test file and the project's modules are newly loaded.
    Modules,
    #[default]
    Process,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestFile {
    pub path: String,
    pub project: String,
    /// Files of one kind can share a process.
    pub kind: String,
}

#[derive(Clone, Copy, Serialize)]
pub struct Choice<'a> {
    pub index: usize,
    pub name: &'a str,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request<'a> {
    /// The file to run. `None` asks for a list of the test files.
    pub file: Option<TestFile>,
    pub freshness: Freshness,
    pub may_reload: bool,
    pub only: Option<Choice<'a>>,
    pub with_earlier: bool,
    pub except: Vec<Choice<'a>>,
    pub count: usize,
    pub bail: bool,
    /// The tests' lines are wanted, which slows their loading.
    pub locates: bool,
    pub counts_load: bool,
    /// `mutant` and `condition` are each -1 for none.
    pub mutant: i64,
    pub condition: i64,
    pub records: bool,
    pub loops: u64,
    pub looping_micros: u64,
    pub seed: String,
    pub tmpdir: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    Files(Vec<TestFile>),
    /// Holds the reason why the runner's tests cannot be served.
    Unsupported(String),
    /// The request cannot be served by what is loaded. One that can gets only `Ran`.
    Loading,
    /// The file is loaded, and its tests begin.
    Running(Freshness),
    Ran(Box<Report>),
    /// The request needs another process.
    Retired,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub freshness: Freshness,
    /// How many tests the file has, whether or not they ran.
    pub count: usize,
    /// The tests that passed or failed.
    pub tests: Vec<TestResult>,
    /// What failed outside any test.
    pub errors: Vec<String>,
    pub reached: Vec<u32>,
    pub outcomes: Vec<(u32, (u64, u64, u32))>,
    /// Whether the mutant that was on has been reached.
    pub was_hit: bool,
    pub looped: bool,
    pub loops: u64,
    pub micros: u64,
    pub cpu_micros: u64,
}

#[derive(Clone, Default, Deserialize)]
pub struct TestResult {
    pub index: usize,
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub failure: Option<String>,
}
