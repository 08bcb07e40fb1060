//! Each runner's output in the versions and corners that the corpus does not have.

use super::*;

const UNENDED: &str = "the output ends before the runner's summary";

#[test]
fn exunit_is_read_in_every_form_of_its_summary() {
    let ended = |summary| format!("Finished in 0.1 seconds (0.1s async)\n\n{summary}\n");
    let failure = "  1) test adds (CartTest)\n     Parameters: %{n: 1}\n     a.exs:3\n     no\n";
    check(&[
        (&ended("Result: 667/669 passed\nFailed: 2 tests"), 0, "red; 669 run"),
        (
            &ended("Result: 5/6 passed (2/2 doctests, 3/4 tests), 1 skipped"),
            0,
            "red; 6 run; 1 skipped",
        ),
        (&ended("Result: 3 passed (1 doctest, 2 tests), 4 excluded"), 0, "green; 3 run; 4 skipped"),
        (&ended("Result: 3 passed, 1 invalid"), 0, "red; 3 run"),
        (&ended("2 tests, 0 failures, 1 invalid"), 0, "red; 1 run"),
        (&ended("1 test, 1 failure"), 0, "red; 1 run"),
        (
            &(ended("1 test, 1 failure") + "==> other_app\n" + &ended("2 tests, 0 failures")),
            0,
            "red; 3 run",
        ),
        (failure, 1, &format!("crashed; -[CartTest] test adds: no; {UNENDED}")),
        (&ended("Result: 0 tests, 4 excluded"), 1, "no tests"),
        (&ended("3 tests, 0 failures, 1 skipped (2 excluded)"), 0, "green; 2 run; 3 skipped"),
        (
            &(failure.to_owned() + &ended("Result: 0/1 passed")),
            2,
            "red; 1 run; -[CartTest] test adds: no",
        ),
    ]);
}

#[test]
fn vitests_remarks_are_no_part_of_a_name() {
    let output = " RUN  v5.1.2 /p\n \
        ✓ a.test.js:4 > cart > settles 1ms (retry x1) (repeat x2) 7 MB heap used\n \
        × a.test.js:5:3 > cart > rounds (no retry) 3ms (retry x2)\n\
        ⎯⎯ Failed Tests 1 ⎯⎯\n \
        FAIL  a.test.js:5 > cart > rounds (no retry) (initial run, 1st retry)\nError: one\n \
        FAIL  a.test.js:5 > cart > rounds (no retry) (2nd retry of 1st repeat)\nError: two\n \
        FAIL  a.test.js:5 > cart > rounds (no retry)\nError: three\n \
        Test Files  1 failed (1)\n      Tests  1 failed | 1 passed (2)\n";
    let expected = "red; 2 run; -[a.test.js] cart rounds (no retry): Error: one; \
        +[a.test.js] cart settles; [a.test.js] cart rounds (no retry) x2; \
        [a.test.js] cart settles x1";
    check(&[(output, 1, expected)]);
}

#[test]
fn exunits_compilation_error_counts_only_if_nothing_else_explains_the_status() {
    let error = "== Compilation error in file a.ex ==";
    let run = |middle, summary| format!("{error}\n{middle}Finished in 1 seconds\n{summary}\n");
    check(&[
        (&run("", "1 test, 0 failures"), 1, &format!("build error; {error}")),
        (&run("", "1 test, 0 failures"), 0, "green; 1 run"),
        (&run("  1) test a (A)\n", "1 test, 1 failure"), 2, "red; 1 run; -[A] test a"),
    ]);
}

