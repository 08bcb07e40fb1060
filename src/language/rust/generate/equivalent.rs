//! Mutations that the source alone shows to leave the program's behaviour as it is.

use syn::{Arm, BinOp, Block, Expr, ExprBinary, ExprIf, ExprMatch, ExprMethodCall, Lit, Pat, Stmt};

use super::family::body::is_integer;
use super::purity::is_pure;
use super::source::Source;

/// How far into an operand its bits are followed.
const DEEPEST: u32 = 16;

fn bare(expression: &Expr) -> &Expr {
    if let Expr::Paren(it) = expression { bare(&it.expr) } else { expression }
}

fn integer(expression: &Expr) -> Option<u128> {
    match bare(expression) {
        Expr::Lit(it) if let Lit::Int(it) = &it.lit => it.base10_parse().ok(),
        _ => None,
    }
}

/// Whether `binary` gives the same value with the operator `new`.
pub fn operator(binary: &ExprBinary, new: &str) -> bool {
    use BinOp::{Add, AddAssign, BitOr, BitXor, Div, DivAssign, Mul, MulAssign, Shl, Shr, Sub};
    let (left, right) = (integer(&binary.left), integer(&binary.right));
    match (binary.op, new.trim_end_matches('=')) {
        (Add(_) | AddAssign(_), "-") | (Sub(_) | BinOp::SubAssign(_), "+") => right == Some(0),
        (Mul(_) | MulAssign(_), "/") | (Div(_) | DivAssign(_), "*") => right == Some(1),
        (Shl(_) | Shr(_), _) => left == Some(0) || right == Some(0),
        (BitOr(_), "^") => bits(&binary.left, 0) & bits(&binary.right, 0) == 0,
        (BitXor(_), "|") => left.zip(right).is_some_and(|(left, right)| left & right == 0),
        _ => false,
    }
}

/// The bits that may be set in the expression's value.
fn bits(expression: &Expr, depth: u32) -> u128 {
    let of = |inner: &Expr| if depth < DEEPEST { bits(inner, depth + 1) } else { u128::MAX };
    match bare(expression) {
        Expr::Binary(it) => {
            let distance = integer(&it.right).filter(|it| *it < 128);
            match (it.op, distance) {
                (BinOp::BitAnd(_), _) => of(&it.left) & of(&it.right),
                (BinOp::BitOr(_) | BinOp::BitXor(_), _) => of(&it.left) | of(&it.right),
                (BinOp::Shl(_), Some(distance)) => of(&it.left) << distance,
                _ => u128::MAX,
            }
        }
        Expr::Cast(it) => {
            // Widening a negative number sets every bit above its sign.
            let inner = of(&it.expr);
            let is_narrow = matches!(&*it.ty, syn::Type::Path(to) if to.path.is_ident("u8"));
            let widened = if inner < 0x80 { inner } else { inner | !0x7f };
            if is_narrow { inner & 0xff } else { widened }
        }
        other => integer(other).unwrap_or(u128::MAX),
    }
}

/// Whether the chain gives the same without this call.
pub fn call(call: &ExprMethodCall) -> bool {
    let argument = call.args.first().and_then(integer);
    (call.method == "skip" && argument == Some(0))
        || (call.method == "step_by" && argument == Some(1))
}

/// Whether a function's body is another spelling of `value`. Neither has white space.
pub fn body(original: &str, value: &str) -> bool {
    let returned = original.strip_prefix("return").map_or(original, |it| it.trim_end_matches(';'));
    let respelt = returned.replace("Vec::new()", "vec![]");
    let empty = ["\"\".to_string()", "\"\".to_owned()", "\"\".into()", "String::from(\"\")"];
    empty.iter().fold(respelt, |text, it| text.replace(it, "String::new()")) == value
}

/// Whether the values of a deleted arm would fall to an arm that does the same.
pub fn arm(arm: &Arm, of: &ExprMatch) -> bool {
    let same = |it: &&Arm| it.guard.is_none() && it.attrs.is_empty() && it.body == arm.body;
    if !of.arms.last().is_some_and(|last| same(&last) && matches!(last.pat, Pat::Wild(_))) {
        return false;
    }
    let Some(own) = cases(&arm.pat) else { return false };
    let mut between = of.arms.iter().skip_while(|it| !std::ptr::eq(*it, arm)).skip(1);
    between.all(|later| match cases(&later.pat) {
        _ if matches!(later.pat, Pat::Wild(_)) => same(&later),
        Some(cases) => !cases.iter().any(|case| own.contains(case)),
        None => false,
    })
}

