//! One phase or drill, over all its trials.

use schemars::JsonSchema;
use serde::Serialize;

use crate::archive::event::rehearsal::{Accounting, DrillVerdict, Requirement, Setting, Trial};
use crate::model::Tally;
use crate::stats;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct DrillRow {
    pub name: String,
    /// The row fails if one trial fails, and passes only if every trial passes.
    pub verdict: DrillVerdict,
    /// The median over the trials that got the work done.
    pub recovery_seconds: Option<f64>,
    /// From the trial `shown_trial`, as are the accounting and the notes.
    pub requirements: Vec<Requirement>,
    pub accounting: Option<Accounting>,
    pub notes: Vec<String>,
    /// The first trial with the row's verdict, counted from 1.
    pub shown_trial: Option<u32>,
    /// Trials asked for. Those that neither passed nor failed are unproven.
    pub trials: u32,
    pub passed: u64,
    pub failed: u64,
    /// `passed / (passed + failed)`.
    pub pass_rate: Option<f64>,
    /// The exact 95% interval of the pass rate.
    pub interval: Option<[f64; 2]>,
    /// On failure, the page of the manual that shows the repair.
    pub repair: Option<String>,
}

impl DrillRow {
    /// A row for each planned phase and drill. One that never ran is unproven.
    pub fn all(setting: &Setting, trials: &[Trial]) -> Vec<Self> {
        setting.planned.iter().map(|name| Self::of(name, setting.trials, trials)).collect()
    }

    fn of(name: &str, planned: u32, trials: &[Trial]) -> Self {
        let mut trials: Vec<_> = trials.iter().filter(|trial| trial.name == name).collect();
        trials.sort_by_key(|trial| trial.number);
        let missing = (trials.len() < planned as usize).then_some(DrillVerdict::Unproven);
        let verdict = DrillVerdict::of_all(trials.iter().map(|trial| trial.verdict).chain(missing));
        let count = |verdict| trials.iter().filter(|trial| trial.verdict == verdict).count() as u64;
        let (passed, failed) = (count(DrillVerdict::Pass), count(DrillVerdict::Fail));
        let shown = trials.iter().find(|trial| trial.verdict == verdict);
        let mut notes = shown.map(|trial| trial.notes.clone()).unwrap_or_default();
        if missing.is_some() {
            notes.push(format!("the rehearsal ended after {} of {planned} trials", trials.len()));
        }
        Self {
            name: name.to_owned(),
            verdict,
            recovery_seconds: median(trials.iter().filter_map(|trial| trial.recovery_seconds)),
            requirements: shown.map(|trial| trial.requirements.clone()).unwrap_or_default(),
            accounting: shown.and_then(|trial| trial.accounting.clone()),
            notes,
            shown_trial: shown.map(|trial| trial.number),
            trials: planned,
            passed,
            failed,
            pass_rate: (passed + failed > 0).then(|| passed as f64 / (passed + failed) as f64),
            interval: stats::interval(passed, passed + failed),
            repair: (verdict == DrillVerdict::Fail).then(|| format!("docs/rehearse.md#{name}")),
        }
    }

    pub fn tally(&self) -> Tally {
        Tally { failed: self.failed, ran: self.passed + self.failed }
    }

    /// Drills are numbered, and phases are not.
    pub fn is_drill(&self) -> bool {
        self.name.starts_with(|c: char| c.is_ascii_digit())
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some(values[(values.len() - 1) / 2].midpoint(upper))
}

#[cfg(test)]
mod tests {
    use super::*;
    use DrillVerdict::{Fail, Pass, Unproven};

    /// The trials arrive in reverse, and trial n takes n seconds.
    fn row(planned: u32, verdicts: &[DrillVerdict]) -> DrillRow {
        let trial = |(number, verdict): (u32, &DrillVerdict)| Trial {
            number,
            recovery_seconds: Some(f64::from(number)),
            ..Trial::once("replay", *verdict, Vec::new())
        };
        let mut trials: Vec<_> = (1..).zip(verdicts).map(trial).collect();
        trials.reverse();
        DrillRow::of("replay", planned, &trials)
    }

    #[test]
    fn one_failed_trial_fails_the_row_and_an_unproven_one_is_outside_the_rate() {
        let row = row(4, &[Pass, Fail, Unproven, Fail]);
        assert_eq!((row.verdict, row.shown_trial), (Fail, Some(2)));
        assert_eq!((row.pass_rate, row.recovery_seconds), (Some(1.0 / 3.0), Some(2.5)));
    }

    #[test]
    fn a_row_that_lacks_trials_does_not_pass() {
        assert_eq!(row(2, &[Pass, Pass]).verdict, Pass);
        assert_eq!(row(3, &[Pass, Pass]).verdict, Unproven);
        assert_eq!(row(1, &[]).pass_rate, None);
    }
}
