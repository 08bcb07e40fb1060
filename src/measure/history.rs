//! The earlier archives of this repository, and the tests that killed each mutant in them.

use std::cell::OnceCell;
use std::collections::HashMap;

use anyhow::Result;

use super::Setup;
use crate::archive::event::{Event, Kind};
use crate::archive::{self, Archive, Destination};
use crate::model::{TestId, Verdict};

/// How many of the latest scores may be read for their killers.
const LOOKED_BACK: usize = 5;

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

/// The killers of each mutant. A survivor has an empty list, which overrides an older kill. A
/// mutant that was not built has `None`, which spares the search of older archives.
type Record = HashMap<String, Option<Vec<TestId>>>;

/// The tests that last killed each mutant. An archive can be large, so each is read only once a
/// mutant is asked for that no newer one has.
#[derive(Default)]
pub struct Killers {
    /// Newest first.
    recent: Vec<(Archive, OnceCell<Record>)>,
    baseline: Record,
}

impl Killers {
    pub fn of_baseline(baseline: &Archive) -> Result<Self> {
        Ok(Self { baseline: record(baseline)?, ..Self::default() })
    }

    /// Puts this repository's latest scores ahead of the baseline.
    pub fn with_recent(self, setup: &Setup) -> Self {
        let latest = recent(setup, Kind::Score).take(LOOKED_BACK);
        Self { recent: latest.map(|archive| (archive, OnceCell::new())).collect(), ..self }
    }

    /// The mutant's last killers, if known. A damaged archive is skipped, which only costs passes.
    pub fn get(&self, mutant: &str) -> Option<&Vec<TestId>> {
        let recent = (self.recent.iter())
            .map(|(archive, read)| read.get_or_init(|| record(archive).unwrap_or_default()));
        recent.chain([&self.baseline]).find_map(|record| record.get(mutant))?.as_ref()
    }
}

fn record(archive: &Archive) -> Result<Record> {
    let mut record = Record::new();
    archive.for_each(&mut |event| {
        if let Event::Verdict(event) = event {
            let (verdict, confirmed) = (event.judgement.verdict, event.judgement.confirmed);
            if confirmed && (verdict.is_detected() || verdict.is_survivor()) {
                let tests = event.judgement.killers.into_iter().map(|killer| killer.test);
                record.insert(event.mutant, Some(tests.filter(|test| !test.is_suite()).collect()));
            } else if matches!(verdict, Verdict::Unviable | Verdict::NotBuilt) {
                record.entry(event.mutant).or_default();
            }
        }
        Ok(())
    })?;
    Ok(record)
}
