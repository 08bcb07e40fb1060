//! The Rust code that nobody should have to test, as far as its syntax tells.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Block, Expr, ExprIf, ExprMethodCall, ItemImpl, Lit, Macro, Path, Stmt};

use super::purity::is_pure;
use super::{attributes, source::Source};
use crate::mutant::generated::noise::{
    CAPACITY_HINTS, DEBUG_ASSERTIONS, DEBUG_OUTPUT, LOGGING, MESSAGES, METRICS,
};

pub type Kind = &'static str;
/// Each kind of noise with its names, separated by spaces.
type Table = &'static [(Kind, &'static str)];

/// Macros that are noise, with all their arguments.
const MACROS: Table = &[
    (LOGGING, "trace debug info warn error crit log event span enabled log_enabled"),
    (LOGGING, "trace_span debug_span info_span warn_span error_span"),
    (METRICS, "counter gauge histogram increment_counter increment_gauge decrement_gauge"),
    (DEBUG_ASSERTIONS, "debug_assert debug_assert_eq debug_assert_ne"),
];
/// Crates whose functions and macros are noise when called through the crate's name.
const CRATES: Table = &[(LOGGING, "log tracing slog defmt env_logger tracing_subscriber")];
/// A kind, its methods, and words. A call is noise if its receiver's path has one of the words.
const RECORDERS: [(Kind, &str, &str); 2] = [
    (
        METRICS,
        "inc inc_by increment dec decrement observe record",
        "metric metrics telemetry statsd with_label_values",
    ),
    (LOGGING, "record", "span Span"),
];
/// Methods that are capacity hints when called as a statement.
const HINTS: &str = "reserve reserve_exact shrink_to shrink_to_fit";
/// Functions whose first argument is a capacity.
const CONSTRUCTORS: &str = "with_capacity_and_hasher with_capacity_in";
/// Macros whose message starts at the first string, after skipping this many leading arguments.
const MESSAGE_MACROS: [(usize, &str); 3] = [
    (0, "panic unimplemented anyhow bail eyre format_err eprint eprintln"),
    (1, "assert ensure"),
    (2, "assert_eq assert_ne"),
];
/// Calls in whose arguments `format!` makes an error message. Paths that end in `Error` count too.
const ERROR_CALLS: &str = "Err expect expect_err context with_context wrap_err wrap_err_with \
                           ok_or ok_or_else map_err custom";
/// Words which show that a project's own macro does more than log.
const LEAVING: &str = "return break continue Err Error panic exit abort bail";

fn has(names: &str, name: impl ToString) -> bool {
    let name = name.to_string();
    names.split(' ').any(|it| it == name)
}

fn kind_in(table: Table, name: &syn::Ident) -> Option<Kind> {
    table.iter().find(|(_, names)| has(names, name)).map(|(kind, _)| *kind)
}

/// The names in these tables to which a project gives a meaning of its own, such as an `error!` that
/// returns, a `reserve` that books a seat or a module `log`. They are no noise there.
#[derive(Clone, Debug, Default)]
pub struct OwnNames(pub BTreeSet<String>);

impl OwnNames {
    pub fn note_function(&mut self, name: &syn::Ident) {
        self.0.extend(has(HINTS, name).then(|| name.to_string()));
    }

    pub fn note_module(&mut self, name: &syn::Ident) {
        self.0.extend(kind_in(CRATES, name).map(|_| format!("{name}::")));
    }

    fn of_crate(&self, path: &Path) -> Option<Kind> {
        let name = &path.segments.first().filter(|_| path.segments.len() > 1)?.ident;
        kind_in(CRATES, name).filter(|_| !self.0.contains(&format!("{name}::")))
    }

    pub fn note_macro(&mut self, name: &syn::Ident, rules: &TokenStream) {
        fn leaves(tokens: TokenStream) -> bool {
            tokens.into_iter().any(|token| match token {
                TokenTree::Ident(word) => {
                    has(LEAVING, &word) || word.to_string().ends_with("Error")
                }
                TokenTree::Group(group) => leaves(group.stream()),
                _ => false,
            })
        }
        let is_own = kind_in(MACROS, name).is_some() && leaves(rules.clone());
        self.0.extend(is_own.then(|| name.to_string()));
    }

