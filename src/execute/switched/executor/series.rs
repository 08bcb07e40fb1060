//! Searching with workers that run many tests in one process.
//!
//! A test that passes in a series counts as passed. One that fails there is then run alone, as its
//! controls are. If it fails only among others, a run of its whole group decides.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};

use super::{SwitchedExecutor, UnitHistory};
use crate::execute::switched::clean_run::CleanRun;
use crate::execute::switched::reach::RETRIES_ALONE;
use crate::execute::switched::retry::RetryPolicy;
use crate::execute::switched::roster::{Members, Roster};
use crate::execute::switched::{
    Cost, Ending, LimitKind, Limits, PassBuilder, Ran, Switched, TestRun, Tests,
};
use crate::model::{Request, TestId, derive_seed};
use crate::mutant::generated::Plan;

/// How many of the likeliest killers run first. The rest keep the suite's order, so that they share
/// fixtures as they were written to.
const LIKELIEST: usize = 24;
/// How many tests of a neighbour are tried on a mutant that only a whole group reaches.
const GUESSES: usize = 4;

/// What the jobs share. Units are known by their places in the roster.
pub struct Series {
    /// By group: its tests' units in the suite's order, and the unit of them all.
    members: HashMap<usize, Vec<usize>>,
    together: HashMap<usize, usize>,
    /// For each mutant that a whole group reaches: some tests that reach the code after it.
    guesses: HashMap<usize, Arc<[usize]>>,
    alone: Mutex<Alone>,
}

#[derive(Default)]
struct Alone {
    /// What a unit costs alone, by place and `fresh`. `None` if it passes only among others.
    costs: HashMap<(usize, bool), Option<Cost>>,
    /// The most that a test has cost alone beyond its cost among others. In a series, any test may
    /// be the one that pays this extra cost.
    extra: Cost,
}

impl Series {
    pub fn new(plan: &Plan, roster: &Roster, reach: &[Arc<[TestId]>]) -> Self {
        let (mut members, mut together) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (place, unit) in roster.units.iter().enumerate() {
            if unit.is_together() {
                together.insert(unit.group, place);
            } else {
                members.entry(unit.group).or_default().push(place);
            }
        }
        for places in members.values_mut() {
            places.sort_by_key(|place| roster.units[*place].members.single());
        }
        let (mut guesses, mut near) = (HashMap::new(), (usize::MAX, Arc::default()));
        for (id, tests) in reach.iter().enumerate().rev() {
            let places = tests.iter().filter_map(|test| roster.place(test));
            let is_plain =
                |it: &usize| !roster.units[*it].is_together() && !roster.units[*it].is_red;
            let own: Arc<[_]> = places.filter(is_plain).take(GUESSES).collect();
            let file = plan.mutants[id].file;
            if !own.is_empty() || near.0 != file {
                near = (file, own);
            }
            if tests.iter().rev().any(TestId::is_together) {
                guesses.insert(id, Arc::clone(&near.1));
            }
        }
        Self { members, together, guesses, alone: Mutex::default() }
    }

    /// Whether a whole group reaches the mutant.
    pub fn is_wide(&self, mutant: usize) -> bool {
        self.guesses.contains_key(&mutant)
    }

    fn alone(&self) -> MutexGuard<'_, Alone> {
        self.alone.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One search pass.
struct Search<'a, 'p> {
    request: &'a Request,
    mutant: usize,
    pass: &'a mut PassBuilder<'p>,
    waiting: VecDeque<usize>,
    /// The units whose results have yet to be added to the pass.
    unnamed: HashSet<usize>,
    /// The groups that have run whole, or are about to.
    groups: HashSet<usize>,
    is_first_series: bool,
}

impl SwitchedExecutor {
    /// Before a whole group is run for a mutant, the tests likeliest to fail with it are tried.
    pub(super) fn add_guesses(
        &mut self,
        request: &Request,
        mutant: usize,
        places: &mut Vec<usize>,
    ) {
        let guesses = self.shared.series.as_ref().and_then(|series| series.guesses.get(&mutant));
        let is_first_pass = self.histories.of(mutant, UnitHistory::default).ran.is_empty();
        let Some(guesses) = guesses.filter(|_| is_first_pass && request.stop_at_failure) else {
            return;
        };
        let units = &self.shared.roster.units;
        let killers = self.killers.iter().filter(|it| !units[**it].is_together()).take(GUESSES);
        for place in killers.chain(guesses.iter()) {
            if !places.contains(place) && !units[*place].runs_alone.load(Relaxed) {
                places.push(*place);
            }
        }
    }

