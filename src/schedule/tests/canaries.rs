//! Breaking a survivor's files, to show that the suite loads them.

use super::scenario::Pass::*;
use super::suite::{Mode, Moment, Run, Suite};
use super::{assert_row, killed_by};
use crate::model::{PassOutcome, Purpose, Subject, Verdict};

const CANARY: Subject = Subject::Canary(0);

fn suite() -> Suite {
    Suite::new(Mode::NoFilter, 2, 1).needing_canary()
}

/// Three harmless mutants, the first two of one file.
fn with_canaries(canary: impl Fn(&Suite, Moment) -> PassOutcome) -> Run {
    let mut suite = Suite::new(Mode::Filter, 30, 3);
    for (candidate, file) in suite.candidates.iter_mut().zip([70, 70, 71]) {
        candidate.canary = Some(file);
    }
    suite.drive(1, |moment| match moment.request.subject {
        Subject::Canary(_) => canary(&suite, moment),
        _ => suite.pass(moment, |_| false),
    })
}

#[test]
fn one_canary_serves_every_survivor_of_its_file() {
    let run = with_canaries(|_, _| PassOutcome::BuildFailed);
    assert_eq!(run.verdicts(), [Verdict::Survived; 3]);
    assert_eq!(run.log.iter().filter(|made| made.request.purpose == Purpose::Canary).count(), 2);
}

#[test]
fn a_canary_that_the_suite_ignores_makes_survivors_not_built() {
    let run = with_canaries(|suite, moment| suite.pass(moment, |_| false));
    assert_eq!(run.verdicts(), [Verdict::NotBuilt; 3]);
    assert_eq!(run.rows[0].rules_out, None);
}

#[test]
fn a_canary_counts_only_if_its_kill_is_confirmed() {
    let killed = with_canaries(|suite, moment| suite.pass(moment, |test| test == 4));
    assert_eq!(killed.verdicts(), [Verdict::Survived; 3]);
    let flaked = with_canaries(|suite, at| suite.pass(at, |test| test == 4 && at.clock == 3));
    assert_eq!(flaked.log[3].request.purpose, Purpose::Canary);
    assert_eq!(flaked.verdicts(), [Verdict::Unproven, Verdict::Unproven, Verdict::NotBuilt]);
}

#[test]
fn a_killed_mutant_needs_no_canary() {
    let mut suite = Suite::new(Mode::Filter, 30, 1);
    suite.candidates[0].canary = Some(70);
    assert_eq!(suite.score(1, killed_by(4)).requests(Subject::Canary(0)).count(), 0);
}

#[test]
fn a_green_canary_takes_one_pass_whatever_is_asked_for() {
    let run = suite().asking_for(3).play_with_canary(&[Green], &[Green], Green);
    assert_row(run.row(), Verdict::NotBuilt, "it never loads that file");
    assert_eq!(run.count(CANARY), 1);
}

#[test]
fn a_canary_that_stops_the_suite_is_confirmed_even_past_the_limit() {
    let run = suite().at_most(2).play_with_canary(&[Green], &[Green], RunsNoTests);
    assert_eq!((run.verdicts(), run.count(CANARY)), (vec![Verdict::Survived], 6));
}

#[test]
fn a_canary_that_is_void_or_misses_a_test_leaves_the_survivor_unproven_and_says_why() {
    for (canary, why) in [(Void, "HEAD moved"), (Skips(1), "1 test never ran with it: t01")] {
        let run = suite().play_with_canary(&[Green], &[Green], canary);
        assert_row(run.row(), Verdict::Unproven, &format!("the suite loads its target: {why}"));
        assert_eq!((run.row().confirmed, run.row().rules_out), (false, None));
    }
}
