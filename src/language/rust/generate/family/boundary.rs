//! Off-by-one errors at the end of a comparison or a range. `<` to `<=` and `>` to `>=` belong to
//! the binary family, as they do in cargo-mutants.

use syn::{BinOp, ExprBinary, ExprRange, RangeLimits};

use super::{Family, Mutation, Needs, Source, binary};

pub fn of_comparison(comparison: &ExprBinary, source: Source) -> Option<Mutation> {
    let strict = match comparison.op {
        BinOp::Le(_) => "<",
        BinOp::Ge(_) => ">",
        _ => return None,
    };
    Some(binary::swap(Family::Boundary, comparison, strict, source))
}

pub fn of_range(range: &ExprRange, source: Source) -> Option<Mutation> {
    range.end.as_ref()?;
    let other = match range.limits {
        RangeLimits::HalfOpen(_) => "..=",
        RangeLimits::Closed(_) => "..",
    };
    let limits = source.range(&range.limits);
    Some(Mutation::replace(Family::Boundary, source, limits, other).needing(Needs::SameType))
}
