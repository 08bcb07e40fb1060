//! A match guard, forced to `true` and to `false`.

use syn::Expr;

use super::{Family, Mutation, Source, condition};

pub fn of(guard: &Expr, source: Source) -> Vec<Mutation> {
    let range = source.range(guard);
    let words = source.words_in(range.clone());
    let force = |value| {
        let description = format!("replace match guard {words} with {value}");
        let replacement = condition::set_apart(value, range.start, source);
        Mutation::new(Family::Guard, range.clone(), &replacement, description)
    };
    ["true", "false"].into_iter().filter(|value| *value != words).map(force).collect()
}
