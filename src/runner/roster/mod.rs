//! Remembers which tests earlier passes ran, and uses that to narrow and interpret later passes.

mod chosen;
mod varying;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::reader::{RawReading, Reader, Reading};
use super::report::RunnerReport;
use super::scan::VARIES;
use crate::model::{Exit, PassOutcome, Purpose, Request, Selection, Subject, TestId};
use chosen::Chosen;
use varying::{Listing, Names};

const NO_TEST_FAILED: &str = "the command failed in some passes although no test did, as it does at \
    a coverage floor or a linter. That kills nothing; `format = \"exit\"` would count it";
const NOT_ALONE: &str = "the chosen tests cannot be run alone by this command, so the whole suite \
    ran and only they were counted";

/// Clones share what they know, so that every job gives a test the same name.
#[derive(Clone, Debug, Default)]
pub struct Roster(Arc<Mutex<HashMap<usize, Profile>>>);

/// What is known under one profile, whose arguments may select tests of their own.
#[derive(Debug, Default)]
struct Profile {
    names: Names,
    /// Whether a control has named every test that it ran.
    is_listed: bool,
    /// The most tests that a whole control ran.
    population: Option<u64>,
    /// Whether the suite has ever got as far as its tests.
    loads: bool,
    /// How to run each selection that has been tried.
    ways: HashMap<Selection, Way>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Filter,
    /// The filter found nothing, and the whole suite has yet to show whether there is such a test.
    TryWhole,
    /// The runner cannot run these tests alone, as with a subtest or a display name.
    Whole,
}

/// The tests to give the runner's filter.
#[derive(Debug, Default)]
pub struct Filter {
    pub only: Option<Vec<TestId>>,
    /// Each test has run under the project's own selection, so the project does not exclude it.
    pub vetted: bool,
}

pub struct Settled {
    pub reading: Reading,
    /// The pass must be repeated, because it showed that its tests have to be selected in another
    /// way.
    pub again: bool,
    pub warning: Option<String>,
}

impl Roster {
    pub fn filter(&self, request: &Request) -> Filter {
        self.with(request, |profile| profile.filter(&request.selection))
    }

    /// The test that is running, by its steady name.
    pub fn running(&self, request: &Request, reader: &Reader) -> Option<TestId> {
        reader.running().map(|test| self.with(request, |profile| profile.names.steady(&test)))
    }

    /// Ends a pass. `mutated` are the files that its mutant changed.
    pub fn settle(
        &self,
        request: &Request,
        filter: &Filter,
        mutated: &[&Path],
        reader: Reader,
        exit: Exit,
    ) -> Settled {
        let mut raw = reader.finish_raw(exit, !exit.success());
        self.with(request, |profile| {
            profile.explain(&mut raw, request, mutated, exit);
            let excused = failed_after_its_tests(&raw.report, exit)
                && !(matches!(request.purpose, Purpose::Rate | Purpose::Diagnose)
                    && request.selection == Selection::Whole);
            profile.learn(&mut raw, request);
            let filtered = raw.filtered;
            let mut reading = raw.reading(if excused { Exit::Code(0) } else { exit });
            let again = profile.hold_to_choice(&mut reading, &request.selection, filter, filtered);
            let warning = match request.selection {
                Selection::Whole => excused.then_some(NO_TEST_FAILED),
                _ if filtered || reading.outcome.result().is_none() => None,
                _ => (request.purpose == Purpose::Rate).then_some(NOT_ALONE),
            };
            Settled { reading, again, warning: warning.map(Into::into) }
        })
    }

    fn with<T>(&self, request: &Request, act: impl FnOnce(&mut Profile) -> T) -> T {
        let mut profiles = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        act(profiles.entry(request.profile).or_default())
    }
}

/// Whether the command failed although all its tests ran and passed.
fn failed_after_its_tests(report: &RunnerReport, exit: Exit) -> bool {
    matches!(exit, Exit::Code(1..126))
        && report.tests > Some(0)
        && report.is_finished()
        && !report.red
        && report.cases.failed.is_empty()
}

impl Profile {
    fn filter(&mut self, selection: &Selection) -> Filter {
        let Selection::Only(tests) = selection else { return Filter::default() };
        if self.ways.get(selection).is_some_and(|way| *way != Way::Filter) {
            return Filter::default();
        }
        let patterns = tests.iter().filter(|test| test.name.contains(VARIES));
        patterns.for_each(|test| self.names.add_pattern(&test.name));
        match Chosen::new(tests).among(self.names.known()) {
            Some(known) => Filter { only: Some(known), vetted: true },
            None => Filter { only: Some(Chosen::as_typed(tests)), vetted: false },
        }
    }

