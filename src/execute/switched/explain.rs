//! Why a mutant survived. Recording reach has tallied each condition with no mutant, and a mutant's
//! own passes tally the one that it changes. So most explanations need no run of their own.

use std::collections::HashMap;
use std::iter::repeat_n;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::executor::Shared;
use super::outcomes::{Comparison, Sample, Samples, by_condition};
use super::roster::Unit;
use super::{Ending, Fate, Ran, Switched};
use crate::execute::Explainer;
use crate::model::{Explanation, Needs, Observed, ReachingTest, Truths, Verdict};
use crate::mutant::generated::{ChangedCondition, excerpt};

/// The most tests that an explanation names.
const NAMED_AT_MOST: usize = 20;
/// How often a difference must repeat without the mutant and with it, where a randomised test could
/// have caused it. A test that tosses one coin would get that far once in 2,000 times.
const REPEATS: (u32, u32) = (8, 4);
/// A test that evaluates a condition less often than this may well repeat itself by chance.
const FEW: u64 = 8;
/// Repeats may take one part in `SHARE` of the CPU time that the passes have taken, plus an
/// allowance: a small one to settle a difference, and a smaller one to make sure there is none.
const SHARE: u32 = 20;
const FOR_A_DIFFERENCE: Duration = Duration::from_secs(1);
const FOR_NONE: Duration = Duration::from_millis(200);

/// Runs that serve only an explanation, each with the place of its unit.
pub struct Repeats {
    pub runs: Vec<(usize, Switched)>,
    pub allowance: Duration,
}

/// What the conditions gave, as far as the run has got.
pub struct Observations {
    /// By mutant: the number of its condition.
    numbers: Vec<Option<u32>>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// The samples with no mutant, by unit.
    off: Vec<Samples>,
    /// The samples with a mutant on, by mutant and profile, then by unit. Kept until the verdict.
    on: HashMap<(usize, usize), HashMap<usize, Sample>>,
    /// The CPU time of the passes, and of the repeats.
    judging: Duration,
    repeating: Duration,
}

/// One unit's results at a mutant's condition.
struct Sighting {
    place: usize,
    off: Sample,
    on: Sample,
}

impl Observations {
    pub fn new(numbers: Vec<Option<u32>>, off: Vec<Samples>) -> Self {
        Self { numbers, seen: Seen { off, ..Seen::default() }.into() }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes a unit's run in one of a mutant's passes.
    pub fn note(&self, key: (usize, usize), place: usize, switched: Switched, ran: &Ran) {
        self.seen().judging += ran.cost.cpu;
        self.sample(key, place, switched, ran);
    }

    pub fn note_repeat(&self, key: (usize, usize), place: usize, switched: Switched, ran: &Ran) {
        self.seen().repeating += ran.cost.cpu;
        self.sample(key, place, switched, ran);
    }

    pub fn can_afford(&self, cost: Duration, allowance: Duration) -> bool {
        let seen = self.seen();
        seen.repeating + cost <= seen.judging / SHARE + allowance
    }

    fn sample(&self, key: (usize, usize), place: usize, switched: Switched, ran: &Ran) {
        let Some(number) = self.numbers[key.0] else { return };
        let mut seen = self.seen();
        match (switched, ran.ending == Ending::Passed) {
            (Switched::On(_), true) => {
                let outcomes = by_condition(&ran.reached.outcomes, &self.numbers).remove(&number);
                let outcomes = outcomes.unwrap_or_default();
                let sample = seen.on.entry(key).or_default().entry(place);
                sample.and_modify(|it| it.add(outcomes)).or_insert_with(|| Sample::new(outcomes));
            }
            (Switched::On(_), false) => {
                seen.on.entry(key).or_default().insert(place, Sample::SPOILT);
            }
            (Switched::Recording, true) => {
                seen.off[place].add(&ran.reached.outcomes, &self.numbers)
            }
            _ => {}
        }
    }

    /// `None` for a unit that has not run both with the mutant and without it.
    fn sightings(&self, key: (usize, usize), places: &[usize]) -> Vec<Option<Sighting>> {
        let seen = self.seen();
        let sighting = |&place: &usize| {
            let off = seen.off[place].of(self.numbers[key.0]?)?;
            Some(Sighting { place, off, on: *seen.on.get(&key)?.get(&place)? })
        };
        places.iter().map(sighting).collect()
    }
}

impl Sighting {
    fn differs(&self, condition: &ChangedCondition) -> bool {
        // An operand's side effect may have changed how often it runs, and no result.
        let is_comparable = !condition.changes_what_is_evaluated()
            || self.off.truths().total() == self.on.truths().total();
        is_comparable && self.off.compare(self.on) == Comparison::Different
    }

