//! Whether an expression only computes a value, going by the usual meaning of its methods' names.

use syn::{Expr, ExprMethodCall};

use super::family::statement::assigns;

const READERS: &str = "abs all any bytes capacity chars checked_add checked_mul checked_sub clamp \
    clone cloned contains contains_key copied count duration_since elapsed ends_with enumerate \
    filter first get iter keys kind last len lines map max min next_power_of_two pow rev \
    saturating_add saturating_mul saturating_sub size_hint skip starts_with sum trim trim_end \
    trim_start unwrap_or unwrap_or_default values";
const READER_PREFIXES: [&str; 4] = ["as_", "has_", "is_", "to_"];
const FUNCTIONS: &str = "from from_millis from_secs max min now size_of Some";
const MACROS: &str = "cfg enabled format log_enabled matches";

pub fn only_reads(call: &ExprMethodCall) -> bool {
    let name = call.method.to_string();
    READERS.split(' ').any(|it| it == name) || READER_PREFIXES.iter().any(|it| name.starts_with(it))
}

pub fn is_pure(expression: &Expr) -> bool {
    let ends_in = |path: &syn::Path, names: &str| {
        path.segments.last().is_some_and(|last| names.split(' ').any(|name| last.ident == name))
    };
    match expression {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Array(it) => it.elems.iter().all(is_pure),
        Expr::Tuple(it) => it.elems.iter().all(is_pure),
        Expr::Binary(it) => !assigns(it.op) && is_pure(&it.right) && is_pure(&it.left),
        Expr::Cast(it) => is_pure(&it.expr),
        Expr::Closure(it) => is_pure(&it.body),
        Expr::Field(it) => is_pure(&it.base),
        Expr::Index(it) => is_pure(&it.index) && is_pure(&it.expr),
        Expr::Let(it) => is_pure(&it.expr),
        Expr::Paren(it) => is_pure(&it.expr),
        Expr::Range(it) => it.start.iter().chain(&it.end).all(|end| is_pure(end)),
        Expr::Reference(it) => it.mutability.is_none() && is_pure(&it.expr),
        Expr::Unary(it) => is_pure(&it.expr),
        Expr::Macro(it) => ends_in(&it.mac.path, MACROS),
        Expr::Call(it) => {
            matches!(&*it.func, Expr::Path(function) if ends_in(&function.path, FUNCTIONS))
                && it.args.iter().all(is_pure)
        }
        Expr::MethodCall(it) => {
            // `map(send)` calls what it is given.
            let calls = |argument: &Expr| {
                matches!(argument, Expr::Path(_))
                    && ["all", "any", "filter", "map"].iter().any(|name| it.method == name)
            };
            only_reads(it)
                && it.args.iter().all(|it| is_pure(it) && !calls(it))
                && is_pure(&it.receiver)
        }
        _ => false,
    }
}
