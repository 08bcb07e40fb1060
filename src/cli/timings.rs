//! Where a run's time went, for `--timings`.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::archive::event::probe::ProbeRun;
use crate::archive::event::{MutantEvent, PassEvent, Start};
use crate::measure::Observer;
use crate::model::counted;
use crate::summary::ScoreRow;

/// Makes a run, and if that is `wanted`, then has the observer say where its time went.
pub fn timed<T>(wanted: bool, observer: &dyn Observer, run: impl FnOnce(&dyn Observer) -> T) -> T {
    if !wanted {
        return run(observer);
    }
    let timings = Timings::new(observer);
    let outcome = run(&timings);
    timings.lines().iter().for_each(|line| observer.notice(line));
    outcome
}

/// Takes the time of what it passes on to another observer.
struct Timings<'a> {
    inner: &'a dyn Observer,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each lasts until the next begins.
    phases: Vec<(String, Instant)>,
    /// By mutant and profile, until there is a verdict.
    open: HashMap<(String, String), Spent>,
    by_kind: BTreeMap<String, Spent>,
}

#[derive(Clone, Copy, Default)]
struct Spent {
    passes: usize,
    seconds: f64,
}

impl Spent {
    fn add(&mut self, more: Self) {
        (self.passes, self.seconds) = (self.passes + more.passes, self.seconds + more.seconds);
    }
}

impl<'a> Timings<'a> {
    fn new(inner: &'a dyn Observer) -> Self {
        let timings = Self { inner, state: Mutex::default() };
        timings.begin("starting");
        timings
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn begin(&self, phase: &str) {
        self.state().phases.push((phase.into(), Instant::now()));
    }

    fn lines(&self) -> Vec<String> {
        let (State { phases, by_kind, .. }, now) = (&*self.state(), Instant::now());
        let ends = phases.iter().skip(1).map(|(_, start)| *start).chain([now]);
        let line = |seconds: f64, what: &str| format!("{seconds:8.2} s  {what}");
        let phase = |((name, start), end): (&(String, _), Instant)| {
            line(end.duration_since(*start).as_secs_f64(), name)
        };
        let mut kinds = Vec::from_iter(by_kind);
        kinds.sort_by(|(_, one), (_, other)| other.seconds.total_cmp(&one.seconds));
        let mut lines = vec![format!("timings: {:.2} s", (now - phases[0].1).as_secs_f64())];
        lines.extend(phases.iter().zip(ends).map(phase));
        lines.extend((!kinds.is_empty()).then(|| "in passes, summed over the jobs:".into()));
        lines.extend(kinds.into_iter().map(|(kind, Spent { passes, seconds })| {
            line(*seconds, &format!("{kind} ({})", counted(*passes, "pass")))
        }));
        lines
    }
}

impl Observer for Timings<'_> {
    fn notice(&self, text: &str) {
        self.inner.notice(text);
    }

    fn preparing(&self, what: &str) {
        self.begin(what);
        self.inner.preparing(what);
    }

    fn begun(&self, start: &Start, mutants: &[&MutantEvent], work: Option<u64>) {
        self.begin("making passes");
        self.inner.begun(start, mutants, work);
    }

    fn passed(&self, pass: &PassEvent) {
        let spent = Spent { passes: 1, seconds: pass.seconds };
        match &pass.mutant {
            Some(name) => {
                let case = (name.to_string(), pass.profile.to_string());
                self.state().open.entry(case).or_default().add(spent);
            }
            None => self.state().by_kind.entry("no mutant".into()).or_default().add(spent),
        }
        self.inner.passed(pass);
    }

    fn probed(&self, run: &ProbeRun) {
        self.inner.probed(run);
    }

    fn judged(&self, row: &ScoreRow) {
        let spent = self.state().open.remove(&(row.mutant.clone(), row.profile.clone()));
        if let Some(spent) = spent {
            self.state().by_kind.entry(row.verdict.to_string()).or_default().add(spent);
        }
        self.inner.judged(row);
    }
}
