//! Scoring: choosing the mutants, and having each batch of them judged.

mod base;
mod choice;
mod judging;
mod killers;

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::batch::{self, Batch, Entry};
use super::changes::unmutated;
use super::generated::{self, Bounds, Since};
use super::history::Killers;
use super::recorder::Recorder;
use super::trees::Trees;
use super::{DiffSource, Forecast, Measured, Observer, Setup, TreeState};
use super::{named, pool, resume, shard};
use crate::archive::Archive;
use crate::archive::event::{Event, Kind, ScorePlan, Settings, Start};
use crate::mutant::Named;
use crate::summary::Summary;
use base::Base;
use choice::{Choice, Gate, choose};
use judging::{Carried, Judging};

pub use killers::record_killers;

pub struct Scoring<'a> {
    /// The named mutants asked for, and how many the folder holds.
    pub named: Vec<Named>,
    pub named_total: usize,
    pub generated: Option<generated::Request>,
    pub diff: Option<Diff<'a>>,
    pub plan: ScorePlan,
    pub baseline: Option<Archive>,
    pub budget: Option<Duration>,
}

/// The change that a score is a gate for.
pub struct Diff<'a> {
    pub source: DiffSource,
    /// Makes a setup from the same flags and another tree's config, with as many profiles.
    pub setup_at: &'a dyn Fn(&Path) -> Result<Setup>,
}

pub fn run(setup: &Setup, scoring: &Scoring, observer: &dyn Observer) -> Result<Measured> {
    super::trees::in_a_fit_mode(setup, || run_once(setup, scoring, observer))
}

fn run_once(setup: &Setup, scoring: &Scoring, observer: &dyn Observer) -> Result<Measured> {
    let started = Instant::now();
    let deadline = scoring.budget.and_then(|budget| started.checked_add(budget));
    let baseline = scoring.baseline.as_ref().map(survivors).transpose()?;
    let trees = Trees::lock(setup, !scoring.named.is_empty(), observer)?;
    scoring.generated.iter().for_each(|_| observer.preparing("generating mutants"));
    let Choice { named, mut plan, mut gate } = choose(setup, scoring)?;
    let tree = TreeState::for_suite(setup)?;
    let mut base =
        gate.as_mut().and_then(|gate| Base::of(gate, setup, scoring, &tree, &trees, observer));
    let dropped = match (&mut base, &gate) {
        (Some(base), Some(gate)) => Some(base.revise(gate, plan.as_mut().map(|it| &mut it.plan))?),
        _ => None,
    };

    let changes = gate.as_ref().map(|gate| &gate.changes);
    let since = changes.map(|changes| changes.since.clone());
    let cargo_args = plan.iter().flat_map(|plan| plan.build_args()).collect();
    let command = generated::command_line(setup, plan.as_ref())?;
    let noise = plan.iter().flat_map(|it| it.plan.noise.clone()).collect();
    let events: Vec<_> =
        named.iter().filter(|_| changes.is_some()).map(|it| it.event.clone()).collect();
    let mut batches = vec![named::batch(setup, named, scoring.named_total, &trees)?];
    if let (Some(request), Some(mut plan)) = (&scoring.generated, plan) {
        plan.limit(&|it| gate.as_ref().is_some_and(|gate| gate.nearby.contains(&it.name)));
        let since = changes.map(|changes| Since { changes, named: &events });
        let bounds = Bounds { since, deadline };
        batches.extend(generated::batches(setup, request, plan, bounds, &tree, &trees, observer)?);
    }
    trees.release();
    if let Some(Gate { changes, unchanged, .. }) = &gate {
        for Entry { mutant, .. } in batches.iter_mut().flat_map(|batch| &mut batch.entries) {
            mutant.unchanged = unchanged.contains(&mutant.name);
        }
        if scoring.generated.is_none() {
            batches[0].warnings.extend(unmutated(changes, &events, None));
        }
    }
    batches.extend(dropped);
    batch::deal(&mut batches, setup.shard);
    let killers = scoring.baseline.as_ref().map(Killers::of_baseline).transpose()?;
    let killers = killers.unwrap_or_default().with_recent(setup);
    batches.iter_mut().for_each(|batch| killers::hint(batch, &killers));
    drop(killers);

    let plan = ScorePlan { baseline, since, cargo_args, noise, ..scoring.plan.clone() };
    let mut start = start(setup, command, plan, &tree, &batches)?;
    start.isolation = trees.record();
    let resumed = resume::resumed(setup, &mut start)?;
    let carried = resumed.as_ref().map(Carried::read).transpose()?.unwrap_or_default();
    let resumed = resumed.map(|archive| archive.dir().to_owned());
    let mut recorder = Recorder::create(&setup.destination, &start, resumed, started, observer)?;

    let mutants: Vec<_> = batches.iter().flat_map(Batch::ours).collect();
    let verdicts = mutants.len() * start.settings.profiles.len();
    observer.begun(&start, &mutants, Some(verdicts as u64));
    if mutants.is_empty() && changes.is_some() {
        observer.notice("no mutant is in the diff, so there is nothing to judge");
    }

    let mut ran = announce(&mut recorder, &batches);
    let count = batches.len();
    for (number, mut batch) in batches.into_iter().enumerate() {
        let mut executors = std::mem::take(&mut batch.executors);
        ran = ran.and_then(|()| {
            let judging = Judging::new(&start, number, batch, executors.len(), deadline);
            judging.run(&carried, &mut executors, &mut recorder)
        });
        ran = pool::close(executors, ran, &mut recorder);
    }
    if let Some(base) = base {
        ran = ran.and_then(|()| base.compare(&start, count, deadline, &mut recorder));
    }
    Ok(recorder.close(ran))
}

