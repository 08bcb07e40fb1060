//! Mutants that hang or balloon.

use super::project;
use crate::support::{Project, Ran, TRUEKILL, row};

#[test]
fn a_mutant_that_eats_memory_is_stopped_and_detected() {
    let project = project("");
    let balloon = "add() { x=0123456789; while :; do x=$x$x; done; }";
    project.mutant("balloon", "", "lib.sh", "add() { echo $(($1 + $2)); }", balloon);
    let args = ["score", "balloon", "--json", "--quick", "--memory", "32MiB", "--timeout", "2m"];
    assert_eq!(
        row(&project.truekill(&args).exits(0).json(), "balloon")["verdict"],
        "out-of-memory"
    );
}

#[test]
fn a_run_past_its_time_limit_is_red() {
    let args = ["rate", "-n", "1", "--json", "--timeout", "50ms", "--", "sleep", "600"];
    let document = project("").truekill(&args).exits(2).json();
    assert_eq!(document["rows"][0]["red_runs"][0]["outcome"], "timeout");
}

#[test]
#[cfg(target_os = "linux")]
fn the_mutants_of_one_large_file_do_not_each_hold_a_copy_of_it() {
    let comment = format!("# {}\n", "x".repeat(1 << 10)).repeat(4 << 10);
    let lines: String = (0..100).map(|n| format!("v{n}=1\n")).collect();
    let project = Project::with(&[("lib.sh", &(lines + &comment))]);
    for n in 0..100 {
        project.mutant(&format!("m{n}"), "", "lib.sh", &format!("v{n}=1"), &format!("v{n}=0"));
    }
    // Two copies for each would be 800 MiB.
    let script = "ulimit -d 400000; exec \"$0\" score --budget 1ms -- true";
    let mut command = project.program("sh");
    command.args(["-c", script, TRUEKILL]);
    Ran::of(&mut command).exits(3).prints("100 unproven");
}
