//! What the corpus does not show: formats, user regexes, floods, and passes with no results.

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
        "    Finished `test` profile\n",
        "     Running a.rs (d/a-1)\n",
        "?   \tshop\t[unknown]\n",
        "{\"Action\":\"output\",\"Package\":\"shop\"}\n",
        "PASS notes.txt\nPASS a.json\n",
        "\n  cart\n",
        "all in all, 1 passed in 0.1s\n",
        "test_a (m.C.test_a)\ntest_b (b) ... ok\n",
        "Ran 3 errands in 1s\nOK\n",
        "  1) wash (twice)\n  2) dry (In the sun)\n\n\n",
    ];
    for output in outputs {
        assert_eq!(read(output, 0).runner, Some("exit"), "{output}");
    }
}

#[test]
fn a_command_that_cannot_run_is_explained_by_its_first_error_or_last_complaint() {
    let unrun = |why| format!("build error; the test command could not be run: {why}");
    check(&[
        ("2>warming up\n2>Error: no db\n2>bye\n", 127, &unrun("Error: no db")),
        ("2>first\n2>last\n2> \nprinted\n", 126, &unrun("last")),
    ]);
}

#[test]
fn a_runner_that_says_nothing_has_not_started_but_a_script_has() {
    let silent =
        |seen, status| told(&finish(reader(&Format::Auto, "make", Some(seen)), "2>no\n", status));
    let missing = "the output has no results from";
    let advice = "If it reports in another way, set `format`";
    assert_eq!(silent("jest", 0), format!("cut short; {missing} jest. {advice}"));
    assert_eq!(silent("jest", 1), format!("build error; {missing} jest: no"));
    assert_eq!(silent("tap", 0), format!("cut short; {missing} tap"));
    assert_eq!(silent("tap", 1), format!("crashed; {missing} tap"));
}

#[test]
fn a_load_error_counts_only_where_no_test_was_reached() {
    check(&[
        ("1..2\nSyntaxError: x\n", 1, "build error; SyntaxError: x"),
        ("1..2\nSyntaxError: x\nok 1 - a\n", 1, "crashed; +a; 1 of 2 planned tests reported"),
        (
            "=== test session starts ===\nt.py::a PASSED\nSyntaxError: x\n",
            1,
            "crashed; +t.py::a; the output ends before the runner's summary",
        ),
        ("1..2\nSyntaxError: x\n..", 1, "crashed; 0 of 2 planned tests reported"),
        ("1..0\nSyntaxError: x\n", 1, "no tests"),
        ("Cannot find module './a'\n", 1, "build error; Cannot find module './a'"),
        ("Compilation failed in require\n", 1, "build error; Compilation failed in require"),
        ("[ERROR] A.java:[3,5] no\n", 1, "build error; [ERROR] A.java:[3,5] no"),
        ("A.java:3: error: no\n", 1, "build error; A.java:3: error: no"),
        ("cart.c:3: error: 2 != 3\n", 1, "red"),
    ]);
}

#[test]
fn a_format_is_known_by_its_name_or_an_alias() {
    for (typed, name) in [
        ("auto", "auto"),
        (" Exit", "exit"),
        ("junit", "junit"),
        ("libtest", "cargo"),
        ("cargo-nextest", "nextest"),
        ("go test", "go"),
        ("node:test", "node"),
        ("mix", "exunit"),
        ("bats", "tap"),
    ] {
        assert_eq!(Format::named(typed, Some("a.xml"), None).unwrap().to_string(), name);
    }
}

#[test]
fn without_a_count_user_regexes_know_the_population_only_from_passes() {
    let read = |passed: Option<&str>, output, status| {
        let (failed, passed) =
            (Regex::new("^BAD (.+)").ok(), passed.map(|p| Regex::new(p).unwrap()));
        let format = Format::Regex(Patterns { failed, passed, ..Patterns::default() });
        told(&finish(reader(&format, "./suite", None), output, status))
    };
    assert_eq!(read(None, "BAD a\n", 1), "red; -a");
    assert_eq!(read(Some("^GOOD (.+)"), "BAD a\nGOOD b\n", 1), "red; 2 run; -a; +b");
    assert_eq!(read(Some("^GOOD (.+)"), "", 1), "red; 0 run");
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
    let uncounted = Patterns { tests: Regex::new("ran").ok(), ..Patterns::default() };
    assert!(error("regex", Some(uncounted)).ends_with("around the number"));
    let ungrouped = Patterns { failed: Regex::new("BAD .+").ok(), ..Patterns::default() };
    assert!(error("regex", Some(ungrouped)).contains("`failed` in [regex] has no group"));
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
