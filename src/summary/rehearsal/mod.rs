//! A rehearsal's trials, folded into one row for each phase and drill.

mod row;

use super::{Conclusion, Context};
use crate::archive::event::Event;
use crate::archive::event::rehearsal::{DrillVerdict, RehearsalEvent, Setting, Trial};
use crate::model::counted;

pub use row::DrillRow;

#[derive(Debug)]
pub struct Rehearsal {
    pub context: Context,
    pub setting: Setting,
    pub rows: Vec<DrillRow>,
}

impl Rehearsal {
    pub fn verdict(&self) -> DrillVerdict {
        let unfinished = (!self.context.complete()).then_some(DrillVerdict::Unproven);
        DrillVerdict::of_all(self.rows.iter().map(|row| row.verdict).chain(unfinished))
    }
}

pub(super) fn conclusion(rows: &[DrillRow]) -> Conclusion {
    match DrillVerdict::of_all(rows.iter().map(|row| row.verdict)) {
        DrillVerdict::Pass => Conclusion::AsExpected,
        DrillVerdict::Fail => Conclusion::Finding,
        DrillVerdict::Unproven => Conclusion::NoVerdict,
    }
}

/// The totals in words, such as `3 of 3 phases passed; 3 of 11 drills passed, 8 failed`.
pub fn totals(rows: &[DrillRow]) -> String {
    let group = |noun: &str, drills: bool| {
        let rows: Vec<_> = rows.iter().filter(|row| row.is_drill() == drills).collect();
        let count = |verdict| rows.iter().filter(|row| row.verdict == verdict).count();
        let mut text =
            format!("{} of {} passed", count(DrillVerdict::Pass), counted(rows.len(), noun));
        for (verdict, word) in
            [(DrillVerdict::Fail, "failed"), (DrillVerdict::Unproven, "unproven")]
        {
            if count(verdict) > 0 {
                text += &format!(", {} {word}", count(verdict));
            }
        }
        (!rows.is_empty()).then_some(text)
    };
    [group("phase", false), group("drill", true)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("; ")
}

#[derive(Default)]
pub(super) struct Fold {
    setting: Setting,
    trials: Vec<Trial>,
}

impl Fold {
    pub fn take(&mut self, event: Event) {
        match event {
            Event::Rehearsal(RehearsalEvent::Setting(setting)) => self.setting = *setting,
            Event::Rehearsal(RehearsalEvent::Trial(trial)) => self.trials.push(*trial),
            _ => {}
        }
    }

    pub fn finish(self, context: Context) -> Rehearsal {
        Rehearsal {
            context,
            rows: DrillRow::all(&self.setting, &self.trials),
            setting: self.setting,
        }
    }
}
