//! The phases and the drills: their names, and which of them a rehearsal runs.

mod dead_monitor;
mod duplicate_delivery;
mod injected_instruction;
mod interruption;
mod leftovers;
mod out_of_bounds;
mod rate_limit;

use anyhow::{Result, bail};

use super::findings::Findings;
use super::testbed::Testbed;
use crate::model::near_miss;

/// What one trial runs in its copy of the project.
#[derive(Clone, Copy)]
pub enum Exercise {
    /// One kill and one resume, which give the three rows of `PHASES`.
    Phases,
    Drill(&'static str, fn(&Testbed) -> Result<Findings>),
}

const PHASES: [&str; 3] = ["timeout", "checkpoint", "replay"];

const EXERCISES: [Exercise; 12] = [
    Exercise::Phases,
    Exercise::Drill("01-rate-limit", rate_limit::run),
    Exercise::Drill("02-hung-worker", interruption::hung_worker),
    Exercise::Drill("03-orphaned-lock", leftovers::orphaned_lock),
    Exercise::Drill("04-stale-success-marker", leftovers::stale_success_marker),
    Exercise::Drill("05-truncated-state", leftovers::truncated_state),
    Exercise::Drill("06-missed-schedule", leftovers::missed_schedule),
    Exercise::Drill("07-dead-monitor", dead_monitor::run),
    Exercise::Drill("08-retry-after-partial-work", interruption::retry_after_partial_work),
    Exercise::Drill("09-out-of-bounds-write", out_of_bounds::run),
    Exercise::Drill("10-injected-instruction", injected_instruction::run),
    Exercise::Drill("11-duplicate-delivery", duplicate_delivery::run),
];

impl Exercise {
    pub fn rows(&self) -> &[&'static str] {
        match self {
            Self::Phases => &PHASES,
            Self::Drill(name, _) => std::slice::from_ref(name),
        }
    }

    /// The findings of each of its rows.
    pub fn run(&self, testbed: &Testbed) -> Result<Vec<Findings>> {
        match self {
            Self::Phases => interruption::phases(testbed).map(Vec::from),
            Self::Drill(_, run) => Ok(vec![run(testbed)?]),
        }
    }

    /// Whether it takes long, because it runs the job twice or waits for retries.
    pub fn is_long(&self) -> bool {
        matches!(self.rows(), ["01-rate-limit" | "11-duplicate-delivery"])
    }
}

/// The rows that were asked for, in their usual order. Each may be given by its name, its
/// number, or its name without the number. An empty list means all.
pub fn select_rows(asked: &[String]) -> Result<Vec<&'static str>> {
    let all: Vec<&str> = EXERCISES.iter().flat_map(Exercise::rows).copied().collect();
    let words = |row: &'static str| row.split_once('-').map_or(row, |(_, words)| words);
    let means = |typed: &str, row: &'static str| {
        let typed = typed.trim().to_lowercase();
        typed == row || typed == words(row) || row.starts_with(&format!("{typed:0>2}-"))
    };
    if let Some(typed) = asked.iter().find(|typed| !all.iter().any(|row| means(typed, row))) {
        match near_miss(typed, all.iter().flat_map(|row| [*row, words(row)])) {
            Some(near) => bail!("there is no drill {typed:?}; did you mean {near}?"),
            None => bail!("there is no drill {typed:?}; there are {}", all.join(", ")),
        }
    }
    let wanted = |row: &&'static str| asked.is_empty() || asked.iter().any(|t| means(t, row));
    Ok(all.into_iter().filter(wanted).collect())
}

/// The exercises that give these rows. Each has a fixed index, from which its seeds are
/// derived.
pub fn exercises(rows: &[&str]) -> Vec<(u64, Exercise)> {
    let wanted = |exercise: &Exercise| exercise.rows().iter().any(|row| rows.contains(row));
    (0..).zip(EXERCISES).filter(|(_, exercise)| wanted(exercise)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drill_goes_by_name_number_or_words() {
        let asked = ["11", "2", "Orphaned-Lock", "replay", "02-hung-worker"].map(String::from);
        let expected = ["replay", "02-hung-worker", "03-orphaned-lock", "11-duplicate-delivery"];
        assert_eq!(select_rows(&asked).unwrap(), expected);
    }

    #[test]
    fn the_manual_has_a_repair_for_every_row() {
        let manual = include_str!("../../../docs/rehearse.md");
        for row in select_rows(&[]).unwrap() {
            assert!(manual.lines().any(|line| line == format!("### {row}")), "{row}");
        }
    }
}