    /// Searches the units at `places`, and returns whether any failed.
    pub(super) fn search_in_series(
        &mut self,
        request: &Request,
        mutant: usize,
        places: Vec<usize>,
        pass: &mut PassBuilder,
    ) -> Result<bool> {
        let (shared, mut has_failed) = (Arc::clone(&self.shared), false);
        let (unnamed, waiting) = (places.iter().copied().collect(), places.into());
        let groups = HashSet::new();
        let mut search =
            Search { request, mutant, pass, waiting, unnamed, groups, is_first_series: true };
        while let Some(place) = search.waiting.pop_front() {
            let unit = &shared.roster.units[place];
            let found = match search.unnamed.contains(&place) {
                false => None,
                true if unit.is_together() => self.try_group(&mut search, place)?,
                true if self.may_share(&search, place) => self.try_series(&mut search, place)?,
                true => self.try_alone(&mut search, place)?,
            };
            let Some((place, ran)) = found else { continue };
            let failed = ran.ending != Ending::Passed;
            has_failed |= failed;
            if !self.name(&mut search, place, ran) || (failed && request.stop_at_failure) {
                break;
            }
        }
        Ok(has_failed)
    }

    /// Adds a unit's result to the pass, and says whether the pass can go on.
    fn name(&mut self, search: &mut Search, place: usize, mut ran: Ran) -> bool {
        let key = (search.request.profile, place);
        self.observe(search.mutant, key, &ran);
        if !self.note(search.mutant, key, &ran.ending) {
            ran.output.clear();
        }
        search.unnamed.remove(&place);
        search.pass.add(&self.shared.roster.units[place].id, ran)
    }

    /// Whether this test can run with others and give as reliable a result as alone.
    fn may_share(&mut self, search: &Search, place: usize) -> bool {
        let has_failed = self.failure_with(search.mutant, (search.request.profile, place));
        let unit = &self.shared.roster.units[place];
        has_failed.is_none()
            && !(unit.is_together() || unit.builds_sources || unit.runs_alone.load(Relaxed))
    }

    /// Runs `first` and the waiting tests of its group as one series.
    fn try_series(&mut self, search: &mut Search, first: usize) -> Result<Option<(usize, Ran)>> {
        let shared = Arc::clone(&self.shared);
        let units = &shared.roster.units;
        let ran = &self.histories.of(search.mutant, UnitHistory::default).ran;
        let is_new = !ran.contains(&(search.request.profile, first));
        let is_by_rank = std::mem::take(&mut search.is_first_series) && is_new;
        let most = if is_by_rank { LIKELIEST } else { usize::MAX };
        let joins = |it: &usize| {
            *it != first
                && units[*it].group == units[first].group
                && search.unnamed.contains(it)
                && self.may_share(search, *it)
        };
        let others = search.waiting.iter().copied().filter(joins);
        let mut places = Vec::from_iter([first].into_iter().chain(others).take(most));
        if !is_by_rank {
            places.sort_by_key(|place| units[*place].members.single());
        }
        let ran = self.run_series(search.request, Some(search.mutant), &places, true, false)?;
        search.waiting.push_front(first);
        let Some((place, ran)) = self.credit(search, &places, ran.each)? else { return Ok(None) };
        let was_alone = place == places[0] && matches!(ran.ending, Ending::Failed(_));
        if was_alone && self.cost_alone(search.request, place)?.is_some() {
            return Ok(Some((place, ran)));
        }
        let alone = self.try_alone(search, place)?;
        if alone.as_ref().is_some_and(|(_, alone)| alone.ending == Ending::Passed) && !ran.looped {
            self.ask_for_group(search, place);
        }
        Ok(alone)
    }

    /// Adds the tests that passed to the pass, and returns the one that did not.
    fn credit(
        &mut self,
        search: &mut Search,
        places: &[usize],
        each: Vec<Ran>,
    ) -> Result<Option<(usize, Ran)>> {
        let ended = each.len();
        for (place, ran) in places.iter().copied().zip(each) {
            if ran.ending != Ending::Passed {
                return Ok(Some((place, ran)));
            }
            if search.unnamed.contains(&place) && self.may_share(search, place) {
                self.name(search, place, ran);
            }
        }
        (ended == places.len()).then_some(None).ok_or(anyhow!("a series ended with no failure"))
    }

    /// Runs a test alone. `None` if it passes only among others: it then counts if its group
    /// passes.
    fn try_alone(&mut self, search: &mut Search, place: usize) -> Result<Option<(usize, Ran)>> {
        if self.cost_alone(search.request, place)?.is_none() {
            search.waiting.retain(|it| *it != place);
            self.ask_for_group(search, place);
            return Ok(None);
        }
        self.run_with_mutant(search, place).map(|ran| Some((place, ran)))
    }

    fn run_with_mutant(&mut self, search: &Search, place: usize) -> Result<Ran> {
        let policy = self.failure_with(search.mutant, (search.request.profile, place));
        let policy = policy.unwrap_or(RetryPolicy::FIRST);
        let ran = self.run_unit(search.request, Some(search.mutant), place, policy, false)?;
        ran.map_err(|why| anyhow!(why))
    }

    fn ask_for_group(&self, search: &mut Search, place: usize) {
        let group = self.shared.roster.units[place].group;
        let together = self.shared.series.as_ref().and_then(|it| it.together.get(&group));
        if let Some(together) = together.filter(|_| search.groups.insert(group)) {
            search.unnamed.insert(*together);
            search.waiting.push_back(*together);
        }
    }

