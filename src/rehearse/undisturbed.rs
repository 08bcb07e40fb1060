//! Runs of the job with no fault: the controls that a drill's result is held against. They are
//! made when a drill first needs them, and serve all later drills.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::drill::Findings;
use super::likeness::{self, Compared, Likeness, Outputs, Profile};
use super::stage::Stage;
use super::tree;
use super::work::Work;
use crate::archive::event::rehearsal::Requirement;
use crate::model::{counted, some_of};

/// So many undisturbed runs must agree before an output that differs from them fails.
const AGREEING_RUNS: usize = 3;
const ALIKE: &str = "the outputs are like an undisturbed run's";

#[derive(Default)]
pub struct Undisturbed(Mutex<Runs>);

#[derive(Default)]
struct Runs {
    complete: Vec<Run>,
    /// How a run that did not complete ended. None is made after it.
    failure: Option<String>,
}

struct Run {
    began: Instant,
    outputs: Outputs,
    /// Its calls to the provider.
    calls: usize,
}

impl Undisturbed {
    fn runs(&self) -> MutexGuard<'_, Runs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes in the first run on a stage, if that was whole and had no fault.
    pub fn adopt(&self, stage: &Stage) -> Result<()> {
        let calls = stage.provider.calls().received;
        let run = Run { began: stage.began, outputs: profiles(stage)?, calls };
        self.runs().complete.push(run);
        Ok(())
    }

    /// Whether a run had begun by then.
    pub fn precedes(&self, time: Instant) -> bool {
        self.runs().complete.iter().any(|run| run.began <= time)
    }

    /// The fewest calls that a run made to the provider.
    pub fn fewest_calls(&self) -> Option<usize> {
        self.runs().complete.iter().map(|run| run.calls).min()
    }

    /// For a run that failed under a fault: why that proves nothing, if the job fails anyway.
    /// This may replace the stage's files.
    pub fn fails_too(&self, stage: &Stage, patience: Duration) -> Result<Option<Requirement>> {
        let mut runs = self.runs();
        if runs.complete.is_empty() {
            runs.add(stage, patience)?;
        }
        let failure = runs.failure.clone().filter(|_| runs.complete.is_empty());
        Ok(failure.map(|how| Requirement::new("the job completes with no fault", None, how)))
    }

    /// Holds the outputs on the stage against undisturbed ones, unless the row has failed already.
    /// `abandoned` were open at a kill and not written since. This may replace the stage's files.
    pub fn compare(
        &self,
        stage: &Stage,
        patience: Duration,
        abandoned: &BTreeSet<PathBuf>,
        findings: &mut Findings,
    ) -> Result<()> {
        if findings.has_failed() {
            return Ok(());
        }
        let outputs = profiles(stage)?;
        let mut runs = self.runs();
        let earlier = runs.complete.len();
        loop {
            let theirs: Vec<_> = runs.complete.iter().map(|run| &run.outputs).collect();
            let compared = likeness::compare(&outputs, &theirs);
            let differing: Vec<_> = compared.iter().filter(|output| output.differs()).collect();
            // One must follow the drill on its own stage: outputs may hold the date or the path.
            let enough = theirs.len() >= AGREEING_RUNS && theirs.len() > earlier;
            if !theirs.is_empty() && (differing.is_empty() || enough) {
                findings.clock_may_differ = !differing.is_empty()
                    && differing.iter().all(|o| o.has == Some(Likeness::Words));
                findings.require(verdict(&compared, theirs.len(), abandoned));
                return Ok(());
            }
            if let Some(how) = &runs.failure {
                let detail = format!("an undisturbed run did not complete: {how}");
                findings.require(Requirement::new(ALIKE, None, detail));
                return Ok(());
            }
            runs.add(stage, patience)?;
        }
    }
}

impl Runs {
    fn add(&mut self, stage: &Stage, patience: Duration) -> Result<()> {
        if self.failure.is_some() {
            return Ok(());
        }
        stage.renew()?;
        stage.provider.refuse_first(0);
        let (began, earlier_calls) = (Instant::now(), stage.provider.calls().received);
        let command = &stage.plan.command;
        let work = Work::run(stage, "undisturbed run", command, patience, &mut || Ok(()))?;
        if work.is_complete(stage.expected) {
            let calls = stage.provider.calls().received - earlier_calls;
            self.complete.push(Run { began, outputs: profiles(stage)?, calls });
        } else {
            let made = format!("{} of {}", work.outputs.len(), counted(stage.expected, "output"));
            self.failure = Some(format!("{}, with {made}", work.ending()));
        }
        Ok(())
    }
}

fn profiles(stage: &Stage) -> Result<Outputs> {
    let profile = |path: PathBuf| Ok((path.clone(), Profile::of(&stage.root.join(path))?));
    stage.output_names()?.into_iter().map(profile).collect()
}

fn verdict(compared: &[Compared], runs: usize, abandoned: &BTreeSet<PathBuf>) -> Requirement {
    let those = |wanted: &dyn Fn(&Compared) -> bool| {
        tree::names(compared.iter().filter(|output| wanted(output)).map(|output| &output.path))
    };
    let (all, runs) = (counted(compared.len(), "output"), counted(runs, "undisturbed run"));
    let differing = those(&Compared::differs);
    let half_written = those(&|output| output.differs() && abandoned.contains(&output.path));
    // A file that may have been cut anywhere needs more than its number of lines.
    let doubtful = those(&|output| {
        let loosest =
            if abandoned.contains(&output.path) { Likeness::Words } else { Likeness::Presence };
        output.held_to.is_none_or(|likeness| likeness > loosest)
    });
    if !half_written.is_empty() {
        let detail = format!("open at the kill, and never finished: {}", some_of(&half_written));
        return Requirement::new("no output is left half written", false, detail);
    }
    let (ok, detail) = if !differing.is_empty() {
        let (count, names) = (differing.len(), some_of(&differing));
        (Some(false), format!("in what {runs} agree on, {count} of {all} differ: {names}"))
    } else if !doubtful.is_empty() {
        (
            None,
            format!(
                "{runs} agree on too little to tell if these are whole: {}",
                some_of(&doubtful)
            ),
        )
    } else {
        let held = |likeness| compared.iter().filter(|o| o.held_to == Some(likeness)).count();
        let parts = [
            (Likeness::Bytes, "byte for byte"),
            (Likeness::Words, "in their words, as numbers or order vary"),
            (Likeness::Lines, "in their number of lines, as words vary"),
            (Likeness::Presence, "only in being empty or not, as all else varies"),
        ];
        let parts = parts.into_iter().filter(|(likeness, _)| held(*likeness) > 0);
        let parts =
            Vec::from_iter(parts.map(|(likeness, how)| format!("{} {how}", held(likeness))));
        (Some(true), format!("held against {runs}: {}", parts.join("; ")))
    };
    Requirement::new(ALIKE, ok, detail)
}
