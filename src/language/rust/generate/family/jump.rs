//! `break` and `continue`, each turned into the other.

use syn::{ExprBreak, ExprContinue};

use super::{Family, Mutation, Source};

pub fn of_break(jump: &ExprBreak, source: Source) -> Option<Mutation> {
    jump.expr.is_none().then(|| {
        let keyword = source.of_span(jump.break_token.span);
        Mutation::replace(Family::Jump, source, keyword, "continue").altering_flow()
    })
}

pub fn of_continue(jump: &ExprContinue, source: Source) -> Mutation {
    let keyword = source.of_span(jump.continue_token.span);
    Mutation::replace(Family::Jump, source, keyword, "break").altering_flow()
}
