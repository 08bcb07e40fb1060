//! Tests to try first: a mutant's last killer, or those of its `Killed-by` header.

use super::scenario::Pass::*;
use super::suite::{Mode, Moment, Run, Suite};
use super::{MUTANT, assert_row, killers};
use crate::model::{PassOutcome, Selection, SuiteResult, TestId, Verdict};

fn hinting(mode: Mode, test: &str) -> Suite {
    let mut suite = Suite::new(mode, 2, 1);
    suite.candidates[0].try_first = vec![TestId::named(test)];
    suite
}

fn declaring(mode: Mode, test: &str) -> Suite {
    let mut suite = hinting(mode, test);
    suite.candidates[0].declared = true;
    suite
}

/// For each pass with the mutant, whether it ran only this test.
fn ran_alone(run: &Run, test: &str) -> Vec<bool> {
    let alone = Selection::Only([TestId::named(test)].into());
    run.requests(MUTANT).map(|request| request.selection == alone).collect()
}

fn is_called_stale(run: &Run) -> bool {
    run.row().notes.iter().any(|note| note.contains("Killed-by"))
}

#[test]
fn a_right_hint_is_the_only_test_that_runs_with_the_mutant() {
    for mode in [Mode::Filter, Mode::Switched] {
        let run = hinting(mode, "t01").play(&[Fails(&[1])], &[Green]);
        assert_eq!(killers(run.row()), ["t01"]);
        assert!(!ran_alone(&run, "t01").contains(&false));
    }
}

#[test]
fn a_wrong_hint_costs_one_pass_that_does_not_count_for_survival_and_is_not_reported() {
    for mode in [Mode::Filter, Mode::Switched] {
        let run = hinting(mode, "t01").play(&[Green], &[Green]);
        assert_eq!(ran_alone(&run, "t01"), [true, false, false]);
        assert_eq!((run.row().verdict, run.row().notes.len()), (Verdict::Survived, 0));
    }
}

#[test]
fn a_hint_is_passed_over_with_no_filter_with_passes_asked_for_or_if_it_misses_the_mutant() {
    for (suite, hint) in [
        (hinting(Mode::NoFilter, "t00"), "t00"),
        (hinting(Mode::Filter, "t00").asking_for(2), "t00"),
        (hinting(Mode::Switched, "elsewhere"), "elsewhere"),
    ] {
        assert_eq!(ran_alone(&suite.play(&[Green], &[Green]), hint), [false, false]);
    }
}

#[test]
fn a_hint_of_every_test_that_reaches_the_mutant_costs_no_pass() {
    let mut suite = Suite::new(Mode::Switched, 2, 1);
    suite.candidates[0].try_first = suite.tests.clone();
    assert_eq!(suite.play(&[Green], &[Green]).count(MUTANT), 2);
}

#[test]
fn a_hinted_pass_that_measures_nothing_gives_way_to_every_test() {
    let run = declaring(Mode::Switched, "t01").play(&[ExitsEarly], &[Green]);
    assert_eq!(ran_alone(&run, "t01"), [true, false, false]);
    assert!(!is_called_stale(&run));
}

#[test]
fn a_declared_killer_is_stale_once_it_has_passed_and_does_not_kill() {
    let stale = "its Killed-by test no longer kills it: t01";
    for mode in [Mode::NoFilter, Mode::Filter] {
        let run = declaring(mode, "t01").asking_for(1).play(&[Green], &[Green]);
        assert_row(run.row(), Verdict::Survived, stale);
    }
    let suite = declaring(Mode::NoFilter, "t01");
    assert_row(suite.play(&[Fails(&[0])], &[Green]).row(), Verdict::Killed, stale);
    let flaked = suite.listing("t01").play(&[Fails(&[1]), Green], &[Green]);
    assert_row(flaked.row(), Verdict::Survived, stale);
}

#[test]
fn a_declared_killer_is_not_stale_if_it_kills_at_times_or_has_not_passed_yet() {
    let at_times = [Fails(&[0]), Green, Fails(&[0])];
    let run = declaring(Mode::NoFilter, "t00").play(&at_times, &[Green]);
    assert_eq!((run.row().verdict, is_called_stale(&run)), (Verdict::Killed, false));
    let run = declaring(Mode::Filter, "t00").at_most(2).play(&[Fails(&[0])], &[Green]);
    assert_eq!((run.row().verdict, is_called_stale(&run)), (Verdict::Unproven, false));
}

#[test]
fn where_only_failures_are_named_the_filter_tells_what_became_of_a_declared_killer() {
    let unnamed = |test| Suite { names_passes: false, ..declaring(Mode::Filter, test) };
    let gone = unnamed("gone").play(&[Green], &[Green]);
    assert_row(gone.row(), Verdict::Survived, "no longer exists: gone");
    let passed = unnamed("t00").at_most(1).play(&[Green], &[Green]);
    assert_row(passed.row(), Verdict::Unproven, "no longer kills it: t00");
    assert_row(passed.row(), Verdict::Unproven, "no pass was left for the whole suite");
    let unbuilt = unnamed("t00").play(&[BuildFails], &[Green]);
    assert_eq!((unbuilt.row().verdict, is_called_stale(&unbuilt)), (Verdict::Unviable, false));
}

#[test]
fn nothing_is_said_of_a_declared_killer_if_the_output_shows_no_tests() {
    let by_status = |_: Moment| PassOutcome::Completed(SuiteResult::default());
    let run = declaring(Mode::NoFilter, "t00").drive(1, by_status);
    assert_eq!((run.row().verdict, is_called_stale(&run)), (Verdict::Survived, false));
}

#[test]
fn a_mutant_is_unviable_if_only_the_tests_that_were_tried_first_build() {
    let run = declaring(Mode::Filter, "t00").play(&[Green, BuildFails], &[Green]);
    assert_eq!((run.row().verdict, run.count(MUTANT)), (Verdict::Unviable, 3));
}
