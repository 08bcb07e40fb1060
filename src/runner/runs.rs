//! Adds up the runs in one command's output. A test may print what looks like a summary, or make a
//! whole run of its own, so a summary counts only once it is known to end a run of the command's.

use super::cases::Cases;
use super::parser::Ending;
use super::report::RunnerReport;

/// Past this many undecided summaries, the oldest are merged and decided together.
const MOST_UNSETTLED: usize = 8;

#[derive(Default)]
pub struct Runs {
    closed: Option<RunnerReport>,
    /// Summaries that may yet turn out to be a test's output, oldest first.
    unsettled: Vec<Summary>,
}

struct Summary {
    report: RunnerReport,
    /// The progress marks before it that its own tests do not account for.
    spare_marks: u64,
}

impl Runs {
    /// For a runner that shows where a run starts or ends: only its last summary counts.
    pub fn replace(&mut self, report: RunnerReport) {
        self.unsettled = vec![Summary { report, spare_marks: 0 }];
    }

    /// For a runner that does not show where a run starts. `marks` is the number of results printed
    /// since the previous summary, and may be too high but never too low. If this summary counts
    /// more tests than that, its run began earlier. If earlier summaries have enough spare marks to
    /// cover the difference, they were printed by its tests and are dropped.
    pub fn follow(&mut self, report: RunnerReport, mut marks: u64) {
        let tests = report.tests.unwrap_or(0);
        let (mut start, mut found) = (self.unsettled.len(), marks);
        while found < tests && start > 0 {
            start -= 1;
            found += self.unsettled[start].spare_marks;
        }
        if found >= tests {
            self.unsettled.truncate(start);
            marks = found - tests;
        }
        self.unsettled.push(Summary { report, spare_marks: marks });
        if self.unsettled.len() > MOST_UNSETTLED {
            let oldest = self.unsettled.remove(0);
            if oldest.spare_marks == 0 {
                return oldest.report.add_to(&mut self.closed);
            }
            let next = &mut self.unsettled[0];
            next.report = oldest.report.and(std::mem::take(&mut next.report));
            next.spare_marks += oldest.spare_marks;
        }
    }

    pub fn latest(&mut self) -> Option<&mut RunnerReport> {
        self.unsettled.last_mut().map(|summary| &mut summary.report)
    }

    /// Makes all summaries so far final.
    pub fn close(&mut self) {
        self.unsettled.drain(..).for_each(|summary| summary.report.add_to(&mut self.closed));
    }

    /// For a runner that makes one run per start: if started directly, only its last summary
    /// counts.
    pub fn one_per_start(mut self, ending: Ending) -> Self {
        if ending.direct {
            return Self { closed: None, unsettled: Vec::from_iter(self.unsettled.pop()) };
        }
        self
    }

    /// All runs together, with a `last` one that has no summary.
    pub fn total(mut self, last: Option<RunnerReport>) -> RunnerReport {
        self.close();
        let all = self.closed.into_iter().chain(last).reduce(RunnerReport::and);
        all.unwrap_or_else(|| RunnerReport::unfinished(Cases::default()))
    }
}
