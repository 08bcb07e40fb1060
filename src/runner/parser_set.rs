//! Feeds one output to the parsers of several runners, and decides whose report counts.

use super::known::{RUNNERS, Runner};
use super::parser::{Ending, ParseState, Parser};
use super::report::RunnerReport;
use crate::model::{Stream, TestId};

struct Candidate {
    name: &'static str,
    wraps: Option<&'static str>,
    parser: Box<dyn Parser>,
}

/// While one runner is in mid-run, only its parser gets the lines. Anything that looks like another
/// runner is then the output of a test.
#[derive(Default)]
pub struct ParserSet {
    candidates: Vec<Candidate>,
    active: Option<usize>,
}

impl ParserSet {
    pub fn of(runners: &[&'static Runner]) -> Self {
        let candidate = |runner: &&'static Runner| Candidate {
            name: runner.name,
            wraps: runner.wraps,
            parser: (runner.parser)(),
        };
        Self { candidates: runners.iter().map(candidate).collect(), active: None }
    }

    pub fn of_all() -> Self {
        Self::of(&Vec::from_iter(RUNNERS.into_iter().filter(|runner| runner.reports.is_none())))
    }

    pub fn custom(name: &'static str, parser: Box<dyn Parser>) -> Self {
        Self { candidates: vec![Candidate { name, wraps: None, parser }], active: None }
    }

    pub fn line(&mut self, stream: Stream, line: &str) {
        let Some(active) = self.active else {
            self.active = self.candidates.iter_mut().position(|candidate| {
                candidate.parser.line(stream, line);
                candidate.parser.state() == ParseState::Running
            });
            return;
        };
        let name = self.candidates[active].name;
        let around = self.candidates.iter_mut().filter(|candidate| candidate.wraps == Some(name));
        around.for_each(|candidate| candidate.parser.line(stream, line));
        let parser = &mut self.candidates[active].parser;
        parser.line(stream, line);
        self.active = self.active.filter(|_| parser.state() == ParseState::Running);
    }

    pub fn recognised_nothing(&self) -> bool {
        self.candidates.iter().all(|candidate| candidate.parser.state() == ParseState::Unseen)
    }

    pub fn in_mid_run(&self) -> bool {
        self.active.is_some()
    }

    pub fn building(&self) -> bool {
        self.active.is_none() && self.candidates.iter().any(|candidate| candidate.parser.building())
    }

    pub fn quoting(&self) -> bool {
        self.active.is_some_and(|active| self.candidates[active].parser.quoting())
    }

    pub fn running(&self, unfinished_line: &str) -> Option<TestId> {
        let mut recognised = self
            .candidates
            .iter()
            .filter(|candidate| candidate.parser.state() != ParseState::Unseen);
        recognised.find_map(|candidate| candidate.parser.running(unfinished_line))
    }

    /// The name of the runner that ran the most tests, and the reports of all runners combined.
    pub fn finish(mut self, ending: Ending) -> Option<(&'static str, RunnerReport)> {
        let sure = |candidate: &Candidate| candidate.parser.state() >= ParseState::Running;
        let recognised = self.candidates.iter().filter(|candidate| sure(candidate));
        let relayed: Vec<&str> =
            recognised.filter_map(|candidate| candidate.parser.relayed()).collect();
        self.candidates.retain(|candidate| !relayed.contains(&candidate.name));
        if self.candidates.iter().any(sure) {
            self.candidates.retain(sure);
        } else {
            self.candidates.retain(|candidate| candidate.parser.state() == ParseState::Hinted);
            self.candidates.truncate(1);
        }
        let mut reports: Vec<_> = self
            .candidates
            .into_iter()
            .map(|candidate| (candidate.name, candidate.parser.finish(ending)))
            .collect();
        reports.sort_by_key(|(_, report)| std::cmp::Reverse(report.tests));
        reports.into_iter().reduce(|(name, all), (_, report)| (name, all.and(report)))
    }
}
