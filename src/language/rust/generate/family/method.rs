//! A method or function, swapped for its opposite.

use syn::{Expr, ExprCall, Ident};

use super::{Family, Mutation, Source};

const PAIRS: [(&str, &str); 18] = [
    ("any", "all"),
    ("checked_add", "checked_sub"),
    ("first", "last"),
    ("floor", "ceil"),
    ("is_ok", "is_err"),
    ("is_some", "is_none"),
    ("min", "max"),
    ("min_by", "max_by"),
    ("min_by_key", "max_by_key"),
    ("overflowing_add", "overflowing_sub"),
    ("saturating_add", "saturating_sub"),
    ("split_once", "rsplit_once"),
    ("starts_with", "ends_with"),
    ("strip_prefix", "strip_suffix"),
    ("to_ascii_lowercase", "to_ascii_uppercase"),
    ("to_lowercase", "to_uppercase"),
    ("trim_start", "trim_end"),
    ("wrapping_add", "wrapping_sub"),
];

pub fn of_name(name: &Ident, source: Source) -> Option<Mutation> {
    let opposite = PAIRS.iter().find_map(|&(one, other)| {
        if name == one { Some(other) } else { (name == other).then_some(one) }
    })?;
    Some(Mutation::replace(Family::Method, source, source.of_span(name.span()), opposite))
}

/// Like `of_name`, for calls such as `cmp::min(a, b)` and `u8::checked_add(a, b)`.
pub fn of_function(call: &ExprCall, source: Source) -> Option<Mutation> {
    let Expr::Path(function) = &*call.func else { return None };
    of_name(&function.path.segments.last()?.ident, source)
}
