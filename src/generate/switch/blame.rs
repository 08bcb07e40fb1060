//! From a compiler error in instrumented source back to the mutants that caused it.
//!
//! A mutant is unviable only if its patch alone would meet the same error. Where the switch may be at
//! fault, the mutant gets a wider one, and in the end a build of its own.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Instrumented, InstrumentedFile};
use crate::generate::{Family, Generated, Switch};

/// Errors about an operator, a method or a name, which no switch around them can cause.
const CONCLUSIVE: [&str; 10] =
    ["E0061", "E0067", "E0277", "E0368", "E0369", "E0425", "E0433", "E0599", "E0600", "E0696"];
const MISMATCHED_TYPES: &str = "E0308";
/// Errors that come from the copy of an item beside its original.
const DUPLICATES: [&str; 5] = ["E0034", "E0119", "E0201", "E0428", "E0592"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Blame {
    Unviable(usize),
    /// Each with a switch that is later than the one it had.
    Retry(Vec<(usize, Switch)>),
}

/// A span of an error that lies in an instrumented file.
struct Place<'a> {
    file: &'a InstrumentedFile,
    span: &'a Range<usize>,
}

impl Place<'_> {
    fn arm(&self) -> Option<&(Range<usize>, usize)> {
        self.file.spliced.arm_around(self.span)
    }

    fn lies_in(&self, range: &Range<usize>) -> bool {
        let [start, end] =
            [self.span.start, self.span.end].map(|at| self.file.spliced.original(at));
        range.start <= start && end <= range.end
    }
}

impl Instrumented<'_> {
    /// `spans` are an error's, the primary one first, with paths from the root. `code` may also name
    /// a lint that is an error by default.
    pub fn blame(&self, spans: &[(PathBuf, Range<usize>)], code: Option<&str>) -> Option<Blame> {
        let places =
            spans.iter().filter_map(|(path, span)| Some(Place { file: self.file(path)?, span }));
        let places: Vec<Place> = places.collect();
        let in_arm = places.first()?.arm();
        if let Some(lint) = code.filter(|code| code.contains('_')) {
            let may_be_allowed = self.plan.files.iter().any(|file| file.text.contains(lint));
            return in_arm.filter(|_| !may_be_allowed).map(|(_, id)| Blame::Unviable(*id));
        }
        if let Some((arm, id)) = in_arm
            && self.is_conclusive(*id, code, arm, &places[0])
        {
            return Some(Blame::Unviable(*id));
        }
        let suspects = self.suspects(&places, code);
        let retries: Vec<_> = suspects.into_iter().map(|id| (id, self.after(id))).collect();
        (!retries.is_empty()).then_some(Blame::Retry(retries))
    }

    fn file(&self, path: &Path) -> Option<&InstrumentedFile> {
        let named = |path: &Path| {
            let found = self
                .files
                .binary_search_by(|file| self.plan.files[file.index].path.as_path().cmp(path));
            found.ok().map(|at| &self.files[at])
        };
        // The compiler may have come by a symlink.
        let root = &self.plan.root;
        named(path).or_else(|| named(root.join(path).canonicalize().ok()?.strip_prefix(root).ok()?))
    }

    fn is_conclusive(&self, id: usize, code: Option<&str>, arm: &Range<usize>, at: &Place) -> bool {
        let mutant = &self.plan.mutants[id];
        let is_in = |codes: &[&str]| code.is_some_and(|code| codes.contains(&code));
        match (self.switches[id], &mutant.site, mutant.body) {
            (Switch::Narrow, Some(site), _) if code == Some(MISMATCHED_TYPES) => {
                let text = &at.file.spliced.text;
                let is_result = text[at.span.end..arm.end].trim_matches([' ', ')', '}']).is_empty()
                    && (text[arm.start..at.span.start].trim_matches('(').is_empty()
                        || text[arm.clone()].contains('}'));
                site.fixed || !is_result
            }
            (Switch::Narrow, ..) => is_in(&CONCLUSIVE),
            (_, _, Some(body)) => {
                let is_fixed = self.plan.files[mutant.file].layout.bodies[body].returns.is_fixed();
                // A plain value holds no item, so nothing about it can clash with the original.
                let clashes =
                    mutant.family != Family::Body && (code.is_none() || is_in(&DUPLICATES));
                (is_fixed && !clashes) || is_in(&CONCLUSIVE)
            }
            _ => false,
        }
    }

    /// The smallest set of switches that may explain an error, since each retry makes more code.
    fn suspects(&self, places: &[Place], code: Option<&str>) -> Vec<usize> {
        let named: Vec<usize> = places.iter().filter_map(|place| Some(place.arm()?.1)).collect();
        if let [first, ..] = named[..] {
            // The compiler stops at a `match`'s first arm of another type, and the others may be too.
            let site = self.plan.mutants[first].site.as_ref().filter(|site| !site.fixed);
            let is_like = |id: usize, mutant: &Generated| {
                let hides_more =
                    code == Some(MISMATCHED_TYPES) && self.switches[first] == Switch::Narrow;
                hides_more
                    && self.switches[id] == Switch::Narrow
                    && site.is_some()
                    && mutant.site.as_ref() == site
            };
            let alike =
                places[0].file.ids.clone().filter(|id| is_like(*id, &self.plan.mutants[*id]));
            return alike.chain(named).collect();
        }
        places
            .iter()
            .map(|place| self.around(place))
            .find(|ids| !ids.is_empty())
            .unwrap_or_default()
    }

    /// For an error in the original code: the switches around it, then those of its function.
    fn around(&self, place: &Place) -> Vec<usize> {
        let mutant = |id: &usize| &self.plan.mutants[*id];
        let switched = place.file.ids.clone().filter(|id| self.switches[*id] != Switch::Off);
        let is_narrow = |id: &usize| self.switches[*id] == Switch::Narrow;
        let site = |id: &usize| mutant(id).site.as_ref().filter(|_| is_narrow(id));
        let enclosing =
            switched.clone().filter_map(|id| site(&id)).filter(|site| place.lies_in(&site.range));
        let innermost = enclosing.min_by_key(|site| site.order);

        // An error may also point at a function's signature, which is just before its body.
        let bodies = &self.plan.files[place.file.index].layout.bodies;
        let body = bodies.iter().rposition(|body| place.lies_in(&body.range)).or_else(|| {
            let at = place.file.spliced.original(place.span.start);
            let next = bodies.iter().position(|body| at <= body.range.start)?;
            let between = &self.plan.files[place.file.index].text[at..bodies[next].range.start];
            (!between.contains('}')).then_some(next)
        });
        let is_near = |id: &usize| innermost.is_some() && site(id) == innermost;
        let nearby: Vec<usize> = switched
            .clone()
            .filter(|id| is_near(id) || (body.is_some() && mutant(id).body == body))
            .collect();
        let tiers: [&dyn Fn(&usize) -> bool; 4] = [
            &|id| is_near(id) || (is_narrow(id) && mutant(id).alters_flow),
            &|id| is_narrow(id) && mutant(id).family == Family::Statement,
            &is_narrow,
            &|_| true,
        ];
        let tiers = tiers
            .iter()
            .map(|tier| nearby.iter().copied().filter(|id| tier(id)).collect::<Vec<_>>());
        tiers.into_iter().find(|ids| !ids.is_empty()).unwrap_or_default()
    }

    fn after(&self, id: usize) -> Switch {
        match self.switches[id] {
            Switch::Narrow if self.plan.mutants[id].body.is_some() => Switch::Wide,
            _ => Switch::Off,
        }
    }
}
