//! Finds the archive that `--resume` continues, and refuses one that measured something else.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Setup;
use super::history::recent;
use super::tree::comparable;
use crate::archive::Archive;
use crate::archive::event::Start;
use crate::model::Refusal;

#[derive(Clone, Debug)]
pub enum Resume {
    Latest,
    From(PathBuf),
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
