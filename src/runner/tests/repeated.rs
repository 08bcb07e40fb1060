//! Counting the lines that show that a suite absorbed a fault.

use super::*;
use crate::runner::repeats::Repeats;

#[test]
fn repeats_that_a_runner_may_hide_are_not_counted_as_none() {
    for hiding in ["cargo", "nextest", "pytest", "ctest"] {
        assert_eq!(read(&recorded(&format!("{hiding}/all-pass")), 0).repeats["again"], None);
    }
    assert_eq!(read(&recorded("go/all-pass-plain"), 0).repeats["again"], None);
    assert_eq!(read(&recorded("go/all-pass-v"), 0).repeats["again"], Some(0));
    assert_eq!(read("retrying, retrying\n1..1\nok 1\nretrying", 0).repeats["again"], Some(2));
}

#[test]
fn a_reporter_that_leaves_out_passing_files_hides_their_repeats() {
    let jest = "Test Suites: 1 passed, 1 total\nTests:       1 passed, 1 total\n";
    let vitest = " Test Files  1 passed (1)\n      Tests  1 passed (1)\n";
    for (file, summary) in [("PASS a.test.js\n", jest), (" ✓ a.test.js (1 test) 2ms\n", vitest)] {
        assert_eq!(read(summary, 0).repeats["again"], None);
        assert_eq!(read(&[file, summary].concat(), 0).repeats["again"], Some(0));
        assert_eq!(read(&summary.replace("passed", "failed"), 1).repeats["again"], Some(0));
    }
}

#[test]
fn quoted_source_is_no_repeat() {
    let quoted = recorded("pytest/one-failure").replace("def test_rounds():", "print('retrying')");
    assert_eq!(read(&quoted, 1).repeats["again"], None);
    assert_eq!(read("  > 12 | log('retrying')\n", 0).repeats["again"], Some(0));
}

#[test]
fn a_runners_own_retries_are_repeats() {
    let repeats = read(&recorded("nextest/retry-still-red"), 100).repeats;
    assert_eq!(repeats["retries of tests::flaky"], Some(1));
    assert_eq!(repeats["retries of tests::rounds"], Some(1));
}

#[test]
fn repeats_are_counted_where_the_output_of_passing_tests_shows() {
    let pytest = "=== test session starts ===\n=== PASSES ===\n___ a ___\n";
    let tracebacks = "=== test session starts ===\n=== FAILURES ===\n___ a ___\nretrying\n\
        - retrying\nretrying\n--- Captured stdout call ---\nretrying\n_ retrying\nretrying_\n\
        retrying\n___ b ___\nretrying\n";
    for (output, expected) in [
        ("running 1 test\ntest a ... ok\nsuccesses:\ntest result: ok. 1 passed\n", Some(0)),
        ("Test project /p\nConstructing a list of tests\n", Some(0)),
        ("Files=1, Tests=2,  0 wallclock secs\n", None),
        (pytest, Some(0)),
        (&format!("{pytest}retrying\n"), Some(1)),
        (tracebacks, Some(4)),
        ("1..1\nretrying\nok 1\n", Some(1)),
    ] {
        assert_eq!(read(output, 0).repeats["again"], expected, "{output}");
    }
}

#[test]
fn a_commands_arguments_tell_whether_repeats_would_show() {
    for (command, show_output, expected) in [
        ("pytest", true, Some(0)),
        ("pytest", false, None),
        ("pytest --no-summary", true, None),
        ("prove", true, Some(0)),
        ("jest", true, Some(0)),
        ("jest --silent", true, None),
        ("vitest --silent", true, None),
        ("python3 -m unittest -b", true, None),
    ] {
        let invocation = shell(command).invocation(None, &Extras { show_output, ..extras() });
        let reader = Reader::new(&Format::Auto, Path::new("."), &*AGAIN, &invocation);
        assert_eq!(finish(reader, "", 0).repeats["again"], expected, "{command}");
    }
}

fn counted(pattern: &str, take: impl FnOnce(&mut Repeats)) -> Option<u64> {
    let mut repeats = Repeats::new(&[("again".into(), Regex::new(pattern).unwrap())]);
    take(&mut repeats);
    repeats.counts(true, &Default::default())["again"]
}

#[test]
fn an_anchored_pattern_matches_behind_what_a_runner_puts_in_front() {
    for line in ["retry", "  retry", "..retry", "# retry", "3: retry", "    a_test.go:7: retry"] {
        assert_eq!(counted("^retry$", |repeats| repeats.piece(line, true)), Some(1), "{line}");
    }
    assert_eq!(counted("^retry$", |repeats| repeats.piece("  no retry", true)), None);
}

#[test]
fn a_long_line_counts_once_and_each_copy_of_it_again() {
    let count = counted("retry", |repeats| {
        repeats.piece("", true);
        repeats.again();
        repeats.piece("retry", false);
        repeats.piece("retry", false);
        repeats.piece("", false);
        repeats.again();
        repeats.again();
    });
    assert_eq!(count, Some(3));
}
