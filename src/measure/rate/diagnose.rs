//! Reruns that look for why a test fails: the order of the tests, the load, or neither.

use std::ops::RangeFrom;

use anyhow::{Context, Result};

use super::runs::{Runs, SIDE_PASSES};
use crate::archive::event::{Cause, Diagnosis, Event};
use crate::execute::Executor;
use crate::execute::command::CommandExecutor;
use crate::measure::recorder::{Recorder, stop_if_void};
use crate::measure::trees::TreeSource;
use crate::measure::{Observer, Setup, named};
use crate::model::{
    FileEdit, PassId, PassOutcome, Purpose, Request, Selection, Tally, TestId, counted,
};
use crate::{process, stats};

/// Five failures against none is the fewest that Fisher's test puts under 1%.
const RERUNS: usize = 5;
/// The most pairs of an idle and a loaded rerun.
const PAIRS: usize = 20;
const MOST_TESTS: usize = 5;

pub fn run(
    setup: &Setup,
    source: &TreeSource,
    runs: &Runs,
    edits: Vec<FileEdit>,
    recorder: &mut Recorder,
    observer: &dyn Observer,
) -> Result<()> {
    let failures = runs.failures();
    if failures.len() == 0 {
        observer.notice("no run of the working tree was red, so there is nothing to diagnose");
        return Ok(());
    }
    if failures.len() > MOST_TESTS {
        let failed = counted(failures.len(), "test");
        recorder.warn(format!("{failed} failed; only the first {MOST_TESTS} are diagnosed"))?;
    }
    let mut executors = named::executors(setup, source, [edits.into()].into(), 1)?;
    let mut executor = executors.pop().context("there is no job to diagnose in")?;
    let mut ids = 2 * SIDE_PASSES..;
    let ran = failures.take(MOST_TESTS).try_for_each(|(test, red)| {
        let red = &red;
        observer.preparing(&format!("diagnosing {test}"));
        let conditions = &setup.suite.conditions;
        let usual = Variant {
            selection: red.selection.clone(),
            shuffle: conditions.shuffle,
            load: conditions.profiles[red.profile].load,
        };
        let (executor, ids, mutant) = (&mut executor, &mut ids, runs.mutant.as_deref());
        let mut inquiry = Inquiry { test, red, mutant, executor, recorder, ids, seen: Vec::new() };
        let (cause, polluter, detail) = inquiry.conclude(&usual)?;
        let (profile, test) = (recorder.profile(red.profile).to_owned(), test.clone());
        let diagnosis = Diagnosis { profile, test, seed: red.seed, cause, polluter, detail };
        recorder.event(Event::Diagnosis(diagnosis))
    });
    Box::new(executor).close().and(ran)
}

/// How a rerun is made. Its seed is always the red run's.
#[derive(Clone)]
struct Variant {
    selection: Selection,
    shuffle: bool,
    load: u32,
}

struct Inquiry<'a, 'r> {
    test: &'a TestId,
    red: &'a Request,
    mutant: Option<&'a str>,
    executor: &'a mut CommandExecutor,
    recorder: &'a mut Recorder<'r>,
    ids: &'a mut RangeFrom<PassId>,
    /// The other tests, as the widest rerun named them.
    seen: Vec<TestId>,
}

impl Inquiry<'_, '_> {
    fn conclude(&mut self, usual: &Variant) -> Result<(Cause, Option<TestId>, String)> {
        let replayed = self.reruns(usual)?;
        let mut counts = vec![format!("failed {replayed} with its seed")];
        let follows_seed = replayed.ran > 0 && replayed.failed == replayed.ran;
        let mut order_untried = false;
        if follows_seed {
            let alone = (self.executor.can_narrow() && !self.test.is_suite())
                .then(|| self.reruns(&self.after(&[], usual)))
                .transpose()?;
            let in_order = (usual.shuffle)
                .then(|| self.reruns(&Variant { shuffle: false, ..usual.clone() }))
                .transpose()?;
            counts.extend(alone.map(|tally| format!("{tally} alone")));
            counts.extend(in_order.map(|tally| format!("{tally} in order")));
            let never = |tally: Option<Tally>| tally.is_some_and(|t| t.ran > 0 && t.failed == 0);
            if never(alone) || never(in_order) {
                let bisects = never(alone) && self.executor.abilities().order;
                let polluter = if bisects { self.bisect(usual)? } else { None };
                return Ok((Cause::OrderDependent, polluter, counts.join(", ")));
            }
            order_untried = alone.or(in_order).is_none();
            counts.extend(order_untried.then(|| "not tried alone for want of a filter".to_owned()));
        }
        let load = if usual.load > 0 { usual.load } else { 2 * process::cores() };
        let (idle, loaded, differs) = self.idle_and_loaded(usual, load)?;
        counts.push(format!("{idle} idle, {loaded} under {}", counted(load, "busy loop")));
        let cause = if differs {
            Cause::LoadDependent
        } else if idle.failed == 0 || loaded.failed == 0 || order_untried {
            Cause::Unproven
        } else {
            Cause::Neither
        };
        Ok((cause, None, counts.join(", ")))
    }

