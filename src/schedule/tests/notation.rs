//! A short way to write passes down.
//!
//! A test is a letter, and `*` is the suite. In a pass, a small letter passed and a capital failed.
//!
//! | mark | the pass |
//! |---|---|
//! | `?` | names only its failures |
//! | `#` | is red, whatever it names |
//! | `!` | crashes |
//! | `~` | hangs, in its capital if it has one |
//! | `ab:` in front | runs only those tests |

use std::time::Duration;

use crate::model::{Failure, PassOutcome, Selection, SuiteResult, TestId, Verdict};
use crate::schedule::controls::Controls;
use crate::schedule::history::History;
use crate::schedule::suspect::{Suspect, TestOutcome};
use crate::schedule::test_results::TestResults;

pub fn test(letter: char) -> TestId {
    match letter {
        '*' => TestId::suite(),
        _ => TestId::named(&letter.to_ascii_lowercase().to_string()),
    }
}

pub fn tests(letters: &str) -> Vec<TestId> {
    letters.chars().map(test).collect()
}

pub fn letters<'a>(tests: impl IntoIterator<Item = &'a TestId>) -> String {
    tests.into_iter().map(|test| if test.is_suite() { "*" } else { &test.name }).collect()
}

/// No letters stand for the whole suite.
pub fn selection(letters: &str) -> Selection {
    if letters.is_empty() { Selection::Whole } else { Selection::Only(tests(letters).into()) }
}

pub fn outcome(pass: &str) -> PassOutcome {
    let failed = tests(&String::from_iter(pass.matches(|c: char| c.is_uppercase() || c == '*')));
    let passed = tests(&String::from_iter(pass.matches(char::is_lowercase)));
    if pass.contains('~') {
        return PassOutcome::TimedOut { after: Duration::ZERO, running: failed.first().cloned() };
    }
    let passes_named = !pass.contains('?');
    let result = SuiteResult {
        tests: Some((failed.len() + passed.len()) as u64).filter(|&ran| ran > 0),
        red: !failed.is_empty() || pass.contains(['#', '!']),
        failed: failed.into_iter().map(|test| Failure { test, message: None }).collect(),
        passed: if passes_named { passed } else { Vec::new() },
        passes_named,
        ..SuiteResult::default()
    };
    if pass.contains('!') {
        PassOutcome::Incomplete(result)
    } else {
        PassOutcome::Completed(result)
    }
}

/// Hands over each of these passes, which spaces keep apart.
pub fn each_pass(
    passes: &str,
    process_per_test: bool,
    mut take: impl FnMut(&Selection, &TestResults),
) {
    for pass in passes.split_whitespace() {
        let (only, pass) = pass.split_once(':').unwrap_or(("", pass));
        take(&selection(only), &TestResults::of(&outcome(pass), process_per_test).unwrap());
    }
}

pub fn controls(passes: &str, process_per_test: bool) -> Controls {
    let mut controls = Controls::new(process_per_test);
    each_pass(passes, process_per_test, |selection, results| controls.record(selection, results));
    controls
}

/// One test's controls: `x` failed, and `.` passed.
pub fn history(results: &str) -> History {
    let mut history = History::default();
    results.chars().for_each(|result| history.push(result == 'x'));
    history
}

/// One test's record from its first failure on. With the mutant it `F`ailed, `T`imed out, ran out
/// of `M`emory, `p`assed or was `n`ot blamed. Controls are as in [`history`], and `-` left it out.
pub fn suspect(results: &str) -> Suspect {
    let symptom = |result| match result {
        'T' => Verdict::Timeout,
        'M' => Verdict::OutOfMemory,
        _ => Verdict::Killed,
    };
    let mut results = results.chars();
    let mut suspect = Suspect::new(1.0, symptom(results.next().unwrap()), 0);
    for result in results {
        match result {
            'x' | '.' => suspect.record_control(Some(result == 'x')),
            '-' => suspect.record_control(None),
            'p' => suspect.record(TestOutcome::Passed),
            'n' => suspect.record(TestOutcome::NotReported),
            _ => suspect.record(TestOutcome::Failed(symptom(result))),
        }
    }
    suspect
}
