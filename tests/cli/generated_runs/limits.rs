//! Mutants that hang, balloon or crash.

use super::{NO_DOCTESTS, Scored, cargo_project};
use crate::support::Ran;

const LIB: &str = r#"
pub fn spins() -> bool { false }
pub fn blocks() -> bool { false }
pub fn balloons() -> bool { false }
pub fn aborts() -> bool { false }
pub fn exits() -> bool { false }

pub fn wait() { while spins() {} }

#[cfg(test)]
mod tests {
    // The guard must end the process, since a test may swallow a panic.
    #[test]
    fn waits() { let _ = std::panic::catch_unwind(super::wait); }

    #[test]
    fn parks() { if super::blocks() { loop { std::thread::park() } } }

    #[test]
    fn allocates() {
        if super::balloons() {
            let _held = std::hint::black_box(vec![1u8; 80 << 20]);
            loop { std::thread::park() }
        }
    }

    #[test]
    fn crashes() { if super::aborts() { std::process::abort() } }

    #[test]
    fn leaves() { if super::exits() { std::process::exit(0) } }
}
"#;

#[test]
fn hangs_balloons_and_crashes_are_told_apart() {
    let project = cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", LIB)]);
    // With an hour to spare, only the loop count can end the spinning.
    let patient = ["--timeout", "1h", "--memory", "48MiB", "--exclude-re", "blocks"];
    let scored = Scored::of(&project, "body", &patient);
    scored
        .has("spins", &["timeout"])
        .has("balloons", &["out-of-memory"])
        .killed("aborts", "crashes")
        .has("exits", &["unproven"]);

    Scored::of(&project, "body", &["--timeout", "1s", "--re", "blocks"])
        .has("blocks", &["timeout"]);
}

#[test]
fn a_process_that_a_test_leaves_behind_is_gone_before_the_next_test() {
    let lib = r#"
        pub fn unchecked() -> u8 { 7 }

        #[test]
        fn leaves_a_daemon() {
            unchecked();
            let pids = std::env::var("PIDS").unwrap();
            let earlier = std::fs::read_to_string(&pids).unwrap_or_default();
            assert!(earlier.is_empty() || !std::path::Path::new("/proc").join(earlier).exists());
            let daemon = std::process::Command::new("sleep").arg("600").spawn().unwrap();
            std::fs::write(pids, daemon.id().to_string()).unwrap();
        }
    "#;
    let project = cargo_project(2021, NO_DOCTESTS, &[("src/lib.rs", lib)]);
    let mut command = project.command(&["score", "--family", "body", "--jobs", "1", "--json"]);
    command.args(["--writable", "../shared"]);
    let document = Ran::of(command.env("PIDS", project.shared("pids"))).exits(2).json();
    for pass in document["rows"][0]["passes"].as_array().unwrap() {
        assert_eq!(pass["exit"], 0, "{document:#}");
    }
    let last = std::fs::read_to_string(project.shared("pids")).unwrap();
    assert!(!std::path::Path::new("/proc").join(last).exists());
}
