//! Macro calls. A macro may read its input as text or give it a meaning of its own, so a switch goes
//! inside only where the macro is known. Any other call is copied whole, as its patch would leave it.

use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Attribute, Expr, ImplItem, ItemMacro, LitStr, Macro, Pat, Token};

use super::branches::Branch;
use super::expression::Role;
use super::fragments::Fragments;
use super::{Context, Walker};
use crate::language::rust::generate::attributes;
use crate::language::rust::generate::omission;
use crate::mutant::generated::Omission;

/// These borrow each of their arguments.
const FORMATTING: [&str; 10] = [
    "assert_eq",
    "assert_ne",
    "eprint",
    "eprintln",
    "format",
    "panic",
    "print",
    "println",
    "write",
    "writeln",
];
/// These put the text of an argument into their message, where a test may look for it.
const QUOTING: [&str; 2] = ["assert", "dbg"];
/// These run their blocks as they are written.
const RUNNING: [&str; 6] = ["join", "select", "select_biased", "stream", "try_join", "try_stream"];
/// These hold no code worth mutating.
const INERT: [&str; 14] = [
    "cfg",
    "column",
    "compile_error",
    "concat",
    "env",
    "file",
    "include_bytes",
    "include_str",
    "line",
    "module_path",
    "option_env",
    "stringify",
    "todo",
    "unreachable",
];

impl Walker<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) {
        let name = name(call);
        let name = name.as_str();
        self.noise_in_macro(call);
        let sealed = self.context.sealed || QUOTING.contains(&name);
        self.within(Context { sealed, beyond_cargo_mutants: true, ..self.context }, |walker| {
            if !INERT.contains(&name) && walker.arguments(name, call).is_none() {
                walker.in_unknown_macro(|walker| walker.unknown(name, call));
            }
        });
        self.temporaries = true;
    }

    /// `None` if the macro is not known, or is another of the same name.
    fn arguments(&mut self, name: &str, call: &Macro) -> Option<()> {
        let list = || call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated).ok();
        match name {
            "vec" | "try" => match list() {
                Some(elements) => self.list(elements.iter()),
                None => {
                    let both = Punctuated::<Expr, Token![;]>::parse_separated_nonempty;
                    call.parse_body_with(both).ok()?.iter().for_each(|it| self.visit_expr(it));
                }
            },
            "matches" => {
                let (value, guard) = call.parse_body_with(value_and_guard).ok()?;
                self.place(&value);
                guard.iter().for_each(|guard| self.expression(guard, Role::Scope, true));
            }
            _ if FORMATTING.contains(&name) || QUOTING.contains(&name) => {
                for argument in &list()? {
                    match argument {
                        Expr::Assign(named) => self.place(&named.right),
                        _ => self.place(argument),
                    }
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn in_unknown_macro(&mut self, visit: impl FnOnce(&mut Self)) {
        let context =
            Context { in_unknown_macro: true, beyond_cargo_mutants: true, ..self.context };
        let locals = self.locals.clone();
        self.within(context, visit);
        self.locals = locals;
    }

    fn sealed(&mut self, visit: impl FnOnce(&mut Self)) {
        self.within(Context { sealed: true, ..self.context }, visit);
    }

    /// Visits whatever parses as a block or an expression.
    fn unknown(&mut self, name: &str, call: &Macro) {
        if let Some(branches) = Branch::all_of(name, call) {
            return self.first_of(&branches, |walker, branch| {
                let code = syn::parse2::<Expr>(branch.code.clone()).ok();
                walker.sealed(|walker| walker.list(code.iter()));
            });
        }
        let Fragments { expressions, unparsed } = Fragments::of(call);
        if let (Some(first), Some(last)) = (unparsed.first(), unparsed.last()) {
            let range = self.source.of_span(*first).start..self.source.of_span(*last).end;
            self.omit(range, omission::MACRO_SYNTAX);
        }
        let runs = |it: &&Expr| RUNNING.contains(&name) && matches!(it, Expr::Block(_));
        expressions.iter().filter(runs).for_each(|block| self.expression(block, Role::Part, false));
        self.sealed(|walker| walker.list(expressions.iter().filter(|it| !runs(it))));
    }

    pub(super) fn item_macro(&mut self, item: &ItemMacro) {
        let (call, name) = (&item.mac, name(&item.mac));
        let items = |walker: &mut Self, file: Option<syn::File>| {
            file.iter().flat_map(|file| &file.items).for_each(|item| walker.item(item));
        };
        match (name.as_str(), Branch::all_of(&name, call)) {
            ("compile_error", _) => {}
            ("macro_rules", _) => {
                item.ident.iter().for_each(|it| self.out.own_names.note_macro(it, &call.tokens));
                self.omit(self.source.range(item), omission::MACRO_DEFINITION)
            }
            ("include", _) if let Ok(path) = call.parse_body::<LitStr>() => {
                self.include(&path.value())
            }
            (_, Some(all)) => {
                self.within(Context { beyond_cargo_mutants: true, ..self.context }, |walker| {
                    walker.first_of(&all, |walker, branch| items(walker, branch.inside()));
                })
            }
            _ => self.in_unknown_macro(|walker| match call.parse_body() {
                Ok(file) => items(walker, Some(file)),
                _ if holds_tests(call) => {
                    walker.omit(walker.source.range(item), Omission::NOT_PRODUCT)
                }
                _ => walker.unknown(&name, call),
            }),
        }
    }

    /// A call among the items of an `impl` or a trait.
    pub(super) fn associated_macro(&mut self, call: &Macro, is_default: bool) {
        let items = |input: ParseStream| -> syn::Result<Vec<ImplItem>> {
            std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
        };
        self.in_unknown_macro(|walker| match call.parse_body_with(items) {
            Ok(items) => items.iter().for_each(|item| walker.impl_item(item, is_default)),
            Err(_) => walker.unknown(&name(call), call),
        });
    }
}

/// Whether the call, as a statement, may declare a variable or a guard that lasts to the end of its
/// block. A switch around that statement alone would end it early.
pub fn may_declare(call: &Macro) -> bool {
    let known = [&FORMATTING[..], &QUOTING, &RUNNING, &["matches", "try", "vec"]];
    !known.concat().contains(&name(call).as_str())
}

/// Whether the call declares tests in a syntax of its own, as `proptest!` does.
fn holds_tests(call: &Macro) -> bool {
    let tokens: Vec<TokenTree> = call.tokens.clone().into_iter().collect();
    let is_test = |pair: &[TokenTree]| {
        let attrs = Attribute::parse_outer.parse2(pair.iter().cloned().collect());
        attrs.is_ok_and(|attrs| attributes::marks_a_test(&attrs))
    };
    name(call).split('_').any(|word| ["quickcheck", "test", "tests"].contains(&word))
        || tokens.windows(2).any(is_test)
}

fn name(call: &Macro) -> String {
    call.path.segments.last().map(|last| last.ident.unraw().to_string()).unwrap_or_default()
}

fn value_and_guard(input: ParseStream) -> syn::Result<(Expr, Option<Expr>)> {
    let value = input.parse()?;
    input.parse::<Token![,]>()?;
    Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((value, guard))
}
