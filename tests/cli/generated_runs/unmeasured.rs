//! A score claims no more than it measured.

use super::{NO_DOCTESTS, Scored, cargo_project};
use crate::support::Project;

fn with_features() -> Project {
    let code = "#[cfg(feature = \"a\")] pub fn not(a: bool) -> bool { !a }
        #[test] fn t() { #[cfg(feature = \"a\")] assert!(not(false)); }";
    let manifest = format!("{NO_DOCTESTS}[features]\na = []\nb = []");
    cargo_project(2021, &manifest, &[("src/lib.rs", code)])
}

#[test]
fn a_score_that_built_no_mutant_has_no_verdict() {
    let ran = with_features().truekill(&["score", "--min-score", "50"]).exits(3);
    ran.prints("judged 0 of 3").prints("no mutant was built");
}

#[test]
fn runs_are_resumed_and_merged_only_with_the_same_features() {
    let project = with_features();
    let score = |args: &str| project.truekill(&args.split(' ').collect::<Vec<_>>());
    score("score --family unary --features a,b --shard 1/2 --out ../1").exits(0);
    score("score --family unary --features b,a --shard 1/2 --resume=../1").exits(0);
    score("score --family unary --features a --shard 1/2 --resume=../1").exits(1).says("settings");
    score("score --family unary --features a --shard 2/2 --out ../2").exits(0);
    score("merge ../1 ../2 --out ../all").exits(1).says("--features=b");
}

#[test]
fn changed_code_with_no_mutant_is_named_with_the_reason() {
    let old = "pub mod other;\n#[test] fn t() {}\n";
    let files = [("src/lib.rs", old), ("src/other.rs", "")];
    let project = cargo_project(2021, NO_DOCTESTS, &files);
    let new = "use std::fmt;
        pub unsafe fn raw(a: u8) -> u8 {
            // A comment.
            a + 1
        }
        pub const NAME: &str = \"name\";
        #[cfg_attr(any(), mutants::skip)] pub fn skipped(a: u8) -> u8 { a }
        #[test] fn u() {}\n";
    project.write("src/lib.rs", [new, old].concat()).write("src/other.rs", "fn f() -> u8 { 1 }");
    let args = ["--since", "HEAD", "--exclude", "other.rs"];
    let warnings = Scored::of(&project, "all", &args).ran.exits(0).json()["warnings"].clone();
    let warnings = warnings.as_array().unwrap().iter().map(|it| it.as_str().unwrap());
    let named: Vec<_> =
        warnings.filter_map(|it| it.strip_prefix("no mutant on the changed code at ")).collect();
    let expected = [
        "src/lib.rs:2-4: an `unsafe fn`",
        "src/lib.rs:6: no family of mutants changes anything there",
        "src/other.rs:1: the filters leave it out",
    ];
    assert_eq!(named, expected);

    project.write("src/other.rs", "fn f( -> u8 { 1 }");
    project.truekill(&["score", "--since", "HEAD"]).exits(1).says("src/other.rs cannot be judged");
}

#[test]
fn a_spent_budget_records_no_reach_and_calls_nothing_uncovered() {
    let lib = "pub fn tested() -> bool { true }\npub fn untested() -> bool { true }\n\
               #[test] fn checks() { std::fs::write(\"../shared/ran\", \"\").unwrap(); assert!(tested()) }\n";
    let files = [("src/lib.rs", lib), ("truekill.toml", crate::support::SHARING)];
    let project = cargo_project(2021, NO_DOCTESTS, &files);
    let scored = Scored::of(&project, "body", &["--budget", "1ms"]);
    scored.has("tested", &["unproven"]).has("untested", &["unproven"]);
    assert!(!project.shared("ran").exists());
    let resumed = Scored::of(&project, "body", &["--resume"]);
    resumed.killed("tested", "checks").has("untested", &["uncovered"]);
}
