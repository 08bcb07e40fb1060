//! What it takes to be detected.

use std::collections::BTreeSet;
use std::time::Duration;

use super::suite::{MODES, Mode, Moment, Suite};
use super::{MUTANT, assert_row, killed_by, killers};
use crate::model::{PassOutcome, Subject, SuiteResult, TestId, Verdict};

fn hang(running: Option<&TestId>) -> PassOutcome {
    PassOutcome::TimedOut { after: Duration::from_secs(9), running: running.cloned() }
}

fn declaring(killer: &str) -> Suite {
    let mut suite = Suite::new(Mode::Filter, 30, 1);
    suite.candidates[0].try_first = vec![TestId::named(killer)];
    suite.candidates[0].declared = true;
    suite
}

#[test]
fn a_kill_is_confirmed_on_its_killer_alone() {
    let suite = Suite::new(Mode::Filter, 30, 1);
    let run = suite.score(1, killed_by(4));
    assert_eq!(run.rows[0].killers[0].to_string(), "t04: 5/5 with, 0/6 without");
    assert!(run.rows[0].confirmed);
    assert_eq!(run.whole_passes(&suite, MUTANT), 1);
    assert_eq!(run.whole_passes(&suite, Subject::Control), 1);
}

#[test]
fn controls_stand_between_and_after_the_failures_in_an_order_that_follows_the_seed() {
    for mode in MODES {
        let order = |seed| -> String {
            let run = Suite::new(mode, 30, 1).score(seed, killed_by(4));
            let letter = |subject| if subject == MUTANT { 'm' } else { 'c' };
            run.log.iter().map(|made| letter(made.request.subject)).collect()
        };
        let orders: BTreeSet<_> = (0..20).map(order).collect();
        assert!(orders.len() > 1, "{orders:?}");
        assert_eq!(order(3), order(3));
        for order in orders {
            let mut blocks: Vec<_> = order.chars().collect();
            blocks.dedup();
            // Where reach was recorded, no whole control comes first.
            let expected =
                if mode == Mode::Switched { ["mcmc", "mcmcmc"] } else { ["cmcmc", "cmcmcmc"] };
            assert!(expected.contains(&&*String::from_iter(blocks)), "{order}");
        }
    }
}

#[test]
fn a_kill_that_does_not_reproduce_alone_is_confirmed_on_the_whole_suite() {
    let suite = Suite::new(Mode::Filter, 30, 1);
    let run = suite.score(1, |moment, test| killed_by(4)(moment, test) && moment.is_whole());
    assert_eq!(killers(&run.rows[0]), ["t04"]);
    assert!(run.whole_passes(&suite, MUTANT) >= 5);
}

#[test]
fn a_test_that_always_fails_alone_is_not_compared_with_whole_controls() {
    let suite = Suite::new(Mode::Filter, 30, 8);
    let fails = |at: Moment, test| test == 4 && (!at.is_whole() || at.clock == 1);
    assert_eq!(suite.score(1, fails).verdicts(), [Verdict::Survived; 8]);
}

#[test]
fn a_filter_that_finds_nothing_falls_back_to_the_whole_suite() {
    let suite = Suite::new(Mode::Filter, 30, 1);
    let run = suite.drive(1, |moment| match moment.is_whole() {
        true => suite.pass(moment, |test| killed_by(4)(moment, test)),
        false => PassOutcome::NoTestsRan,
    });
    assert_eq!(killers(&run.rows[0]), ["t04"]);
    assert_eq!(run.log.iter().filter(|made| made.tests.is_none()).count(), 1);
}

#[test]
fn a_declared_killer_spares_the_whole_pass() {
    let suite = declaring("t04");
    let run = suite.score(1, killed_by(4));
    assert_eq!(killers(&run.rows[0]), ["t04"]);
    assert_eq!((run.whole_passes(&suite, MUTANT), run.rows[0].notes.len()), (0, 0));
}

#[test]
fn a_stale_declared_killer_is_reported_and_everything_is_run() {
    let run = declaring("t04").score(1, killed_by(9));
    assert_row(&run.rows[0], Verdict::Killed, "Killed-by test no longer kills it: t04");
    assert_eq!(killers(&run.rows[0]), ["t09"]);
    let run = declaring("gone").score(1, |_, _| false);
    assert_row(&run.rows[0], Verdict::Survived, "Killed-by test no longer exists: gone");
}

#[test]
fn a_declared_killer_that_is_red_anyway_kills_nothing() {
    let run = declaring("t04").score(1, |_, test| test == 4);
    assert_row(&run.rows[0], Verdict::Unproven, "red in every control");
}

#[test]
fn a_true_killer_is_told_apart_from_a_flake_and_from_a_test_that_is_always_red() {
    for (mode, seed) in MODES.into_iter().flat_map(|mode| (0..20).map(move |seed| (mode, seed))) {
        let run = Suite::new(mode, 30, 1).score_by_chance(seed, |moment, test| match test {
            1 => 1.0,
            2 => 0.4,
            _ => f64::from(killed_by(4)(moment, test)),
        });
        assert_eq!(killers(&run.rows[0]), ["t04"], "{mode:?} {seed}");
    }
}

