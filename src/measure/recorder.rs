//! Turns passes and verdicts into events, for the archive and the live summary alike.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Error, Result, bail};

use super::{Measured, Observer};
use crate::archive::event::{
    AT_BASE, End, Ending, Event, FailureRecord, LogRef, Outcome, PassEvent, Roster, Start,
    VerdictEvent,
};
use crate::archive::{Archive, Destination, Writer};
use crate::execute::Pass;
use crate::model::{Exit, Explanation, Judgement, PassOutcome, Request, Selection, TestId};
use crate::process::Interrupted;
use crate::summary::Fold;

pub struct Recorder<'a> {
    writer: Writer,
    fold: Fold,
    profiles: Vec<String>,
    rosters: HashSet<String>,
    warnings: HashSet<String>,
    observer: &'a dyn Observer,
    started: Instant,
}

impl<'a> Recorder<'a> {
    /// `started` is when the command began, so that the time recorded includes any build.
    pub fn create(
        to: &Destination,
        start: &Start,
        resumed: Option<PathBuf>,
        started: Instant,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let writer = Writer::create(to, start, resumed.as_slice())?;
        let mut fold = Fold::new(writer.dir(), start);
        Archive::open(writer.dir())?.for_each(&mut |event| {
            fold.take(event);
            Ok(())
        })?;
        let profiles = start.settings.profiles.iter().map(|profile| profile.name.clone()).collect();
        let (rosters, warnings) = (HashSet::new(), HashSet::new());
        Ok(Self { writer, fold, profiles, rosters, warnings, observer, started })
    }

    pub fn profile(&self, index: usize) -> &str {
        &self.profiles[index]
    }

    pub fn event(&mut self, event: Event) -> Result<()> {
        self.writer.append(&event)?;
        if let Event::Pass(pass) = &event {
            self.observer.passed(pass);
        }
        if let Some(row) = self.fold.take(event) {
            self.observer.judged(row);
        }
        Ok(())
    }

    pub fn verdict(&mut self, mutant: &str, profile: usize, judgement: Judgement) -> Result<()> {
        self.explained_verdict(mutant, profile, judgement, None)
    }

    pub fn explained_verdict(
        &mut self,
        mutant: &str,
        profile: usize,
        judgement: Judgement,
        explanation: Option<Explanation>,
    ) -> Result<()> {
        self.event(Event::Verdict(VerdictEvent {
            mutant: mutant.to_owned(),
            profile: self.profiles[profile].clone(),
            judgement,
            explanation: explanation.map(Box::new),
            carried_from: None,
        }))
    }

    /// Records later passes and verdicts as those of the change's base. Returns the mutants that
    /// need a verdict there.
    pub fn turn_to_the_base(&mut self) -> Vec<String> {
        self.profiles.iter_mut().for_each(|name| name.push_str(AT_BASE));
        self.fold.awaiting_base()
    }

    /// Keeps bytes for an event to cite.
    pub fn log(&mut self, bytes: &[u8]) -> Result<LogRef> {
        self.writer.log(bytes)
    }

    pub fn warn(&mut self, text: String) -> Result<()> {
        if self.warnings.insert(text.clone()) {
            self.event(Event::Warning { text })
        } else {
            Ok(())
        }
    }

    pub fn pass(
        &mut self,
        job: usize,
        request: &Request,
        mutant: Option<&str>,
        pass: &Pass,
    ) -> Result<()> {
        for warning in &pass.warnings {
            self.warn(warning.clone())?;
        }
        let only = match &request.selection {
            Selection::Whole => None,
            Selection::Only(tests) => Some(self.roster(tests.to_vec())?),
        };
        let result = pass.outcome.result();
        let ran = result.filter(|result| result.passes_named).map(|result| {
            let failed = result.failed.iter().map(|failure| &failure.test);
            self.roster(result.passed.iter().chain(failed).cloned().collect())
        });
        let (outcome, failing, detail) = describe(pass);
        let event = PassEvent {
            id: request.id,
            profile: self.profiles[request.profile].clone(),
            purpose: request.purpose,
            mutant: mutant.map(str::to_owned),
            only,
            seed: request.seed,
            job: job as u32 + 1,
            outcome,
            exit: pass.exit.map(Exit::status),
            tests: result.and_then(|result| result.tests),
            skipped: result.and_then(|result| result.skipped).filter(|skipped| *skipped > 0),
            failing,
            ran: ran.transpose()?,
            repeats: pass.repeats.clone(),
            seconds: pass.elapsed.as_micros() as f64 / 1e6,
            cpu_share: pass.cpu_share,
            runner: pass.runner.map(str::to_owned),
            detail,
            log: (!pass.log.is_empty()).then(|| self.writer.log(&pass.log)).transpose()?,
        };
        self.event(Event::Pass(Box::new(event)))
    }

