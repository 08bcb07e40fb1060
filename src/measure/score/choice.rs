//! Chooses the mutants by the given names and the diff. The choice depends only on the trees and
//! the flags, never on an earlier run.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Scoring;
use crate::language::Planned;
use crate::measure::Setup;
use crate::measure::changes::{Changes, MutantKey, Risk};
use crate::measure::generated::{self, Request};
use crate::measure::named::{self, Anchored};
use crate::model::Expectation;

pub struct Choice {
    pub named: Vec<Anchored>,
    pub plan: Option<Planned>,
    pub gate: Option<Gate>,
}

/// What a diff means for the chosen mutants.
pub struct Gate {
    pub changes: Changes,
    pub risk: Risk,
    /// The generated mutants at the changes, which are judged whatever the risk.
    pub nearby: HashSet<String>,
    /// The mutants on unchanged lines.
    pub unchanged: HashSet<String>,
    /// The generated mutants among `unchanged`, each with its place at the base.
    pub places: HashMap<String, MutantKey>,
}

/// The caller holds the lock.
pub fn choose(setup: &Setup, scoring: &Scoring) -> Result<Choice> {
    let mut named = named::anchor(setup, &scoring.named)?;
    let changes = scoring.diff.as_ref().map(|diff| Changes::read(setup, &diff.source));
    let changes = changes.transpose()?;
    let plan = |request: &Request| generated::plan(setup, request, changes.as_ref());
    let mut plan = scoring.generated.as_ref().map(plan).transpose()?;
    let Some(changes) = changes else { return Ok(Choice { named, plan, gate: None }) };

    let risk = changes.risk(
        &generated::command_line(setup, plan.as_ref())?,
        &scoring.named,
        plan.as_ref().map(|it| &it.plan),
    )?;
    // A mutant that does not apply is always reported. A known survivor has no kill to lose.
    named.retain(|Anchored { named, edits, .. }| {
        edits.is_err()
            || named.targets().iter().chain([&named.path]).any(|path| changes.touches(path))
            || (risk != Risk::None && named.expected == Expectation::Killed)
    });
    let is_unchanged = |Anchored { named, event, .. }: &&Anchored| {
        !changes.touches(&named.path)
            && !named.targets().iter().any(|target| changes.adds(target))
            && event.span.is_some_and(|span| !changes.alters(event.file.as_ref(), span))
    };
    let mut unchanged: HashSet<_> =
        named.iter().filter(is_unchanged).map(|it| it.named.name.clone()).collect();

    let (mut nearby, mut places) = (HashSet::new(), HashMap::new());
    if let (Some(planned), Some(request)) = (&mut plan, &scoring.generated) {
        let plan = &planned.plan;
        nearby.extend(plan.mutants.iter().map(|mutant| mutant.name.clone()));
        if risk != Risk::None {
            *planned = generated::plan(setup, request, None)?;
            planned
                .plan
                .mutants
                .retain(|it| nearby.contains(&it.name) || !request.accept.contains_key(&it.name));
        }
        let plan = &planned.plan;
        places.extend(plan.mutants.iter().filter_map(|mutant| {
            Some((mutant.name.clone(), changes.at_base(&plan.files[mutant.file].path, mutant)?))
        }));
    }
    unchanged.extend(places.keys().cloned());
    Ok(Choice { named, plan, gate: Some(Gate { changes, risk, nearby, unchanged, places }) })
}
