//! Whole cases, pass by pass. The error rates in docs/verdicts.md are those of these decisions, so
//! run bench/verdicts.sh again after changing an order in `orders/`.

use super::script::play;
use crate::model::Subject;

/// A case has four lines: a title, `SETUP / WITH / WITHOUT` as for [`play`], the order of its
/// passes, and its row.
fn check(cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.split("\n\n") {
        let [_, given, order, row] = case.lines().collect::<Vec<_>>()[..] else { panic!("{case}") };
        let [setup, with, without] = given.trim().split(" / ").collect::<Vec<_>>()[..] else {
            panic!("{case}")
        };
        let played = play(setup, with, without);
        if (&*played.order(), &*played.row()) != (order.trim(), row.trim()) {
            wrong.push(format!("{}\nbut:\n  {}\n  {}", case.trim(), played.order(), played.row()));
        }
    }
    assert!(wrong.is_empty(), "\n{}\n", wrong.join("\n\n"));
}

#[test]
fn a_sure_kill_takes_these_passes() {
    check(include_str!("orders/kills.txt"));
}

#[test]
fn mutants_share_controls_and_trade_them_for_passes() {
    check(include_str!("orders/sharing.txt"));
}

#[test]
fn a_mutant_with_a_build_of_its_own_is_finished_before_the_next_is_built() {
    let played = play("switched own-build mutants=5", "Ab", "ab");
    let mutants = played.requests.iter().map(|request| request.subject);
    let mut built: Vec<_> = mutants.filter(|subject| *subject != Subject::Control).collect();
    built.dedup();
    assert_eq!(built, [0, 1, 2, 3, 4].map(Subject::Mutant));
}

#[test]
fn options_change_the_passes_and_the_row() {
    check(include_str!("orders/options.txt"));
}

#[test]
fn tests_to_try_first_spare_passes_and_are_reported_when_stale() {
    check(include_str!("orders/hints.txt"));
}

#[test]
fn flakes_are_cleared_or_outweighed() {
    check(include_str!("orders/flakes.txt"));
}

#[test]
fn a_test_that_controls_do_not_pass_kills_nothing() {
    check(include_str!("orders/red.txt"));
}

#[test]
fn a_survivor_waits_for_tests_that_do_not_run() {
    check(include_str!("orders/hidden.txt"));
}

#[test]
fn passes_that_measure_nothing_settle_nothing() {
    check(include_str!("orders/blanks.txt"));
}

#[test]
fn a_canary_vouches_for_survivors() {
    check(include_str!("orders/canaries.txt"));
}

#[test]
fn a_row_cites_its_own_passes_its_canarys_and_the_controls_that_it_asked_for() {
    for (setup, with) in [("filter", "Ab"), ("plain canary=unbuilt", "Ab ab")] {
        let played = play(setup, with, "ab");
        let ids = |control: bool| {
            let made = played.requests[1..]
                .iter()
                .filter(|it| (it.subject == Subject::Control) == control);
            made.map(|request| request.id).collect::<Vec<_>>()
        };
        assert_eq!((&played.rows[0].passes, &played.rows[0].controls), (&ids(false), &ids(true)));
    }
}

#[test]
fn a_seed_gives_the_same_ids_and_seeds_in_every_version() {
    // Worked out with SplitMix64 in Python.
    let drawn = |setup, with| -> Vec<_> {
        play(setup, with, "ab").requests.iter().map(|request| (request.id, request.seed)).collect()
    };
    let expected = [
        (1_658_699_878_860_436, 1_759_575_214),
        (1_776_896_989_957_939, 1_137_870_031),
        (2_437_792_302_791_903, 2_040_316_841),
        (866_313_012_846_547, 1_100_547_899),
    ];
    assert_eq!(drawn("plain canary=unbuilt", "ab"), expected);
    assert_eq!(drawn("plain max=2", "Ab")[3], (3_367_139_342_486_057, 228_792_556));
}
