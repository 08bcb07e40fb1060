//! The executor for generated mutants: a pass is a series of tests, each in its own process.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};

use super::launch::{Ending, Launch, Launcher, Ran, Tests};
use super::limits::{Limits, Patience};
use super::own::Setback;
use super::recent::Recent;
use super::runtime::Switched;
use super::stage::Stage;
use super::sum::Sum;
use crate::execute::{Executor, Pass};
use crate::model::{PassOutcome, Purpose, Request, Selection, Subject};
use crate::workspace::Reset;

/// How many of the latest killers are tried first.
const KILLERS: usize = 8;

/// How long other tests are tried for a plain failure, before one that loops is given its full time.
const LOOKING_ELSEWHERE: Duration = Duration::from_millis(250);

/// What one mutant's passes have shown of the units, by profile and place.
#[derive(Default)]
struct Memory {
    /// Those that have failed, and how each is run next.
    failures: HashMap<(usize, usize), Care>,
    ran: HashSet<(usize, usize)>,
}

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
    launcher: Launcher,
    stage: Arc<Stage>,
    memories: Recent<Memory>,
    /// The units that last failed first with a mutant, latest first.
    killers: Vec<usize>,
}

impl Switching {
    pub fn new(stage: Arc<Stage>, launcher: Launcher) -> Self {
        Self { stage, launcher, memories: Recent::new(1), killers: Vec::new() }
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
            units.sort_by_cached_key(|it| {
                (roster.units[*it].rank(), rank(it).unwrap_or(usize::MAX))
            });
        }
        Ok(units)
    }

    /// A search runs a binary's tests one by one at first, which finds most kills sooner. Once each
    /// of them has met the mutant, it runs them together, before anything else.
    fn together_when_due(&mut self, mutant: usize, profile: usize, places: &mut Vec<usize>) {
        let (units, memory) = (&self.stage.roster.units, self.memories.of(mutant, Memory::default));
        let is_new = |place: &&usize| !memory.ran.contains(&(profile, **place));
        let new = places.iter().filter(is_new).map(|place| &units[*place]);
        let unfinished: HashSet<_> =
            new.filter(|it| it.together.is_none()).map(|it| it.binary).collect();
        places
            .retain(|it| units[*it].together.is_none() || !unfinished.contains(&units[*it].binary));
        if unfinished.is_empty() {
            places.sort_by_key(|place| units[*place].together.is_none());
        }
    }

    /// Runs one unit. It fails with the compiler's words if the mutant does not build.
    fn run_unit(
        &mut self,
        request: &Request,
        mutant: Option<usize>,
        place: usize,
        care: Care,
        glance: bool,
    ) -> Result<Result<Ran, String>> {
        let stage = &*self.stage;
        let unit = &stage.roster.units[place];
        let limits =
            Limits::of(unit.cost, care.patience, stage.allowance, stage.conditions.timeout);
        let patch = mutant.filter(|_| unit.runs_cargo).map(|mutant| stage.plan.edit(mutant));
        let mut launch = Launch {
            binary: &stage.binaries[unit.binary],
            tests: unit.together.as_deref().map_or(Tests::One(&unit.id.name), Tests::AllBut),
            patch: patch.as_slice(),
            switched: mutant.map_or(Switched::Off, Switched::On),
            limits: if glance { limits.at_a_glance(unit.cost) } else { limits },
            setting: &stage.settings[request.profile],
            seed: request.seed,
        };
        let solitary = care.company == Company::Suspected || unit.solitary.load(Relaxed);
        let own = mutant.and_then(|mutant| stage.fates[mutant].own_build());
        let Some((mutant, workshop)) = own.zip(stage.workshop.as_ref()) else {
            return self
                .launcher
                .run_in_turn(&launch, &stage.turns, solitary, &unit.writes)
                .map(Ok);
        };

        let variant = workshop.variant(mutant);
        let mut variant = variant.lock().unwrap_or_else(PoisonError::into_inner);
        match workshop.build(&mut variant, unit.binary, care.patience, &stage.turns)? {
            Some(Setback::Failed(why)) => return Ok(Err(why)),
            Some(Setback::Limit(ending)) => return Ok(Ok(Ran::unrun(ending))),
            None => {}
        }
        let Some(binary) = &variant.binaries[&unit.binary] else {
            return Ok(Ok(Ran::unrun(Ending::CutShort)));
        };
        launch.binary = binary;
        if !variant.kept.has_companions() {
            return self
                .launcher
                .run_in_turn(&launch, &stage.turns, solitary, &unit.writes)
                .map(Ok);
        }
        let _turn = stage.turns.take(true);
        variant.kept.install_companions()?;
        self.launcher.reset(Reset::Afresh)?;
        let ran = self.launcher.run_and_reset(&launch, &unit.writes);
        workshop.base.install_companions()?;
        self.launcher.reset(Reset::Afresh)?;
        ran.map(Ok)
    }

    fn failure_with(&mut self, mutant: usize, key: (usize, usize)) -> Option<Care> {
        self.memories.of(mutant, Memory::default).failures.get(&key).copied()
    }

    /// Learns from a unit's run with a mutant on. Says whether this is its first failure with it.
    fn note(&mut self, mutant: usize, key: (usize, usize), ending: &Ending) -> bool {
        let Memory { failures, ran } = self.memories.of(mutant, Memory::default);
        ran.insert(key);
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
        let mut places = self.order(request, own_build)?;
        let searching = mutant.filter(|_| request.purpose == Purpose::Search);
        if let Some(mutant) = searching {
            self.together_when_due(mutant, request.profile, &mut places);
        }
        let mut queue = Queue::new(places, request.stop_at_failure && !own_build);
        // The binaries whose tests have just passed together.
        let mut green = HashSet::new();
        while let Some((place, may_glance)) = queue.next() {
            let (unit, key) = (&stage.roster.units[place], (request.profile, place));
            let failure = mutant.and_then(|mutant| self.failure_with(mutant, key));
            if green.contains(&unit.binary) && failure.is_none() && !unit.solitary.load(Relaxed) {
                sum.credit(&unit.id);
                continue;
            }
            let care =
                failure.unwrap_or(if mutant.is_some() { Care::FIRST } else { Care::CONTROL });
            let glance = may_glance && unit.together.is_none();
            let mut ran = match self.run_unit(request, mutant, place, care, glance)? {
                Ok(ran) => ran,
                Err(why) => {
                    return Ok(Pass { detail: Some(why), ..Pass::bare(PassOutcome::BuildFailed) });
                }
            };
            if queue.puts_off(place, glance && ran.looped, ran.cost.elapsed) {
                continue;
            }
            let failed = ran.ending != Ending::Passed;
            match mutant {
                // One log for each way of failing; the passes that confirm it would only repeat it.
                Some(mutant) if !self.note(mutant, key, &ran.ending) => ran.output.clear(),
                // Another job's test may have been in its way.
                None if failed => unit.solitary.store(true, Relaxed),
                _ => {}
            }
            if searching.is_some() && unit.together.is_some() && !failed {
                green.insert(unit.binary);
            }
            let goes_on = sum.add(&unit.id, ran);
            if !goes_on || (failed && request.stop_at_failure) {
                break;
            }
        }
        let void = |reason| Pass::bare(PassOutcome::Void { reason });
        Ok(self.launcher.check()?.map_or_else(|| sum.finish(), void))
    }

    fn can_narrow(&self) -> bool {
        true
    }
}

