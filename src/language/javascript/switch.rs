//! Writes a file's mutants into it, each behind a call of the runtime's `__tk`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Placement;
use super::sources::is_typescript;
use crate::language::splice::{Insertion, Rank, Spliced};
use crate::mutant::generated::{BOM, Mutant, Plan};

/// The most text that is copied for one mutant. A chain of operators would grow as its square.
const LONGEST_COPY: usize = 32 << 10;

/// Where and how a mutant is switched.
#[derive(Clone, Debug)]
pub enum Switch {
    /// A conditional expression chooses a changed copy of `site`, or nothing if it `is_deleted`.
    /// `statement` is the statement in a list that opens with `site`, and needs a `;` before it.
    Choice { site: Range<usize>, statement: Option<Range<usize>>, is_deleted: bool },
    /// The function returns here.
    Return { at: usize },
    /// These statements do not run.
    Skip { range: Range<usize> },
}

/// The switches of a run's mutants.
pub struct SwitchPlan<'a> {
    plan: &'a Plan,
    /// By mutant.
    sites: Vec<Site<'a>>,
    checks_javascript: bool,
}

struct Site<'a> {
    id: usize,
    mutant: &'a Mutant,
    placement: &'a Placement,
    /// The id under which its condition is tallied.
    tally: Option<usize>,
}

impl<'a> SwitchPlan<'a> {
    pub fn new(
        plan: &'a Plan,
        placements: &'a HashMap<PathBuf, Vec<Placement>>,
        checks_javascript: bool,
    ) -> Self {
        let mut tallies = HashMap::new();
        let site = |(id, mutant): (usize, &'a Mutant)| {
            let placement = &placements[&plan.files[mutant.file].path][mutant.mutation];
            let tally = placement
                .condition
                .as_ref()
                .map(|it| *tallies.entry((mutant.file, it)).or_insert(id));
            Site { id, mutant, placement, tally }
        };
        Self { plan, sites: plan.mutants.iter().enumerate().map(site).collect(), checks_javascript }
    }

    pub fn len(&self) -> usize {
        self.sites.len()
    }

    /// By mutant.
    pub fn switchable(&self) -> Vec<bool> {
        let fits = |Site { mutant, placement, .. }: &Site| match &placement.switch {
            Switch::Choice { site, is_deleted: false, .. } => {
                site.len() - mutant.range.len() + mutant.replacement.len() <= LONGEST_COPY
            }
            _ => true,
        };
        self.sites.iter().map(fits).collect()
    }

    /// By mutant: the id under which its condition is tallied.
    pub fn conditions(&self) -> Vec<Option<usize>> {
        self.sites.iter().map(|site| site.tally).collect()
    }

    /// The ids of each function's mutants.
    pub fn functions(&self) -> Vec<Range<usize>> {
        let place = |site: &Site<'a>| (site.mutant.file, &site.placement.function);
        let functions = self.sites.chunk_by(|one, next| place(one) == place(next));
        functions.map(|sites| sites[0].id..sites[0].id + sites.len()).collect()
    }

    /// Each file that has mutants, with the switches of those that are chosen.
    pub fn texts(&self, is_chosen: &[bool]) -> impl Iterator<Item = (&'a Path, String)> {
        self.sites.chunk_by(|one, next| one.mutant.file == next.mutant.file).map(|sites| {
            let file = &self.plan.files[sites[0].mutant.file];
            let chosen = Vec::from_iter(sites.iter().filter(|site| is_chosen[site.id]));
            let is_typescript = is_typescript(&file.path);
            let is_checked =
                is_typescript || self.checks_javascript || file.text.contains("@ts-check");
            let text = match chosen[..] {
                [] => file.text.to_string(),
                _ => instrument(&file.text, &chosen, is_typescript, is_checked),
            };
            (&*file.path, text)
        })
    }
}

/// What wraps one stretch of text, from the inside out.
#[derive(Clone, Copy)]
enum Layer {
    Choice,
    Tally,
    Semicolon,
    Skip,
}

/// `is_checked` says that a compiler may check the file's types.
fn instrument(text: &str, sites: &[&Site], is_typescript: bool, is_checked: bool) -> String {
    // This leaves the inferred types as they were, for the files that import this one.
    let untyped = if is_typescript { " as never" } else { "" };
    let mut insertions = Vec::new();
    let mut wrap = |range: &Range<usize>, layer: Layer, open: String, close: &str| {
        let nesting = (range.len(), layer as usize);
        insertions.push(Insertion::new(range.start, Rank::Open(Reverse(nesting)), open));
        insertions.push(Insertion::new(range.end, Rank::Close(nesting), close));
    };
    let mut arms = BTreeMap::<_, String>::new();
    let (mut statements, mut conditions, mut returns) =
        (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for Site { id, mutant: Mutant { range, replacement, .. }, placement, tally } in sites {
        conditions
            .extend(placement.condition.iter().zip(*tally).map(|(it, id)| (it.start, it.end, id)));
        match &placement.switch {
            Switch::Choice { site, statement, is_deleted } => {
                let changed = match is_deleted {
                    true => "void 0".into(),
                    false => {
                        [&text[site.start..range.start], replacement, &text[range.end..site.end]]
                            .concat()
                    }
                };
                *arms.entry((site.start, site.end)).or_default() +=
                    &format!("__tk({id})?({changed}){untyped}:");
                statements.extend(statement.iter().map(|it| (it.start, it.end)));
            }
            Switch::Return { at } => {
                returns.push((*at, format!(";if(__tk({id}))return void 0{untyped};")))
            }
            Switch::Skip { range } => wrap(range, Layer::Skip, format!("if(!__tk({id})){{"), "}"),
        }
    }
    for ((start, end), arms) in arms {
        wrap(&(start..end), Layer::Choice, format!("({arms}("), "))");
    }
    for (start, end, id) in conditions {
        wrap(&(start..end), Layer::Tally, format!("__tk.saw({id},("), "))");
    }
    for (start, end) in statements {
        wrap(&(start..end), Layer::Semicolon, ";".into(), "");
    }
    if is_checked {
        let start = text.len() - text.trim_start_matches(BOM).len();
        let shebang = text[start..].starts_with("#!").then(|| text.find('\n')).flatten();
        returns.insert(0, (shebang.map_or(start, |end| end + 1), "// @ts-nocheck\n".into()));
    }
    insertions
        .extend(returns.into_iter().map(|(at, text)| Insertion::new(at, Rank::Between, text)));
    Spliced::new(text, insertions).text + "\n;__tk.loaded();\n"
}
