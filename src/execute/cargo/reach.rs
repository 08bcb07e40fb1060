//! Recording, with no mutant on, which tests reach which mutants and what each test costs.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use super::build::{Binary, Harness};
use super::launch::{Ending, Launch, Launcher, Setting};
use super::limits::{Cost, Limits};
use super::roster::{Roster, Unit};
use super::runtime::Switched;
use super::turns::Turns;
use crate::model::{TestId, derive_seed};

/// Stands for a binary's tests where they do something together that none does alone.
const TOGETHER: &str = "(all tests in one process)";
/// Failures in a row, alone, before a test that passes among the others is taken to need them.
const NEEDS_COMPANY_AFTER: u32 = 10;

/// A test, or all the tests of a binary, and what its runs have shown.
struct Trace {
    binary: usize,
    test: Option<usize>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    reach: Vec<u32>,
    cost: Cost,
    passed: u32,
    failed: u32,
}

impl Trace {
    fn new(binary: usize, test: Option<usize>) -> Self {
        Self { binary, test, seen: Mutex::default() }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it reaches a mutant, or may have failed before it did.
    fn bears(&self) -> bool {
        let seen = self.seen();
        !seen.reach.is_empty() || seen.failed > 0
    }
}

/// One run of every binary.
pub struct Survey(Vec<Trace>);

impl Survey {
    pub fn all_passed(&self) -> bool {
        self.0.iter().all(|whole| whole.seen().failed == 0)
    }
}

pub struct Tracer<'a> {
    pub binaries: &'a [Binary],
    pub launchers: &'a mut [Launcher],
    pub settings: &'a [Setting],
    pub timeout: Option<Duration>,
    pub seed: u64,
    /// How many mutants can be switched on.
    pub switchable: usize,
    /// Some mutant has a build of its own, so any test may be its killer.
    pub every_test: bool,
}

impl Tracer<'_> {
    /// Runs each binary as cargo would. With few mutants, most prove to be of no interest.
    pub fn survey(&mut self) -> Result<Survey> {
        let wholes: Vec<_> = (0..self.binaries.len()).map(|it| Trace::new(it, None)).collect();
        self.round(wholes.iter(), 0)?;
        Ok(Survey(wholes))
    }

    pub fn record(&mut self, Survey(wholes): Survey) -> Result<Roster> {
        let binaries = self.binaries;
        let divisible = |whole: &&Trace| {
            let binary = &binaries[whole.binary];
            binary.harness == Harness::Libtest && binary.tests.len() > 1
        };
        let parts = wholes.iter().filter(divisible).filter(|it| self.every_test || it.bears());
        let parts = parts.flat_map(|whole| {
            (0..binaries[whole.binary].tests.len()).map(|test| Trace::new(whole.binary, Some(test)))
        });
        let parts: Vec<_> = parts.collect();
        self.round(parts.iter(), 1)?;

        // Twice in a row, so that two jobs run a test at once: one that cannot stand that fails.
        let tests = || parts.iter().chain(wholes.iter().filter(|whole| !divisible(whole)));
        // A test that keeps a core busy has had its two runs, and controls will show the rest.
        let cheap = |test: &&Trace| test.bears() && test.seen().cost.class() == 0;
        self.round(tests().filter(cheap).flat_map(|test| [test, test]), 2)?;

        let needs_company =
            |part: &&Trace| part.seen().passed == 0 && wholes[part.binary].seen().passed > 0;
        for label in 3..NEEDS_COMPANY_AFTER {
            self.round(parts.iter().filter(needs_company), label.into())?;
        }
        let mut reached = BTreeSet::new();
        tests().for_each(|test| reached.extend(test.seen().reach.iter().copied()));
        if reached.len() < self.switchable {
            let split: BTreeSet<_> = parts.iter().map(|part| part.binary).collect();
            let ran_once =
                |whole: &&Trace| !split.contains(&whole.binary) && whole.seen().passed < 2;
            self.round(wholes.iter().filter(ran_once), NEEDS_COMPANY_AFTER.into())?;
            tests().for_each(|test| reached.extend(test.seen().reach.iter().copied()));
        }

        let dependent: BTreeSet<_> =
            parts.iter().filter(needs_company).map(|it| it.binary).collect();
        let mut units: Vec<_> =
            tests().filter(|it| !needs_company(it)).map(|it| self.unit(it, false)).collect();
        for whole in wholes.iter().filter(divisible) {
            let (unit, mut reach) = self.unit(whole, true);
            if !dependent.contains(&whole.binary) {
                reach.retain(|mutant| !reached.contains(mutant));
            }
            if !reach.is_empty() || dependent.contains(&whole.binary) {
                units.push((unit, reach));
            }
        }
        units.retain(|(_, reach)| self.every_test || !reach.is_empty());
        Ok(Roster::new(units))
    }

    fn unit(&self, trace: &Trace, together: bool) -> (Unit, Vec<u32>) {
        let test = &self.binaries[trace.binary].tests[trace.test.unwrap_or(0)];
        let mut seen = trace.seen();
        let unit = Unit {
            id: if together { TestId::new(&test.group, TOGETHER) } else { test.clone() },
            binary: trace.binary,
            together,
            cost: seen.cost,
            flaky: seen.failed > 0,
            solitary: (seen.failed > 0).into(),
        };
        (unit, std::mem::take(&mut seen.reach))
    }

    /// Runs each trace under each profile, spread over the jobs.
    fn round<'p>(&mut self, traces: impl Iterator<Item = &'p Trace>, label: u64) -> Result<()> {
        let traces: Vec<_> = traces.collect();
        let (next, turns) = (AtomicUsize::new(0), Turns::default());
        let Self { binaries, settings, timeout, seed, .. } = *self;
        let work = |launcher: &mut Launcher| -> Result<()> {
            loop {
                let at = next.fetch_add(1, Relaxed);
                let Some(setting) = settings.get(at / traces.len()) else { return Ok(()) };
                let trace = traces[at % traces.len()];
                let binary = &binaries[trace.binary];
                let solitary = trace.seen().failed > 0;
                let turn = turns.take(solitary);
                let ran = launcher.run(&Launch {
                    binary,
                    test: trace.test.map(|test| &*binary.tests[test].name),
                    switched: Switched::Recording,
                    limits: Limits::unmeasured(timeout),
                    setting,
                    seed: derive_seed(seed, &[label, at as u64]),
                })?;
                drop(turn);
                let mut seen = trace.seen();
                if let Some(channel) = launcher.channel.as_ref().filter(|_| binary.harness.runs()) {
                    seen.reach.extend(channel.reach()?);
                    seen.reach.sort();
                    seen.reach.dedup();
                    seen.reach.shrink_to_fit();
                }
                if !matches!(ran.ending, Ending::Hung(_)) {
                    seen.cost = seen.cost.max(ran.cost);
                }
                if ran.ending == Ending::Passed { seen.passed += 1 } else { seen.failed += 1 }
            }
        };
        if traces.is_empty() {
            return Ok(());
        }
        thread::scope(|scope| {
            let jobs: Vec<_> =
                self.launchers.iter_mut().map(|it| scope.spawn(|| work(it))).collect();
            jobs.into_iter()
                .try_for_each(|job| job.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
        })
    }
}
