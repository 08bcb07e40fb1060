//! The tests that bear on a run's mutants, and for each mutant the order in which to try them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::limits::Cost;
use crate::model::TestId;

/// What one process runs: a test, or all the tests of a binary.
pub struct Unit {
    pub id: TestId,
    pub binary: usize,
    /// For all the tests of a binary: those that are left out, since they fail by themselves.
    pub together: Option<Vec<usize>>,
    /// It runs a cargo that builds the tree's own sources.
    pub runs_cargo: bool,
    /// The most that it used with no mutant.
    pub cost: Cost,
    /// It never passed while its reach was recorded.
    pub is_red: bool,
    /// It has failed for a reason other than a mutant. That may have been another job's test, so
    /// nothing runs beside it any more.
    pub solitary: AtomicBool,
    /// It writes to a tree that the jobs share.
    pub writes: AtomicBool,
}

impl Unit {
    /// Lower for a unit that is cheaper, or likelier to show something.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.is_red, self.runs_cargo, self.together.is_some(), self.cost.class())
    }
}

pub struct Roster {
    /// Best killer first.
    pub units: Vec<Unit>,
    places: HashMap<TestId, usize>,
    /// By mutant: the places of the units that reach it.
    reached_by: Vec<Vec<u32>>,
}

impl Roster {
    /// Takes each unit with the mutants that it reaches.
    pub fn new(mut units: Vec<(Unit, Vec<u32>)>) -> Self {
        // A test that reaches little is likelier to check what it reaches.
        units.sort_by_key(|(unit, reach)| (unit.rank(), reach.len()));
        let mutants = units.iter().filter_map(|(_, reach)| reach.last()).max();
        let mut reached_by = vec![Vec::new(); mutants.map_or(0, |last| *last as usize + 1)];
        for (place, (_, reach)) in units.iter_mut().enumerate() {
            for mutant in std::mem::take(reach) {
                reached_by[mutant as usize].push(place as u32);
            }
        }
        let units: Vec<_> = units.into_iter().map(|(unit, _)| unit).collect();
        let places = units.iter().enumerate().map(|(at, unit)| (unit.id.clone(), at)).collect();
        Self { units, places, reached_by }
    }

    pub fn place(&self, test: &TestId) -> Option<usize> {
        self.places.get(test).copied()
    }

    /// For each of so many binaries, how many of these mutants its tests reach.
    pub fn reached_per_binary(
        &self,
        mutants: impl Iterator<Item = usize>,
        binaries: usize,
    ) -> Vec<usize> {
        let mut counts = vec![0; binaries];
        for places in mutants.filter_map(|mutant| self.reached_by.get(mutant)) {
            let reaching = places.iter().map(|place| self.units[*place as usize].binary);
            reaching.collect::<HashSet<_>>().into_iter().for_each(|binary| counts[binary] += 1);
        }
        counts
    }

    /// Takes the tests that reach each of so many mutants. Equal lists are shared.
    pub fn take_reach(&mut self, mutants: usize) -> Vec<Arc<[TestId]>> {
        let mut lists: HashMap<Vec<u32>, Arc<[TestId]>> = HashMap::new();
        let mut reached_by = std::mem::take(&mut self.reached_by);
        reached_by.resize(mutants, Vec::new());
        let named = |places: &Vec<u32>| {
            places.iter().map(|place| self.units[*place as usize].id.clone()).collect()
        };
        reached_by.into_iter().map(|it| lists.entry(it).or_insert_with_key(named).clone()).collect()
    }
}
