//! The code that gets no mutants, and why.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use super::{Family, Plan, SourceFile};
use crate::model::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Omission {
    /// Tests, imports and declarations of modules, in which nobody expects a mutant.
    NotProduct,
    MarkedToSkip,
    SkippedCall,
    Filtered,
    MacroDefinition,
    MacroSyntax,
    UnsafeFunction,
    Table,
    TooLong,
}

/// Stretches of a file, in bytes.
pub type Omissions = Vec<(Range<usize>, Omission)>;

const NOTHING_TO_CHANGE: &str = "no family of mutants changes anything there";

impl Omission {
    fn reason(self) -> Option<&'static str> {
        Some(match self {
            Self::NotProduct => return None,
            Self::MarkedToSkip => "marked `mutants::skip`",
            Self::SkippedCall => "a call that is set to be skipped",
            Self::Filtered => "the filters leave it out",
            Self::MacroDefinition => "a `macro_rules!` definition",
            Self::MacroSyntax => "part of a macro call that does not parse as Rust",
            Self::UnsafeFunction => "an `unsafe fn`",
            Self::Table => "a table of constants",
            Self::TooLong => "too long to copy for each of its mutants",
        })
    }
}

/// Counts what was passed over though nobody asked for that.
pub fn warning<'a>(files: impl Iterator<Item = &'a Omissions> + Clone) -> Option<String> {
    let kinds = [
        (Omission::MacroSyntax, "macro call"),
        (Omission::UnsafeFunction, "unsafe function"),
        (Omission::Table, "constant table"),
    ];
    let part = |(kind, noun)| {
        let count = files.clone().flatten().filter(|(_, omission)| *omission == kind).count();
        (count > 0).then(|| counted(count, noun))
    };
    let parts: Vec<String> = kinds.into_iter().filter_map(part).collect();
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
            let reason = Omission::Filtered.reason()?;
            return Some(lines.iter().map(|line| (*line, reason)).collect());
        }
        let index = self.files.iter().position(|file| file.path == path)?;
        let file = &self.files[index];
        let among = |(first, last): (u32, u32)| {
            let end = lines.partition_point(|line| *line <= last);
            &lines[lines[..end].partition_point(|line| *line < first)..end]
        };
        // Each claim on a line replaces the weaker ones before it. `None` says that it has a mutant.
        let mut reasons: HashMap<u32, Option<&str>> = HashMap::new();
        let mut claim = |span, reason| reasons.extend(among(span).iter().map(|it| (*it, reason)));
        let ids = (0..self.mutants.len()).filter(|id| self.mutants[*id].file == index);
        let span = |id: usize| (self.mutants[id].span.start.line, self.mutants[id].span.end.line);
        let omitted = |wanted: fn(Omission) -> bool| {
            let omissions = file.layout.omissions.iter().filter(move |(_, it)| wanted(*it));
            omissions.map(|(range, omission)| (file.lines_of(range), omission.reason()))
        };
        // A new body says nothing about the code inside it that was passed over.
        let (bodies, others): (Vec<_>, Vec<_>) = (ids.clone().filter(|id| unusable(*id).is_none()))
            .partition(|id| self.mutants[*id].family == Family::Body);
        let claims = omitted(|it| matches!(it, Omission::Filtered | Omission::NotProduct))
            .chain(ids.filter_map(|id| Some((span(id), Some(unusable(id)?)))))
            .chain(bodies.into_iter().map(|id| (span(id), None)))
            .chain(omitted(|it| !matches!(it, Omission::Filtered | Omission::NotProduct)))
            .chain(others.into_iter().map(|id| (span(id), None)));
        claims.for_each(|(span, reason)| claim(span, reason));
        let reason = |line: &u32| reasons.get(line).copied().unwrap_or(Some(NOTHING_TO_CHANGE));
        Some(lines.iter().filter_map(|line| Some((*line, reason(line)?))).collect())
    }
}

impl SourceFile {
    /// The first and the last, counted from 1.
    fn lines_of(&self, range: &Range<usize>) -> (u32, u32) {
        (self.lines.index(range.start) as u32 + 1, self.lines.index(range.end) as u32 + 1)
    }
}
