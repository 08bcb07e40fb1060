//! The account of a restore, in data and in words.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::journal::{Found, Journal, Target};
use crate::model::{Refusal, counted};

/// What was done about a run that died.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Recovery {
    /// How many processes the dead run had left running.
    pub ended: usize,
    /// Targets that held a mutant and are pristine again.
    pub restored: Vec<PathBuf>,
    /// Edited targets that were accepted as they are.
    pub kept: Vec<Target>,
    /// Edited targets that may still hold a mutant.
    pub unresolved: Vec<Target>,
}

impl Recovery {
    /// Restores what `journal` lists.
    pub(super) fn of(journal: &Journal) -> Result<Self> {
        Ok(Self::from_targets(journal.restore(journal.fresh_time())?))
    }

    pub(super) fn from_targets(targets: Vec<Target>) -> Self {
        let mut recovery = Self::default();
        for target in targets {
            match target.found {
                Found::Pristine => {}
                Found::Mutant => recovery.restored.push(target.path),
                Found::Edited => recovery.unresolved.push(target),
            }
        }
        recovery
    }

    /// One sentence for each thing that was done.
    pub fn lines(&self) -> Vec<String> {
        let ended = (self.ended > 0)
            .then(|| format!("ended {} left by a run that died", counted(self.ended, "process")));
        let restored = self.restored.iter().map(|path| {
            format!("restored {}, where a run that died had left a mutant", path.display())
        });
        let kept = self.kept.iter().map(|Target { path, pristine_copy: copy, .. }| {
            format!(
                "kept {} as it is. It was changed while it held a mutant, so check that it holds \
                 none; the file as it was before is {}",
                path.display(),
                copy.display()
            )
        });
        ended.into_iter().chain(restored).chain(kept).collect()
    }

    pub fn refuse_if_unresolved(&self) -> Result<(), Refusal> {
        self.unresolved_message().map_or(Ok(()), |message| Err(Refusal(message)))
    }

    pub(super) fn unresolved_message(&self) -> Option<String> {
        let files = self.unresolved.iter().map(|Target { path, pristine_copy: copy, .. }| {
            format!(
                "{} was edited while it held a mutant, and may still hold it. It was left as it is.\n  \
                 Its pristine copy is {}\n  ",
                path.display(),
                copy.display()
            )
        });
        let next = "Compare the two, take the mutant out, then run `truekill recover --keep`.";
        (!self.unresolved.is_empty()).then(|| files.collect::<String>() + next)
    }
}