    /// A test that fails in the group and alone too takes the blame, since it is quicker to confirm.
    fn try_group(&mut self, search: &mut Search, place: usize) -> Result<Option<(usize, Ran)>> {
        search.groups.insert(self.shared.roster.units[place].group);
        let is_suspect =
            self.failure_with(search.mutant, (search.request.profile, place)).is_some();
        let mut ran = self.run_with_mutant(search, place)?;
        let (places, each) = (self.members_of(place), std::mem::take(&mut ran.each));
        let failed = self.credit(search, &places, each)?.map(|(test, _)| test);
        if let Some(test) = failed.filter(|test| !is_suspect && self.may_share(search, *test))
            && self.cost_alone(search.request, test)?.is_some()
        {
            let alone = self.run_with_mutant(search, test)?;
            if alone.ending != Ending::Passed {
                return Ok(Some((test, alone)));
            }
        }
        Ok(Some((place, ran)))
    }

    fn members_of(&self, together: usize) -> Vec<usize> {
        let units = &self.shared.roster.units;
        let (Members::AllBut(left_out), Some(series)) =
            (&units[together].members, &self.shared.series)
        else {
            return Vec::new();
        };
        let is_in = |place: &usize| {
            units[*place].members.single().is_some_and(|it| left_out.binary_search(&it).is_err())
        };
        series.members[&units[together].group].iter().copied().filter(is_in).collect()
    }

    pub(super) fn run_group(
        &mut self,
        request: &Request,
        mutant: Option<usize>,
        place: usize,
        alone: bool,
    ) -> Result<Ran> {
        let alone = alone || self.shared.roster.units[place].runs_alone.load(Relaxed);
        self.run_series(request, mutant, &self.members_of(place), false, alone)
    }

    fn run_series(
        &mut self,
        request: &Request,
        mutant: Option<usize>,
        places: &[usize],
        ends_loops_early: bool,
        alone: bool,
    ) -> Result<Ran> {
        let shared = Arc::clone(&self.shared);
        let units = &shared.roster.units;
        let extra = shared.series.as_ref().map(|it| it.alone().extra).unwrap_or_default();
        let test = |place: &usize| {
            let cost = units[*place].cost.plus(extra);
            let limits =
                Limits::of(cost, LimitKind::Long, shared.slowdown, shared.conditions.timeout);
            let limits = if ends_loops_early { limits.ending_loops_early(cost) } else { limits };
            Some((units[*place].members.single()?, limits))
        };
        let series = Vec::from_iter(places.iter().filter_map(test));
        let run = TestRun {
            group: units[places[0]].group,
            tests: Tests::Series(&series),
            switched: mutant.map_or(Switched::Off, Switched::On),
            limits: series[0].1,
            profile: request.profile,
            seed: request.seed,
            fresh: self.fresh,
        };
        // Any test may be the one that writes, so one known writer makes the whole series a writer.
        let writer = places.iter().map(|it| &units[*it].writes).find(|it| it.load(Relaxed));
        let unknown = false.into();
        let only = (places.len() == 1).then(|| &units[places[0]].writes);
        let writes = writer.or(only).unwrap_or(&unknown);
        CleanRun { runs: &[run], patch: &[], alone, writes }
            .make(self.worker.as_mut(), &shared.job_lock)
    }

    /// In a series a test shares its imports and fixtures with the others. What it costs by itself
    /// is measured, with no mutant, when it is first needed. `None` if it does not pass by itself.
    pub(super) fn cost_alone(&mut self, request: &Request, place: usize) -> Result<Option<Cost>> {
        let shared = Arc::clone(&self.shared);
        let unit = &shared.roster.units[place];
        let Some(series) = shared.series.as_ref().filter(|_| !unit.is_red) else {
            return Ok(Some(unit.cost));
        };
        if let Some(known) = series.alone().costs.get(&(place, self.fresh)) {
            return Ok(*known);
        }
        let whole = series.together.get(&unit.group).map(|it| shared.roster.units[*it].cost);
        let most = whole.unwrap_or_default().max(unit.cost);
        let mut run = TestRun {
            group: unit.group,
            tests: unit.members.tests(),
            switched: Switched::Off,
            limits: Limits::of(most, LimitKind::Long, shared.slowdown, shared.conditions.timeout),
            profile: request.profile,
            seed: request.seed,
            fresh: self.fresh,
        };
        // A test that has failed before is in no group's run, so it has to be judged by itself.
        let mut cost = unit.runs_alone.load(Relaxed).then_some(unit.cost);
        for tries in 0..=RETRIES_ALONE {
            let clean =
                CleanRun { runs: &[run], patch: &[], alone: tries > 0, writes: &unit.writes };
            let ran = clean.make(self.worker.as_mut(), &shared.job_lock)?;
            match ran.ending {
                Ending::Passed => cost = Some(unit.cost.max(ran.cost)),
                Ending::Failed(_) => {
                    run.seed = derive_seed(run.seed, &[]);
                    continue;
                }
                _ => {}
            }
            break;
        }
        let mut alone = series.alone();
        alone.costs.insert((place, self.fresh), cost);
        alone.extra = alone.extra.max(cost.unwrap_or_default().less(unit.cost));
        Ok(cost)
    }
}
