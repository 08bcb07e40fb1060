//! Hunts in a simulated suite, whose runner has all abilities.

use std::slice::from_ref;
use std::sync::Arc;

use super::trial::Trial;
use super::*;
use crate::archive::event::hunt::Finding;
use crate::model::{Condition, FlakeCause, Order};
use crate::runner::Abilities;

/// What a test can see of its pass.
struct Run<'a> {
    conditions: &'a ConditionSet,
    earlier: &'a [usize],
    seed: u64,
    /// From 0 to 1. It follows no seed.
    luck: f64,
}

/// Whether the test with this number fails.
type Fails = fn(usize, &Run) -> bool;

struct Simulation {
    fails: Fails,
    random: fastrand::Rng,
    history: Vec<Trial>,
}

const TESTS: usize = 64;

fn test(number: usize) -> TestId {
    TestId::named(&format!("f{}::t{number}", number / 16))
}

impl Simulation {
    fn trial(&mut self, setting: &Setting) -> Trial {
        let seed = setting.conditions.get(Condition::Seed).unwrap_or(self.random.u64(..1 << 31));
        let conditions = setting.conditions.with(Condition::Seed, seed);
        let mut order = Vec::from_iter(0..TESTS);
        order.retain(|it| setting.tests.is_empty() || setting.tests.contains(&test(*it)));
        match conditions.order() {
            None => order.sort_by_key(|it| setting.tests.iter().position(|own| *own == test(*it))),
            Some(Order::Reversed) => order.reverse(),
            Some(Order::Shuffled) => order.sort_by_key(|it| derive_seed(seed, &[*it as u64])),
            Some(Order::Declared) => {}
        }
        let failed = order.iter().enumerate().filter(|(at, number)| {
            let (earlier, luck) = (&order[..*at], self.random.f64());
            (self.fails)(**number, &Run { conditions: &conditions, earlier, seed, luck })
        });
        Trial {
            failed: failed.map(|(_, number)| (test(*number), None)).collect(),
            named: Arc::new(order.iter().copied().map(test).collect()),
            setting: setting.under(conditions),
            others_passed: false,
            has_result: true,
        }
    }
}

impl Lab for Simulation {
    fn run(&mut self, settings: &[Setting]) -> Result<Vec<Trial>> {
        let trials = Vec::from_iter(settings.iter().map(|setting| self.trial(setting)));
        self.history.extend(trials.clone());
        Ok(trials)
    }

    fn sweep(&mut self, setting: &Setting) -> Result<Trial> {
        let (watched, others) = setting.tests.split_last().unwrap();
        let prefixes = (1..=others.len()).map(|end| [&others[..end], from_ref(watched)].concat());
        let trials = Vec::from_iter(prefixes.map(|tests| self.trial(&setting.of(tests))));
        Ok(trials.iter().find(|it| it.failed.contains_key(watched)).unwrap_or(&trials[0]).clone())
    }

    fn history(&self) -> &[Trial] {
        &self.history
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            args: true,
            narrow: true,
            shuffle: true,
            order: true,
            declared: true,
            reverse: true,
            repeat: true,
            sweep: true,
            date: true,
            random: true,
            any_locale: true,
        }
    }

    fn jobs(&self) -> usize {
        1
    }

    fn set_deadline(&mut self, _: Option<Instant>) {}

    fn announce(&self, _: &str) {}
}

/// The findings of 30 passes of search, the tests that always fail, and all the passes made.
fn hunted(seed: u64, fails: Fails) -> (Vec<Finding>, usize, usize) {
    let mut lab = Simulation { fails, random: fastrand::Rng::with_seed(seed), history: Vec::new() };
    lab.run_one(&Setting::default()).unwrap();
    let plan = HuntPlan { runs: Some(30), ..HuntPlan::default() };
    let search = Search::new(lab.abilities(), Setting::default(), ConditionSet::NONE, 0);
    let (events, ran) = pursue(&mut lab, search, &plan);
    ran.unwrap();
    let broken = events.iter().filter(|it| matches!(it, HuntEvent::AlwaysFails { .. })).count();
    let findings = events.into_iter().filter_map(|event| match event {
        HuntEvent::Finding(finding) => Some(*finding),
        _ => None,
    });
    (findings.collect(), broken, lab.history.len())
}

#[test]
fn each_cause_is_named_with_the_fewest_conditions() {
    let suites: [(Fails, &str); 7] = [
        (|it, run| it == 3 && run.earlier.contains(&40), "order order=reversed by f2::t40"),
        (|it, run| it == 40 && run.earlier.contains(&3), "order order=declared by f0::t3"),
        (
            |it, run| it == 3 && run.earlier.contains(&20) && run.earlier.contains(&60),
            "order order=reversed by f1::t20 by f3::t60",
        ),
        (|it, run| it == 9 && !run.earlier.contains(&5), "order  needs f0::t5"),
        (|it, run| it == 3 && run.conditions.has(Condition::Repeat), "repeat repeat=2"),
        (
            |it, run| it == 3 && run.conditions.to_string().contains("de_DE"),
            "environment locale=de_DE.UTF-8",
        ),
        (
            |it, run| it == 3 && run.conditions.to_string().contains("100ms") && run.luck < 0.6,
            "timing pause=100ms",
        ),
    ];
    for (fails, expected) in suites {
        let [finding] = &hunted(1, fails).0[..] else { panic!("{expected}") };
        let mut told = format!("{} {}", finding.cause, finding.setting.conditions);
        told.extend(
            std::collections::BTreeSet::from_iter(finding.polluters())
                .iter()
                .map(|test| format!(" by {test}")),
        );
        told.extend(finding.needs().iter().map(|test| format!(" needs {test}")));
        assert_eq!(told, expected);
    }
}

#[test]
fn a_failure_that_follows_its_seed_is_random_even_if_other_tests_draw_before_it() {
    let own_generator: Fails = |it, run| it == 3 && run.seed % 3 == 0;
    let shared_generator: Fails =
        |it, run| it == 20 && derive_seed(run.seed, &[run.earlier.len() as u64]).is_multiple_of(4);
    for seed in 0..10 {
        for fails in [own_generator, shared_generator] {
            assert_eq!(hunted(seed, fails).0[0].cause, FlakeCause::Random, "seed {seed}");
        }
    }
}

#[test]
fn a_failure_that_ignores_every_condition_is_seldom_given_a_cause() {
    let rates: [Fails; 2] =
        [|it, run| it == 3 && run.luck < 0.3, |it, run| it == 3 && run.luck < 0.7];
    let causes = (0..50).flat_map(|seed| rates.map(|fails| hunted(seed, fails).0[0].cause));
    let wrong = causes.filter(|cause| *cause != FlakeCause::Unknown).count();
    assert!(wrong <= 5, "{wrong} of 100");
}

#[test]
fn the_victims_of_one_polluter_are_confirmed_by_the_same_passes() {
    let (findings, _, passes) = hunted(1, |it, run| it < 20 && run.earlier.contains(&40));
    assert_eq!(findings.len(), 20);
    assert!(findings.iter().all(|finding| finding.polluters() == [&test(40)]));
    assert!(passes < 60, "{passes}");
}

#[test]
fn a_broken_test_and_one_that_minds_any_set_clock_are_no_findings() {
    let (findings, broken, _) =
        hunted(1, |it, run| it == 3 || it == 4 && run.conditions.has(Condition::Date));
    assert_eq!((findings, broken), (Vec::new(), 1));
}