#[test]
fn other_tests_that_failed_are_named_as_flaky_or_as_unconfirmed() {
    let fails = |at: Moment, test| killed_by(1)(at, test) || (test == 2 && at.clock % 3 == 1);
    let small = &Suite::new(Mode::Filter, 3, 1).score(1, fails).rows[0];
    assert_eq!((killers(small), &*small.flaky[0].test.name), (vec!["t01"], "t02"));
    assert_eq!(small.notes, [""; 0]);
    let large = &Suite::new(Mode::Filter, 30, 1).score(1, fails).rows[0];
    assert_row(large, Verdict::Killed, "also failed, unconfirmed: t02");
}

#[test]
fn hangs_and_balloons_are_confirmed_like_kills() {
    for mode in MODES {
        let suite = Suite::new(mode, 30, 3);
        let run = suite.drive(1, |moment| match moment.mutant() {
            Some(0) => hang(Some(&suite.tests[4])),
            Some(1) => hang(None),
            Some(_) => PassOutcome::OutOfMemory { limit: 1, running: None },
            None => suite.pass(moment, |_| false),
        });
        assert_eq!(run.verdicts(), [Verdict::Timeout, Verdict::Timeout, Verdict::OutOfMemory]);
        assert_eq!([killers(&run.rows[0]), killers(&run.rows[1])], [["t04"], ["(suite)"]]);
        assert!(run.rows.iter().all(|row| row.passes.len() >= 3));
    }
}

#[test]
fn one_slow_pass_is_no_timeout() {
    for mode in MODES {
        let suite = Suite::new(mode, 30, 1);
        let run = suite.drive(1, |moment| match moment.clock {
            1 => hang(Some(&suite.tests[4])),
            _ => suite.pass(moment, |_| false),
        });
        assert_row(&run.rows[0], Verdict::Unproven, "no control has shown it to be flaky");
    }
}

#[test]
fn a_kill_that_names_no_test_may_be_a_build_error_unless_there_is_a_build_command() {
    let mut suite = Suite::new(Mode::NoFilter, 0, 1);
    let by_status = |at: Moment| {
        PassOutcome::Completed(SuiteResult { red: at.mutant().is_some(), ..SuiteResult::default() })
    };
    let run = suite.drive(1, by_status);
    assert_eq!((killers(&run.rows[0]), run.rows[0].notes.len()), (vec!["(suite)"], 0));
    suite.rules.has_build = false;
    assert_row(&suite.drive(1, by_status).rows[0], Verdict::Killed, "possibly a build error");
}

#[test]
fn a_runner_that_names_only_failures_gives_the_same_verdicts() {
    for mode in [Mode::NoFilter, Mode::Filter] {
        let suite = Suite { names_passes: false, ..Suite::new(mode, 30, 2) };
        let run = suite.score_by_chance(1, |moment, test| match (test, moment.mutant()) {
            (2, _) => 0.3,
            (4, Some(1)) => 1.0,
            _ => 0.0,
        });
        assert_eq!(run.verdicts(), [Verdict::Survived, Verdict::Killed]);
    }
}

#[test]
fn quick_believes_one_failure_and_says_so() {
    let mut suite = Suite::new(Mode::Filter, 30, 1);
    let once = |moment: Moment, test| test == 4 && moment.clock == 1;
    assert_row(&suite.score(1, once).rows[0], Verdict::Unproven, "t04: 1/");
    suite.rules.tolerated = vec!["t04".into()];
    let row = &suite.score(1, once).rows[0];
    assert_eq!((row.verdict, &*row.flaky[0].test.name), (Verdict::Survived, "t04"));
    suite.rules.quick = true;
    let row = &suite.score(1, once).rows[0];
    assert_eq!((row.verdict, row.confirmed, row.passes.len()), (Verdict::Killed, false, 1));
}

#[test]
fn a_smaller_alpha_takes_more_passes() {
    let passes = |alpha| {
        let mut suite = Suite::new(Mode::Filter, 30, 1);
        suite.rules.alpha = alpha;
        let run = suite.score(1, killed_by(4));
        assert_eq!(run.verdicts(), [Verdict::Killed]);
        run.log.len()
    };
    assert!(passes(0.05) < passes(0.001) && passes(0.001) < passes(1e-6));
}

#[test]
fn too_few_passes_leave_a_kill_unproven_and_name_a_limit_that_settles_it() {
    for mode in MODES {
        let mut suite = Suite::new(mode, 30, 1);
        suite.rules.max_passes = 2;
        let row = &suite.score(1, killed_by(4)).rows[0];
        assert_row(row, Verdict::Unproven, "--max-passes 10 would");
        assert_eq!((row.passes.len(), row.confirmed), (2, false));
        suite.rules.max_passes = 10;
        assert_eq!(suite.score(1, killed_by(4)).verdicts(), [Verdict::Killed]);
    }
}

#[test]
fn passes_asked_for_are_made_by_kills_and_survivors_alike() {
    for mode in MODES {
        let mut suite = Suite::new(mode, 30, 2);
        suite.rules.passes = Some(4);
        let run = suite.score(1, |moment, test| test == 4 && moment.mutant() == Some(1));
        assert_eq!(run.verdicts(), [Verdict::Survived, Verdict::Killed]);
        assert_eq!(run.whole_passes(&suite, MUTANT), 4);
        assert!(run.whole_passes(&suite, Subject::Mutant(1)) >= 4);
    }
}
