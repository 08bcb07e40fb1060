//! Recording, with no mutant on, which tests reach which mutants and what each test costs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};

use super::build::{Binary, Harness};
use super::launch::{Ending, Launch, Launcher, Setting, Tests};
use super::limits::{Cost, Limits};
use super::roster::{Roster, Unit};
use super::runtime::Switched;
use super::turns::Turns;
use crate::model::{TestId, derive_seed};

/// Failures in a row, alone, before a test that passes among the others is taken to need them.
const NEEDS_COMPANY_AFTER: u32 = 10;

/// A test, or all the tests of a binary, and what its runs have shown.
struct Trace {
    binary: usize,
    test: Option<usize>,
    /// The tests that are left out of a whole binary.
    except: Vec<usize>,
    seen: Mutex<Seen>,
    writes: AtomicBool,
}

#[derive(Default)]
struct Seen {
    reach: Vec<u32>,
    cost: Cost,
    passed: u32,
    failed: u32,
    /// A cargo that it ran has called the compiler, and has had it build these packages.
    runs_cargo: bool,
    packages: BTreeSet<PathBuf>,
    /// The isolation's refusal that its last failure showed.
    denial: Option<String>,
}

impl Trace {
    fn new(binary: usize, test: Option<usize>) -> Self {
        Self { binary, test, except: Vec::new(), seen: Mutex::default(), writes: false.into() }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it reaches a mutant, or may have failed before it did.
    fn bears(&self) -> bool {
        let seen = self.seen();
        !seen.reach.is_empty() || seen.failed > 0 || seen.runs_cargo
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
    /// The test command runs a binary's tests in one process, as nextest does not.
    pub together: bool,
    /// By mutant: its file, where the tests find it.
    pub files: &'a [&'a Path],
}

impl Tracer<'_> {
    /// Also says what the isolation refused a test that never passed.
    pub fn record(&mut self) -> Result<(Roster, Option<String>)> {
        // Each binary as cargo would run it. With few mutants, most prove to be of no interest.
        let wholes: Vec<_> = (0..self.binaries.len()).map(|it| Trace::new(it, None)).collect();
        self.round(wholes.iter(), 0)?;
        let Self { binaries, together, .. } = *self;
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

        let needs_company = |part: &&Trace| {
            together && part.seen().passed == 0 && wholes[part.binary].seen().passed > 0
        };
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

        let alone: Vec<_> = tests().filter(|it| !needs_company(it)).collect();
        let wholes = Vec::from_iter(wholes.iter().filter(divisible).filter(|_| together));
        let trimmed = self.without_failing(wholes.iter().copied(), &alone)?;
        for launcher in &mut *self.launchers {
            if let Some(reason) = launcher.check()? {
                bail!(reason);
            }
        }
        let red = alone.iter().filter(|it| it.seen().passed == 0);
        let denial = red.filter_map(|it| it.seen().denial.clone()).next();
        let wholes = wholes
            .into_iter()
            .map(|whole| trimmed.iter().find(|it| it.binary == whole.binary).unwrap_or(whole));
        Ok((self.roster(&alone, &Vec::from_iter(wholes)), denial))
    }

