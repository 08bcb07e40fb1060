//! Counts a rate's runs. It stores very little for each, so that a million fit in memory.

use std::collections::{BTreeMap, HashMap};

use super::{MachineRate, RateRow, RateSummary, RedRun, ReplayRecord, TestRow, contrast};
use crate::archive::event::{
    Diagnosis, Event, Machine, Outcome, PassEvent, ProfileRecord, RatePlan, Stop,
};
use crate::model::{PassId, Purpose, Tally, TestId};
use crate::stats;
use crate::summary::{Context, Mean, most_frequent, why_no_result};

#[derive(Default)]
pub struct Fold {
    machine: Machine,
    /// Each distinct sorted list of tests. `roster_ids` maps a roster's id to its index here.
    rosters: Vec<Vec<TestId>>,
    roster_ids: HashMap<String, usize>,
    profiles: HashMap<String, Runs>,
    diagnoses: Vec<Diagnosis>,
}

#[derive(Default)]
struct Runs {
    runs: Vec<Run>,
    red: Vec<RedRun>,
    failures: BTreeMap<TestId, Failures>,
    repeats: BTreeMap<String, Option<u64>>,
    reasons: BTreeMap<String, u64>,
    machines: BTreeMap<Machine, Tally>,
    cpu_share: Mean,
    seconds: Mean,
}

struct Run {
    id: PassId,
    outcome: Outcome,
    /// The number of tests, if the run reached its end.
    population: Option<u64>,
    roster: Option<usize>,
}

#[derive(Default)]
struct Failures {
    runs: Vec<PassId>,
    messages: BTreeMap<String, u64>,
    replay: Option<ReplayRecord>,
}

impl Fold {
    pub fn has_roster(&self, id: &str) -> bool {
        self.roster_ids.contains_key(id)
    }

    pub fn take(&mut self, event: Event) {
        match event {
            Event::Start(start) => self.machine = start.machine,
            Event::Roster(mut roster) if !self.roster_ids.contains_key(&roster.id) => {
                roster.tests.sort();
                roster.tests.dedup();
                self.roster_ids.insert(roster.id, self.rosters.len());
                self.rosters.push(roster.tests);
            }
            Event::Pass(pass) if pass.purpose == Purpose::Rate => {
                let roster = pass.ran.as_ref().and_then(|id| self.roster_ids.get(id)).copied();
                let runs = self.profiles.entry(pass.profile.clone()).or_default();
                runs.take(*pass, roster, &self.machine);
            }
            Event::Diagnosis(diagnosis) => {
                // A resumed run diagnoses each test again.
                self.diagnoses.retain(|earlier| earlier.test != diagnosis.test);
                self.diagnoses.push(*diagnosis);
            }
            Event::Replay(replay) => {
                let runs = self.profiles.get_mut(&replay.profile);
                if let Some(failures) = runs.and_then(|runs| runs.failures.get_mut(&replay.test)) {
                    failures.replay = Some(ReplayRecord { seed: replay.seed, tally: replay.tally });
                }
            }
            _ => {}
        }
    }

    pub fn finish(mut self, context: Context) -> RateSummary {
        let settings = &context.start.settings;
        let plan = settings.rate.clone().unwrap_or_default();
        let counter = Counter { rosters: &self.rosters, plan: &plan, flaky: &settings.flaky };
        let rows: Vec<RateRow> = (settings.profiles.iter())
            .map(|profile| {
                counter.row(profile, self.profiles.remove(&profile.name).unwrap_or_default())
            })
            .collect();
        let contrasts =
            if counter.fixed() { contrast::within(&settings.profiles, &rows) } else { Vec::new() };
        let mut summary = RateSummary { plan, rows, contrasts, diagnoses: self.diagnoses, context };
        let unmeasured = summary.unmeasured_tests();
        summary.context.warnings.extend(unmeasured);
        summary
    }
}

impl Runs {
    fn take(&mut self, mut pass: PassEvent, roster: Option<usize>, machine: &Machine) {
        let finished = matches!(pass.outcome, Outcome::Green | Outcome::Red);
        let population = pass.tests.filter(|_| finished);
        self.runs.push(Run { id: pass.id, outcome: pass.outcome, population, roster });
        self.cpu_share.add(pass.cpu_share);
        self.seconds.add(Some(pass.seconds));
        for (label, count) in std::mem::take(&mut pass.repeats) {
            let sum = self.repeats.entry(label).or_default();
            *sum = count.map(|count| count.saturating_add(sum.unwrap_or(0))).or(*sum);
        }
        let Some(red) = pass.outcome.red() else {
            let reason = why_no_result(&pass).unwrap_or_else(|| "no reason was recorded".into());
            *self.reasons.entry(reason).or_default() += 1;
            return;
        };
        match self.machines.get_mut(machine) {
            Some(tally) => tally.count(red),
            None => self.machines.entry(machine.clone()).or_default().count(red),
        }
        if !red {
            return;
        }
        let mut failed: Vec<_> = pass.failing.into_iter().map(|f| (f.test, f.message)).collect();
        // A crash or a hang is never tolerated, even if only known flakes failed before it.
        if failed.is_empty() || pass.outcome == Outcome::Crashed {
            failed.push((TestId::suite(), pass.detail));
        }
        failed.sort();
        failed.dedup_by(|a, b| a.0 == b.0);
        self.red.push(RedRun {
            run: 0,
            id: pass.id,
            outcome: pass.outcome,
            exit: pass.exit,
            seed: pass.seed,
            failing: failed.iter().map(|(test, _)| test.name.clone()).collect(),
            log: pass.log.map(|log| log.path.into()),
        });
        for (test, message) in failed {
            let failures = self.failures.entry(test).or_default();
            failures.runs.push(pass.id);
            failures
                .replay
                .get_or_insert(ReplayRecord { seed: pass.seed, tally: Tally::default() });
            if let Some(message) = message {
                *failures.messages.entry(message).or_default() += 1;
            }
        }
    }
}

