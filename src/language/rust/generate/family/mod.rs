//! The families of mutation, one file each. A family looks at one node and says what it would change.

pub mod arm;
mod binary;
pub mod body;
mod boundary;
mod call;
pub mod condition;
mod field;
pub mod guard;
mod jump;
pub mod literal;
mod method;
pub mod statement;
mod unary;

use std::ops::Range;

use syn::Expr;

use super::equivalent;
use super::source::Source;
pub use crate::mutant::generated::Family;
use crate::mutant::generated::noise::EQUIVALENT;

/// One change to a file's text.
#[derive(Clone, Debug)]
pub struct Mutation {
    pub family: Family,
    pub range: Range<usize>,
    pub replacement: String,
    pub description: String,
    pub needs: Needs,
    pub unviable: Option<&'static str>,
    pub alters_flow: bool,
    pub noise: Option<&'static str>,
}

/// The least that a switch must wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Expression,
    /// The change gives its expression another type, so the switch must wrap enough to hide it.
    SameType,
    /// Nothing is wrapped: a guard inserted at this offset skips the arm.
    Guard(usize),
    Body,
}

impl Mutation {
    fn new(family: Family, range: Range<usize>, replacement: &str, description: String) -> Self {
        Self {
            family,
            range,
            replacement: replacement.into(),
            description,
            needs: Needs::Expression,
            unviable: None,
            alters_flow: false,
            noise: None,
        }
    }

    fn replace(family: Family, source: Source, range: Range<usize>, with: &str) -> Self {
        let description = format!("replace {} with {with}", source.excerpt(range.clone()));
        Self::new(family, range, with, description)
    }

    fn needing(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    fn equivalent_if(self, changes_nothing: bool) -> Self {
        Self { noise: changes_nothing.then_some(EQUIVALENT), ..self }
    }

    fn altering_flow(self) -> Self {
        Self { alters_flow: true, ..self }
    }
}

/// The changes that need to know nothing of the expression's surroundings.
pub fn of_expression(expression: &Expr, source: Source) -> Vec<Mutation> {
    match expression {
        Expr::Binary(it) => {
            binary::of(it, source).chain(boundary::of_comparison(it, source)).collect()
        }
        Expr::Unary(it) => Vec::from_iter(unary::of(it, source)),
        Expr::Struct(it) => field::of(it, source),
        Expr::Range(it) => Vec::from_iter(boundary::of_range(it, source)),
        Expr::Break(it) => Vec::from_iter(jump::of_break(it, source)),
        Expr::Continue(it) => vec![jump::of_continue(it, source)],
        Expr::Call(it) => Vec::from_iter(method::of_function(it, source)),
        Expr::MethodCall(it) => {
            method::of_name(&it.method, source).into_iter().chain(call::of(it, source)).collect()
        }
        _ => Vec::new(),
    }
}
