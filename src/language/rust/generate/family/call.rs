//! A call in a chain, deleted, where its receiver can usually stand in for its result.

use syn::ExprMethodCall;

use super::{Family, Mutation, Needs, Source, equivalent};

/// Methods, each with its number of arguments, which tells `Iterator::take` from `Option::take`.
const SAME_TYPE: [(&str, usize); 12] = [
    ("abs", 0),
    ("ceil", 0),
    ("clamp", 2),
    ("floor", 0),
    ("round", 0),
    ("sqrt", 0),
    ("trim", 0),
    ("trim_end", 0),
    ("trim_end_matches", 1),
    ("trim_matches", 1),
    ("trim_start", 0),
    ("trim_start_matches", 1),
];
const ADAPTERS: [(&str, usize); 8] = [
    ("chain", 1),
    ("filter", 1),
    ("rev", 0),
    ("skip", 1),
    ("skip_while", 1),
    ("step_by", 1),
    ("take", 1),
    ("take_while", 1),
];

pub fn of(call: &ExprMethodCall, source: Source) -> Option<Mutation> {
    let is_in = |list: &[(&str, usize)]| {
        list.iter().any(|&(name, arguments)| call.method == name && call.args.len() == arguments)
    };
    let needs = match (is_in(&SAME_TYPE), is_in(&ADAPTERS)) {
        (true, _) => Needs::Expression,
        (_, true) => Needs::SameType,
        _ => return None,
    };
    let start = source.of_span(call.dot_token.span).start;
    let range = start..source.of_span(call.paren_token.span.join()).end;
    let description = format!("delete call {}", source.excerpt(range.clone()));
    let deletion = Mutation::new(Family::Call, range, "", description).needing(needs);
    Some(deletion.equivalent_if(equivalent::call(call)))
}
