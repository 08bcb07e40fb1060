//! Lets several runners' parsers listen to one output, and decides whose report counts.

use super::known::{RUNNERS, Runner};
use super::parser::{Ending, Parser, Stage};
use super::report::Report;
use crate::model::{Stream, TestId};

struct Seat {
    name: &'static str,
    wraps: Option<&'static str>,
    parser: Box<dyn Parser>,
}

/// While one runner is in mid-run, whatever looks like another is the output of its tests.
#[derive(Default)]
pub struct Panel {
    seats: Vec<Seat>,
    speaker: Option<usize>,
}

impl Panel {
    pub fn of(runners: &[&'static Runner]) -> Self {
        let seat = |runner: &&'static Runner| Seat {
            name: runner.name,
            wraps: runner.wraps,
            parser: (runner.parser)(),
        };
        Self { seats: runners.iter().map(seat).collect(), speaker: None }
    }

    pub fn of_all() -> Self {
        Self::of(&Vec::from_iter(RUNNERS.into_iter().filter(|runner| runner.reports.is_none())))
    }

    pub fn custom(name: &'static str, parser: Box<dyn Parser>) -> Self {
        Self { seats: vec![Seat { name, wraps: None, parser }], speaker: None }
    }

    pub fn line(&mut self, stream: Stream, line: &str) {
        let Some(speaker) = self.speaker else {
            self.speaker = self.seats.iter_mut().position(|seat| {
                seat.parser.line(stream, line);
                seat.parser.stage() == Stage::Running
            });
            return;
        };
        let name = self.seats[speaker].name;
        let around = self.seats.iter_mut().filter(|seat| seat.wraps == Some(name));
        around.for_each(|seat| seat.parser.line(stream, line));
        let parser = &mut self.seats[speaker].parser;
        parser.line(stream, line);
        self.speaker = self.speaker.filter(|_| parser.stage() == Stage::Running);
    }

    pub fn is_silent(&self) -> bool {
        self.seats.iter().all(|seat| seat.parser.stage() == Stage::Unseen)
    }

    pub fn in_mid_run(&self) -> bool {
        self.speaker.is_some()
    }

    pub fn building(&self) -> bool {
        self.speaker.is_none() && self.seats.iter().any(|seat| seat.parser.building())
    }

    pub fn quoting(&self) -> bool {
        self.speaker.is_some_and(|speaker| self.seats[speaker].parser.quoting())
    }

    pub fn running(&self, unfinished_line: &str) -> Option<TestId> {
        let mut heard = self.seats.iter().filter(|seat| seat.parser.stage() != Stage::Unseen);
        heard.find_map(|seat| seat.parser.running(unfinished_line))
    }

    /// The runner that ran most tests, and all runners' reports together.
    pub fn finish(mut self, ending: Ending) -> Option<(&'static str, Report)> {
        let sure = |seat: &Seat| seat.parser.stage() >= Stage::Running;
        let heard = self.seats.iter().filter(|seat| sure(seat));
        let relayed: Vec<&str> = heard.filter_map(|seat| seat.parser.relayed()).collect();
        self.seats.retain(|seat| !relayed.contains(&seat.name));
        if self.seats.iter().any(sure) {
            self.seats.retain(sure);
        } else {
            self.seats.retain(|seat| seat.parser.stage() == Stage::Hinted);
            self.seats.truncate(1);
        }
        let mut reports: Vec<_> =
            self.seats.into_iter().map(|seat| (seat.name, seat.parser.finish(ending))).collect();
        reports.sort_by_key(|(_, report)| std::cmp::Reverse(report.tests));
        reports.into_iter().reduce(|(name, all), (_, report)| (name, all.and(report)))
    }
}
