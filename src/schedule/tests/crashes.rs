//! Mutants that crash or hang the suite.

use super::scenario::Pass::*;
use super::suite::{MODES, Mode, Suite};
use super::{MUTANT, assert_row, flaky, killers};
use crate::model::{Judgement, Subject, Verdict};

fn without_build(mode: Mode) -> Suite {
    let mut suite = Suite::new(mode, 2, 1);
    suite.rules.has_build = false;
    suite
}

#[test]
fn a_crash_outside_any_test_kills_as_the_suite_and_is_never_narrowed() {
    for mode in MODES {
        let suite = Suite::new(mode, 2, 1);
        let run = suite.play(&[CrashesBefore(1)], &[Green]);
        assert_eq!((run.row().verdict, killers(run.row())), (Verdict::Killed, vec!["(suite)"]));
        assert_eq!(run.whole_passes(&suite, MUTANT), run.count(MUTANT));
    }
}

#[test]
fn a_crash_in_a_test_is_that_tests_kill_and_no_build_error() {
    for mode in MODES {
        let run = without_build(mode).play(&[CrashesIn(0)], &[Green]);
        assert_eq!((killers(run.row()), run.row().notes.len()), (vec!["t00"], 0), "{mode:?}");
    }
}

#[test]
fn a_hang_is_no_build_error() {
    let run = without_build(Mode::NoFilter).play(&[Hangs], &[Green]);
    assert_eq!((run.row().verdict, run.row().notes.len()), (Verdict::Timeout, 0));
}

#[test]
fn a_test_that_fails_once_and_then_hangs_is_a_timeout() {
    let run = Suite::new(Mode::NoFilter, 2, 1).play(&[Fails(&[0]), HangsIn(0)], &[Green]);
    assert_eq!((run.row().verdict, killers(run.row())), (Verdict::Timeout, vec!["t00"]));
}

#[test]
fn of_killers_that_fail_in_different_ways_the_plainest_names_the_verdict() {
    let with = [Fails(&[1]), HangsIn(0)].repeat(20);
    let run = Suite::new(Mode::Filter, 2, 1).play(&with, &[CrashesBefore(2)]);
    assert_eq!((run.row().verdict, killers(run.row())), (Verdict::Killed, vec!["t00", "t01"]));
}

#[test]
fn a_suspect_runs_alone_only_once_the_suite_itself_is_cleared() {
    let suite = Suite::new(Mode::Switched, 2, 1).listing("(suite)");
    let open = suite.play(&[Hangs, HangsIn(1)].repeat(20), &[Green]);
    assert_row(open.row(), Verdict::Timeout, "also failed, unconfirmed: t01");
    assert_eq!(open.whole_passes(&suite, MUTANT), open.count(MUTANT));
    let cleared = suite.play(&[CrashesBefore(2), Fails(&[0])], &[Green]);
    assert_eq!((killers(cleared.row()), flaky(cleared.row())), (vec!["t00"], vec!["(suite)"]));
    assert_eq!(cleared.log.last().unwrap().tests, Some(1));
}

#[test]
fn a_row_cites_no_control_of_other_tests_than_its_case_asked_for() {
    // Some of these want a control of t00 while others already want one of every test.
    let suite = Suite::new(Mode::Switched, 2, 5);
    let run = suite.play(&[Fails(&[0]), Hangs], &[Green]);
    assert_eq!(run.verdicts(), [Verdict::Timeout; 5]);
    let first = run.log.iter().find(|made| made.request.subject == Subject::Control).unwrap();
    let cited = |row: &Judgement| row.controls.contains(&first.request.id);
    assert_eq!(first.tests, Some(1));
    assert!(run.rows.iter().any(cited) && !run.rows.iter().all(cited));
}
