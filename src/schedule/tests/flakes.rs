//! Tests that fail only at times, with the mutant or without it.

use super::scenario::Pass::{self, *};
use super::suite::{MODES, Mode, Suite};
use super::{MUTANT, assert_row, flaky, killers};
use crate::model::{PassOutcome, Purpose, Verdict};

const FAILS_ONCE: [Pass; 2] = [Fails(&[0]), Green];

#[test]
fn a_failure_that_no_control_shows_is_never_cleared() {
    for mode in MODES {
        let run = Suite::new(mode, 2, 1).play(&FAILS_ONCE, &[Green]);
        assert_row(run.row(), Verdict::Unproven, "no control has shown it to be flaky");
        assert_eq!(flaky(run.row()), ["t00"]);
    }
}

#[test]
fn such_a_failure_is_retried_down_to_a_rate_of_a_tenth_or_to_the_limit_if_switching_is_free() {
    let passes = |mode| Suite::new(mode, 2, 1).play(&FAILS_ONCE, &[Green]).count(MUTANT);
    assert_eq!([passes(Mode::NoFilter), passes(Mode::Switched)], [11, 40]);
}

#[test]
fn one_failure_of_a_listed_flake_is_cleared_once_its_rate_is_under_a_quarter() {
    for mode in [Mode::NoFilter, Mode::Filter] {
        let run = Suite::new(mode, 2, 1).listing("t00").play(&FAILS_ONCE, &[Green]);
        assert_eq!(run.verdicts(), [Verdict::Survived]);
        assert_eq!(run.row().flaky[0].with.to_string(), "1/5");
    }
}

#[test]
fn a_flake_that_is_as_common_in_controls_is_cleared_at_once_and_widens_the_bound() {
    let run = Suite::new(Mode::NoFilter, 2, 1).play(&FAILS_ONCE, &[Green, Fails(&[0])]);
    assert_eq!((run.verdicts(), run.count(MUTANT)), (vec![Verdict::Survived], 2));
    // The upper limit for 1 failure in 2 is sqrt(0.95).
    assert!((run.row().rules_out.unwrap() - 0.974_679).abs() < 1e-6);
}

#[test]
fn a_killer_that_also_flakes_gets_more_passes_and_more_controls_than_passes() {
    for mode in MODES {
        let controls = [Fails(&[0]), Green, Green].repeat(40);
        let run = Suite::new(mode, 2, 1).play(&[Fails(&[0])], &controls);
        assert_eq!(killers(run.row()), ["t00"]);
        let killer = &run.row().killers[0];
        assert!(killer.with.ran > 10 && killer.without.ran > killer.with.ran, "{killer}");
    }
}

#[test]
fn a_test_that_fails_two_passes_in_three_and_no_control_kills() {
    for mode in MODES {
        let with = [Fails(&[0]), Fails(&[0]), Green].repeat(14);
        assert_eq!(killers(Suite::new(mode, 2, 1).play(&with, &[Green]).row()), ["t00"]);
    }
}

#[test]
fn a_search_that_a_flake_stopped_is_made_again_to_find_a_surer_killer() {
    let searches = |suite: Suite, with: &[Pass]| {
        let run = suite.play(with, &[Green]);
        let first = run.requests(MUTANT).take(3);
        (first.filter(|it| it.purpose == Purpose::Search).count(), run.row().verdict)
    };
    let suite = || Suite::new(Mode::Switched, 2, 1);
    let hides_a_killer = [Fails(&[0, 1]), Fails(&[1])];
    assert_eq!(searches(suite().listing("t00"), &hides_a_killer), (2, Verdict::Killed));
    // Not if no pass is left, nor if the flake came last, so that every test has run.
    assert_eq!(searches(suite().at_most(2), &hides_a_killer), (1, Verdict::Unproven));
    assert_eq!(searches(suite().listing("t01"), &[Fails(&[1]), Green]), (1, Verdict::Survived));
}

#[test]
fn a_test_beside_the_killer_is_flaky_if_it_has_passed_with_the_mutant_or_failed_without() {
    let suite = Suite::new(Mode::NoFilter, 2, 1);
    let has_passed = suite.play(&[Fails(&[0, 1]), Fails(&[0])], &[Green]);
    let has_failed = suite.play(&[Fails(&[0, 1])], &[Green, Fails(&[1]), Fails(&[1])].repeat(9));
    for run in [has_passed, has_failed] {
        assert_eq!((killers(run.row()), flaky(run.row())), (vec!["t00"], vec!["t01"]));
        assert_eq!(run.row().notes, [""; 0]);
    }
}

#[test]
fn a_test_that_fails_most_controls_leaves_a_kill_unproven_and_names_a_limit_that_fits() {
    let controls = [Green, Fails(&[0]), Fails(&[0]), Fails(&[0])].repeat(9);
    let run = Suite::new(Mode::NoFilter, 2, 1).at_most(6).play(&[Fails(&[0])], &controls);
    assert_row(run.row(), Verdict::Unproven, "6 passes did not settle t00: 6/6 with");
    assert_row(run.row(), Verdict::Unproven, "--max-passes 50 would");
}

#[test]
fn names_are_called_unsteady_only_after_five_passes_that_each_fail_a_new_one() {
    let is_called_unsteady = |failures: &[&'static [usize]]| {
        // Like a test with a random name, each of these exists only in the pass that it fails.
        let suite = Suite::new(Mode::NoFilter, 6, 1).at_most(failures.len() as u32);
        let run = suite.drive(1, |moment| {
            let failed = moment.mutant().map_or(&[][..], |_| failures[moment.nth]);
            let runs = |test| (test == 0 || failed.contains(&test)).then_some(test != 0);
            PassOutcome::Completed(suite.run_tests(moment, runs))
        });
        assert_eq!(run.verdicts(), [Verdict::Unproven]);
        run.row().notes[0].contains("if their names change from pass to pass")
    };
    assert!(is_called_unsteady(&[&[1], &[2], &[3], &[4], &[5]]));
    assert!(!is_called_unsteady(&[&[1], &[2], &[3], &[4]]));
    assert!(!is_called_unsteady(&[&[1], &[2], &[3], &[4], &[4, 5]]));
    assert!(!is_called_unsteady(&[&[], &[2], &[3], &[4], &[5]]));
}
