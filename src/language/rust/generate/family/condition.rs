//! The condition of an `if` or a `while`, negated or forced.

use syn::{BinOp, Expr, UnOp};

use super::{Family, Mutation, Source};

pub fn of_if(condition: &Expr, source: Source) -> Vec<Mutation> {
    mutations(condition, &["true", "false"], source)
}

/// `while true` would only ever show that a loop without an end hangs.
pub fn of_while(condition: &Expr, source: Source) -> Vec<Mutation> {
    mutations(condition, &["false"], source)
}

fn mutations(condition: &Expr, values: &[&str], source: Source) -> Vec<Mutation> {
    if matches!(condition, Expr::Lit(_)) {
        return Vec::new();
    }
    let range = source.range(condition);
    let shown = source.excerpt(range.clone());
    let change = |replacement: &str, description| {
        Mutation::new(Family::Condition, range.clone(), replacement, description)
    };
    let forced = values.iter().map(|value| {
        let description = format!("replace condition {shown} with {value}");
        change(&set_apart(value, range.start, source), description)
    });
    let negated = (!is_negated_elsewhere(condition)).then(|| {
        change(&format!("!({})", &source.text[range.clone()]), format!("negate condition {shown}"))
    });
    negated.into_iter().chain(forced).collect()
}

/// Whether the unary or the binary family makes the same mutant.
fn is_negated_elsewhere(condition: &Expr) -> bool {
    match condition {
        Expr::Unary(unary) => matches!(unary.op, UnOp::Not(_)),
        Expr::Binary(it) => {
            matches!(it.op, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Le(_) | BinOp::Ge(_))
        }
        _ => false,
    }
}

/// `if(x)` must not become `iftrue`.
pub(super) fn set_apart(word: &str, at: usize, source: Source) -> String {
    let gap = if source.text[..at].ends_with(char::is_alphanumeric) { " " } else { "" };
    format!("{gap}{word}")
}
