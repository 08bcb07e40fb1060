//! What is said of survivors: their findings, their advice, and how much of it is shown.

use serde_json::{Value, json};

use super::written::Written;
use crate::support::Ran;

/// A generated mutant, as `FILE FUNCTION FAMILY FIRST_LINE LAST_LINE VERDICT`. They are named `m0`,
/// `m1` and so on.
fn generated<Text: AsRef<str>>(mutants: &[Text]) -> Written {
    let fields: Vec<Vec<&str>> =
        mutants.iter().map(|it| it.as_ref().split(' ').collect()).collect();
    let names: Vec<String> = (0..fields.len()).map(|at| format!("m{at}")).collect();
    let verdicts: Vec<_> = names.iter().zip(&fields).map(|(name, it)| (&**name, it[5])).collect();
    let mut score = Written::score(&verdicts).each("mutant", "origin", json!("generated"));
    let events = score.events.iter_mut().filter(|(kind, _)| kind == "mutant");
    for ((_, event), fields) in events.zip(&fields) {
        let at = |field: usize, column| json!({"line": fields[field].parse::<u32>().unwrap(), "column": column});
        (event["file"], event["function"]) = (json!(fields[0]), json!(fields[1]));
        (event["family"], event["description"]) = (json!(fields[2]), json!("replace > with >="));
        event["span"] = json!({"start": at(3, 5), "end": at(4, 9)});
    }
    score
}

fn explained() -> Written {
    let reached_by: Vec<Value> = ["near", "far", "farthest"]
        .map(|name| json!({"name": name, "group": "it", "file": "tests/it.rs", "line": name.len()}))
        .into();
    let explanation = json!({
        "reached_by": reached_by, "reaching_tests": 30, "needs": "input",
        "advice": "Run 41 times, never with `size == MAX`.",
    });
    generated(&["a.rs fits binary 2 2 survived"]).each("verdict", "explanation", explanation)
}

fn report(score: &Written, flags: &[&str]) -> Ran {
    Ran::of(score.alone().command(&["report", "run"]).args(flags)).exits(0)
}

/// The first line of each finding.
fn headings(ran: &Ran) -> Vec<&str> {
    let is_heading =
        |line: &&str| line.starts_with("survived  ") || line.starts_with("uncovered  ");
    ran.stdout.lines().filter(is_heading).collect()
}

#[test]
fn a_survivor_has_its_change_its_closest_tests_and_its_advice() {
    report(&explained(), &[]).prints(
        "survived  a.rs:2: replace > with >= in fits · m0\n  - size > MAX\n  + size >= MAX\n  \
         Run by near (tests/it.rs:4), far (tests/it.rs:3) and 28 more tests.\n  \
         Needs an input. Run 41 times, never with `size == MAX`.\n",
    );
    report(&explained(), &["-v"]).prints("farthest (tests/it.rs:8) and 27 more tests.");
}

#[test]
fn a_test_is_placed_once_and_a_placeholder_is_put_in_words() {
    let reached_by = json!([
        {"name": "a.rs - f (line 3)", "file": "a.rs", "line": 3},
        {"name": "t.py::b", "file": "t.py", "line": 8},
        {"name": "(all tests in one process)"},
    ]);
    let score = explained().each("verdict", "explanation", json!({"reached_by": reached_by}));
    report(&score, &["-v"])
        .prints("Run by a.rs - f (line 3), t.py::b (line 8) and the suite as a whole.");
}

#[test]
fn every_format_has_the_same_advice() {
    for format in ["markdown", "html", "junit", "stryker", "sarif", "github"] {
        let ran = report(&explained(), &["--format", format]);
        ran.prints("Needs an input. Run 41 times, never with ").prints("near (tests/it.rs:4)");
    }
    let stryker = report(&explained(), &["--format", "stryker"]).json();
    assert_eq!(stryker["files"]["a.rs"]["mutants"][0]["coveredBy"], json!(["0", "1", "2"]));
    assert_eq!(stryker["testFiles"]["it"]["tests"][1], json!({"id": "1", "name": "far"}));
}

#[test]
fn code_in_advice_is_code_in_markdown_and_nothing_else_is_markup() {
    for (advice, shown) in
        [("`a < *b` in <i>", r"`a < *b` in \<i\>"), ("`s == `<b>``", r"\`s == \`\<b\>\`\`")]
    {
        let explanation = json!({"needs": "input", "advice": advice});
        let score = explained().each("verdict", "explanation", explanation);
        report(&score, &["--format", "md"]).prints(&format!("- Needs an input. {shown}\n"));
    }
}

#[test]
fn an_unreached_function_takes_one_of_the_ten_annotations() {
    let mut mutants = vec!["a.rs unused body 1 20 uncovered".to_owned()];
    mutants.extend((2..20).map(|n| format!("a.rs unused literal {n} {n} uncovered")));
    mutants.push("z.rs last literal 7 7 survived".into());
    let ran = report(&generated(&mutants), &["--format", "github"]).prints("::error file=z.rs");
    let ran = ran.prints("no test calls unused · 19 mutants · Needs a test that calls it.");
    assert_eq!(ran.stdout.lines().count(), 2);
}

