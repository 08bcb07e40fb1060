//! A statement that calls or assigns, deleted.

use std::collections::HashMap;

use syn::{BinOp, Expr, Local, Pat, Stmt};

use super::{Family, Mutation, Needs, Source};

/// Calls that never return. With one deleted, its block would rarely have the right type.
const DIVERGING: [&str; 5] =
    ["abort", "exit", "handle_alloc_error", "resume_unwind", "unreachable_unchecked"];

/// The variables of one function that a later statement completes.
#[derive(Clone, Default)]
pub struct Locals(HashMap<String, Awaits>);

#[derive(Clone, Copy, PartialEq)]
enum Awaits {
    /// `let x;`
    Value,
    /// `let mut x = Vec::new();`
    Type,
}

impl Locals {
    pub fn declare(&mut self, local: &Local) {
        let (pattern, typed) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, true),
            pattern => (pattern, false),
        };
        let Pat::Ident(binding) = pattern else { return };
        let name = binding.ident.to_string();
        match &local.init {
            None => self.0.insert(name, Awaits::Value),
            Some(init) if !typed && is_empty_value(&init.expr) => self.0.insert(name, Awaits::Type),
            Some(_) => self.0.remove(&name),
        };
    }

    fn awaits(&self, expression: &Expr) -> Option<Awaits> {
        match expression {
            Expr::Path(path) => self.0.get(&path.path.get_ident()?.to_string()).copied(),
            Expr::MethodCall(call) => self.awaits(&call.receiver),
            _ => None,
        }
    }
}

fn is_empty_value(value: &Expr) -> bool {
    const GENERIC: [&str; 8] =
        ["BTreeMap", "BTreeSet", "BinaryHeap", "Default", "HashMap", "HashSet", "Vec", "VecDeque"];
    match value {
        Expr::Path(path) => path.path.is_ident("None"),
        Expr::Macro(call) => call.mac.tokens.is_empty(),
        Expr::Call(call) => match &*call.func {
            Expr::Path(path) => path.path.segments.iter().any(|segment| {
                segment.arguments.is_none() && GENERIC.iter().any(|name| segment.ident == name)
            }),
            _ => false,
        },
        _ => false,
    }
}

pub fn of(statement: &Stmt, locals: &Locals, source: Source) -> Option<Mutation> {
    let Stmt::Expr(expression, Some(_)) = statement else { return None };
    // The statement may be what tells a variable's type, or ends its borrow. Beside the original
    // the deletion would then compile though its patch does not, or break the code after it.
    let (needs_body, alters_flow) = match effect(expression) {
        Expr::Assign(assign) => match locals.awaits(&assign.left) {
            Some(Awaits::Value) => return None,
            awaits => (awaits.is_some(), true),
        },
        Expr::Binary(binary) if assigns(binary.op) => (false, false),
        Expr::MethodCall(call) => (locals.awaits(&call.receiver) == Some(Awaits::Type), false),
        Expr::Call(call) => match called(&call.func).as_deref() {
            Some(name) if DIVERGING.contains(&name) => return None,
            name => (name == Some("drop"), true),
        },
        Expr::Macro(_) => (false, false),
        _ => return None,
    };
    let range = source.range(statement);
    let description = format!("delete statement {}", source.excerpt(range.clone()));
    let needs = if needs_body { Needs::Body } else { Needs::Expression };
    let deletion = Mutation::new(Family::Statement, range, "", description).needing(needs);
    Some(Mutation { alters_flow, ..deletion })
}

/// What stands before any `?` and `.await`.
fn effect(expression: &Expr) -> &Expr {
    match expression {
        Expr::Try(it) => effect(&it.expr),
        Expr::Await(it) => effect(&it.base),
        _ => expression,
    }
}

fn called(function: &Expr) -> Option<String> {
    let Expr::Path(path) = function else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

pub fn assigns(operator: BinOp) -> bool {
    matches!(
        operator,
        BinOp::AddAssign(_)
            | BinOp::SubAssign(_)
            | BinOp::MulAssign(_)
            | BinOp::DivAssign(_)
            | BinOp::RemAssign(_)
            | BinOp::ShlAssign(_)
            | BinOp::ShrAssign(_)
            | BinOp::BitAndAssign(_)
            | BinOp::BitOrAssign(_)
            | BinOp::BitXorAssign(_)
    )
}
