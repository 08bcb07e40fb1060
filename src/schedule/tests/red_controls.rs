//! Tests that fail, or do not run, with no mutant.

use super::scenario::Pass::*;
use super::suite::{Mode, Suite};
use super::{MUTANT, assert_row, flaky, killers};
use crate::model::{Subject, Verdict};

fn suite() -> Suite {
    Suite::new(Mode::NoFilter, 2, 1)
}

#[test]
fn a_test_that_is_always_red_costs_eight_controls_and_is_never_tried_alone() {
    let run = Suite::new(Mode::Filter, 2, 1).play(&[Fails(&[0])], &[Fails(&[0])]);
    assert_row(run.row(), Verdict::Unproven, "red in every control, so unable to kill: t00");
    assert_eq!((run.count(MUTANT), run.count(Subject::Control), run.narrowed()), (2, 8, 0));
}

#[test]
fn listing_excuses_only_that_test_and_only_if_it_has_never_passed() {
    let other = suite().listing("t01").play(&[Fails(&[0])], &[Fails(&[0])]);
    assert_row(other.row(), Verdict::Unproven, "red in every control, so unable to kill: t00");
    let went_red = suite().listing("t00").play(&[Fails(&[0])], &[Green, Fails(&[0])]);
    assert_row(went_red.row(), Verdict::Unproven, "red in the last 16 controls");
}

#[test]
fn of_two_red_tests_the_note_gives_the_shorter_streak() {
    let run = suite().play(&[Fails(&[0, 1])], &[Fails(&[0]), Fails(&[0, 1])]);
    assert_row(run.row(), Verdict::Unproven, "last 16 controls, so unable to kill: t00, t01");
}

#[test]
fn a_red_test_does_not_hinder_another_killer() {
    let run = suite().play(&[Fails(&[0, 1])], &[Fails(&[0])]);
    assert_eq!((killers(run.row()), flaky(run.row())), (vec!["t01"], vec!["t00"]));
}

#[test]
fn a_red_test_is_cleared_by_passing_with_the_mutant() {
    assert_eq!(suite().play(&[Fails(&[0]), Green], &[Fails(&[0])]).verdicts(), [Verdict::Survived]);
}

#[test]
fn a_suspect_that_eight_controls_in_a_row_do_not_run_kills_nothing() {
    for controls in [&[CrashesBefore(1)][..], &[Green, Skips(1)]] {
        let run = suite().play(&[Fails(&[1])], controls);
        assert_row(run.row(), Verdict::Unproven, "the controls do not run this test");
        assert_eq!(run.row().controls.len(), 8);
    }
}

#[test]
fn a_suspect_that_every_eighth_control_runs_still_kills() {
    let mut eight = [Skips(1); 8];
    eight[0] = Green;
    assert_eq!(killers(suite().play(&[Fails(&[1])], &eight.repeat(9)).row()), ["t01"]);
}

#[test]
fn narrowed_controls_that_crash_give_way_to_whole_ones() {
    let controls = [&[Green][..], &[CrashesBefore(0); 8], &[Green]].concat();
    let run = Suite::new(Mode::Filter, 2, 1).play(&[Fails(&[0])], &controls);
    assert_eq!(killers(run.row()), ["t00"]);
    assert!(run.ends_on_the_whole_suite());
}

#[test]
fn a_crash_that_every_control_has_too_kills_nothing() {
    let run = suite().play(&[CrashesBefore(1)], &[CrashesBefore(1)]);
    assert_row(run.row(), Verdict::Unproven, "red in every control, so unable to kill: (suite)");
}
