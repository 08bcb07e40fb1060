//! The error rates and costs that docs/verdicts.md states. Each test prints its rows of figures.
//!
//! `cargo test` runs a few trials of each case, and bench/verdicts.sh runs them in full.

use std::collections::BTreeMap;
use std::fmt;

use super::suite::{MODES, Mode, Moment, Run, Suite};
use crate::model::{Selection, Subject, Tally, Verdict};
use crate::stats::exceeds;

const FULL_TRIALS: u64 = 100_000;
/// Enough tests that a kill is confirmed on one alone, as in a real suite.
const TESTS: usize = 20;

/// How many mutants each case judges.
fn trials() -> u64 {
    let asked = std::env::var("TRUEKILL_TRIALS").ok();
    asked.map_or(150, |trials| trials.parse().expect("TRUEKILL_TRIALS must be a number"))
}

/// What became of the mutants of one case.
#[derive(Default)]
struct Figures {
    verdicts: BTreeMap<Verdict, u64>,
    /// For each mutant, its passes that were not narrowed.
    whole: Vec<usize>,
    passes: usize,
    whole_controls: usize,
}

impl Figures {
    /// Scores with one seed after another, until `mutants` have a verdict.
    fn of(suite: &Suite, mutants: u64, score: impl Fn(u64) -> Run) -> Self {
        let mut figures = Self::default();
        for seed in 0..mutants.div_ceil(suite.candidates.len() as u64) {
            let run = score(seed);
            (0..run.rows.len()).for_each(|mutant| figures.add(suite, &run, mutant));
            figures.whole_controls += run.whole_passes(suite, Subject::Control);
        }
        figures
    }

    fn add(&mut self, suite: &Suite, run: &Run, mutant: usize) {
        *self.verdicts.entry(run.rows[mutant].verdict).or_default() += 1;
        self.whole.push(run.whole_passes(suite, Subject::Mutant(mutant)));
        self.passes += run.rows[mutant].passes.len();
    }

    fn count(&self, wanted: impl Fn(Verdict) -> bool) -> Tally {
        let counts = self.verdicts.iter().filter(|(verdict, _)| wanted(**verdict));
        Tally { failed: counts.map(|(_, count)| count).sum(), ran: self.whole.len() as u64 }
    }

    /// A full simulation must keep to `limit`. A short one must not be shown to exceed it.
    #[track_caller]
    fn at_most(&self, limit: f64, wanted: impl Fn(Verdict) -> bool) {
        let count = self.count(wanted);
        let over = count.failed as f64 > limit * count.ran as f64;
        assert!(!over || (trials() < FULL_TRIALS && !exceeds(count, limit)), "{count}: {self}");
    }

    fn median_whole(&self) -> usize {
        *self.whole.clone().select_nth_unstable(self.whole.len() / 2).1
    }

    fn most_whole(&self) -> usize {
        self.whole.iter().copied().max().unwrap_or(0)
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = |sum: usize| sum as f64 / self.whole.len() as f64;
        write!(f, "of {}:", self.whole.len())?;
        self.verdicts.iter().try_for_each(|(verdict, count)| write!(f, " {count} {verdict}"))?;
        write!(
            f,
            " | a mutant: {:.1} passes (whole: median {}, most {}), {:.1} whole controls",
            each(self.passes),
            self.median_whole(),
            self.most_whole(),
            each(self.whole_controls)
        )
    }
}

/// Prints every case before it checks any, so that a failure shows the whole picture.
fn report<K: fmt::Debug>(title: &str, cases: &[(K, Figures)]) {
    let lines: Vec<_> = cases.iter().map(|(case, found)| format!("  {case:?} {found}")).collect();
    println!("{title}\n{}", lines.join("\n"));
}

/// One harmless mutant, with 1, 5 or 20 tests that flake. Trials take turns at the `rates`.
fn harmless(rates: &[f64]) -> Vec<((Mode, usize), Figures)> {
    let case = |mode, flaky| {
        let suite = Suite::new(mode, TESTS, 1);
        let score = |seed| {
            let rate = rates[seed as usize % rates.len()];
            suite.score_by_chance(seed, |_, test| if test < flaky { rate } else { 0.0 })
        };
        ((mode, flaky), Figures::of(&suite, trials(), score))
    };
    MODES.into_iter().flat_map(|mode| [1, 5, 20].map(|flaky| case(mode, flaky))).collect()
}

#[test]
fn a_harmless_mutant_is_not_detected_however_the_suite_flakes() {
    let cases = harmless(&[0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 0.95]);
    report("A harmless mutant, flakes of 2% to 95% (mode, flaky tests)", &cases);
    cases.iter().for_each(|(_, found)| found.at_most(0.001, Verdict::is_detected));
}

