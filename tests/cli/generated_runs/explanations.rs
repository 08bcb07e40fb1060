//! A survivor says which tests reach it, and what they lack.

use serde_json::{Value, json};

use super::{Scored, cargo_project};
use crate::support::SHARING;

const CODE: &str = r#"pub fn fits(size: usize) -> bool { size <= MAX }
const MAX: usize = 4096;
pub fn fee(total: u32) -> u32 { if total > 50 { 0 } else { 5 } }
pub fn unused(a: u8) -> bool { a >= 1 }
pub fn wrapped(text: &str) -> Option<bool> { return Some(text.trim().len() >= 3); }
pub fn both(a: bool, b: bool) -> bool { a && b }
pub fn edge(a: u8) -> bool { a >= 7 }
pub fn tossed(a: u64) -> bool { a >= 1 }
pub fn threaded(a: u8) -> bool { a >= 100 }
/// ```
/// assert!(subject::documented(9));
/// ```
pub fn documented(a: u8) -> bool { a >= 2 }
#[cfg(test)]
mod tests;
"#;

const TESTS: &str = r#"use super::*;
#[test] fn everything() { assert!(fits(0) && wrapped("word") == Some(true)); }
mod sizes {
    #[test]
    fn fits_some() { assert!(super::fits(1) && !super::fits(5000)); }
}
#[test] fn fee_runs() { for total in [10, 20, 80] { fee(total); } }
#[test] fn pairs() { assert!(both(true, true) && !both(false, false)); }
#[test] fn limit() { edge(7); }
#[test] fn in_turn() {
    // It has another input in each process, as a randomised test would.
    let path = COUNTER;
    let count = std::fs::read(&path).unwrap_or_default().len();
    std::fs::write(path, vec![0; count + 1]).unwrap();
    for _ in 0..=count { tossed(2); }
    tossed(1);
    tossed(0);
}
#[test] fn threads() {
    std::thread::scope(|scope| { for a in 0..4 { scope.spawn(move || assert!(!threaded(a))); } });
}
"#;

#[test]
fn a_survivor_needs_a_test_an_input_or_an_assertion_or_nothing_is_claimed() {
    let project = cargo_project(2021, "", &[("src/lib.rs", CODE), ("truekill.toml", SHARING)]);
    let counter = project.shared("counter");
    project.write("src/tests.rs", TESTS.replace("COUNTER", &format!("{counter:?}")));
    let scored = Scored::of(
        &project,
        "boundary,condition,binary",
        &["--re", r"with (<|>|\|\||true) in", "--exclude-re", r"<= with >|>= with <|> with <"],
    );
    let row = |item: &str| -> &Value {
        let [row] = scored.rows_in(item)[..] else { panic!("{item}: {:#?}", scored.rows) };
        row
    };
    for (item, needs, advice) in [
        ("unused", "test", "No test runs it."),
        ("fits", "input", "Run 3 times, never with `size == MAX`."),
        ("wrapped", "input", "Run 1 time, never with `text.trim().len() == 3`."),
        ("both", "input", "Run 2 times, never with just one of `a` and `b` true."),
        ("threaded", "input", "Run 4 times, never with `a == 100`."),
        (
            "edge",
            "assertion",
            "`tests::limit` ran it with `a == 7`, which changed the result, and still passed.",
        ),
        (
            "fee",
            "assertion",
            "`total > 50` was false 2 of 3 times in `tests::fee_runs`, which still passed when it was always true.",
        ),
    ] {
        assert_eq!([&row(item)["needs"], &row(item)["advice"]], [needs, advice], "{item}");
        assert_eq!(row(item)["function"], item);
    }
    assert_eq!(row("fee")["outcomes"]["original"], json!({"yes": 1, "no": 2}));
    assert_eq!(row("fee")["outcomes"]["mutant"], json!({"yes": 3, "no": 0}));
    let again = project.write("src/lib.rs", CODE.replace("a >= 7", "a >= 8"));
    let again = again.truekill(&["score", "--survivors", "--dry-run"]).exits(0);
    let name = |item| row(item)["mutant"].as_str().unwrap();
    assert!(!again.stdout.contains(name("edge")));
    again.prints(name("fits")).says(&format!("leave it out: {}", name("edge")));
    let places = |item| -> Vec<String> {
        let tests = row(item)["reached_by"].as_array().unwrap().iter();
        tests
            .map(|it| format!("{} {}:{}", it["name"], it["file"], it["line"]).replace('"', ""))
            .collect()
    };
    assert_eq!(
        places("fits"),
        ["tests::sizes::fits_some src/tests.rs:5", "tests::everything src/tests.rs:2"]
    );
    assert_eq!(places("documented"), ["src/lib.rs - documented (line 10) src/lib.rs:10"]);
    assert!(places("unused").is_empty());
    assert_eq!(row("fits")["reaching_tests"], 2);
    assert_eq!(
        (&row("tossed")["verdict"], &row("tossed")["needs"]),
        (&json!("survived"), &Value::Null)
    );
}
