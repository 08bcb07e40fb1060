//! What the corpus does not show: user regexes, reports, repeats and floods.

use std::fs;

use super::*;

#[test]
fn another_runners_output_inside_a_test_is_not_a_result() {
    let inner = recorded("pytest/one-failure") + &recorded("tap/one-failure-raw");
    let output = format!("running 1 test\n{inner}test a ... ok\n\ntest result: ok. 1 passed;\n");
    let reading = read(&output, 0);
    assert_eq!((completed(&reading).tests, completed(&reading).red), (Some(1), false));
}

#[test]
fn tests_of_one_name_are_told_apart_whatever_their_order() {
    let first = read("1..2\nnot ok 1 - a\nok 2 - a\n", 1);
    let result = completed(&first);
    assert_ne!(result.failed[0].test, result.passed[0]);
    assert_eq!(first, read("1..2\nok 1 - a\nnot ok 2 - a\n", 1));
}

#[test]
fn a_parent_that_passed_is_known_by_the_name_it_has_when_it_fails_alone() {
    let output = "=== RUN   TestA\n=== RUN   TestA/b\n--- PASS: TestA (0.00s)\n    \
                  --- PASS: TestA/b (0.00s)\nPASS\nok  \tshop\t0.1s\n";
    let reading = read(output, 0);
    assert_eq!(completed(&reading).tests, Some(1));
    assert!(completed(&reading).passed.contains(&TestId::new("shop", "TestA")));
}

#[test]
fn unknown_output_is_judged_by_its_status() {
    for (status, red) in [(0, false), (1, true)] {
        let reading = read("  ✔ fine\nall done\n", status);
        assert_eq!((reading.runner, completed(&reading).red), (Some("exit"), red));
        assert_eq!(completed(&reading).tests, None);
    }
}

#[test]
fn a_command_that_never_reached_its_tests_is_neither_red_nor_green() {
    assert_eq!(read("sh: 1: pytets: not found\n", 127).outcome.red(), None);
    assert_eq!(read("cart.c:3:9: error: expected ';'\n", 2).outcome, PassOutcome::BuildFailed);
    assert_eq!(read("1..2\nlib.sh: 3: Syntax error: x\n", 2).outcome, PassOutcome::BuildFailed);
    for status in [0, 4] {
        let direct = finish(reader(&Format::Auto, "pytest", None), "usage: pytest\n", status);
        let wrapped = finish(reader(&Format::Auto, "make", Some("pytest")), "", status);
        assert_eq!((direct.outcome.red(), wrapped.outcome.red()), (None, None));
    }
}

#[test]
fn lookalikes_are_not_taken_for_a_known_runner() {
    let outputs = [
        "Finished in 0.001s, 9 runs/s\n\n5 runs, 7 assertions, 0 failures, 0 errors\n",
        "Finished in 0.1 seconds.\n5 tests, 7 assertions, 0 failures\n",
        "testing (fast)\nok\n",
        "Test project set-up\n3 things in 0.5s\n",
    ];
    for output in outputs {
        assert_eq!(read(output, 0).runner, Some("exit"), "{output}");
    }
}

#[test]
fn the_exit_format_believes_no_output() {
    let reading = finish(reader(&Format::Exit, "pytest", None), "1..1\nnot ok 1\n", 0);
    assert!(!completed(&reading).red);
}

#[test]
fn user_regexes_name_and_count_tests() {
    let pattern = |text| Regex::new(text).ok();
    let patterns = Patterns {
        failed: pattern("^BAD (.+)|^(.+) crashed$"),
        passed: pattern("^GOOD (.+)"),
        tests: pattern(r"^ran (\d+)"),
        build_error: pattern("^cannot build"),
    };
    let format = Format::named("Regex", None, Some(patterns)).unwrap();
    let read = |output, status| finish(reader(&format, "./suite", None), output, status);
    let reading = read("GOOD a\r\nBAD b\nran 2\nc crashed\nBAD b\nran 1\n", 0);
    let result = completed(&reading);
    assert_eq!((result.tests, failed(result)), (Some(3), vec!["b", "c"]));
    assert!(result.red && result.passes_named);
    assert_eq!(read("GOOD a\n", 0).outcome.red(), None);
    assert_eq!(read("ran 0\n", 0).outcome, PassOutcome::NoTestsRan);
    assert_eq!(read("cannot build\n", 1).outcome, PassOutcome::BuildFailed);
}

