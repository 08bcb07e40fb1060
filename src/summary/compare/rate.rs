//! Two rates, suite against suite and test against test.

use anyhow::Result;

use super::facts::{Fact, Pairing};
use super::{Change, Row};
use crate::archive::event::Stop;
use crate::model::Tally;
use crate::summary::RateSummary;
use crate::summary::rate::Difference;

pub(super) fn compare(before: &RateSummary, after: &RateSummary) -> Result<(Vec<Fact>, Vec<Row>)> {
    let sides = [before, after];
    let pairing = Pairing::new(sides.map(|side| &side.context))?;
    let rules = sides.map(|side| match side.plan.stop {
        Stop::Runs { .. } | Stop::RuleOut { .. } => None,
        Stop::UntilRed { .. } => Some("until red"),
        Stop::For { .. } => Some("for a time"),
    });
    let fixed = rules == [None, None];
    let mut rows = Vec::new();
    for &pair in &pairing.pairs {
        let (before, after) = (&before.rows[pair[0]], &after.rows[pair[1]]);
        let tests = Difference::of_tests(before, after).into_iter().filter(|d| !d.test.is_suite());
        let differences = std::iter::once(Difference::of_suites(before, after)).chain(tests);
        rows.extend(differences.map(|difference| row(difference, pairing.label(pair), fixed)));
    }
    let mut facts = pairing.facts(|side, profile| sides[side].rows[profile].population);
    if !fixed {
        let rules = rules.map(|rule| rule.unwrap_or("a fixed number of runs").to_owned());
        facts.push(Fact { incomparable: true, ..Fact::held("stopping rule", rules) });
    }
    let mut held = |what, values: [String; 2]| {
        if values.iter().any(|value| !value.is_empty()) {
            facts.push(Fact::held(what, values));
        }
    };
    held("narrowing", sides.map(|side| side.plan.tests.join(", ")));
    held("mutant", sides.map(|side| side.plan.mutant.clone().unwrap_or_default()));
    held("order", sides.map(|side| if side.plan.shuffle { "shuffled" } else { "" }.to_owned()));
    Ok((facts, rows))
}

fn row(difference: Difference, profile: Option<String>, fixed: bool) -> Row {
    let shown = |tally: Tally| (tally.ran > 0).then(|| tally.to_string());
    let unsound = "not compared: Fisher's test needs a number of runs that was fixed beforehand";
    Row {
        name: difference.test.to_string(),
        profile,
        before: shown(difference.before),
        after: shown(difference.after),
        change: if fixed { change(&difference) } else { Change::NoVerdict },
        rate: fixed.then_some(difference),
        note: (!fixed).then(|| unsound.to_owned()),
        drill: None,
    }
}

fn change(difference: &Difference) -> Change {
    let Difference { before, after, .. } = difference;
    match (before.ran, after.ran) {
        (0, _) | (_, 0) if difference.test.is_suite() => return Change::NoVerdict,
        (0, _) if after.failed > 0 => return Change::Regressed,
        (0, _) => return Change::Added,
        (_, 0) => return Change::Removed,
        _ => {}
    }
    match (difference.differs, before.failed > 0, after.failed > 0) {
        (true, ..) if difference.rose() => Change::Regressed,
        (true, _, true) => Change::Improved,
        (true, _, false) => Change::Fixed,
        (false, true, true) => Change::StillFailing,
        (false, false, false) => Change::Same,
        (false, ..) => Change::NotShownToDiffer,
    }
}