    pub fn of_macro(&self, call: &Macro) -> Option<Kind> {
        let name = &call.path.segments.last()?.ident;
        let by_name = || kind_in(MACROS, name).filter(|_| !self.0.contains(&name.to_string()));
        self.of_crate(&call.path).or_else(by_name)
    }

    /// The kind of noise that an expression is, if it does nothing else.
    pub fn of_expression(&self, expression: &Expr) -> Option<Kind> {
        match expression {
            Expr::Macro(it) => self.of_macro(&it.mac),
            Expr::Call(it) if let Expr::Path(function) = &*it.func => {
                self.of_crate(&function.path).filter(|_| it.args.iter().all(is_pure))
            }
            Expr::Try(it) if matches!(*it.expr, Expr::Call(_)) => self.of_expression(&it.expr),
            Expr::MethodCall(it) => self.of_method(it),
            Expr::Block(it) => self.of_block(&it.block),
            Expr::If(it) if is_debug_build(&it.cond) && it.else_branch.is_none() => {
                Some(DEBUG_ASSERTIONS)
            }
            Expr::If(it) => self.of_branches(it).filter(|_| self.is_quiet(&it.cond)),
            Expr::ForLoop(it) => self.of_block(&it.body).filter(|_| is_pure(&it.expr)),
            Expr::Match(it) => {
                let mut bodies = it.arms.iter().map(|arm| &*arm.body).filter(|it| !is_empty(it));
                let kind = self.of_expression(bodies.next()?)?;
                let guards = it.arms.iter().filter_map(|arm| Some(&*arm.guard.as_ref()?.1));
                let is_all = bodies.all(|body| self.of_expression(body).is_some());
                (is_all && guards.chain([&*it.expr]).all(is_pure)).then_some(kind)
            }
            _ => None,
        }
    }

    fn is_quiet(&self, expression: &Expr) -> bool {
        is_pure(expression) || self.of_expression(expression).is_some()
    }

    fn of_method(&self, call: &ExprMethodCall) -> Option<Kind> {
        let recorder = RECORDERS.iter().find(|(_, methods, receivers)| {
            has(methods, &call.method) && path_has(&call.receiver, receivers)
        });
        // As in `counter!("hits").increment(1)`, but not `info_span!("job").in_scope(work)`.
        let chained = || match &*call.receiver {
            Expr::Macro(it) => self.of_macro(&it.mac).filter(|kind| *kind == METRICS),
            _ => None,
        };
        recorder.map(|it| it.0).or_else(chained).filter(|_| call.args.iter().all(is_pure))
    }

    /// The kind of all that an `if` guards, whatever its condition does.
    pub fn of_branches(&self, it: &ExprIf) -> Option<Kind> {
        let otherwise = it.else_branch.as_ref().map(|(_, it)| &**it).filter(|it| !is_empty(it));
        if it.then_branch.stmts.is_empty() {
            return self.of_expression(otherwise?);
        }
        let kind = self.of_block(&it.then_branch)?;
        otherwise.is_none_or(|it| self.of_expression(it).is_some()).then_some(kind)
    }

    pub fn of_block(&self, block: &Block) -> Option<Kind> {
        let only_computes = |statement: &&Stmt| match statement {
            Stmt::Local(it) => {
                it.init.as_ref().is_some_and(|it| it.diverge.is_none() && is_pure(&it.expr))
            }
            _ => false,
        };
        let mut others = block.stmts.iter().filter(|it| !only_computes(it));
        let kind = self.of_statement(others.next()?)?;
        others.all(|it| self.of_statement(it).is_some()).then_some(kind)
    }

    pub fn of_statement(&self, statement: &Stmt) -> Option<Kind> {
        match statement {
            Stmt::Macro(it) => self.of_macro(&it.mac),
            Stmt::Expr(Expr::MethodCall(it), Some(_))
                if has(HINTS, &it.method) && !self.0.contains(&it.method.to_string()) =>
            {
                it.args.iter().all(is_pure).then_some(CAPACITY_HINTS)
            }
            Stmt::Expr(it, _) => self.of_expression(it),
            Stmt::Local(_) | Stmt::Item(_) => None,
        }
    }
}

