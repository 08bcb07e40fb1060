//! One pass over a file: it collects the families' changes, and finds a place for each switch.
//!
//! A change starts out open. On the way back up the tree, the first node that can be wrapped without
//! changing the program claims it. What no node claims is switched at its function's body.

mod branches;
mod expression;
mod fragments;
mod item;
mod macros;
mod module;
mod noise;
mod shape;
mod statement;

use std::ops::Range;
use std::path::Path;

use cargo_metadata::Edition;

use super::family::statement::Locals;
use super::family::{Family, Mutation, Needs};
use super::mutant::{Body, Condition, Constant, Form, Site};
use super::mutants_toml::MutantsToml;
use super::noise::{Kind, OwnNames};
use super::omission;
use super::source::Source;
use super::{attributes, skip};
use crate::mutant::generated::Omission;

pub use module::{Folders, Module};

/// What one file holds.
#[derive(Default)]
pub struct Walked {
    pub found: Vec<Found>,
    pub layout: Layout,
    pub modules: Vec<Module>,
    /// The names from the noise tables that this file defines for itself.
    pub own_names: OwnNames,
}

/// What instrumenting needs to know of a file, apart from its mutants.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub bodies: Vec<Body>,
    pub constants: Vec<Constant>,
    /// The offset at which each loop's block starts, and the body that it is in.
    pub loops: Vec<(usize, Option<usize>)>,
    pub gates: Vec<Gate>,
    pub omissions: Vec<(Range<usize>, Omission)>,
    pub skipped: Vec<Range<usize>>,
}

/// A condition under which mutants are compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gate {
    /// The condition, as a `cfg` predicate.
    pub predicate: String,
    /// Where the body starts, for a function that a macro may or may not emit.
    pub inside: Option<usize>,
}

pub struct Found {
    pub mutation: Mutation,
    /// The function, or else the item, with its inline modules and `impl`.
    pub owner: String,
    pub gate: usize,
    pub site: Option<Site>,
    pub condition: Option<Condition>,
    pub body: Option<usize>,
    /// Whether cargo-mutants makes it too.
    pub in_cargo_mutants: bool,
    pub in_unknown_macro: bool,
}

/// What holds for the node being visited. Each is undone on leaving the node that set it.
#[derive(Clone, Copy, Default)]
struct Context {
    body: Option<usize>,
    in_function: bool,
    /// Evaluated by the compiler, where no switch can run.
    constant: bool,
    /// The node's text or constness matters, so nothing may be inserted into it.
    sealed: bool,
    no_literals: bool,
    beyond_cargo_mutants: bool,
    in_unknown_macro: bool,
    /// In an argument from which an error is made.
    in_error: bool,
    /// Where the text of the enclosing function starts and ends.
    function: (usize, usize),
    /// As in `Gate`.
    inside: Option<usize>,
}

struct Walker<'a> {
    source: Source<'a>,
    path: &'a Path,
    edition: Edition,
    settings: &'a MutantsToml,
    own_names: &'a OwnNames,
    out: Walked,
    context: Context,
    folders: Folders,
    names: Vec<String>,
    conditions: Vec<String>,
    locals: Locals,
    /// The changes that have no site yet, as indices into `out.found`.
    open: Vec<usize>,
    sites: usize,
    /// The changes that have no condition yet, and act only through the value of the expression so far.
    contained: Vec<usize>,
    noise: Vec<(Range<usize>, Kind)>,
    /// The assignments seen so far in the current function.
    assignments: Vec<noise::Assignment>,
    /// Whether the expression so far leaves temporaries that are dropped after it.
    temporaries: bool,
}

pub fn walk(
    file: &syn::File,
    source: Source,
    module: &Module,
    edition: Edition,
    settings: &MutantsToml,
    own_names: &OwnNames,
) -> Walked {
    let mut walker = Walker {
        source,
        path: &module.path,
        edition,
        settings,
        own_names,
        out: Walked::default(),
        context: Context::default(),
        folders: module.folders.clone(),
        names: Vec::new(),
        conditions: Vec::new(),
        locals: Locals::default(),
        open: Vec::new(),
        sites: 0,
        contained: Vec::new(),
        noise: Vec::new(),
        assignments: Vec::new(),
        temporaries: false,
    };
    walker.note_skipped(&file.attrs, || 0..source.text.len());
    walker.under(&file.attrs, |walker| file.items.iter().for_each(|item| walker.item(item)));
    walker.mark_noise();
    walker.out.layout.skipped = skip::skipped(source);
    walker.out
}

