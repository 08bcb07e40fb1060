//! Each test's flake rate across many archives: their rates' runs and their scores' controls.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Context, RateRow, RateSummary, argv, rate};
use crate::archive::Archive;
use crate::archive::event::{Event, Kind, PassEvent, ProfileRecord, Start};
use crate::model::{Condition, Order, Purpose, Tally, TestId};
use crate::stats;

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
    /// The test's tally since its rate last changed.
    #[serde(flatten)]
    pub tally: Tally,
    /// Pooled over commits and stopping rules, so it has no interval.
    pub rate: f64,
    /// The stretches of `archives` between the places where its rate is shown to change.
    pub periods: Vec<Period>,
    /// Oldest first.
    pub archives: Vec<ArchiveTally>,
}

/// Consecutive archives over which a test's rate is not shown to change.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Period {
    /// The time and the commit of the period's first runs.
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub commit: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
}

/// A test's record in one archive, or in one day of the runs that an archive imported.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ArchiveTally {
    pub archive: String,
    #[schemars(with = "String")]
    pub time: Timestamp,
    pub commit: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
}

/// The runs of one archive that have one date.
struct Counted {
    context: Context,
    time: Timestamp,
    rows: Vec<RateRow>,
}

impl History {
    pub fn read(dirs: &[PathBuf]) -> Self {
        let (mut seen, mut counted, mut unread) = (HashSet::new(), Vec::new(), Vec::new());
        for dir in dirs {
            match Archive::open(dir).and_then(|archive| count(&archive, &mut seen)) {
                Ok(found) => counted.extend(found),
                Err(error) => unread.push(format!("{error:#}")),
            }
        }
        counted.sort_by_key(|counted: &Counted| counted.time);
        let rows = || counted.iter().flat_map(|counted| &counted.rows);
        let failed: BTreeSet<_> = rows().flat_map(|row| &row.tests).map(|row| &row.test).collect();
        let mut tests: Vec<_> = failed.into_iter().flat_map(|test| of(test, &counted)).collect();
        tests.sort_by(|a, b| b.rate.total_cmp(&a.rate));
        let runs = rows().map(|row| row.tally().ran).sum();
        let archives = BTreeSet::from_iter(counted.iter().map(|it| &it.context.archive)).len();
        Self { schema: "truekill/history/1", archives, runs, tests, unread }
    }
}

/// Counts the chains and the imported runs that are not in `seen`: resumed and merged archives carry
/// others' runs, and a file may be imported twice.
fn count(archive: &Archive, seen: &mut HashSet<String>) -> Result<Vec<Counted>> {
    let start = archive.start();
    let mutated = start.settings.rate.as_ref().is_some_and(|plan| plan.mutant.is_some());
    if mutated || !matches!(start.kind, Kind::Score | Kind::Rate) {
        return Ok(Vec::new());
    }
    let mut days = BTreeMap::<_, (Timestamp, rate::Fold)>::new();
    let (mut rosters, mut time, mut is_copy) = (HashMap::new(), start.time, false);
    let (mut chains, mut fresh, mut runs) = (archive.chains(), false, 0);
    archive.for_each(&mut |event| {
        match event {
            Event::Start(_) => fresh = chains.next().is_some_and(|one| !seen.contains(&one.id)),
            Event::Imported(run) => {
                (time, is_copy) = (run.time.unwrap_or(start.time), !seen.insert(run.identity));
            }
            Event::Pass(mut pass) if fresh && !is_copy && is_plain_run(&pass) => {
                runs += 1;
                (pass.id, pass.purpose) = (runs, Purpose::Rate);
                let day = time.to_zoned_datetime(TimeZone::UTC).date();
                let (_, fold) = days.entry(day).or_insert_with(|| (time, rate::Fold::default()));
                let roster = pass.ran.as_ref().filter(|id| !fold.has_roster(id));
                let roster = roster.and_then(|id| rosters.get(id)).cloned().map(Event::Roster);
                roster.into_iter().chain([Event::Pass(pass)]).for_each(|event| fold.take(event));
            }
            Event::Roster(roster) => drop(rosters.insert(roster.id.clone(), roster)),
            _ => {}
        }
        Ok(())
    })?;
    seen.extend(archive.chains().map(|chain| chain.id.clone()));
    let counted = |(time, fold): (Timestamp, rate::Fold)| {
        let RateSummary { context, mut rows, .. } = fold.finish(Context::new(archive.dir(), start));
        rows.retain(|row| row.revision.is_none() && row.rate.is_some());
        rows.iter_mut().for_each(|row| row.profile = label(start, &row.profile));
        (!rows.is_empty()).then_some(Counted { context, time, rows })
    };
    Ok(days.into_values().filter_map(counted).collect())
}

/// A profile's name with its conditions, so that provoked runs are never pooled with natural ones.
fn label(start: &Start, name: &str) -> String {
    let profile = start.settings.profiles.iter().find(|profile| profile.name == name);
    let mut conditions = profile.map(ProfileRecord::all_conditions).unwrap_or_default();
    if start.settings.rate.as_ref().is_some_and(|plan| plan.shuffle) {
        conditions = conditions.with(Condition::Order, Order::Shuffled);
    }
    if let Some(seed) = argv::values(start, "--replay").first() {
        conditions = conditions.with(Condition::Seed, seed);
    }
    if conditions.is_empty() { name.to_owned() } else { format!("{name} ({conditions})") }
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
    for Counted { context, time, rows } in counted {
        let start = &context.start;
        let narrowed = start.settings.rate.as_ref().is_some_and(|plan| !plan.tests.is_empty());
        for row in rows {
            // A run that was narrowed to some tests says nothing about the others.
            let named = row.ran.contains_key(test) || row.tests.iter().any(|t| t.test == *test);
            let tally = row.tally_of(test);
            if tally.ran > 0 && (named || !narrowed) {
                profiles.entry(&row.profile).or_default().push(ArchiveTally {
                    archive: context.archive.clone(),
                    time: *time,
                    commit: start.tree.as_ref().map(|tree| tree.commit.clone()),
                    tally,
                });
            }
        }
    }
    let pooled = |(profile, archives): (&str, Vec<ArchiveTally>)| {
        let tallies = Vec::from_iter(archives.iter().map(|seen| seen.tally));
        let period = |(first, tally): (usize, Tally)| Period {
            time: archives[first].time,
            commit: archives[first].commit.clone(),
            tally,
        };
        let periods = Vec::from_iter(stats::periods(&tallies).into_iter().map(period));
        let tally = periods.last().map(|period| period.tally).unwrap_or_default();
        let rate = tally.failed as f64 / tally.ran as f64;
        TestHistory {
            test: test.clone(),
            profile: profile.to_owned(),
            tally,
            rate,
            periods,
            archives,
        }
    };
    profiles.into_iter().map(pooled).collect()
}
