//! Scoring: choosing the mutants, and having each batch of them judged.

mod judging;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::batch::{Batch, State};
use super::changes::Changes;
use super::generated::{self, Since};
use super::harness::Harness;
use super::history::{self, Killers};
use super::named::{self, Anchored};
use super::recorder::Recorder;
use super::{DiffSource, Forecast, Measured, Observer, Setup, TreeState, pool, shard};
use crate::archive::Archive;
use crate::archive::event::{Event, Kind, ScorePlan, Start};
use crate::model::{TestId, Verdict};
use crate::mutant::Named;
use crate::summary::{ScoreSummary, Summary};
use judging::{Carried, Judging};

pub struct Scoring {
    /// The named mutants asked for, and how many the folder holds.
    pub named: Vec<Named>,
    pub named_total: usize,
    pub generated: Option<generated::Request>,
    pub diff: Option<DiffSource>,
    pub plan: ScorePlan,
    pub baseline: Option<Archive>,
    pub budget: Option<Duration>,
}

/// The mutants that the names and the diff leave.
struct Choice {
    named: Vec<Anchored>,
    changes: Option<Changes>,
    killers: Killers,
    /// The killers that may have a say in the choice, if not all of them.
    shared: Option<Killers>,
}

pub fn run(setup: &Setup, scoring: &Scoring, observer: &dyn Observer) -> Result<Measured> {
    let started = Instant::now();
    let locked = setup.lock(observer)?;
    let Choice { named, changes, killers, shared } = choose(setup, scoring)?;
    let tree = TreeState::for_suite(setup)?;
    let mut batches = Vec::new();
    if let Some(request) = &scoring.generated {
        let killers = shared.as_ref().unwrap_or(&killers);
        let since = changes.as_ref().map(|changes| Since { changes, killers });
        batches.push(generated::batch(setup, request, since, &tree, locked, observer)?);
    } else {
        drop(locked);
    }
    // Last, since in place it holds the lock from here on.
    batches.insert(0, named::batch(setup, named, scoring.named_total, observer)?);
    hint(&mut batches, &killers);

    let mut start = start(setup, scoring, &tree, &batches)?;
    let resumed = history::resumed(setup, &mut start)?;
    let carried = resumed.as_ref().map(Carried::read).transpose()?.unwrap_or_default();
    let resumed = resumed.map(|archive| archive.dir().to_owned());
    let mut recorder = Recorder::create(&setup.destination, &start, resumed, started, observer)?;

    let mut places = 0..;
    let shares: Vec<Vec<usize>> = (batches.iter())
        .map(|batch| {
            let placed = (0..batch.entries.len()).zip(&mut places);
            placed.filter(|(_, place)| shard::holds(setup.shard, *place)).map(|(i, _)| i).collect()
        })
        .collect();
    let ours = batches.iter().zip(&shares);
    let mutants: Vec<_> =
        ours.flat_map(|(batch, share)| share.iter().map(|i| &batch.entries[*i].mutant)).collect();
    let verdicts = mutants.len() * start.settings.profiles.len();
    observer.begun(&start, &mutants, Some(verdicts as u64));
    if mutants.is_empty() && changes.is_some() {
        observer.notice("no mutant is in the diff, so there is nothing to judge");
    }

    let mut ran = announce(&mut recorder, &batches, &shares);
    let deadline = scoring.budget.and_then(|budget| started.checked_add(budget));
    for (number, (mut batch, share)) in batches.into_iter().zip(shares).enumerate() {
        let mut executors = std::mem::take(&mut batch.executors);
        ran = ran.and_then(|()| {
            let judging = Judging::new(&start, number, batch, executors.len(), deadline);
            judging.run(&share, &carried, &mut executors, &mut recorder)
        });
        ran = pool::close(executors, ran, &mut recorder);
    }
    Ok(recorder.close(ran))
}

pub fn forecast(setup: &Setup, scoring: &Scoring, observer: &dyn Observer) -> Result<Forecast> {
    let locked = setup.lock(observer)?;
    let choice = choose(setup, scoring)?;
    let generated = scoring.generated.as_ref();
    let generated = generated.map(|it| generated::names(setup, it, choice.changes.as_ref()));
    let generated = generated.transpose()?.unwrap_or_default();
    drop(locked);
    let names = choice.named.into_iter().map(|mutant| mutant.named.name).chain(generated);
    let ours = names.zip(0..).filter(|(_, place)| shard::holds(setup.shard, *place));
    let names: Vec<String> = ours.map(|(name, _)| name).collect();

    let ScorePlan { passes, quick, .. } = scoring.plan;
    let cases = (names.len() * setup.suite.conditions.profiles.len()) as u64;
    let fewest = passes.unwrap_or(if quick { 1 } else { 2 });
    let controls = if cases == 0 { 0 } else { setup.suite.conditions.profiles.len() as u64 };
    Ok(Forecast::new(setup, names, controls + cases * u64::from(fewest), (cases == 0).then_some(0)))
}

