//! Makes red runs again with their seeds, so that a replay is offered only where it may work.

use std::collections::BTreeMap;

use anyhow::Result;

use super::runs::{Runs, SIDE_PASSES};
use crate::archive::event::{Event, Replay};
use crate::execute::Executor;
use crate::measure::hunt::failures;
use crate::measure::recorder::{Recorder, stop_if_void};
use crate::model::{Purpose, Request, Tally, TestId};

/// The most times that a run is replayed. Replays stop once each of its tests has passed.
const TIMES: usize = 3;
const MOST_RUNS: usize = 5;

pub fn check(runs: &Runs, executor: &mut dyn Executor, recorder: &mut Recorder) -> Result<()> {
    let mut reds = BTreeMap::<_, (Request, Vec<(&TestId, Tally)>)>::new();
    for (test, red) in runs.failures().filter(|(test, _)| runs.needs_replay(test)) {
        let (_, tests) = reds.entry((red.profile, red.seed)).or_insert((red, Vec::new()));
        tests.push((test, Tally::default()));
    }
    let mut ids = SIDE_PASSES + SIDE_PASSES / 2..;
    for (red, mut tests) in reds.into_values().take(MOST_RUNS) {
        for id in ids.by_ref().take(TIMES) {
            let request = Request { id, purpose: Purpose::Diagnose, ..red.clone() };
            let pass = executor.run(&request)?;
            recorder.pass(0, &request, runs.mutant.as_deref(), &pass)?;
            stop_if_void(&pass)?;
            let failed = failures(&pass);
            for (test, tally) in tests.iter_mut().filter(|_| pass.outcome.red().is_some()) {
                tally.count(failed.contains_key(test));
            }
            if tests.iter().all(|(_, tally)| tally.failed < tally.ran) {
                break;
            }
        }
        for (test, tally) in tests {
            let (profile, test) = (recorder.profile(red.profile).to_owned(), test.clone());
            recorder.event(Event::Replay(Replay { profile, test, seed: red.seed, tally }))?;
        }
    }
    Ok(())
}
