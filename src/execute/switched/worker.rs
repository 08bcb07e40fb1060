//! What a language gives the engine once it has instrumented a project: its tests, what became of
//! each mutant, and a worker for each job.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Cost, JobLock, LimitKind, Limits, Outcomes};
use crate::model::{Exit, TestId};
use crate::workspace::{Reset, Workspace};

pub struct Instrumented {
    /// By a mutant's id in the plan.
    pub fates: Vec<Fate>,
    pub groups: Vec<TestGroup>,
    pub workers: Vec<Box<dyn Worker>>,
    /// The test command runs a group's tests in one process.
    pub runs_groups_together: bool,
    /// How many times as long instrumented code may take as the plain build's.
    pub slowdown: u64,
    /// The runner's name in the archive.
    pub runner: &'static str,
    pub warnings: Vec<String>,
}

/// What instrumenting made of a mutant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    Switched,
    /// The mutant leaves the program as it was, so the shared build is its build too.
    Unchanged,
    /// Needs a separate build. Holds the mutant to build: itself, or one that makes the same
    /// program.
    OwnBuild(usize),
    /// It is judged as a plain patch, by the test command.
    Patch,
    Unviable(String),
    NotBuilt,
}

impl Fate {
    pub fn own_build(&self) -> Option<usize> {
        if let Self::OwnBuild(mutant) = self { Some(*mutant) } else { None }
    }
}

/// Tests that one process can run, such as those of one binary.
pub struct TestGroup {
    pub tests: Vec<TestId>,
    /// Building this group for one mutant costs more than building the others, so it comes last.
    pub is_slow_to_build: bool,
}

/// One job's means of running tests. Each run is a process of its own.
pub trait Worker: Send {
    fn workspace(&mut self) -> &mut Workspace;

    fn run(&mut self, run: &TestRun) -> Result<Ran>;

    /// Whether the worker takes `Tests::Series` in place of `Tests::AllBut`. Its tests are then run
    /// alone only to confirm a failure, which suits a language whose processes are slow to start.
    fn runs_series(&self) -> bool {
        false
    }

    /// Runs a series on the code as it was written, to tell whether instrumenting breaks a test.
    fn run_uninstrumented(&mut self, _run: &TestRun) -> Result<Option<Ran>> {
        Ok(None)
    }

    /// A worker that keeps processes in its workspace must end them before a view is mounted anew.
    fn reset(&mut self, reset: Reset) -> Result<()> {
        self.workspace().reset_as(reset, &mut || {})
    }

    /// Why the runs since the last check may have had no mutant on.
    fn check(&mut self) -> Result<Option<String>> {
        self.workspace().check(true)
    }

    /// Whether `InstrumentRequest::takes_shortcuts` bears on how this group is built.
    fn may_be_shortcut(&self, _group: usize) -> bool {
        false
    }

    /// Where a test is written: its file, from the root, and its line.
    fn locate(&self, _group: usize, _test: usize) -> Option<(PathBuf, Option<u32>)> {
        None
    }

    /// Called before each run of a mutant whose fate is `OwnBuild`. A build that other jobs' tests
    /// could notice takes the `job_lock`.
    fn build(
        &mut self,
        _mutant: usize,
        _group: usize,
        _limit_kind: LimitKind,
        _job_lock: &JobLock,
    ) -> Result<Built> {
        Ok(Built::Ready { runs_alone: false })
    }
}

pub enum Built {
    Ready {
        runs_alone: bool,
    },
    /// The mutant does not build. Holds the compiler's message.
    Rejected(String),
    /// There is nothing to run, and this counts as the test's ending.
    Ended(Ending),
}

#[derive(Clone, Copy)]
pub struct TestRun<'a> {
    pub group: usize,
    pub tests: Tests<'a>,
    pub switched: Switched,
    pub limits: Limits,
    pub profile: usize,
    pub seed: u64,
    /// The code must be loaded anew: the run is of a mutant that is `at_load`, or is its control.
    pub fresh: bool,
}

/// The tests to run, by their indices in the group.
#[derive(Clone, Copy)]
pub enum Tests<'a> {
    One(usize),
    AllBut(&'a [usize]),
    /// Tests in this order, each with its own limits. A failure stops the run, unless `Recording`.
    Series(&'a [(usize, Limits)]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switched {
    Off,
    /// No mutant is on, and reach is recorded.
    Recording,
    On(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Passed,
    Failed(Option<String>),
    /// The process exited 0 before the test's end.
    CutShort,
    /// The test hung. Holds a description of the limit that it hit.
    Hung(String),
    OutOfMemory,
}

pub struct Ran {
    pub ending: Ending,
    /// The limit on turns of loops ended the test.
    pub looped: bool,
    /// The test passed, and left something that a later test could find. The engine fills this in.
    pub left_files: bool,
    pub exit: Exit,
    pub cost: Cost,
    pub cpu_share: Option<f64>,
    pub output: Vec<u8>,
    /// How many lines match each of the repeats' patterns.
    pub repeats: Vec<u64>,
    pub reached: Reached,
    /// For a series: a result for each test that came to an end, in order. The series' own `ending`
    /// is that of the first test which did not pass.
    pub each: Vec<Ran>,
}

impl Ran {
    /// For a test whose ending is known with no process.
    pub fn unrun(ending: Ending) -> Self {
        let (cost, output, repeats, reached) = Default::default();
        Self {
            ending,
            looped: false,
            left_files: false,
            exit: Exit::Code(0),
            cost,
            cpu_share: None,
            output,
            repeats,
            reached,
            each: Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct Reached {
    /// The mutants reached. Only a run that is `Recording` has these, and `builds`.
    pub mutants: Vec<u32>,
    /// What conditions gave, each under the id of any mutant that has it as its `condition`.
    /// `Recording` reports all that ran, and `On` only the mutant's. A language may leave them out.
    pub outcomes: Vec<(u32, Outcomes)>,
    /// If the test ran the project's build tool: the folders whose sources the tool compiled,
    /// relative to the root. The tool may have found the rest built already.
    pub builds: Option<Vec<PathBuf>>,
    /// Of a series as a whole: the mutants that must be on before the code is loaded.
    pub at_load: Vec<u32>,
    /// Also of a series: mutants whose effect may outlast the test that reaches them, as in a
    /// cache.
    pub lasting: Vec<u32>,
}
