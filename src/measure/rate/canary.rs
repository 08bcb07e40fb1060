//! Shows that the suite in a private tree runs that tree's code, and not the original's.

use anyhow::{Result, bail};

use crate::archive::event::Start;
use crate::execute::Executor;
use crate::measure::recorder::{Recorder, stop_if_void};
use crate::model::{Purpose, Request, Subject, Verdict, derive_seed};
use crate::schedule::{Candidate, Next, Rules, Scheduler};

pub struct Check {
    pub profile: usize,
    /// Indexes of the executor's edit sets. Each set's files are broken until the suite notices.
    pub tries: Vec<usize>,
    /// The code that is checked, in words for a message.
    pub what: String,
}

impl Check {
    pub fn run(
        &self,
        start: &Start,
        executor: &mut dyn Executor,
        recorder: &mut Recorder,
    ) -> Result<()> {
        let mut unnoticed = !self.tries.is_empty();
        for edits in &self.tries {
            match self.judge(start, *edits, executor, recorder)? {
                verdict if verdict == Verdict::Unviable || verdict.is_detected() => return Ok(()),
                verdict => unnoticed &= verdict.is_survivor(),
            }
        }
        let what = &self.what;
        if unnoticed {
            bail!(
                "the suite does not load {what}: it stayed green with that code broken on purpose. \
                 It may use an installed copy. If a daemon or a container reads the real files, \
                 pass --isolation in-place"
            );
        }
        recorder.warn(format!("the canary could not show that the suite loads {what}"))
    }

    /// The broken files are judged as a mutant is, so that a flake is not mistaken for their
    /// effect.
    fn judge(
        &self,
        start: &Start,
        edits: usize,
        executor: &mut dyn Executor,
        recorder: &mut Recorder,
    ) -> Result<Verdict> {
        let rules = Rules {
            alpha: 0.001,
            passes: None,
            max_passes: 20,
            quick: false,
            seed: derive_seed(start.settings.seed, &[self.profile as u64, edits as u64]),
            profiles: 1,
            jobs: 1,
            tolerated: start.settings.flaky.keys().cloned().collect(),
            has_build: start.settings.build.is_some(),
            free_switching: false,
            process_per_test: false,
        };
        let mut scheduler = Scheduler::new(rules, vec![Candidate::default()]);
        while let Next::Run(asked) = scheduler.next(0) {
            let (subject, purpose) = match asked.subject {
                Subject::Control => (Subject::Control, Purpose::Control),
                _ => (Subject::Canary(edits), Purpose::Canary),
            };
            let made = Request { subject, purpose, profile: self.profile, ..asked.clone() };
            let pass = executor.run(&made)?;
            recorder.pass(0, &made, None, &pass)?;
            stop_if_void(&pass)?;
            scheduler.record(0, &asked, &pass.outcome, executor.can_narrow());
        }
        Ok(scheduler.decided().pop().map_or(Verdict::Unproven, |one| one.judgement.verdict))
    }
}
