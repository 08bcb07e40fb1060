//! Passes that measure nothing: they do not build, run no tests, end early or are void.

use super::scenario::Pass::*;
use super::suite::{Mode, Suite};
use super::{MUTANT, assert_row, killers};
use crate::model::{Subject, Verdict};

fn suite() -> Suite {
    Suite::new(Mode::NoFilter, 2, 1)
}

#[test]
fn a_mutant_is_unviable_after_a_build_error_on_both_sides_of_a_control() {
    let run = suite().play(&[BuildFails], &[Green]);
    let subjects: Vec<_> = run.log.iter().map(|made| made.request.subject).collect();
    assert_eq!(subjects, [Subject::Control, MUTANT, Subject::Control, MUTANT]);
    assert_eq!((run.row().verdict, run.row().confirmed), (Verdict::Unviable, true));
}

#[test]
fn one_build_error_is_believed_under_quick_or_a_limit_of_one_pass() {
    for suite in [suite().quick(), suite().at_most(1)] {
        let run = suite.play(&[BuildFails], &[Green]);
        assert_eq!((run.verdicts(), run.count(MUTANT)), (vec![Verdict::Unviable], 1));
    }
}

#[test]
fn a_mutant_that_has_built_once_is_never_unviable() {
    for first in [Green, RunsNoTests] {
        let run = suite().play(&[first, BuildFails], &[Green]);
        assert_row(run.row(), Verdict::Unproven, "its last passes did not build");
    }
}

#[test]
fn a_mutant_is_given_up_after_three_such_passes_in_a_row_or_at_its_limit() {
    assert_eq!(suite().play(&[RunsNoTests], &[Green]).count(MUTANT), 3);
    let limited = suite().at_most(2).play(&[RunsNoTests], &[Green]);
    assert_row(limited.row(), Verdict::Unproven, "its last passes ran no tests");
    assert_eq!(limited.count(MUTANT), 2);
    let two_at_a_time = [ExitsEarly, ExitsEarly, Green].repeat(2);
    assert_eq!(suite().play(&two_at_a_time, &[Green]).verdicts(), [Verdict::Survived]);
}

#[test]
fn a_void_pass_ends_the_case_even_in_a_narrowed_trial() {
    let run = Suite::new(Mode::Filter, 2, 1).play(&[Fails(&[0]), Void], &[Green]);
    assert_row(run.row(), Verdict::NotApplied, "HEAD moved");
    assert_eq!((run.count(MUTANT), run.row().confirmed), (2, false));
}

#[test]
fn a_narrowed_pass_or_control_that_finds_no_test_gives_way_to_the_whole_suite() {
    let suite = Suite::new(Mode::Filter, 2, 1);
    let pass = suite.play(&[Fails(&[0]), RunsNoTests, Fails(&[0])], &[Green]);
    let control = suite.play(&[Fails(&[0])], &[Green, RunsNoTests, Green]);
    for run in [pass, control] {
        assert_eq!(killers(run.row()), ["t00"]);
        assert!(run.ends_on_the_whole_suite());
    }
}

#[test]
fn the_first_control_gets_three_tries_and_no_mutant_runs_without_it() {
    let never = suite().play(&[Green], &[Void]);
    assert_row(never.row(), Verdict::Unproven, "3 controls in a row were void");
    assert_eq!((never.count(Subject::Control), never.count(MUTANT)), (3, 0));
    let third = suite().play(&[Green], &[RunsNoTests, RunsNoTests, Green]);
    assert_eq!(third.verdicts(), [Verdict::Survived]);
}

#[test]
fn later_controls_are_given_up_only_after_three_in_a_row() {
    let stop = suite().play(&[Fails(&[0])], &[Green, BuildFails]);
    assert_row(stop.row(), Verdict::Unproven, "3 controls in a row did not build");
    assert_eq!(stop.row().controls.len(), 3);
    let two_at_a_time = [Green, RunsNoTests, RunsNoTests].repeat(9);
    assert_eq!(suite().play(&[Fails(&[0])], &two_at_a_time).verdicts(), [Verdict::Killed]);
}
