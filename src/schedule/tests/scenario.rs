//! Scores mutants with passes whose results are listed beforehand.

use std::time::Duration;

use super::suite::{Moment, Run, Suite};
use crate::model::{PassOutcome, Subject, SuiteResult};

/// What the suite does in one pass. Tests are known by their numbers, and those that a variant does
/// not mention pass. A narrowed pass shows this for the tests that it selects.
#[derive(Clone, Copy, Debug)]
pub enum Pass {
    Green,
    Fails(&'static [usize]),
    Skips(usize),
    FailsAndSkips(usize, usize),
    /// The process dies before this test starts.
    CrashesBefore(usize),
    /// This test fails, and then the process dies.
    CrashesIn(usize),
    HangsIn(usize),
    /// It hangs, and the runner does not say where.
    Hangs,
    /// No test fails, but the exit status is red.
    ExitsRed,
    /// It exits 0 before the end of the suite.
    ExitsEarly,
    BuildFails,
    RunsNoTests,
    /// The tree changed during the pass.
    Void,
}

impl Suite {
    /// Scores every mutant. Its passes go as `with` lists them, and the controls as `without` does.
    /// The last of each list repeats for ever.
    pub fn play(&self, with: &[Pass], without: &[Pass]) -> Run {
        self.play_with_canary(with, without, Pass::BuildFails)
    }

    pub fn play_with_canary(&self, with: &[Pass], without: &[Pass], canary: Pass) -> Run {
        self.drive(1, |moment| {
            assert!(moment.clock < 1000, "it does not end");
            let nth = |list: &[Pass]| list[moment.nth.min(list.len() - 1)];
            let pass = match moment.request.subject {
                Subject::Control => nth(without),
                Subject::Mutant(_) => nth(with),
                Subject::Canary(_) => canary,
            };
            self.outcome(moment, pass)
        })
    }

    fn outcome(&self, moment: Moment, pass: Pass) -> PassOutcome {
        let red = |result| SuiteResult { red: true, ..result };
        let hang = |running| PassOutcome::TimedOut { after: Duration::ZERO, running };
        let result = self.run_tests(moment, |test| match pass {
            Pass::Fails(tests) => Some(tests.contains(&test)),
            Pass::Skips(skipped) => (test != skipped).then_some(false),
            Pass::FailsAndSkips(failed, skipped) => (test != skipped).then_some(test == failed),
            Pass::CrashesBefore(first) => (test < first).then_some(false),
            Pass::CrashesIn(last) => (test <= last).then_some(test == last),
            _ => Some(false),
        });
        match pass {
            Pass::CrashesBefore(_) | Pass::CrashesIn(_) => PassOutcome::Incomplete(red(result)),
            Pass::HangsIn(test) => hang(Some(self.tests[test].clone())),
            Pass::Hangs => hang(None),
            Pass::ExitsRed => PassOutcome::Completed(red(result)),
            Pass::ExitsEarly => PassOutcome::Incomplete(SuiteResult::default()),
            Pass::BuildFails => PassOutcome::BuildFailed,
            Pass::Void => PassOutcome::Void { reason: "HEAD moved".into() },
            Pass::RunsNoTests => PassOutcome::NoTestsRan,
            _ if result.tests.is_none() => PassOutcome::NoTestsRan,
            _ => PassOutcome::Completed(result),
        }
    }
}
