//! What all kinds of archive have in common: how the run was made, and whether it is complete.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::argv::{self, flag};
use crate::archive::event::{End, Ending, Event, Machine, Start};
use crate::model::{counted, some_of};

#[derive(Clone, Debug)]
pub struct Context {
    /// The archive's directory.
    pub archive: String,
    /// The start event of the archive's own chain.
    pub start: Start,
    /// Every chain, carried ones first.
    pub chains: Vec<Chain>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Chain {
    pub start: Start,
    /// Absent when the run crashed.
    pub end: Option<End>,
}

impl Context {
    pub(super) fn new(archive: &Path, start: &Start) -> Self {
        Self {
            archive: archive.display().to_string(),
            start: start.clone(),
            chains: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub(super) fn take(&mut self, event: &Event) {
        match event {
            Event::Start(start) => self.chains.push(Chain { start: (**start).clone(), end: None }),
            Event::Warning { text } if !self.warnings.contains(text) => {
                self.warnings.push(text.clone());
            }
            Event::End(end) => {
                if let Some(chain) = self.chains.last_mut() {
                    chain.end = Some(end.clone());
                }
            }
            _ => {}
        }
    }

    pub fn complete(&self) -> bool {
        self.why_incomplete().is_none()
    }

    pub fn why_incomplete(&self) -> Option<String> {
        // A later chain of the same shard resumes an earlier one, so only the last must finish.
        let last: BTreeMap<Option<u32>, &Chain> = self
            .chains
            .iter()
            .filter(|chain| !chain.start.merged || chain.end.is_none())
            .map(|chain| (chain.start.shard.map(|shard| shard.index), chain))
            .collect();
        for (shard, chain) in &last {
            let run = shard.map_or("the run".to_owned(), |index| format!("shard {index}"));
            let Some(end) = &chain.end else {
                return Some(format!("{run} has no closing event: it crashed, or is still going"));
            };
            match (end.status, &end.reason) {
                (Ending::Finished, _) => {}
                (Ending::Interrupted, _) => return Some(format!("{run} was interrupted")),
                (Ending::BrokeOff, Some(why)) => return Some(format!("{run} broke off: {why}")),
                (Ending::BrokeOff, None) => return Some(format!("{run} broke off")),
            }
        }
        // A single shard's archive is complete on its own. A merged archive needs every shard.
        let of = self.chains.iter().find_map(|chain| chain.start.shard)?.of;
        let absent = (1..=of).filter(|index| !last.contains_key(&Some(*index)));
        let mut missing: Vec<String> = absent.take(21).map(|index| index.to_string()).collect();
        if let Some(beyond) = missing.get_mut(20) {
            *beyond = "…".into();
        }
        match missing.as_slice() {
            _ if self.start.shard.is_some() => None,
            [] => None,
            [one] => Some(format!("shard {one} of {of} is missing")),
            several => Some(format!("shards {} of {of} are missing", several.join(", "))),
        }
    }

    /// The time spent measuring, over all chains.
    pub fn seconds(&self) -> f64 {
        self.chains.iter().filter_map(|chain| chain.end.as_ref()).map(|end| end.seconds).sum()
    }

    pub fn machines(&self) -> BTreeSet<&Machine> {
        let measuring = self.chains.iter().filter(|chain| !chain.start.merged);
        measuring.map(|chain| &chain.start.machine).collect()
    }

    /// `linux x86_64, 2 cores, Some CPU`, for each kind of machine that measured.
    pub fn hardware(&self) -> String {
        let kind = |Machine { os, arch, cpu, cores, .. }: &Machine| {
            let text = format!("{os} {arch}, {}, {cpu}", counted(*cores, "core"));
            text.trim_end_matches(", ").to_owned()
        };
        let kinds: BTreeSet<String> = self.machines().into_iter().map(kind).collect();
        Vec::from_iter(kinds).join("; ")
    }

    /// What a reader must know before trusting the rows. Every format shows these.
    pub fn caveats(&self) -> Vec<String> {
        let settings = &self.start.settings;
        let mut caveats = Vec::new();
        caveats.extend(self.why_incomplete().map(|why| format!("incomplete: {why}")));
        if settings.score.as_ref().is_some_and(|plan| plan.quick) {
            caveats.push("--quick: kills are not confirmed, so a flaky test can fake one".into());
        }
        let earlier = settings.score.as_ref().and_then(|plan| plan.survivors_of.as_ref());
        caveats.extend(earlier.map(|id| format!("partial: only the survivors of {id}")));
        if self.start.imported {
            caveats.push("imported: these runs were read from saved logs".into());
        }
        let of_rate = settings.rate.as_ref().map(|plan| (&plan.tests, &plan.since));
        match of_rate.or(settings.hunt.as_ref().map(|plan| (&plan.tests, &plan.since))) {
            Some((tests, Some(since))) if tests.is_empty() => {
                caveats
                    .push(format!("no test was added or altered since {since}, so none was run"));
            }
            Some((tests, _)) if !tests.is_empty() => {
                caveats.push(format!("narrowed to {}", some_of(tests)));
            }
            _ => {}
        }
        let mutant = settings.rate.as_ref().and_then(|plan| plan.mutant.as_ref());
        caveats.extend(mutant.map(|name| format!("with mutant {name} applied")));
        caveats.extend(self.start.shard.map(|shard| format!("shard {}/{}", shard.index, shard.of)));
        caveats
    }

    /// The start event of the original run, as opposed to that of a merge or of a resumed run.
    pub fn asked(&self) -> &Start {
        let mut starts = self.chains.iter().rev().map(|chain| &chain.start);
        starts.find(|start| !start.merged && !argv::has(start, "--resume")).unwrap_or(&self.start)
    }

    /// The command line that makes the run again, ready to paste.
    pub fn command_line(&self) -> String {
        let start = self.asked();
        let mut words = Vec::new();
        let (flags, command) = argv::split(start);
        let mut given = flags.iter();
        while let Some(word) = given.next() {
            let dropped = matches!(flag(word), "--out" | "--slice")
                || (flag(word) == "--shard" && self.start.merged);
            if dropped && !word.contains('=') {
                given.next();
            } else if !dropped && word != "--json" {
                words.push(word.clone());
            }
        }
        let seeded = !start.imported;
        if seeded && !words.iter().any(|word| matches!(flag(word), "--seed" | "--replay")) {
            words.extend(["--seed".to_owned(), start.settings.seed.to_string()]);
        }
        shell_words::join(words.iter().chain(command))
    }
}
