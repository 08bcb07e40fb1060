//! Reads the output of a runner that truekill does not know, by the user's regexes.

use anyhow::{Result, ensure};
use regex::Regex;

use super::parser::{Ending, ParseState, Parser};
use super::report::RunnerReport;
use super::scan::{clipped, number};
use crate::model::{Stream, TestId};

/// The user's regexes. Each is tried on every line.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    /// Group 1 is the name of a test that failed.
    pub failed: Option<Regex>,
    /// Group 1 is the name of a test that passed.
    pub passed: Option<Regex>,
    /// Group 1 is a number of tests run. Several matches add up.
    pub tests: Option<Regex>,
    pub build_error: Option<Regex>,
}

impl Patterns {
    pub(super) fn check(&self) -> Result<()> {
        let capturing =
            [("failed", &self.failed), ("passed", &self.passed), ("tests", &self.tests)];
        ensure!(
            capturing.iter().any(|(_, pattern)| pattern.is_some()) || self.build_error.is_some(),
            "[regex] is empty. Give it failed, passed, tests or build_error"
        );
        for (key, pattern) in capturing {
            let what = if key == "tests" { "number" } else { "test's name" };
            ensure!(
                pattern.as_ref().is_none_or(|pattern| pattern.captures_len() > 1),
                "the pattern `{key}` in [regex] has no group. Put parentheses around the {what}"
            );
        }
        Ok(())
    }

    pub(super) fn parser(&self) -> Box<dyn Parser> {
        Box::new(Output { patterns: self.clone(), report: RunnerReport::default() })
    }
}

struct Output {
    patterns: Patterns,
    report: RunnerReport,
}

/// The first group that took part in a match, so that alternatives may each have their own.
fn capture<'a>(pattern: Option<&Regex>, line: &'a str) -> Option<&'a str> {
    let groups = pattern.filter(|pattern| pattern.is_match(line))?.captures(line)?;
    let text = groups.iter().skip(1).flatten().next()?.as_str().trim();
    Some(text).filter(|text| !text.is_empty())
}

impl Parser for Output {
    fn line(&mut self, _: Stream, line: &str) {
        let Self { patterns, report } = self;
        if let Some(name) = capture(patterns.failed.as_ref(), line) {
            report.cases.fail(TestId::named(name), None);
        } else if let Some(name) = capture(patterns.passed.as_ref(), line) {
            report.cases.pass(TestId::named(name));
        }
        if let Some(count) = capture(patterns.tests.as_ref(), line)
            && let Some((count, _)) = number(&count.replace([',', '_'], ""))
        {
            *report.tests.get_or_insert(0) += count;
        }
        if patterns.build_error.as_ref().is_some_and(|pattern| pattern.is_match(line)) {
            report.build_error.get_or_insert_with(|| clipped(line));
        }
    }

    fn state(&self) -> ParseState {
        ParseState::Ended
    }

    fn finish(self: Box<Self>, Ending { failed, .. }: Ending) -> RunnerReport {
        let Self { patterns, mut report } = *self;
        report.cases.merge_mentions();
        // With no pattern for a failure, the status is all that shows one.
        report.red = failed && patterns.failed.is_none() && report.tests != Some(0);
        if patterns.tests.is_some() && report.tests.is_none() {
            report.cut_short = Some("no line matches the pattern `tests` in [regex]".into());
        } else if patterns.passed.is_some() && report.tests.is_none() {
            report.tests = Some(report.cases.len()).filter(|_| !report.cases.overflowed);
            report.red = failed;
        }
        report
    }
}
