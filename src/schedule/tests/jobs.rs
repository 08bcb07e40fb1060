//! Many mutants, profiles and jobs.

use std::collections::HashSet;

use super::suite::{MODES, Mode, Moment, Suite};
use super::{assert_row, killed_by};
use crate::model::{Subject, Verdict};

fn odd_ones_die(moment: Moment, test: usize) -> bool {
    moment.mutant().is_some_and(|mutant| mutant % 2 == 1 && test == mutant % 7)
}

#[test]
fn verdicts_and_seeds_do_not_depend_on_the_order_in_which_jobs_finish() {
    for (mode, seed) in MODES.into_iter().flat_map(|mode| (0..5).map(move |seed| (mode, seed))) {
        let mut suite = Suite::new(mode, 20, 24);
        let alone = suite.score(seed, odd_ones_die);
        suite.rules.jobs = 4;
        let together = suite.score(seed, odd_ones_die);
        assert_eq!(together.verdicts(), [Verdict::Survived, Verdict::Killed].repeat(12));
        for mutant in (0..24).map(Subject::Mutant) {
            let mut pairs = alone.requests(mutant).zip(together.requests(mutant));
            assert!(pairs.all(|(a, b)| (a.id, a.seed) == (b.id, b.seed)));
        }
        let ids: HashSet<_> = together.log.iter().map(|made| made.request.id).collect();
        assert_eq!(ids.len(), together.log.len());
        assert_eq!(together.log.iter().map(|made| made.job).collect::<HashSet<_>>().len(), 4);
    }
}

#[test]
fn one_broken_working_copy_kills_nothing() {
    for (mode, seed) in MODES.into_iter().flat_map(|mode| (0..5).map(move |seed| (mode, seed))) {
        let mut suite = Suite::new(mode, 20, 24);
        suite.rules.jobs = 3;
        let run = suite.score(seed, |at, test| test == 4 && at.job == 1 && at.clock > 9);
        assert!(!run.verdicts().into_iter().any(Verdict::is_detected), "{mode:?} {seed}");
    }
}

#[test]
fn each_profile_has_its_own_controls_and_verdict() {
    let mut suite = Suite::new(Mode::Filter, 20, 2);
    suite.rules.profiles = 2;
    let run = suite.score(1, |moment, test| match moment.request.profile {
        0 => test == 4 && moment.mutant() == Some(1),
        _ => test == 4,
    });
    let expected = [Verdict::Survived, Verdict::Unproven, Verdict::Killed, Verdict::Unproven];
    assert_eq!(run.verdicts(), expected);
}

#[test]
fn giving_up_at_any_point_keeps_what_is_settled_and_leaves_the_rest_unproven() {
    [Mode::Filter, Mode::NoFilter].into_iter().for_each(give_up_at_each_point);
}

fn give_up_at_each_point(mode: Mode) {
    let suite = Suite::new(mode, 20, 4).needing_canary();
    let fails =
        |at: Moment, test| odd_ones_die(at, test) || at.request.subject == Subject::Canary(0);
    let full = suite.score(1, fails);
    assert_eq!(full.verdicts(), [Verdict::Survived, Verdict::Killed].repeat(2));
    let mut settled_before = 0;
    for budget in 0..=full.log.len() {
        let run = suite.drive_for(budget, 1, |at| suite.pass(at, |test| fails(at, test)));
        let mut settled = 0;
        for (row, finished) in run.rows.iter().zip(&full.rows) {
            if row.verdict == finished.verdict {
                settled += 1;
            } else {
                assert_row(row, Verdict::Unproven, "out of time");
            }
        }
        assert!(settled >= settled_before);
        settled_before = settled;
    }
    assert_eq!(settled_before, 4);
}

#[test]
fn shared_controls_bring_a_switched_kill_down_to_three_passes() {
    let suite = Suite::new(Mode::Switched, 3, 2000);
    let run = suite.score(1, killed_by(1));
    assert!(run.verdicts().into_iter().all(|verdict| verdict == Verdict::Killed));
    assert!(run.rows[100..].iter().all(|row| row.passes.len() == 3));
    let controls = run.requests(Subject::Control).count();
    assert!(controls < 500, "{controls}");
}

#[test]
fn a_first_control_is_spared_only_if_the_reach_of_every_mutant_is_known() {
    let mut suite = Suite::new(Mode::Switched, 3, 2);
    let first = |suite: &Suite| suite.score(1, killed_by(1)).log[0].request.subject;
    assert_eq!(first(&suite), Subject::Mutant(0));
    suite.candidates[1].reach = None;
    assert_eq!(first(&suite), Subject::Control);
}