    /// Looks twice, each time at half the level of 5%.
    fn idle_and_loaded(&mut self, usual: &Variant, load: u32) -> Result<(Tally, Tally, bool)> {
        let mut tallies = [Tally::default(); 2];
        let mut coin = fastrand::Rng::with_seed(self.red.seed);
        for pair in 1..=PAIRS {
            for side in if coin.bool() { [0, 1] } else { [1, 0] } {
                let failed = self.rerun(&Variant { load: [0, load][side], ..usual.clone() })?;
                failed.inspect(|failed| tallies[side].count(*failed));
            }
            let [idle, loaded] = tallies;
            if pair == RERUNS || pair == PAIRS {
                let differs = stats::fisher(idle, loaded) <= 0.025;
                if differs || idle.failed + loaded.failed == idle.ran + loaded.ran {
                    return Ok((idle, loaded, differs));
                }
            }
        }
        Ok((tallies[0], tallies[1], false))
    }

    /// Halves the tests that run first until one is left that makes it fail.
    fn bisect(&mut self, usual: &Variant) -> Result<Option<TestId>> {
        let all = self.seen.clone();
        let mut suspects = &all[..];
        while suspects.len() > 1 {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            let pollutes = self.rerun(&self.after(first, usual))? == Some(true);
            suspects = if pollutes { first } else { second };
        }
        let [suspect] = suspects else { return Ok(None) };
        let after = self.reruns(&self.after(suspects, usual))?;
        Ok((after.ran > 0 && after.failed == after.ran).then(|| suspect.clone()))
    }

    /// The test, run after just these others.
    fn after(&self, others: &[TestId], usual: &Variant) -> Variant {
        let tests = others.iter().chain([self.test]).cloned().collect();
        Variant { selection: Selection::Only(tests), shuffle: false, load: usual.load }
    }

    fn reruns(&mut self, variant: &Variant) -> Result<Tally> {
        let mut tally = Tally::default();
        for _ in 0..RERUNS {
            self.rerun(variant)?.inspect(|failed| tally.count(*failed));
        }
        Ok(tally)
    }

    /// Whether the test failed; `None` if the pass does not tell.
    fn rerun(&mut self, variant: &Variant) -> Result<Option<bool>> {
        let conditions = self.executor.conditions_mut();
        conditions.shuffle = variant.shuffle;
        conditions.profiles[self.red.profile].load = variant.load;
        let request = Request {
            id: self.ids.next().unwrap_or_default(),
            selection: variant.selection.clone(),
            purpose: Purpose::Diagnose,
            ..self.red.clone()
        };
        let pass = self.executor.run(&request)?;
        self.recorder.pass(0, &request, self.mutant, &pass)?;
        stop_if_void(&pass)?;
        if self.test.is_suite() {
            return Ok(pass.outcome.red());
        }
        let Some(result) = pass.outcome.result() else { return Ok(None) };
        let failed = result.failed.iter().map(|failure| &failure.test);
        let others = result.passed.iter().chain(failed.clone()).filter(|test| *test != self.test);
        if others.clone().count() > self.seen.len() {
            self.seen = others.cloned().collect();
        }
        let presumed = !result.passes_named && matches!(pass.outcome, PassOutcome::Completed(_));
        let passed = presumed || result.passed.contains(self.test);
        let failed = failed.into_iter().any(|test| test == self.test);
        Ok((failed || passed).then_some(failed))
    }
}
