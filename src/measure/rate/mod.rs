//! Rates: running the suite again and again, under each profile in turn.

mod against;
mod canary;
mod diagnose;
mod prebuilt;
mod replays;
mod runs;

use std::time::Instant;

use anyhow::{Result, anyhow, ensure};

use super::named::{self, Anchored};
use super::recorder::Recorder;
use super::trees::{TreeSource, Trees};
use super::{Forecast, Measured, Observer, Setup, TreeState, pool, resume, shard};
use crate::archive::event::{Event, Kind, RatePlan, Start, Stop};
use crate::execute::Executor;
use crate::model::{FileEdit, Purpose, Request, Selection, Subject, TestId};
use crate::mutant::{Delta, Named};
use against::Revision;
use canary::Check;
use runs::{Progress, Runs};

pub struct Rating {
    pub plan: RatePlan,
    /// A mutant that is applied during every run.
    pub mutant: Option<Named>,
    /// A seed to replay: every run gets exactly this seed.
    pub replay: Option<u64>,
    pub diagnose: bool,
}

type Jobs = Vec<Box<dyn Executor>>;

/// The executors know the rate's mutant by this index.
const MUTANT: usize = 0;

pub fn run(setup: &Setup, rating: &Rating, observer: &dyn Observer) -> Result<Measured> {
    super::trees::in_a_fit_mode(setup, || run_once(setup, rating, observer))
}

fn run_once(setup: &Setup, rating: &Rating, observer: &dyn Observer) -> Result<Measured> {
    let started = Instant::now();
    let trees = Trees::lock(setup, true, observer)?;
    let mutant = named::anchor(setup, rating.mutant.as_slice())?.pop();
    let edits = mutant.as_ref().map(applied).transpose()?.unwrap_or_default();
    let tree = TreeState::for_suite(setup)?;
    let mut start = start(setup, rating, &tree, mutant.as_ref())?;
    let resumed = resume::resumed(setup, &mut start)?;
    let progress = resumed.as_ref().map(Progress::read).transpose()?.unwrap_or_default();

    let targets = Vec::from_iter(edits.iter().map(|edit| edit.path.clone()));
    let other = against::snapshot(setup, rating, &trees)?;
    // The two sides of a comparison must differ in nothing but their code.
    let is_plain = mutant.is_none() && other.is_none();
    let source = if is_plain { trees.plain()? } else { trees.isolated(&targets)? };
    trees.release();
    start.isolation = trees.record();
    let (mut executors, checks) = executors(setup, rating, &source, other, &edits, observer)?;
    let resumed = resumed.map(|archive| archive.dir().to_owned());
    let mut recorder = Recorder::create(&setup.destination, &start, resumed, started, observer)?;
    let mut runs = Runs::new(&start, rating, progress);
    observer.begun(&start, &[], runs.remaining());

    let mut ran = (|| {
        mutant.iter().try_for_each(|mutant| recorder.event(Event::Mutant(mutant.event.clone())))?;
        for check in checks {
            check.run(&start, executors[0].as_mut(), &mut recorder)?;
        }
        warm_up(&start, rating, &mut executors, &mut recorder)?;
        runs.make(&mut executors, &mut recorder)?;
        replays::check(&runs, executors[0].as_mut(), &mut recorder)
    })();
    ran = pool::close(executors, ran, &mut recorder);
    if rating.diagnose {
        ran =
            ran.and_then(|()| diagnose::run(setup, &source, &runs, edits, &mut recorder, observer));
    }
    Ok(recorder.close(ran))
}

pub fn forecast(setup: &Setup, rating: &Rating) -> Forecast {
    let profiles = setup.suite.conditions.profiles.len() as u64;
    let ours = |runs| shard::share(setup.shard, 0..runs).count() as u64;
    let (fewest, most) = match rating.plan.stop {
        Stop::Runs { runs } | Stop::RuleOut { runs, .. } => {
            (ours(runs) * profiles, Some(ours(runs) * profiles))
        }
        Stop::UntilRed { at_most } => (1, at_most.map(|runs| ours(runs) * profiles)),
        Stop::For { .. } => (profiles, None),
    };
    Forecast::new(setup, rating.plan.mutant.iter().cloned().collect(), fewest, most)
}

