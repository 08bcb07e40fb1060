//! Makes one pass out of the results of many processes.

use std::time::Duration;

use super::{Ending, Ran};
use crate::execute::log::Log;
use crate::execute::{Conditions, Pass};
use crate::model::{Exit, Failure, PassOutcome, SuiteResult, TestId};

pub struct PassBuilder<'a> {
    conditions: &'a Conditions,
    runner: &'static str,
    result: SuiteResult,
    /// Set by a limit that was met before any test had failed.
    limit: Option<(PassOutcome, Option<String>)>,
    cut_short: bool,
    exit: Exit,
    elapsed: Duration,
    /// The sum of each process's share of a core times its duration.
    cpu_shares: Option<f64>,
    repeats: Vec<u64>,
    log: Log,
}

impl<'a> PassBuilder<'a> {
    pub fn new(conditions: &'a Conditions, runner: &'static str, skipped: u64) -> Self {
        Self {
            conditions,
            runner,
            result: SuiteResult {
                passes_named: true,
                skipped: Some(skipped),
                ..SuiteResult::default()
            },
            limit: None,
            cut_short: false,
            exit: Exit::Code(0),
            elapsed: Duration::ZERO,
            cpu_shares: None,
            repeats: vec![0; conditions.repeats.len()],
            log: Log::default(),
        }
    }

    /// Adds the result of a process that ran one test. Says whether the pass can go on.
    pub fn add(&mut self, test: &TestId, ran: Ran) -> bool {
        self.account(&ran);
        let running = (!test.is_suite()).then(|| test.clone());
        let first = self.result.failed.is_empty();
        let mut fail = |message| self.result.failed.push(Failure { test: test.clone(), message });
        match ran.ending {
            Ending::Passed => self.result.passed.push(test.clone()),
            Ending::CutShort => self.cut_short = true,
            Ending::Hung(why) if first => {
                let outcome = PassOutcome::TimedOut { after: ran.cost.elapsed, running };
                self.limit = Some((outcome, Some(why)));
            }
            Ending::OutOfMemory if first => {
                let limit = self.conditions.memory;
                self.limit = Some((PassOutcome::OutOfMemory { limit, running }, None));
            }
            Ending::Hung(why) => fail(Some(why)),
            Ending::OutOfMemory => fail(Some("ran out of memory".into())),
            Ending::Failed(message) => fail(message),
        }
        self.limit.is_none()
    }

    /// Takes a test that has passed among the others of its binary.
    pub fn credit(&mut self, test: &TestId) {
        self.result.passed.push(test.clone());
    }

    /// Adds the result of a process that ran several tests, with what its output said of them.
    pub fn add_several(&mut self, tests: SuiteResult, finished: bool, ran: &Ran) {
        self.account(ran);
        self.result.red |= tests.red;
        self.result.failed.extend(tests.failed);
        self.result.passed.extend(tests.passed);
        self.cut_short |= !finished;
    }

    fn account(&mut self, ran: &Ran) {
        self.elapsed += ran.cost.elapsed;
        if let Some(share) = ran.cpu_share {
            *self.cpu_shares.get_or_insert_default() += share * ran.cost.elapsed.as_secs_f64();
        }
        self.repeats.iter_mut().zip(&ran.repeats).for_each(|(sum, count)| *sum += count);
        if ran.ending != Ending::Passed {
            self.log.push(&ran.output);
            if self.exit.success() {
                // A test may fail by exiting 0, but its pass must not have that status.
                let quiet = ran.exit.success() && ran.ending != Ending::CutShort;
                self.exit = if quiet { Exit::Code(101) } else { ran.exit };
            }
        }
    }

    pub fn finish(self) -> Pass {
        let mut result = self.result;
        let named = result.passed.iter().chain(result.failed.iter().map(|failure| &failure.test));
        let (together, tests): (Vec<_>, Vec<_>) = named.partition(|test| test.is_together());
        let tests = tests.len().max(together.len());
        result.tests = Some(tests as u64);
        result.red |= !result.failed.is_empty();
        let (outcome, detail) = match self.limit {
            Some(limit) => limit,
            None if self.cut_short => (PassOutcome::Incomplete(result), None),
            None if tests == 0 && !result.red => (PassOutcome::NoTestsRan, None),
            None => (PassOutcome::Completed(result), None),
        };
        let labels = self.conditions.repeats.iter().map(|(label, _)| label.clone());
        Pass {
            exit: Some(self.exit),
            elapsed: self.elapsed,
            repeats: labels.zip(self.repeats.into_iter().map(Some)).collect(),
            runner: Some(self.runner),
            cpu_share: self.cpu_shares.map(|sum| sum / self.elapsed.as_secs_f64()),
            detail,
            log: self.log.into_bytes(),
            ..Pass::bare(outcome)
        }
    }
}
