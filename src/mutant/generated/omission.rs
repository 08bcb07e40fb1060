//! The code that gets no mutants, and why.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;

use super::{Family, Plan, SourceFile};
use crate::model::counted;

/// Why a stretch of code has no mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Omission {
    /// `None` for tests, imports and the like, in which nobody expects a mutant.
    reason: Option<&'static str>,
    /// The noun by which a warning counts this code, if nobody asked to skip it.
    noun: Option<&'static str>,
}

const NOTHING_TO_CHANGE: &str = "no family of mutants changes anything there";

impl Omission {
    pub const NOT_PRODUCT: Self = Self { reason: None, noun: None };
    pub const FILTERED: Self = Self::because("the filters leave it out");
    pub const SKIPPED: Self = Self::because("a comment says to skip it");

    pub const fn because(reason: &'static str) -> Self {
        Self { reason: Some(reason), noun: None }
    }

    pub const fn counted_as(self, noun: &'static str) -> Self {
        Self { noun: Some(noun), ..self }
    }
}

/// A warning that counts the code that was skipped although nobody asked to skip it.
pub fn warning(files: &[SourceFile]) -> Option<String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for noun in files.iter().flat_map(|file| &file.omissions).filter_map(|(_, it)| it.noun) {
        *counts.entry(noun).or_default() += 1;
    }
    let parts: Vec<String> = counts.into_iter().map(|(noun, count)| counted(count, noun)).collect();
    (!parts.is_empty()).then(|| format!("not mutated inside: {}", parts.join(", ")))
}

impl Plan {
    /// Of these lines of code, those that have no mutant, each with the reason. `unusable` tells why
    /// a mutant does not count. `None` for a file that is in no chosen library or program.
    pub fn lines_without_mutants(
        &self,
        path: &Path,
        lines: &[u32],
        unusable: &dyn Fn(usize) -> Option<&'static str>,
    ) -> Option<Vec<(u32, &'static str)>> {
        if self.excluded.iter().any(|excluded| excluded == path) {
            let reason = Omission::FILTERED.reason?;
            return Some(lines.iter().map(|line| (*line, reason)).collect());
        }
        let index = self.files.iter().position(|file| file.path == path)?;
        let file = &self.files[index];
        let among = |(first, last): (u32, u32)| {
            let end = lines.partition_point(|line| *line <= last);
            &lines[lines[..end].partition_point(|line| *line < first)..end]
        };
        // Each claim on a line replaces the weaker ones before it. `None`: the line has a mutant.
        let mut reasons: HashMap<u32, Option<&str>> = HashMap::new();
        let mut claim = |span, reason| reasons.extend(among(span).iter().map(|it| (*it, reason)));
        let ids = (0..self.mutants.len()).filter(|id| self.mutants[*id].file == index);
        let span = |id: usize| (self.mutants[id].span.start.line, self.mutants[id].span.end.line);
        let omitted = |wanted: fn(Omission) -> bool| {
            let omissions = file.omissions.iter().filter(move |(_, it)| wanted(*it));
            omissions.map(|(range, omission)| (file.lines_of(range), omission.reason))
        };
        // A mutant that replaces a whole body does not cover the skipped code inside that body.
        let (bodies, others): (Vec<_>, Vec<_>) = (ids.clone().filter(|id| unusable(*id).is_none()))
            .partition(|id| self.mutants[*id].family == Family::Body);
        let claims = omitted(|it| matches!(it, Omission::FILTERED | Omission::NOT_PRODUCT))
            .chain(ids.filter_map(|id| Some((span(id), Some(unusable(id)?)))))
            .chain(bodies.into_iter().map(|id| (span(id), None)))
            .chain(omitted(|it| !matches!(it, Omission::FILTERED | Omission::NOT_PRODUCT)))
            .chain(others.into_iter().map(|id| (span(id), None)));
        claims.for_each(|(span, reason)| claim(span, reason));
        let reason = |line: &u32| reasons.get(line).copied().unwrap_or(Some(NOTHING_TO_CHANGE));
        Some(lines.iter().filter_map(|line| Some((*line, reason(line)?))).collect())
    }
}

impl SourceFile {
    /// The first and last lines of a byte range, counted from 1.
    fn lines_of(&self, range: &Range<usize>) -> (u32, u32) {
        (self.lines.index(range.start) as u32 + 1, self.lines.index(range.end) as u32 + 1)
    }
}
