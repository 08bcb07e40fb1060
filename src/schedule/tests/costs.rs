//! How many passes, controls and builds a kill takes.

use std::collections::HashSet;
use std::time::Duration;

use super::scenario::Pass::*;
use super::suite::{MODES, Mode, Run, Suite};
use super::{MUTANT, killed_by, killers};
use crate::model::{Subject, Verdict};

fn sure_kills(suite: &Suite) -> Run {
    let run = suite.play(&[Fails(&[0])], &[Green]);
    assert!(run.rows.iter().all(|row| row.verdict == Verdict::Killed));
    run
}

/// How many mutants have run by the time that a control is first made for one.
fn mutants_before_a_control(run: &Run) -> usize {
    let subjects = run.log.iter().map(|made| made.request.subject);
    let is_control = |subject: &Subject| *subject == Subject::Control;
    subjects.skip_while(is_control).take_while(|it| !is_control(it)).collect::<HashSet<_>>().len()
}

#[test]
fn a_sure_kill_takes_six_passes_and_six_controls_of_its_killer() {
    for (mode, seed) in MODES.into_iter().flat_map(|mode| (1..=3).map(move |seed| (mode, seed))) {
        let run = Suite::new(mode, 2, 1).score(seed, killed_by(0));
        let without = run.row().killers[0].without.to_string();
        assert_eq!((run.count(MUTANT), &*without), (6, "0/6"), "{mode:?} {seed}");
    }
}

#[test]
fn tests_that_fail_together_cost_no_more_than_one() {
    let run = Suite::new(Mode::NoFilter, 3, 1).play(&[Fails(&[0, 1])], &[Green]);
    assert_eq!((killers(run.row()), run.count(MUTANT)), (vec!["t00", "t01"], 6));
}

#[test]
fn a_killer_that_is_not_the_first_suspect_has_less_of_alpha_and_takes_more_passes() {
    let suite = Suite::new(Mode::NoFilter, 2, 1);
    let first = suite.play(&[Green, Fails(&[1])], &[Green]);
    let second = suite.play(&[Fails(&[0]), Fails(&[1])], &[Green]);
    assert_eq!([killers(first.row()), killers(second.row())], [["t01"]; 2]);
    assert!(second.count(MUTANT) > first.count(MUTANT));
}

#[test]
fn with_a_process_per_test_a_kill_runs_no_test_after_the_first_failure_but_the_killer() {
    for has_reach in [true, false] {
        let mut suite = Suite::new(Mode::Switched, 3, 1);
        suite.candidates[0].reach.take_if(|_| !has_reach);
        let run = suite.play(&[Fails(&[0, 1, 2])], &[Green]);
        assert_eq!(killers(run.row()), ["t00"]);
        let first_control = usize::from(!has_reach);
        assert!(run.log[first_control..].iter().all(|made| made.tests == Some(1)));
    }
}

#[test]
fn a_control_directly_follows_a_first_failure_only_where_switching_is_free() {
    let ever_follows = |free_switching| {
        let mut suite = Suite::new(Mode::Switched, 2, 1);
        suite.rules.free_switching = free_switching;
        (0..20).any(|seed| suite.score(seed, killed_by(0)).log[1].request.subject != MUTANT)
    };
    assert_eq!([ever_follows(true), ever_follows(false)], [true, false]);
}

#[test]
fn a_control_waits_for_four_mutants_to_share_it_or_sixteen_where_switching_is_free() {
    let sharing = |mode| mutants_before_a_control(&sure_kills(&Suite::new(mode, 2, 20)));
    assert_eq!([sharing(Mode::NoFilter), sharing(Mode::Switched)], [4, 16]);
}

#[test]
fn a_mutant_that_takes_a_build_and_has_controls_of_one_test_is_finished_before_the_next() {
    let mut own_builds = Suite::new(Mode::Switched, 2, 5);
    own_builds.candidates.iter_mut().for_each(|candidate| candidate.own_build = true);
    let mut all_built = Suite::new(Mode::Switched, 2, 5);
    all_built.rules.free_switching = false;
    for suite in [Suite::new(Mode::Filter, 2, 5), own_builds, all_built] {
        let subjects = sure_kills(&suite).log.into_iter().map(|made| made.request.subject);
        let mut built: Vec<_> = subjects.filter(|subject| *subject != Subject::Control).collect();
        built.dedup();
        assert_eq!(built, [0, 1, 2, 3, 4].map(Subject::Mutant));
    }
}

#[test]
fn from_four_mutants_on_extra_whole_controls_bring_a_kill_down_to_four_passes() {
    let most_passes = |mutants| {
        let run = sure_kills(&Suite::new(Mode::NoFilter, 2, mutants));
        run.rows.iter().map(|row| row.passes.len()).max().unwrap()
    };
    assert!(most_passes(3) > 4);
    assert_eq!([most_passes(4), most_passes(5)], [4, 4]);
}

#[test]
fn a_later_mutant_uses_the_narrowed_controls_of_earlier_ones() {
    let run = sure_kills(&Suite::new(Mode::Filter, 2, 5));
    // Two controls of its own are the least that stand between and after its failures.
    assert_eq!((run.rows[0].controls.len(), run.rows[4].controls.len()), (6, 2));
    assert!(run.rows[4].passes.len() < run.rows[0].passes.len());
}

#[test]
fn passes_and_controls_are_traded_by_what_each_costs() {
    // A control takes 100 ms.
    let cost = |mode, failing_ms, max_passes| {
        let durations = Some([failing_ms, 100].map(Duration::from_millis));
        let run = sure_kills(&Suite { durations, ..Suite::new(mode, 2, 1).at_most(max_passes) });
        (run.count(MUTANT), run.row().killers[0].without.ran)
    };
    assert_eq!(cost(Mode::Switched, 100, 30), (6, 6));
    assert_eq!(cost(Mode::Switched, 50, 30), (8, 5));
    assert_eq!(cost(Mode::Switched, 1, 30), (11, 4));
    assert_eq!(cost(Mode::Switched, 10_000, 30).0, 3);
    // Not if the limit leaves no room for that, nor if a pass's time may include a build.
    assert_eq!(cost(Mode::Switched, 1, 29), (6, 6));
    assert_eq!(cost(Mode::Filter, 1, 30), (6, 6));
}

#[test]
fn the_search_of_a_slow_suite_ends_at_its_first_failure_unless_a_control_has_failed() {
    let tests_searched = |seconds, controls: &[super::scenario::Pass]| {
        let durations = Some([Duration::from_secs(seconds); 2]);
        let suite = Suite { durations, ..Suite::new(Mode::Filter, 20, 1) };
        let run = suite.play(&[Fails(&[2])], controls);
        assert_eq!(run.row().verdict, Verdict::Killed);
        run.log[1].tests
    };
    assert_eq!(tests_searched(2, &[Green]), Some(3));
    assert_eq!(tests_searched(1, &[Green]), Some(20));
    assert_eq!(tests_searched(2, &[Fails(&[0]), Green]), Some(20));
}
