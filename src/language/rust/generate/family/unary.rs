//! `!` and `-`, deleted.

use syn::{ExprUnary, UnOp};

use super::{Family, Mutation, Source};

pub fn of(unary: &ExprUnary, source: Source) -> Option<Mutation> {
    matches!(unary.op, UnOp::Not(_) | UnOp::Neg(_)).then(|| {
        let range = source.range(&unary.op);
        let description = format!("delete {}", &source.text[range.clone()]);
        // `if!done` must not become one word.
        let joins = source.text[..range.start].ends_with(char::is_alphanumeric);
        Mutation::new(Family::Unary, range, if joins { " " } else { "" }, description)
    })
}
