//! Numbers moved by one, and booleans flipped.

use syn::{Lit, LitFloat, LitInt};

use super::{Family, Mutation, Source};

pub fn of(literal: &Lit, source: Source) -> Option<Mutation> {
    let range = source.of_span(literal.span());
    let other = match literal {
        Lit::Bool(boolean) => (!boolean.value).to_string(),
        Lit::Int(integer) => other_integer(integer, &source.text[range.clone()])?,
        Lit::Float(float) => other_float(float)?,
        _ => return None,
    };
    Some(Mutation::replace(Family::Literal, source, range, &other))
}

fn other_integer(literal: &LitInt, text: &str) -> Option<String> {
    let value: u128 = literal.base10_parse().ok()?;
    // The largest value of a type, or the magnitude of its smallest, has no room above it.
    let is_extreme = |bits: u32| {
        let unsigned = u128::MAX >> (128 - bits);
        [unsigned, unsigned / 2, unsigned / 2 + 1].contains(&value)
    };
    let down = value == 1 || [8, 16, 32, 64, 128].into_iter().any(is_extreme);
    let other = if down { value - 1 } else { value + 1 };
    let digits = match text.get(..2) {
        Some("0x") => format!("{other:#x}"),
        Some("0o") => format!("{other:#o}"),
        Some("0b") => format!("{other:#b}"),
        _ => other.to_string(),
    };
    Some(digits + literal.suffix())
}

fn other_float(literal: &LitFloat) -> Option<String> {
    let value: f64 = literal.base10_parse().ok()?;
    // Adding 1 changes nothing in a number with more digits than an `f32` holds.
    let other = if value == 1.0 || value > 1e6 { 0.0 } else { value + 1.0 };
    Some(format!("{other:?}{}", literal.suffix()))
}
