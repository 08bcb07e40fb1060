//! Runs the scheduler on one batch: its requests go to the jobs, and its verdicts to the archive.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use crate::archive::Archive;
use crate::archive::event::{Event, Start, VerdictEvent};
use crate::execute::{Executor, Explainer, Pass};
use crate::measure::batch::{Batch, State};
use crate::measure::pool::{self, Dealer};
use crate::measure::recorder::{Recorder, stop_if_void};
use crate::model::{Judgement, PassId, Request, Subject, Verdict};
use crate::schedule::{Next, Rules, Scheduler};

/// The verdicts of the run that is being resumed, by mutant and profile.
#[derive(Default)]
pub struct Carried(HashMap<(String, String), VerdictEvent>);

impl Carried {
    pub fn read(archive: &Archive) -> Result<Self> {
        let mut verdicts = HashMap::new();
        archive.for_each(&mut |event| {
            if let Event::Verdict(mut event) = event
                && !matches!(event.judgement.verdict, Verdict::Unproven | Verdict::NotApplied)
            {
                event.carried_from.get_or_insert_with(|| archive.id().to_owned());
                verdicts.insert((event.mutant.clone(), event.profile.clone()), event);
            }
            Ok(())
        })?;
        Ok(Self(verdicts))
    }

    fn get(&self, mutant: &str, profile: &str) -> Option<&VerdictEvent> {
        self.0.get(&(mutant.to_owned(), profile.to_owned()))
    }
}

pub struct Judging {
    rules: Rules,
    batch: Batch,
    /// Sets this batch's pass ids apart from another's in the same chain.
    id_mask: PassId,
    deadline: Option<Instant>,
    doubt: Option<&'static str>,
}

impl Judging {
    pub fn new(
        start: &Start,
        number: usize,
        batch: Batch,
        jobs: usize,
        deadline: Option<Instant>,
    ) -> Self {
        let settings = &start.settings;
        let plan = settings.score.clone().unwrap_or_default();
        let rules = Rules {
            alpha: plan.alpha,
            passes: plan.passes,
            max_passes: plan.max_passes,
            quick: plan.quick,
            seed: settings.seed,
            profiles: settings.profiles.len(),
            jobs,
            tolerated: settings.flaky.keys().cloned().collect(),
            has_build: batch.has_build,
            free_switching: batch.free_switching,
            process_per_test: batch.process_per_test,
        };
        Self { rules, batch, id_mask: (number as PassId) << 52, deadline, doubt: None }
    }

    /// Turns each `not-built` verdict into `unproven`, with `why` as the reason.
    pub fn doubt_not_built(&mut self, why: &'static str) {
        self.doubt = Some(why);
    }

    /// Judges this shard's share of the batch.
    pub fn run(
        self,
        carried: &Carried,
        executors: &mut [Box<dyn Executor>],
        recorder: &mut Recorder,
    ) -> Result<()> {
        let Self { rules, batch, id_mask, deadline, doubt } = self;
        let (mut open, mut candidates) = (Vec::new(), Vec::new());
        let ours = batch.entries.into_iter().enumerate();
        for (index, entry) in ours.filter(|(index, _)| batch.share.binary_search(index).is_ok()) {
            let name = entry.mutant.name;
            let mut due = false;
            for profile in 0..rules.profiles {
                match (carried.get(&name, recorder.profile(profile)), &entry.state) {
                    (Some(verdict), _) => recorder.event(Event::Verdict(verdict.clone()))?,
                    (None, State::Settled(judgement)) => {
                        recorder.verdict(&name, profile, judgement.clone())?;
                    }
                    (None, State::Open(_)) => due = true,
                }
            }
            if let (State::Open(candidate), true) = (entry.state, due) {
                open.push((index, name));
                candidates.push(candidate);
            }
        }
        let scheduler = Scheduler::new(rules, candidates);
        let explainer = executors.first().and_then(|executor| executor.explainer());
        let mut dealer =
            BatchDealer { scheduler, open, id_mask, deadline, doubt, explainer, carried, recorder };
        pool::drive(executors, &mut dealer)
    }
}

/// Connects the scheduler to the pool of jobs, translating its mutant numbers and pass ids.
struct BatchDealer<'a, 'r> {
    scheduler: Scheduler,
    /// For each of the scheduler's mutants, its index in the batch and its name.
    open: Vec<(usize, String)>,
    id_mask: PassId,
    deadline: Option<Instant>,
    doubt: Option<&'static str>,
    explainer: Option<Arc<dyn Explainer>>,
    carried: &'a Carried,
    recorder: &'a mut Recorder<'r>,
}

impl BatchDealer<'_, '_> {
    /// The request with its mutant renumbered, and its id masked or unmasked.
    fn renumbered(&self, request: &Request, number: impl Fn(usize) -> usize) -> Request {
        let subject = match request.subject {
            Subject::Control => Subject::Control,
            Subject::Mutant(mutant) => Subject::Mutant(number(mutant)),
            Subject::Canary(mutant) => Subject::Canary(number(mutant)),
        };
        Request { subject, id: request.id ^ self.id_mask, ..request.clone() }
    }

    fn write_verdicts(&mut self) -> Result<()> {
        for mut decided in self.scheduler.decided() {
            let (entry, name) = &self.open[decided.mutant];
            let Judgement { verdict, notes, passes, controls, .. } = &mut decided.judgement;
            if let (Verdict::NotBuilt, Some(why)) = (*verdict, self.doubt) {
                (*verdict, *notes) = (Verdict::Unproven, vec![why.into()]);
            }
            passes.iter_mut().chain(controls).for_each(|id| *id ^= self.id_mask);
            let explanation = self
                .explainer
                .as_ref()
                .and_then(|it| it.explain(*entry, decided.profile, *verdict));
            if self.carried.get(name, self.recorder.profile(decided.profile)).is_none() {
                self.recorder.explained_verdict(
                    name,
                    decided.profile,
                    decided.judgement,
                    explanation,
                )?;
            }
        }
        Ok(())
    }
}

impl Dealer for BatchDealer<'_, '_> {
    fn next(&mut self, job: usize) -> Result<Next> {
        if self.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            self.scheduler.give_up("the budget ran out; --resume goes on");
        }
        let next = self.scheduler.next(job);
        self.write_verdicts()?;
        Ok(match next {
            Next::Run(request) => Next::Run(self.renumbered(&request, |open| self.open[open].0)),
            other => other,
        })
    }

    fn record(&mut self, job: usize, made: &Request, pass: Pass, can_narrow: bool) -> Result<()> {
        let place = |index| self.open.partition_point(|(other, _)| *other < index);
        let asked = self.renumbered(made, place);
        let name = match asked.subject {
            Subject::Control => None,
            Subject::Mutant(mutant) | Subject::Canary(mutant) => Some(&*self.open[mutant].1),
        };
        self.recorder.pass(job, made, name, &pass)?;
        self.scheduler.timed(&asked, pass.elapsed);
        self.scheduler.record(job, &asked, &pass.outcome, can_narrow);
        self.write_verdicts()?;
        stop_if_void(&pass)
    }
}
