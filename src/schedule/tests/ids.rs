//! The ids and seeds of passes, and which of them a row cites.

use std::collections::HashSet;

use super::scenario::Pass::*;
use super::suite::{Mode, Run, Suite};
use crate::model::Subject;

#[test]
fn a_row_cites_its_own_passes_its_canarys_and_the_controls_that_it_asked_for() {
    let kill = Suite::new(Mode::Filter, 2, 1).play(&[Fails(&[0])], &[Green]);
    let flaky = Suite::new(Mode::NoFilter, 2, 1).listing("t00").needing_canary();
    let survivor = flaky.play(&[Fails(&[0]), Green], &[Green]);
    assert_eq!(survivor.count(Subject::Canary(0)), 1);
    for run in [kill, survivor] {
        let ids = |control: bool| -> Vec<_> {
            let requests = run.log[1..].iter().map(|made| &made.request);
            let wanted = requests.filter(|it| (it.subject == Subject::Control) == control);
            wanted.map(|request| request.id).collect()
        };
        assert_eq!((&run.row().passes, &run.row().controls), (&ids(false), &ids(true)));
    }
}

#[test]
fn no_two_passes_have_one_id_across_profiles_canaries_and_retries() {
    let mut suite = Suite::new(Mode::Filter, 2, 2).needing_canary();
    suite.rules.profiles = 2;
    let run = suite.play_with_canary(&[Green], &[RunsNoTests, RunsNoTests, Green], Fails(&[0]));
    let ids: HashSet<_> = run.log.iter().map(|made| made.request.id).collect();
    assert_eq!(ids.len(), run.log.len());
}

#[test]
fn a_seed_gives_the_same_ids_and_seeds_in_every_version() {
    // Worked out with SplitMix64 in Python.
    let drawn = |run: Run| -> Vec<_> {
        run.log.iter().map(|made| (made.request.id, made.request.seed)).collect()
    };
    let expected = [
        (1_658_699_878_860_436, 1_759_575_214),
        (1_776_896_989_957_939, 1_137_870_031),
        (2_437_792_302_791_903, 2_040_316_841),
        (866_313_012_846_547, 1_100_547_899),
    ];
    let suite = || Suite::new(Mode::NoFilter, 2, 1);
    assert_eq!(drawn(suite().needing_canary().play(&[Green], &[Green])), expected);
    let second_control = drawn(suite().at_most(2).play(&[Fails(&[0])], &[Green]))[3];
    assert_eq!(second_control, (3_367_139_342_486_057, 228_792_556));
}