#[test]
fn a_format_that_cannot_work_says_why() {
    let error = |name, patterns| Format::named(name, None, patterns).unwrap_err().to_string();
    assert!(error("pytets", None).contains("Did you mean `pytest`?"));
    assert!(error("junit", None).contains("junit = "));
    let ungrouped = Patterns { failed: Regex::new("BAD .+").ok(), ..Patterns::default() };
    assert!(error("regex", Some(ungrouped)).contains("`failed` in [regex] has no group"));
}

#[test]
fn only_reports_that_the_pass_wrote_are_read() {
    let root = tempfile::tempdir().unwrap();
    let report = |name: &str, inside: &str| {
        let xml = format!("<testsuite><testcase name='{name}'>{inside}</testcase></testsuite>");
        fs::write(root.path().join(format!("{name}.xml")), xml).unwrap();
    };
    let format = Format::named("junit", Some("**/*.xml"), None).unwrap();
    let begin = || Reader::new(&format, root.path(), &[], &Invocation::default());
    report("old", "<failure/>");
    report("new", "");
    assert_eq!(finish(begin(), "", 0).outcome.red(), None);
    assert_eq!(finish(begin(), "", 1).outcome, PassOutcome::BuildFailed);

    let reader = begin();
    report("new", "");
    assert_eq!(completed(&finish(reader, "", 0)).passed, [TestId::named("new")]);

    let reader = begin();
    fs::write(root.path().join("new.xml"), "<testsuite><testcase name='a'/>").unwrap();
    let reading = finish(reader, "", 0);
    assert_eq!(reading.outcome.red(), None);
    assert!(reading.detail.unwrap().starts_with("new.xml: the XML is"));
}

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
fn a_failure_amid_a_flood_is_found() {
    let mut reader = reader(&Format::Auto, "./suite", None);
    reader.feed(Stream::Stdout, b"1..150001\n");
    reader.feed(Stream::Stdout, &[b"\xff".repeat(300_000), b" retrying\n".into()].concat());
    for nth in 1..=150_000 {
        reader.feed(Stream::Stdout, format!("ok {nth}\n").as_bytes());
    }
    reader.feed(Stream::Stdout, b"not ok 150001 - late\n");
    reader.feed(Stream::Stdout, &b"retrying\n".repeat(100_100));
    let reading = reader.finish(Exit::Code(0));
    let result = completed(&reading);
    assert_eq!((result.tests, failed(result)), (Some(150_001), vec!["late"]));
    assert!(!result.passes_named, "more names were kept than there is room for");
    assert_eq!(reading.repeats["again"], Some(100_101));
}

#[test]
fn compiling_is_told_from_testing_and_a_hanging_test_is_named() {
    let mut reader = reader(&Format::Auto, "cargo test", None);
    assert!(reader.building());
    reader.feed(Stream::Stderr, b"   Compiling shop v0.1.0\n");
    assert!(reader.building());
    reader.feed(Stream::Stderr, b"    Finished `test` profile\n     Running tests/a.rs (d/a-1)\n");
    reader.feed(Stream::Stdout, b"\nrunning 2 tests\ntest one ... ok\ntest two ... ");
    assert!(!reader.building());
    assert_eq!(reader.running(), Some(TestId::new("tests/a.rs", "two")));
}

#[test]
fn failed_subtests_under_a_parent_that_pytest_passes_are_one_test() {
    let output = "=== test session starts ===\n=== short test summary info ===\n\
                  SUBFAILED(a=1) t.py::T::test_add - AssertionError: -2 != 4\n\
                  SUBFAILED(a=2) t.py::T::test_add - AssertionError: -1 != 5\n\
                  PASSED t.py::T::test_add\nPASSED t.py::T::test_big\n\
                  === 2 failed, 2 passed in 0.02s ===\n";
    let reading = read(output, 1);
    let result = completed(&reading);
    assert_eq!((result.tests, failed(result)), (Some(2), vec!["t.py::T::test_add"]));
}
