//! What `score --survivors` judges: the mutants that the last score left alive.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail, ensure};

use super::checkout::Checkout;
use super::generated::GeneratedArgs;
use super::{archives, output};
use crate::archive::Archive;
use crate::archive::event::Origin;
use crate::measure::generated::Request;
use crate::model::{counted, some_of};
use crate::mutant::Named;
use crate::summary::{ScoreRow, Summary};

pub struct Survivors {
    /// The id of the last score that was not itself one of survivors.
    pub of: String,
    command_line: String,
    named: BTreeSet<String>,
    generated: BTreeSet<String>,
}

impl Survivors {
    /// Each mutant's latest verdict counts, so a partial score that was narrowed or interrupted
    /// loses no survivor.
    pub fn last(checkout: &Checkout) -> Result<Self> {
        let (mut named, mut generated) = (BTreeSet::new(), BTreeSet::new());
        let mut judged = HashSet::new();
        for archive in archives::known(&checkout.repo)?.iter().flat_map(|dir| Archive::open(dir)) {
            let plan = archive.start().settings.score.as_ref();
            let Some(plan) = plan.filter(|plan| !plan.prove) else { continue };
            let Summary::Score(score) = Summary::read(&archive)? else { continue };
            let mut rows: Vec<_> = score.rows.iter().filter(|row| row.is_measured()).collect();
            let is_last = plan.survivors_of.is_none() && !rows.is_empty();
            rows.retain(|row| !judged.contains(&row.mutant));
            for ScoreRow { mutant, origin, .. } in rows.iter().filter(|row| row.is_gap()) {
                let kind = if *origin == Origin::Named { &mut named } else { &mut generated };
                kind.insert(mutant.clone());
            }
            judged.extend(rows.iter().map(|row| row.mutant.clone()));
            if is_last {
                let (of, command_line) = (archive.id().into(), score.context.command_line());
                return Ok(Self { of, command_line, named, generated });
            }
        }
        bail!("this repository has no score yet, so it has no survivors.\n  Run `truekill score`.")
    }

    /// Those that are still there, and that the flags leave. `request` is for any generated mutant.
    pub fn choose(
        &self,
        checkout: &Checkout,
        catalogue: &[Named],
        args: &GeneratedArgs,
        mut request: Request,
    ) -> Result<(Vec<Named>, Option<Request>)> {
        let all = self.named.len() + self.generated.len();
        output::say(format_args!(
            "scoring the {} left by {}, which was `{}`",
            counted(all, "survivor"),
            self.of,
            self.command_line
        ));
        let named = catalogue.iter().filter(|named| self.named.contains(&named.name));
        let named: Vec<Named> = named.cloned().collect();
        let mut gone = self.named.clone();
        gone.retain(|name| named.iter().all(|named| named.name != *name));
        if !self.generated.is_empty() {
            // That score's flags may have overridden the config's choice.
            request.filter = args.filter_with(checkout, &Default::default());
            request.filter.names = self.generated.iter().cloned().collect();
            let plan = request.plan_with(checkout.repo.root(), &request.filter)?.plan;
            request.filter.names = plan.mutants.into_iter().map(|mutant| mutant.name).collect();
            gone.extend(plan.unmatched);
        }
        let why = "a mutant is renamed when its line changes, or the flags leave it out";
        ensure!(
            gone.len() < all || all == 0,
            "none of them is there any more: {why}.\n  Run `truekill score`."
        );
        if !gone.is_empty() {
            let gone = some_of(&Vec::from_iter(gone));
            output::say(format_args!("not judged, since {why}: {gone}"));
        }
        Ok((named, Some(request).filter(|request| !request.filter.names.is_empty())))
    }
}