#[test]
fn vitest_is_read_from_both_streams_and_must_account_for_every_test() {
    let late = "2>⎯ Failed Tests 1 ⎯\n Test Files  1 failed (1)\n      Tests  1 failed (1)\n\
        2> FAIL  a.js > x\n2>\n2>Error: no\n";
    let summary = |tests| format!(" Test Files  1 passed (1)\n      Tests  {tests}\n");
    check(&[
        (late, 1, "red; 1 run; -[a.js] x: Error: no"),
        (
            &(" ✓ a.js > x\n".repeat(2) + &summary("2 passed (2)")),
            0,
            "green; 2 run; +[a.js] x; +[a.js #2] x",
        ),
        (&summary("1 passed (2)"), 0, "cut short; some tests never reported"),
        (&summary("1 passed | 1 todo (2)"), 0, "green; 1 run; 1 skipped"),
    ]);
}

#[test]
fn cargo_names_each_test_by_its_binary_and_believes_the_closing_list() {
    let timed = "     Running benches/own.rs (d/own-1)\n     \
        Running unittests src/lib.rs (d/shop-1)\n\
        running 3 tests\ntest a ... ok <0.1s>\ntest b ... noise\nFAILED <0.1s>\n\
        test c ... ignored\n\
        test result: FAILED. 1 passed; 1 failed; 1 ignored\n";
    let forged = "running 1 test\ntest a ... ok\nfailures:\n---- a stdout ----\nthread 'x' says\n\
        hello\nthread 'a' panicked at a.rs:1:\nwhy\nfailures:\n    a\n\
        test result: FAILED. 0 passed; 1 failed\n";
    let own_harness = "    Finished `test` profile\n     Running tests/a.rs (d/a-1)\n";
    check(&[
        (timed, 101, "red; 2 run; 1 skipped; -[shop src/lib.rs] b; +[shop src/lib.rs] a"),
        (forged, 101, "red; 1 run; -a: why"),
        ("running 0 tests\ntest result: ok. 0 passed\n", 101, "red; 0 run"),
        (
            "running 1 test (shuffle seed: 7)\ntest a ... ok\ntest result: ok. 1 passed\n",
            0,
            "green; 1 run; +a",
        ),
        (own_harness, 0, "green"),
    ]);
    assert_eq!(read(own_harness, 0).runner, Some("cargo"));
}

#[test]
fn nextests_own_lines_are_told_by_their_alignment() {
    let output = "    Starting 2 tests across 1 binary\nTRY 10 SIGSEGV [ 1s] shop a\n\
        the users' fault\nnot a panic\n            FAIL [ 1s] shop printed\n        \
        note [ 1s] shop printed\n    Received [1, 2] from peer\n        \
        PASS [ 1s] shop b\n     Summary [ 1s] 2 tests run: 1 passed, 1 failed, 0 skipped\n";
    check(&[(output, 100, "red; 2 run; -[shop] a: SIGSEGV; +[shop] b; [shop] a x9")]);
}

#[test]
fn nextests_retries_are_counted_when_it_shows_only_failures() {
    let output = "    Starting 2 tests across 1 binary\n     \
        Summary [ 1s] 2 tests run: 2 passed (1 flaky), 0 skipped\n";
    check(&[(output, 0, "green; 2 run; (suite) x1")]);
}

#[test]
fn a_test_fails_nextests_stress_run_if_it_fails_any_iteration() {
    let run = |statuses: &[&str], summary: &str| {
        let iteration = |status| {
            format!(
                "        PASS [ 1s] [1/3] (1/2) shop a\n        {status} [ 1s] [1/3] (2/2) shop b\n \
                 Stress test [ 1s] iteration 1/3: 2 tests run: 2 passed, 1 skipped\n"
            )
        };
        let iterations: String = statuses.iter().map(iteration).collect();
        format!("    Starting 2 tests across 1 binary\n{iterations}     Summary [ 1s] {summary}\n")
    };
    let (green, red) = (
        "green; 2 run; 1 skipped; +[shop] a; +[shop] b",
        "red; 2 run; 1 skipped; -[shop] b: FAIL; +[shop] a",
    );
    check(&[
        (&run(&["PASS"; 3], "3/3 stress run iterations: 3 passed"), 0, green),
        (&run(&["PASS"], "1 stress run iteration: 1 passed"), 0, green),
        (&run(&["PASS", "FAIL"], "2/3 stress run iterations: 1 passed, 1 failed"), 100, red),
        // With `--no-fail-fast`, nextest exits 0 if the last iteration passes.
        (&run(&["FAIL", "FAIL", "PASS"], "3/3 stress run iterations: 1 passed, 2 failed"), 0, red),
    ]);
}

