//! Expressions, and which of them a switch may wrap.
//!
//! A match arm drops its temporaries as it ends. So an expression is wrapped only if it leaves none,
//! or if they end with it anyway.

use std::mem;

use syn::visit::{self, Visit};
use syn::{Expr, ExprBinary, ExprIf, ExprMatch};

use super::{Context, Found, Walker, shape};
use crate::language::rust::generate::family::{self, Mutation, Needs};
use crate::language::rust::generate::mutant::Form;
use crate::language::rust::generate::source::Source;
use crate::language::rust::generate::{equivalent, noise, omission};
use crate::mutant::generated::noise::EQUIVALENT;

/// A list of more constants than this is data, and its literals are left alone.
const LONGEST_LIST: usize = 16;

/// What an expression is to its parent.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Value,
    /// Borrowed, assigned to or matched on.
    Place,
    /// Never wrapped alone: a new operator may regroup an operator chain, or the syntax forbids it.
    Part,
    /// Its temporaries end with it.
    Scope,
    /// The end of a block, with temporaries that outlive the block's variables.
    Tail,
}

impl Walker<'_> {
    /// `fixed` says that the context dictates the expression's type.
    pub(super) fn expression(&mut self, expression: &Expr, role: Role, fixed: bool) {
        self.expression_since(self.open.len(), expression, role, fixed);
    }

    fn expression_since(&mut self, mark: usize, expression: &Expr, role: Role, fixed: bool) {
        let before = mem::take(&mut self.temporaries);
        self.noise_in_expression(expression);
        self.under(shape::attributes(expression), |walker| {
            if walker.is_skipped_call(expression) {
                walker.omit(walker.source.range(expression), omission::SKIPPED_CALL);
                walker.temporaries = true;
                return;
            }
            let sealed = role == Role::Place && shape::is_promotable(expression);
            let sealed = sealed || walker.context.sealed;
            let in_error = walker.context.in_error || noise::makes_an_error(expression);
            walker.within(Context { sealed, in_error, ..walker.context }, |walker| {
                let outside = walker.contained.len();
                walker.add(family::of_expression(expression, walker.source));
                let own = walker.contained.len();
                walker.children(expression, role, fixed);
                if !shape::only_computes(expression) {
                    walker.contained.truncate(own);
                }
                walker.try_claim(mark, expression, role, fixed);
                if let Expr::Binary(it) = expression
                    && (shape::compares(it) || (shape::is_lazy(it) && role != Role::Part))
                {
                    walker.tally(outside, expression);
                }
            });
        });
        self.temporaries = before
            || (self.temporaries && role != Role::Scope)
            || (role == Role::Place && shape::makes_temporary(expression));
    }

    /// Makes an expression that is known to be a `bool` the condition of the changes since `mark`.
    fn tally(&mut self, mark: usize, expression: &Expr) {
        let source = self.source;
        if !shape::binds(expression) && shape::attributes(expression).is_empty() {
            self.claim_as_condition(mark, || source.range(expression));
        }
    }

    fn try_claim(&mut self, mark: usize, expression: &Expr, role: Role, fixed: bool) {
        if self.open.len() == mark {
            return;
        }
        if shape::hides_inner_types(expression) {
            for &index in &self.open[mark..] {
                let needs = &mut self.out.found[index].mutation.needs;
                if *needs == Needs::SameType {
                    *needs = Needs::Expression;
                }
            }
        }
        // No two closures have the same type, and a `let` binds only where it stands.
        if matches!(expression, Expr::Closure(_) | Expr::Async(_)) || shape::binds(expression) {
            return;
        }
        let source = self.source;
        let range = || {
            let whole = source.range(expression);
            let mut attributes = shape::attributes(expression).iter();
            let last = attributes.rfind(|it| matches!(it.style, syn::AttrStyle::Outer));
            last.map_or(whole.start, |attribute| source.range(attribute).end)..whole.end
        };
        let plain =
            if shape::is_block_like(expression) { Form::BlockLike } else { Form::Expression };
        let form = match role {
            Role::Part => return,
            Role::Place if shape::is_place(expression) => return,
            Role::Scope => plain,
            _ if !self.temporaries => plain,
            Role::Tail if suits_labelled_block(expression, &source.text[range()]) => Form::Tail,
            _ => return,
        };
        self.claim(mark, form, fixed, range);
    }

    fn children(&mut self, expression: &Expr, role: Role, fixed: bool) {
        let source = self.source;
        match expression {
            Expr::Lit(it) if !self.context.no_literals => {
                self.add(family::literal::of(&it.lit, source));
            }
            Expr::Binary(it) => self.binary(it),
            Expr::Unary(it) if shape::is_place(expression) => self.place(&it.expr),
            Expr::Unary(it) => self.part(&it.expr),
            Expr::Cast(it) => {
                self.part(&it.expr);
                self.visit_type(&it.ty);
            }
            Expr::Paren(it) if role == Role::Place => self.place(&it.expr),
            // The compiler rejects a constant shift that is too long, or a constant divisor of zero,
            // only if it sees them together with their operator.
            Expr::Paren(it) if role == Role::Part && shape::is_promotable(&it.expr) => {
                self.part(&it.expr)
            }
            Expr::Reference(it) => self.place(&it.expr),
            Expr::RawAddr(it) => self.place(&it.expr),
            Expr::Field(it) => self.place(&it.base),
            Expr::Let(it) => self.place(&it.expr),
            Expr::Index(it) => {
                self.place(&it.expr);
                // The compiler rejects a constant index beyond an array, if it sees both together.
                let is_constant = shape::is_promotable(&it.index);
                self.expression(
                    &it.index,
                    if is_constant { Role::Part } else { Role::Value },
                    false,
                );
            }
            Expr::Assign(it) => {
                // In `[a, b[0]] = …` the left side is no value at all.
                let sealed = self.context.sealed || !shape::is_place(&it.left);
                self.within(Context { sealed, ..self.context }, |walker| walker.place(&it.left));
                self.visit_expr(&it.right);
            }
            Expr::Call(it) => {
                self.place(&it.func);
                it.args.iter().for_each(|argument| self.visit_expr(argument));
            }
            Expr::MethodCall(it) => {
                self.place(&it.receiver);
                it.turbofish.iter().for_each(|it| self.visit_angle_bracketed_generic_arguments(it));
                let in_error = self.context.in_error || noise::takes_an_error(it);
                self.within(Context { in_error, ..self.context }, |walker| {
                    it.args.iter().for_each(|argument| walker.visit_expr(argument));
                });
            }
            Expr::Struct(it) => {
                for field in &it.fields {
                    self.under(&field.attrs, |walker| walker.visit_expr(&field.expr));
                }
                it.rest.iter().for_each(|base| self.place(base));
            }
            Expr::Array(it) => self.list(it.elems.iter()),
            Expr::Repeat(it) => {
                // A constant may be repeated though it is not `Copy`.
                self.part(&it.expr);
                self.in_type(|walker| walker.visit_expr(&it.len));
            }
            Expr::Const(it) => {
                self.constant(Needs::Expression, |walker| walker.visit_block(&it.block))
            }
            Expr::Block(it) => self.block(&it.block, role == Role::Scope, fixed),
            Expr::Unsafe(it) => self.block(&it.block, role == Role::Scope, fixed),
            Expr::Async(it) => self.deferred(|walker| walker.block(&it.block, true, false)),
            Expr::Closure(it) => self.deferred(|walker| match &*it.body {
                Expr::Block(body) => walker.block(&body.block, true, false),
                body => walker.expression(body, Role::Scope, false),
            }),
            Expr::If(it) => {
                let first = self.out.found.len();
                self.condition(&it.cond, family::condition::of_if);
                if equivalent::branches(it) {
                    self.out.found[first..]
                        .iter_mut()
                        .for_each(|it| it.mutation.noise = Some(EQUIVALENT));
                }
                self.noise_in_guard(it, first);
                self.block(&it.then_branch, true, fixed);
                match it.else_branch.as_ref().map(|(_, branch)| &**branch) {
                    Some(Expr::Block(branch)) => self.block(&branch.block, true, fixed),
                    Some(branch) => self.expression(branch, Role::Part, fixed),
                    None => {}
                }
                self.mark_idle_ties(it, first);
            }
            Expr::Match(it) => self.arms(it, fixed),
            Expr::Loop(it) => self.loop_body(&it.body),
            Expr::While(it) => {
                self.condition(&it.cond, family::condition::of_while);
                self.loop_body(&it.body);
            }
            Expr::ForLoop(it) => {
                self.visit_expr(&it.expr);
                self.loop_body(&it.body);
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    pub(super) fn place(&mut self, expression: &Expr) {
        self.expression(expression, Role::Place, false);
    }

    fn part(&mut self, expression: &Expr) {
        self.expression(expression, Role::Part, false);
    }

    fn binary(&mut self, binary: &ExprBinary) {
        if family::statement::assigns(binary.op) {
            self.place(&binary.left);
            return self.visit_expr(&binary.right);
        }
        for operand in [&*binary.left, &*binary.right] {
            match operand {
                Expr::Binary(inner) if shape::is_lazy(inner) => self.part(operand),
                _ if shape::is_lazy(binary) && !shape::binds(operand) => {
                    let outside = self.contained.len();
                    self.expression(operand, Role::Scope, true);
                    self.tally(outside, operand);
                }
                _ => self.part(operand),
            }
            // A comparison borrows its operands.
            self.temporaries |= shape::compares(binary) && shape::makes_temporary(operand);
        }
    }

    fn condition(&mut self, condition: &Expr, family: fn(&Expr, Source) -> Vec<Mutation>) {
        if shape::binds(condition) {
            return self.let_chain(condition);
        }
        let (mark, outside) = (self.open.len(), self.contained.len());
        self.add(family(condition, self.source));
        self.expression_since(mark, condition, Role::Scope, true);
        self.tally(outside, condition);
    }

    /// Marks the changes that only decide a tie, where there is none or it does not matter. `first`
    /// is the first mutation in the `if`.
    fn mark_idle_ties(&mut self, it: &ExprIf, first: usize) {
        let (source, (start, end)) = (self.source, self.context.function);
        let tie = equivalent::tie(it, &source.text[start..end], source);
        let Some(comparison) = tie.or_else(|| equivalent::never_tied(it)) else { return };
        let operator = source.range(&comparison.op);
        let old = &source.text[operator.clone()];
        for Found { mutation, .. } in &mut self.out.found[first..] {
            let keeps_direction = ['<', '>']
                .into_iter()
                .any(|it| old.starts_with(it) && mutation.replacement.starts_with(it));
            if mutation.range == operator && keeps_direction {
                mutation.noise = Some(EQUIVALENT);
            }
        }
    }

    fn let_chain(&mut self, chain: &Expr) {
        let first = self.out.found.len();
        self.part(chain);
        let mut link = chain;
        while let Expr::Binary(binary) = link
            && shape::is_lazy(binary)
        {
            let operator = self.source.range(&binary.op);
            for found in
                self.out.found[first..].iter_mut().filter(|it| it.mutation.range == operator)
            {
                found.mutation.unviable = Some("`||` cannot join a `let`");
            }
            link = &binary.left;
        }
    }

    fn arms(&mut self, expression: &ExprMatch, fixed: bool) {
        self.place(&expression.expr);
        for arm in &expression.arms {
            self.under(&arm.attrs, |walker| {
                walker.add(family::arm::of(arm, expression, walker.source));
                if let Some((_, guard)) = &arm.guard {
                    if shape::binds(guard) {
                        walker.add(family::guard::of(guard, walker.source));
                    }
                    walker.condition(guard, family::guard::of);
                }
                walker.expression(&arm.body, Role::Scope, fixed);
            });
        }
    }

    /// The elements of an array or a `vec!`.
    pub(super) fn list<'e>(&mut self, elements: impl Iterator<Item = &'e Expr> + Clone) {
        let is_table =
            elements.clone().filter(|it| shape::is_promotable(it)).count() > LONGEST_LIST;
        if is_table && !self.context.no_literals {
            let ends = [elements.clone().next(), elements.clone().last()];
            let [first, last] = ends.map(|element| self.source.range(&element));
            self.omit(first.start..last.end, omission::TABLE);
        }
        let no_literals = self.context.no_literals || is_table;
        self.within(Context { no_literals, ..self.context }, |walker| {
            elements.for_each(|element| walker.visit_expr(element));
        });
    }

    /// A closure runs at run time, even if a constant holds it.
    fn deferred(&mut self, visit: impl FnOnce(&mut Self)) {
        self.within(Context { constant: false, ..self.context }, visit);
    }

    /// An array's length or a const argument. Another number there would seldom compile.
    fn in_type(&mut self, visit: impl FnOnce(&mut Self)) {
        self.within(Context { no_literals: true, ..self.context }, |walker| {
            walker.constant(Needs::Body, visit);
        });
    }

    pub(super) fn is_skipped_call(&self, expression: &Expr) -> bool {
        let name = match expression {
            Expr::MethodCall(call) => Some(&call.method),
            Expr::Call(call) => match &*call.func {
                Expr::Path(path) => path.path.segments.last().map(|last| &last.ident),
                _ => None,
            },
            _ => None,
        };
        name.is_some_and(|name| self.settings.skip_calls.iter().any(|skipped| name == skipped))
    }
}

/// A bare `break` may not leave a labelled block, and a `let` around the block would no longer keep
/// alive what the expression borrows.
fn suits_labelled_block(expression: &Expr, text: &str) -> bool {
    let never_extends = matches!(expression, Expr::Binary(_) | Expr::MethodCall(_) | Expr::Try(_));
    !text.contains("break") && !text.contains("continue") && (never_extends || !text.contains('&'))
}

/// syn's own traversal reaches whatever needs no special care, and comes back in here.
impl Visit<'_> for Walker<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        self.expression(expression, Role::Value, false);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.block(block, false, false);
    }

    fn visit_type(&mut self, it: &syn::Type) {
        self.in_type(|walker| visit::visit_type(walker, it));
    }

    fn visit_generic_argument(&mut self, it: &syn::GenericArgument) {
        self.in_type(|walker| visit::visit_generic_argument(walker, it));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macro_call(call);
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_pat(&mut self, _: &syn::Pat) {}
}
