//! Mutants that hang or balloon.

use super::project;
use crate::support::row;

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
