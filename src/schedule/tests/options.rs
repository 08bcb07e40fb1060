//! `--passes`, `--max-passes` and `--quick`.

use super::scenario::Pass::*;
use super::suite::{MODES, Mode, Suite};
use super::{MUTANT, assert_row, killers};
use crate::model::{Purpose, Selection, Subject, Verdict};

fn suite(mode: Mode) -> Suite {
    Suite::new(mode, 2, 1)
}

#[test]
fn the_passes_asked_for_come_first_and_run_every_test_to_the_end() {
    for mode in MODES {
        let suite = suite(mode).asking_for(4);
        let run = suite.play(&[Fails(&[0, 1])], &[Green]);
        let with_mutant = run.log.iter().filter(|made| made.request.subject == MUTANT);
        let first: Vec<_> = with_mutant.take(4).map(|it| (it.request.purpose, it.tests)).collect();
        assert_eq!(first, [(Purpose::Search, Some(2)); 4]);
        assert_eq!(killers(run.row()), ["t00", "t01"]);
    }
}

#[test]
fn controls_come_between_them_unless_they_are_at_most_four_and_a_filter_can_confirm() {
    for (mode, passes, has_controls) in
        [(Mode::Filter, 4, false), (Mode::Filter, 5, true), (Mode::NoFilter, 4, true)]
    {
        let run = suite(mode).asking_for(passes).play(&[Fails(&[0])], &[Green]);
        let mut after_the_first_control = run.log[1..].iter().take(passes as usize);
        let found = after_the_first_control.any(|made| made.request.subject == Subject::Control);
        assert_eq!(found, has_controls, "{mode:?} {passes}");
    }
}

#[test]
fn a_survivor_gets_the_passes_asked_for_even_past_the_limit_and_never_none() {
    let plain = || suite(Mode::NoFilter);
    for (suite, passes) in [
        (plain().asking_for(5).at_most(2), 5),
        (plain().asking_for(1), 1),
        (plain().asking_for(0), 1),
        (plain().at_most(1), 1),
    ] {
        let run = suite.play(&[Green], &[Green]);
        assert_eq!((run.verdicts(), run.count(MUTANT)), (vec![Verdict::Survived], passes));
        let bound = 1.0 - 0.05_f64.powf(1.0 / passes as f64);
        assert!((run.row().rules_out.unwrap() - bound).abs() < 1e-6);
    }
}

#[test]
fn a_narrowed_trial_starts_only_in_the_first_half_of_the_limit_and_ends_at_the_limit() {
    let limited = |passes| suite(Mode::Filter).at_most(passes).play(&[Fails(&[0])], &[Green]);
    assert_eq!(limited(2).narrowed(), 0);
    let run = limited(4);
    let narrowed = run.requests(MUTANT).filter(|request| request.selection != Selection::Whole);
    assert_eq!(narrowed.count(), 3);
    assert_row(run.row(), Verdict::Unproven, "4 passes did not settle t00: 3/3 with");
}

#[test]
fn quick_needs_a_control_in_which_the_test_passes() {
    let late = suite(Mode::Switched).quick().play(&[Fails(&[0])], &[Fails(&[0]), Green]);
    assert_eq!(late.row().killers[0].to_string(), "t00: 1/1 with, 1/2 without");
    let never = suite(Mode::NoFilter).quick().play(&[Fails(&[0])], &[Fails(&[0])]);
    assert_row(never.row(), Verdict::Unproven, "red in every control");
}

#[test]
fn quick_still_makes_the_passes_asked_for_with_no_control_between_them() {
    let run = suite(Mode::NoFilter).quick().asking_for(3).play(&[Fails(&[0]), Green], &[Green]);
    assert_eq!(run.row().killers[0].to_string(), "t00: 1/3 with, 0/1 without");
}

#[test]
fn quick_confirms_nothing_not_even_that_a_mutant_is_uncovered() {
    let mut suite = suite(Mode::Switched);
    suite.candidates[0].reach = Some([].into());
    let confirmed = |suite: Suite| suite.play(&[Green], &[Green]).row().confirmed;
    assert_eq!([confirmed(suite.clone()), confirmed(suite.quick())], [true, false]);
}
