//! `rate --diagnose`: a hunt's inquiry into each test that failed.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::runs::{Runs, SIDE_PASSES};
use crate::archive::event::hunt::{Finding, HuntEvent, Setting};
use crate::archive::event::{Cause, Diagnosis, Event};
use crate::execute::Executor;
use crate::execute::command::CommandExecutor;
use crate::execute::provoke::Provocation;
use crate::measure::hunt::{Lab, PassOrigin, RealLab, Suspects};
use crate::measure::recorder::Recorder;
use crate::measure::trees::TreeSource;
use crate::measure::{Observer, Setup, named};
use crate::model::{
    Condition, ConditionSet, FileEdit, FlakeCause, Order, Request, Selection, TestId,
};

/// No pass starts after `TIME`, or after the time of `RUNS` runs of the suite if that is longer.
const TIME: Duration = Duration::from_secs(120);
const RUNS: u32 = 30;
/// How many other seeds to try for one that passes; more if the test passed during the rate.
const SEEDS: usize = 3;
const SEEDS_IF_FLAKY: usize = 30;

pub fn run(
    setup: &Setup,
    source: &TreeSource,
    runs: &Runs,
    edits: Vec<FileEdit>,
    recorder: &mut Recorder,
    observer: &dyn Observer,
) -> Result<()> {
    let failures = Vec::from_iter(runs.failures());
    if failures.is_empty() {
        observer.notice("no run of the working tree was red, so there is nothing to diagnose");
        return Ok(());
    }
    let mut executors = named::executors(setup, source, [edits.into()].into(), usize::MAX)?;
    let ran = (0..setup.suite.conditions.profiles.len()).try_for_each(|profile| {
        let reds = Vec::from_iter(failures.iter().filter(|(_, red)| red.profile == profile));
        let Some((_, first)) = reds.first() else { return Ok(()) };
        let name = recorder.profile(profile).to_owned();
        let next_id = (2 + profile as u64) * SIDE_PASSES;
        let place =
            PassOrigin { profile, mutant: runs.mutant.as_deref(), seed: first.seed, next_id };
        let mut lab = RealLab::new(setup, &mut executors, recorder, observer, place);
        let started = Instant::now();
        let tests = match &first.selection {
            Selection::Whole => Vec::new(),
            Selection::Only(tests) => tests.to_vec(),
        };
        let plain = Setting { conditions: ConditionSet::NONE, tests };
        // Behind a wrapper, only a pass of its own shows a job which runner it has.
        let known = runs.widest.get(&profile).filter(|_| lab.abilities().narrow);
        match known {
            Some(pass) => lab.start_from(&plain, pass),
            None => lab.first_pass(&plain, None)?,
        }
        let pace = known.map_or(started.elapsed(), |pass| pass.elapsed);
        let deadline = Some(started + TIME.max(pace * RUNS));
        let mut suspects = Suspects::default();
        for (test, red) in &reds {
            let conditions = conditions_of(setup, red, &lab);
            let other_seeds = if runs.needs_replay(test) { SEEDS_IF_FLAKY } else { SEEDS };
            suspects.add(test, &Setting { conditions, ..plain.clone() }, other_seeds);
        }
        let ran = suspects.finish(&mut lab, deadline);
        for event in suspects.conclude(&lab) {
            let (test, finding) = match event {
                HuntEvent::Finding(finding) => (finding.test.clone(), Some(*finding)),
                HuntEvent::AlwaysFails { test } => (test, None),
                _ => continue,
            };
            let seed = reds.iter().find(|(failed, _)| **failed == test).map_or(0, |it| it.1.seed);
            lab.record(Event::Diagnosis(Box::new(diagnosis(&name, test, seed, finding))))?;
        }
        ran
    });
    let close = |executor: CommandExecutor| Box::new(executor).close();
    Vec::from_iter(executors.into_iter().map(close)).into_iter().collect::<Result<()>>().and(ran)
}

/// All the conditions that a red run was made under, including its seed.
fn conditions_of(setup: &Setup, red: &Request, lab: &RealLab) -> ConditionSet {
    let (conditions, able) = (&setup.suite.conditions, lab.abilities());
    let profile = &conditions.profiles[red.profile];
    let given = Provocation::new(profile, red.seed, able);
    let shuffled =
        (conditions.shuffle && able.shuffle).then_some((Condition::Order, Order::Shuffled));
    let cores = profile.all_conditions().only(|it| matches!(it, Condition::Load | Condition::Cpus));
    ConditionSet::from_iter(shuffled)
        .and(&cores)
        .and(&given.conditions)
        .with(Condition::Seed, given.seed)
}

fn diagnosis(profile: &str, test: TestId, seed: u64, finding: Option<Finding>) -> Diagnosis {
    let cause = finding.as_ref().map_or(Cause::Unproven, |finding| match finding.cause {
        FlakeCause::Timing => Cause::LoadDependent,
        FlakeCause::Order => Cause::OrderDependent,
        FlakeCause::Repeat => Cause::Repeat,
        FlakeCause::Environment => Cause::Environment,
        FlakeCause::Random => Cause::Random,
        FlakeCause::Unknown if finding.without.failed > 0 && !finding.unfinished => Cause::Neither,
        FlakeCause::Unknown => Cause::Unproven,
    });
    let polluter = finding.as_ref().and_then(|finding| match finding.polluters()[..] {
        [polluter] => Some(polluter.clone()),
        _ => None,
    });
    let detail =
        finding.as_ref().map_or_else(|| "it failed in every rerun".into(), Finding::counts);
    Diagnosis { profile: profile.to_owned(), test, seed, cause, polluter, detail, finding }
}