    fn must_differ(&self, condition: &ChangedCondition) -> bool {
        condition.must_differ(self.off.truths()) || condition.must_differ(self.on.truths())
    }

    /// The runs still needed, without the mutant and with it, to show a difference is no accident.
    fn lacking(&self, condition: &ChangedCondition) -> (u32, u32) {
        if self.must_differ(condition) {
            return (0, 0);
        }
        (REPEATS.0.saturating_sub(self.off.runs), REPEATS.1.saturating_sub(self.on.runs))
    }

    fn surely_differs(&self, condition: &ChangedCondition) -> bool {
        self.differs(condition) && self.lacking(condition) == (0, 0)
    }
}

impl Shared {
    /// The places of the units that reach a mutant, cheapest first: the single tests, and the
    /// groups that ran in one process. If only groups reach the mutant, they count as the tests.
    fn reaching(&self, mutant: usize) -> (Vec<usize>, Vec<usize>) {
        let places = self.reach[mutant].iter().filter_map(|test| self.roster.place(test));
        let (groups, tests): (Vec<_>, Vec<_>) =
            places.partition(|place| self.roster.units[*place].is_together());
        if tests.is_empty() { (groups, tests) } else { (tests, groups) }
    }

    /// Once every test has passed with a mutant: the runs that would show whether chance had a part
    /// in what its condition gave.
    pub fn repeats(&self, mutant: usize, profile: usize) -> Option<Repeats> {
        let (condition, (tests, _)) = (self.plan.condition(mutant)?, self.reaching(mutant));
        let all = self.observations.sightings((mutant, profile), &tests);
        let sightings: Vec<_> = all.iter().map(Option::as_ref).collect::<Option<_>>()?;
        if sightings.iter().any(|it| it.surely_differs(&condition)) {
            return None;
        }
        let times = |it: &Sighting, switched, count| repeat_n((it.place, switched), count as usize);
        if let Some(it) = sightings.iter().find(|it| it.differs(&condition)) {
            let (off, on) = it.lacking(&condition);
            let runs =
                times(it, Switched::On(mutant), on).chain(times(it, Switched::Recording, off));
            let cost = self.roster.units[it.place].cost.cpu * (off + on);
            let repeats = Repeats { runs: runs.collect(), allowance: FOR_A_DIFFERENCE };
            return self.observations.can_afford(cost, repeats.allowance).then_some(repeats);
        }
        let [results, _] = same_throughout(&condition, &all, &[])?;
        let brief = sightings.iter().filter(|it| (1..FEW).contains(&it.off.truths().total()));
        let runs = brief.flat_map(|it| {
            let (off, on) = it.lacking(&condition);
            // Runs with no mutant serve all the test's mutants. Runs with this one serve only it.
            let on = if results.total() < FEW { on } else { 0 };
            times(it, Switched::Recording, off).chain(times(it, Switched::On(mutant), on))
        });
        Some(Repeats { runs: runs.collect(), allowance: FOR_NONE })
    }

