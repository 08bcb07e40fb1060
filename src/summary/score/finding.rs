//! Survivors, grouped by the test that is missing, and ordered by what is worth doing first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::Hash;

use super::{ScoreRow, ScoreSummary, Standing};
use crate::archive::event::Origin;
use crate::model::{Needs, Position, Verdict};

/// The family of the mutants that replace a function's whole body.
const BODY: &str = "body";

#[derive(Debug)]
pub struct Finding<'a> {
    pub extent: Extent,
    pub standing: Standing,
    /// One row for each mutant, and never empty. The first row represents the finding.
    pub rows: Vec<&'a ScoreRow>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Mutant,
    /// Neighbouring mutants of one function, which no test reaches.
    UnreachedLines,
    UnreachedFunction,
    /// Tests call the function, and every replacement of its body survived.
    EmptiedFunction,
}

impl<'a> Finding<'a> {
    pub fn lead(&self) -> &'a ScoreRow {
        self.rows[0]
    }

    fn of(extent: Extent, standing: Standing, row: &'a ScoreRow) -> Self {
        Self { extent, standing, rows: vec![row] }
    }
}

impl ScoreSummary {
    /// The findings that are worth most come first. A new survivor is never grouped with one that
    /// a baseline allows, where it would be overlooked.
    pub fn grouped_survivors(&self) -> Vec<Finding<'_>> {
        let rows = self.standings();
        let files = rows.chunk_by(|(_, a), (_, b)| (a.origin, &a.file) == (b.origin, &b.file));
        let standings = [Standing::LostKill, Standing::Survivor, Standing::InBaseline];
        ranked(files.flat_map(|file| standings.map(|it| in_file(file, it))).flatten().collect())
    }
}

/// The findings of one standing among the rows of one file, which are in the order of the source.
fn in_file<'a>(rows: &[(Standing, &'a ScoreRow)], wanted: Standing) -> Vec<Finding<'a>> {
    let mut functions = whole_functions(rows, wanted);
    let mut seen: HashSet<&str> = functions.iter().map(|it| &*it.lead().mutant).collect();
    let (mut others, mut after_unreached) = (Vec::<Finding>::new(), false);
    for &(standing, row) in rows {
        if standing != wanted {
            after_unreached &= !row.is_measured();
            continue;
        }
        if !seen.insert(&row.mutant) {
            continue;
        }
        let around = functions.partition_point(|it| ends(it.lead()).0 <= ends(row).0);
        if let Some(function) =
            functions[..around].last_mut().filter(|it| ends(row).1 <= ends(it.lead()).1)
        {
            function.rows.push(row);
            after_unreached = false;
            continue;
        }
        let unreached = row.origin == Origin::Generated && row.verdict == Verdict::Uncovered;
        match others.last_mut() {
            Some(last) if unreached && after_unreached && last.lead().function == row.function => {
                last.extent = Extent::UnreachedLines;
                last.rows.push(row);
            }
            _ => others.push(Finding::of(Extent::Mutant, wanted, row)),
        }
        after_unreached = unreached;
    }
    functions.append(&mut others);
    functions
}

fn ends(row: &ScoreRow) -> (Option<Position>, Option<Position>) {
    row.definition.span.map(|span| (span.start, span.end)).unzip()
}

/// The functions for which no replacement of the body was detected, in order. One that lies inside
/// another is left to the outer one.
fn whole_functions<'a>(rows: &[(Standing, &'a ScoreRow)], wanted: Standing) -> Vec<Finding<'a>> {
    let mut bodies = BTreeMap::<_, Vec<(Standing, &ScoreRow)>>::new();
    for &(standing, row) in rows {
        if let (Some(BODY), Some(span)) = (row.definition.family.as_deref(), row.definition.span) {
            bodies.entry((span.start, Reverse(span.end))).or_default().push((standing, row));
        }
    }
    let mut found = Vec::<Finding>::new();
    for body in bodies.into_values() {
        let Some(&(_, lead)) = body.iter().find(|(standing, _)| *standing == wanted) else {
            continue;
        };
        let is_inner = found.last().is_some_and(|outer| ends(lead).1 <= ends(outer.lead()).1);
        if is_inner || body.iter().any(|(_, row)| row.verdict.is_detected()) {
            continue;
        }
        let extent = match lead.verdict {
            Verdict::Uncovered => Extent::UnreachedFunction,
            Verdict::Survived => Extent::EmptiedFunction,
            _ => continue,
        };
        found.push(Finding::of(extent, wanted, lead));
    }
    found
}

/// Ranks every function's largest finding before any function's second, and alternates the kinds of
/// finding. Size alone would put only unreached code first, which a coverage tool shows as well.
fn ranked(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut on_line = HashMap::<_, usize>::new();
    for finding in &findings {
        let lead = finding.lead();
        *on_line.entry((&lead.file, lead.line)).or_default() += finding.rows.len();
    }
    // One test often kills all the survivors of a line.
    findings.sort_by_cached_key(|finding| {
        let lead = finding.lead();
        (Reverse(on_line[&(&lead.file, lead.line)]), lead.needs.is_none())
    });
    let (mut in_function, mut of_kind) = (HashMap::new(), HashMap::new());
    let keyed = findings.into_iter().map(|finding| {
        let lead = finding.lead();
        let kind = match (finding.extent, lead.needs) {
            (Extent::EmptiedFunction, _) => 0,
            (_, Some(Needs::Assertion)) => 1,
            (_, Some(Needs::Input)) => 2,
            (_, Some(Needs::Test)) => 3,
            (_, None) => 4,
        };
        let class = (finding.standing, lead.origin == Origin::Generated);
        let round = next(&mut in_function, (class, &lead.file, &lead.function));
        ((class, round, next(&mut of_kind, (class, round, kind)), kind), finding)
    });
    keyed.collect::<BTreeMap<_, _>>().into_values().collect()
}

/// How often this key has been asked for, this time included.
fn next<K: Eq + Hash>(counts: &mut HashMap<K, usize>, key: K) -> usize {
    *counts.entry(key).and_modify(|count| *count += 1).or_insert(1)
}