struct Counter<'a> {
    rosters: &'a [Vec<TestId>],
    plan: &'a RatePlan,
    flaky: &'a BTreeMap<String, f64>,
}

impl Counter<'_> {
    /// Whether the number of runs was chosen before any was seen.
    fn fixed(&self) -> bool {
        matches!(self.plan.stop, Stop::Runs { .. } | Stop::RuleOut { .. })
    }

    fn interval(&self, tally: Tally) -> Option<[f64; 2]> {
        stats::interval(tally.failed, tally.ran).filter(|_| self.fixed())
    }

    fn row(&self, profile: &ProfileRecord, mut all: Runs) -> RateRow {
        all.runs.sort_by_key(|run| run.id);
        all.red.sort_by_key(|run| run.id);
        for red in &mut all.red {
            red.run = all.runs.partition_point(|run| run.id <= red.id) as u64;
        }
        let mut populations = BTreeMap::new();
        let mut roster_runs = BTreeMap::<usize, u64>::new();
        for run in all.runs.iter().filter(|run| run.outcome.red().is_some()) {
            if let Some(tests) = run.population {
                *populations.entry(tests).or_default() += 1;
            }
            if let Some(roster) = run.roster {
                *roster_runs.entry(roster).or_default() += 1;
            }
        }
        let usual = most_frequent(&populations);
        let mut ran = BTreeMap::<TestId, u64>::new();
        for (roster, runs) in roster_runs {
            for test in &self.rosters[roster] {
                *ran.entry(test.clone()).or_default() += runs;
            }
        }
        let mut tests: Vec<TestRow> = (all.failures.into_iter())
            .map(|(test, failures)| self.test_row(test, failures, &all.runs, usual))
            .collect();
        tests.sort_by_key(|row| std::cmp::Reverse(row.failed));
        let tolerated = |name: &str| {
            self.flaky.contains_key(name)
                && tests.iter().all(|row| row.tolerated || &*row.test.name != name)
        };

        let no_result = all.reasons.values().sum::<u64>();
        let tally = Tally { failed: all.red.len() as u64, ran: all.runs.len() as u64 - no_result };
        let rules_out = matches!(self.plan.stop, Stop::RuleOut { .. }) && tally.ran > 0;
        let several_machines = all.machines.len() > 1;
        RateRow {
            profile: profile.name.clone(),
            runs: all.runs.len() as u64,
            red: tally.failed,
            no_result,
            rate: (tally.ran > 0).then(|| tally.failed as f64 / tally.ran as f64),
            interval: self.interval(tally),
            upper_bound: rules_out.then(|| stats::upper_bound(tally.failed, tally.ran)),
            repeats: all.repeats,
            tolerated: (all.red.iter())
                .filter(|run| run.failing.iter().all(|name| tolerated(name)))
                .count() as u64,
            strip: (all.runs.iter())
                .map(|run| run.outcome.red().map_or('?', |red| if red { 'X' } else { '.' }))
                .collect(),
            population: usual,
            population_differs: (populations.iter())
                .filter_map(|(tests, runs)| (Some(*tests) != usual).then_some(runs))
                .sum(),
            load: profile.load,
            cpu_share: all.cpu_share.value(),
            seconds: all.seconds.value(),
            revision: profile.revision.clone(),
            no_result_reasons: all.reasons,
            red_runs: all.red,
            machines: (all.machines.into_iter().filter(|_| several_machines))
                .map(|(machine, tally)| MachineRate {
                    machine,
                    red: tally.failed,
                    ran: tally.ran,
                    interval: self.interval(tally),
                })
                .collect(),
            ran,
            unnamed_runs: all.runs.iter().filter(|run| run.ran_the_usual(usual)).count() as u64,
            tests,
        }
    }

    fn test_row(
        &self,
        test: TestId,
        mut failures: Failures,
        runs: &[Run],
        usual: Option<u64>,
    ) -> TestRow {
        failures.runs.sort_unstable();
        let named_in: Vec<bool> =
            self.rosters.iter().map(|roster| roster.binary_search(&test).is_ok()).collect();
        let mut tally = Tally::default();
        let mut inferred = false;
        let mut strip = String::with_capacity(runs.len());
        for run in runs {
            let failed = failures.runs.binary_search(&run.id).is_ok();
            let seen = failed
                || (run.outcome.red().is_some()
                    && (test.is_suite() || run.roster.is_some_and(|roster| named_in[roster])));
            let presumed = !seen && run.ran_the_usual(usual);
            inferred |= presumed;
            if seen || presumed {
                tally.count(failed);
                strip.push(if failed { 'X' } else { '.' });
            } else {
                strip.push('-');
            }
        }
        let listed = self.flaky.get(&*test.name).copied();
        TestRow {
            test,
            failed: tally.failed,
            ran: tally.ran,
            inferred,
            interval: self.interval(tally),
            strip,
            messages: failures.messages,
            listed,
            tolerated: listed.is_some_and(|rate| !stats::exceeds(tally, rate)),
            replay: failures.replay.unwrap_or_default(),
        }
    }
}

impl Run {
    /// Whether this run named no passing test, but ran as many tests as most runs did.
    fn ran_the_usual(&self, usual: Option<u64>) -> bool {
        self.roster.is_none()
            && matches!(self.outcome, Outcome::Green | Outcome::Red)
            && self.population == usual
    }
}