pub fn forecast(setup: &Setup, scoring: &Scoring, observer: &dyn Observer) -> Result<Forecast> {
    let locked = setup.lock(observer)?;
    let choice = choose(setup, scoring)?;
    let generated = choice.plan.into_iter().flat_map(|it| it.plan.mutants).map(|it| it.name);
    drop(locked);
    let names = choice.named.into_iter().map(|mutant| mutant.named.name).chain(generated);
    let names: Vec<String> = shard::share(setup.shard, names).collect();

    let ScorePlan { passes, quick, .. } = scoring.plan;
    let cases = (names.len() * setup.suite.conditions.profiles.len()) as u64;
    let fewest = passes.unwrap_or(if quick { 1 } else { 2 });
    let controls = if cases == 0 { 0 } else { setup.suite.conditions.profiles.len() as u64 };
    Ok(Forecast::new(setup, names, controls + cases * u64::from(fewest), (cases == 0).then_some(0)))
}

fn start(
    setup: &Setup,
    command: String,
    plan: ScorePlan,
    tree: &TreeState,
    batches: &[Batch],
) -> Result<Start> {
    let jobs = batches.iter().map(|batch| batch.executors.len()).max().unwrap_or(0);
    let mut settings = Settings { command, ..setup.settings(jobs) };
    let catalogue = batches.iter().map(|batch| batch.catalogue).sum();
    settings.score = Some(ScorePlan { catalogue, ..plan });
    let mutants = batches.iter().flat_map(|batch| &batch.entries).map(|entry| &entry.mutant);
    let mutants = mutants.flat_map(|mutant| {
        let definition = mutant.definition.as_ref().or(mutant.why.as_ref());
        [&*mutant.name, &*mutant.diff, definition.map_or("", String::as_str)]
    });
    let fingerprint = tree.fingerprint(&settings, mutants.chain([&*setup.unrecorded()]))?;
    let start = Start::now(Kind::Score, settings, Some(tree.record.clone()), fingerprint);
    Ok(Start { shard: setup.shard, ..start })
}

fn survivors(baseline: &Archive) -> Result<Vec<String>> {
    let Summary::Score(summary) = Summary::read(baseline)? else {
        bail!(
            "the baseline {} is not the archive of a score.\n  `truekill report --list` shows each \
             archive's kind.",
            baseline.dir().display()
        );
    };
    let survivors = summary.rows.into_iter().filter(|row| row.verdict.is_survivor());
    Ok(survivors.map(|row| row.mutant).collect())
}

/// Writes down what the run sets out to judge, so that an archive cut short still names it all.
fn announce(recorder: &mut Recorder, batches: &[Batch]) -> Result<()> {
    for batch in batches {
        let files: HashSet<&str> = batch.ours().map(|mutant| &*mutant.file).collect();
        for source in batch.sources.iter().filter(|source| files.contains(&*source.file)) {
            recorder.event(Event::Source(source.clone()))?;
        }
        for mutant in batch.ours() {
            recorder.event(Event::Mutant(mutant.clone()))?;
        }
        for warning in &batch.warnings {
            recorder.warn(warning.clone())?;
        }
    }
    Ok(())
}
