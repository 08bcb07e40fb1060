//! Holds survivors back until breaking their files has shown that the suite loads them.

use std::collections::BTreeMap;

use super::Decided;
use crate::model::{Judgement, Verdict};

enum Canary {
    Running { held: Vec<Decided> },
    Judged(Judgement),
}

/// One canary for each profile and set of targets.
#[derive(Default)]
pub struct Canaries(BTreeMap<(usize, u64), Canary>);

impl Canaries {
    /// Takes a survivor, and passes it on to `decided` once its canary is judged. Returns whether
    /// that canary has yet to be started.
    pub fn hold(&mut self, key: u64, survivor: Decided, decided: &mut Vec<Decided>) -> bool {
        match self.0.get_mut(&(survivor.profile, key)) {
            Some(Canary::Judged(canary)) => decided.push(release(survivor, canary)),
            Some(Canary::Running { held }) => held.push(survivor),
            None => {
                self.0.insert((survivor.profile, key), Canary::Running { held: vec![survivor] });
                return true;
            }
        }
        false
    }

    pub fn judged(
        &mut self,
        profile: usize,
        key: u64,
        canary: &Judgement,
        decided: &mut Vec<Decided>,
    ) {
        let before = self.0.insert((profile, key), Canary::Judged(canary.clone()));
        if let Some(Canary::Running { held }) = before {
            decided.extend(held.into_iter().map(|survivor| release(survivor, canary)));
        }
    }
}

fn release(mut survivor: Decided, canary: &Judgement) -> Decided {
    let judgement = &mut survivor.judgement;
    judgement.passes.extend(&canary.passes);
    if canary.verdict == Verdict::Unviable || canary.verdict.is_detected() {
        return survivor;
    }
    judgement.rules_out = None;
    if canary.verdict == Verdict::Survived {
        judgement.verdict = Verdict::NotBuilt;
        let note = "the suite passes with the target broken on purpose, so it never loads that \
                    file; look for an installed copy, code that is left out of the build, or a daemon \
                    that reads the real files and needs --isolation in-place";
        judgement.notes.push(note.into());
    } else {
        judgement.verdict = Verdict::Unproven;
        judgement.confirmed = false;
        judgement.notes.push(format!(
            "no test noticed it, but the canary did not show that the suite loads its target: {}",
            canary.notes.join("; ")
        ));
    }
    survivor
}
