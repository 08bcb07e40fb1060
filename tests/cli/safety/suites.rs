//! Suites that behave badly, and the load beside them.

use std::process::Stdio;

use rustix::process::Signal;

use super::scene::{Run, assert_untouched, meeting_the_mutant, project};
use crate::support::wait_until;

#[test]
fn a_suite_that_ignores_sigterm_is_ended_by_an_interrupt_and_by_the_guardian() {
    for (signal, code) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let project = meeting_the_mutant("trap '' TERM\ntouch \"$OUT/gate\"\nsleep 1000");
        let run = Run::held(&project, &["score"]);
        run.signal(signal);
        assert_eq!(run.finish().code, code);
        assert_untouched(&project);
    }
}

#[test]
fn a_daemon_that_holds_stdout_delays_nothing_and_is_ended() {
    let project = meeting_the_mutant("setsid sleep 1000 &");
    project.truekill(&["score"]).exits(0).prints("killed");
    assert_untouched(&project);
}

#[test]
fn a_suite_that_reads_stdin_finds_it_empty() {
    let project = project();
    let mut rate = project.command(&["rate", "-n", "1", "--", "sh", "-c", "cat; sh test.sh"]);
    let mut run = Run::of(&project, rate.stdin(Stdio::piped()));
    wait_until("the run ends though its stdin is open", || run.is_over());
    run.finish().exits(0);
}

#[test]
fn the_load_takes_the_suites_core_from_it() {
    let project = project();
    // The kernel's own account: nanoseconds on the core, then nanoseconds waiting for it.
    let suite =
        "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; cat /proc/$$/schedstat > ../stat";
    let args = ["rate", "-n", "1", "--load", "3", "--cpus", "1", "--", "sh", "-c", suite];
    project.truekill(&args).exits(0).prints("3 busy loops").prints("of a core per thread");
    let stat = std::fs::read_to_string(project.outside("stat")).unwrap();
    let times: Vec<u64> = stat.split_whitespace().map(|word| word.parse().unwrap()).collect();
    assert!(times[1] > times[0], "the suite ran more than it waited: {stat}");
}
