//! A match arm, deleted so that its values fall to the `_` arm.

use syn::{Arm, ExprMatch, Pat};

use super::{Family, Mutation, Needs, Source, equivalent};

pub fn of(arm: &Arm, of: &ExprMatch, source: Source) -> Option<Mutation> {
    if arm.guard.is_some() || is_wildcard(arm) {
        return None;
    }
    let wildcard = of.arms.iter().rfind(|arm| is_wildcard(arm))?;
    let pattern = source.range(&arm.pat);
    // Behind a guard of its own, `_` may no longer make the match exhaustive.
    let needs = if wildcard.guard.is_none() { Needs::Guard(pattern.end) } else { Needs::Body };
    let description = format!("delete match arm {}", source.words_in(pattern));
    let deletion = Mutation::new(Family::Arm, source.range(arm), "", description).needing(needs);
    Some(deletion.equivalent_if(equivalent::arm(arm, of)))
}

fn is_wildcard(arm: &Arm) -> bool {
    matches!(arm.pat, Pat::Wild(_))
}