#[test]
fn a_harmless_mutant_survives_flakes_of_40_percent_in_a_few_passes() {
    let cases = harmless(&[0.4]);
    report("A harmless mutant, flakes of 40% (mode, flaky tests)", &cases);
    for ((_, flaky), found) in cases {
        found.at_most(0.001, Verdict::is_detected);
        found.at_most(0.015, |verdict| verdict != Verdict::Survived);
        assert!(flaky > 1 || found.median_whole() <= 6, "{found}");
    }
}

#[test]
fn a_suite_of_one_flaky_test_that_checks_nothing_detects_nothing() {
    let case = |mode| {
        let suite = Suite::new(mode, 1, 50);
        (mode, Figures::of(&suite, trials(), |seed| suite.score_by_chance(seed, |_, _| 0.4)))
    };
    let cases = MODES.map(case);
    report("50 harmless mutants, and the only test flakes at 40% (mode)", &cases);
    for (_, found) in cases {
        found.at_most(0.001, Verdict::is_detected);
        found.at_most(0.01, |verdict| verdict != Verdict::Survived);
    }
}

#[test]
fn sure_kills_on_a_steady_suite_take_at_most_four_whole_passes() {
    let case = |mode, killers: usize| {
        let suite = Suite::new(mode, TESTS, 20);
        let kills = |moment: Moment, test: usize| {
            moment.mutant().is_some_and(|mutant| (test + mutant) % TESTS < killers)
        };
        ((mode, killers), Figures::of(&suite, trials(), |seed| suite.score(seed, kills)))
    };
    let cases: Vec<_> = MODES.into_iter().flat_map(|m| [1, 5].map(|n| case(m, n))).collect();
    report("20 sure kills, a steady suite (mode, killers of each)", &cases);
    for (_, found) in cases {
        found.at_most(0.0, |verdict| verdict != Verdict::Killed);
        assert!(found.most_whole() <= 4, "{found}");
    }
}

#[test]
fn a_sure_kill_is_found_though_its_killer_flakes() {
    let case = |mode, mutants| {
        let suite = Suite::new(mode, TESTS, mutants);
        let rate = |moment: Moment, test| match (test, moment.mutant()) {
            (7, Some(_)) => 1.0,
            (7, None) => 0.4,
            _ => 0.0,
        };
        ((mode, mutants), Figures::of(&suite, trials(), |seed| suite.score_by_chance(seed, rate)))
    };
    let cases: Vec<_> = MODES.into_iter().flat_map(|m| [1, 20].map(|n| case(m, n))).collect();
    report("A sure kill whose killer flakes at 40% (mode, mutants in the run)", &cases);
    for (_, found) in cases {
        found.at_most(0.01, |verdict| verdict != Verdict::Killed);
        found.at_most(0.0, Verdict::is_survivor);
    }
}

#[test]
fn an_outage_brings_no_false_kill_and_no_false_survivor() {
    let mut cases = Vec::new();
    for (mode, burst) in MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        // Odd mutants die of test 0, and even ones are harmless.
        let suite = Suite::new(mode, TESTS, 6);
        let kills = |moment: Moment, test| test == 0 && moment.mutant().is_some_and(|m| m % 2 == 1);
        let span = suite.score(0, kills).log.len();
        let mut found = [Figures::default(), Figures::default()];
        for seed in 0..trials().div_ceil(3) {
            let mut draw = fastrand::Rng::with_seed(seed);
            let start = seed as usize % span;
            let outage = start..if burst { start + draw.usize(1..=10) } else { usize::MAX };
            // It takes down the killer, another test, or all of them.
            let down = [0..1, 1..2, 0..TESTS][draw.usize(..3)].clone();
            let run = suite.score(seed, |moment, test| {
                kills(moment, test) || (outage.contains(&moment.clock) && down.contains(&test))
            });
            (0..6).for_each(|mutant| found[mutant % 2].add(&suite, &run, mutant));
        }
        let outage = if burst { "a burst" } else { "for good" };
        cases.extend([(mode, outage, false), (mode, outage, true)].into_iter().zip(found));
    }
    report("The suite goes red at some point (mode, outage, is a sure kill)", &cases);
    for ((.., sure), found) in cases {
        found.at_most(0.0, if sure { Verdict::is_survivor } else { Verdict::is_detected });
    }
}

