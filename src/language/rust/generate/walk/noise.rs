//! Finding the stretches of a file that are noise, and the variables that serve nothing else.

use std::collections::HashMap;
use std::ops::Range;

use syn::{Expr, ExprIf, Macro, Pat, Stmt};

use super::{Walker, shape};
use crate::language::rust::generate::family::Family;
use crate::language::rust::generate::family::statement::assigns;
use crate::language::rust::generate::noise::{self, Kind};
use crate::language::rust::generate::purity::is_pure;
use crate::mutant::generated::noise::{CAPACITY_HINTS, MESSAGES};

/// A statement that gives a variable a value, and does nothing else.
pub struct Assignment {
    variable: String,
    declares: bool,
    range: Range<usize>,
}

impl Walker<'_> {
    pub(super) fn note_noise(&mut self, kind: Option<Kind>, range: impl FnOnce() -> Range<usize>) {
        self.noise.extend(kind.map(|kind| (range(), kind)));
    }

    pub(super) fn noise_in_expression(&mut self, expression: &Expr) {
        let source = self.source;
        self.note_noise(self.own_names.of_expression(expression), || source.range(expression));
        if let Some(capacity) = noise::capacity(expression) {
            self.noise.push((source.range(capacity), CAPACITY_HINTS));
        }
    }

    pub(super) fn noise_in_macro(&mut self, call: &Macro) {
        let source = self.source;
        self.note_noise(self.own_names.of_macro(call), || source.range(call));
        if let Some(message) = noise::message_of(call, self.context.in_error) {
            self.noise.push((source.range(&message).start..source.range(call).end, MESSAGES));
        }
    }

    pub(super) fn noise_in_statement(&mut self, statement: &Stmt) {
        let source = self.source;
        let attrs = match statement {
            Stmt::Expr(expression, _) => shape::attributes(expression),
            Stmt::Macro(call) => &call.attrs,
            Stmt::Local(_) | Stmt::Item(_) => &[],
        };
        let kind = noise::of_attributes(attrs).or_else(|| self.own_names.of_statement(statement));
        self.note_noise(kind, || source.range(statement));
        if let Some((variable, declares)) = assigned(statement) {
            self.assignments.push(Assignment {
                variable,
                declares,
                range: source.range(statement),
            });
        }
    }

    /// A condition that has an effect must still be evaluated, but where it guards only noise its
    /// result is of no interest. `first` is the first of its mutations.
    pub(super) fn noise_in_guard(&mut self, guard: &ExprIf, first: usize) {
        let Some(kind) = self.own_names.of_branches(guard) else { return };
        let whole = self.source.range(&guard.cond);
        for found in &mut self.out.found[first..] {
            let new = found.mutation.replacement.trim();
            let skips_the_effect = ["&&", "||"].contains(&new)
                || (found.mutation.family == Family::Condition && !new.starts_with('!'));
            if found.condition.as_ref().is_some_and(|it| it.range == whole) && !skips_the_effect {
                found.mutation.noise.get_or_insert(kind);
            }
        }
    }

    /// Makes noise of the assignments to each variable that only noise reads. `first` is the first
    /// stretch of noise in the function's `body`.
    pub(super) fn noise_in_variables(&mut self, body: Range<usize>, first: usize) {
        let assignments = std::mem::take(&mut self.assignments);
        if self.noise.len() == first {
            return;
        }
        let text = &self.source.text[body.clone()];
        let mut kinds: Vec<Option<Kind>> = vec![None; text.len()];
        let within = |range: &Range<usize>| {
            range.start.max(body.start) - body.start..range.end.min(body.end) - body.start
        };
        self.noise[first..].iter().for_each(|(range, kind)| kinds[within(range)].fill(Some(kind)));
        let mut uses = HashMap::<&str, Vec<usize>>::new();
        for word in text.split(|it: char| !it.is_alphanumeric() && it != '_') {
            let at = word.as_ptr().addr() - text.as_ptr().addr();
            let is_member = text[..at].ends_with('.') && !text[..at].ends_with("..");
            uses.entry(word).or_default().extend((!is_member).then_some(at));
        }
        let mut by_variable = HashMap::<&str, Vec<&Assignment>>::new();
        assignments.iter().for_each(|it| by_variable.entry(&it.variable).or_default().push(it));
        // Latest first, since a variable may serve only a later one.
        for Assignment { variable, .. } in assignments.iter().rev().filter(|it| it.declares) {
            let Some(own) = by_variable.remove(variable.as_str()) else { continue };
            let is_own = |at: &&usize| {
                let before = &own[..own.partition_point(|it| it.range.start <= body.start + **at)];
                before.last().is_some_and(|it| body.start + **at < it.range.end)
            };
            let readers =
                uses.get(variable.as_str()).into_iter().flatten().filter(|at| !is_own(at));
            let readers: Option<Vec<Kind>> = readers.map(|at| kinds[*at]).collect();
            let Some(&[kind, ..]) = readers.as_deref() else { continue };
            for Assignment { range, .. } in own {
                kinds[within(range)].fill(Some(kind));
                self.noise.push((range.clone(), kind));
            }
        }
    }

    /// Gives each mutation the kind of the noise that it lies in.
    pub(super) fn mark_noise(&mut self) {
        self.noise.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        self.noise.dedup_by(|(inner, _), (outer, _)| inner.end <= outer.end);
        for mutation in self.out.found.iter_mut().map(|found| &mut found.mutation) {
            let before = self.noise.partition_point(|(it, _)| it.start <= mutation.range.start);
            let around = self.noise[..before].last().filter(|(it, _)| mutation.range.end <= it.end);
            mutation.noise = mutation.noise.or(around.map(|(_, kind)| *kind));
        }
    }
}

/// The variable, and whether the statement declares it.
fn assigned(statement: &Stmt) -> Option<(String, bool)> {
    let (target, value) = match statement {
        Stmt::Local(local) => {
            let pattern = if let Pat::Type(typed) = &local.pat { &typed.pat } else { &local.pat };
            let (Pat::Ident(name), Some(init)) = (pattern, &local.init) else { return None };
            return is_pure(&init.expr).then(|| (name.ident.to_string(), true));
        }
        Stmt::Expr(Expr::Assign(it), _) => (&it.left, &it.right),
        Stmt::Expr(Expr::Binary(it), _) if assigns(it.op) => (&it.left, &it.right),
        _ => return None,
    };
    let Expr::Path(target) = &**target else { return None };
    Some((target.path.get_ident().filter(|_| is_pure(value))?.to_string(), false))
}
