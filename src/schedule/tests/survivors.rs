//! What it takes to survive, and what gets no verdict.

use super::suite::{MODES, Mode, Run, Suite};
use super::{assert_row, killed_by};
use crate::model::{PassOutcome, Selection, Subject, SuiteResult, Verdict};

/// One mutant, whose passes all end in `outcome`.
fn always(outcome: &PassOutcome) -> Run {
    let suite = Suite::new(Mode::Filter, 30, 1);
    suite.drive(1, |at| at.mutant().map_or_else(|| suite.pass(at, |_| false), |_| outcome.clone()))
}

#[test]
fn a_survivor_takes_two_passes_and_says_what_they_rule_out() {
    for mode in MODES {
        let run = Suite::new(mode, 30, 1).score(1, |_, _| false);
        let controls = usize::from(mode != Mode::Switched);
        assert_eq!((run.verdicts(), run.log.len()), (vec![Verdict::Survived], 2 + controls));
        // 1 - sqrt(0.05)
        assert!((run.rows[0].rules_out.unwrap() - 0.776_393).abs() < 1e-6);
    }
}

#[test]
fn a_test_that_is_always_red_blocks_survival_unless_it_is_listed() {
    for mode in MODES {
        let mut suite = Suite::new(mode, 30, 2);
        let row = &suite.score(1, |_, test| test == 4).rows[1];
        assert_row(row, Verdict::Unproven, "red in every control, so unable to kill: t04");
        suite.rules.tolerated = vec!["t04".into()];
        let row = &suite.score(1, |_, test| test == 4).rows[1];
        assert_row(row, Verdict::Survived, "listed under [flaky]: t04");
    }
}

#[test]
fn a_test_that_the_mutant_hides_blocks_survival() {
    for (names_passes, note) in [(true, "1 test never ran with it: t29"), (false, "29 of 30")] {
        let suite = Suite { names_passes, ..Suite::new(Mode::NoFilter, 30, 1) };
        let shorter = Suite { names_passes, ..Suite::new(Mode::NoFilter, 29, 1) };
        let run = suite.drive(1, |at| at.mutant().map_or(&suite, |_| &shorter).pass(at, |_| false));
        assert_row(&run.rows[0], Verdict::Unproven, note);
    }
}

#[test]
fn a_pass_that_measured_nothing_is_neither_a_kill_nor_a_survival() {
    let cases = [
        (PassOutcome::BuildFailed, Verdict::Unviable, "does not build"),
        (PassOutcome::NoTestsRan, Verdict::Unproven, "ran no tests"),
        (PassOutcome::Incomplete(SuiteResult::default()), Verdict::Unproven, "exited 0 before"),
        (PassOutcome::Void { reason: "HEAD moved".into() }, Verdict::NotApplied, "HEAD moved"),
    ];
    for (outcome, verdict, note) in cases {
        assert_row(&always(&outcome).rows[0], verdict, note);
    }
}

#[test]
fn a_build_that_fails_by_chance_or_for_good_makes_nothing_unviable() {
    let suite = Suite::new(Mode::Filter, 30, 1);
    let broken_during = |outage: std::ops::Range<usize>| {
        suite.drive(1, |moment| match outage.contains(&moment.clock) {
            true => PassOutcome::BuildFailed,
            false => suite.pass(moment, |_| false),
        })
    };
    for end in 2..=4 {
        assert_eq!(broken_during(1..end).verdicts(), [Verdict::Survived]);
    }
    for start in [0, 1] {
        let row = &broken_during(start..usize::MAX).rows[0];
        assert_row(row, Verdict::Unproven, "3 controls in a row did not build");
    }
}

#[test]
fn only_the_tests_that_reach_a_mutant_are_run_and_none_means_uncovered() {
    let mut suite = Suite::new(Mode::Switched, 30, 2);
    suite.candidates[0].reach = Some([].into());
    suite.candidates[1].reach = Some(suite.tests[3..5].into());
    let run = suite.score(1, killed_by(9));
    assert_eq!(run.verdicts(), [Verdict::Uncovered, Verdict::Survived]);
    assert_eq!(run.requests(Subject::Mutant(0)).count(), 0);
    let reach = Selection::Only(suite.tests[3..5].into());
    assert!(run.requests(Subject::Mutant(1)).all(|request| request.selection == reach));
}
