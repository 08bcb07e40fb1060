//! The macros whose arguments are known to be plain code. The others are counted and passed over.

use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Attribute, Expr, Item, ItemMacro, LitStr, Macro, Pat, Token};

use super::expression::Role;
use super::{Context, Walker};
use crate::generate::attributes;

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
        let name = name.trim_start_matches("r#");
        let sealed = self.context.sealed || QUOTING.contains(&name);
        self.within(Context { sealed, beyond_cargo_mutants: true, ..self.context }, |walker| {
            if !INERT.contains(&name) && walker.arguments(name, call).is_none() {
                walker.out.skipped.macro_calls += 1;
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

    pub(super) fn item_macro(&mut self, item: &ItemMacro) {
        match name(&item.mac).as_str() {
            "macro_rules" | "compile_error" => {}
            "include" if let Ok(path) = item.mac.parse_body::<LitStr>() => {
                self.include(&path.value())
            }
            "cfg_if" if let Ok(branches) = item.mac.parse_body_with(branches) => {
                self.within(Context { beyond_cargo_mutants: true, ..self.context }, |walker| {
                    walker.first_of(&branches);
                });
            }
            _ => self.out.skipped.macro_calls += 1,
        }
    }

    /// Each branch is compiled if its own condition holds, and no earlier one's.
    fn first_of(&mut self, branches: &[Branch]) {
        let outer = self.conditions.len();
        for (attrs, items) in branches {
            self.under(attrs, |walker| items.iter().for_each(|item| walker.item(item)));
            self.conditions.extend(attributes::conditions(attrs).map(|it| format!("not({it})")));
        }
        self.conditions.truncate(outer);
    }
}

fn name(call: &Macro) -> String {
    call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

fn value_and_guard(input: ParseStream) -> syn::Result<(Expr, Option<Expr>)> {
    let value = input.parse()?;
    input.parse::<Token![,]>()?;
    Pat::parse_multi_with_leading_vert(input)?;
    let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((value, guard))
}

type Branch = (Vec<Attribute>, Vec<Item>);

/// `if #[cfg(a)] { … } else if #[cfg(b)] { … } else { … }`
fn branches(input: ParseStream) -> syn::Result<Vec<Branch>> {
    let mut branches = Vec::new();
    while !input.is_empty() {
        input.parse::<Option<Token![else]>>()?;
        input.parse::<Option<Token![if]>>()?;
        let attrs = Attribute::parse_outer(input)?;
        let items;
        syn::braced!(items in input);
        branches.push((attrs, items.parse::<syn::File>()?.items));
    }
    Ok(branches)
}