/// The units that a pass has yet to run. Showing that a test never ends takes a second, so one that
/// seems to loop waits a little for another to fail outright.
struct Queue {
    waiting: VecDeque<usize>,
    put_off: Vec<usize>,
    /// How long tests have run since one was put off; `None` once each gets its full time.
    looked: Option<Duration>,
}

impl Queue {
    fn new(places: Vec<usize>, may_put_off: bool) -> Self {
        let looked = may_put_off.then_some(Duration::ZERO);
        Self { waiting: places.into(), put_off: Vec::new(), looked }
    }

    /// With whether it may be ended at a glance.
    fn next(&mut self) -> Option<(usize, bool)> {
        let is_last = self.waiting.len() + self.put_off.len() <= 1;
        if is_last || self.waiting.is_empty() || self.looked > Some(LOOKING_ELSEWHERE) {
            self.looked = None;
            self.put_off.drain(..).rev().for_each(|place| self.waiting.push_front(place));
        }
        Some((self.waiting.pop_front()?, self.looked.is_some()))
    }

    fn puts_off(&mut self, place: usize, looped: bool, took: Duration) -> bool {
        self.put_off.extend(looped.then_some(place));
        if let Some(looked) = self.looked.as_mut().filter(|_| !self.put_off.is_empty()) {
            *looked += took;
        }
        looped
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
