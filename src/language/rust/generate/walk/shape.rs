//! Questions about an expression that its syntax answers.

use syn::{Attribute, BinOp, Expr, ExprBinary, UnOp};

use crate::language::rust::generate::family::statement::assigns;
use crate::language::rust::generate::purity::only_reads;

/// Methods that use up an iterator or a range, so that their result does not show its type.
const CONSUMERS: [&str; 22] = [
    "all", "any", "collect", "contains", "count", "extend", "find", "find_map", "fold", "for_each",
    "get", "get_mut", "last", "max", "min", "next", "nth", "position", "product", "sum",
    "try_fold", "unzip",
];

pub fn attributes(expression: &Expr) -> &[Attribute] {
    macro_rules! of {
        ($($kind:ident)*) => {
            match expression {
                $(Expr::$kind(it) => &it.attrs,)*
                _ => &[],
            }
        };
    }
    of!(Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop
        If Index Let Lit Loop Macro Match MethodCall Paren Path Range Reference Repeat Return
        Struct Try Tuple Unary Unsafe While)
}

/// Whether the expression may name memory rather than compute a value. Wrapping it would move it.
pub fn is_place(expression: &Expr) -> bool {
    match expression {
        Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => true,
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        Expr::Paren(inner) => is_place(&inner.expr),
        _ => false,
    }
}

/// Whether borrowing it makes a temporary that may have a destructor.
pub fn makes_temporary(expression: &Expr) -> bool {
    match expression {
        Expr::Paren(inner) => makes_temporary(&inner.expr),
        Expr::Lit(_) | Expr::Cast(_) | Expr::Reference(_) => false,
        _ => !is_place(expression),
    }
}

/// Whether a borrow of it may be promoted to `'static`, which a switch inside it would prevent.
pub fn is_promotable(expression: &Expr) -> bool {
    let is_capitalised = |path: &syn::Path| {
        let last = path.segments.last().map(|last| last.ident.to_string());
        last.is_some_and(|name| name.starts_with(char::is_uppercase))
    };
    match expression {
        Expr::Lit(_) => true,
        Expr::Path(it) => is_capitalised(&it.path),
        Expr::Paren(it) => is_promotable(&it.expr),
        Expr::Unary(it) => is_promotable(&it.expr),
        Expr::Cast(it) => is_promotable(&it.expr),
        Expr::Reference(it) => is_promotable(&it.expr),
        Expr::Repeat(it) => is_promotable(&it.expr),
        Expr::Binary(it) => is_promotable(&it.right) && is_promotable(&it.left),
        Expr::Array(it) => it.elems.iter().all(is_promotable),
        Expr::Tuple(it) => it.elems.iter().all(is_promotable),
        Expr::Struct(it) => it.fields.iter().all(|field| is_promotable(&field.expr)),
        Expr::Call(it) => is_promotable(&it.func) && it.args.iter().all(is_promotable),
        _ => false,
    }
}

pub fn is_block_like(expression: &Expr) -> bool {
    matches!(
        expression,
        Expr::Block(_)
            | Expr::Const(_)
            | Expr::ForLoop(_)
            | Expr::If(_)
            | Expr::Loop(_)
            | Expr::Match(_)
            | Expr::Unsafe(_)
            | Expr::While(_)
    )
}

pub fn is_lazy(binary: &ExprBinary) -> bool {
    matches!(binary.op, BinOp::And(_) | BinOp::Or(_))
}

pub fn compares(binary: &ExprBinary) -> bool {
    use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
    matches!(binary.op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_))
}

/// Whether the expression uses its parts only to compute its own value.
pub fn only_computes(expression: &Expr) -> bool {
    match expression {
        Expr::Binary(it) => !assigns(it.op),
        Expr::MethodCall(it) => only_reads(it),
        _ => matches!(
            expression,
            Expr::Cast(_)
                | Expr::Field(_)
                | Expr::Index(_)
                | Expr::Lit(_)
                | Expr::Paren(_)
                | Expr::Range(_)
                | Expr::Reference(_)
                | Expr::Unary(_)
        ),
    }
}

/// Whether it is a `let`, or a chain of `&&` with one.
pub fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(it) => is_lazy(it) && (binds(&it.right) || binds(&it.left)),
        _ => false,
    }
}

/// Whether the expression keeps its type when a range or an iterator in it changes type.
pub fn hides_inner_types(expression: &Expr) -> bool {
    match expression {
        Expr::Index(_) | Expr::ForLoop(_) => true,
        Expr::MethodCall(call) => CONSUMERS.iter().any(|name| call.method == name),
        _ => false,
    }
}
