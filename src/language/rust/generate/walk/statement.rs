//! Blocks and their statements.

use cargo_metadata::Edition;
use syn::visit::Visit;
use syn::{Block, Local, Pat, Stmt};

use super::expression::Role;
use super::{Walker, macros, shape};
use crate::language::rust::generate::family;
use crate::language::rust::generate::mutant::Form;

impl Walker<'_> {
    /// `is_scope` says that the block's temporaries end with it, as those of a function's body do.
    pub(super) fn block(&mut self, block: &Block, is_scope: bool, fixed: bool) {
        let before = self.temporaries;
        let (tail, statements) = match block.stmts.split_last() {
            Some((last @ Stmt::Expr(_, None), rest)) => (Some(last), rest),
            Some((last @ Stmt::Macro(call), rest)) if call.semi_token.is_none() => {
                (Some(last), rest)
            }
            _ => (None, block.stmts.as_slice()),
        };
        statements.iter().for_each(|statement| self.statement(statement));
        self.temporaries = false;

        let has_variables =
            statements.iter().any(|it| matches!(it, Stmt::Local(_) | Stmt::Macro(_)));
        let ends_temporaries = self.edition >= Edition::E2024 || (is_scope && !has_variables);
        match tail {
            Some(Stmt::Expr(tail, _)) => {
                let role = if ends_temporaries { Role::Scope } else { Role::Tail };
                self.expression(tail, role, fixed);
            }
            Some(Stmt::Macro(call)) => self.under(&call.attrs, |it| it.macro_call(&call.mac)),
            _ => {}
        }
        self.temporaries = before || (self.temporaries && !is_scope);
    }

    pub(super) fn loop_body(&mut self, body: &Block) {
        let start = self.source.of_span(body.brace_token.span.join()).start + 1;
        let has_inner_attribute = self.source.text[start..].trim_start().starts_with("#!");
        if self.can_switch() && !has_inner_attribute {
            self.out.layout.loops.push((start, self.context.body));
        }
        self.block(body, true, true);
        // A loop drops the temporaries of its head itself.
        self.temporaries = false;
    }

    fn statement(&mut self, statement: &Stmt) {
        let (mark, source) = (self.open.len(), self.source);
        self.noise_in_statement(statement);
        match statement {
            Stmt::Item(item) => return self.item(item),
            Stmt::Local(local) => return self.under(&local.attrs, |walker| walker.local(local)),
            Stmt::Macro(call) => {
                self.under(&call.attrs, |walker| walker.macro_call(&call.mac));
                if macros::may_declare(&call.mac) {
                    return;
                }
            }
            Stmt::Expr(expression, semicolon) => {
                if !self.is_skipped_call(expression) {
                    self.under(shape::attributes(expression), |walker| {
                        walker.add(family::statement::of(statement, &walker.locals, source));
                    });
                }
                self.expression(expression, Role::Part, semicolon.is_none());
            }
        }
        self.claim(mark, Form::Statement, true, || source.range(statement));
    }

    fn local(&mut self, local: &Local) {
        let (pattern, fixed) = match &local.pat {
            Pat::Type(typed) => {
                self.visit_type(&typed.ty);
                (&*typed.pat, !self.source.words(&typed.ty).contains('_'))
            }
            pattern => (pattern, false),
        };
        if let Some(init) = &local.init {
            // Any other pattern may bind parts of a place, and leave the rest where it is.
            let takes_all = matches!(pattern, Pat::Ident(it) if it.by_ref.is_none());
            let is_value = takes_all || !shape::is_place(&init.expr);
            self.expression(&init.expr, if is_value { Role::Scope } else { Role::Place }, fixed);
            init.diverge.iter().for_each(|(_, block)| self.expression(block, Role::Part, true));
        }
        self.locals.declare(local);
    }
}
