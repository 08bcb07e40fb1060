//! What earlier archives offer a new run: a run to resume, and the tests that killed before.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Setup;
use super::tree::comparable;
use crate::archive::event::{Event, Kind, Start};
use crate::archive::{self, Archive, Destination};
use crate::model::{Refusal, TestId};

/// How many of the latest scores are read for their killers.
const LOOKED_BACK: usize = 5;

#[derive(Clone, Debug)]
pub enum Resume {
    Latest,
    From(PathBuf),
}

/// The tests that last killed each mutant, by its name.
pub type Killers = HashMap<String, Vec<TestId>>;

/// The archives of this kind that truekill measured here, newest first.
pub fn recent(setup: &Setup, kind: Kind) -> impl Iterator<Item = Archive> {
    let mut dirs = vec![setup.repo.runs_dir()];
    match &setup.destination {
        Destination::Under(dir) if *dir != dirs[0] => dirs.insert(0, dir.clone()),
        _ => {}
    }
    (dirs.into_iter())
        .flat_map(|dir| archive::list(&dir).unwrap_or_default())
        .filter_map(|dir| Archive::open(&dir).ok())
        .filter(move |archive| archive.start().kind == kind && !archive.start().imported)
}

/// Hints only order the work, so a damaged archive is passed over.
pub fn last_killers(setup: &Setup) -> Killers {
    let mut killers = Killers::new();
    for archive in recent(setup, Kind::Score).take(LOOKED_BACK) {
        for (mutant, tests) in killers_in(&archive).unwrap_or_default() {
            killers.entry(mutant).or_insert(tests);
        }
    }
    killers
}

/// A mutant that survived there has an entry with no test, which outdates an older kill.
pub fn killers_in(archive: &Archive) -> Result<Killers> {
    let mut killers = Killers::new();
    archive.for_each(&mut |event| {
        if let Event::Verdict(event) = event {
            let judgement = event.judgement;
            let settled = judgement.verdict.is_detected() || judgement.verdict.is_survivor();
            if settled && judgement.confirmed {
                let tests = judgement.killers.into_iter().map(|killer| killer.test);
                killers.insert(event.mutant, tests.filter(|test| !test.is_suite()).collect());
            }
        }
        Ok(())
    })?;
    Ok(killers)
}

/// The archive that `--resume` continues. `start` takes over its seed.
pub fn resumed(setup: &Setup, start: &mut Start) -> Result<Option<Archive>> {
    let kind = start.kind;
    let earlier = match &setup.resume {
        None => return Ok(None),
        Some(Resume::From(dir)) => Archive::open(dir)?,
        Some(Resume::Latest) => {
            let mut recent = recent(setup, kind).peekable();
            let Some(latest) = recent.peek().cloned() else {
                bail!(
                    "there is no earlier {kind} to resume. If its archive is elsewhere, \
                     say --resume=ARCHIVE"
                );
            };
            recent.find(|archive| difference(archive.start(), start).is_none()).unwrap_or(latest)
        }
    };
    if let Some(difference) = difference(earlier.start(), start) {
        bail!(Refusal(format!(
            "{} cannot be resumed: {difference}.\n  Undo that, or start over without --resume.",
            earlier.dir().display()
        )));
    }
    start.settings.seed = setup.seed.unwrap_or(earlier.start().settings.seed);
    Ok(Some(earlier))
}

fn difference(then: &Start, now: &Start) -> Option<String> {
    if then.kind != now.kind {
        return Some(format!("it is a {}, not a {}", then.kind, now.kind));
    }
    if then.shard != now.shard {
        return Some("it is another shard".into());
    }
    if then.fingerprint == now.fingerprint {
        return None;
    }
    let [old, new] = [then, now].map(|start| start.tree.clone().unwrap_or_default());
    let only_in = |a: &[String], b: &[String]| a.iter().find(|file| !b.contains(file)).cloned();
    let file = only_in(&new.dirty, &old.dirty).or_else(|| only_in(&old.dirty, &new.dirty));
    Some(if old.tree != new.tree {
        "the tree has changed, by a commit or a checkout".into()
    } else if let Some(file) = file {
        format!("the tree has changed, in {file}")
    } else if then.settings.jobs != now.settings.jobs
        || comparable(&then.settings) != comparable(&now.settings)
    {
        format!("the settings have changed since `{}`", shell_words::join(&then.argv))
    } else {
        "an uncommitted file, the mutants, the toolchain or the settings have changed".into()
    })
}
