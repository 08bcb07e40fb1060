//! From a compiler error in instrumented source back to the mutants that caused it.
//!
//! A mutant is unviable only if its patch alone would meet the same error. Where the switch may be at
//! fault, the mutant gets a wider one, and in the end a build of its own.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::wrap::{MUTATED_VALUE, SAME_VALUE};
use super::{Instrumented, InstrumentedFile, is_released};
use crate::language::rust::generate::mutant::{Constant, Returns, Site};
use crate::language::rust::generate::{Family, RustMutant, Switch};

/// Errors about an operator, a method, a field or a name, which no switch around them can cause.
const CONCLUSIVE: &str = "E0061 E0067 E0277 E0368 E0369 E0425 E0433 E0599 E0600 E0609 E0616 E0696";
const MISMATCHED_TYPES: &str = "E0308";
const WRONG_ITEM_TYPE: &str = "E0271";
/// Errors that come from the copy of an item beside its original.
const DUPLICATES: &str = "E0034 E0119 E0201 E0428 E0592";
const NOT_CONST: &str = "E0015";
/// The borrow checker sees all of a function's switches at once.
const MOVES: &str = "E0381 E0382 E0384 E0505";
const BORROWS: &str = "E0499 E0502 E0503 E0506";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Blame {
    Unviable(usize),
    /// The constant that the mutant changes keeps its value, so the program is the same.
    Equivalent(usize),
    /// The first mutant gives a constant the same value as the second, earlier one does.
    Twin(usize, usize),
    /// The mutants to try again, each with a later `Switch` than the one it had.
    Retry(Vec<(usize, Switch)>),
}

#[derive(Clone, Copy)]
struct Code<'a>(Option<&'a str>);

impl Code<'_> {
    fn is(self, codes: &str) -> bool {
        codes.split(' ').any(|code| Some(code) == self.0)
    }
}

/// A span of an error that lies in an instrumented file.
struct ErrorSpan<'a> {
    file: &'a InstrumentedFile,
    span: &'a Range<usize>,
}

impl ErrorSpan<'_> {
    /// The mutant in whose own text the span lies.
    fn mutant(&self) -> Option<usize> {
        Some(self.file.spliced.arm_around(self.span)?.1)
    }

    /// Whether the span may be the value of a mutant's whole copy, and not just a part of it.
    fn is_result(&self) -> bool {
        let Some((arm, _)) = self.file.spliced.arm_around(self.span) else { return false };
        let text = &self.file.spliced.text;
        let (before, after) = (&text[arm.start..self.span.start], &text[self.span.end..arm.end]);
        before.contains('{') || [before, after].concat().trim_matches(['(', ')']).is_empty()
    }

    fn lies_in(&self, range: &Range<usize>) -> bool {
        let original = |at| self.file.spliced.original(at);
        range.start <= original(self.span.start) && original(self.span.end) <= range.end
    }
}

