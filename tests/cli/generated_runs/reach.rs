//! Every kind of test reaches mutants and kills them.

use super::{NO_DOCTESTS, Scored, cargo_project};

const LIB: &str = r#"
pub fn in_thread() -> u8 { 7 }
pub fn in_child() -> u8 { 7 }
pub fn in_harness() -> u8 { 7 }
pub fn unchecked() -> u8 { 7 }
pub fn unreached() -> u8 { 7 }
pub fn only_ignored() -> u8 { 7 }
pub fn after_another() -> u8 { 7 }

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    #[test]
    fn spawns_a_thread() {
        assert_eq!(std::thread::spawn(super::in_thread).join().unwrap(), 7);
        super::unchecked();
    }

    #[test]
    #[ignore]
    fn is_ignored() { assert_eq!(super::only_ignored(), 7); }

    static OTHER_RAN: AtomicBool = AtomicBool::new(false);

    fn second_checks() {
        if OTHER_RAN.swap(true, SeqCst) { assert_eq!(super::after_another(), 7); }
    }

    #[test]
    fn one() { second_checks() }

    #[test]
    fn other() { second_checks() }
}
"#;

const OUTSIDE: &str = r#"
use std::process::Command;

#[test]
fn starts_a_child_with_no_environment() {
    let output = Command::new(env!("CARGO_BIN_EXE_subject")).env_clear().output().unwrap();
    assert_eq!(output.stdout, b"7");
}

#[test]
fn reads_its_sources_and_git() {
    subject::unchecked();
    let line = "pub fn unreached() -> u8 { 7 }";
    assert!(std::fs::read_to_string("src/lib.rs").unwrap().contains(line));
    assert!(include_str!("../src/lib.rs").contains(line));
    let git = Command::new("git").args(["status", "--porcelain"]).output().unwrap();
    assert!(git.status.success() && git.stdout.is_empty(), "{git:?}");
}
"#;

#[test]
fn threads_children_and_custom_harnesses_kill_and_the_rest_is_uncovered() {
    let project = cargo_project(
        2021,
        &format!("{NO_DOCTESTS}[[test]]\nname = \"custom\"\nharness = false\n"),
        &[
            ("src/lib.rs", LIB),
            ("src/main.rs", "fn main() { print!(\"{}\", subject::in_child()) }"),
            ("tests/outside.rs", OUTSIDE),
            ("tests/custom.rs", "fn main() { assert_eq!(subject::in_harness(), 7) }"),
        ],
    );
    let scored = Scored::of(&project, "body", &[]);
    scored
        .killed("in_thread", "spawns_a_thread")
        .killed("in_child", "starts_a_child")
        .killed("in_harness", "custom")
        .killed("after_another", "all tests in one process")
        .has("unchecked", &["survived"])
        .has("unreached", &["uncovered"])
        .has("only_ignored", &["uncovered"]);
    scored.ran.exits(2);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

const DOCUMENTED: &str = r#"
/// ```
/// assert_eq!(subject::plain(), 7);
/// ```
pub fn plain() -> u8 { 7 }

/// ```should_panic
/// subject::refuses();
/// ```
pub fn refuses() { panic!() }

/// ```should_panic
/// subject::tolerated();
/// panic!();
/// ```
pub fn tolerated() -> u8 { 7 }

/// ```no_run
/// assert_eq!(subject::never_run(), 7);
/// ```
/// ```compile_fail
/// subject::never_run(1);
/// ```
pub fn never_run() -> u8 { 7 }
"#;

#[test]
fn doctests_kill_whether_rustdoc_merges_them_or_not() {
    for edition in [2021, 2024] {
        let project = cargo_project(edition, "", &[("src/lib.rs", DOCUMENTED)]);
        Scored::of(&project, "body", &[])
            .killed("plain", "plain (line 2)")
            .killed("refuses", "refuses (line 7)")
            .has("tolerated", &["survived"])
            .has("never_run", &["uncovered"]);
    }
}
