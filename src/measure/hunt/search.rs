//! Chooses the next passes' conditions, favouring kinds that are cheap or have found failures.

use std::collections::BTreeMap;

use anyhow::Result;

use super::suspects::Suspects;
use super::trial::Lab;
use crate::archive::event::hunt::{Searched, Setting};
use crate::execute::provoke::{can_give, choices};
use crate::model::{Condition, ConditionSet, FlakeCause, Order, VARIED};
use crate::process;
use crate::runner::Abilities;

/// A container that has used up its share of CPU is stopped for the rest of a 100 ms period.
const LONG_PAUSE: &str = "100ms";
/// Many more short pauses fit in a pass, so one is likelier to hit a race.
const SHORT_PAUSE: &str = "8ms";
const ENVIRONMENT: [Condition; 3] = [Condition::Timezone, Condition::Locale, Condition::Date];
/// How much less a pass is worth once it can differ from earlier ones only by its seed.
const STALE: f64 = 8.0;

/// One kind of condition, whose passes take these sets in turn.
struct Arm {
    cause: FlakeCause,
    sets: Vec<ConditionSet>,
    /// What a pass costs, where one under no condition costs 1.
    cost: f64,
    /// Every pass may find something new, not only the first pass of each set.
    is_endless: bool,
    passes: usize,
    spent: f64,
    finds: u32,
}

pub struct Search {
    plain: Setting,
    arms: Vec<Arm>,
    /// The shard's index, which makes each shard begin at a different set.
    shard: usize,
    coverage: Searched,
}

/// The conditions of timing that can be given, the likeliest to pay first.
pub fn timings(able: Abilities) -> Vec<ConditionSet> {
    use Condition::{Cpus, Load, Pause};
    let one = |condition, value| ConditionSet::NONE.with(condition, value);
    let one_core = (process::cores() > 1).then(|| one(Cpus, "1"));
    let all = [one(Pause, LONG_PAUSE), one(Pause, SHORT_PAUSE)].into_iter().chain(one_core);
    let all = all.chain([one(Cpus, "1").with(Load, 2)]);
    all.filter(|set| set.iter().all(|(it, value)| can_give(it, value, able))).collect()
}

impl Search {
    pub fn new(able: Abilities, plain: Setting, own: ConditionSet, shard: usize) -> Self {
        let given = |condition, value: &dyn ToString| {
            let value = value.to_string();
            let set = ConditionSet::NONE.with(condition, &value);
            Vec::from_iter(can_give(condition, &value, able).then_some(set))
        };
        let mut cores = timings(able);
        cores.retain(|set| !set.has(Condition::Pause));
        let own = Vec::from_iter((!own.is_empty()).then_some(own));
        let own_cause = own.iter().flat_map(ConditionSet::iter).next().map(|it| it.0.cause());
        let arms = [
            (FlakeCause::Order, given(Condition::Order, &Order::Reversed), 1.0, false),
            (FlakeCause::Repeat, given(Condition::Repeat, &2), 2.0, false),
            (FlakeCause::Timing, given(Condition::Pause, &LONG_PAUSE), 1.0, true),
            (FlakeCause::Order, given(Condition::Order, &Order::Shuffled), 1.5, true),
            (FlakeCause::Environment, environments(able), 1.5, false),
            (FlakeCause::Timing, given(Condition::Pause, &SHORT_PAUSE), 3.0, true),
            (FlakeCause::Timing, cores, 4.0, true),
            (own_cause.unwrap_or(FlakeCause::Unknown), own, 1.0, true),
            (FlakeCause::Random, vec![ConditionSet::NONE], 4.0, true),
        ];
        let arm = |(cause, sets, cost, is_endless)| Arm {
            cause,
            sets,
            cost,
            is_endless,
            passes: 0,
            spent: 0.0,
            finds: 0,
        };
        let arms = Vec::from_iter(arms.into_iter().map(arm).filter(|arm| !arm.sets.is_empty()));
        let tried = BTreeMap::from_iter(arms.iter().map(|arm| (arm.cause, 0)));
        Self { plain, arms, shard, coverage: Searched { tried, not_tried: not_tried(able) } }
    }

    pub fn passes(&self) -> u64 {
        self.arms.iter().map(|arm| arm.passes as u64).sum()
    }

    pub fn has_tried_everything(&self) -> bool {
        self.coverage.tried.values().all(|passes| *passes > 0)
    }

    /// Makes a pass in each job, but no more than `most`. Returns whether it made any.
    pub fn step(&mut self, lab: &mut dyn Lab, suspects: &mut Suspects, most: u64) -> Result<bool> {
        suspects.note_failures(lab);
        let chosen = (0..most.min(lab.jobs() as u64)).map(|_| self.next(suspects.minds_clock));
        let (arms, settings): (Vec<usize>, Vec<Setting>) = chosen.unzip();
        for (arm, trial) in arms.iter().zip(lab.run(&settings)?) {
            let arm = &mut self.arms[*arm];
            arm.finds += u32::from(trial.failed.keys().any(|test| !suspects.knows(test)));
            // Every pass has a seed of its own, so each is a search of the random generators too.
            for (cause, passes) in &mut self.coverage.tried {
                let is_tried = [arm.cause, FlakeCause::Random].contains(cause);
                *passes += u64::from(is_tried && trial.has_result);
            }
        }
        suspects.note_failures(lab);
        Ok(!arms.is_empty())
    }

    fn next(&mut self, spares_clock: bool) -> (usize, Setting) {
        let price =
            |index: &usize| self.arms[*index].spent / f64::from(1 + self.arms[*index].finds);
        let index = (0..self.arms.len()).min_by(|a, b| price(a).total_cmp(&price(b))).unwrap_or(0);
        let arm = &mut self.arms[index];
        let set = &arm.sets[(arm.passes + self.shard) % arm.sets.len()];
        let set = set.only(|condition| !spares_clock || condition != Condition::Date);
        arm.passes += 1;
        let is_stale = !arm.is_endless && arm.passes >= arm.sets.len();
        arm.spent += arm.cost * if is_stale { STALE } else { 1.0 };
        (index, self.plain.under(set))
    }

    pub fn coverage(mut self, suspects: &Suspects) -> Searched {
        let why = "the date (some tests fail under any clock but the machine's)";
        self.coverage.not_tried.extend(suspects.minds_clock.then(|| why.to_owned()));
        self.coverage
    }
}

/// Each set has a time zone, a locale and a date, so that few passes try them all.
fn environments(able: Abilities) -> Vec<ConditionSet> {
    let given = ENVIRONMENT.into_iter().filter(|condition| can_give(*condition, VARIED, able));
    let values = Vec::from_iter(given.map(|condition| (condition, choices(condition, able))));
    let nth = |n| values.iter().filter_map(|(it, values)| Some((*it, values.get(n)?))).collect();
    (0..values.iter().map(|(_, values)| values.len()).max().unwrap_or(0)).map(nth).collect()
}

fn not_tried(able: Abilities) -> Vec<String> {
    let all = [
        ("pauses (this system refuses ptrace)", process::can_pause()),
        ("shuffled order", able.shuffle),
        ("reversed order", able.reverse),
        ("repeat", able.repeat),
        ("time zones (none is installed)", can_give(Condition::Timezone, VARIED, able)),
        ("locales but C (none of ours is installed)", choices(Condition::Locale, able).len() > 1),
        ("the date", able.date),
        ("seeding the default random generator", able.random),
    ];
    all.into_iter().filter(|(_, can)| !can).map(|(what, _)| what.to_owned()).collect()
}
