//! Each runner's output in the versions and corners that the corpus does not have.

use super::*;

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
        +[a.test.js] cart settles; [a.test.js] cart rounds (no retry) x2; [a.test.js] cart settles x1";
    check(&[(output, 1, expected)]);
}