fn path_has(expression: &Expr, words: &str) -> bool {
    match expression {
        Expr::Path(it) => {
            it.path.segments.iter().any(|it| has(words, it.ident.to_string().to_lowercase()))
        }
        Expr::Field(it) => {
            matches!(&it.member, syn::Member::Named(name) if has(words, name))
                || path_has(&it.base, words)
        }
        Expr::MethodCall(it) => has(words, &it.method) || path_has(&it.receiver, words),
        Expr::Call(it) => path_has(&it.func, words),
        _ => false,
    }
}

fn is_empty(expression: &Expr) -> bool {
    match expression {
        Expr::Block(it) => it.block.stmts.is_empty(),
        Expr::Tuple(it) => it.elems.is_empty(),
        _ => false,
    }
}

fn is_debug_build(condition: &Expr) -> bool {
    matches!(condition, Expr::Macro(it)
        if it.mac.path.is_ident("cfg") && it.mac.tokens.to_string() == "debug_assertions")
}

/// The kind of a statement that only debug builds have.
pub fn of_attributes(attrs: &[Attribute]) -> Option<Kind> {
    attributes::conditions(attrs).any(|it| it == "debug_assertions").then_some(DEBUG_ASSERTIONS)
}

/// The kind of an `impl` of `Debug`, or of `Display` for an error.
pub fn of_implementation(block: &ItemImpl, source: Source) -> Option<Kind> {
    let (_, implemented, _) = block.trait_.as_ref()?;
    let is_error = || {
        let syn::Type::Path(it) = &*block.self_ty else { return false };
        let name = it.path.segments.last().map(|it| it.ident.to_string()).unwrap_or_default();
        let declared = format!("Error for {name}");
        let mut declarations = source.text.match_indices(&declared);
        name.trim_end_matches("Kind").ends_with("Error")
            || declarations
                .any(|(at, _)| source.text[at + declared.len()..].starts_with([' ', '<']))
    };
    match implemented.segments.last()?.ident.to_string().as_str() {
        "Debug" => Some(DEBUG_OUTPUT),
        "Display" if is_error() => Some(MESSAGES),
        _ => None,
    }
}

/// The kind of a method of an `impl`: `Error::description`, or serde's `Visitor::expecting`.
pub fn of_method_in(block: &ItemImpl, method: &syn::Ident) -> Option<Kind> {
    let implemented = &block.trait_.as_ref()?.1.segments.last()?.ident;
    let words = [("Error", "description"), ("StdError", "description"), ("Visitor", "expecting")];
    words.iter().any(|(of, name)| implemented == of && method == name).then_some(MESSAGES)
}

/// The capacity that a call is given. `with_capacity` itself is among the calls that are skipped.
pub fn capacity(expression: &Expr) -> Option<&Expr> {
    let Expr::Call(call) = expression else { return None };
    let Expr::Path(function) = &*call.func else { return None };
    let name = &function.path.segments.last()?.ident;
    call.args.first().filter(|_| name == "with_capacity" || has(CONSTRUCTORS, name))
}

pub fn makes_an_error(expression: &Expr) -> bool {
    let names_one = |path: &Path| {
        let mut names = path.segments.iter().map(|it| it.ident.to_string());
        names.any(|name| name.ends_with("Error") || has(ERROR_CALLS, name))
    };
    match expression {
        Expr::Call(it) => matches!(&*it.func, Expr::Path(function) if names_one(&function.path)),
        Expr::Struct(it) => names_one(&it.path),
        _ => false,
    }
}

pub fn takes_an_error(call: &ExprMethodCall) -> bool {
    has(ERROR_CALLS, &call.method)
}

/// The token at which a macro's message starts. It lasts to the end of the call.
pub fn message_of(call: &Macro, in_error: bool) -> Option<TokenTree> {
    let name = &call.path.segments.last()?.ident;
    let before = match MESSAGE_MACROS.iter().find(|(_, names)| has(names, name)) {
        Some((before, _)) => *before,
        None if in_error && has("format format_args", name) => 0,
        None => return None,
    };
    let tokens: Vec<TokenTree> = call.tokens.clone().into_iter().collect();
    let arguments = tokens.split(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == ','));
    arguments.skip(before).find_map(|argument| match argument {
        [token @ TokenTree::Literal(it)] if matches!(Lit::new(it.clone()), Lit::Str(_)) => {
            Some(token.clone())
        }
        _ => None,
    })
}