fn applied(mutant: &Anchored) -> Result<Vec<FileEdit>> {
    mutant
        .edits
        .as_ref()
        .map(Delta::edits)
        .map_err(|why| anyhow!("{} does not apply: {why}", mutant.named.name))
}

fn start(
    setup: &Setup,
    rating: &Rating,
    tree: &TreeState,
    mutant: Option<&Anchored>,
) -> Result<Start> {
    let mut settings = setup.settings(setup.jobs.unwrap_or(1) as usize);
    settings.rate = Some(rating.plan.clone());
    let diff = mutant.map(|mutant| mutant.event.diff.clone()).unwrap_or_default();
    let replay = format!("{:?}", rating.replay);
    let fingerprint = tree.fingerprint(&settings, [&*diff, &*replay, &*setup.unrecorded()])?;
    let start = Start::now(Kind::Rate, settings, Some(tree.record.clone()), fingerprint);
    Ok(Start { shard: setup.shard, ..start })
}

/// The jobs, and what must be shown about their private trees before a run in them counts.
fn executors(
    setup: &Setup,
    rating: &Rating,
    source: &TreeSource,
    other: Option<Revision>,
    edits: &[FileEdit],
    observer: &dyn Observer,
) -> Result<(Jobs, Vec<Check>)> {
    let mut checks = Vec::new();
    if let Some(executors) = prebuilt::executors(setup, rating, source, observer)? {
        return Ok((executors, checks));
    }
    if let Some(mutant) = rating.mutant.as_ref().filter(|_| source.is_private()) {
        let what = format!("the target of {}", mutant.name);
        checks.push(Check { profile: 0, tries: vec![MUTANT], what });
    }
    let others = other.map(|other| other.executors(setup, rating, &mut checks));
    let mut others = others.transpose()?.into_iter().flatten();
    let own = named::executors(setup, source, [edits.to_vec().into()].into(), usize::MAX)?;
    let jobs = own.into_iter().map(|own| against::pair(setup, Box::new(own), others.next()));
    Ok((jobs.collect(), checks))
}

fn selection(plan: &RatePlan) -> Selection {
    if plan.tests.is_empty() {
        return Selection::Whole;
    }
    Selection::Only(plan.tests.iter().map(|name| TestId::named(name)).collect())
}

/// Makes a control, which counts towards no rate, where a job must first learn something from one:
/// which runner to narrow, or how long the suite takes when no mutant can hang it.
fn warm_up(
    start: &Start,
    rating: &Rating,
    executors: &mut [Box<dyn Executor>],
    recorder: &mut Recorder,
) -> Result<()> {
    let narrowed = !rating.plan.tests.is_empty();
    let needs_pace = rating.mutant.is_some() && start.settings.timeout.is_none();
    let mut ids = runs::SIDE_PASSES..;
    for (job, executor) in executors.iter_mut().enumerate() {
        // Where there is no filter, the chosen tests can still be picked out of a whole run.
        let mut names_passes = false;
        for (profile, id) in (0..start.settings.profiles.len()).zip(&mut ids) {
            let blind = narrowed && !executor.can_narrow();
            if blind || needs_pace {
                let request = Request {
                    id,
                    subject: Subject::Control,
                    profile,
                    selection: if blind { Selection::Whole } else { selection(&rating.plan) },
                    purpose: Purpose::Control,
                    seed: start.settings.seed,
                    stop_at_failure: false,
                };
                let pass = executor.run(&request)?;
                names_passes |= pass.outcome.result().is_some_and(|result| result.passes_named);
                recorder.pass(job, &request, None, &pass)?;
            }
        }
        ensure!(
            !narrowed || executor.can_narrow() || names_passes,
            "--test needs narrowing or the names of the tests that pass, and `{}` gives neither. \
             Invoke the runner directly, or put {{args}} where its arguments go",
            start.settings.command
        );
    }
    Ok(())
}