    fn roster(&mut self, tests: Vec<TestId>) -> Result<String> {
        let roster = Roster::of(tests);
        let id = roster.id.clone();
        if self.rosters.insert(id.clone()) {
            self.event(Event::Roster(roster))?;
        }
        Ok(id)
    }

    /// Ends the chain with how the run went.
    pub fn close(mut self, ran: Result<()>) -> Measured {
        let stopped = ran.err();
        let closed = self.event(Event::End(end(stopped.as_ref(), self.started)));
        Measured { summary: self.fold.finish(), stopped: stopped.or(closed.err()) }
    }
}

/// The event that closes a chain, given what stopped its run, if anything did.
pub fn end(stopped: Option<&Error>, started: Instant) -> End {
    let (status, reason) = match stopped {
        None => (Ending::Finished, None),
        Some(error) if error.is::<Interrupted>() => (Ending::Interrupted, None),
        Some(error) => (Ending::BrokeOff, Some(format!("{error:#}"))),
    };
    End { status, reason, seconds: started.elapsed().as_millis() as f64 / 1e3 }
}

/// Once the tree has changed under a pass, no later pass can be compared with an earlier one.
pub fn stop_if_void(pass: &Pass) -> Result<()> {
    match &pass.outcome {
        PassOutcome::Void { reason } => bail!("{reason}"),
        _ => Ok(()),
    }
}

fn describe(pass: &Pass) -> (Outcome, Vec<FailureRecord>, Option<String>) {
    let blamed = |test: &Option<TestId>, why: &str| {
        let record = |test| FailureRecord { test, message: Some(why.to_owned()) };
        Vec::from_iter(test.clone().map(record))
    };
    let failing = (pass.outcome.result().iter().flat_map(|result| &result.failed))
        .map(|failure| FailureRecord {
            test: failure.test.clone(),
            message: failure.message.clone(),
        })
        .collect();
    let said = |otherwise: &str| Some(pass.detail.clone().unwrap_or_else(|| otherwise.to_owned()));
    match &pass.outcome {
        PassOutcome::Completed(result) if result.red => {
            (Outcome::Red, failing, pass.detail.clone())
        }
        PassOutcome::Completed(_) => (Outcome::Green, failing, None),
        PassOutcome::Incomplete(result) if result.red => {
            (Outcome::Crashed, failing, said("the suite stopped before its end"))
        }
        PassOutcome::Incomplete(_) => {
            (Outcome::CutShort, failing, said("the suite exited 0 before its end"))
        }
        PassOutcome::BuildFailed => (Outcome::BuildError, failing, said("the build failed")),
        PassOutcome::NoTestsRan => (Outcome::NoTests, failing, said("no test ran")),
        PassOutcome::TimedOut { after, running } => {
            let why = format!("ran past the time limit of {:.1} s", after.as_secs_f64());
            (Outcome::Timeout, blamed(running, "timed out"), said(&why))
        }
        PassOutcome::OutOfMemory { limit, running } => {
            let why = format!("went over the memory limit of {} MiB", limit >> 20);
            (Outcome::OutOfMemory, blamed(running, "ran out of memory"), said(&why))
        }
        PassOutcome::Void { reason } => (Outcome::Void, failing, Some(reason.clone())),
    }
}