#[test]
fn a_named_survivor_has_the_changed_lines_of_each_of_its_files() {
    let diff =
        "--- a/x\n+++ b/x\n@@\n kept\n-\t\t-- one\n+\t\t\t++ one\n--- a/y\n+++ b/y\n@@\n-\t\ttwo\n";
    let score = Written::score(&[("A", "survived")]).each("mutant", "diff", json!(diff));
    report(&score, &[])
        .prints("src/a b.rs:2 · A\n  - -- one\n  + \t++ one\n  in y\n  - two\n  Needs a");
}

#[test]
fn what_one_test_would_mend_is_one_finding() {
    let score = generated(&[
        "a.rs unused body 2 4 uncovered",
        "a.rs unused binary 2 2 uncovered",
        "a.rs unused::inner body 3 4 uncovered",
        "a.rs unchecked body 10 12 survived",
        "a.rs unchecked body 10 12 unviable",
        "a.rs unchecked literal 11 11 survived",
        "a.rs checked body 20 29 survived",
        "a.rs checked body 20 29 killed",
        "a.rs checked literal 21 21 uncovered",
        "a.rs checked call 22 22 unviable",
        "a.rs checked literal 23 23 uncovered",
        "a.rs checked literal 25 25 killed",
        "a.rs checked literal 27 27 uncovered",
        "a.rs other literal 40 40 uncovered",
    ]);
    let expected = [
        "uncovered  a.rs:2: no test calls unused · 3 mutants",
        "survived  a.rs:10: the body of unchecked can be replaced unnoticed · 2 mutants",
        "survived  a.rs:20: replace > with >= in checked · m6",
        "uncovered  a.rs:21: no test runs the mutants of lines 21 to 23 in checked · 2 mutants",
        "uncovered  a.rs:27: replace > with >= in checked · m12",
        "uncovered  a.rs:40: replace > with >= in other · m13",
    ];
    assert_eq!(headings(&report(&score, &[]).prints("FAIL: 10 unexpected survivors")), expected);
    assert_eq!(report(&score, &["--json"]).json()["rows"].as_array().unwrap().len(), 14);
}

#[test]
fn a_new_survivor_comes_first_and_is_not_hidden_in_an_old_finding() {
    let score = generated(&["a.rs f body 2 9 survived", "a.rs f literal 5 5 survived"]);
    let ran = report(&score.set("settings/score/baseline", json!(["m0"])), &[]);
    assert!(headings(&ran)[0].ends_with("a.rs:5: replace > with >= in f · m1"), "{}", ran.stdout);
}

#[test]
fn the_terminal_fits_two_screens_and_verbose_gives_all() {
    let verdict = |n: u32| match n % 30 {
        _ if n.is_multiple_of(7) => "unproven",
        file if n / 30 <= file => "survived",
        _ => "killed",
    };
    let mutant = |n| format!("{}.rs f{} binary {n} {n} {}", n % 30, n / 90, verdict(n));
    let many: Vec<String> = (1..=900).map(mutant).collect();
    let survivors = many.iter().filter(|it| it.ends_with("survived")).count();
    for origin in ["generated", "named"] {
        let score = generated(&many).each("mutant", "origin", json!(origin));
        let brief = report(&score, &[]).prints(&format!("these 8 of {survivors} findings"));
        let brief = brief.prints("not shown: 20 more files, ").prints("123 rows with no verdict");
        assert!(brief.stdout.lines().count() <= 80, "{}", brief.stdout);
        let mut table = brief.stdout.lines().skip_while(|line| !line.starts_with("  file "));
        assert!(table.nth(1).unwrap().starts_with("  29.rs  0%"), "{}", brief.stdout);
        let all = report(&score, &["-v"]);
        assert_eq!(headings(&all).len(), survivors);
        assert!(!all.stdout.contains("not shown"));
    }
}

#[test]
fn the_first_findings_are_the_largest_and_of_different_functions() {
    let mut mutants: Vec<_> =
        (1..=9).map(|n| format!("a.rs crowded literal {n} {n} survived")).collect();
    mutants.extend((1..=9).map(|n| format!("b.rs small{n} body {n} {n} uncovered")));
    mutants
        .extend(["z.rs large body 1 9 uncovered".into(), "z.rs large call 5 5 uncovered".into()]);
    let ran = report(&generated(&mutants), &[]).prints("no test calls large");
    assert_eq!(headings(&ran).iter().filter(|line| line.contains("crowded")).count(), 1);
}

#[test]
fn pass_counts_and_the_rate_ruled_out_need_a_flake_or_verbose() {
    let steady = || Written::score(&[("A", "survived")]).each("verdict", "rules_out", json!(0.5));
    let counted = "A  survived  11 tests  0  rules out a kill rate over 50.0%";
    report(&steady(), &[]).prints("A  survived  11 tests\n");
    report(&steady(), &["-v"]).prints(counted);
    let tally = json!({"failed": 1, "ran": 3});
    let flaky = json!([{"test": {"name": "t"}, "with": tally, "without": tally}]);
    let flaked = steady().each("verdict", "flaky", flaky);
    report(&flaked, &[]).prints(counted);
    report(&flaked.each("mutant", "origin", json!("generated")), &[])
        .prints("  failures by pass: 0 · rules out a kill rate over 50.0%\n  flaky: t: 1/3 with");
}

#[test]
fn the_mutants_left_out_as_noise_are_counted() {
    let score = explained().set("settings/score/noise", json!({"logging": 12, "messages": 2}));
    for format in ["terminal", "markdown", "html"] {
        report(&score, &["--format", format]).prints("14 mutants in logging (12) and messages (2)");
    }
}