/// The literals or variants that a pattern matches, if it binds nothing.
fn cases(pattern: &Pat) -> Option<Vec<String>> {
    let last = |path: &syn::Path| Some(vec![path.segments.last()?.ident.to_string()]);
    match pattern {
        Pat::Lit(it) => Some(vec![quote::ToTokens::to_token_stream(it).to_string()]),
        Pat::Path(it) => last(&it.path),
        Pat::TupleStruct(it)
            if it.elems.iter().all(|it| matches!(it, Pat::Wild(_) | Pat::Rest(_))) =>
        {
            last(&it.path)
        }
        Pat::Struct(it) if it.fields.is_empty() => last(&it.path),
        Pat::Or(it) => Some(it.cases.iter().map(cases).collect::<Option<Vec<_>>>()?.concat()),
        _ => None,
    }
}

/// Whether it does not matter which branch is taken.
pub fn branches(it: &ExprIf) -> bool {
    otherwise(it).is_some_and(|other| *other == it.then_branch) && is_pure(&it.cond)
}

fn otherwise(it: &ExprIf) -> Option<&Block> {
    if let Expr::Block(other) = &*it.else_branch.as_ref()?.1 { Some(&other.block) } else { None }
}

fn only_expression(block: &Block) -> Option<&Expr> {
    if let [Stmt::Expr(it, _)] = &block.stmts[..] { Some(bare(it)) } else { None }
}

/// The comparison of an `if` that picks the larger or the smaller of two integers, or their
/// difference. Which way it goes when they are equal does not matter. `function` is the text in
/// which their types may be declared.
pub fn tie<'e>(it: &'e ExprIf, function: &str, source: Source) -> Option<&'e ExprBinary> {
    let Expr::Binary(comparison) = bare(&it.cond) else { return None };
    if !matches!(comparison.op, BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)) {
        return None;
    }
    let (a, b) = (bare(&comparison.left), bare(&comparison.right));
    let are_both = |x: &Expr, y: &Expr| [(a, b), (b, a)].contains(&(bare(x), bare(y)));
    let is_zero_on_a_tie = |value: &Expr| match value {
        Expr::Binary(it) => matches!(it.op, BinOp::Sub(_)) && are_both(&it.left, &it.right),
        Expr::Unary(it) if matches!(it.op, syn::UnOp::Neg(_)) => {
            bare(&it.expr) == a && integer(b) == Some(0)
        }
        _ => integer(value) == Some(0) || (value == a && integer(b) == Some(0)),
    };
    let is_tie = match (only_expression(&it.then_branch)?, &it.else_branch) {
        (Expr::Assign(it), None) => are_both(&it.left, &it.right),
        (one, _) => {
            let other = only_expression(otherwise(it)?)?;
            are_both(one, other) || (is_zero_on_a_tie(one) && is_zero_on_a_tie(other))
        }
    };
    let is_whole = |it| is_whole_number(it, function, source);
    (is_tie && is_pure(&it.cond) && (is_whole(a) || is_whole(b))).then_some(comparison)
}

/// The comparison that an `if` makes first once it has found the same two values to be unequal.
pub fn never_tied(it: &ExprIf) -> Option<&ExprBinary> {
    let Expr::Binary(test) = bare(&it.cond) else { return None };
    let unequal = match test.op {
        BinOp::Ne(_) => only_expression(&it.then_branch)?,
        BinOp::Eq(_) => {
            otherwise(it).map_or(Some(&*it.else_branch.as_ref()?.1), only_expression)?
        }
        _ => return None,
    };
    let first = match unequal {
        Expr::Return(it) => it.expr.as_ref()?,
        Expr::If(it) => &it.cond,
        other => other,
    };
    let Expr::Binary(comparison) = bare(first) else { return None };
    let (a, b) = (&comparison.left, &comparison.right);
    ([(a, b), (b, a)].contains(&(&test.left, &test.right)) && is_pure(&it.cond))
        .then_some(comparison)
}

/// Only integers count: equal values of other types may differ, as `0.0` and `-0.0` do.
fn is_whole_number(expression: &Expr, function: &str, source: Source) -> bool {
    let is_declared = |name: &syn::Ident, text: &str| {
        let declaration = format!("{name}: ");
        let is_part = |it: char| it.is_alphanumeric() || it == '_';
        let places =
            text.match_indices(&declaration).filter(|(at, _)| !text[..*at].ends_with(is_part));
        let types =
            places.filter_map(|(at, it)| text[at + it.len()..].split(|it| !is_part(it)).next());
        let mut types = types.peekable();
        types.peek().is_some() && types.all(is_integer)
    };
    match expression {
        Expr::MethodCall(it) => it.method == "len",
        Expr::Cast(it) => is_integer(&source.words(&it.ty)),
        Expr::Path(it) => it.path.get_ident().is_some_and(|name| {
            let is_constant = name.to_string().starts_with(char::is_uppercase);
            is_declared(name, if is_constant { source.text } else { function })
        }),
        other => integer(other).is_some(),
    }
}