/// Writes each confirmed killer into its mutant's file, and gives the files that changed.
pub fn record_killers<'a>(
    setup: &Setup,
    scoring: &'a Scoring,
    summary: &ScoreSummary,
) -> Result<Vec<&'a Named>> {
    let mut killers = HashMap::new();
    for row in summary.rows.iter().filter(|row| row.verdict == Verdict::Killed && row.confirmed) {
        if let Some(killer) = row.evidence.iter().find(|killer| !killer.test.is_suite()) {
            killers.entry(&row.mutant).or_insert_with(|| killer.test.to_string());
        }
    }
    let mut changed = Vec::new();
    for named in &scoring.named {
        if let Some(killer) = killers.remove(&named.name)
            && named.record_killers(setup.repo.root(), &[killer])?
        {
            changed.push(named);
        }
    }
    Ok(changed)
}

fn choose(setup: &Setup, scoring: &Scoring) -> Result<Choice> {
    let mut named = named::anchor(setup, &scoring.named)?;
    let shared =
        scoring.baseline.as_ref().map(history::killers_in).transpose()?.unwrap_or_default();
    let mut killers = shared.clone();
    killers.extend(history::last_killers(setup));
    // Every shard must choose the same mutants, whatever its own machine has seen before.
    let trusted = if setup.shard.is_some() { &shared } else { &killers };
    let changes = scoring.diff.as_ref().map(|diff| {
        let declared = named.iter().flat_map(Anchored::declared_killers);
        let earlier = named.iter().filter_map(|mutant| trusted.get(&mutant.named.name));
        let known: Vec<TestId> = declared.chain(earlier.flatten().cloned()).collect();
        let targets = scoring.named.iter().flat_map(Named::targets).collect();
        let harness = Harness::new(&setup.suite.command.to_string(), targets);
        Changes::read(&setup.repo, diff, &known, &harness)
    });
    let changes = changes.transpose()?;
    if let Some(changes) = &changes {
        named.retain(|mutant| mutant.affected_by(changes, trusted));
    }
    Ok(Choice { named, changes, killers, shared: setup.shard.map(|_| shared) })
}

/// Has each mutant's last killers tried first, unless its author named some.
fn hint(batches: &mut [Batch], killers: &Killers) {
    for entry in batches.iter_mut().flat_map(|batch| &mut batch.entries) {
        if let State::Open(candidate) = &mut entry.state
            && !candidate.declared
            && let Some(tests) = killers.get(&entry.mutant.name)
        {
            candidate.try_first.clone_from(tests);
        }
    }
}

fn start(setup: &Setup, scoring: &Scoring, tree: &TreeState, batches: &[Batch]) -> Result<Start> {
    let jobs = batches.iter().map(|batch| batch.executors.len()).max().unwrap_or(0);
    let mut settings = setup.settings(jobs);
    settings.score = Some(ScorePlan {
        catalogue: batches.iter().map(|batch| batch.catalogue).sum(),
        baseline: scoring.baseline.as_ref().map(survivors).transpose()?,
        ..scoring.plan.clone()
    });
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
        anyhow::bail!("the baseline {} is not the archive of a score", baseline.dir().display());
    };
    let survivors = summary.rows.into_iter().filter(|row| row.verdict.is_survivor());
    Ok(survivors.map(|row| row.mutant).collect())
}

/// Writes down what the run sets out to judge, so that an archive cut short still names it all.
fn announce(recorder: &mut Recorder, batches: &[Batch], shares: &[Vec<usize>]) -> Result<()> {
    for (batch, share) in batches.iter().zip(shares) {
        let mutants = share.iter().map(|index| &batch.entries[*index].mutant);
        let files: std::collections::HashSet<&str> = mutants.clone().map(|m| &*m.file).collect();
        for source in batch.sources.iter().filter(|source| files.contains(&*source.file)) {
            recorder.event(Event::Source(source.clone()))?;
        }
        for mutant in mutants {
            recorder.event(Event::Mutant(mutant.clone()))?;
        }
        for warning in &batch.warnings {
            recorder.warn(warning.clone())?;
        }
    }
    Ok(())
}
