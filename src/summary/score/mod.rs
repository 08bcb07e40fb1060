//! The rows of a score: one per mutant and profile, each with the passes that its verdict cites.

mod controls;
mod finding;
mod gate;
mod pass;
mod row;
mod standing;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Context;
use crate::archive::event::{AT_BASE, Event, MutantEvent, PassEvent, VerdictEvent};
use crate::model::{Judgement, PassId, Purpose, Verdict};

pub use controls::Controls;
pub use finding::{Extent, Finding};
pub use gate::Totals;
pub use pass::PassRow;
pub use row::{AtBase, ScoreRow};
pub use standing::{FileTotals, Standing};

#[derive(Debug)]
pub struct ScoreSummary {
    pub context: Context,
    /// In the order of the mutants, then of the profiles.
    pub rows: Vec<ScoreRow>,
    /// One per profile.
    pub controls: Vec<Controls>,
    /// The pristine text of each target.
    pub sources: BTreeMap<String, String>,
    /// How many mutants the run took on.
    pub mutants: usize,
}

#[derive(Default)]
pub(super) struct Fold {
    mutants: BTreeMap<String, Arc<MutantEvent>>,
    sources: BTreeMap<String, String>,
    /// The passes of the current chain.
    passes: HashMap<PassId, Arc<PassRow>>,
    shared: pass::Shared,
    controls: BTreeMap<String, controls::Fold>,
    /// By mutant and profile. A resumed run's verdict replaces the earlier one.
    rows: HashMap<(String, String), ScoreRow>,
}

impl Fold {
    pub fn take(&mut self, event: Event) -> Option<&ScoreRow> {
        match event {
            Event::Start(_) => self.passes = HashMap::new(),
            Event::Source(source) => drop(self.sources.insert(source.file, source.text)),
            Event::Mutant(mutant) => {
                self.mutants.entry(mutant.name.clone()).or_insert_with(|| Arc::new(mutant));
            }
            Event::Pass(pass) => self.pass(*pass),
            Event::Verdict(verdict) if verdict.profile.ends_with(AT_BASE) => {
                return self.verdict_at_base(verdict);
            }
            Event::Verdict(verdict) => {
                return self.verdict(verdict).filter(|row| !row.awaits_base());
            }
            _ => {}
        }
        None
    }

    fn pass(&mut self, pass: PassEvent) {
        if pass.purpose != Purpose::Canary && pass.mutant.is_none() {
            self.controls.entry(pass.profile.clone()).or_default().take(&pass);
        }
        self.passes.insert(pass.id, Arc::new(PassRow::new(pass, &mut self.shared)));
    }

    fn verdict(&mut self, event: VerdictEvent) -> Option<&ScoreRow> {
        let key = (event.mutant, event.profile);
        if event.carried_from.is_some() && self.rows.contains_key(&key) {
            let row = self.rows.get_mut(&key)?;
            row.carried_from = event.carried_from;
            return Some(row);
        }
        let mutant = self.mutants.get(&key.0)?.clone();
        let controls = self.controls.get(&key.1);
        let mut row = ScoreRow::new(
            mutant,
            &key.1,
            event.judgement,
            event.explanation,
            &self.passes,
            controls,
        );
        row.carried_from = event.carried_from;
        Some(self.rows.entry(key).insert_entry(row).into_mut())
    }

    fn verdict_at_base(&mut self, event: VerdictEvent) -> Option<&ScoreRow> {
        let profile = event.profile.strip_suffix(AT_BASE)?.to_owned();
        let row = self.rows.get_mut(&(event.mutant, profile)).filter(|row| row.awaits_base())?;
        let Judgement { verdict, killers, notes, .. } = event.judgement;
        row.base = Some(AtBase { verdict, evidence: killers, notes });
        Some(row)
    }

    pub fn awaiting_base(&self) -> Vec<String> {
        self.rows.values().filter(|row| row.awaits_base()).map(|row| row.mutant.clone()).collect()
    }

    pub fn finish(mut self, context: Context) -> ScoreSummary {
        let profiles = &context.start.settings.profiles;
        let mut mutants: Vec<_> = self.mutants.into_values().collect();
        mutants.sort_by(|a, b| place(a).cmp(&place(b)));
        self.passes = HashMap::new();
        let mut rows = Vec::with_capacity(mutants.len() * profiles.len());
        for mutant in &mutants {
            for profile in profiles {
                let judged = self.rows.remove(&(mutant.name.clone(), profile.name.clone()));
                rows.push(judged.unwrap_or_else(|| {
                    let why = "the run ended before this mutant was judged; --resume goes on";
                    let judgement = Judgement::unmeasured(Verdict::Unproven, why);
                    ScoreRow::new(
                        mutant.clone(),
                        &profile.name,
                        judgement,
                        None,
                        &self.passes,
                        None,
                    )
                }));
            }
        }
        let controls = profiles
            .iter()
            .map(|profile| self.controls.remove(&profile.name).unwrap_or_default().finish(profile))
            .collect();
        ScoreSummary { rows, controls, sources: self.sources, mutants: mutants.len(), context }
    }
}

/// Named mutants by name, then generated ones by their place in the source.
fn place(mutant: &MutantEvent) -> impl Ord + '_ {
    let generated = mutant.origin == crate::archive::event::Origin::Generated;
    (generated.then(|| (&mutant.file, mutant.span.map(|span| span.start))), &mutant.name)
}
