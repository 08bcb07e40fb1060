//! The executor for generated mutants: a pass is a series of tests, each in its own process.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError};

use anyhow::{Context, Result};

use super::launch::{Ending, Launch, Launcher, Ran};
use super::limits::{Limits, Patience};
use super::own::Setback;
use super::recent::Recent;
use super::runtime::Switched;
use super::stage::Stage;
use super::sum::Sum;
use crate::execute::{Executor, Pass};
use crate::model::{PassOutcome, Request, Selection, Subject};

/// How many of the latest killers are tried first.
const KILLERS: usize = 8;

/// The units that have failed with one mutant, by profile and place, and how each is run next.
type Failures = HashMap<(usize, usize), Care>;

#[derive(Clone, Copy)]
struct Care {
    patience: Patience,
    company: Company,
}

/// Whether another job's test may be what makes a unit fail with a mutant. Its controls run beside
/// other jobs all the same, which can only count against a kill.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Company {
    Unsuspected,
    /// The unit has both failed and passed, so it runs alone.
    Suspected,
    /// It has failed alone too.
    Cleared,
}

impl Care {
    const FIRST: Self = Self { patience: Patience::Long, company: Company::Unsuspected };
    const CONTROL: Self = Self { patience: Patience::Short, ..Self::FIRST };

    fn after(self, ending: &Ending) -> Self {
        let company = match (self.company, *ending == Ending::Passed) {
            (Company::Unsuspected, true) => Company::Suspected,
            (Company::Suspected, false) => Company::Cleared,
            (company, _) => company,
        };
        let hung = matches!(ending, Ending::Hung(_));
        Self { patience: if hung { Patience::Short } else { Patience::Long }, company }
    }
}

pub struct Switching {
    stage: Arc<Stage>,
    launcher: Launcher,
    failures: Recent<Failures>,
    /// The units that last failed first with a mutant, latest first.
    killers: Vec<usize>,
}

impl Switching {
    pub fn new(stage: Arc<Stage>, launcher: Launcher) -> Self {
        Self { stage, launcher, failures: Recent::new(1), killers: Vec::new() }
    }

    fn order(&self, request: &Request, own_build: bool) -> Result<Vec<usize>> {
        let roster = &self.stage.roster;
        let mut units: Vec<_> = match &request.selection {
            Selection::Whole => (0..roster.units.len()).collect(),
            Selection::Only(tests) => (tests.iter())
                .map(|test| roster.place(test).with_context(|| format!("there is no test {test}")))
                .collect::<Result<_>>()?,
        };
        // Mutants come in the order of the source, and neighbours tend to have the same killer.
        // A build of its own makes binaries one at a time, so there the order has to stay.
        if request.stop_at_failure && !own_build {
            let rank = |unit: &usize| self.killers.iter().position(|killer| killer == unit);
            let class =
                |unit: &usize| (roster.units[*unit].together, roster.units[*unit].cost.class());
            units.sort_by_cached_key(|unit| (class(unit), rank(unit).unwrap_or(usize::MAX)));
        }
        Ok(units)
    }