impl Instrumented<'_> {
    /// `spans` are an error's, the primary one first, with paths from the root. `code` may also name
    /// a lint that is an error by default.
    pub fn blame(&self, spans: &[(PathBuf, Range<usize>)], code: Option<&str>) -> Option<Blame> {
        let places = spans
            .iter()
            .filter_map(|(path, span)| Some(ErrorSpan { file: self.file(path)?, span }));
        let places: Vec<ErrorSpan> = places.collect();
        let primary = places.first().and_then(|place| Some((place, place.mutant()?)));
        if let Some((place, id)) = primary
            && matches!(self.switches[id], Switch::AtUses | Switch::Computed)
            && place.file.spliced.text[place.span.clone()].starts_with(SAME_VALUE)
        {
            let compared = place.file.spliced.text[place.span.clone()].rsplit("== ").next()?;
            let sibling = compared.strip_prefix(MUTATED_VALUE);
            let sibling = sibling.and_then(|rest| rest.split(')').next()?.parse().ok());
            return Some(sibling.map_or(Blame::Equivalent(id), |other| Blame::Twin(id, other)));
        }
        if let Some(lint) = code.filter(|code| code.contains('_')) {
            let may_be_allowed = || self.plan.files.iter().any(|file| file.text.contains(lint));
            return primary.filter(|_| !may_be_allowed()).map(|(_, id)| Blame::Unviable(id));
        }
        let at_use = places.first().map_or(Vec::new(), |place| self.switched_at(place));
        if !at_use.is_empty() {
            return Some(Blame::Retry(
                at_use.into_iter().map(|id| (id, Switch::Computed)).collect(),
            ));
        }
        let code = Code(code);
        let released =
            (0..self.switches.len()).filter(|id| is_released(self.plan, &self.switches, *id));
        let retries: Vec<_> = match primary {
            _ if code.is(NOT_CONST) && released.clone().next().is_some() => {
                released.map(|id| (id, Switch::Off)).collect()
            }
            Some((place, id)) if self.is_conclusive(id, code, place) => {
                return Some(Blame::Unviable(id));
            }
            Some((_, id)) if self.switches[id] != Switch::Narrow => vec![(id, Switch::Off)],
            _ => self.suspects(&places, code).into_iter().map(|id| (id, self.after(id))).collect(),
        };
        (!retries.is_empty()).then_some(Blame::Retry(retries))
    }

    /// If `place` is at a use of a constant, the mutants that are switched at that constant's uses.
    fn switched_at(&self, place: &ErrorSpan) -> Vec<usize> {
        let constants = &self.plan.files[place.file.index].layout.constants;
        let is_here = |it: &Constant| {
            it.uses.iter().flatten().any(|at| place.lies_in(&(*at..at + it.name.len())))
        };
        let constant = constants.iter().position(is_here).filter(|_| place.mutant().is_none());
        let ids = place.file.ids.clone().filter(|id| self.switches[*id] == Switch::AtUses);
        ids.filter(|id| self.plan.mutants[*id].constant == constant).collect()
    }

    /// The first mutant in whose own text one of these spans lies.
    pub fn mutant_at(&self, spans: &[(PathBuf, Range<usize>)]) -> Option<usize> {
        spans.iter().find_map(|(path, span)| ErrorSpan { file: self.file(path)?, span }.mutant())
    }

    fn file(&self, path: &Path) -> Option<&InstrumentedFile> {
        let named = |path: &Path| {
            let found =
                self.files.binary_search_by(|file| (*self.plan.files[file.index].path).cmp(path));
            Some(&self.files[found.ok()?])
        };
        // The compiler may have reached the file through a symlink.
        let root = &self.plan.cargo.root;
        named(path).or_else(|| named(root.join(path).canonicalize().ok()?.strip_prefix(root).ok()?))
    }

    fn is_conclusive(&self, id: usize, code: Code, place: &ErrorSpan) -> bool {
        let mutant = &self.plan.mutants[id];
        // A macro's own complaint about its input has no code.
        code.is(CONCLUSIVE)
            || (mutant.in_unknown_macro && code.0.is_none() && !mutant.alters_flow)
            || match self.switches[id] {
                Switch::Narrow => {
                    let is_fixed = self.site(id).is_some_and(|site| site.fixed);
                    code.is(MISMATCHED_TYPES) && (is_fixed || !place.is_result())
                }
                Switch::Wide if self.hides_type(mutant) => {
                    mutant.family == Family::Body && code.is(WRONG_ITEM_TYPE)
                }
                Switch::Wide => {
                    mutant.family == Family::Body || (code.0.is_some() && !code.is(DUPLICATES))
                }
                Switch::AtUses | Switch::Computed | Switch::Off => code.0.is_some(),
            }
    }

    /// The smallest set of switches that may explain an error, since each retry makes more code.
    fn suspects(&self, places: &[ErrorSpan], code: Code) -> Vec<usize> {
        let named: Vec<usize> = places.iter().filter_map(ErrorSpan::mutant).collect();
        let by_place = places.iter().map(|place| self.around(place, code, &named));
        by_place.into_iter().find(|ids| !ids.is_empty()).unwrap_or(named)
    }

    fn around(&self, place: &ErrorSpan, code: Code, named: &[usize]) -> Vec<usize> {
        let mutant = |id: usize| &self.plan.mutants[id];
        let switched = place.file.ids.clone().filter(|id| self.switches[*id].is_shared());
        let sites = switched.clone().filter_map(|id| self.site(id));
        let innermost =
            sites.filter(|site| place.lies_in(&site.range)).min_by_key(|site| site.order);
        let body = self.body_at(place);
        let is_here = |id| innermost.is_some() && self.site(id) == innermost;
        let nearby: Vec<usize> = switched
            .filter(|id| is_here(*id) || (body.is_some() && mutant(*id).body == body))
            .collect();

        let is_narrow = |id| self.site(id).is_some();
        let is_flow = code.is(MOVES) || code.is(BORROWS);
        let alters_flow = |id| {
            is_narrow(id)
                && (mutant(id).alters_flow
                    || (code.is(BORROWS) && mutant(id).family == Family::Arm))
        };
        let tiers: [&dyn Fn(usize) -> bool; 7] = [
            // The first `return` sets a hidden type, and then it is the original that looks wrong.
            &|id| code.is(MISMATCHED_TYPES) && !is_narrow(id) && self.sets_hidden_type(mutant(id)),
            &|id| is_flow && alters_flow(id),
            // All mutants of a switch: the compiler stops at a `match`'s first arm of another type.
            &|id| !named.is_empty() && (named.contains(&id) || (is_here(id) && !is_flow)),
            &|id| is_here(id) || alters_flow(id),
            &|id| is_narrow(id) && mutant(id).family == Family::Statement,
            &is_narrow,
            &|_| true,
        ];
        let chosen =
            |tier: &&dyn Fn(usize) -> bool| nearby.iter().copied().filter(|id| tier(*id)).collect();
        tiers.iter().map(chosen).find(|ids: &Vec<usize>| !ids.is_empty()).unwrap_or_default()
    }

    /// The function in whose body or signature a place lies.
    fn body_at(&self, place: &ErrorSpan) -> Option<usize> {
        let file = &self.plan.files[place.file.index];
        let bodies = &file.layout.bodies;
        bodies.iter().rposition(|body| place.lies_in(&body.range)).or_else(|| {
            let at = place.file.spliced.original(place.span.start);
            let next = bodies.iter().position(|body| at <= body.range.start)?;
            (!file.text[at..bodies[next].range.start].contains('}')).then_some(next)
        })
    }

    /// Where the mutant's switch stands, if it is a narrow one.
    fn site(&self, id: usize) -> Option<&Site> {
        self.plan.mutants[id].site.as_ref().filter(|_| self.switches[id] == Switch::Narrow)
    }

    fn hides_type(&self, mutant: &RustMutant) -> bool {
        self.plan.files[mutant.file].body_of(mutant).is_some_and(|body| !body.returns.is_fixed())
    }

    /// New bodies of a wrapped iterator all have the wrapper's type.
    fn sets_hidden_type(&self, mutant: &RustMutant) -> bool {
        match self.plan.files[mutant.file].body_of(mutant).map(|body| &body.returns) {
            Some(Returns::Iterator) => mutant.family != Family::Body,
            returns => returns == Some(&Returns::Opaque),
        }
    }

    fn after(&self, id: usize) -> Switch {
        let mutant = &self.plan.mutants[id];
        let can_copy = self.plan.files[mutant.file].body_of(mutant).is_some_and(|it| it.can_copy);
        match self.switches[id] {
            Switch::Narrow if can_copy => Switch::Wide,
            _ => Switch::Off,
        }
    }
}
