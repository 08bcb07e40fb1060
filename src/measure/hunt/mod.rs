//! Hunts: searching the conditions for failures, and finding the cause of each.

mod bisect;
mod chance;
mod confirm;
mod inquiry;
mod lab;
mod search;
mod suspects;
#[cfg(test)]
mod tests;
mod trial;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::recorder::Recorder;
use super::trees::Trees;
use super::{Forecast, Measured, Observer, Setup, TreeState, named, pool};
use crate::archive::event::hunt::{HuntEvent, HuntPlan, Setting};
use crate::archive::event::{Event, Kind, Start};
use crate::execute::Executor;
use crate::model::{ConditionSet, TestId, derive_seed};
pub(super) use lab::{PassOrigin, RealLab, failures};
use search::Search;
pub(super) use suspects::Suspects;
pub(super) use trial::Lab;
use trial::OutOfTime;

/// The share of the time in which failures are looked for. The rest is kept for their causes.
const SEARCHING: f64 = 0.8;

pub fn run(setup: &Setup, plan: &HuntPlan, observer: &dyn Observer) -> Result<Measured> {
    super::trees::in_a_fit_mode(setup, || run_once(setup, plan, observer))
}

pub fn forecast(setup: &Setup, plan: &HuntPlan) -> Forecast {
    Forecast::new(setup, Vec::new(), 1 + plan.runs.unwrap_or(0), None)
}

fn run_once(setup: &Setup, plan: &HuntPlan, observer: &dyn Observer) -> Result<Measured> {
    let started = Instant::now();
    let trees = Trees::lock(setup, true, observer)?;
    let tree = TreeState::for_suite(setup)?;
    let mut settings = setup.settings(setup.jobs.unwrap_or(1) as usize);
    settings.hunt = Some(plan.clone());
    let fingerprint = tree.fingerprint(&settings, [&*setup.unrecorded()])?;
    // Tests that run out of their order leave files behind, which would change the next pass.
    let source = trees.isolated(&[])?;
    trees.release();
    let start = Start::now(Kind::Hunt, settings, Some(tree.record), fingerprint);
    let start = Start { shard: setup.shard, isolation: trees.record(), ..start };
    let mut executors = named::executors(setup, &source, [].into(), usize::MAX)?;
    let mut recorder = Recorder::create(&setup.destination, &start, None, started, observer)?;
    observer.begun(&start, &[], None);

    let shard = setup.shard.map_or(0, |shard| shard.index - 1);
    let seed = derive_seed(start.settings.seed, &[shard.into()]);
    let place = PassOrigin { profile: 0, mutant: None, seed, next_id: 0 };
    let mut lab = RealLab::new(setup, &mut executors, &mut recorder, observer, place);
    let ran = if plan.since.is_some() && plan.tests.is_empty() {
        Ok(())
    } else {
        let own = setup.suite.conditions.profiles[0].all_conditions();
        hunt(&mut lab, plan, own, shard as usize)
    };
    let executors = executors.into_iter().map(|it| Box::new(it) as Box<dyn Executor>).collect();
    let ran = pool::close(executors, ran, &mut recorder);
    Ok(recorder.close(ran))
}

/// `own` are the profile's conditions, which are searched beside ours.
fn hunt(lab: &mut RealLab, plan: &HuntPlan, own: ConditionSet, shard: usize) -> Result<()> {
    let plain = Setting {
        conditions: ConditionSet::NONE,
        tests: plan.tests.iter().map(|name| TestId::named(name)).collect(),
    };
    lab.first_pass(&plain, plan.seconds.map(Duration::from_secs_f64))?;
    let first = &lab.history()[0];
    if let Some(name) = plan.tests.iter().find(|name| first.lacks(name)) {
        bail!("no test that ran is named {name}");
    }
    let search = Search::new(lab.abilities(), plain, own, shard);
    // The first pass does not count against the time, since it may have had to build everything.
    let (events, ran) = pursue(lab, search, plan);
    events.into_iter().try_for_each(|event| lab.record(Event::Hunt(event)))?;
    ran
}

/// Searches, and looks into what fails. What was found before an error, such as an interrupt, is kept.
fn pursue(lab: &mut dyn Lab, mut search: Search, plan: &HuntPlan) -> (Vec<HuntEvent>, Result<()>) {
    let started = Instant::now();
    let after = |share: f64| Some(started + Duration::from_secs_f64(plan.seconds? * share));
    let mut suspects = Suspects::default();
    let ran = (|| {
        lab.set_deadline(after(SEARCHING));
        loop {
            let left = plan.runs.map_or(u64::MAX, |runs| runs.saturating_sub(search.passes()));
            let searched = OutOfTime::caught(search.step(lab, &mut suspects, left))?;
            if searched != Some(true) {
                break;
            }
            if search.has_tried_everything() {
                suspects.examine(lab, after(1.0))?;
                lab.set_deadline(after(SEARCHING));
            }
        }
        suspects.note_failures(lab);
        suspects.examine(lab, after(1.0))?;
        suspects.finish(lab, after(1.0))
    })();
    let mut events = suspects.conclude(lab);
    events.push(HuntEvent::Searched(search.coverage(&suspects)));
    (events, ran)
}