impl Walker<'_> {
    /// Visits code that has these attributes, unless they say to skip it.
    fn under(&mut self, attrs: &[syn::Attribute], visit: impl FnOnce(&mut Self)) {
        if !attributes::skips(attrs) {
            let outer = self.conditions.len();
            self.conditions.extend(attributes::conditions(attrs));
            visit(self);
            self.conditions.truncate(outer);
        }
    }

    fn note_skipped(&mut self, attrs: &[syn::Attribute], range: impl FnOnce() -> Range<usize>) {
        if attributes::is_test_code(attrs) {
            self.omit(range(), Omission::NOT_PRODUCT);
        } else if attributes::skips(attrs) {
            self.omit(range(), omission::MARKED_TO_SKIP);
        }
    }

    fn omit(&mut self, range: Range<usize>, why: Omission) {
        self.out.layout.omissions.push((range, why));
    }

    fn within(&mut self, context: Context, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.context, context);
        visit(self);
        self.context = outer;
    }

    fn named(&mut self, name: String, visit: impl FnOnce(&mut Self)) {
        self.names.push(name);
        visit(self);
        self.names.pop();
    }

    /// Visits code that the compiler evaluates. A change in it may change a type.
    fn constant(&mut self, needs: Needs, visit: impl FnOnce(&mut Self)) {
        let mark = self.open.len();
        self.within(Context { constant: true, ..self.context }, visit);
        for &index in &self.open[mark..] {
            let mutation = &mut self.out.found[index].mutation;
            if mutation.needs != Needs::Body {
                mutation.needs = needs;
            }
        }
    }

    fn can_switch(&self) -> bool {
        !self.context.constant && !self.context.sealed
    }

    fn add(&mut self, mutations: impl IntoIterator<Item = Mutation>) {
        for mut mutation in mutations {
            let owner = self.names.join("::");
            if self.context.in_function && mutation.family != Family::Body {
                mutation.description += &format!(" in {owner}");
            }
            let site = match mutation.needs {
                Needs::Guard(at) if self.can_switch() => Some(self.site(at..at, Form::Guard, true)),
                _ => {
                    self.open.push(self.out.found.len());
                    None
                }
            };
            let found = Found {
                in_cargo_mutants: mutation.family.is_in_cargo_mutants()
                    && !self.context.beyond_cargo_mutants,
                in_unknown_macro: self.context.in_unknown_macro,
                gate: self.gate(),
                body: self.context.body,
                mutation,
                owner,
                site,
                condition: None,
            };
            self.contained.push(self.out.found.len());
            self.out.found.push(found);
        }
    }

    fn gate(&mut self) -> usize {
        let predicate = format!("all({})", self.conditions.join(", "));
        let gate = Gate { predicate, inside: self.context.inside };
        let gates = &mut self.out.layout.gates;
        gates.iter().rposition(|known| *known == gate).unwrap_or_else(|| {
            gates.push(gate);
            gates.len() - 1
        })
    }

    fn site(&mut self, range: Range<usize>, form: Form, fixed: bool) -> Site {
        self.sites += 1;
        Site { range, form, fixed, order: self.sites }
    }

    /// Makes a truth-valued expression the condition of the changes contained in it since `mark`.
    fn claim_as_condition(&mut self, mark: usize, range: impl FnOnce() -> Range<usize>) {
        if self.can_switch() && self.contained.len() > mark {
            self.sites += 1;
            let condition = Condition { range: range(), order: self.sites };
            for index in self.contained.drain(mark..) {
                self.out.found[index].condition = Some(condition.clone());
            }
        }
    }

    /// Makes a node the site of the changes opened since `mark`, as far as it satisfies them.
    /// Finding a node's range takes a pass over it, so that is left until it is needed.
    fn claim(
        &mut self,
        mark: usize,
        form: Form,
        fixed: bool,
        range: impl FnOnce() -> Range<usize>,
    ) {
        if !self.can_switch() {
            return;
        }
        let found = &self.out.found;
        let satisfied = |index: &mut usize| match found[*index].mutation.needs {
            Needs::Expression | Needs::Guard(_) => true,
            Needs::SameType => fixed,
            Needs::Body => false,
        };
        let claimed: Vec<usize> = self.open.extract_if(mark.., satisfied).collect();
        if !claimed.is_empty() {
            let site = self.site(range(), form, fixed);
            for index in claimed {
                self.out.found[index].site = Some(site.clone());
            }
        }
    }
}
