//! Failures that are not a mutant's doing make no kill.

use super::{NO_DOCTESTS, Scored, cargo_project};

const ARITHMETIC: &str = r#"
pub fn compute(a: u32, b: u32) -> u32 {
    let mut sum = a | b;
    sum ^= (a & 3) | (b & 5);
    sum ^= (a | 9) & (b ^ 6);
    sum
}
"#;

/// Alpha is set so low that these tests cannot themselves flake.
const STRICT: [&str; 4] = ["--alpha", "0.0000001", "--jobs", "2"];

#[track_caller]
fn assert_none_detected(scored: &Scored) {
    assert!(scored.rows.len() >= 10, "{:#?}", scored.rows);
    let is = |verdict| scored.rows.iter().filter(|row| row["verdict"] == verdict).count();
    assert_eq!(is("survived") + is("unproven"), scored.rows.len(), "{:#?}", scored.rows);
    assert!(is("survived") > 0, "{:#?}", scored.rows);
}

#[test]
fn a_test_that_checks_nothing_and_flakes_at_40_percent_kills_nothing() {
    let test = r#"
        #[test]
        fn flakes() {
            use std::hash::{BuildHasher, RandomState};
            compute(2, 3);
            assert!(RandomState::new().hash_one(0) % 10 >= 4);
        }"#;
    let lib = format!("{ARITHMETIC}{test}");
    let project = cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", &lib)]);
    let scored = Scored::of(&project, "cargo-mutants", &STRICT);
    assert_none_detected(&scored);
    assert!(scored.rows.iter().any(|row| row["passes"].to_string().contains("flakes")));
}

#[test]
fn tests_that_cannot_run_side_by_side_kill_nothing() {
    let test = r#"
        #[test]
        fn needs_the_port() {
            std::fs::create_dir("port").expect("in use");
            compute(2, 3);
            std::thread::sleep(std::time::Duration::from_millis(10));
            std::fs::remove_dir("port").unwrap();
        }"#;
    let lib = format!("{ARITHMETIC}{test}");
    let project = cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", &lib)]);
    assert_none_detected(&Scored::of(&project, "cargo-mutants", &STRICT));
}

#[test]
fn a_fixture_that_one_mutant_destroys_is_there_for_the_next() {
    let lib = r#"
        pub fn destroys() -> bool { false }
        pub fn checked() -> u8 { 7 }

        #[test]
        fn tidies() { if destroys() { let _ = std::fs::remove_file("fixture"); } }

        #[test]
        fn reads() { assert_eq!(std::fs::read_to_string("fixture").unwrap(), checked().to_string()); }
    "#;
    let project = cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", lib), ("fixture", "7")]);
    Scored::of(&project, "body", &["--jobs", "1", "--", "cargo", "test", "--", "--test-threads=1"])
        .has("destroys", &["survived"])
        .killed("checked", "reads");
    assert_eq!(project.read("fixture"), "7");
}
