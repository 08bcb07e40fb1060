//! Binary operators, and the assignment operators made from them.

use syn::{BinOp, Expr, ExprBinary};

use super::{Family, Mutation, Source, equivalent};

pub fn of(binary: &ExprBinary, source: Source) -> impl Iterator<Item = Mutation> {
    let (family, operators): (_, &[&str]) = match binary.op {
        BinOp::Eq(_) => (Family::Binary, &["!="]),
        BinOp::Ne(_) => (Family::Binary, &["=="]),
        BinOp::And(_) => (Family::Binary, &["||"]),
        BinOp::Or(_) => (Family::Binary, &["&&"]),
        BinOp::Lt(_) => (Family::Binary, &["==", ">", "<="]),
        BinOp::Gt(_) => (Family::Binary, &["==", "<", ">="]),
        BinOp::Le(_) => (Family::Binary, &[">"]),
        BinOp::Ge(_) => (Family::Binary, &["<"]),
        BinOp::Add(_) => (Family::Binary, &["-", "*"]),
        BinOp::Sub(_) | BinOp::Mul(_) => (Family::Binary, &["+", "/"]),
        BinOp::Div(_) => (Family::Binary, &["%", "*"]),
        BinOp::Rem(_) => (Family::Binary, &["/", "+"]),
        BinOp::Shl(_) => (Family::Binary, &[">>"]),
        BinOp::Shr(_) => (Family::Binary, &["<<"]),
        BinOp::BitAnd(_) => (Family::Binary, &["|", "^"]),
        BinOp::BitOr(_) => (Family::Binary, &["&", "^"]),
        BinOp::BitXor(_) => (Family::Binary, &["|", "&"]),
        BinOp::AddAssign(_) => (Family::Assignment, &["-=", "*="]),
        BinOp::SubAssign(_) | BinOp::MulAssign(_) => (Family::Assignment, &["+=", "/="]),
        BinOp::DivAssign(_) => (Family::Assignment, &["%=", "*="]),
        BinOp::RemAssign(_) => (Family::Assignment, &["/=", "+="]),
        BinOp::ShlAssign(_) => (Family::Assignment, &[">>="]),
        BinOp::ShrAssign(_) => (Family::Assignment, &["<<="]),
        BinOp::BitAndAssign(_) => (Family::Assignment, &["|="]),
        BinOp::BitOrAssign(_) => (Family::Assignment, &["&="]),
        BinOp::BitXorAssign(_) => (Family::Assignment, &["|=", "&="]),
        _ => (Family::Binary, &[]),
    };
    operators.iter().map(move |operator| {
        swap(family, binary, operator, source).equivalent_if(equivalent::operator(binary, operator))
    })
}

pub fn swap(family: Family, binary: &ExprBinary, operator: &str, source: Source) -> Mutation {
    let mut mutation = Mutation::replace(family, source, source.range(&binary.op), operator);
    // `a-*b` must not become the start of a comment, nor `a|&b` another operator.
    if source.text[mutation.range.end..].starts_with(['*', '&', '|', '<', '-']) {
        mutation.replacement.push(' ');
    }
    if matches!(operator, "<" | "<<") && ends_in_cast(&binary.left) {
        mutation.unviable = Some("after a cast, `<` starts generic arguments");
    }
    mutation
}

fn ends_in_cast(expression: &Expr) -> bool {
    match expression {
        Expr::Cast(cast) => matches!(*cast.ty, syn::Type::Path(_)),
        Expr::Binary(binary) => ends_in_cast(&binary.right),
        _ => false,
    }
}
