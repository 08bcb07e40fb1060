//! The results that a runner reported, and how they combine with its exit status into an outcome.

use super::cases::Cases;
use crate::model::{Exit, PassOutcome, SuiteResult};

#[derive(Default)]
pub struct RunnerReport {
    pub cases: Cases,
    /// Tests run, without skipped ones. `None` when the output cannot tell.
    pub tests: Option<u64>,
    pub skipped: Option<u64>,
    /// Set where `cases` is known to be whole although it is not as long as `tests`.
    pub names_all: bool,
    /// The runner says that something failed, which need not be a test.
    pub red: bool,
    /// What shows that the run did not reach its end.
    pub cut_short: Option<String>,
    /// The line that says that something did not compile.
    pub build_error: Option<String>,
    /// The line that says that something did not load, with no sign that it did not compile.
    pub load_error: Option<String>,
    /// What failed, if it was not a test.
    pub remark: Option<String>,
    /// A build cache replayed old results, so the tests did not run.
    pub replayed: bool,
    /// The runner kept the output of passing tests to itself.
    pub hid_output: bool,
}

impl RunnerReport {
    pub fn counted(cases: Cases, tests: u64, skipped: u64) -> Self {
        Self { cases, tests: Some(tests), skipped: Some(skipped), ..Self::default() }
    }

    pub fn unfinished(cases: Cases) -> Self {
        let why = "the output ends before the runner's summary";
        Self { cases, cut_short: Some(why.into()), ..Self::default() }
    }

    pub fn unreadable(why: String) -> Self {
        Self { cut_short: Some(why), ..Self::default() }
    }

    pub fn is_finished(&self) -> bool {
        self.cut_short.is_none() && self.build_error.is_none() && self.load_error.is_none()
    }

    /// Whether `cases` lists every test that ran.
    pub fn is_whole(&self) -> bool {
        let long_enough = self.tests.is_some_and(|tests| self.cases.len() >= tests);
        (self.names_all || long_enough) && !self.cases.overflowed
    }

    /// The report of two runs that one command made.
    pub fn and(mut self, other: Self) -> Self {
        self.names_all = self.is_whole() && other.is_whole();
        self.tests = self.tests.zip(other.tests).map(|(a, b)| a + b);
        self.skipped = self.skipped.zip(other.skipped).map(|(a, b)| a + b);
        self.cases.append(other.cases);
        self.red |= other.red;
        self.replayed |= other.replayed;
        self.cut_short = self.cut_short.or(other.cut_short);
        self.build_error = self.build_error.or(other.build_error);
        self.load_error = self.load_error.or(other.load_error);
        self.remark = self.remark.or(other.remark);
        self.hid_output |= other.hid_output;
        self
    }

    pub fn add_to(self, all: &mut Option<Self>) {
        *all = all.take().into_iter().chain([self]).reduce(Self::and);
    }

    /// The outcome, and why it measured nothing or less than everything.
    pub fn outcome(mut self, exit: Exit) -> (PassOutcome, Option<String>) {
        self.build_error = self.build_error.or(self.load_error.take());
        if self.build_error.is_some() {
            return (PassOutcome::BuildFailed, self.build_error);
        }
        let failed = self.red || !self.cases.failed.is_empty();
        let finished = self.cut_short.is_none();
        // Several runners exit non-zero when they select nothing, so the status is ignored.
        if finished && self.tests == Some(0) && !failed {
            return (PassOutcome::NoTestsRan, None);
        }
        // In a run that was cut short, an unnamed test must not be presumed to have passed.
        let passes_named = self.is_whole() || !finished;
        if !passes_named {
            self.cases.passed.clear();
        }
        self.cases.number_twins();
        let result = SuiteResult {
            tests: self.tests.filter(|_| finished),
            skipped: self.skipped.filter(|_| finished),
            failed: self.cases.failed,
            passed: self.cases.passed,
            passes_named,
            red: failed || !exit.success(),
            retries: self.cases.retries,
        };
        let outcome = if finished { PassOutcome::Completed } else { PassOutcome::Incomplete };
        (outcome(result), self.cut_short.or(self.remark))
    }
}