#[test]
fn ctest_counts_the_tries_that_follow_a_failure() {
    let run = |tries: &[(u8, &str)]| {
        let once = |(n, status): &(u8, &str)| {
            format!("    Start {n}: t{n}\n    Test #{n}: t{n} ......{status}    0.00 sec\n")
        };
        format!("Test project /p\n{}Total Test time\n", tries.iter().map(once).collect::<String>())
    };
    let (passed, failed) = ("   Passed", "***Failed");
    check(&[
        (&run(&[(1, failed), (1, passed)]), 0, "green; 1 run; +t1; t1 x1"),
        (&run(&[(1, failed); 3]), 8, "red; 1 run; -t1: Failed; t1 x2"),
        (&run(&[(1, passed), (1, passed)]), 0, "green; 1 run; +t1"),
        (&run(&[(1, passed), (2, "***Not Run")]), 0, "red; 1 run; +t1"),
        ("2>No tests were found!!!\nTest project /p\n", 0, "no tests"),
    ]);
}

#[test]
fn go_is_read_with_or_without_the_line_of_its_package() {
    let passes = "=== RUN   TestA\n    a_test.go:1: fine\n--- PASS: TestA (0.00s)\n";
    let fails = "=== RUN   TestA\n    no place\n    a_test.go:2: bad\n--- FAIL: TestA (0.00s)\n";
    let unbuilt = "2># shop\n2>\tnote.go:1\n2>a.go:3: undefined\n2>b.go:1: too\n\
        FAIL\tshop [build failed]\n";
    let cached = format!("{passes}PASS\nok  \ta\t(cached)\n");
    let unended = |whose| format!("the tests of {whose} did not reach their end");
    check(&[
        (&format!("{passes}{fails}FAIL\n"), 1, "red; 1 run; -TestA: a_test.go:2: bad"),
        (&format!("=== RUN   BenchmarkA\n{passes}PASS\n"), 0, "green; 1 run; +TestA"),
        (passes, 0, &format!("cut short; +TestA; {}", unended("a binary"))),
        ("--- FAIL: TestA (0.00s)\nFAIL\n", 1, "red; -TestA"),
        ("PASS\nFAIL\tshop\t0.1s\n", 0, "red"),
        (r#"{"Action":"start","Package":"shop"}"#, 0, &format!("cut short; {}", unended("shop"))),
        (unbuilt, 1, "build error; a.go:3: undefined"),
        (
            &format!("{passes}x{}PASS\n", passes.replace("TestA", "TestB")),
            0,
            "green; 2 run; +TestA; +TestB",
        ),
        (&cached, 0, "cut short; go replayed cached results; give it -count=1"),
        (&format!("{cached}{passes}PASS\nok  \tb\t1s\n"), 0, "green; 1 run; +[b] TestA"),
    ]);
}

#[test]
fn jests_tree_names_each_test_by_its_suites() {
    let tree = "FAIL a.js\n  api\n    ✓ lists\n  cart\n    ○ skipped x\n    big\n      \
        ✕ rounds\n    \
        ✓ adds (1 ms)\n\n  ✓ printed\n";
    let named = "-[a.js] cart big rounds; +[a.js] api lists; +[a.js] cart adds";
    let died = "FAIL a.js\n  ● Test suite failed to run\n\n    A jest worker was terminated\n";
    let ended = |start, tests| format!("{start}Test Suites: 1 failed\nTests:       {tests}\n");
    check(&[
        (
            &ended(tree, "1 failed, 1 skipped, 2 passed"),
            1,
            &format!("red; 3 run; 1 skipped; {named}"),
        ),
        (&ended("", "1 passed"), 0, "red; 1 run"),
        (&ended(died, "0 total"), 1, "crashed; A jest worker was terminated"),
    ]);
}

#[test]
fn mochas_tree_names_passes_unless_tests_printed_amid_it() {
    let tree =
        |noise| format!("\n> mocha\n\n  cart\n{noise}    - later\n    ✔ adds (80ms)\n  ✔ top\n");
    let run = |noise| tree(noise) + "\n  2 passing (1ms)\n";
    check(&[
        (&run(""), 0, "green; 2 run; +cart adds; +top"),
        (&run("noise\n"), 0, "green; 2 run"),
        (&run("   noise\n"), 0, "green; 2 run"),
        (&tree(""), 0, &format!("cut short; +cart adds; +top; {UNENDED}")),
    ]);
}

#[test]
fn mochas_errors_are_not_taken_for_its_headings() {
    let output = "  0 passing (1ms)\n  3 failing\n  1) a:\n  2) \"after all\" hook:\n     \
        Error: stuck\n      \
        9 failing\n      9 pending\n      3) deep:\n  1) again:\n  3) b:\n     Error: no\n  \
        4) beyond:\n";
    check(&[
        (output, 3, "red; 2 run; -a; -b: Error: no"),
        ("  1 passing (1ms)\n  1 failing\n  1) \"after all\" hook:\n", 0, "red; 1 run"),
    ]);
}

#[test]
fn node_tells_tests_from_files_and_suites() {
    let tap = |points| format!("TAP version 13\n{points}# duration_ms 1\n");
    let named_like_files = "ok 1 - /p/x\n---\nok 2 - parses test.js\n  noise\nok 3 - index.js\n\
        ok 4 - test/helper.js\nok 5 - /p/a b.js\n";
    let spec = "▶ cart\n  ✖ rounds (1ms)\n  ﹣ old (1ms)\n  ﹣ new (1ms) # SKIP\n  \
        ⚠ later (1ms) # TODO\n\
        ✖ cart (2ms)\nℹ duration_ms 1\n\n✖ failing tests:\n\ntest at a.js:2:4\n✖ rounds (1ms)\n  \
        Error: no\n\ntest at a.js:3:4\n⚠ later (1ms) # TODO\n  Error: x\n";
    check(&[
        (&tap(named_like_files), 0, "green; 3 run; +/p/x; +parses test.js; +index.js"),
        (&tap("ok 1 - test/a.js\n"), 0, "cut short; test/a.js reported no tests"),
        (&tap("ok 1 - test/a.js\nok 2 - b # SKIP\n"), 0, "no tests"),
        (spec, 1, "red; 2 run; 2 skipped; -rounds: Error: no; +later"),
        ("  ✔ adds (1ms)\n✖ cart (2ms)\nℹ duration_ms 1\n", 0, "red; 1 run; +adds"),
    ]);
}

#[test]
fn prove_passes_only_the_files_that_its_summary_does_not_blame() {
    let totals = "Files=2, Tests=8,  0 wallclock secs\n";
    let run = |row| {
        let files = "t/a.t .. ok\nt/b.t .. ?\nt/c.t .. skipped: no db\nFiles=9, Tests=9\n";
        format!("{files}Test Summary Report\nt/b.t (Wstat: {row}\n{totals}Result: FAIL\n")
    };
    let unplanned = |status| run(format!("{status} Tests: 0 Failed: 0)\n  Parse errors: No plan"));
    check(&[
        (&run("0 Tests: 2 Failed: 1)".into()), 1, "red; 8 run; -t/b.t; +t/a.t"),
        (&run("256 Tests: 2 Failed: 0)".into()), 0, "red; 8 run; +t/a.t"),
        (&run("0 Tests: 2 Failed: 0)\n  TODO passed: 2".into()), 1, "red; 8 run; +t/a.t; +t/b.t"),
        (&unplanned("512 (exited 2)"), 1, "crashed; +t/a.t; t/b.t: No plan"),
        (
            &(unplanned("512 (exited 2)")
                + "2>BEGIN failed--compilation aborted at t/b.t line 1.\n"),
            1,
            "build error; t/b.t: No plan",
        ),
        (&unplanned("0"), 1, "crashed; +t/a.t; t/b.t: No plan"),
        (&unplanned("11 (Signal: SEGV)"), 1, "crashed; +t/a.t; t/b.t: No plan"),
    ]);
    assert!(!completed(&read(totals, 0)).passes_named);
}

const SESSION: &str = "=== test session starts ===\n";
const LIST: &str = "=== short test summary info ===\n";

#[test]
fn pytest_names_tests_in_its_progress_and_its_lists() {
    let run = |middle: &str, counts| format!("{SESSION}{middle}=== {counts} in 0.1s ===\n");
    let verbose = "t::a PASSED [ 33%]\nt::b <- o.py RERUN [ 66%]\n=== printed ===\n\
        t::b FAILED [ 66%]\n\
        all PASSED\nt::c PASSED [100%]\n=== warnings summary ===\nt::quoted PASSED\n";
    let listed = "XPASS t::a on macs\nXPASS t::b[x y]\nPASSED t::c d\nSKIPPED [1] t.py:3: no\n\
        2>PASSED t::printed\n";
    let reruns = "=== rerun test summary info ===\nRERUN t::a\n";
    let teardown = "=== ERRORS ===\n___ ERROR at teardown of a ___\n";
    check(&[
        (
            &run(verbose, "1 failed, 2 passed, 1 rerun"),
            1,
            "red; 3 run; -t::b; +t::a; +t::c; t::b x1",
        ),
        (&run("[gw0] [100%] PASSED t::a \n", "1 passed"), 0, "green; 1 run; +t::a"),
        (
            &run(&[LIST, listed].concat(), "1 passed, 2 xpassed"),
            0,
            "green; 3 run; +t::a; +t::b[x y]; +t::c d",
        ),
        (&run(reruns, "1 passed, 1 rerun"), 0, "green; 1 run; t::a x1"),
        (&run("", "1 passed, 2 rerun"), 0, "green; 1 run; (suite) x2"),
        (&run(teardown, "1 passed, 1 error"), 1, "red; 1 run"),
    ]);
}

#[test]
fn quiet_pytest_is_read_with_a_bare_summary_or_none() {
    check(&[
        ("1 failed, 1 passed in 0.1s\n", 0, "red; 2 run"),
        ("no tests ran in 0.1s\n", 5, "no tests"),
        ("1 warning in 0.1s\n", 5, "no tests"),
        ("2 warnings in 0.1s\n", 5, "no tests"),
        (".. [100%]\n", 0, "green"),
        (&format!(".F [100%]\n{LIST}PASSED t::a\nFAILED t::b\n"), 1, "red; 2 run; -t::b; +t::a"),
        (&format!(". [100%]\n{LIST}ERROR t.py\n"), 1, "build error; ERROR t.py"),
        (&format!("{LIST}ERROR t.py\n"), 2, "build error; ERROR t.py"),
        (&format!("{LIST}FAILED t::b\n"), 1, &format!("crashed; -t::b; {UNENDED}")),
        (&format!("{SESSION}.. [100%]\n"), 0, &format!("cut short; {UNENDED}")),
    ]);
}

#[test]
fn a_session_that_a_test_of_pytests_starts_is_not_a_run() {
    let inner =
        format!("{SESSION}{LIST}FAILED inner::x\n1 failed in 0.1s\n=== 5 failed in 0.1s ===\n");
    let quiet = |section| format!(". [100%]\n=== {section} ===\n{inner}1 passed in 0.1s\n");
    check(&[
        (&format!("{SESSION}{inner}"), 0, &format!("cut short; {UNENDED}")),
        (&quiet("XFAILURES"), 0, "green; 1 run"),
        (&quiet("PASSES"), 0, "green; 1 run"),
    ]);
}

#[test]
fn tap_takes_a_bare_ok_only_within_its_plan() {
    let remarked = "1..3\nokay\nok  \tshop\t1s\nok\nnot ok - b # time=1ms\n# Subtest: x\n# why\n\
        not ok 3 - c #1 # TODO\nok\n";
    let unplanned = "the TAP output has no plan such as `1..3`, so nothing shows that it is whole";
    check(&[
        (remarked, 1, "red; 3 run; -b: why; +test 1; +c #1"),
        ("1..2\nnot ok 1 - a\nok 2 - b\n# a note\n", 1, "red; 2 run; -a; +b"),
        (
            "1..3\nok 1 a # in 12 ms\nnot ok 2 b # timeout after 1 s\nok 3 c # in 2 ways\n",
            1,
            "red; 3 run; -b; +a; +c # in 2 ways",
        ),
        ("TAP version 13\nok\n1..1\n", 0, "green; 1 run; +test 1"),
        ("ok - a\n", 0, &format!("cut short; +a; {unplanned}")),
        ("Bail out! no db\n", 0, "crashed; Bail out! no db"),
    ]);
}

#[test]
fn a_tap_directive_is_a_whole_word_behind_a_hash_that_follows_a_space() {
    let run = |point| format!("1..2\nok 1 - a\n{point}\n");
    check(&[
        (&run("not ok 2 - issue#todo"), 0, "red; 2 run; -issue#todo; +a"),
        (&run("not ok 2 - tags #todos"), 0, "red; 2 run; -tags #todos; +a"),
        (&run("not ok 2 - calls #skipper"), 0, "red; 2 run; -calls #skipper; +a"),
        (&run("not ok 2 - b #TODO: later"), 0, "green; 2 run; +a; +b"),
        (&run("ok 2 # Skipped: no db"), 0, "green; 1 run; 1 skipped; +a"),
    ]);
}

#[test]
fn verbose_unittest_names_its_passes_even_if_it_stops_early() {
    let output = "test_a (m.C.test_a) ... ok\ntest_b (m.C)\nIts docstring ... expected failure\n\
        test_c (m.C.test_c) ... FAIL\nok\ntest_d (m.C.test_d) ... skipped 'x'\nok\n\
        test it (m.C) ... ok\ntest_e (a b) ... ok\n";
    check(&[(output, 0, &format!("cut short; +m.C.test_a; +m.C.test_b; {UNENDED}"))]);
}

#[test]
fn exunit_shows_where_each_of_its_runs_starts() {
    let start = "Running ExUnit with seed: 1, max_cases: 4\n";
    let run = format!("{start}Finished in 0.1 seconds\n2 tests, 0 failures\n");
    let none = "There are no tests to run\n";
    check(&[
        (&run.repeat(2), 0, "green; 4 run"),
        (&format!("{run}{start}"), 0, &format!("cut short; {UNENDED}")),
        (&format!("{run}3 tests, 1 failure\n"), 0, "green; 2 run"),
        (none, 0, "no tests"),
        (&format!("{run}{none}"), 0, "green; 2 run"),
    ]);
}

#[test]
fn jests_failures_count_once_however_often_it_lists_them() {
    let file = "FAIL a.test.js\n  ● cart › adds\n\n    no\n\n";
    let end = "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 total\n";
    let red = "red; 1 run; -[a.test.js] cart adds: no";
    check(&[
        (&format!("{file}Summary of all failing tests\n{file}{end}"), 1, red),
        (&format!("{file}  ● cart › adds\n\n    again\n{end}"), 1, red),
        (file, 1, &format!("crashed; -[a.test.js] cart adds: no; {UNENDED}")),
    ]);
}

#[test]
fn jests_file_may_have_brackets_in_its_path() {
    let run = |path| {
        format!(
            "PASS {path}\n  ✓ a\nTest Suites: 1 passed, 1 total\nTests:       1 passed, 1 total\n"
        )
    };
    check(&[
        (&run("old (2)/a.tsx"), 0, "green; 1 run; +[old (2)/a.tsx] a"),
        (&run("old (2)/a.tsx (5.2 s) "), 0, "green; 1 run; +[old (2)/a.tsx] a"),
    ]);
}

#[test]
fn a_go_failure_is_explained_by_its_panic_then_its_error_then_its_first_log_line() {
    let run = |lines: &str| {
        format!("=== RUN   TestA\n{lines}--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n")
    };
    let (logged, error) = ("    a_test.go:5: first\n", "        \tError:      \tNot equal\n");
    let red = |message| format!("red; 1 run; -[shop] TestA: {message}");
    check(&[
        (&run(&format!("Error: printed\n{logged}")), 1, &red("a_test.go:5: first")),
        (&run(&format!("{logged}{error}")), 1, &red("Not equal")),
        (&run(&format!("{error}panic: boom\n")), 1, &red("panic: boom")),
        (&run(&format!("    log: === RUN   TestB\n{logged}")), 1, &red("a_test.go:5: first")),
    ]);
}

#[test]
fn parallel_go_tests_keep_their_own_messages() {
    let output = "=== RUN   TestA\n=== RUN   TestB\n=== CONT  TestA\n    a_test.go:5: no\n\
        --- FAIL: TestA (0.00s)\n--- PASS: TestB (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n";
    check(&[(output, 1, "red; 2 run; -[shop] TestA: a_test.go:5: no; +[shop] TestB")]);
}

#[test]
fn a_failed_suite_makes_vitest_red_whatever_its_status() {
    let output = " RUN  v3.2.7 /p\n⎯⎯ Failed Suites 1 ⎯⎯\n \
        Test Files  1 failed (1)\n      Tests  1 passed (1)\n";
    check(&[(output, 0, "red; 1 run")]);
}

#[test]
fn libtests_terse_format_names_its_failures() {
    let output = "running 2 tests\n.\nb --- FAILED\n";
    check(&[(output, 101, "crashed; -b; a test binary ended before its summary")]);
}

#[test]
fn pytest_says_when_it_could_not_collect() {
    let output = "=== test session starts ===\n\
        !!!!! Interrupted: 1 error during collection !!!!!\n=== 1 error in 0.1s ===\n";
    check(&[(output, 2, "build error; Interrupted: 1 error during collection")]);
}

#[test]
fn a_go_package_that_panics_as_it_loads_has_crashed() {
    let output = r#"{"Action":"output","Package":"b","Output":"panic: no\n"}
{"Action":"fail","Package":"b"}
"#;
    check(&[(output, 1, "crashed; the tests of b did not reach their end")]);
}

#[test]
fn ava_is_read() {
    let failures = "  ✔ adds (200ms)\n  - [skip] rests\n  ✘ [fail]: throws up Error thrown in test\n  \
                    ✘ [fail]: a › before hook Error\n  ─\n\n  throws up\n\n  a › before hook\n  ─\n";
    let unloaded = "  Uncaught exception in a.js\n  SyntaxError: no\n  \
                    ✘ a.js exited with a non-zero exit code: 1\n  ─\n";
    check(&[
        ("\n  ✔ adds\n  ─\n\n  1 test passed\n", 0, "green; 1 run; +adds"),
        (failures, 1, "red; 2 run; 1 skipped; -throws up: Error thrown in test; +adds"),
        ("  ✖ adds Is wrong\n  ─\n\n  adds\n", 1, "red; 1 run; -adds: Is wrong"),
        (unloaded, 1, "build error; SyntaxError: no"),
        ("  ✘ 1 test remaining in a.js\n  ─\n", 1, "crashed; 1 test remaining in a.js"),
    ]);
}