    /// Runs one unit. It fails with the compiler's words if the mutant does not build.
    fn run_unit(
        &mut self,
        request: &Request,
        mutant: Option<usize>,
        place: usize,
        care: Care,
    ) -> Result<Result<Ran, String>> {
        let stage = &*self.stage;
        let unit = &stage.roster.units[place];
        let mut launch = Launch {
            binary: &stage.binaries[unit.binary],
            test: (!unit.together).then_some(&unit.id.name),
            switched: mutant.map_or(Switched::Off, Switched::On),
            limits: Limits::of(unit.cost, care.patience, stage.conditions.timeout),
            setting: &stage.settings[request.profile],
            seed: request.seed,
        };
        let solitary = care.company == Company::Suspected || unit.solitary.load(Relaxed);
        let own = mutant.and_then(|mutant| stage.fates[mutant].own_build());
        let Some((mutant, workshop)) = own.zip(stage.workshop.as_ref()) else {
            let _turn = stage.turns.take(solitary);
            return self.launcher.run(&launch).map(Ok);
        };

        let variant = workshop.variant(mutant);
        let mut variant = variant.lock().unwrap_or_else(PoisonError::into_inner);
        let supervisor = self.launcher.supervisor();
        match workshop.build(&mut variant, unit.binary, care.patience, supervisor, &stage.turns)? {
            Some(Setback::Failed(why)) => return Ok(Err(why)),
            Some(Setback::Limit(ending)) => return Ok(Ok(Ran::unrun(ending))),
            None => {}
        }
        let Some(binary) = &variant.binaries[&unit.binary] else {
            return Ok(Ok(Ran::unrun(Ending::CutShort)));
        };
        launch.binary = binary;
        let swaps = variant.kept.has_companions();
        let _turn = stage.turns.take(solitary || swaps);
        variant.kept.install_companions()?;
        let ran = self.launcher.run(&launch);
        if swaps {
            workshop.base.install_companions()?;
        }
        ran.map(Ok)
    }

    fn failures_with(&mut self, mutant: usize) -> &mut Failures {
        self.failures.of(mutant, HashMap::new)
    }

    /// Learns from a unit's run with a mutant on. Says whether this is its first failure with it.
    fn note(&mut self, mutant: usize, key: (usize, usize), ending: &Ending) -> bool {
        let failures = self.failures_with(mutant);
        let earlier = failures.get(&key).copied();
        if *ending == Ending::Passed && earlier.is_none() {
            return false;
        }
        failures.insert(key, earlier.unwrap_or(Care::FIRST).after(ending));
        if earlier.is_none() {
            self.killers.retain(|killer| *killer != key.1);
            self.killers.insert(0, key.1);
            self.killers.truncate(KILLERS);
        }
        earlier.is_none()
    }
}

impl Executor for Switching {
    fn run(&mut self, request: &Request) -> Result<Pass> {
        let stage = Arc::clone(&self.stage);
        let mutant = match request.subject {
            Subject::Mutant(entry) => Some(stage.entries[entry]),
            Subject::Control => None,
            Subject::Canary(_) => anyhow::bail!("a generated mutant needs no canary"),
        };
        let mut sum = Sum::new(&stage.conditions, 0);
        let own_build = mutant.is_some_and(|mutant| stage.fates[mutant].own_build().is_some());
        for place in self.order(request, own_build)? {
            let (unit, key) = (&stage.roster.units[place], (request.profile, place));
            let care = mutant.map_or(Care::CONTROL, |mutant| {
                self.failures_with(mutant).get(&key).copied().unwrap_or(Care::FIRST)
            });
            let mut ran = match self.run_unit(request, mutant, place, care)? {
                Ok(ran) => ran,
                Err(why) => {
                    return Ok(Pass { detail: Some(why), ..Pass::bare(PassOutcome::BuildFailed) });
                }
            };
            let failed = ran.ending != Ending::Passed;
            match mutant {
                // One log for each way of failing; the passes that confirm it would only repeat it.
                Some(mutant) if !self.note(mutant, key, &ran.ending) => ran.output.clear(),
                None if failed => stage.control_failed(unit)?,
                _ => {}
            }
            let goes_on = sum.add(&unit.id, ran);
            if !goes_on || (failed && request.stop_at_failure) {
                break;
            }
        }
        Ok(sum.finish())
    }

    fn can_narrow(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_that_fails_only_at_times_runs_alone_until_it_has_failed_alone() {
        let is_alone_after = |runs: &str| {
            let ending = |run| if run == 'x' { Ending::Failed(None) } else { Ending::Passed };
            let care = runs.chars().fold(Care::FIRST, |care, run| care.after(&ending(run)));
            care.company == Company::Suspected
        };
        let runs = ["xx", "x.", "x..", "x.x", "x.x."];
        assert_eq!(runs.map(is_alone_after), [false, true, true, false, false]);
    }
}
