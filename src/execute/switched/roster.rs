//! The tests that bear on a run's mutants, and for each mutant the order in which to try them.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::outcomes::Samples;
use super::{Cost, Fate, TestGroup, Tests};
use crate::model::TestId;
use crate::mutant::generated::Plan;

/// What one process runs: a test, or all the tests of a group.
pub struct Unit {
    pub id: TestId,
    pub group: usize,
    pub members: Members,
    /// The test's file and line, from `Worker::locate`.
    pub location: Option<(PathBuf, Option<u32>)>,
    /// How many mutants it reaches.
    pub reaches: usize,
    /// What conditions gave while the unit's reach was recorded. The explainer takes these later.
    pub samples: Samples,
    /// It runs the project's build tool on the tree's own sources.
    pub builds_sources: bool,
    /// The most that a run of the unit used with no mutant.
    pub cost: Cost,
    /// It leaves files behind with no mutant.
    pub leaves_files: bool,
    /// It never passed while its reach was recorded.
    pub is_red: bool,
    /// It has failed for a reason other than a mutant. That may have been another job's test, so
    /// nothing runs beside it any more.
    pub runs_alone: AtomicBool,
    /// It writes to a tree that the jobs share.
    pub writes: AtomicBool,
}

/// A unit's tests, by their indices in the group.
#[derive(Clone)]
pub enum Members {
    One(usize),
    /// Tests that fail by themselves are left out.
    AllBut(Vec<usize>),
}

/// One group's part in a run of all the groups, as the test command makes it.
pub struct Step {
    pub group: usize,
    pub members: Members,
    pub cost: Cost,
}

impl Members {
    pub fn single(&self) -> Option<usize> {
        if let Self::One(test) = self { Some(*test) } else { None }
    }

    pub fn tests(&self) -> Tests<'_> {
        match self {
            Self::One(test) => Tests::One(*test),
            Self::AllBut(left_out) => Tests::AllBut(left_out),
        }
    }
}

impl Unit {
    pub fn is_together(&self) -> bool {
        matches!(self.members, Members::AllBut(_))
    }

    /// Lower for a unit that is cheaper, or likelier to show something.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.is_red, self.builds_sources, self.is_together(), self.cost.class())
    }
}

pub struct Roster {
    /// Best killer first.
    pub units: Vec<Unit>,
    /// Every group in turn, since a test may pass with a mutant and leave a file that fails
    /// another. Empty unless there are several groups.
    pub steps: Vec<Step>,
    places: HashMap<TestId, usize>,
    /// By mutant: the places of the units that reach it.
    reached_by: Vec<Vec<u32>>,
}

impl Roster {
    /// Takes each unit with the mutants that it reaches.
    pub fn new(mut units: Vec<(Unit, Vec<u32>)>, steps: Vec<Step>) -> Self {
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
        Self { units, steps, places, reached_by }
    }

    pub fn place(&self, test: &TestId) -> Option<usize> {
        self.places.get(test).copied()
    }

    /// Moves out the tests to try on each mutant, in order. Equal lists are shared.
    pub fn take_reach(
        &mut self,
        plan: &Plan,
        fates: &[Fate],
        groups: &[TestGroup],
    ) -> Vec<Arc<[TestId]>> {
        let mut reached_by = std::mem::take(&mut self.reached_by);
        reached_by.resize(fates.len(), Vec::new());
        let ids: Vec<_> = (0..fates.len()).collect();
        let has_no_switch =
            |id: &&usize| matches!(fates[**id], Fate::OwnBuild(_) | Fate::Unchanged);
        for file in ids.chunk_by(|one, next| plan.mutants[*one].file == plan.mutants[*next].file) {
            let unswitched: Vec<_> = file.iter().filter(has_no_switch).collect();
            if !unswitched.is_empty() {
                let all = self.group_by_group(file.iter().map(|id| &reached_by[*id]), groups);
                unswitched.into_iter().for_each(|id| reached_by[*id].clone_from(&all));
            }
        }
        let mut lists: HashMap<Vec<u32>, Arc<[TestId]>> = HashMap::new();
        let named = |places: &Vec<u32>| {
            let units = places.iter().map(|place| self.units[*place as usize].id.clone());
            units
                .chain((!places.is_empty() && !self.steps.is_empty()).then(TestId::all_groups))
                .collect()
        };
        reached_by.into_iter().map(|it| lists.entry(it).or_insert_with_key(named).clone()).collect()
    }

    /// Any test may kill a mutant that has no switch, and each further group costs a build. So the
    /// groups that reach most of its `neighbours` in the same file come first.
    fn group_by_group<'a>(
        &self,
        neighbours: impl Iterator<Item = &'a Vec<u32>>,
        groups: &[TestGroup],
    ) -> Vec<u32> {
        let mut reached = vec![0; groups.len()];
        for places in neighbours {
            let reaching = places.iter().map(|place| self.units[*place as usize].group);
            reaching.collect::<HashSet<_>>().into_iter().for_each(|group| reached[group] += 1);
        }
        let mut places = Vec::from_iter(0..self.units.len() as u32);
        places.sort_by_key(|place| {
            let Unit { is_red, builds_sources, group, .. } = self.units[*place as usize];
            (is_red, builds_sources, groups[group].is_slow_to_build, -reached[group], group)
        });
        places
    }
}
