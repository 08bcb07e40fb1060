//! Checking that an archive is still what was written.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::chain::{Chain, Damage};
use super::writer::GIT_ATTRIBUTES;
use super::{Archive, EVENTS, is_archive, log};

/// The faults of the archive in `dir`, a sentence each. An error means that it could not be checked.
pub fn verify(dir: &Path) -> Result<Vec<String>> {
    if has_lost_events(dir) {
        return Ok(vec![format!("{} has lost its {EVENTS}", dir.display())]);
    }
    let mut faults = Vec::new();
    if let Some(archive) = note(Archive::open(dir), &mut faults)? {
        for chain in archive.chains() {
            check(&archive, chain, &mut faults)?;
        }
    }
    Ok(faults)
}

/// Whether `dir` is an archive whose events are missing. Its `.gitattributes` identifies it.
pub fn has_lost_events(dir: &Path) -> bool {
    let (name, rules) = GIT_ATTRIBUTES;
    !is_archive(dir) && fs::read_to_string(dir.join(name)).is_ok_and(|text| text == rules)
}

fn check(archive: &Archive, chain: &Chain, faults: &mut Vec<String>) -> Result<()> {
    let mut checked = HashSet::new();
    let scanned = archive.scan(chain, &mut |_, line| {
        for cited in log::cited(line) {
            if checked.insert(cited.path.clone()) {
                note(log::read(&chain.dir, &cited), faults)?;
            }
        }
        Ok(())
    });
    // A carried chain may lack its closing event, if a crashed run was resumed. Its binding fixes
    // its length.
    if let Some(extent) = note(scanned, faults)?
        && !extent.closed
        && chain.dir == archive.dir()
    {
        faults.push(format!(
            "{} was cut short {} event {}, or its run crashed or is still going",
            chain.dir.join(EVENTS).display(),
            if extent.torn { "in the line after" } else { "after" },
            extent.binding.events
        ));
    }
    Ok(())
}

/// Turns damage into a fault, and lets every other error through.
fn note<T>(result: Result<T>, faults: &mut Vec<String>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| {
        faults.push(error.downcast::<Damage>()?.0);
        Ok(None)
    })
}
