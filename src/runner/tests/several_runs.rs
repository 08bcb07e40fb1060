//! Commands that start a runner more than once, and tests that start one of their own.

use super::*;

const QUIET_PYTEST: &str = "..   [100%]\n2 passed in 0.01s\n";

fn unittest(progress: &str, tests: u32, verdict: &str) -> String {
    format!("{progress}\n{}\nRan {tests} tests in 0.001s\n\n{verdict}\n", "-".repeat(70))
}

#[test]
fn the_runs_of_one_command_add_up_in_any_order() {
    let pairs = [
        ("cargo/one-failure", "cargo/all-pass"),
        ("ctest/one-failure", "ctest/all-pass"),
        ("ctest/one-failure", "ctest/no-tests"),
        ("go/one-failure-v", "go/all-pass-v"),
        ("jest/one-failure", "jest/all-pass"),
        ("mix/one-failure", "mix/all-pass"),
        ("mocha/one-failure", "mocha/all-pass"),
        ("mocha/dot", "mocha/skipped"),
        ("mocha/skipped", "mocha/dot"),
        ("nextest/one-failure", "nextest/all-pass"),
        ("nextest/one-failure", "cargo/all-pass"),
        ("node/one-failure", "node/all-pass"),
        ("node/spec", "node/colour"),
        ("pytest/one-failure", "pytest/all-pass"),
        ("pytest/quiet", "pytest/verbose"),
        ("pytest/quiet", "pytest/quiet"),
        ("rspec/one-failure", "rspec/all-pass"),
        ("rspec/documentation", "rspec/skipped"),
        ("tap/one-failure-raw", "tap/all-pass-raw"),
        ("unittest/one-failure", "unittest/all-pass"),
        ("unittest/verbose", "unittest/skipped"),
        ("vitest/one-failure", "vitest/all-pass"),
        ("cargo/one-failure", "pytest/one-failure"),
    ];
    let counts = |output: &str| {
        let reading = read(output, 0);
        let result = reading.outcome.result();
        result.map_or((0, 0), |result| (result.tests.unwrap(), result.failed.len()))
    };
    for names @ (a, b) in pairs {
        let (a, b) = (recorded(a), recorded(b));
        let ((tests_a, failed_a), (tests_b, failed_b)) = (counts(&a), counts(&b));
        for both in [[&*a, &b].concat(), [&*b, &a].concat()] {
            assert_eq!(counts(&both), (tests_a + tests_b, failed_a + failed_b), "{names:?}");
        }
    }
}

#[test]
fn a_failure_in_the_first_run_is_not_lost_behind_a_green_one() {
    let reading = read(&(recorded("pytest/quiet") + QUIET_PYTEST), 0);
    let result = completed(&reading);
    assert_eq!((result.tests, result.failed.len(), result.red), (Some(7), 3, true));
    let silent = unittest("", 2, "FAILED (errors=1)") + &unittest("", 3, "OK");
    check(&[(&silent, 0, "red; 5 run"), (&QUIET_PYTEST.repeat(20), 0, "green; 40 run")]);
}

#[test]
fn a_run_of_pytest_with_no_summary_ends_where_the_next_begins() {
    let silent = |name| {
        format!(".F [100%]\n=== short test summary info ===\nPASSED t::ok\nFAILED t::{name}\n")
    };
    let loud = "=== test session starts ===\n=== 2 passed in 0.1s ===\n";
    check(&[
        (&(silent("a") + QUIET_PYTEST), 0, "red; 4 run; -t::a"),
        (&(silent("a") + loud), 0, "red; 4 run; -t::a"),
        (
            &(silent("a") + &silent("b").replace("ok", "c")),
            1,
            "red; 4 run; -t::a; -t::b; +t::ok; +t::c",
        ),
    ]);
}

#[test]
fn passes_are_named_only_if_every_run_names_them() {
    let output = "1..2\nok 1 - a\nok 2 # SKIP\n".to_owned() + &unittest("s.s", 3, "OK (skipped=2)");
    check(&[(&output, 0, "green; 2 run; 3 skipped")]);
}

#[test]
fn runs_that_tests_make_are_left_out_however_many() {
    let inner = unittest("F", 1, "FAILED (failures=1)");
    for nested in [1, 2, 20] {
        let progress = format!(".{}", format!("{inner}.").repeat(nested as usize));
        let output = unittest("...", 3, "OK") + &unittest(&progress, nested + 1, "OK");
        check(&[(&output, 0, &format!("green; {} run", nested + 4))]);
    }
}

#[test]
fn a_runner_that_is_invoked_directly_makes_one_run() {
    let output = unittest("F", 1, "FAILED (failures=1)") + &unittest(".", 1, "OK");
    let direct = finish(reader(&Format::Auto, "python3 -m unittest", None), &output, 0);
    assert_eq!(told(&direct), "green; 1 run");
    check(&[(&output, 0, "red; 2 run")]);
}

#[test]
fn what_either_run_has_to_say_holds_for_both() {
    use crate::runner::report::RunnerReport;
    let second =
        RunnerReport { red: true, hid_output: true, ..RunnerReport::unreadable("torn".into()) };
    let both = RunnerReport::default().and(second);
    assert_eq!((both.red, both.hid_output, both.cut_short), (true, true, Some("torn".into())));
}
