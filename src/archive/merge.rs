//! Joining the shards of one run into one archive.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::event::{End, Ending, Event, Start};
use super::{Archive, Destination, Writer};
use crate::model::Refusal;

/// Shards may be missing: the merged archive then says so, and can be merged again.
pub fn merge(archives: &[Archive], to: &Destination) -> Result<Archive> {
    let first = archives.first().context("there is no archive to merge")?;
    for other in &archives[1..] {
        refuse_unlike(first, other)?;
    }
    let mut owners = BTreeMap::<u32, &Archive>::new();
    let mut split = None;
    for archive in archives {
        let (indexes, of) = shards(archive)?;
        let (earlier, expected) = *split.get_or_insert((archive, of));
        if of != expected {
            bail!(Refusal(format!(
                "{} is from a run in {expected} shards, and {} from one in {of}.\n  \
                 Merge the shards of one run.",
                earlier.dir().display(),
                archive.dir().display()
            )));
        }
        for index in indexes {
            if let Some(owner) = owners.insert(index, archive) {
                bail!(Refusal(format!(
                    "shard {index}/{of} is given twice, in {} and in {}.\n  \
                     Leave one out. A resumed shard holds all of the run that it resumed.",
                    owner.dir().display(),
                    archive.dir().display()
                )));
            }
        }
    }
    // In the order of the shards, so that the order of the arguments does not matter.
    let mut dirs: Vec<_> = owners.values().map(|archive| archive.dir().to_owned()).collect();
    let mut seen = BTreeSet::new();
    dirs.retain(|dir| seen.insert(dir.clone()));
    let model = owners.values().next().unwrap_or(&first).start().clone();
    let start = Start {
        merged: true,
        ..Start::now(model.kind, model.settings, model.tree, model.fingerprint)
    };
    let mut writer = Writer::create(to, &start, &dirs)?;
    for text in uneven_loads(archives) {
        writer.append(&Event::Warning { text })?;
    }
    writer.append(&Event::End(End { status: Ending::Finished, reason: None, seconds: 0.0 }))?;
    Archive::open(writer.dir())
}

/// A sentence for each profile whose load per core came to different numbers of busy loops. The
/// merged rows give only the first shard's.
fn uneven_loads(archives: &[Archive]) -> Vec<String> {
    let mut loads = BTreeMap::<&str, BTreeSet<u32>>::new();
    for chain in archives.iter().flat_map(Archive::chains) {
        for profile in &chain.start.settings.profiles {
            loads.entry(&profile.name).or_default().insert(profile.load);
        }
    }
    let sentence = |(name, loops): (&str, BTreeSet<u32>)| {
        let (fewest, most) = (loops.first()?, loops.last()?);
        (fewest < most).then(|| {
            format!("the load of profile {name} was {fewest} to {most} busy loops, by the machine")
        })
    };
    loads.into_iter().filter_map(sentence).collect()
}

/// The indexes of the shards that an archive holds, and the run's total number of shards.
fn shards(archive: &Archive) -> Result<(BTreeSet<u32>, u32)> {
    let held = || archive.chains().filter_map(|chain| chain.start.shard);
    match held().last() {
        Some(shard) if archive.start().merged => Ok((held().map(|s| s.index).collect(), shard.of)),
        Some(shard) if archive.start().shard.is_some() => Ok(([shard.index].into(), shard.of)),
        _ => bail!(Refusal(format!(
            "{} is a whole run, not a shard.\n  Merge archives that were made with --shard. \
             `compare` and `report --history` read several whole runs.",
            archive.dir().display()
        ))),
    }
}

fn refuse_unlike(first: &Archive, other: &Archive) -> Result<()> {
    let (a, b) = (first.start(), other.start());
    let trees = [a, b].map(|start| start.tree.clone().unwrap_or_default());
    // A run may be resumed under other gates, so the fingerprint leaves them out.
    let gates = |start: &Start| start.settings.score.clone().map(|p| (p.min_score, p.baseline));
    let how = if a.kind != b.kind {
        format!("one is a {} and the other a {}", a.kind, b.kind)
    } else if a.fingerprint == b.fingerprint && gates(a) == gates(b) {
        return Ok(());
    } else if a.tool != b.tool {
        format!("they were made by truekill {} and {}", a.tool, b.tool)
    } else if trees[0].tree != trees[1].tree {
        format!(
            "they measured different trees, at {:.12} and {:.12}",
            trees[0].commit, trees[1].commit
        )
    } else {
        let mut settings = Vec::new();
        let value = |start: &Start| serde_json::to_value(start.settings.on_any_machine());
        differences("", &value(a)?, &value(b)?, &mut settings);
        if settings.is_empty() {
            "they measured different trees (uncommitted changes), mutants or toolchains".to_owned()
        } else {
            format!("their settings differ ({})", settings.join("; "))
        }
    };
    bail!(Refusal(format!(
        "{} and {} are not shards of one run: {how}.\n  \
         Run every shard on the same files with the same flags, apart from --shard.",
        first.dir().display(),
        other.dir().display()
    )))
}

/// Names each setting that differs, with its two values.
fn differences(name: &str, a: &Value, b: &Value, found: &mut Vec<String>) {
    match (a, b) {
        // Each shard may draw its own seed.
        _ if a == b || name == "seed" => {}
        (Value::Object(ours), Value::Object(theirs)) => {
            for key in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
                differences(key, &a[key], &b[key], found);
            }
        }
        (Value::Array(ours), Value::Array(theirs)) if ours.len() == theirs.len() => {
            ours.iter().zip(theirs).for_each(|(a, b)| differences(name, a, b, found));
        }
        _ => found.push(format!("{name}: {:.80} and {:.80}", a.to_string(), b.to_string())),
    }
}