    /// For each binary that has tests which fail by themselves, a trace of its other tests.
    fn without_failing<'t>(
        &mut self,
        wholes: impl Iterator<Item = &'t Trace>,
        alone: &[&Trace],
    ) -> Result<Vec<Trace>> {
        let failing: Vec<_> = alone.iter().filter(|test| test.seen().failed > 0).collect();
        let trimmed = wholes.map(|whole| {
            let own = failing.iter().filter(|test| test.binary == whole.binary);
            Trace {
                except: own.filter_map(|it| it.test).collect(),
                ..Trace::new(whole.binary, None)
            }
        });
        let trimmed: Vec<_> = trimmed.filter(|it| !it.except.is_empty()).collect();
        let has_others = |it: &&Trace| it.except.len() < self.binaries[it.binary].tests.len();
        let to_run: Vec<_> = trimmed.iter().filter(has_others).collect();
        self.round(to_run.into_iter(), (NEEDS_COMPANY_AFTER + 1).into())?;
        Ok(trimmed)
    }

    fn roster(&self, alone: &[&Trace], wholes: &[&Trace]) -> Roster {
        // One test's cargo may have found built what another's had to build.
        let (mut packages, mut slowest) = (BTreeSet::new(), Duration::ZERO);
        for mut seen in alone.iter().chain(wholes).map(|it| it.seen()).filter(|it| it.runs_cargo) {
            packages.append(&mut seen.packages);
            slowest = slowest.max(seen.cost.elapsed);
        }
        let everything = 0..self.files.len() as u32;
        let is_built =
            |id: &u32| packages.iter().any(|it| self.files[*id as usize].starts_with(it));
        let built: Vec<_> = everything.clone().filter(is_built).collect();

        let unit = |trace: &Trace, together: bool| {
            let test = &self.binaries[trace.binary].tests[trace.test.unwrap_or(0)];
            let mut seen = trace.seen();
            let (runs_cargo, is_red) = (seen.runs_cargo && !built.is_empty(), seen.passed == 0);
            let mut reach = std::mem::take(&mut seen.reach);
            if runs_cargo {
                reach.extend(&built);
                seen.cost.elapsed += slowest / 2;
            }
            // There is no telling what a test would have reached after its failure.
            if is_red && !together {
                reach.extend(everything.clone());
            }
            reach.sort_unstable();
            reach.dedup();
            let unit = Unit {
                id: if together { TestId::together(&test.group) } else { test.clone() },
                binary: trace.binary,
                together: together.then(|| trace.except.clone()),
                runs_cargo,
                cost: seen.cost,
                is_red,
                solitary: (seen.failed > 0).into(),
                writes: trace.writes.load(Relaxed).into(),
            };
            (unit, reach)
        };
        let mut units: Vec<_> = alone.iter().map(|trace| unit(trace, false)).collect();
        let reached = BTreeSet::from_iter(units.iter().flat_map(|(_, reach)| reach).copied());
        for whole in wholes {
            let (unit, mut reach) = unit(whole, true);
            // Tests that pass only apart say nothing together, but of code that none reaches alone.
            if unit.is_red {
                reach.retain(|mutant| !reached.contains(mutant));
            }
            if !unit.is_red || !reach.is_empty() {
                units.push((unit, reach));
            }
        }
        units.retain(|(_, reach)| self.every_test || !reach.is_empty());
        Roster::new(units)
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
                let one = |test: usize| Tests::One(&binary.tests[test].name);
                let launch = Launch {
                    binary,
                    tests: trace.test.map_or(Tests::AllBut(&trace.except), one),
                    patch: &[],
                    switched: Switched::Recording,
                    limits: Limits::unmeasured(timeout),
                    setting,
                    seed: derive_seed(seed, &[label, at as u64]),
                };
                let ran = launcher.run_in_turn(&launch, &turns, solitary, &trace.writes)?;
                let mut seen = trace.seen();
                if let Some(channel) = launcher.channel.as_ref().filter(|_| binary.harness.runs()) {
                    seen.reach.extend(channel.reach()?);
                    seen.reach.sort();
                    seen.reach.dedup();
                    seen.reach.shrink_to_fit();
                    let calls = channel.take_compiler_calls()?;
                    seen.runs_cargo |= !calls.is_empty();
                    seen.packages.extend(calls.into_iter().filter(|dir| dir.is_absolute()));
                }
                if !matches!(ran.ending, Ending::Hung(_)) {
                    seen.cost = seen.cost.max(ran.cost);
                }
                if ran.ending == Ending::Passed {
                    seen.passed += 1;
                } else {
                    let snapshot = launcher.workspace.snapshot();
                    seen.denial = snapshot.and_then(|it| it.isolation().denial_in(&ran.output));
                    seen.failed += 1;
                }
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