    /// Lower for a test that is likelier to be about this code: it is named after the function, is
    /// written beside it, or reaches little else.
    fn distance(&self, mutant: usize) -> impl Fn(&Unit) -> (bool, bool, usize) {
        let mutant = &self.plan.mutants[mutant];
        let letters = |name: &str| name.to_lowercase().replace('_', "");
        let function = letters(mutant.function.rsplit("::").next().unwrap_or_default());
        let file = &self.plan.files[mutant.file].path;
        move |unit| {
            let is_namesake = function.len() > 2 && letters(&unit.id.name).contains(&function);
            let is_beside = unit.location.as_ref().is_some_and(|(path, _)| path == file);
            (!is_namesake, !is_beside, unit.reaches)
        }
    }

    fn explain_survivor(&self, mutant: usize, profile: usize) -> Explanation {
        let (units, (mut tests, groups)) = (&self.roster.units, self.reaching(mutant));
        let distance = self.distance(mutant);
        tests.sort_by_cached_key(|place| distance(&units[*place]));
        let mut explanation = Explanation::default();
        if let Some(condition) = self.plan.condition(mutant) {
            let [alone, together] =
                [&tests, &groups].map(|it| self.observations.sightings((mutant, profile), it));
            let mut advise = |needs, advice, original, mutant| {
                let observed = Observed { condition: excerpt(condition.text), original, mutant };
                (explanation.needs, explanation.advice) = (Some(needs), Some(advice));
                explanation.outcomes = Some(observed);
            };
            if let Some(it) = alone.iter().flatten().find(|it| it.surely_differs(&condition)) {
                let advice = condition.differed_in(&units[it.place].id.name, it.off.truths());
                advise(Needs::Assertion, advice, it.off.truths(), it.on.truths());
                tests.sort_by_key(|place| *place != it.place);
            } else if let Some([off, on]) = same_throughout(&condition, &alone, &together) {
                advise(Needs::Input, condition.never_differed(off), off, on);
            }
        }
        // Red tests and tests that build the sources were only assumed to reach the mutant.
        tests.retain(|place| !units[*place].is_red && !units[*place].builds_sources);
        let named = tests.iter().take(NAMED_AT_MOST).map(|place| reaching_test(&units[*place]));
        let reaching_tests = (!tests.is_empty()).then_some(tests.len() as u64);
        Explanation { reached_by: named.collect(), reaching_tests, ..explanation }
    }
}

/// The results without the mutant and with it, if they were the same in every test. A group may
/// hold tests that pass only `together`, so the groups' results must agree too.
fn same_throughout(
    condition: &ChangedCondition,
    alone: &[Option<Sighting>],
    together: &[Option<Sighting>],
) -> Option<[Truths; 2]> {
    let is_same = |it: &Sighting| it.off.compare(it.on) == Comparison::Same;
    let mut sums = [Truths::default(); 2];
    for sighting in alone {
        let it = sighting.as_ref().filter(|it| is_same(it) && !it.must_differ(condition))?;
        for (sum, truths) in sums.iter_mut().zip([it.off.truths(), it.on.truths()]) {
            *sum = Truths { yes: sum.yes + truths.yes, no: sum.no + truths.no };
        }
    }
    let agrees =
        |it: &Sighting| (is_same(it) || it.off.has_counts_of(it.on)) && !it.must_differ(condition);
    (sums[0].total() > 0 && together.iter().flatten().all(agrees)).then_some(sums)
}

fn reaching_test(unit: &Unit) -> ReachingTest {
    ReachingTest {
        name: unit.id.name.clone(),
        group: unit.id.group.clone(),
        file: unit.location.as_ref().map(|(path, _)| path.display().to_string()),
        line: unit.location.as_ref().and_then(|(_, line)| *line),
    }
}

impl Explainer for Shared {
    fn explain(&self, entry: usize, profile: usize, verdict: Verdict) -> Option<Explanation> {
        let mutant = self.entries[entry];
        // Any test may kill a mutant that has no switch, and none is known to reach it.
        let is_known = verdict == Verdict::Survived && self.fates[mutant] == Fate::Switched;
        let explanation = is_known.then(|| self.explain_survivor(mutant, profile));
        self.observations.seen().on.remove(&(mutant, profile));
        explanation
    }
}
