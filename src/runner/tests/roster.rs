//! Passes that are read in the light of earlier ones.

use super::*;
use crate::model::{Purpose, Request, Selection, Subject};

const MUTANT: Subject = Subject::Mutant(0);

/// The passes of one command, whose mutant is in `cart.c`.
struct Series(&'static str, Roster);

impl Series {
    fn of(command: &'static str) -> Self {
        Self(command, Roster::default())
    }

    /// What is `told` of the pass, behind a `~` if it was filtered, or `again`.
    fn pass(&self, subject: Subject, only: &[&str], output: &str, status: i32) -> String {
        let selection = match only {
            [] => Selection::Whole,
            _ => Selection::Only(only.iter().map(|name| TestId::named(name)).collect()),
        };
        let purpose = Purpose::Search;
        let request = Request {
            id: 0,
            subject,
            profile: 0,
            selection,
            purpose,
            seed: 1,
            stop_at_failure: false,
        };
        let filter = self.1.filter(&request);
        let extras = Extras { only: filter.only.as_deref(), vetted: filter.vetted, ..extras() };
        let invocation = shell(self.0).invocation(None, &extras);
        let mut reader = Reader::new(&Format::Auto, Path::new("."), &[], &invocation);
        feed(&mut reader, output);
        let mutated = [Path::new("src/cart.c")];
        let settled = self.1.settle(&request, &filter, &mutated, reader, Exit::Code(status));
        let told = if settled.again { "again".into() } else { told(&settled.reading) };
        format!("{}{told}", if invocation.filtered { "~" } else { "" })
    }
}

/// What libtest prints of these tests. One that starts with `-` fails.
fn libtest(tests: &[&str]) -> String {
    let line = |test: &&str| match test.strip_prefix('-') {
        Some(name) => format!("test {name} ... FAILED\n"),
        None => format!("test {test} ... ok\n"),
    };
    let failed = tests.iter().filter(|test| test.starts_with('-')).count();
    let (all, lines) = (tests.len(), tests.iter().map(line).collect::<String>());
    format!(
        "running {all} tests\n{lines}\ntest result: ok. {} passed; {failed} failed; 0 ignored\n",
        all - failed
    )
}

#[test]
fn what_a_failed_wrapper_says_beside_its_tests_decides_who_is_to_blame() {
    let (a, b) = ("1..1\nok 1 - a\n", "1..1\nok 1 - b\n");
    let series = Series::of("make");
    series.pass(Subject::Control, &[], &format!("{a}{b}"), 0);
    let traceback = "Traceback (most recent call last):\nKeyError: 1\n";
    for (output, expected) in [
        (format!("{a}{b}coverage is below 100%\n"), "green; 2 run; +a; +b"),
        (format!("{a}{b}tax.py:1:2: error: unused\n"), "green; 2 run; +a; +b"),
        (format!("{a}{b}{traceback}"), "green; 2 run; +a; +b"),
        (format!("{a}tax.c:1:2: error: no\n"), "build error; tax.c:1:2: error: no"),
        (format!("{a}{b}cart.c:1:2: error: no\n"), "build error; cart.c:1:2: error: no"),
        ("1..1\nnot ok 1 - a\ntax.c:1:2: error: no\n".into(), "build error; tax.c:1:2: error: no"),
        (format!("{a}1..1\nnot ok 1 - b\nSyntaxError: in its input\n"), "red; 2 run; -b; +a"),
        (format!("{a}Segmentation fault\n"), "red; 1 run; +a; Segmentation fault"),
        (format!("{a}{traceback}"), "red; 1 run; +a; KeyError: 1"),
    ] {
        assert_eq!(series.pass(MUTANT, &[], &output, 2), expected, "{output}");
    }
}

#[test]
fn a_failed_test_that_quotes_a_syntax_error_is_a_failure_in_a_narrowed_pass_too() {
    let output = "\n  0 passing (1ms)\n  1 failing\n\n  1) parses:\n     SyntaxError: bad query\n";
    let told = Series::of("mocha {args}").pass(MUTANT, &["parses"], output, 1);
    assert_eq!(told, "~red; 1 run; -parses: SyntaxError: bad query");
}

#[test]
fn a_linter_after_a_narrowed_pass_is_no_build_error() {
    let output = libtest(&["a"]) + "2>error: could not compile `shop` due to 1 previous error\n";
    let series = Series::of("cargo test {args} && cargo clippy");
    assert_eq!(series.pass(MUTANT, &["a"], &output, 101), "~green; 1 run; +a");
}

#[test]
fn an_exception_while_loading_is_red_unless_the_code_does_not_compile() {
    let load = |subject, error: &str| {
        Series::of("mocha").pass(subject, &[], &format!("{error}\n    at a.js:1:2\n"), 1)
    };
    for error in [
        "TypeError: x is undefined",
        "Error: Cannot find module './b'",
        "SqliteError: near \"FROM\": syntax error",
        "SyntaxError: Unexpected end of JSON input",
    ] {
        assert_eq!(load(MUTANT, error), format!("crashed; {error}"));
        assert_eq!(load(Subject::Control, error), format!("build error; {error}"));
    }
    let regex = "SyntaxError: Invalid regular expression: /(/";
    assert_eq!(load(MUTANT, regex), format!("build error; {regex}"));
    let made = format!("{regex}\n    at new RegExp (<anonymous>)");
    assert_eq!(load(MUTANT, &made), format!("crashed; {regex}"));
}

#[test]
fn a_narrowed_pass_counts_the_chosen_tests_and_needs_them() {
    let series = Series::of("cargo test");
    series.pass(Subject::Control, &[], &libtest(&["a", "b"]), 0);
    assert_eq!(series.pass(MUTANT, &["a"], &libtest(&["a", "b"]), 0), "~green; 1 run; +a");
    let missing = "~no tests; no test of that name ran";
    assert_eq!(series.pass(MUTANT, &["a"], &libtest(&["-b"]), 101), missing);
    assert_eq!(series.pass(MUTANT, &["typo"], &libtest(&[]), 0), missing);
}

#[test]
fn a_test_that_the_filter_cannot_find_is_picked_out_of_whole_passes() {
    let series = Series::of("cargo test");
    assert_eq!(series.pass(MUTANT, &["a"], &libtest(&[]), 0), "~again");
    for _ in 0..2 {
        assert_eq!(series.pass(MUTANT, &["a"], &libtest(&["a", "-b"]), 101), "green; 1 run; +a");
    }
}

#[test]
fn a_filter_that_would_override_the_projects_own_waits_until_the_test_has_run_under_that() {
    let series = Series::of("cargo test -- --skip live");
    let missing = "no tests; no test of that name ran";
    assert_eq!(series.pass(MUTANT, &["a"], &libtest(&["a", "b"]), 0), "again");
    assert_eq!(series.pass(MUTANT, &["a"], &libtest(&["a"]), 0), "~green; 1 run; +a");
    assert_eq!(series.pass(MUTANT, &["live"], &libtest(&["a", "b"]), 0), missing);
}

#[test]
fn a_name_that_changes_from_run_to_run_is_given_a_steady_one() {
    for (names, steady) in [
        (["sums (seed=-12)", "sums (seed=907)", "sums (seed=-3)"], "sums (seed=<varies>)"),
        (["at 10:04:58 opens", "at 10:04:59 opens", "at 10:05:00 opens"], "at <varies> opens"),
        (["holds[0x7fa1]", "holds[0x7fb2]", "holds[0x55c3]"], "holds[<varies>]"),
    ] {
        let series = Series::of("make");
        let pass = |subject, result: &str, name: &str| {
            let output = format!("1..3\nok 1 - case 1\nok 2 - case 2\n{result} 3 - {name}\n");
            series.pass(subject, &[], &output, 0)
        };
        pass(Subject::Control, "ok", names[0]);
        for name in &names[1..] {
            let expected = format!("red; 3 run; -{steady}; +case 1; +case 2");
            assert_eq!(pass(MUTANT, "not ok", name), expected);
        }
    }
}