#[test]
fn an_unsteady_flake_seldom_kills() {
    let mut cases = Vec::new();
    for mode in MODES {
        let suite = Suite::new(mode, TESTS, 20);
        let span = suite.score(0, |_, _| false).log.len();
        let step = |seed| {
            let has_risen = |moment: Moment| moment.clock >= seed as usize % span;
            suite.score_by_chance(
                seed,
                |at, test| if test == 7 && has_risen(at) { 0.4 } else { 0.0 },
            )
        };
        let alternate = |seed| {
            let mut runs = seed;
            suite.score(seed, |_, test| {
                runs += u64::from(test == 7);
                test == 7 && runs % 2 == 0
            })
        };
        cases.push(((mode, "steps from 0 to 40%"), Figures::of(&suite, trials(), step)));
        cases.push(((mode, "fails every second run"), Figures::of(&suite, trials(), alternate)));
    }
    report("20 harmless mutants, one unsteady test (mode, what it does)", &cases);
    cases.iter().for_each(|(_, found)| found.at_most(0.005, Verdict::is_detected));
}

#[test]
fn more_passes_find_more_partial_kills() {
    let mut cases = Vec::new();
    for (without, with) in [(0.0, 0.5), (0.1, 0.4)] {
        for (passes, max_passes) in [
            (None, 40),
            (Some(4), 40),
            (Some(10), 40),
            (Some(40), 40),
            (Some(10), 200),
            (Some(200), 200),
        ] {
            let mut suite = Suite::new(Mode::Filter, TESTS, 1);
            (suite.rules.passes, suite.rules.max_passes) = (passes, max_passes);
            let rate = |moment: Moment, test| match (test, moment.mutant()) {
                (7, Some(_)) => with,
                (7, None) => without,
                _ => 0.0,
            };
            let found =
                Figures::of(&suite, trials() / 10, |seed| suite.score_by_chance(seed, rate));
            cases.push(((without, with, passes, max_passes), found));
        }
    }
    report("A partial kill (rate without, rate with, --passes, --max-passes)", &cases);
    for series in cases.chunks(cases.len() / 2) {
        let found = |case: usize| series[case].1.count(Verdict::is_detected);
        let (least, most) = (found(0), found(series.len() - 1));
        assert!(most.failed > least.failed && most.failed * 4 >= most.ran * 3, "{least}, {most}");
    }
}

/// Suites with only one of `free_switching` and `process_per_test`, with and without known reach.
fn mixed(tests: usize, mutants: usize) -> Vec<((&'static str, &'static str), Suite)> {
    let mut suites = Vec::new();
    for (name, free_switching) in [("free switching", true), ("process per test", false)] {
        for (reach, mode) in [("no reach", Mode::Filter), ("reach", Mode::Switched)] {
            let mut suite = Suite::new(mode, tests, mutants);
            suite.rules.free_switching = free_switching;
            suite.rules.process_per_test = !free_switching;
            suites.push(((name, reach), suite));
        }
    }
    suites
}

#[test]
fn mixed_rules_detect_no_harmless_mutant() {
    let mut cases = Vec::new();
    // With one test, a narrowed trial has the same selection and controls as the mutant's reach.
    for tests in [1, 5] {
        for (name, suite) in mixed(tests, 5) {
            let rate = |seed| [0.1, 0.4, 0.4, 0.8][seed as usize % 4];
            let score = |seed| suite.score_by_chance(seed, |_, _| rate(seed));
            cases.push(((name, tests), Figures::of(&suite, trials(), score)));
        }
    }
    report("5 harmless mutants, every test flakes (mixed rules, tests)", &cases);
    cases.iter().for_each(|(_, found)| found.at_most(0.001, Verdict::is_detected));
}

#[test]
fn mixed_rules_find_a_sure_kill_among_flakes() {
    let rate = |moment: Moment, test| match (test, moment.mutant()) {
        (3, Some(_)) => 1.0,
        (1, _) => 0.4,
        _ => 0.0,
    };
    let case = |(name, suite): (_, Suite)| {
        (name, Figures::of(&suite, trials(), |seed| suite.score_by_chance(seed, rate)))
    };
    let cases: Vec<_> = mixed(5, 5).into_iter().map(case).collect();
    report("5 sure kills, and another test flakes at 40% (mixed rules)", &cases);
    cases.iter().for_each(|(_, found)| found.at_most(0.0, |verdict| verdict != Verdict::Killed));
}

#[test]
fn free_switching_alone_never_compares_a_test_by_itself_with_the_test_among_others() {
    // Test 1 flakes, and always fails without test 0, which sets up what it needs.
    let mut cases = Vec::new();
    for (name, suite) in mixed(5, 5).into_iter().filter(|(_, suite)| suite.rules.free_switching) {
        let rate = |moment: Moment, test| match (&moment.request.selection, test) {
            (Selection::Only(tests), 1) if !tests.contains(&suite.tests[0]) => 1.0,
            (_, 1) => 0.1,
            _ => 0.0,
        };
        cases.push((name, Figures::of(&suite, trials(), |seed| suite.score_by_chance(seed, rate))));
    }
    report("5 harmless mutants, and a flaky test that always fails alone (mixed rules)", &cases);
    cases.iter().for_each(|(_, found)| found.at_most(0.001, Verdict::is_detected));
}
