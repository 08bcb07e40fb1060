//! Each test's flake rate across many archives: their rates' runs and their scores' controls.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Context, RateRow, rate};
use crate::archive::Archive;
use crate::archive::event::{Event, Kind, PassEvent};
use crate::model::{Purpose, Tally, TestId};

#[derive(Debug, Serialize, JsonSchema)]
pub struct History {
    schema: &'static str,
    /// How many archives had runs to count, and how many runs gave a result.
    pub archives: usize,
    pub runs: u64,
    /// Each test that ever failed, under each profile that ran it. The flakiest come first.
    pub tests: Vec<TestHistory>,
    /// Why each archive that was left out could not be read.
    pub unread: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TestHistory {
    #[serde(flatten)]
    pub test: TestId,
    pub profile: String,
    #[serde(flatten)]
    pub tally: Tally,
    /// Pooled over commits and stopping rules, so it has no interval.
    pub rate: f64,
    /// Oldest first.
    pub archives: Vec<ArchiveTally>,
}

/// A test's record in one archive.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ArchiveTally {
    pub archive: String,
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub commit: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
}

type Counted = (Context, Vec<RateRow>);

impl History {
    pub fn read(dirs: &[PathBuf]) -> Self {
        let (mut seen, mut counted, mut unread) = (HashSet::new(), Vec::new(), Vec::new());
        for dir in dirs {
            match Archive::open(dir).and_then(|archive| count(&archive, &mut seen)) {
                Ok(found) => counted.extend(found),
                Err(error) => unread.push(format!("{error:#}")),
            }
        }
        counted.sort_by_key(|(context, _)| context.start.time);
        let rows = || counted.iter().flat_map(|(_, rows)| rows);
        let failed: BTreeSet<_> = rows().flat_map(|row| &row.tests).map(|row| &row.test).collect();
        let mut tests: Vec<_> = failed.into_iter().flat_map(|test| of(test, &counted)).collect();
        tests.sort_by(|a, b| b.rate.total_cmp(&a.rate));
        let runs = rows().map(|row| row.tally().ran).sum();
        Self { schema: "truekill/history/1", archives: counted.len(), runs, tests, unread }
    }
}

/// Counts the chains that are not in `seen`: resumed and merged archives carry others' runs.
fn count(archive: &Archive, seen: &mut HashSet<String>) -> Result<Option<Counted>> {
    let start = archive.start();
    let mutated = start.settings.rate.as_ref().is_some_and(|plan| plan.mutant.is_some());
    if mutated || !matches!(start.kind, Kind::Score | Kind::Rate) {
        return Ok(None);
    }
    let mut fold = rate::Fold::default();
    let (mut chains, mut fresh, mut runs) = (archive.chains(), false, 0);
    archive.for_each(&mut |event| {
        match event {
            Event::Start(_) => fresh = chains.next().is_some_and(|one| !seen.contains(&one.id)),
            Event::Pass(mut pass) if fresh && is_plain_run(&pass) => {
                runs += 1;
                (pass.id, pass.purpose) = (runs, Purpose::Rate);
                fold.take(Event::Pass(pass));
            }
            Event::Roster(_) => fold.take(event),
            _ => {}
        }
        Ok(())
    })?;
    seen.extend(archive.chains().map(|chain| chain.id.clone()));
    let mut summary = fold.finish(Context::new(archive.dir(), start));
    summary.rows.retain(|row| row.revision.is_none() && row.rate.is_some());
    Ok((!summary.rows.is_empty()).then_some((summary.context, summary.rows)))
}

/// Narrowed controls are left out: they were run because a test had just failed.
fn is_plain_run(pass: &PassEvent) -> bool {
    match pass.purpose {
        Purpose::Rate => true,
        Purpose::Canary | Purpose::Diagnose => false,
        _ => pass.mutant.is_none() && pass.only.is_none(),
    }
}

fn of(test: &TestId, counted: &[Counted]) -> Vec<TestHistory> {
    let mut profiles = BTreeMap::<&str, Vec<ArchiveTally>>::new();
    for (context, rows) in counted {
        let start = &context.start;
        let narrowed = start.settings.rate.as_ref().is_some_and(|plan| !plan.tests.is_empty());
        for row in rows {
            // A run that was narrowed to some tests says nothing about the others.
            let named = row.ran.contains_key(test) || row.tests.iter().any(|t| t.test == *test);
            let tally = row.tally_of(test);
            if tally.ran > 0 && (named || !narrowed) {
                profiles.entry(&row.profile).or_default().push(ArchiveTally {
                    archive: context.archive.clone(),
                    time: start.time,
                    commit: start.tree.as_ref().map(|tree| tree.commit.clone()),
                    tally,
                });
            }
        }
    }
    let pooled = |(profile, archives): (&str, Vec<ArchiveTally>)| {
        let tally = Tally {
            failed: archives.iter().map(|seen| seen.tally.failed).sum(),
            ran: archives.iter().map(|seen| seen.tally.ran).sum(),
        };
        let rate = tally.failed as f64 / tally.ran as f64;
        TestHistory { test: test.clone(), profile: profile.to_owned(), tally, rate, archives }
    };
    profiles.into_iter().map(pooled).collect()
}