    /// Whether the pass ran fewer tests than it should. `None` if nothing tells.
    fn lacks_tests(&self, raw: &RawReading) -> Option<bool> {
        let population = if raw.filtered { 1 } else { self.population? };
        Some(raw.report.tests < Some(population))
    }

    /// Decides whether the errors in a failed command's output mean that it did not build or load.
    fn explain(&self, raw: &mut RawReading, request: &Request, mutated: &[&Path], exit: Exit) {
        let lacks_tests = self.lacks_tests(raw);
        let RawReading { report, diagnostics, has_parts, .. } = raw;
        let blames_tests = !report.cases.failed.is_empty();
        if exit.success() && !blames_tests && report.load_error.is_none() {
            return;
        }
        // A compile error in one part of the suite makes tests go missing. A linter's error after
        // the tests does not.
        let is_partial = lacks_tests != Some(false) && *has_parts && report.cut_short.is_none();
        // A test that fails may well print a compiler's error of its own.
        let is_the_builds =
            !blames_tests || diagnostics.compile_error_between_runs && lacks_tests == Some(true);
        let unbuilt = diagnostics.compile_error.clone().filter(|_| is_partial && is_the_builds);
        let in_mutant = diagnostics.compile_error_in(mutated);
        report.build_error = report.build_error.take().or(in_mutant).or(unbuilt);
        // Until the suite has loaded once, an exception is more likely a missing dependency.
        let can_load = self.loads || request.subject != Subject::Control;
        if let Some(exception) = report.load_error.take_if(|_| can_load) {
            (report.red, report.cut_short) = (true, Some(exception));
        }
        let died = diagnostics.death.clone().or(diagnostics.raised()).filter(|_| is_partial);
        if let Some(why) = diagnostics.sanitizer.clone().or(died).filter(|_| !blames_tests) {
            report.red = true;
            report.remark.get_or_insert(why);
        }
    }

    fn learn(&mut self, raw: &mut RawReading, request: &Request) {
        let report = &mut raw.report;
        self.loads |= report.is_finished();
        if raw.filtered {
            return report.cases.rename(|test| self.names.steady(test));
        }
        let is_listed = report.is_finished() && report.is_whole();
        let listing = match self.is_listed {
            true if is_listed && report.tests == self.population => Listing::Full,
            true => Listing::Partial,
            false => Listing::FailuresOnly,
        };
        self.names.learn(&mut report.cases, listing);
        if report.is_finished()
            && (request.subject == Subject::Control || request.purpose == Purpose::Rate)
        {
            self.population = self.population.max(report.tests);
            self.is_listed |= is_listed;
        }
    }

    /// Leaves only the chosen tests in the reading. Returns whether to make the pass again.
    fn hold_to_choice(
        &mut self,
        reading: &mut Reading,
        selection: &Selection,
        filter: &Filter,
        filtered: bool,
    ) -> bool {
        let Selection::Only(tests) = selection else { return false };
        if tests.iter().any(TestId::is_suite) {
            return false;
        }
        let chosen = Chosen::new(tests);
        let found = match &mut reading.outcome {
            PassOutcome::NoTestsRan => false,
            PassOutcome::Completed(result) => {
                let ran = || result.failed.iter().map(|it| &it.test).chain(&result.passed);
                // A filter also matches part of a name. In that case the tests that it ran are the
                // chosen ones.
                let is_meant = |test: &TestId| {
                    chosen.has(test) || filtered && tests.iter().any(|it| test.answers_to(&it.name))
                };
                let may_be_unnamed = !result.passes_named && (filtered || filter.vetted);
                let blames_no_test = result.red && result.failed.is_empty();
                let found = ran().any(is_meant) || may_be_unnamed || blames_no_test;
                if !filtered || chosen.among(ran()).is_some() {
                    chosen.keep_in(result);
                }
                found
            }
            _ => return false,
        };
        if !found {
            reading.outcome = PassOutcome::NoTestsRan;
            reading.detail = Some("no test of that name ran".into());
        }
        let may_exist = filter.vetted || !self.is_listed;
        let way = match (self.ways.get(selection), filtered, found) {
            (None, true, false) if may_exist => Way::TryWhole,
            (None, true, true) | (Some(Way::TryWhole), false, false) => Way::Filter,
            (Some(Way::TryWhole), false, true) => Way::Whole,
            // The whole suite ran these tests, so the project does not exclude them and a filter is
            // now safe.
            (None, false, true) => return !filter.vetted && self.filter(selection).vetted,
            (way, ..) => return filtered && !found && way.is_some_and(|way| *way != Way::Filter),
        };
        self.ways.insert(selection.clone(), way);
        way == Way::TryWhole
    }
}
