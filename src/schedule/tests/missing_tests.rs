//! Tests that run in controls, and not with the mutant.

use super::scenario::Pass::*;
use super::suite::{Mode, Suite};
use super::{MUTANT, assert_row, flaky};
use crate::model::{Subject, Verdict};

const NEVER_RAN: &str = "1 test never ran with it: t01";

fn suite() -> Suite {
    Suite::new(Mode::NoFilter, 2, 1)
}

#[test]
fn a_missing_test_is_waited_for_during_three_more_green_passes() {
    // A known reach needs no controls to tell which tests should run.
    for (mode, controls) in [(Mode::NoFilter, 3), (Mode::Switched, 0)] {
        let run = Suite::new(mode, 2, 1).play(&[Skips(1)], &[Green]);
        assert_row(run.row(), Verdict::Unproven, NEVER_RAN);
        assert_eq!((run.count(MUTANT), run.count(Subject::Control)), (2 + 3, controls));
    }
}

#[test]
fn it_is_waited_for_during_nine_passes_with_a_failure_that_may_have_hidden_it() {
    let run = suite().play(&[FailsAndSkips(0, 1)], &[Fails(&[0])]);
    assert_row(run.row(), Verdict::Unproven, NEVER_RAN);
    assert_eq!(run.count(MUTANT), 2 + 9);
}

#[test]
fn a_test_that_ran_only_once_allows_a_survivor_with_a_wider_bound() {
    let once = suite().play(&[Green, Skips(1)], &[Green]);
    assert_eq!((once.verdicts(), once.count(MUTANT)), (vec![Verdict::Survived], 5));
    assert!((once.row().rules_out.unwrap() - 0.95).abs() < 1e-6);
    let late = suite().play(&[Skips(1), Skips(1), Skips(1), Green], &[Green]);
    assert!(late.row().rules_out.unwrap() < 0.78);
}

#[test]
fn a_test_that_only_the_first_control_ran_is_not_waited_for() {
    let run = suite().play(&[Skips(1)], &[Green, Skips(1)]);
    assert_eq!((run.verdicts(), run.count(MUTANT)), (vec![Verdict::Survived], 2));
}

#[test]
fn where_no_pass_finishes_the_note_says_whether_the_controls_did() {
    let unnamed = Suite { names_passes: false, ..suite() };
    let never = unnamed.play(&[ExitsRed], &[ExitsRed]);
    assert_row(never.row(), Verdict::Unproven, "every control crashed, hung or was red");
    let once = unnamed.play(&[CrashesBefore(2)], &[Green, CrashesBefore(2)]);
    assert_row(once.row(), Verdict::Unproven, "no pass with it ran the suite to its end");
}

#[test]
fn one_broken_control_is_enough_to_blame_the_test_command_if_there_is_no_other() {
    let run = Suite::new(Mode::Switched, 2, 1).play(&[Skips(1), Hangs], &[ExitsRed]);
    assert_row(run.row(), Verdict::Unproven, "every control crashed, hung or was red");
    assert_eq!(run.count(Subject::Control), 1);
}

#[test]
fn a_test_that_failed_once_on_each_side_and_then_went_missing_is_flaky_and_unsettled() {
    let run = suite().at_most(4).play(&[Fails(&[1]), Skips(1)], &[Fails(&[1]), Green]);
    assert_row(run.row(), Verdict::Unproven, "4 passes did not settle t01: 1/1 with");
    assert_eq!(flaky(run.row()), ["t01"]);
}
