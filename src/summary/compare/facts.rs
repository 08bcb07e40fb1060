//! The conditions under which two runs were made, and which of their profiles are compared.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Serialize;

use crate::archive::event::ProfileRecord;
use crate::model::counted;
use crate::summary::Context;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Fact {
    pub what: &'static str,
    pub before: String,
    pub after: String,
    /// Whether the two sides differ in a way that alone can change a result.
    pub incomparable: bool,
}

impl Fact {
    /// Something that a comparison is meant to vary.
    pub fn varied(what: &'static str, [before, after]: [String; 2]) -> Self {
        Self { what, before, after, incomparable: false }
    }

    /// Something that must be the same on both sides.
    pub fn held(what: &'static str, [before, after]: [String; 2]) -> Self {
        Self { what, incomparable: before != after, before, after }
    }

    pub fn commit(sides: [&Context; 2]) -> Self {
        let commit = |context: &Context| match &context.start.tree {
            None => "unknown".to_owned(),
            Some(tree) => {
                let commit: String = tree.commit.chars().take(12).collect();
                match tree.dirty.len() {
                    0 => commit,
                    files => format!("{commit} with {}", counted(files, "changed file")),
                }
            }
        };
        Self::varied("commit", sides.map(commit))
    }

    pub fn command(sides: [&Context; 2]) -> Self {
        let command = |context: &Context| match context.start.imported {
            true => "unknown: imported".to_owned(),
            false => context.start.settings.command.clone(),
        };
        Self::held("command", sides.map(command))
    }

    /// Host names are left out: a CI job gets a new one every time.
    pub fn machine(sides: [&Context; 2]) -> Self {
        let hardware = |context: &Context| match context.start.imported {
            true => "unknown: imported".to_owned(),
            false => context.hardware(),
        };
        Self::held("machine", sides.map(hardware))
    }
}

/// Which profile of one run is compared with which of the other.
pub(super) struct Pairing<'a> {
    sides: [&'a Context; 2],
    /// Indices into each side's list of profiles.
    pub pairs: Vec<[usize; 2]>,
}

impl<'a> Pairing<'a> {
    /// Pairs the profiles that have the same name. If none do and one side has a single profile,
    /// pairs that with each profile of the other side.
    pub fn new(sides: [&'a Context; 2]) -> Result<Self> {
        let [before, after] = sides.map(|context| &context.start.settings.profiles);
        let all = || (0..before.len()).flat_map(|b| (0..after.len()).map(move |a| [b, a]));
        let mut pairs: Vec<_> = all().filter(|[b, a]| before[*b].name == after[*a].name).collect();
        if pairs.is_empty() && before.len().min(after.len()) == 1 {
            pairs = all().collect();
        }
        let names = |all: &[ProfileRecord]| listed(all.iter().map(|profile| profile.name.clone()));
        ensure!(
            !pairs.is_empty(),
            "the two have no profile in common: one has {}, the other {}.\n  Run one of them again \
             with a --profile that the other has.",
            names(before),
            names(after)
        );
        Ok(Self { sides, pairs })
    }

    fn profile(&self, side: usize, pair: [usize; 2]) -> &ProfileRecord {
        &self.sides[side].start.settings.profiles[pair[side]]
    }

    /// A label that tells this pair from the others. `None` if it is the only pair.
    pub fn label(&self, pair: [usize; 2]) -> Option<String> {
        let [before, after] = [0, 1].map(|side| &self.profile(side, pair).name);
        let label = if before == after { before.clone() } else { format!("{before} → {after}") };
        (self.pairs.len() > 1).then_some(label)
    }

    /// `population` gives the number of tests of a side's profile.
    pub fn facts(&self, population: impl Fn(usize, usize) -> Option<u64>) -> Vec<Fact> {
        let each = |say: &dyn Fn(usize, [usize; 2]) -> String| {
            [0, 1].map(|side| listed(self.pairs.iter().map(|pair| say(side, *pair))))
        };
        let tests = |side: usize, pair: [usize; 2]| {
            population(side, pair[side]).map_or("unknown".into(), |tests| counted(tests, "test"))
        };
        let mut facts = vec![
            Fact::commit(self.sides),
            Fact::command(self.sides),
            Fact::held("profile", each(&|side, pair| settings(self.profile(side, pair)))),
            Fact::held("load", each(&|side, pair| self.load(side, pair))),
            Fact::machine(self.sides),
            Fact::held("population", each(&tests)),
        ];
        let unpaired = [0, 1].map(|side| {
            let profiles = self.sides[side].start.settings.profiles.iter().enumerate();
            let left = profiles.filter(|(at, _)| self.pairs.iter().all(|pair| pair[side] != *at));
            listed(left.map(|(_, profile)| profile.name.clone()))
        });
        if unpaired.iter().any(|names| !names.is_empty()) {
            facts.push(Fact::varied("profiles left out", unpaired));
        }
        facts
    }

    fn load(&self, side: usize, pair: [usize; 2]) -> String {
        let (profile, jobs) = (self.profile(side, pair), self.sides[side].start.settings.jobs);
        let mut parts = vec![counted(profile.load, "busy loop")];
        parts.extend(profile.cpus.map(|cpus| format!("on {}", counted(cpus, "core"))));
        parts.extend((jobs > 1).then(|| format!("with {jobs} jobs")));
        parts.join(" ")
    }
}

fn settings(profile: &ProfileRecord) -> String {
    let env = profile.env.iter().map(|(name, value)| format!("{name}={value}"));
    let conditions = (!profile.conditions.is_empty()).then(|| profile.conditions.to_string());
    match env.chain(profile.args.iter().cloned()).chain(conditions).collect::<Vec<_>>().join(" ") {
        set if set.is_empty() => profile.name.clone(),
        set => format!("{} ({set})", profile.name),
    }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<_> = items.collect();
    if items.iter().all(|item| *item == items[0]) {
        items.truncate(1);
    }
    items.join(", ")
}
